//! Saving keeps whatever was not edited.

use lookonce::dataset::editing::objects::shift;
use lookonce::dataset::{Class, Edit, LabelState, Landmark};
use lookonce::formats::{Format, Opened};
use lookonce::geometry::{Point, Rect};

use super::common::*;

const ROW: &str = "0.5 0.5 0.2 0.2";

#[test]
fn browsing_writes_nothing_and_empty_differs_from_unlabelled() {
    let folder = Folder::with(&[("a.jpg", ""), ("b.jpg", ""), ("a.json", r#"{"shapes": []}"#)]);
    let (before, mut opened) = (folder.files_under(""), folder.open());
    opened.store.save(&opened.dataset).unwrap();
    assert_eq!(folder.files_under(""), before);
    assert_eq!(
        [opened.dataset.images[0].state, opened.dataset.images[1].state],
        [LabelState::Labelled, LabelState::Unlabelled]
    );
}

#[test]
fn a_plain_folder_is_saved_as_labelme_and_undo_takes_the_file_away() {
    let folder = Folder::with(&[("图/猫.jpg", "")]);
    let mut opened = folder.open();
    change_classes(&mut opened, |classes| classes.extend([Class::named("猫"), Class::named("a")]));
    let undo = change(&mut opened, 0, |objects| objects.push(boxed(0, [1.0, 2.0, 3.5, 4.0])));
    let saved: serde_json::Value = serde_json::from_str(&folder.read("图/猫.json")).unwrap();
    assert_eq!((&saved["imagePath"], &saved["imageWidth"]), (&"猫.jpg".into(), &100.into()));
    assert_eq!(labels(&folder.open().dataset), ["猫 猫 1 2 3.5 4"]);
    commit(&mut opened, undo);
    assert!(!folder.path("图/猫.json").exists());
    assert_eq!(class_names(&folder.open().dataset), ["猫", "a"]);
}

#[test]
fn the_class_list_on_disk_rules_and_only_grows() {
    let folder = Folder::with(&[("a.jpg", ""), ("classes.txt", "cat\r\ndog")]);
    let mut opened = folder.open();
    change(&mut opened, 0, |objects| objects.push(boxed(1, [40.0, 20.0, 60.0, 30.0])));
    assert_eq!((folder.read("classes.txt"), folder.read("a.txt")), ("cat\r\ndog".into(), format!("1 {ROW}\n")));
    change_classes(&mut opened, |classes| classes.push(Class::named("ant")));
    assert_eq!(folder.read("classes.txt"), "cat\r\ndog\r\nant\r\n");
}

#[test]
fn class_names_change_in_each_style_of_yaml() {
    let cases = [
        (
            "# pets\nnc: 2 # two\nnames:\n  0: cat # first\n  1: dog\ntrain: images\n",
            "# pets\nnc: 3 # two\nnames:\n  0: cat # first\n  1: \"no\"\n  2: ant\ntrain: images\n",
        ),
        ("names:\r\n- cat\r\n- dog\r\ntrain: images\r\n", "names:\r\n- cat\r\n- \"no\"\r\n- ant\r\ntrain: images\r\n"),
        (
            "train: images\nnames: ['cat',\n  'dog']\n# end\n",
            "train: images\nnames: [\"cat\", \"no\", \"ant\"]\n# end\n",
        ),
    ];
    for (before, after) in cases {
        let folder = Folder::with(&[("images/a.jpg", ""), ("data.yaml", before)]);
        change_classes(&mut folder.open(), |classes| {
            classes[1].name = "no".into();
            classes.push(Class::named("ant"));
        });
        assert_eq!(folder.read("data.yaml"), after);
    }
}

#[test]
fn classes_shared_with_folders_that_are_not_open_keep_their_numbers() {
    let folder = Folder::with(&[
        ("data.yaml", "names: [cat, dog]"),
        ("valid/images/a.jpg", ""),
        ("valid/labels/a.txt", &format!("1 {ROW}")),
    ]);
    let opened = folder.open_at("valid");
    assert_eq!(labels(&opened.dataset), ["a dog 40 20 60 30"]);
    assert!(opened.store.rules().check(&opened.dataset, &class_removal(&opened.dataset, 0, None)).is_err());
}

#[test]
fn rows_that_nobody_edited_keep_their_text() {
    let rows = "# checked\r\n0 0.1 0.1 0.5 0.2 0.4 0.6 0.0 0.5\r\nwhat is this\r\n0.0  0.500000 0.5 0.2 0.2 \r\n0 0.1 0.1 0.1 0.1";
    let folder = Folder::with(&[("a.jpg", ""), ("a.txt", rows), ("classes.txt", "cat")]);
    let mut opened = folder.open();
    change(&mut opened, 0, |objects| {
        objects[1].rect = Some(Rect::new(40.0, 20.0, 60.0, 40.0));
        objects.push(boxed(0, [40.0, 20.0, 60.0, 30.0]));
    });
    assert_eq!(folder.read("a.txt"), rows.replace("0.5 0.2 0.2 ", "0.6 0.2 0.4 ") + &format!("\r\n0 {ROW}\r\n"));
}

#[test]
fn a_yolo_polygon_moves_with_its_box() {
    let folder = Folder::with(&[("a.jpg", ""), ("a.txt", "0 0.1 0.1 0.5 0.2 0.3 0.6\n")]);
    change(&mut folder.open(), 0, |objects| shift(&mut objects[0], 10.0, 0.0));
    assert_eq!(folder.read("a.txt"), "0 0.2 0.1 0.6 0.2 0.4 0.6\n");
}

#[test]
fn a_box_comes_back_where_it_was_drawn() {
    let folder = Folder::with(&[("classes.txt", "cat")]);
    folder.write("a.png", picture(416, 416));
    change(&mut folder.open(), 0, |objects| objects.push(boxed(0, [6.0, 6.0, 96.0, 96.0])));
    assert_eq!(labels(&folder.open().dataset), ["a cat 6 6 96 96"]);
}

#[test]
fn labelme_keeps_unknown_keys_other_shapes_and_a_windows_path() {
    let text = r#"{"batch": 7, "shapes": [{"label": "cat", "points": [[90, 40], [10, 20]], "shape_type": "rectangle", "by": 1.10},
        {"label": "dog", "points": [[1, 1], [9, 1], [5, 8]], "shape_type": "polygon"}], "imagePath": "..\\img\\photo.jpg"}"#;
    let folder = Folder::with(&[("img/photo.jpg", ""), ("notes/other-name.json", text)]);
    let mut opened = folder.open();
    assert_eq!(labels(&opened.dataset), ["photo cat 10 20 90 40", "photo dog 1 1 9 8"]);
    assert!(!opened.dataset.images[0].objects[1].shape.is_box());
    change(&mut opened, 0, |objects| objects[0].rect = Some(Rect::new(11.0, 20.0, 90.0, 40.0)));
    assert_eq!(folder.read("notes/other-name.json"), text.replace("[[90, 40], [10, 20]]", "[[11, 20], [90, 40]]"));
    let reshaping = Edit::objects("Move", &opened.dataset, 0, |objects| objects[1].rect = objects[0].rect);
    assert!(opened.store.rules().check(&opened.dataset, &reshaping).is_err());
}

#[test]
fn voc_reads_direct_children_and_keeps_parts() {
    let part =
        "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>";
    let text = "\u{feff}".to_owned()
        + &voc(&voc_object("<![CDATA[cat]]>").replace("<name>", &format!("{part}<!-- x --><name>")));
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &text)]);
    let mut opened = folder.open();
    assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20"]);
    change(&mut opened, 0, |objects| objects[0].rect = Some(Rect::new(10.0, 10.0, 30.5, 20.0)));
    change_classes(&mut opened, |classes| classes[0].name = "a<b".into());
    assert_eq!(folder.read("a.xml"), text.replace(">30<", ">30.5<").replace("<![CDATA[cat]]>", "a&lt;b"));
}

