//! Polygons, masks and other shapes in exported copies.

use lookonce::dataset::{BoxRole, Dataset, Edit, Geometry, Object, Shape};
use lookonce::formats::{ExportPlan, Format};
use lookonce::geometry::{Point, Rect};
use serde_json::{Value, json};

use crate::common::*;

const TRIANGLE: &str = "0 0.1 0.2 0.5 0.2 0.1 0.6\n";

/// The copy, and how many outlines it lacks.
fn copied(dataset: &Dataset, format: Format) -> (Folder, usize) {
    let (copy, plan) = (Folder::with(&[]), ExportPlan::new(dataset, format).unwrap());
    copy.export(dataset, format);
    assert_eq!(labels(&copy.open().dataset), labels(dataset), "{format}");
    (copy, plan.losses().filter(|(what, _)| what.starts_with("Polygons")).map(|(_, count)| count).sum())
}

fn annotations(copy: &Folder) -> Value {
    serde_json::from_str::<Value>(&copy.read("annotations.json")).unwrap()["annotations"].take()
}

fn yolo(rows: &str) -> Folder {
    Folder::with(&[("a.jpg", ""), ("classes.txt", "cat"), ("a.txt", rows)])
}

#[test]
fn coco_to_coco_keeps_segmentation_area_and_crowd() {
    let stated = json!([
        {"id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 1, 20, 20], "area": 1023.99999999, "iscrowd": 0,
            "segmentation": [[1, 1, 9.5, 1, 1, 9], [20, 20, 21, 20, 21, 21]]},
        {"id": 2, "image_id": 7, "category_id": 1, "bbox": [0, 0, 1, 5], "area": 5, "iscrowd": 1,
            "segmentation": {"counts": [0, 5, 4995], "size": [50, 100]}},
    ]);
    let text = coco(r#"{"id": 1, "name": "cat"}"#, format!("{stated:#}").trim_matches(['[', ']']));
    let (copy, lost) = copied(&Folder::with(&[("set.json", &text)]).open().dataset, Format::Coco);
    assert_eq!((annotations(&copy), lost), (stated, 0));
}

#[test]
fn a_polygon_comes_back_from_each_format_that_holds_it() {
    let source = yolo(TRIANGLE);
    for format in [Format::Coco, Format::Yolo, Format::Voc, Format::LabelMe, Format::Cvat] {
        let (copy, lost) = copied(&source.open().dataset, format);
        let annotation = &annotations(&copied(&copy.open().dataset, Format::Coco).0)[0];
        assert_eq!(
            (&annotation["segmentation"], &annotation["area"], lost),
            (&json!([[10, 10, 50, 10, 10, 30]]), &json!(400), 0),
            "{format}"
        );
    }
}

#[test]
fn a_yolo_polygon_follows_its_box_and_is_never_mixed_with_boxes() {
    let source = yolo(TRIANGLE);
    let mut dataset = source.open().dataset;
    Edit::objects("Move", &dataset, 0, |objects| objects[0].rect = Some(Rect::new(20.0, 10.0, 40.0, 30.0)))
        .apply(&mut dataset);
    assert_eq!(copied(&dataset, Format::Yolo).0.read("labels/a.txt"), "0 0.2 0.2 0.4 0.2 0.2 0.6\n");
    let (copy, lost) = copied(&yolo(&format!("{TRIANGLE}0 0.5 0.5 0.1 0.1")).open().dataset, Format::Yolo);
    assert_eq!((&*copy.read("labels/a.txt"), lost), ("0 0.3 0.4 0.4 0.4\n0 0.5 0.5 0.1 0.1\n", 1));
}

#[test]
fn a_box_stated_beside_its_polygon_is_never_traded_for_it() {
    let annotation =
        r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [0, 0, 20, 20], "segmentation": [[1, 1, 9, 1, 1, 9]]}"#;
    let source = Folder::with(&[("a.jpg", ""), ("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, annotation))]);
    let lost = [Format::Voc, Format::Yolo, Format::LabelMe, Format::Cvat]
        .map(|format| copied(&source.open().dataset, format).1);
    assert_eq!(lost, [0, 1, 1, 1]);
}

#[test]
fn shapes_that_are_no_polygons_survive_in_their_own_format() {
    let labelme =
        r#"{"shapes": [{"label": "cat", "points": [[20, 20], [25, 20]], "shape_type": "circle", "group_id": 4}]}"#;
    let cvat = r#"<annotations><image name="a.jpg"><ellipse label="cat" cx="20" cy="20" rx="5" ry="3"/>
        <box label="cat" xtl="10" ytl="10" xbr="30" ybr="20" rotation="30"/></image></annotations>"#;
    for (format, file, text, kept) in [
        (Format::LabelMe, "a.json", labelme, r#""shape_type": "circle", "group_id": 4"#),
        (Format::Cvat, "annotations.xml", cvat, r#"cx="20" cy="20" rx="5" ry="3""#),
    ] {
        let source = Folder::with(&[("a.jpg", ""), (file, text)]);
        let (copy, lost) = copied(&source.open().dataset, format);
        assert!(copy.read(file).contains(kept) && lost == 0, "{}", copy.read(file));
        assert_eq!(copied(&source.open().dataset, Format::Coco).1, 1);
    }
}

#[test]
fn a_polygon_along_the_edge_does_not_come_back_as_landmarks() {
    let points = [[25, 10], [50, 5], [75, 10], [100, 25], [100, 50], [50, 50], [0, 30], [0, 0]];
    let text = json!({"imagePath": "a.jpg", "shapes": [{"label": "cat", "shape_type": "polygon", "points": points}]});
    let source = Folder::with(&[("a.jpg", ""), ("a.json", &text.to_string())]);
    assert_eq!(copied(&source.open().dataset, Format::Yolo).1, 0);
}

#[test]
fn moving_a_polygons_box_is_not_offered_another_format() {
    let value = json!({"points": [[10, 10], [50, 10], [10, 50]], "polygonlabels": ["cat"]});
    let result = json!([{"type": "polygonlabels", "original_width": 100, "original_height": 50, "value": value}]);
    let tasks = json!([{"data": {"image": "a.jpg"}, "annotations": [{"result": result}]}]);
    let source = Folder::with(&[("a.jpg", ""), ("tasks.json", &tasks.to_string())]);
    let opened = source.open();
    let edit =
        Edit::objects("Move", &opened.dataset, 0, |objects| objects[0].rect = Some(Rect::new(1.0, 1.0, 9.0, 9.0)));
    assert!(!opened.store.rules().check(&opened.dataset, &edit).unwrap_err().needs_other_format);
}

fn triangle(right: f64) -> Geometry {
    Geometry::Polygons(vec![vec![Point::new(10.0, 10.0), Point::new(right, 10.0), Point::new(10.0, 30.0)]])
}

#[test]
fn a_change_of_shape_is_seen_and_is_saved_or_refused() {
    let source = yolo(TRIANGLE);
    for format in [Format::Coco, Format::Yolo, Format::Voc, Format::LabelMe, Format::Cvat] {
        let copy = copied(&source.open().dataset, format).0;
        let mut opened = copy.open();
        assert_eq!(opened.dataset, copy.open().dataset, "{format}");
        assert_eq!(opened.dataset.images[0].objects[0].geometry(), Some(triangle(50.0)), "{format}");

        let shape = Shape::new(triangle(25.0), BoxRole::Extent);
        let edit = Edit::objects("Reshape", &opened.dataset, 0, |objects| objects[0].shape = shape.clone());
        assert!(opened.store.rules().check(&opened.dataset, &edit).is_err(), "{format}");
        change(&mut opened, 0, |objects| objects.push(Object { shape, ..boxed(0, [10.0, 10.0, 25.0, 30.0]) }));
        assert_eq!(copy.open().dataset.images[0].objects[1].geometry(), Some(triangle(25.0)), "{format}");

        let line = Object { shape: Shape::new(Geometry::Other, BoxRole::Extent), ..boxed(0, [1.0, 1.0, 9.0, 9.0]) };
        let draw = Edit::objects("Draw", &opened.dataset, 0, |objects| objects.push(line));
        assert!(opened.store.rules().check(&opened.dataset, &draw).is_err(), "{format}");
    }
}

#[test]
fn a_mask_has_the_same_runs_however_it_is_packed() {
    let mask = |counts: Value| {
        let segmentation = json!({"size": [50, 100], "counts": counts});
        let annotation =
            json!({"id": 1, "image_id": 7, "category_id": 1, "bbox": [2, 0, 2, 20], "segmentation": segmentation});
        let source = Folder::with(&[("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, &annotation.to_string()))]);
        source.open().dataset.images[0].objects[0].geometry()
    };
    let runs = [100, 20, 30, 5, 4845];
    assert!(matches!(mask(json!(runs)), Some(Geometry::Mask(mask)) if mask.column_runs((100, 50).into()) == runs));
    assert_eq!(mask(json!("T3d0n0A_f4")), mask(json!(runs)));
}
