//! The formats of well-known datasets and of browser tools, as they are published.

use lookonce::dataset::{Dataset, Detection, LabelState};
use lookonce::eval::errors::ErrorBreakdown;
use lookonce::eval::{Case, ImageScore, Protocol, Rules, Verdict};
use lookonce::formats::{self, Format, OpenOptions};
use lookonce::geometry::Rect;

use super::common::*;

const CAR: &str = "Car 0.30 0 -1.5 20 10 80 40 1.6 1.6 3.9 1.0 1.7 20.0 -1.5\r\n";
const DRONE_CAR: &str = "\u{feff}20,10,60,30,1,4,0,0,\n";

/// Each image as `path split state`.
pub fn images(dataset: &Dataset) -> Vec<String> {
    let mut lines = Vec::from_iter(dataset.images.iter().map(|image| {
        let path = image.path.display().to_string().replace('\\', "/");
        format!("{path} {} {:?}", image.split.as_deref().unwrap_or("-"), image.state)
    }));
    lines.sort();
    lines
}

/// Opens the folder at each of these paths, and expects these labels and no problem.
pub fn assert_reads(folder: &Folder, paths: &[&str], format: Format, expected: &[&str]) {
    for path in paths {
        let opened = folder.open_at(path);
        assert_eq!(opened.format, format, "{path}");
        assert_eq!(labels(&opened.dataset), expected, "{path}");
        assert_eq!(problems(&opened), [""; 0], "{path}");
        assert!((0..opened.dataset.images.len()).all(|image| opened.dataset.image_path(image).is_file()), "{path}");
    }
}

#[test]
fn kitti_has_regions_to_ignore_and_lists_of_splits() {
    let rows = format!("{CAR}DontCare -1 -1 -10 1 2 9 8 -1 -1 -1 -1000 -1000 -1000 -10\n");
    let folder = Folder::with(&[
        ("training/image_2/0.png", ""),
        ("training/image_2/1.png", ""),
        ("testing/image_2/1.png", ""),
        ("training/label_2/0.txt", &rows),
        ("training/label_2/1.txt", ""),
        ("training/calib/0.txt", "P0: 7 0 6 0 0 7 1 0 0 0 1 0\n"),
        ("ImageSets/val.txt", "1\n"),
        ("ImageSets/test.txt", "0\n1\n"),
    ]);
    let expected = ["0 Car 20 10 80 40 truncated", "0 DontCare 1 2 9 8 crowd"];
    assert_reads(&folder, &["", "training", "training/image_2", "training/label_2/0.txt"], Format::Kitti, &expected);
    assert_eq!(
        images(&folder.open().dataset),
        [
            "testing/image_2/1.png test Unlabelled",
            "training/image_2/0.png train Labelled",
            "training/image_2/1.png val Labelled"
        ]
    );
}

#[test]
fn visdrone_names_its_classes_and_splits() {
    let rows = format!("{DRONE_CAR}1,2,8,6,0,0,0,0\n5,5,9,9,0,11,1,2\n");
    let folder =
        Folder::with(&[("VisDrone2019-DET-val/images/a.jpg", ""), ("VisDrone2019-DET-val/annotations/a.txt", &rows)]);
    let expected = ["a car 20 10 80 40", "a ignored region 1 2 9 8 crowd", "a others 5 5 14 14 difficult truncated"];
    assert_reads(&folder, &["", "VisDrone2019-DET-val/images"], Format::VisDrone, &expected);
    let dataset = folder.open().dataset;
    assert_eq!((class_names(&dataset)[3], dataset.images[0].split.as_deref()), ("car", Some("val")));
}

#[test]
fn a_folder_called_labels_is_not_enough_to_be_yolo() {
    for (format, row) in [(Format::Kitti, CAR), (Format::VisDrone, DRONE_CAR)] {
        let folder = Folder::with(&[("labels/a.txt", row), ("labels/b.txt", ""), ("labels/c.txt", "oops\n")]);
        for name in ["a", "b", "c", "d"] {
            folder.write(&format!("images/{name}.jpg"), picture(100, 50));
        }
        folder.write("classes.txt", "car\n");
        let opened = folder.open();
        let states = Vec::from_iter(opened.dataset.images.iter().map(|image| image.state));
        assert_eq!((opened.format, &opened.alternatives[..]), (format, &[][..]));
        assert_eq!(
            states,
            [LabelState::Labelled, LabelState::Labelled, LabelState::Unreadable, LabelState::Unlabelled]
        );
        assert!(problems(&opened)[0].starts_with("labels/c.txt:1: "), "{:?}", problems(&opened));
    }
}

#[test]
fn yolo_stays_yolo_beside_the_labels_that_it_was_made_from() {
    let folder = Folder::with(&[
        ("images/a.jpg", ""),
        ("images/b.jpg", ""),
        ("annotations/a.txt", DRONE_CAR),
        ("annotations/b.txt", DRONE_CAR),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2\n"),
        ("classes.txt", "car\n"),
        ("tracks.txt", "1,1,20,10,60,30,0.9,-1,-1,-1\n"),
    ]);
    assert_reads(&folder, &[""], Format::Yolo, &["a car 40 20 60 30"]);
    let drone = OpenOptions { format: Some(Format::VisDrone), ..OpenOptions::default() };
    assert_eq!(labels(&folder.try_open("", &drone).unwrap().dataset).len(), 2);
    folder.write("labels/b.txt", CAR);
    assert_eq!(problems(&folder.open()), ["labels/b.txt: holds KITTI labels, but the dataset is read as YOLO"]);
}

