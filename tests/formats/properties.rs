//! What must hold for any labels and any run of edits, in every writable format.

use std::sync::Arc;

use lookonce::dataset::{Class, Dataset, Edit, Flags, Landmark, Object, Visibility};
use lookonce::formats::Format;
use lookonce::geometry::{Point, Rect};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::common::*;

const NAMES: [&str; 6] = ["cat", "no", "a <b> & \"c\"", "猫 é", "#1: x, y", "007"];
const FOLDER_NAMES: [&str; 3] = ["HP", "adidas", "猫"];

pub fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..ProptestConfig::default()
    }
}

fn object() -> impl Strategy<Value = Object> {
    let point = || (1..400, 1..200).prop_map(|(x, y)| Point::new(f64::from(x) / 4.0, f64::from(y) / 4.0));
    let landmark = (point(), 0..3u8).prop_map(|(position, state)| match Visibility::from_number(state.into()) {
        Visibility::Absent => Landmark::default(),
        visibility => Landmark { position, visibility },
    });
    (0..3usize, point(), point(), vec(landmark, 0..4), any::<[bool; 4]>()).prop_map(
        |(class, a, b, landmarks, switches)| {
            let [difficult, truncated, crowd, is_bare] = switches;
            let is_bare = is_bare && landmarks.iter().any(Landmark::is_placed);
            let rect = Some(Rect::new(a.x, a.y, b.x, b.y)).filter(|_| !is_bare);
            Object { class, rect, landmarks, flags: Flags { difficult, truncated, crowd }, ..Object::default() }
        },
    )
}

/// The part of an object that a format can hold.
fn fitted(mut object: Object, format: Format, folder_class: usize) -> Object {
    if matches!(format, Format::Coco | Format::LabelMe | Format::Cvat) {
        return object;
    }
    object.rect = object.bounds();
    object.flags = if format == Format::Voc { Flags { crowd: false, ..object.flags } } else { Flags::default() };
    if format != Format::Yolo {
        object.landmarks.clear();
    }
    if let (Format::FlickrLogos32, Some(rect)) = (format, object.rect) {
        object = boxed(folder_class, [rect.x1, rect.y1, rect.x2, rect.y2].map(f64::round));
    }
    object
}

fn exported(images: &[Vec<Object>], format: Format) -> (Folder, Dataset) {
    let names = if format == Format::FlickrLogos32 { &FOLDER_NAMES } else { &NAMES[1..4] };
    let mut classes: Vec<_> = names.iter().copied().map(Class::named).collect();
    classes
        .iter_mut()
        .for_each(|class| class.landmarks.names = ["nose", "left <eye>", "tail"].map(String::from).to_vec());
    let fit = |(index, objects): (usize, &Vec<Object>)| {
        objects.iter().map(|object| fitted(object.clone(), format, index % 3)).collect()
    };
    let (_source, dataset) = dataset_of(classes, images.iter().enumerate().map(fit).collect());
    let folder = Folder::with(&[]);
    folder.export(&dataset, format);
    (folder, dataset)
}

#[derive(Clone, Debug)]
enum Step {
    Add(Object),
    Replace(Object),
    Move,
    Delete,
    AddClass,
    RenameClass,
    RenameLandmark,
    RemoveClass { merge: bool },
}

fn step() -> impl Strategy<Value = (Step, usize, usize)> {
    let step = prop_oneof![
        3 => object().prop_map(Step::Add),
        4 => object().prop_map(Step::Replace),
        1 => Just(Step::Move),
        2 => Just(Step::Delete),
        1 => Just(Step::AddClass),
        1 => Just(Step::RenameClass),
        1 => Just(Step::RenameLandmark),
        1 => any::<bool>().prop_map(|merge| Step::RemoveClass { merge }),
    ];
    (step, 0..100usize, 0..100usize)
}

