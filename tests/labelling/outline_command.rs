//! `lookonce outline`, and the library under it.

use std::fs;

use image::{Rgb, RgbImage};
use lookonce::dataset::{Dataset, Geometry, ImageEntry, Object};
use lookonce::formats;
use lookonce::geometry::{Point, Rect};
use lookonce::outline::{Form, Outliner, Prompt};
use lookonce::pretrained::Source;
use lookonce::support::{Progress, Urgency};

use super::driver::{Folder, labels_of};
use super::outlines::{BLUE_BOX, RED_BOX, blocks, folder_with};
use super::similar::{networks, program};
use super::tiny_networks::RED;

/// The copy, and what the program printed to stderr.
fn outline(folder: &Folder, arguments: &str) -> (Option<Dataset>, String) {
    let output = program(folder).arg("outline").args(arguments.split_whitespace()).output().unwrap();
    let out = folder.home().join(arguments.split_whitespace().last().unwrap());
    let copy =
        output.status.success().then(|| formats::open(&out, &Default::default(), &Default::default()).unwrap().dataset);
    (copy, String::from_utf8(output.stderr).unwrap())
}

fn outliner(folder: &Folder) -> Outliner {
    Outliner::new(&Source::Folder(networks(folder)).fetch_sam(&Progress::default()).unwrap()).unwrap()
}

#[test]
fn every_box_of_the_copy_has_a_shape() {
    let labels = [("cat", RED_BOX), ("dog", BLUE_BOX), ("bird", [500, 0, 580, 120])];
    let folder = folder_with([&labels, &[("dog", BLUE_BOX)]]);
    let (copy, said) = outline(&folder, "data --out copy");
    let copy = copy.expect(&said);
    assert_eq!((labels_of(&copy, 0), blocks(&copy.images[0].objects)), (labels.into(), vec![3.0, 1.0, 2.0]));
    assert!(said.contains("outlined 3 of 4") && said.contains("whose shape is the box itself: 1"), "{said}");
    assert_eq!(blocks(&folder.read().images[0].objects), [0.0; 3]);

    assert!(outline(&folder, "copy --out again").1.contains("no box without a shape"));
    let (turned, said) = outline(&folder, "copy --replace --oriented --to yolo --out turned");
    assert!(matches!(turned.expect(&said).images[1].objects[0].geometry(), Some(Geometry::OrientedBox(_))));
}

#[test]
fn an_excluded_image_is_not_outlined() {
    let folder = folder_with([&[("cat", RED_BOX)], &[("dog", BLUE_BOX)]]);
    let notes = br#"{"version": 3, "images": {"1.png": {"excluded": true}}}"#;
    lookonce::support::write_atomically(&folder.data().join(".lookonce/notes.json"), notes).unwrap();
    let (copy, said) = outline(&folder, "data --out copy");
    assert_eq!(copy.expect(&said).images.len(), 1);
    assert!(said.contains("outlined 1 of 1"), "{said}");
}

#[test]
fn what_cannot_be_done_is_named() {
    let folder = folder_with([&[("cat", RED_BOX)], &[("dog", BLUE_BOX)]]);
    RgbImage::new(300, 400).save(folder.data().join("1.png")).unwrap();
    let (copy, said) = outline(&folder, "data --out copy");
    assert!(said.contains("left out") && said.contains("1.png"), "{said}");
    assert_eq!(blocks(&copy.unwrap().images[1].objects), [0.0]);

    fs::write(networks(&folder).join("sam2.1-hiera-tiny/config.json"), "{}").unwrap();
    for (arguments, cause) in [("--out copy", "empty"), ("--out new", "config.json")] {
        let (copy, said) = outline(&folder, &format!("data {arguments}"));
        assert!(copy.is_none() && said.contains(cause) && !folder.home().join("new").exists(), "{said}");
    }
}

#[test]
fn objects_smaller_than_a_cell_of_the_whole_image_are_looked_at_closely() {
    let folder = folder_with([&[], &[]]);
    let rects = [(10, 10), (200, 90), (2300, 1100)].map(|(x, y)| Rect::from_xywh(x.into(), y.into(), 50.0, 50.0));
    let is_red = |point: Point| rects.iter().any(|rect| rect.contains(point) && point.distance(rect.center()) < 25.0);
    let photo =
        RgbImage::from_fn(2400, 1200, |x, y| Rgb(if is_red(Point::new(x.into(), y.into())) { RED } else { [0; 3] }));
    photo.save(folder.data().join("large.bmp")).unwrap();
    let entry = ImageEntry {
        path: "large.bmp".into(),
        objects: rects.map(|rect| Object::boxed(0, rect)).into(),
        ..Default::default()
    };
    let dataset = Dataset { root: folder.data(), images: vec![entry.into()], ..Dataset::default() };
    let outlined = outliner(&folder).outline_boxes(
        &dataset,
        &[(0, 0), (0, 1), (0, 2)].into(),
        Form::Polygon,
        &Progress::default(),
    );
    for one in &outlined.boxes[&0] {
        let share = one.geometry.as_ref().unwrap().area() / 2500.0;
        assert!((0.6..0.9).contains(&share), "a disc covers {share} of its box");
    }
}

#[test]
fn stopping_keeps_the_images_that_are_done() {
    let folder = folder_with([&[("cat", RED_BOX)], &[("dog", BLUE_BOX)]]);
    let progress = Progress::observed(|progress| {
        if progress.counts().0 == 1 {
            progress.cancel();
        }
    });
    let outlined = outliner(&folder).outline_boxes(&folder.read(), &[(0, 0), (1, 0)].into(), Form::Polygon, &progress);
    assert_eq!((outlined.counts(), outlined.left_out.len()), ((1, 0), 0));
}

#[test]
fn holes_and_pieces_are_kept_but_not_specks_and_a_changed_photo_is_looked_at_anew() {
    let folder = folder_with([&[], &[]]);
    let (outliner, path) = (outliner(&folder), folder.data().join("0.png"));
    let likeliest = || {
        let view = outliner.view(&path, None, Urgency::Now, &Progress::default()).unwrap();
        outliner.guesses(&[view], &Prompt::click(Point::new(50.0, 50.0))).likeliest().unwrap().clone()
    };
    assert_eq!(likeliest().polygons().len(), 1);
    let [ring, hole, piece, speck] = [[20, 15, 220, 240], [80, 60, 160, 180], [300, 30, 380, 90], [300, 240, 310, 248]];
    let is_in = |[x1, y1, x2, y2]: [u32; 4], x, y| (x1..x2).contains(&x) && (y1..y2).contains(&y);
    let is_red = |x, y| [ring, piece, speck].into_iter().any(|rect| is_in(rect, x, y)) && !is_in(hole, x, y);
    RgbImage::from_fn(400, 300, |x, y| Rgb(if is_red(x, y) { RED } else { [0; 3] })).save(&path).unwrap();
    let outline = likeliest();
    let covered =
        [(50.0, 50.0), (120.0, 120.0), (340.0, 60.0), (305.0, 244.0)].map(|(x, y)| outline.contains(Point::new(x, y)));
    assert_eq!((outline.polygons().len(), covered), (2, [true, false, true, false]));
    assert!((outline.geometry(Form::Polygon).unwrap().area() / 40_200.0 - 1.0).abs() < 0.03);
}
