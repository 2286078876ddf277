//! Polygons, masks and other shapes in exported copies.

use lookonce::dataset::editing::objects::{set_rect, shift};
use lookonce::dataset::problems::{ProblemKind, label_problems};
use lookonce::dataset::{Dataset, Edit, Geometry, Object, Shape};
use lookonce::formats::{ExportOptions, ExportPlan, Format, ShapeChoice};
use lookonce::geometry::Rect;
use serde_json::{Value, json};

use super::common::*;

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

/// The copy with this choice of shapes, and the first word and the count of each loss among its objects.
fn chosen(dataset: &Dataset, format: Format, shapes: ShapeChoice) -> (Folder, Vec<String>) {
    let (copy, options) = (Folder::with(&[]), ExportOptions { shapes, ..ExportOptions::default() });
    let plan = ExportPlan::with_options(dataset, format, options, &Default::default()).unwrap();
    plan.write(&copy.path(""), &Default::default()).unwrap();
    let losses = plan.losses().filter(|(what, _)| !what.starts_with("Images"));
    (copy, losses.map(|(what, count)| format!("{} {count}", what.split([' ', ',']).next().unwrap())).collect())
}

#[test]
fn yolo_rows_are_all_of_the_kind_that_was_chosen() {
    let source = yolo(&format!("{TRIANGLE}0 0.5 0.5 0.2 0.2"));
    let mut dataset = source.open().dataset;
    Edit::objects("Move", &dataset, 0, |objects| set_rect(&mut objects[0], Rect::new(20.0, 10.0, 30.0, 40.0)))
        .apply(&mut dataset);
    let corners = "0 0.4 0.4 0.6 0.4 0.6 0.6 0.4 0.6\n";
    let rows = |shapes| {
        let (copy, losses) = chosen(&dataset, Format::Yolo, shapes);
        (copy.read("labels/a.txt"), losses.join(", "))
    };
    for shapes in [ShapeChoice::Keep, ShapeChoice::Polygons] {
        assert_eq!(rows(shapes), (format!("0 0.2 0.2 0.3 0.2 0.2 0.8\n{corners}"), "Plain 1".into()));
    }
    assert_eq!(rows(ShapeChoice::Boxes), ("0 0.25 0.5 0.1 0.6\n0 0.5 0.5 0.2 0.2\n".into(), "Polygons 1".into()));
    let (oriented, losses) = rows(ShapeChoice::Oriented);
    assert!(oriented.ends_with(corners) && oriented.lines().all(|row| row.split(' ').count() == 9), "{oriented}");
    assert_eq!(losses, "Shapes 1, Plain 1");
}