#[test]
fn coco_keeps_its_ids_masks_and_spelling() {
    let categories = r#"{"id": 1, "name": "a"}, {"id": 90, "name": "c"}, {"id": 3, "name": "b"}"#;
    let annotation = r#"{"id": 5, "image_id": 7, "category_id": 90, "bbox": [1.50, 2, 3, 4], "segmentation": {"counts": "x},{", "size": [50, 100]}, "area": 9}"#;
    let folder = Folder::with(&[("a.jpg", ""), ("new.jpg", ""), ("set.json", &coco(categories, annotation))]);
    let mut opened = folder.open();
    change(&mut opened, 0, |objects| objects[0].class = 2);
    assert_eq!(folder.read("set.json"), coco(categories, &annotation.replace("90", "3")));
    assert_eq!(opened.dataset.images[1].state, LabelState::Unlabelled);
    change_classes(&mut opened, |classes| classes.push(Class::named("d")));
    change(&mut opened, 1, |objects| objects.push(boxed(3, [0.0, 0.0, 5.0, 5.0])));
    let saved: serde_json::Value = serde_json::from_str(&folder.read("set.json")).unwrap();
    let added = &saved["annotations"][1];
    assert_eq!([&added["id"], &added["image_id"], &added["category_id"], &saved["images"][1]["id"]], [6, 8, 91, 8]);
}

