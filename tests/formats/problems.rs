//! What is wrong with a dataset, and the fixes.

use std::sync::Arc;

use lookonce::dataset::problems::{ProblemKind, file_problems, fix_all, label_problems};
use lookonce::dataset::{Class, Dataset};

use super::common::*;

fn kinds(dataset: &Dataset) -> Vec<(usize, ProblemKind)> {
    file_problems(dataset, &Default::default())
        .unwrap()
        .iter()
        .map(|problem| (problem.image.unwrap(), problem.kind))
        .collect()
}

#[test]
fn faulty_boxes_are_found_and_fixed_in_one_edit() {
    let boxes = [
        [1.0, 1.0, 9.0, 9.0],
        [1.0, 1.0, 9.0, 9.0],
        [5.0, 5.0, 5.0, 9.0],
        [90.0, 1.0, 120.0, 9.0],
        [200.0, 1.0, 220.0, 9.0],
        [1.0, 1.0, 101.0, 51.0],
    ];
    let (_folder, mut dataset) =
        dataset_of(vec![Class::named("cat")], vec![boxes.map(|corners| boxed(0, corners)).to_vec()]);
    Arc::make_mut(&mut dataset.images[0]).size = Some(SIZE);
    let found = label_problems(&dataset);
    let kinds: Vec<_> = found.iter().map(|problem| problem.kind).collect();
    assert_eq!(
        kinds,
        [ProblemKind::Duplicate, ProblemKind::ZeroSize, ProblemKind::OutOfImage, ProblemKind::OutOfImage]
    );
    fix_all(&dataset, &found).unwrap().apply(&mut dataset);
    assert_eq!(labels(&dataset), ["0 cat 1 1 101 51", "0 cat 1 1 9 9", "0 cat 90 1 100 9"]);
    assert!(found.iter().all(|stale| stale.fix(&dataset).is_none()));
}

#[test]
fn missing_damaged_and_turned_images_are_found() {
    let (folder, mut dataset) = dataset_of(vec![], vec![vec![]; 5]);
    std::fs::remove_file(folder.path("0.png")).unwrap();
    folder.write("1.png", "");
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(200, 200, |x, y| [(x * y) as u8; 3].into())
        .write_to(&mut jpeg, image::ImageFormat::Jpeg)
        .unwrap();
    folder.write("2.png", &jpeg.get_ref()[..jpeg.get_ref().len() / 2]);
    Arc::make_mut(&mut dataset.images[3]).size = Some((50, 100).into());
    use ProblemKind::*;
    assert_eq!(kinds(&dataset), [(0, MissingImage), (1, UnreadableImage), (2, UnreadableImage), (3, WrongSize)]);
}

#[test]
fn fractions_are_of_the_upright_image() {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(60, 20).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    for orientation in 1..=8 {
        let exif =
            [&b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]]
                .concat();
        let folder = Folder::with(&[("a.txt", "0 0.25 0.25 0.5 0.5")]);
        folder.write("a.jpg", [&jpeg.get_ref()[..2], &exif, &jpeg.get_ref()[2..]].concat());
        assert_eq!(
            labels(&folder.open().dataset),
            [if orientation < 5 { "a class 0 0 0 30 10" } else { "a class 0 0 0 10 30" }]
        );
    }
}

#[test]
fn a_copy_in_another_split_is_a_leak_that_moving_it_fixes() {
    let (folder, mut dataset) = dataset_of(vec![], vec![vec![]; 4]);
    folder.write("3.png", picture(7, 7));
    for (image, split) in dataset.images.iter_mut().zip(["test", "train", "train", "test"]) {
        Arc::make_mut(image).split = Some(split.into());
    }
    assert_eq!(kinds(&dataset), [(0, ProblemKind::Leak)]);
    file_problems(&dataset, &Default::default()).unwrap()[0].fix(&dataset).unwrap().apply(&mut dataset);
    assert_eq!(kinds(&dataset), []);
}

#[test]
fn check_prints_counts_and_places_problems_by_file_and_line() {
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&voc_object("cat").repeat(2)))]);
    let output =
        crate::program::at_home(&folder.path("")).arg("check").arg(folder.path("")).arg("--json").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success());
    assert_eq!(
        [
            &report["images"],
            &report["boxes"],
            &report["points"],
            &report["classes"]["cat"],
            &report["problems"][0]["line"]
        ],
        [1, 2, 0, 2, 4]
    );
    assert_eq!([&report["format"], &report["problems"][0]["file"]], ["voc", "a.xml"]);
}
