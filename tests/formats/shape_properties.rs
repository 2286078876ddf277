//! What must hold for any polygons, masks and oriented boxes, in every format that holds them.

use lookonce::dataset::editing::objects::{copy_within, remove_geometry, set_geometry, set_rect, shift};
use lookonce::dataset::problems::{ProblemKind, label_problems};
use lookonce::dataset::{Class, Dataset, Edit, Geometry, Landmark, Object};
use lookonce::formats::Format;
use lookonce::geometry::{Mask, Point, Rect, polygon};
use proptest::collection::vec;
use proptest::prelude::*;

use super::common::*;
use super::properties::config;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Polygons,
    Oriented,
    Mask,
}

const KINDS: [Kind; 3] = [Kind::Polygons, Kind::Oriented, Kind::Mask];

fn holds(format: Format, kind: Kind) -> bool {
    match format {
        Format::Yolo | Format::Voc => kind != Kind::Mask,
        Format::FlickrLogos32 => kind == Kind::Mask,
        _ => true,
    }
}

fn holds_both(format: Format) -> bool {
    matches!(format, Format::Coco | Format::LabelMe | Format::Cvat)
}

/// A shape of any kind comes from a seed, so that one run of edits serves every format.
fn shape(kind: Kind, seed: u64) -> Geometry {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
    let (x, y) = (between(12.0, 20.0), between(14.0, 36.0));
    match kind {
        Kind::Polygons => {
            let piece = |piece: u32| {
                let (corners, winding) = (between(5.0, 12.0) as u32, if between(0.0, 1.0) < 0.5 { 1.0 } else { -1.0 });
                let corner = |corner: u32| {
                    let angle = winding * std::f64::consts::TAU * f64::from(corner) / f64::from(corners);
                    let radius = between(3.0, 10.0);
                    Point::new(x + 25.0 * f64::from(piece) + radius * angle.cos(), y + radius * angle.sin())
                };
                (0..corners).map(corner).collect()
            };
            Geometry::Polygons((0..=(seed % 3) as u32).map(piece).collect())
        }
        Kind::Oriented => {
            let degrees = [0.0, 90.0, between(0.0, 360.0), between(0.0, 360.0)][seed as usize % 4];
            let Geometry::OrientedBox(mut corners) = turned([x, y, between(4.0, 16.0), between(4.0, 16.0)], degrees)
            else {
                unreachable!()
            };
            // Aerial sets have corners that were clicked one by one, either way round.
            corners[2].x += f64::from(seed.is_multiple_of(3));
            if seed.is_multiple_of(5) {
                corners.reverse();
            }
            Geometry::OrientedBox(corners)
        }
        Kind::Mask => {
            let (left, top) = (seed as u32 % 3 * 40, seed as u32 % 2 * 30);
            let is_inside =
                |x: u32, y: u32| fastrand::Rng::with_seed(seed ^ u64::from(x / 2 * 100 + y / 3)).u8(..) < 170;
            Geometry::Mask(Mask::from_pixels(left..left + 20, top..top + 20, is_inside))
        }
    }
}

/// Whether they are of one kind and have the same vertices in the same cycles, to a hundredth of a pixel.
fn is_same(a: &Geometry, b: &Geometry) -> bool {
    let is_same_cycle = |a: &[Point], b: &[Point]| {
        let is_near = |a: Point, b: Point| a.distance(b) < 0.01;
        let has_edge = |(from, to)| {
            polygon::edges(b).any(|(p, q)| is_near(from, p) && is_near(to, q) || is_near(from, q) && is_near(to, p))
        };
        a.len() == b.len() && polygon::edges(a).all(has_edge)
    };
    let (pieces, others) = (a.polygons(), b.polygons());
    a.noun() == b.noun()
        && (a == b || !pieces.is_empty())
        && pieces.len() == others.len()
        && pieces.iter().all(|piece| others.iter().any(|other| is_same_cycle(piece, other)))
}