#[test]
fn splits_that_number_their_classes_differently_each_keep_their_numbers() {
    let (train, val) =
        (coco(r#"{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}"#, ""), coco(r#"{"id": 1, "name": "cat"}"#, ""));
    let folder = Folder::with(&[
        ("train/a.jpg", ""),
        ("valid/a.jpg", ""),
        ("train/_annotations.coco.json", &train),
        ("valid/_annotations.coco.json", &val),
    ]);
    let mut opened = folder.open();
    change(&mut opened, 1, |objects| objects.extend([boxed(0, [0.0, 0.0, 1.0, 1.0]), boxed(1, [0.0, 0.0, 2.0, 2.0])]));
    assert_eq!(folder.read("train/_annotations.coco.json"), train);
    assert_eq!(labels(&folder.open_at("valid").dataset), ["a cat 0 0 2 2", "a dog 0 0 1 1"]);
}

#[test]
fn images_with_one_stem_get_files_of_their_own() {
    let folder = Folder::with(&[("x/1.jpg", ""), ("y/1.jpg", ""), ("y/1.png", "")]);
    let mut opened = folder.open();
    change_classes(&mut opened, |classes| classes.push(Class::named("cat")));
    for image in [2, 1, 0] {
        change(&mut opened, image, |objects| objects.push(boxed(0, [0.0, 0.0, 1.0, image as f64 + 1.0])));
    }
    let heights: Vec<_> = folder.open().dataset.images.iter().map(|image| image.objects[0].rect.unwrap().y2).collect();
    assert_eq!(heights, [1.0, 2.0, 3.0]);
    let yolo = Folder::with(&[("a.jpg", ""), ("a.png", ""), ("a.txt", &format!("0 {ROW}"))]).open();
    assert_eq!(problems(&yolo), ["a.png: would share a.txt with another file; rename the image"]);
}

#[test]
fn a_file_that_cannot_be_read_is_never_overwritten() {
    let folder = Folder::with(&[
        ("a.jpg", ""),
        ("a.xml", "<annotation>\n<object>\n</annotation>"),
        ("b.jpg", ""),
        ("b.xml", &voc(&voc_object("cat"))),
    ]);
    let (before, mut opened) = (folder.read("a.xml"), folder.open());
    assert!(problems(&opened)[0].starts_with("a.xml:3: "), "{:?}", problems(&opened));
    let edit = Edit::objects("Draw", &opened.dataset, 0, |objects| objects.push(boxed(0, [0.0, 0.0, 1.0, 1.0])));
    assert!(opened.store.rules().check(&opened.dataset, &edit).is_err());
    edit.apply(&mut opened.dataset);
    opened.store.save(&opened.dataset).unwrap();
    assert_eq!(folder.read("a.xml"), before);
}

#[test]
fn what_a_format_cannot_hold_is_refused_and_another_format_takes_it() {
    for format in [Format::Voc, Format::Yolo, Format::FlickrLogos32] {
        let folder = pets(format, 2);
        let (before, Opened { mut dataset, store, .. }) = (folder.files(), folder.open());
        let edit = Edit::objects("Point", &dataset, 0, |objects| {
            objects[0].landmarks = vec![Landmark::visible(Point::new(3.0, 4.0))]
        });
        assert!(store.rules().check(&dataset, &edit).unwrap_err().needs_other_format);
        edit.apply(&mut dataset);
        for new in [Format::LabelMe, Format::Coco] {
            lookonce::formats::switch_format(&dataset, format, new, &Default::default()).unwrap();
            let reopened = folder.open();
            assert_eq!((reopened.format, labels(&reopened.dataset)), (new, labels(&dataset)));
        }
        assert!(before.iter().all(|(name, text)| folder.files()[name] == *text));
    }
}

#[test]
fn a_photo_of_flickrlogos_holds_only_its_folders_class() {
    let folder = Folder::with(&[
        ("classes/jpg/HP/1.jpg", ""),
        ("classes/jpg/dhl/2.jpg", ""),
        ("classes/masks/hp/1.jpg.bboxes.txt", "x y width height\n1 2 3 4\n"),
    ]);
    let mut opened = folder.open();
    let wrong = Edit::objects("Draw", &opened.dataset, 1, |objects| objects.push(boxed(0, [0.0, 0.0, 1.0, 1.0])));
    assert!(opened.store.rules().check(&opened.dataset, &wrong).unwrap_err().needs_other_format);
    change(&mut opened, 1, |objects| objects.push(boxed(1, [5.0, 5.0, 9.2, 9.0])));
    assert_eq!(folder.read("classes/masks/hp/1.jpg.bboxes.txt"), "x y width height\n1 2 3 4\n5 5 4 4\n");
}