#[test]
fn rows_that_are_only_as_long_are_not_taken_for_them() {
    for row in ["face 20 10 80 40 30 15 70 15 50 20 35 30 65 30", "20 10 60 30 1 4 0 0"] {
        let format = Folder::with(&[("a.jpg", ""), ("a.txt", row)])
            .try_open("", &OpenOptions::default())
            .map(|opened| opened.format);
        assert!(!matches!(format, Ok(Format::Kitti | Format::VisDrone)), "{row}");
    }
}

#[test]
fn labelling_can_go_on_in_another_format() {
    for format in [Format::Yolo, Format::Coco, Format::LabelMe] {
        let folder = Folder::with(&[("images/a.jpg", ""), ("annotations/a.txt", DRONE_CAR)]);
        formats::switch_format(&folder.open().dataset, Format::VisDrone, format, &Default::default()).unwrap();
        assert_reads(&folder, &[""], format, &["a car 20 10 80 40"]);
    }
}

#[test]
fn wider_face_has_empty_photos_and_invalid_faces() {
    let list = "wider_face_split/wider_face_val_bbx_gt.txt";
    let text = "0--A/a.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n0--A/b.jpg\n2\n1 2 8 6 2 0 0 1 0 0 \n20 10 60 30 0 0 0 0 2 0 \n";
    let folder =
        Folder::with(&[("WIDER_val/images/0--A/a.jpg", ""), ("WIDER_val/images/0--A/b.jpg", ""), (list, text)]);
    let expected = ["b face 1 2 9 8 difficult", "b face 20 10 80 40"];
    assert_reads(&folder, &["", "WIDER_val", "wider_face_split", list], Format::WiderFace, &expected);
    assert_eq!(images(&folder.open().dataset)[0], "WIDER_val/images/0--A/a.jpg val Labelled");
    folder.write(list, "0--A/a.jpg\n1\n1 2 8 6\n0--A/b.jpg\n2\n");
    let opened = folder.open();
    assert!(problems(&opened)[0].contains(":4: its number of faces should be 0"), "{:?}", problems(&opened));
    assert_eq!(opened.dataset.images[1].state, LabelState::Unreadable);
}

#[test]
fn retinaface_adds_landmarks() {
    let text = format!(
        "# a.jpg\n20 10 60 30 30 15 0.0 70 15 1.0 50 20 0.0 35 30 0.0 65 30 0.0 0.8\n1 2 8 6{}\n",
        " -1.0".repeat(16)
    );
    let folder = Folder::with(&[("train/images/a.jpg", ""), ("train/label.txt", &text)]);
    let expected = ["a face 1 2 9 8", "a face 20 10 80 40 0:30,15,2 1:70,15,1 2:50,20,2 3:35,30,2 4:65,30,2"];
    assert_reads(&folder, &["", "train/label.txt"], Format::WiderFace, &expected);
    assert_eq!(folder.open().dataset.classes[0].landmarks.mirror_pairs, [(0, 1), (3, 4)]);
}

#[test]
fn open_images_leaves_out_absent_images_however_many() {
    let file = "validation/labels/detections.csv";
    let folder = Folder::with(&[
        ("validation/data/0a.jpg", ""),
        ("validation/data/0b.jpg", ""),
        ("validation/metadata/classes.csv", "/m/01,\"Cat, big\"\n/m/09,Dog\n"),
    ]);
    for absent in [1, 40_000] {
        let header = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf\n";
        let others = format!("ff,{},/m/09,1,0,1,0,1,0,0,0\n", "x".repeat(900)).repeat(absent);
        let own = "0a,xclick,/m/01,1,0.2,0.8,0.2,0.8,0,1,0\n0a,xclick,/m/02,1,0,0.5,0,0.5,-1,-1,1\n0a,x,/m/01,1,0\n";
        folder.write(file, [header, &others, own].concat());
        let opened = folder.open_at(if absent == 1 { file } else { "" });
        assert_eq!(labels(&opened.dataset), ["0a /m/02 0 0 50 25 crowd", "0a Cat, big 20 10 80 40 truncated"]);
        assert!(opened.remarks[0].ends_with(&format!("not here: {absent}")), "{:?}", opened.remarks);
        assert_eq!(Vec::from_iter(opened.problems.iter().map(|problem| problem.line)), [Some(absent + 4)]);
        assert_eq!(opened.dataset.images[1].state, LabelState::Unlabelled);
    }
}