/// Panics unless each object of `expected` has a twin of its own in `found`.
fn assert_same(found: &Dataset, expected: &Dataset, format: Format) {
    let objects = |dataset: &Dataset| -> Vec<_> {
        let named = |image: usize, object: &Object| {
            (
                dataset.images[image].path.file_name().unwrap().to_owned(),
                dataset.classes[object.class].name.clone(),
                object.clone(),
            )
        };
        dataset
            .labelled()
            .flat_map(|(image, entry)| entry.objects.iter().map(move |object| named(image, object)))
            .collect()
    };
    let mut rest = objects(found);
    for (image, class, object) in objects(expected) {
        let is_twin = |other: &Object| {
            let (a, b) = (object.rect.unwrap(), other.rect.unwrap());
            let has_same_box = a.sides().iter().zip(b.sides()).all(|(a, b)| (a - b).abs() < 0.01);
            let has_same_shape = match (object.geometry(), other.geometry()) {
                (Some(a), Some(b)) => is_same(&a, &b),
                // Among shapes, these formats have a plain box's corners or pixels.
                (None, Some(b)) => {
                    matches!(format, Format::Yolo | Format::FlickrLogos32) && (b.area() - a.area()).abs() < 0.01
                }
                (_, None) => object.shape.is_box(),
            };
            let points = |object: &Object| object.landmarks.iter().filter(|point| point.is_placed()).count();
            has_same_box && has_same_shape && points(&object) == points(other)
        };
        let twin = rest.iter().position(|other| other.0 == image && other.1 == class && is_twin(&other.2));
        rest.remove(twin.unwrap_or_else(|| panic!("{format} lacks {object:?}, and has {rest:#?}")));
    }
    assert!(rest.is_empty(), "{format} also has {rest:?}");
}

fn source(kind: Kind, seeds: &[Vec<u64>], has_landmarks: bool) -> (Folder, Dataset) {
    let mut classes = ["cat", "dog"].map(Class::named).to_vec();
    for class in classes.iter_mut().filter(|_| has_landmarks) {
        class.landmarks.names = vec!["nose".into()];
    }
    let object = |&seed: &u64| {
        let landmarks = (has_landmarks && seed % 7 < 3).then(|| Landmark::visible(Point::new(30.0, 20.0)));
        Object { landmarks: landmarks.into_iter().collect(), ..outlined(0, shape(kind, seed)) }
    };
    dataset_of(classes, seeds.iter().map(|seeds| seeds.iter().map(object).collect()).collect())
}

fn exported(dataset: &Dataset, format: Format) -> Folder {
    let folder = Folder::with(&[]);
    folder.export(dataset, format);
    folder
}

fn cases() -> impl Iterator<Item = (Kind, Format)> {
    let pairs = KINDS.into_iter().flat_map(|kind| Format::WRITABLE.map(|format| (kind, format)));
    pairs.filter(|&(kind, format)| holds(format, kind))
}

/// One of the edits that the window makes. Formats that hold every kind get every kind.
fn edit(objects: &mut Vec<Object>, kind: Kind, format: Format, (step, seed): (u8, u64)) {
    let kind = if holds_both(format) { KINDS[seed as usize % 7 % 3] } else { kind };
    let Some(at) = (seed as usize).checked_rem(objects.len()) else {
        return objects.push(outlined(0, shape(kind, seed)));
    };
    let (object, frame) = (&mut objects[at], Rect::from(SIZE));
    let rect = object.rect.unwrap();
    match step {
        0 => shift(object, if rect.x1 >= 2.0 { -2.0 } else { 2.0 }, 0.0),
        1 => set_rect(object, Rect::new(10.0, 5.0, 50.0, 45.0)),
        2 | 3 => set_geometry(object, shape(kind, seed)),
        4 => remove_geometry(object),
        5 => objects.push(outlined(0, shape(kind, seed))),
        6 => objects.push(boxed(0, [60.0, 3.0, 70.0 + (seed % 20) as f64, 9.0])),
        7 => objects.extend(copy_within(&objects[at], &frame)),
        8 if format != Format::FlickrLogos32 => object.class = 1 - object.class,
        9 if holds_both(format) && object.landmarks.is_empty() => {
            object.landmarks.push(Landmark::visible(rect.center()))
        }
        9 => object.landmarks.clear(),
        _ => drop(objects.remove(at)),
    }
}

