//! What is neither learned from nor exported, and what a copy must not hide.

use std::sync::Arc;

use lookonce::dataset::editing::images::set_empty;
use lookonce::dataset::{Class, Dataset, LabelState};
use lookonce::formats::{self, ExportPlan, Format};
use lookonce::train::Examples;

use super::command_line::run;
use super::common::*;

const ROW: &str = "0 0.5 0.5 0.2 0.2\n";

/// `a` has a box, `b` an empty label file, and `c` none.
fn with_dropped_photo(train: &str) -> Folder {
    Folder::with(&[
        ("data.yaml", &format!("train: {train}\nnames: [cat]\n")),
        ("train.txt", "images/train/a.jpg\nimages/train/b.jpg\nimages/train/c.jpg\n"),
        ("images/train/a.jpg", ""),
        ("images/train/b.jpg", ""),
        ("images/train/c.jpg", ""),
        ("labels/train/a.txt", ROW),
        ("labels/train/b.txt", ""),
    ])
}

#[test]
fn a_listed_photo_without_a_label_file_is_neither_learned_nor_exported() {
    let in_voc = Folder::with(&[
        ("ImageSets/Main/train.txt", "a\nb\nc\n"),
        ("JPEGImages/a.jpg", ""),
        ("JPEGImages/b.jpg", ""),
        ("JPEGImages/c.jpg", ""),
        ("Annotations/a.xml", &voc(&voc_object("cat"))),
        ("Annotations/b.xml", &voc("")),
    ]);
    for folder in [with_dropped_photo("images/train"), with_dropped_photo("train.txt"), in_voc] {
        let dataset = folder.open().dataset;
        let dropped = &dataset.images[2];
        assert_eq!((dropped.state, dropped.split.as_deref()), (LabelState::Unlabelled, Some("train")));
        assert!(dropped.is_scorable());
        let examples = Examples::of(&dataset, &Default::default()).unwrap();
        assert_eq!((examples.training.len() + examples.held_out.len(), examples.unlabelled), (2, 1));

        let copy = Folder::with(&[]);
        copy.export(&dataset, Format::Yolo);
        assert_eq!(Vec::from_iter(copy.files_under("images/train").into_keys()), ["a.jpg", "b.jpg"]);
        assert_eq!(copy.read("labels/train/b.txt"), "");
    }
}

#[test]
fn marking_a_photo_as_empty_makes_its_label_file_and_taking_that_back_removes_it() {
    let folder = with_dropped_photo("images/train");
    let (before, mut opened) = (folder.files(), folder.open());
    let mark = set_empty(&opened.dataset, 2, true);
    let undo = commit(&mut opened, mark.clone());
    assert_eq!(folder.read("labels/train/c.txt"), "");
    assert!(folder.open().dataset.images[2].is_complete());
    commit(&mut opened, undo);
    assert_eq!(folder.files(), before);

    commit(&mut opened, mark);
    for image in [1, 2] {
        let unmark = set_empty(&opened.dataset, image, false);
        commit(&mut opened, unmark);
    }
    assert_eq!(Vec::from_iter(folder.files_under("labels/train").into_keys()), ["a.txt"]);
    assert_eq!(folder.open().dataset.labelled().count(), 1);
}

/// An image with one box for each of the splits.
fn in_splits(splits: &[&str]) -> (Folder, Dataset) {
    let (folder, mut dataset) =
        dataset_of(vec![Class::named("cat")], vec![vec![boxed(0, [1.0, 1.0, 9.0, 9.0])]; splits.len()]);
    for (image, split) in dataset.images.iter_mut().zip(splits) {
        Arc::make_mut(image).split = Some((*split).into());
    }
    (folder, dataset)
}

