//! Complete copies in another format.

use std::sync::Arc;

use lookonce::dataset::{Class, Geometry, LabelState, Landmark, Object, Shape};
use lookonce::formats::{self, ExportPlan, Format};
use lookonce::geometry::Point;

use super::common::*;

#[test]
fn splits_and_the_order_of_classes_survive() {
    let classes = ["dog", "cat"].map(Class::named).to_vec();
    let (_source, mut dataset) =
        dataset_of(classes, [1, 0, 1].map(|class| vec![boxed(class, [1.0, 1.0, 9.0, 9.0])]).to_vec());
    for (image, split) in dataset.images.iter_mut().zip(["train", "val", "test"]) {
        Arc::make_mut(image).split = Some(split.into());
    }
    for format in Format::WRITABLE {
        let (copy, before) = (Folder::with(&[]), dataset.clone());
        copy.export(&dataset, format);
        assert_eq!(dataset, before);
        if format != Format::FlickrLogos32 {
            assert_eq!(class_names(&copy.open().dataset), ["dog", "cat"], "{format}");
        }
        // Other tools must find the splits too, so they cannot be in the notes alone.
        std::fs::remove_dir_all(copy.path(".lookonce")).unwrap();
        let mut splits: Vec<_> = copy
            .open()
            .dataset
            .images
            .iter()
            .map(|image| format!("{} {}", image.path.file_name().unwrap().display(), image.split.as_deref().unwrap()))
            .collect();
        splits.sort();
        assert_eq!(splits, ["0.png train", "1.png val", "2.png test"], "{format}");
    }
}

#[test]
fn what_will_be_lost_is_counted_beforehand() {
    let mut crowd = Object { shape: Shape::new(Geometry::Other), ..boxed(0, [1.0, 1.0, 9.0, 9.0]) };
    crowd.flags.crowd = true;
    let outside = Object {
        landmarks: [5.0, 120.0].map(|x| Landmark::visible(Point::new(x, 25.0))).to_vec(),
        ..boxed(0, [0.0, 0.0, 50.0, 50.0])
    };
    let (_source, mut dataset) = dataset_of(vec![Class::named("cat")], vec![vec![crowd, outside], vec![]]);
    Arc::make_mut(&mut dataset.images[1]).state = LabelState::Unlabelled;
    let losses: Vec<_> = ExportPlan::new(&dataset, Format::Yolo)
        .unwrap()
        .losses()
        .map(|(what, count)| (what.split([' ', ',']).next().unwrap(), count))
        .collect();
    assert_eq!(losses, [("Unlabelled", 1), ("Images", 1), ("Polygons", 1), ("Crowd", 1), ("Landmarks", 1)]);
    let copy = Folder::with(&[]);
    copy.export(&dataset, Format::Yolo);
    assert_eq!(copy.read("labels/0.txt"), "0 0.05 0.1 0.08 0.16 0 0 0 0 0 0\n0 0.25 0.5 0.5 1 0.05 0.5 2 0 0 0\n");
}

#[test]
fn coco_gets_info_and_unique_ids_from_one() {
    let annotation = r#"{"id": 0, "image_id": 7, "category_id": 3, "bbox": [1, 1, 1, 1]}"#;
    let source = Folder::with(&[("set.json", &coco(r#"{"id": 3, "name": "cat"}"#, &[annotation; 2].join(",")))]);
    assert_eq!(source.open().problems.len(), 2);
    let copy = Folder::with(&[]);
    copy.export(&source.open().dataset, Format::Coco);
    let file: serde_json::Value = serde_json::from_str(&copy.read("annotations.json")).unwrap();
    assert!(file["info"].is_object());
    assert_eq!(
        [
            &file["annotations"][0]["id"],
            &file["annotations"][1]["id"],
            &file["categories"][0]["id"],
            &file["images"][0]["id"]
        ],
        [1, 2, 3, 7]
    );
}

#[test]
fn no_name_leads_outside_the_folder_or_onto_another_file() {
    let names = ["../../up", "/root", "no-logo", "a\nb", "..", &"long".repeat(100)].map(String::from);
    let (source, mut dataset) = dataset_of(
        names.iter().map(Class::named).collect(),
        (0..6).map(|class| vec![boxed(class, [1.0, 1.0, 9.0, 9.0])]).collect(),
    );
    dataset.root = source.path("inner");
    for (image, name) in dataset.images.iter_mut().zip([
        "../x/1.png",
        "../y/1.png",
        "../y/1.jpg",
        "../A b.png",
        "../a B.png",
        "../classes.png",
    ]) {
        source.write(&format!("inner/{name}"), picture(100, 50));
        (Arc::make_mut(image).path, Arc::make_mut(image).split) = (name.into(), Some("../../away".into()));
    }
    for format in Format::WRITABLE {
        let outer = Folder::with(&[]);
        formats::export(&dataset, format, &outer.path("a/b/out"), &Default::default()).unwrap();
        assert!(outer.files().keys().all(|file| file.starts_with("a/b/out/")), "{format}");
        let copy = outer.open_at("a/b/out").dataset;
        assert_eq!((copy.images.len(), labels(&copy).len()), (6, 6), "{format}");
    }
}

#[test]
fn a_folder_with_anything_in_it_is_left_alone() {
    let (source, out) = (pets(Format::Voc, 1), Folder::with(&[("mine.txt", "x")]));
    let error = formats::export(&source.open().dataset, Format::Coco, &out.path(""), &Default::default()).unwrap_err();
    assert!(error.to_string().contains("is not empty"));
    assert_eq!(out.files_under("").len(), 1);
}

#[test]
fn a_cancelled_export_leaves_nothing() {
    let (source, out) = (pets(Format::Voc, 3), Folder::with(&[]));
    let progress = lookonce::support::Progress::observed(|progress| progress.cancel());
    assert!(formats::export(&source.open().dataset, Format::Yolo, &out.path("copy"), &progress).is_err());
    assert!(!out.path("copy").exists());
}

#[test]
fn names_suit_windows_and_disks_that_ignore_case() {
    let (source, mut dataset) = dataset_of(vec![Class::named("aux")], vec![vec![boxed(0, [1.0, 1.0, 9.0, 9.0])]; 3]);
    for (image, (name, split)) in
        dataset.images.iter_mut().zip([("nul.x.png", "Day"), ("COM1.png", "day"), ("a?.png", "con")])
    {
        std::fs::remove_file(source.path("").join(&image.path)).unwrap();
        (Arc::make_mut(image).path, Arc::make_mut(image).split) = (name.into(), Some(split.into()));
    }
    let copy = Folder::with(&[]);
    copy.export(&dataset, Format::LabelMe);
    assert_eq!(Vec::from_iter(copy.files().into_keys()), ["Day/_nul.x.json", "_con/a_.json", "day-2/_COM1.json"]);
}
