//! Label and predictions files as other tools and spreadsheets write them.

use lookonce::dataset::problems::label_problems;
use lookonce::dataset::{Edit, Geometry, LabelState, Landmark, Object};
use lookonce::formats::{self, BoxLayout, Format, OpenOptions};
use lookonce::geometry::Point;
use serde_json::{Value, json};

use super::common::*;

fn read(files: &[(&str, &str)]) -> Vec<String> {
    labels(&Folder::with(files).open().dataset)
}

#[test]
fn a_box_with_a_rotation_is_the_extent_of_an_oriented_box_and_keeps_its_numbers() {
    let annotation = |rotation: &str| {
        let fields = r#""id": 1, "image_id": 7, "category_id": 1, "segmentation": [], "bbox": [30, 20, 40, 10]"#;
        coco(r#"{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}"#, &format!("{{{fields}, {rotation}}}"))
    };
    let object = |name: &str, degrees: u32| {
        let bounds = "<bndbox><xmin>30</xmin><ymin>20</ymin><xmax>70</xmax><ymax>30</ymax></bndbox>";
        let rotation = format!("<attribute><name>rotation</name><value>{degrees}</value></attribute>");
        format!("<object><name>{name}</name>{bounds}<attributes>{rotation}</attributes></object>")
    };
    for (file, text, old, new) in [
        ("set.json", annotation(r#""attributes": {"rotation": 90.0}"#), "y_id\": 1", "y_id\": 2"),
        ("set.json", annotation(r#""attributes": [], "rotation": "270""#), "y_id\": 1", "y_id\": 2"),
        ("a.xml", voc(&(object("cat", 90) + &object("dog", 0))), "cat", "dog"),
    ] {
        let folder = Folder::with(&[("a.jpg", ""), (file, &text)]);
        let mut opened = folder.open();
        assert_eq!(labels(&opened.dataset)[0], "a cat 45 5 55 45");
        let objects = &opened.dataset.images[0].objects;
        assert!(
            matches!(objects[0].geometry(), Some(Geometry::OrientedBox(_)))
                && objects[1..].iter().all(|other| other.shape.is_box())
        );
        let moved = Edit::objects("Move", &opened.dataset, 0, |objects| objects[0].rect = boxed(0, [1.0; 4]).rect);
        assert!(opened.store.rules().check(&opened.dataset, &moved).is_err());
        let copy = Folder::with(&[]);
        copy.export(&opened.dataset, Format::Coco);
        assert_eq!(labels(&copy.open().dataset), labels(&opened.dataset));
        change(&mut opened, 0, |objects| objects[0].class = 1);
        assert_eq!(folder.read(file), text.replace(old, new));
    }
}

#[test]
fn fractions_in_a_csv_or_createml_file_are_fractions_of_the_image() {
    let csv = "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,0.1,0.2,1,0.5\nlost.jpg,cat,0.1,0.2,1,0.5\n";
    let opened = Folder::with(&[("a.jpg", ""), ("set.csv", csv)]).open();
    assert_eq!(labels(&opened.dataset), ["a cat 10 10 100 25"]);
    assert_eq!(opened.dataset.images[1].state, LabelState::Unreadable);
    let place = json!({"x": 0.5, "y": 0.5, "width": 0.2, "height": 0.4});
    let create_ml = json!([{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": place}]}]);
    assert_eq!(read(&[("a.jpg", ""), ("set.json", &create_ml.to_string())]), ["a cat 40 15 60 35"]);
}

#[test]
fn fractions_and_negative_sizes_in_coco_labels_are_reported() {
    let open = |bbox: &str| {
        let annotation = format!(r#"{{"id": 1, "image_id": 7, "category_id": 1, "bbox": {bbox}}}"#);
        Folder::with(&[("a.jpg", ""), ("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, &annotation))]).open()
    };
    assert!(label_problems(&open("[0.1, 0.1, 0.5, 0.5]").dataset)[0].message.contains("fractions"));
    assert!(problems(&open("[30, 10, -20, 5]"))[0].contains("negative"));
}

#[test]
fn thousands_separators_are_told_from_decimal_marks_or_named() {
    let open = |row: &str| {
        let csv = format!("filename;width;height;class;xmin;ymin;xmax;ymax\na.jpg;{row}\n");
        let opened = Folder::with(&[("set.csv", &csv)]).try_open("set.csv", &OpenOptions::default());
        opened.map(|opened| labels(&opened.dataset).concat())
    };
    for (row, expected) in [
        ("1,600;1,500;cat;100;200;1,200;1,400", "100 200 1200 1400"),
        ("1.600;1.500;cat;1.100;1.150;1.200;1.400", "1100 1150 1200 1400"),
        ("1 600;1\u{a0}500;cat;100;200;1'200;1\u{202f}400,5", "100 200 1200 1400.5"),
        (";;cat;100;200;1,200;1,400.25", "100 200 1200 1400.25"),
        (";;cat;100,5;200;1.200,5;1.400", "100.5 200 1200.5 1400"),
        (";;cat;1,100;1.5;1,200;40", "1100 1.5 1200 40"),
        ("100;50;cat;1,100;2,200;30,125;40,250", "1.1 2.2 30.125 40.25"),
        (";;cat;1,5;2,200;30,125;40,250", "1.5 2.2 30.125 40.25"),
        (";;cat;1.100;2.200;30.125;40.250", "1.1 2.2 30.125 40.25"),
    ] {
        assert_eq!(open(row).unwrap(), format!("a cat {expected}"), "{row}");
    }
    let error = open(";;cat;1,100;10;1,200;40").unwrap_err().to_string();
    assert!(error.contains("set.csv:2") && error.contains("thousands separator"), "{error}");
}

#[test]
fn names_written_as_in_a_url_find_the_image_under_either_spelling() {
    let csv = "image,xmin,ymin,xmax,ymax,label\na%20(1).jpg,1,2,30,40,cat\nb%20(2).jpg,1,2,30,40,dog\n";
    let found = read(&[("a%20(1).jpg", ""), ("b (2).jpg", ""), ("set.csv", csv)]);
    assert_eq!(found, ["a%20(1) cat 1 2 30 40", "b (2) dog 1 2 30 40"]);
}

#[test]
fn each_subset_of_a_cvat_project_has_its_own_images() {
    let image = |subset: &str, class: &str| {
        let shape = format!(r#"<box label="{class}" xtl="1" ytl="2" xbr="30" ybr="40"/>"#);
        format!(r#"<image name="1.jpg" subset="{subset}" width="100" height="50">{shape}</image>"#)
    };
    let xml = format!("<annotations>{}{}</annotations>", image("Train", "cat"), image("default", "dog"));
    let files = ["images/Train/1.jpg", "images/default/1.jpg", "images/default/2.jpg"].map(|name| (name, ""));
    let folder = Folder::with(&[&files[..], &[("annotations.xml", &xml)]].concat());
    let mut opened = folder.open();
    change(&mut opened, 1, |objects| objects.clear());
    change(&mut opened, 2, |objects| objects.push(boxed(1, [5.0, 5.0, 9.0, 9.0])));
    let dataset = folder.open().dataset;
    assert!(
        dataset.images.iter().map(|image| image.path.as_path()).eq(files.map(|(name, _)| std::path::Path::new(name)))
    );
    assert_eq!(labels(&dataset), ["1 cat 1 2 30 40", "2 dog 5 5 9 9"]);
    assert_eq!(Folder::with(&[("annotations.xml", &xml)]).open().dataset.images.len(), 2);
}

#[test]
fn labelme_polygons_of_one_label_and_group_are_one_object_through_every_edit() {
    let shape = |label: &str, x: u32, kind: &str| json!({"label": label, "points": [[x, 10], [x + 10, 10], [x + 10, 20]], "group_id": 0, "shape_type": kind});
    let shapes = [shape("cat", 0, "polygon"), shape("dog", 20, "polygon"), shape("cat", 40, "polygon")];
    let boxes = [shape("cat", 0, "rectangle"), shape("cat", 40, "rectangle")];
    let [a, b] = [&shapes[..], &boxes].map(|shapes| json!({"shapes": shapes}).to_string());
    let folder = Folder::with(&[("a.jpg", ""), ("a.json", &a), ("b.jpg", ""), ("b.json", &b)]);
    let mut opened = folder.open();
    let all = ["a cat 0 10 50 20", "a dog 20 10 30 20", "b cat 0 10 10 20", "b cat 40 10 50 20"];
    assert_eq!(labels(&opened.dataset), all);
    for format in [Format::LabelMe, Format::Coco] {
        let copy = Folder::with(&[]);
        copy.export(&opened.dataset, format);
        assert_eq!(labels(&copy.open().dataset), all);
    }
    let saved = || {
        let file: Value = serde_json::from_str(&folder.read("a.json")).unwrap();
        let shapes = file["shapes"].as_array().unwrap().iter();
        shapes.map(|shape| format!("{} {}", shape["label"].as_str().unwrap(), shape["group_id"])).collect::<Vec<_>>()
    };
    let undo = change(&mut opened, 0, |objects| objects[0].class = 1);
    assert_eq!(saved(), ["dog 1", "dog 0", "dog 1"]);
    commit(&mut opened, undo);
    let undo = change(&mut opened, 0, |objects| objects.push(Object { record: None, ..objects[0].clone() }));
    assert_eq!(saved(), ["cat 0", "dog 0", "cat 0", "cat 1", "cat 1"]);
    commit(&mut opened, undo);
    change(&mut opened, 0, |objects| drop(objects.remove(0)));
    assert_eq!(saved(), ["dog 0"]);
}

fn task(image: &str, results: &[Value]) -> Value {
    let result = |more: &Value| {
        let mut value = json!({"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0});
        value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"id": "r", "original_width": 100, "original_height": 50, "value": value})
    };
    json!({"data": {"image": image}, "annotations": [{"result": Vec::from_iter(results.iter().map(result))}]})
}

#[test]
fn a_label_studio_rectangle_takes_its_class_from_its_labels_or_else_its_choices() {
    let tasks = json!([
        task("a.jpg", &[json!({}), json!({"choices": ["cat"]})]),
        task("b.jpg", &[json!({}), json!({"choices": ["blurry"]}), json!({"labels": ["dog"]})]),
        task("c.jpg", &[json!({}), json!({"taxonomy": [["animal", "bird"]]})]),
        task("d.jpg", &[json!({})]),
    ]);
    let opened = Folder::with(&[("tasks.json", &tasks.to_string())]).open();
    assert_eq!(labels(&opened.dataset), ["a cat 10 10 40 30", "b dog 10 10 40 30", "c bird 10 10 40 30"]);
    assert!(!opened.dataset.images[3].is_labelled() && problems(&opened)[0].contains("d.jpg has no class"));
    assert_eq!(read(&[("tasks.json", &json!([task("a.jpg", &[json!({})])]).to_string())]), ["a unnamed 10 10 40 30"]);
}

#[test]
fn label_studio_uploads_find_their_originals_unless_two_had_one_name() {
    let names = ["0a1b2c3d-my_cat_1.jpg", "11111111-twin.jpg", "22222222-twin.jpg"];
    let tasks = names.map(|name| task(&format!("/data/upload/3/{name}"), &[json!({"rectanglelabels": ["cat"]})]));
    let found = read(&[("my cat (1).jpg", ""), ("twin.jpg", ""), ("tasks.json", &json!(tasks).to_string())]);
    assert_eq!(found, ["11111111-twin", "22222222-twin", "my cat (1)"].map(|name| format!("{name} cat 10 10 40 30")));

    let files = [("images/a.jpg", ""), ("labels/0a1b2c3d-a.txt", "0 0.2 0.3 0.2 0.2\n"), ("classes.txt", "cat\n")];
    assert_eq!(read(&files), ["a cat 10 10 30 20"]);
    assert_eq!(read(&[("a.jpg", ""), ("0a1b2c3d-a.xml", &voc(&voc_object("cat")))]), ["a cat 10 10 30 20"]);
}

#[test]
fn yolo_rows_of_a_box_and_landmarks_need_no_kpt_shape() {
    let face = "0 0.7 0.6 0.2 0.4 0.65 0.5 0.75 0.5 0.7 0.7\n";
    let folder = Folder::with(&[("a.jpg", ""), ("a.txt", face), ("b.jpg", ""), ("classes.txt", "face\n")]);
    let mut opened = folder.open();
    assert_eq!(labels(&opened.dataset), ["a face 60 20 80 40 0:65,25,2 1:75,25,2 2:70,35,2"]);
    change(&mut opened, 0, |objects| {
        objects[0].landmarks[1] = Landmark::default();
        objects.push(boxed(0, [10.0, 10.0, 30.0, 20.0]));
    });
    assert_eq!(folder.read("a.txt"), face.replace("0.75 0.5", "-1 -1") + "0 0.2 0.3 0.2 0.2 -1 -1 -1 -1 -1 -1\n");
    let landmarks = vec![Landmark::visible(Point::new(20.0, 15.0))];
    change(&mut opened, 1, |objects| objects.push(Object { landmarks, ..boxed(0, [10.0, 10.0, 30.0, 20.0]) }));
    assert_eq!(folder.read("b.txt"), "0 0.2 0.3 0.2 0.2 0.2 0.3 -1 -1 -1 -1\n");
    assert_eq!(labels(&folder.open().dataset), labels(&opened.dataset));
}

#[test]
fn small_polygons_and_oriented_boxes_are_not_taken_for_landmarks() {
    let mut random = fastrand::Rng::with_seed(1);
    for corners in [3, 4, 5, 7, 12].repeat(8) {
        let row = |_| {
            let [x, y, turn] = [0.3 + 0.4 * random.f64(), 0.3 + 0.4 * random.f64(), 7.0 * random.f64()];
            let angles =
                (0..corners).map(|corner| turn + std::f64::consts::TAU * f64::from(corner) / f64::from(corners));
            angles.fold("\n0".to_owned(), |row, angle| {
                format!("{row} {} {}", x + 0.05 * angle.cos(), y + 0.05 * angle.sin())
            })
        };
        let opened = Folder::with(&[("a.jpg", ""), ("a.txt", &(0..10).map(row).collect::<String>())]).open();
        assert!(opened.dataset.images[0].objects.iter().all(|object| !object.shape.is_box()));
    }
}

#[test]
fn what_macos_leaves_about_is_no_label_file() {
    let litter = ["__MACOSX/pets/labels/._a.txt", "pets/labels/._a.txt", "pets/._data.yaml", "pets/images/._a.jpg"];
    let folder = Folder::with(&litter.map(|name| (name, "\0\u{5}\u{16}\u{7}Mac OS X")));
    folder.write("pets/images/a.jpg", picture(100, 50));
    folder.write("pets/labels/a.txt", "0 0.2 0.3 0.2 0.2\n");
    folder.write("pets/data.yaml", "names: [cat]\ntrain: images\nval: images\n");
    let opened = folder.open();
    assert_eq!((labels(&opened.dataset), problems(&opened)), (vec!["a cat 10 10 30 20".to_owned()], vec![]));
}

/// The classes of detections on a cat and a dog, and the warnings, where the ids of bird, cat and dog begin at `first`.
fn predicted(first: u32, results: &[(u32, [i32; 4])]) -> (Vec<String>, String) {
    let categories =
        json!(Vec::from_iter((first..).zip(["bird", "cat", "dog"]).map(|(id, name)| json!({"id": id, "name": name}))));
    let label = |id: u32, bbox| json!({"id": id, "image_id": 7, "category_id": first + id, "bbox": bbox});
    let set = coco(categories.to_string().trim_matches(['[', ']']), &format!("{}, {}", label(1, CAT), label(2, DOG)));
    let result =
        |(category, bbox): &(u32, _)| json!({"image_id": 7, "category_id": category, "score": 0.9, "bbox": bbox});
    let folder =
        Folder::with(&[("set.json", &set), ("out", &json!(Vec::from_iter(results.iter().map(result))).to_string())]);
    let found = formats::read_predictions(&folder.path("out"), &folder.open().dataset, BoxLayout::default()).unwrap();
    let classes = found.detections[0].iter().map(|detection| found.classes[detection.class].name.clone());
    (classes.collect(), found.problems.iter().map(|problem| problem.message.clone()).collect())
}

const CAT: [i32; 4] = [0, 0, 20, 20];
const DOG: [i32; 4] = [50, 0, 20, 20];

#[test]
fn results_that_count_the_classes_themselves_are_read_so_when_the_labels_show_it() {
    for (first, results, classes, warning) in [
        (1, &[(2, CAT), (3, DOG)][..], &["cat", "dog"][..], ""),
        (1, &[(1, CAT), (2, DOG)], &["cat", "dog"], "in order from 0"),
        (0, &[(2, CAT), (3, DOG)], &["cat", "dog"], "in order from 1"),
        (1, &[(2, CAT), (2, DOG)], &["cat", "cat"], ""),
        (1, &[(2, DOG)], &["cat"], "if its categories counted from 0"),
    ] {
        let (found, said) = predicted(first, results);
        assert!(
            found == classes && said.contains(warning) && said.is_empty() == warning.is_empty(),
            "{found:?} {said}"
        );
    }
}

#[test]
fn a_detection_with_a_negative_size_is_never_flipped() {
    let (classes, said) = predicted(1, &[(2, [20, 0, -20, 20]), (3, DOG)]);
    assert!(classes == ["dog"] && said.contains("negative width or height were left out: 1"), "{said}");
    let folder = Folder::with(&[("set/a.jpg", "")]);
    for (row, layout) in [("0 0.5 0.5 -0.2 0.2 0.9", BoxLayout::Yolo), ("cat 0.9 30 30 10 -10", BoxLayout::Xywh)] {
        folder.write("out/a.txt", row);
        let error = formats::read_predictions(&folder.path("out"), &folder.open_at("set").dataset, layout).unwrap_err();
        assert!(error.to_string().ends_with("a.txt:1: has a negative width or height"), "{error}");
    }
}
