//! Polygons, masks and oriented boxes as other tools write them, and saving them in place.

use lookonce::dataset::editing::objects::{copy_within, remove_geometry, set_geometry, shift};
use lookonce::dataset::{Change, Edit, Geometry, Landmark, Object};
use lookonce::formats::{Format, Opened};
use lookonce::geometry::{Mask, Point};
use serde_json::{Value, json};

use super::common::*;

const BOX: &str = "0 0.3 0.4 0.4 0.4\n";
const CORNERS: &str = "0 0.1 0.2 0.5 0.2 0.5 0.6 0.1 0.6\n";
const TRIANGLE: &str = "0 0.1 0.2 0.5 0.2 0.1 0.6\n";
const DIAMOND: &str = "0 0.5 0.2 0.6 0.4 0.5 0.6 0.4 0.4\n";

fn triangle() -> Geometry {
    polygons(&[&[[10.0, 10.0], [50.0, 10.0], [10.0, 30.0]]])
}

fn two_pieces() -> Geometry {
    polygons(&[&[[10.0, 10.0], [20.0, 10.0], [10.0, 30.0]], &[[40.0, 10.0], [50.0, 10.0], [50.0, 30.0]]])
}

fn geometries(opened: &Opened) -> Vec<Option<Geometry>> {
    opened.dataset.images.iter().flat_map(|image| &image.objects).map(Object::geometry).collect()
}

/// Why an edit of the first image is refused, if another format is offered for it.
fn refusal(opened: &Opened, change: impl FnOnce(&mut Vec<Object>)) -> String {
    let edit = Edit::objects("Change", &opened.dataset, 0, change);
    let refusal = opened.store.rules().check(&opened.dataset, &edit).unwrap_err();
    assert!(refusal.needs_other_format, "{refusal}");
    refusal.reason
}

/// Three images, of which the last is unlabelled.
fn yolo(a: &str, b: &str) -> Folder {
    Folder::with(&[("a.jpg", ""), ("b.jpg", ""), ("c.jpg", ""), ("classes.txt", "cat"), ("a.txt", a), ("b.txt", b)])
}