#[test]
fn data_yaml_lists_every_split_and_never_learns_from_val_or_test() {
    let weeks = "[images/week1, images/week2]";
    for (splits, expected) in [
        (&["Test", "week1", "week2"][..], format!("train: {weeks}\nval: {weeks}\ntest: images/Test")),
        (&["train", "test"], "train: images/train\nval: images/train\ntest: images/test".into()),
        (&["val", "test"], "train: null\nval: images/val\ntest: images/test".into()),
        (&["test"], "train: null\nval: null\ntest: images/test".into()),
        (&["valves", "day val"], "train: images/valves\nval: images/day_val".into()),
        (&["Images", "a: {b} [1]", "val"], "train: [images/Images-2, \"images/a__{b}__1_\"]\nval: images/val".into()),
    ] {
        let ((_source, dataset), copy) = (in_splits(splits), Folder::with(&[]));
        copy.export(&dataset, Format::Yolo);
        assert_eq!(copy.read("data.yaml"), expected + "\nnames:\n  0: cat\n");
        std::fs::remove_dir_all(copy.path(".lookonce")).unwrap();
        assert_eq!(labels(&copy.open_at("data.yaml").dataset), labels(&dataset), "{splits:?}");
    }
}

#[test]
fn unfinished_images_are_exported_only_on_request_and_never_as_background() {
    let (source, mut dataset) = in_splits(&["train"; 3]);
    for image in &mut dataset.images[1..] {
        Arc::make_mut(image).unfinished = true;
    }
    Arc::make_mut(&mut dataset.images[2]).objects.clear();
    formats::write_in_place(&dataset, Format::Voc, &Default::default()).unwrap();
    let out = Folder::with(&[]);
    for (options, name, said, images) in [
        ("", "plain", "Unfinished images left out: 2", 1),
        (" --with-unfinished", "all", "Unfinished images, which may lack labels: 1", 2),
    ] {
        let (_, text) = run(&source, &format!("convert . --to coco --out {}{options}", out.path(name).display()));
        assert!(text.contains(said), "{text}");
        assert_eq!(out.open_at(name).dataset.images.len(), images);
    }
    assert!(out.open_at("all").dataset.images[1].is_unfinished());

    formats::switch_format(&source.open().dataset, Format::Voc, Format::Coco, &Default::default()).unwrap();
    let switched = source.open();
    assert_eq!((switched.format, labels(&switched.dataset)), (Format::Coco, labels(&dataset)));
    assert_eq!(Vec::from_iter(switched.dataset.images.iter().map(|image| image.is_unfinished())), [false, true, true]);
}

/// Two VOC images, of which `turned.jpg` is 50×100 while its labels say 100×50.
pub fn with_wrong_size() -> Folder {
    let labels = voc(&voc_object("cat"));
    let folder = Folder::with(&[("right.jpg", ""), ("right.xml", &labels), ("turned.xml", &labels)]);
    folder.write("turned.jpg", picture(50, 100));
    folder
}

#[test]
fn a_wrong_size_is_named_and_never_hidden_by_a_copy() {
    let (source, out) = (with_wrong_size(), Folder::with(&[]));
    for format in Format::WRITABLE {
        let copy = out.path(&format.to_string());
        let (has_succeeded, text) = run(&source, &format!("convert . --to {format} --out {}", copy.display()));
        assert!(has_succeeded && text.contains("turned.jpg: is 50×100, but its labels say 100×50"), "{text}");
        let (_, checked) = run(&out, &format!("check {format}"));
        if matches!(format, Format::Yolo | Format::FlickrLogos32) {
            assert!(text.contains("left out because their labels state another size: 1"), "{text}");
            assert_eq!(labels(&out.open_at(&format.to_string()).dataset), ["right cat 10 10 30 20"]);
        } else {
            assert!(checked.contains("its labels say 100×50"), "{format}: {checked}");
        }
    }
}

#[test]
fn a_wrong_size_is_not_hidden_by_going_on_in_yolo() {
    let folder = with_wrong_size();
    let dataset = folder.open().dataset;
    assert_eq!(ExportPlan::new(&dataset, Format::Yolo).unwrap().problems().len(), 1);
    formats::switch_format(&dataset, Format::Voc, Format::Yolo, &Default::default()).unwrap();
    assert!(folder.path("right.txt").exists() && !folder.path("turned.txt").exists());
}