#[test]
fn yolo_keeps_landmarks_rather_than_shapes_unless_shapes_are_asked_for() {
    let annotation = r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [10, 10, 40, 20], "keypoints": [20, 15, 2],
        "segmentation": [[10, 10, 50, 10, 10, 30]]}"#;
    let source = Folder::with(&[("a.jpg", ""), ("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, annotation))]);
    let (copy, losses) = chosen(&source.open().dataset, Format::Yolo, ShapeChoice::Keep);
    assert_eq!((&*copy.read("labels/a.txt"), &*losses[0]), ("0 0.3 0.4 0.4 0.4 0.2 0.3 2\n", "Polygons 1"));
    let (copy, losses) = chosen(&source.open().dataset, Format::Yolo, ShapeChoice::Polygons);
    assert_eq!((&*copy.read("labels/a.txt"), &*losses[0]), (TRIANGLE, "Objects 1"));
    assert!(!copy.read("data.yaml").contains("kpt_shape"));
}

#[test]
fn a_box_that_misses_its_polygon_is_reported_and_counted_where_it_must_give_way() {
    let annotation = |bbox: &str| {
        let fields = r#""id": 1, "image_id": 7, "category_id": 1, "segmentation": [[1, 1, 9.50, 1, 1, 9]]"#;
        coco(r#"{"id": 1, "name": "cat"}"#, &format!("{{{fields}, {bbox}}}"))
    };
    let source = Folder::with(&[("a.jpg", ""), ("set.json", &annotation(r#""bbox": [0, 0, 20, 20], "area": 400"#))]);
    let mut opened = source.open();
    let lost = [Format::Coco, Format::Voc, Format::Yolo, Format::LabelMe, Format::Cvat]
        .map(|format| chosen(&opened.dataset, format, ShapeChoice::Keep).1.concat());
    assert_eq!(lost, ["", "", "Boxes 1", "Boxes 1", "Boxes 1"]);

    let found = label_problems(&opened.dataset);
    assert_eq!(Vec::from_iter(found.iter().map(|problem| problem.kind)), [ProblemKind::StrayBox]);
    let fix = found[0].fix(&opened.dataset).unwrap();
    commit(&mut opened, fix);
    assert_eq!(source.read("set.json"), annotation(r#""bbox": [1, 1, 8.5, 8], "area": 34"#));
    assert_eq!(label_problems(&opened.dataset), []);
    source.write("set.json", annotation(r#""bbox": [0, 0, 10, 10]"#));
    assert_eq!(label_problems(&source.open().dataset), [], "a box may be rounded");
}

#[test]
fn a_polygon_outside_its_image_is_cut_with_its_box_but_an_oriented_box_is_left() {
    let source = yolo("0 0.8 0.2 1.2 0.2 0.8 0.6\n");
    let mut opened = source.open();
    let fix = label_problems(&opened.dataset)[0].fix(&opened.dataset).unwrap();
    commit(&mut opened, fix);
    let cut = source.open().dataset;
    assert_eq!(labels(&cut), ["a cat 80 10 100 30"]);
    assert!((cut.images[0].objects[0].geometry().unwrap().area() - 300.0).abs() < 1e-3);
    assert_eq!(label_problems(&yolo("0 0.9 0.2 1.1 0.4 0.9 0.6 0.7 0.4\n").open().dataset), []);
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
fn a_box_is_never_parted_from_its_shape_and_no_other_format_is_offered_for_that() {
    let circle = r#"{"shapes": [{"label": "cat", "points": [[20, 20], [25, 20]], "shape_type": "circle"}]}"#;
    let (round, triangle) = (Folder::with(&[("a.jpg", ""), ("a.json", circle)]).open(), yolo(TRIANGLE).open());
    let moved = Edit::objects("Move", &round.dataset, 0, |objects| shift(&mut objects[0], 1.0, 0.0));
    assert!(!round.store.rules().check(&round.dataset, &moved).unwrap_err().needs_other_format);
    let parted = Edit::objects("Move", &triangle.dataset, 0, |objects| objects[0].rect = Some(Rect::default()));
    assert!(!triangle.store.rules().check(&triangle.dataset, &parted).unwrap_err().needs_other_format);
}

#[test]
fn a_shape_that_no_file_has_a_text_for_is_refused() {
    for format in Format::WRITABLE {
        let opened = pets(format, 1).open();
        let line = Object { shape: Shape::new(Geometry::Other), ..boxed(0, [1.0, 1.0, 9.0, 9.0]) };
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

#[test]
fn no_mask_is_drawn_for_a_missing_photo_that_is_said_to_be_enormous() {
    let file = json!({
        "images": [{"id": 1, "file_name": "a.jpg", "width": 900_000_000, "height": 900_000_000}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[10, 10, 50, 10, 10, 30]]}],
    });
    let folder = Folder::with(&[("annotations.json", &file.to_string())]);
    let (copy, losses) = chosen(&folder.open().dataset, Format::FlickrLogos32, ShapeChoice::Keep);
    assert_eq!(losses, ["Missing 1", "Polygons 1"]);
    assert_eq!(copy.read("classes/masks/cat/a.jpg.bboxes.txt"), "x y width height\n10 10 40 20\n");
}