fn coco_with(members: &str) -> Folder {
    let annotation = format!(r#"{{"id": 1, "image_id": 7, "category_id": 1, {members}}}"#);
    Folder::with(&[("a.jpg", ""), ("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, &annotation))])
}

fn json_in(folder: &Folder, file: &str, list: &str) -> Value {
    serde_json::from_str::<Value>(&folder.read(file)).unwrap()[list].take()
}

#[test]
fn a_yolo_set_of_boxes_takes_no_single_shape() {
    let opened = yolo(BOX, BOX).open();
    for shape in [triangle(), turned([50.0, 25.0, 20.0, 10.0], 30.0)] {
        assert!(refusal(&opened, |objects| objects.push(outlined(0, shape.clone()))).contains("plain boxes"));
        assert!(refusal(&opened, |objects| set_geometry(&mut objects[0], shape)).contains("plain boxes"));
    }
    let empty = yolo("", "");
    change(&mut empty.open(), 0, |objects| objects.push(outlined(0, triangle())));
    assert_eq!(empty.read("a.txt"), TRIANGLE);
}

#[test]
fn a_yolo_set_of_boxes_is_outlined_in_one_step_and_comes_back() {
    let folder = yolo(&format!("{BOX}0 0.30 0.40 0.40 0.40\r\n"), BOX);
    let (before, mut opened) = (folder.files(), folder.open());
    // One box gets no outline, as when the model finds nothing in it.
    let outline =
        |image| Edit::objects("", &opened.dataset, image, |objects| set_geometry(&mut objects[0], triangle()));
    let changes: Vec<Change> = [0, 1].into_iter().flat_map(|image| outline(image).changes).collect();
    let undo = commit(&mut opened, Edit { description: "Outline".into(), changes });
    assert_eq!(folder.read("a.txt"), format!("{TRIANGLE}{}\r\n", CORNERS.trim()));
    let undo_box = change(&mut opened, 2, |objects| objects.push(boxed(0, [10.0, 10.0, 50.0, 30.0])));
    assert_eq!(folder.read("c.txt"), CORNERS);
    commit(&mut opened, undo_box);
    commit(&mut opened, undo);
    assert_eq!(folder.files(), before);
}

#[test]
fn a_plain_box_among_yolo_shapes_is_written_as_its_corners() {
    for rows in [TRIANGLE, DIAMOND] {
        let folder = yolo(rows, rows);
        let mut opened = folder.open();
        change(&mut opened, 0, |objects| objects.push(boxed(0, [10.0, 10.0, 50.0, 30.0])));
        assert_eq!(folder.read("a.txt"), format!("{rows}{CORNERS}"));
        change(&mut opened, 1, |objects| remove_geometry(&mut objects[0]));
        assert_eq!(folder.read("b.txt").split(' ').count(), 9);
    }
}

#[test]
fn yolo_rows_are_oriented_boxes_only_if_all_have_four_corners() {
    let nouns = |opened: &Opened| Vec::from_iter(geometries(opened).into_iter().flatten().map(|shape| shape.noun()));
    let (oriented, segments) = (yolo(DIAMOND, CORNERS).open(), yolo(DIAMOND, TRIANGLE).open());
    assert_eq!((nouns(&oriented), nouns(&segments)), (vec!["oriented box"; 2], vec!["polygon"; 2]));
    assert!(refusal(&oriented, |objects| objects.push(outlined(0, triangle()))).contains("among its oriented boxes"));
    let mask = Geometry::Mask(Mask::from_pixels(0..5, 0..5, |x, y| x <= y));
    assert!(refusal(&segments, |objects| objects.push(outlined(0, mask))).contains("cannot hold this mask"));
}

#[test]
fn a_yolo_set_with_landmarks_takes_no_shape() {
    let yaml = "kpt_shape: [1, 3]\nnames: [cat]\n";
    let opened = Folder::with(&[("a.jpg", ""), ("data.yaml", yaml), ("a.txt", "0 0.3 0.4 0.4 0.4 0.2 0.3 2\n")]).open();
    assert!(refusal(&opened, |objects| set_geometry(&mut objects[0], triangle())).contains("landmarks"));
}

#[test]
fn pieces_that_ultralytics_has_tied_come_apart_and_holes_do_not() {
    let row = |points: &[[u32; 2]]| {
        let numbers = points.iter().map(|&[x, y]| format!(" {} {}", f64::from(x) / 100.0, f64::from(y) / 50.0));
        format!("0{}\n", numbers.collect::<String>())
    };
    let (a, b, c) = ([[20, 10], [10, 30], [10, 10]], [[40, 10], [50, 10], [45, 30]], [[70, 10], [80, 10], [80, 30]]);
    let tied = row(&[&a[..], &a[..1], &b[..2], &c, &c[..1], &b[1..], &b[..1]].concat());
    let holed = row(&[[10, 10], [20, 20], [20, 30], [30, 20], [20, 20], [10, 10], [70, 10], [10, 45]]);
    let shapes = geometries(&yolo(&tied, &holed).open());
    let lengths = |shape: &Option<Geometry>| Vec::from_iter(shape.as_ref().unwrap().polygons().iter().map(|p| p.len()));
    assert_eq!((lengths(&shapes[0]), lengths(&shapes[1])), (vec![3, 3, 3], vec![8]));
}

#[test]
fn a_coco_mask_moves_is_copied_and_is_replaced_with_box_and_area() {
    // As pycocotools encodes rows 0 to 19 of column 2 and rows 0 to 4 of column 3, and the same one column on.
    let mask = |counts: &str| json!({"size": [50, 100], "counts": counts});
    let folder = coco_with(&format!(r#""bbox": [2, 0, 2, 20], "area": 25, "segmentation": {}"#, mask("T3d0n0A_f4")));
    let mut opened = folder.open();
    let stated = |at: usize| {
        ["bbox", "area", "segmentation"].map(|key| json_in(&folder, "set.json", "annotations")[at][key].take())
    };
    change(&mut opened, 0, |objects| objects.extend(copy_within(&objects[0], &SIZE.into())));
    change(&mut opened, 0, |objects| shift(&mut objects[0], 1.0, 0.0));
    assert_eq!(stated(0), [json!([3, 0, 2, 20]), json!(25), mask("f4d0n0Amd4")]);
    assert_eq!(stated(1), [json!([2, 0, 2, 20]), json!(25), mask("T3d0n0A_f4")]);
    change(&mut opened, 0, |objects| shift(&mut objects[0], 96.0, 0.0));
    assert_eq!(stated(0)[..2], [json!([99, 0, 1, 20]), json!(20)], "a mask ends with its image");
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], triangle()));
    assert_eq!(stated(0), [json!([10, 10, 40, 20]), json!(400), json!([[10, 10, 50, 10, 10, 30]])]);
    change(&mut opened, 0, |objects| remove_geometry(&mut objects[0]));
    assert_eq!(stated(0), [json!([10, 10, 40, 20]), json!(800), json!([[10, 10, 50, 10, 50, 30, 10, 30]])]);
}

#[test]
fn a_plain_box_gets_a_segmentation_only_among_others() {
    for (others, corners) in [("[]", json!(null)), ("[[1, 1, 9, 1, 1, 9]]", json!([[3, 2, 6, 2, 6, 7, 3, 7]]))] {
        let folder = coco_with(&format!(r#""bbox": [1, 1, 8, 8], "segmentation": {others}"#));
        change(&mut folder.open(), 0, |objects| objects.push(boxed(0, [1.0, 2.0, 4.0, 7.0])));
        change(&mut folder.open(), 0, |objects| shift(&mut objects[1], 2.0, 0.0));
        assert_eq!(json_in(&folder, "set.json", "annotations")[1]["segmentation"], corners);
        assert_eq!(geometries(&folder.open())[1], None);
        change(&mut folder.open(), 0, |objects| set_geometry(&mut objects[1], triangle()));
        assert_eq!(geometries(&folder.open())[1], Some(triangle()));
    }
}

#[test]
fn coco_points_without_a_box_get_none_by_moving() {
    let folder = coco_with(r#""keypoints": [1, 1, 2]"#);
    change(&mut folder.open(), 0, |objects| shift(&mut objects[0], 1.0, 0.0));
    assert_eq!(labels(&folder.open().dataset), ["a cat 0:2,1,2"]);
}

#[test]
fn a_coco_segmentation_of_any_form_leaves_the_box() {
    for (stated, expected) in [
        ("[[]]", None),
        ("null", None),
        ("{}", None),
        ("[[10, 10, 50, 30]]", None),
        ("[10, 10, 50, 10, 10, 30]", Some(triangle())),
        ("[[10, 10], [50, 10], [10, 30]]", Some(triangle())),
        ("[[[10, 10], [50, 10], [10, 30]]]", Some(triangle())),
        ("[[], [10, 10, 50, 10, 10, 30]]", Some(triangle())),
        ("[[10, 10, NaN, 10, 10, 30]]", Some(Geometry::Other)),
        (r#""a.png""#, Some(Geometry::Other)),
        (r#"{"size": [50, 100], "counts": [1, 99999]}"#, Some(Geometry::Other)),
    ] {
        let opened = coco_with(&format!(r#""bbox": [10, 10, 40, 20], "segmentation": {stated}"#)).open();
        assert_eq!(
            (labels(&opened.dataset), geometries(&opened)),
            (vec!["a cat 10 10 50 30".into()], vec![expected]),
            "{stated}"
        );
    }
}

#[test]
fn a_rotation_in_coco_stays_one_for_as_long_as_it_can() {
    let folder =
        coco_with(r#""bbox": [30, 20, 40, 10], "area": 400, "segmentation": [], "attributes": {"rotation": 90}"#);
    let mut opened = folder.open();
    let stated =
        || ["bbox", "segmentation", "attributes"].map(|key| json_in(&folder, "set.json", "annotations")[0][key].take());
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], turned([40.0, 25.0, 40.0, 10.0], 30.0)));
    assert_eq!(stated(), [json!([20, 20, 40, 10]), json!([]), json!({"rotation": 30})]);
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], triangle()));
    assert_eq!(stated(), [json!([10, 10, 40, 20]), json!([[10, 10, 50, 10, 10, 30]]), json!({"rotation": 0})]);
}

#[test]
fn an_oriented_box_is_written_as_the_folders_own_program_has_it() {
    let rectangle = json!({"label": "cat", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"});
    let corners = json!([[1, 1], [9, 1], [9, 9], [1, 9]]);
    for (other, kind) in [
        (rectangle, "polygon"),
        (json!({"label": "cat", "points": corners, "shape_type": "rectangle", "kie_linking": []}), "rotation"),
        (json!({"label": "cat", "points": corners, "shape_type": "oriented_rectangle"}), "oriented_rectangle"),
    ] {
        let folder = Folder::with(&[("a.jpg", ""), ("b.jpg", ""), ("b.json", &json!({"shapes": [other]}).to_string())]);
        change(&mut folder.open(), 0, |objects| objects.push(outlined(0, turned([50.0, 25.0, 20.0, 10.0], 90.0))));
        let shape = &json_in(&folder, "a.json", "shapes")[0];
        assert_eq!((&shape["shape_type"], &shape["points"][0]), (&json!(kind), &json!([55, 15])));
        assert_eq!(
            shape["direction"].as_f64().map(f64::to_degrees).map(f64::round),
            (kind == "rotation").then_some(90.0)
        );
        assert_eq!(geometries(&folder.open())[0].as_ref().unwrap().noun(), "oriented box");
    }
}

#[test]
fn an_outlined_labelme_box_keeps_its_fields_and_landmarks_and_joins_no_other() {
    let rectangle = |x: u32| json!({"label": "cat", "points": [[x, 1], [x + 8, 9]], "shape_type": "rectangle", "group_id": 3, "by": "me"});
    let nose = json!({"label": "nose", "points": [[5, 5]], "shape_type": "point", "group_id": 3});
    for shapes in [json!([rectangle(1), rectangle(60)]), json!([rectangle(1), nose, rectangle(60)])] {
        let folder = Folder::with(&[("a.jpg", ""), ("a.json", &json!({"shapes": shapes}).to_string())]);
        let mut opened = folder.open();
        change(&mut opened, 0, |objects| set_geometry(&mut objects[0], two_pieces()));
        let reopened = folder.open();
        assert_eq!(
            (labels(&reopened.dataset), geometries(&reopened)),
            (labels(&opened.dataset), vec![Some(two_pieces()), None])
        );
        let saved = json_in(&folder, "a.json", "shapes");
        assert_eq!(
            (&saved[0]["by"], &saved[0]["shape_type"], &saved[1]),
            (&json!("me"), &json!("polygon"), &rectangle(60))
        );
    }
}

#[test]
fn a_cvat_shape_changes_its_kind_and_keeps_the_rest() {
    let image = |shape: &str| {
        format!(r#"<annotations><image name="a.jpg" width="100" height="50">{shape}</image></annotations>"#)
    };
    let inside = r#"<attribute name="colour">red</attribute>"#;
    // The runs go along the rows: two pixels of the first, and the last of the second.
    let mask = format!(
        r#"<mask label="cat" occluded="1" rle="0, 2, 3, 1" left="4" top="6" width="3" height="2" z_order="2">{inside}</mask>"#
    );
    let folder = Folder::with(&[("a.jpg", ""), ("annotations.xml", &image(&mask))]);
    let mut opened = folder.open();
    assert_eq!(geometries(&opened), [Some(Geometry::Mask(Mask::from_spans([(4, 6..7), (5, 6..7), (6, 7..8)])))]);
    change(&mut opened, 0, |objects| shift(&mut objects[0], 1.0, 0.0));
    assert_eq!(folder.read("annotations.xml"), image(&mask.replace(r#"left="4""#, r#"left="5""#)));
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], triangle()));
    let polygon =
        format!(r#"<polygon points="10,10;50,10;10,30" label="cat" occluded="1" z_order="2">{inside}</polygon>"#);
    assert_eq!(folder.read("annotations.xml"), image(&polygon));
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], turned([50.0, 25.0, 20.0, 10.0], 30.0)));
    assert!(
        folder
            .read("annotations.xml")
            .contains(r#"<box xtl="40" ytl="20" xbr="60" ybr="30" rotation="30" label="cat""#)
    );

    let upright = image(r#"<box label="cat" xtl="1" ytl="1" xbr="9" ybr="9"/>"#);
    let folder = Folder::with(&[("a.jpg", ""), ("annotations.xml", &upright)]);
    let mut opened = folder.open();
    change(&mut opened, 0, |objects| {
        set_geometry(&mut objects[0], two_pieces());
        (objects[0].flags.crowd, objects[0].landmarks) = (true, vec![Landmark::visible(Point::new(12.0, 12.0))]);
    });
    let reopened = folder.open();
    assert_eq!((labels(&reopened.dataset), geometries(&reopened)), (labels(&opened.dataset), vec![Some(two_pieces())]));
}

#[test]
fn a_new_cvat_piece_joins_a_group_whatever_that_is_called() {
    let polygon = r#"<polygon label="cat" group_id="a&quot;&lt;b" points="10,10;50,10;10,30"/>"#;
    let file = format!(r#"<annotations><image name="a.jpg" width="100" height="50">{polygon}</image></annotations>"#);
    let folder = Folder::with(&[("a.jpg", ""), ("annotations.xml", &file)]);
    change(&mut folder.open(), 0, |objects| set_geometry(&mut objects[0], two_pieces()));
    assert_eq!(geometries(&folder.open()), [Some(two_pieces())]);
}

#[test]
fn dota_is_read_wherever_its_files_lie() {
    let rows = "\u{feff}imagesource:GoogleEarth\r\ngsd:null\r\n50 10 80 30 50 50 20 30 ship 0\r\n1 1 9 1 9 5 1 5 small-vehicle 2\r\n1 2 3\r\n";
    for place in ["labelTxt", "labels", "images"] {
        let folder = Folder::with(&[("images/a.png", ""), ("images/b.png", ""), ("classes.txt", "ship\n")]);
        folder.write(&format!("{place}/a.txt"), rows);
        folder.write(&format!("{place}/b.txt"), "");
        let opened = folder.open();
        assert_eq!((opened.format, opened.dataset.labelled().count()), (Format::Dota, 2), "{place}");
        assert_eq!(labels(&opened.dataset), ["a ship 20 10 80 50", "a small-vehicle 1 1 9 5 difficult"]);
        assert!(problems(&opened)[0].starts_with(&format!("{place}/a.txt:5: expected")));
        assert!(refusal(&opened, |objects| shift(&mut objects[0], 1.0, 0.0)).contains("read but not written"));
    }
}

#[test]
fn rolabelimg_is_read_and_stays_its_own() {
    let ship = "<object><type>robndbox</type><name>ship</name><robndbox><cx>50</cx><cy>25</cy><w>40.0</w><h>10</h>\
                <angle>0.52359878</angle></robndbox></object>";
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &voc(ship))]);
    let mut opened = folder.open();
    let [found, expected] = [geometries(&opened).remove(0).unwrap(), turned([50.0, 25.0, 40.0, 10.0], 30.0)];
    assert!(found.polygons()[0].iter().zip(expected.polygons()[0]).all(|(a, b)| a.distance(*b) < 1e-6));
    change(&mut opened, 0, |objects| shift(&mut objects[0], 3.0, 0.0));
    assert_eq!(folder.read("a.xml"), voc(&ship.replace(">50<", ">53<")));
    change(&mut opened, 0, |objects| objects.push(boxed(0, [1.0, 1.0, 9.0, 9.0])));
    assert!(folder.read("a.xml").contains("<type>bndbox</type>"));
    change(&mut opened, 0, |objects| set_geometry(&mut objects[0], triangle()));
    assert_eq!(geometries(&folder.open()), [Some(triangle()), None]);
    assert!(!folder.read("a.xml").contains("robndbox"));
}