#[test]
fn a_via_project_has_every_shape_and_kind_of_attribute() {
    let project = r#"{"_via_settings": {}, "_via_img_metadata": {"a.jpg1": {"filename": "a.jpg", "regions": [
{"shape_attributes": {"name": "rect", "x": 20, "y": 10, "width": 60, "height": 30}, "region_attributes": {"note": "x", "Type": "1", "difficult": "yes"}},
{"shape_attributes": {"name": "polygon", "all_points_x": [1, 9, 5], "all_points_y": [2, 2, 8]}, "region_attributes": {"note": "x", "Type": {"dog": true, "cow": false}}},
{"shape_attributes": {"name": "ellipse", "cx": 50, "cy": 25, "rx": 20, "ry": 5, "theta": 1.5707963}, "region_attributes": {"Type": "egg"}},
{"shape_attributes": {"name": "point", "cx": 3, "cy": 4}, "region_attributes": {"Type": "tip"}}]},
"b.jpg1": {"filename": "b.jpg", "regions": []}},
"_via_attributes": {"region": {"Type": {"type": "dropdown", "options": {"1": "cat"}}}}, "_via_image_id_list": []}"#;
    let folder = Folder::with(&[("images/a.jpg", ""), ("images/b.jpg", ""), ("project.json", project)]);
    let expected = ["a cat 20 10 80 40 difficult", "a dog 1 2 9 8", "a egg 45 5 55 45", "a tip 0:3,4,2"];
    assert_reads(&folder, &["", "project.json"], Format::Via, &expected);
    let (opened, copy) = (folder.open(), Folder::with(&[]));
    assert_eq!(opened.dataset.images[1].state, LabelState::Unlabelled);
    assert_eq!(
        opened.dataset.images[0].objects[1].geometry(),
        Some(polygons(&[&[[1.0, 2.0], [9.0, 2.0], [5.0, 8.0]]]))
    );
    assert_eq!(opened.remarks, ["the classes are those of the region attribute \"Type\""]);
    copy.export(&opened.dataset, Format::Coco);
    assert_eq!(labels(&copy.open().dataset), expected);
}

#[test]
fn the_exports_of_browser_tools_are_read() {
    let first_via = r#"{"a.jpg1": {"filename": "a.jpg", "file_attributes": {}, "regions": {"0":
{"shape_attributes": {"name": "rect", "x": 20, "y": 10, "width": 60, "height": 30}, "region_attributes": {}}}}}"#;
    let via = r##"#filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,region_attributes
a.jpg,1,"{}",1,0,"{""name"":""rect"",""x"":20,""y"":10,""width"":60,""height"":30}","{""animal"":""object""}"
"##;
    let titled = "\u{feff}sep=;\r\nlabel_name;bbox_x;bbox_y;bbox_width;bbox_height;image_name;image_width;image_height\r\n\r\n\
        object; 20;10;60;30;a.jpg;100;50\r\n";
    for (format, file, text) in [
        (Format::Via, "via.json", first_via),
        (Format::Via, "via.csv", via),
        (Format::Makesense, "labels.csv", titled),
        (Format::Makesense, "labels.csv", "object,20,10,60,30,a.jpg,100,50"),
    ] {
        assert_reads(&Folder::with(&[("a.jpg", ""), (file, text)]), &["", file], format, &["a object 20 10 80 40"]);
    }
}

#[test]
fn toplogo_takes_classes_from_folders() {
    let boxes = "masks/hh/hh1.jpg.bboxes.txt";
    let folder =
        Folder::with(&[("jpg/HH/hh1.jpg", ""), (boxes, "20 10 60 30\n"), ("ImageSets/some_test.txt", "hh1\n")]);
    assert_reads(&folder, &["", "jpg", boxes], Format::TopLogo10, &["hh1 HH 20 10 80 40"]);
    assert_eq!(images(&folder.open().dataset), ["jpg/HH/hh1.jpg test Labelled"]);
}

#[test]
fn a_detection_of_any_class_in_an_ignored_region_counts_neither_way() {
    let dont_care = format!("{CAR}DontCare -1 -1 -10 1 2 9 8 -1 -1 -1 -1000 -1000 -1000 -10\n");
    for rows in [dont_care, format!("{DRONE_CAR}1,2,8,6,0,0,0,0\n")] {
        let dataset = Folder::with(&[("a.png", ""), ("a.txt", &rows)]).open().dataset;
        let (objects, classes) = (&dataset.images[0].objects, dataset.classes.len());
        let car = |rect| Detection { class: objects[0].class, score: 0.9, rect, ..Detection::default() };
        let inside = Rect::new(2.0, 3.0, 5.0, 6.0);
        let detections = [inside, inside, inside.translated(6.0, 0.0), objects[0].rect.unwrap()].map(car);
        let case = Case { objects, detections: &detections };
        for rules in [Protocol::Voc, Protocol::Coco].map(Rules::from) {
            let verdicts = Vec::from_iter(ImageScore::new(case, &rules).detections.iter().map(|own| own.verdict));
            assert_eq!(verdicts, [Verdict::Ignored, Verdict::Ignored, Verdict::Wrong, Verdict::Found(0)]);
            assert_eq!(ErrorBreakdown::of(&[case], classes, &rules).mistakes.len(), 1);
        }
    }
}