fn edit_for(dataset: &Dataset, format: Format, serial: usize, (step, first, second): &(Step, usize, usize)) -> Edit {
    let (image, live) = (first % dataset.images.len(), dataset.live_classes());
    let class = |number: usize| live[number % live.len()];
    let folder_class = dataset.images[image].objects.first().map_or(0, |object| object.class);
    let new = |object: &Object| {
        fitted(Object { class: class(object.class + second), ..object.clone() }, format, folder_class)
    };
    let name = format!("{}{serial}", NAMES[second % NAMES.len()]);
    let on_object = |change: &dyn Fn(&mut Vec<Object>, usize)| {
        Edit::objects("Change", dataset, image, |objects| {
            if let Some(index) = second.checked_rem(objects.len()) {
                change(objects, index);
            }
        })
    };
    match step {
        Step::Add(object) => Edit::objects("Add", dataset, image, |objects| objects.push(new(object))),
        Step::Replace(object) => {
            on_object(&|objects, index| objects[index] = Object { record: objects[index].record, ..new(object) })
        }
        Step::Move => {
            on_object(&|objects, index| objects[index].rect = objects[index].rect.map(|rect| rect.translated(1.0, 0.0)))
        }
        Step::Delete => on_object(&|objects, index| drop(objects.remove(index))),
        Step::AddClass => class_edit(dataset, |classes| {
            classes.push(Class { landmarks: classes[0].landmarks.clone(), ..Class::named(name) })
        }),
        Step::RenameClass => class_edit(dataset, |classes| classes[class(*first)].name = name),
        Step::RenameLandmark => class_edit(dataset, |classes| {
            classes[class(*first)].landmarks.names.iter_mut().take(1).for_each(|old| *old = name.clone());
        }),
        Step::RemoveClass { .. } if live.len() == 1 => class_edit(dataset, |_| {}),
        Step::RemoveClass { merge } => class_removal(dataset, class(*first), merge.then_some(class(first + 1))),
    }
}

fn images() -> impl Strategy<Value = Vec<Vec<Object>>> {
    (vec(object(), 1..4), vec(vec(object(), 0..4), 0..3)).prop_map(|(first, rest)| [vec![first], rest].concat())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_is_written_is_read_back_and_written_again_the_same(images in images()) {
        for format in Format::WRITABLE {
            let (folder, dataset) = exported(&images, format);
            let opened = folder.open();
            prop_assert_eq!((opened.format, opened.dataset.labelled().count()), (format, images.len()));
            prop_assert_eq!(labels(&opened.dataset), labels(&dataset), "{}", format);
            prop_assert_eq!(problems(&opened), Vec::<String>::new());
            let (second, third) = (Folder::with(&[]), Folder::with(&[]));
            second.export(&opened.dataset, format);
            third.export(&second.open().dataset, format);
            prop_assert_eq!(second.files(), third.files());
        }
    }

    #[test]
    fn every_edit_is_saved_and_undoing_them_all_restores_the_bytes(images in images(), steps in vec(step(), 1..8)) {
        for format in Format::WRITABLE {
            let (folder, _) = exported(&images, format);
            let (before, mut opened, mut inverses) = (folder.files(), folder.open(), Vec::new());
            for (serial, step) in steps.iter().enumerate() {
                let edit = edit_for(&opened.dataset, format, serial, step);
                if opened.store.rules().check(&opened.dataset, &edit).is_ok() {
                    inverses.push(commit(&mut opened, edit));
                    let reopened = folder.open();
                    prop_assert_eq!(labels(&reopened.dataset), labels(&opened.dataset), "{} {:#?}", format, folder.files());
                    prop_assert_eq!(class_names(&reopened.dataset), class_names(&opened.dataset), "{}", format);
                    prop_assert_eq!(problems(&reopened), Vec::<String>::new());
                }
            }
            let edited = folder.files();
            let copies = opened.dataset.images.iter().map(|image| Arc::new((**image).clone())).collect();
            opened.store.save(&Dataset { images: copies, ..opened.dataset.clone() }).unwrap();
            prop_assert_eq!(folder.files(), edited, "a second save gives the same bytes");
            inverses.into_iter().rev().for_each(|inverse| drop(commit(&mut opened, inverse)));
            prop_assert_eq!(folder.files(), before, "{}", format);
        }
    }

    #[test]
    fn moving_one_box_changes_only_its_lines(images in images(), which in 0..100usize) {
        for format in Format::WRITABLE {
            let (folder, _) = exported(&images, format);
            let (before, mut opened) = (folder.files(), folder.open());
            let Some(image) = opened.dataset.images.iter().position(|image| image.objects.iter().any(|object| object.rect.is_some())) else { continue };
            change(&mut opened, image, |objects| {
                let mut rects: Vec<_> = objects.iter_mut().filter_map(|object| object.rect.as_mut()).collect();
                let count = rects.len();
                rects[which % count].x2 += 1.0;
            });
            let after = folder.files();
            let lines = |files: &std::collections::BTreeMap<_, String>| files.values().flat_map(|text| text.lines().map(String::from)).collect::<Vec<_>>();
            let (old, new) = (lines(&before), lines(&after));
            prop_assert_eq!(old.len(), new.len());
            prop_assert_eq!(old.iter().zip(&new).filter(|(old, new)| old != new).count(), 1, "{}", format);
        }
    }
}