fn seeds() -> impl Strategy<Value = Vec<Vec<u64>>> {
    vec(vec(0..100_000u64, 1..4), 2..3)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn shapes_survive_every_round_trip_between_formats_that_hold_them(seeds in seeds()) {
        for (kind, first) in cases() {
            let (_photos, dataset) = source(kind, &seeds, false);
            let there = exported(&dataset, first);
            let opened = there.open();
            for second in Format::WRITABLE.into_iter().filter(|&second| holds(second, kind)) {
                let further = exported(&opened.dataset, second);
                let reopened = further.open();
                prop_assert_eq!(problems(&reopened), Vec::<String>::new());
                assert_same(&reopened.dataset, &dataset, second);
            }
        }
    }

    #[test]
    fn every_edit_of_a_shape_is_saved_and_undoing_them_restores_the_bytes(
        seeds in seeds(),
        steps in vec((0..11u8, 0..100_000u64), 1..8),
    ) {
        for (kind, format) in cases() {
            let folder = exported(&source(kind, &seeds, holds_both(format)).1, format);
            let (before, mut opened, mut inverses) = (folder.bytes(), folder.open(), Vec::new());
            for &step in &steps {
                let edit = Edit::objects("Edit", &opened.dataset, 0, |objects| edit(objects, kind, format, step));
                inverses.push(commit(&mut opened, edit));
                let reopened = folder.open();
                prop_assert_eq!(problems(&reopened), Vec::<String>::new());
                assert_same(&reopened.dataset, &opened.dataset, format);
                prop_assert!(label_problems(&reopened.dataset).iter().all(|found| found.kind != ProblemKind::StrayBox));
                for object in reopened.dataset.images.iter().flat_map(|image| &image.objects) {
                    let area = object.geometry().map_or(object.rect.unwrap().area(), |shape| shape.area());
                    prop_assert!(object.area.is_none_or(|stated| (stated - area).abs() < 0.01), "{} {:?}", format, object);
                }
            }
            for inverse in inverses.into_iter().rev() {
                inverse.apply(&mut opened.dataset);
                opened.store.save(&opened.dataset).unwrap();
            }
            prop_assert!(folder.bytes() == before, "{} {:#?}", format, folder.files());
        }
    }

    #[test]
    fn editing_one_shape_changes_no_other_byte(seeds in seeds(), step in 0..3u8, seed in 0..100_000u64) {
        for (kind, format) in cases() {
            let folder = exported(&source(kind, &seeds, false).1, format);
            let (before, mut opened) = (folder.bytes(), folder.open());
            let starts: Vec<_> = opened.dataset.images[0].objects.iter().map(|object| object.record.unwrap() as usize).collect();
            let at = seed as usize % starts.len();
            change(&mut opened, 0, |objects| edit(objects, kind, format, (step, seed)));
            let after = folder.bytes();
            prop_assert!(before.keys().eq(after.keys()), "{}", format);
            let own_pictures = [format!("0.png.mask.{at}.png"), "0.png.mask.merged.png".to_owned()];
            let is_own_picture = |name: &str| own_pictures.iter().any(|own| name.ends_with(own));
            let changed: Vec<_> = before.keys().filter(|name| before[*name] != after[*name] && !is_own_picture(name)).collect();
            prop_assert!(changed.len() <= 1, "{} {:?}", format, changed);
            for (old, new) in changed.into_iter().map(|name| (&before[name], &after[name])) {
                prop_assert_eq!(&old[..starts[at]], &new[..starts[at]], "{}", format);
                // Further pieces are added after the image's last shape, so each later record is looked for by itself.
                let mut rest = &new[starts[at]..];
                for line in starts.get(at + 1).into_iter().flat_map(|&next| old[next..].split(|&byte| byte == b'\n')) {
                    let line = line.strip_suffix(b",").unwrap_or(line);
                    let found = (0..=rest.len()).find(|&from| rest[from..].starts_with(line));
                    prop_assert!(found.is_some(), "{} lost {}", format, String::from_utf8_lossy(line));
                    rest = &rest[found.unwrap() + line.len()..];
                }
            }
        }
    }
}
