//! Files as people and tools really save them.

use lookonce::dataset::LabelState;
use lookonce::formats::{BoxLayout, Format, OpenOptions};
use lookonce::geometry::PixelSize;

use super::common::*;

const BOX: [&str; 1] = ["a cat 10 10 30 20"];

fn yolo(rows: &str) -> Folder {
    Folder::with(&[("a.jpg", ""), ("classes.txt", "\u{feff}cat\n\n"), ("a.txt", rows)])
}

#[test]
fn harmless_spellings_of_a_row_read_alike() {
    for row in ["0 0.2 0.3 0.2 0.2 ", "\u{feff}0.0\t.2  3e-1 0.2 0.2\r\n\r\n", "\r0 0.2 0.3 0.2 0.2\r\u{1a}"] {
        let opened = yolo(row).open();
        assert_eq!((labels(&opened.dataset), problems(&opened)), (vec![BOX[0].to_owned()], vec![]), "{row:?}");
    }
}

#[test]
fn commas_are_read_with_a_warning_or_named_but_never_taken_for_empty() {
    for row in ["0, 0.2, 0.3, 0.2, 0.2", "0,0.2,0.3,0.2,0.2", "0 0,2 0,3 0,2 0,2", "0;0,2;0,3;0,2;0,2"] {
        let opened = yolo(row).open();
        assert_eq!(labels(&opened.dataset), BOX, "{row}");
        assert!(problems(&opened)[0].starts_with("a.txt:1: has commas"));
    }
    for row in ["\n0,0,5,0,5,0,3,0,3", "\n0 10 10 30 20", "\n0 nan 0.5 0.1 0.1", "\n-1 0.5 0.5 0.1 0.1", "\n0 0.5 0.5"]
    {
        let opened =
            yolo(row).try_open("", &OpenOptions { format: Some(Format::Yolo), ..OpenOptions::default() }).unwrap();
        assert_eq!(opened.dataset.images[0].state, LabelState::Unreadable, "{row}");
        assert!(problems(&opened)[0].starts_with("a.txt:2: "));
    }
}

#[test]
fn each_row_is_classified_by_itself() {
    let opened = yolo("0 0.2 0.3 0.2 0.2\n0 0.1 0.1 0.5 0.2 0.3 0.6\n").open();
    assert_eq!(labels(&opened.dataset), [BOX[0], "a cat 10 5 50 30"]);
    assert!(problems(&opened)[0].starts_with("a.txt:2: mixes boxes and polygons"));
}

#[test]
fn an_unknown_or_empty_class_gets_a_placeholder() {
    assert_eq!(labels(&yolo("4 0.2 0.3 0.2 0.2").open().dataset), ["a class 4 10 10 30 20"]);
    let folder = Folder::with(&[
        ("a.jpg", ""),
        ("a.xml", &voc(&voc_object("").replace("<name></name>", "<name/>").replace(">10<", "> 10.5 <"))),
    ]);
    assert_eq!(labels(&folder.open().dataset), ["a unnamed 10.5 10.5 30 20"]);
}

#[test]
fn the_keys_of_a_names_map_are_numbers_and_its_names_are_text() {
    let names: String = [10, 2, 0, 1, 3, 4, 5, 6, 7, 8, 9]
        .map(|key| {
            format!("  '{key}': {}\n", ["no", "007", "1.50"].get(key).map_or(format!("c{key}"), |name| (*name).into()))
        })
        .concat();
    let opened = Folder::with(&[("images/a.jpg", ""), ("data.yaml", &format!("names:\n{names}"))]).open();
    assert_eq!(class_names(&opened.dataset), ["no", "007", "1.50", "c3", "c4", "c5", "c6", "c7", "c8", "c9", "c10"]);
}

#[test]
fn text_that_is_not_utf8_is_reported_by_file_and_line() {
    let folder = yolo("0 0.2 0.3 0.2 0.2");
    folder.write("classes.txt", b"cat\n\xc3\xa8\xd6\xed\n");
    let error = folder.try_open("", &OpenOptions::default()).err().unwrap().to_string();
    assert!(error.ends_with("classes.txt:2: is not UTF-8 text; save it as UTF-8"), "{error}");
}

#[test]
fn a_stated_size_of_zero_is_no_size() {
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&voc_object("cat")).replace(">100<", ">0<"))]);
    let copy = Folder::with(&[]);
    copy.export(&folder.open().dataset, Format::Voc);
    assert_eq!(copy.open().dataset.images[0].size, Some(PixelSize::new(100, 50)));
}

#[test]
fn a_damaged_image_keeps_its_labels_and_does_not_stop_the_rest() {
    let folder = yolo("0 0.2 0.3 0.2 0.2");
    folder.write("b.jpg", "");
    folder.write("b.txt", "0 0.5 0.5 0.1 0.1");
    let dataset = folder.open().dataset;
    assert_eq!((dataset.labelled().count(), dataset.images[1].objects.len()), (1, 1));
}

#[test]
fn yolo_landmarks_with_two_or_three_numbers() {
    for (shape, row) in [("[2, 3]", "0 0 0 0.5 0.5 2"), ("[2, 2]", "-1 -1 0.5 0.5")] {
        let yaml = format!("names: [cat]\nkpt_shape: {shape}\nflip_idx: [1, 0]");
        let opened =
            Folder::with(&[("a.jpg", ""), ("data.yaml", &yaml), ("a.txt", &format!("0 0.2 0.3 0.2 0.2 {row}"))]).open();
        assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20 1:50,25,2"]);
        assert_eq!(opened.dataset.classes[0].landmarks.mirror_pairs, [(0, 1)]);
    }
}

#[test]
fn named_landmarks_are_placed_by_name_and_another_order_is_reported() {
    let point = |name: &str, x: u8| {
        format!(r#"{{"label": "{name}", "points": [[{x}, 1]], "shape_type": "point", "group_id": 1}}"#)
    };
    let file = |points: &[String]| {
        format!(
            r#"{{"shapes": [{{"label": "cat", "points": [[0, 0], [9, 9]], "shape_type": "rectangle", "group_id": 1}}, {}]}}"#,
            points.join(",")
        )
    };
    let (a, b) =
        (file(&[point("nose", 1), point("ear", 2), point("tail", 3)]), file(&[point("tail", 3), point("nose", 1)]));
    let opened = Folder::with(&[("a.jpg", ""), ("b.jpg", ""), ("a.json", &a), ("b.json", &b)]).open();
    assert_eq!(labels(&opened.dataset)[1], "b cat 0 0 9 9 0:1,1,2 2:3,1,2");
    assert!(problems(&opened)[0].starts_with("b.json: lists the landmarks of a cat in another order"));
}

#[test]
fn coco_is_read_despite_odd_records_which_are_named_by_line() {
    let annotations = r#"{"id": 0, "image_id": "7", "category_id": 1.0, "bbox": ["10", 10, 20, 10], "iscrowd": false},
        {"id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 2, 3]},
        {"id": 2, "image_id": 8, "category_id": 1, "bbox": [1, 2, 3, 4]}"#;
    let opened = Folder::with(&[("set.json", &coco(r#"{"id": 1, "name": "cat"}"#, annotations))]).open();
    assert_eq!(labels(&opened.dataset), BOX);
    let mut lines: Vec<_> = opened.problems.iter().map(|problem| problem.line).collect();
    lines.sort();
    assert_eq!(lines, [Some(3), Some(4), Some(5)]);
}

#[test]
fn a_long_list_reads_the_same_whatever_its_strings_hold() {
    let annotation = |id: usize| {
        format!(
            r#"{{"note": "{}", "parts": [{{}}, {{"image_id": 7, "category_id": 1, "bbox": [0, 0, 1, 1]}}], "id": {id}, "image_id": 7, "category_id": 1, "bbox": [{id}, 0, 1, 1]}}"#,
            "}, {".repeat(id % 90)
        )
    };
    let annotations: Vec<_> = (1..=9000).map(annotation).collect();
    let text = coco(r#"{"id": 1, "name": "cat"}"#, &annotations.join(", "));
    let opened = Folder::with(&[("set.json", &text)]).open();
    assert!(
        opened.dataset.images[0].objects.iter().map(|object| object.rect.unwrap().x1).eq((1..=9000).map(f64::from))
    );
    let cut = Folder::with(&[("set.json", &text[..text.len() - 2])]).try_open("", &OpenOptions::default());
    assert!(cut.err().unwrap().to_string().contains("set.json:3: the file ends before its JSON does"));
}

#[test]
fn the_formats_that_are_only_read() {
    let label_studio = r#"[{"data": {"image": "/data/upload/1/a.jpg"}, "annotations": [{"result": [{"original_width": 100, "original_height": 50,
        "value": {"x": 10, "y": 20, "width": 20, "height": 20, "rectanglelabels": ["cat"]}}]}]}]"#;
    let cases = [
        (
            Format::Csv,
            "set.csv",
            "Pets\r\n\r\nFile Name;Class;XMin;YMin;XMax;YMax\r\n;;;;;\r\n\"a.jpg\"; cat ;10,0;10;30;20\r\n",
        ),
        (
            Format::CreateMl,
            "a.json",
            r#"[{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": {"x": 20, "y": 15, "width": 20, "height": 10}}]}]"#,
        ),
        (Format::LabelStudio, "tasks.json", label_studio),
        (
            Format::Dlib,
            "set.xml",
            "<dataset><images><image file='a.jpg'><box top='10' left='10' width='20' height='10'><label>cat</label></box></image></images></dataset>",
        ),
        (Format::FlickrLogos27, "set.txt", "a.jpg cat 1 10 10 30 20 \na.jpg cat 6 10 10 30 20 \n"),
        (Format::Text, "ground-truth/a.txt", "cat 10 10 30 20\n"),
    ];
    for (format, name, text) in cases {
        let folder = Folder::with(&[("a.jpg", ""), (name, text)]);
        for opened in [folder.open(), folder.open_at(name)] {
            assert_eq!(
                (opened.format, labels(&opened.dataset), problems(&opened)),
                (format, vec![BOX[0].to_owned()], vec![])
            );
            assert!(opened.dataset.image_path(0).is_file(), "{format}");
            let edit = lookonce::dataset::Edit::objects("Clear", &opened.dataset, 0, Vec::clear);
            assert!(opened.store.rules().check(&opened.dataset, &edit).unwrap_err().needs_other_format);
        }
    }
}

#[test]
fn flickrlogos47_takes_the_class_from_the_row_and_leaves_masks_out() {
    let opened = Folder::with(&[
        ("className2ClassID.txt", "HP\t0\ncat\t1\n"),
        ("train/000000/a.png", ""),
        ("train/000000/a.mask00.png", ""),
        ("train/000000/a.gt_data.txt", "10 10 30 20 1 -1 mask00 1 0\n"),
        ("test/no-logo/b.png", ""),
    ])
    .open();
    assert_eq!(
        (opened.format, labels(&opened.dataset)),
        (Format::FlickrLogos47, vec![format!("{} difficult", BOX[0])])
    );
    assert_eq!((opened.dataset.images.len(), opened.dataset.labelled().count()), (2, 2));
}

#[test]
fn rows_that_cannot_be_corners_name_the_option() {
    let folder = Folder::with(&[("a.txt", "traffic light 1 1 5 5 difficult\ncat 10 10 20 9\n")]);
    let error = folder.try_open("", &OpenOptions::default()).err().unwrap().to_string();
    assert!(error.contains("a.txt:2: ") && error.contains("--box-layout xywh"), "{error}");
    let opened = folder.try_open("", &OpenOptions { box_layout: BoxLayout::Xywh, ..OpenOptions::default() }).unwrap();
    assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 19", "a traffic light 1 1 6 6 difficult"]);
    assert!(opened.remarks[0].contains("width, height"));
}

#[test]
fn deep_nesting_entities_and_huge_files_do_no_harm() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let folder = Folder::with(&[
        ("a.jpg", ""),
        ("a.json", &format!(r#"{{"shapes": [{{"points": [[1, 1]], "flags": {}}}]}}"#, deep("[", "]"))),
        ("b.jpg", ""),
    ]);
    std::fs::File::create(folder.path("b.json")).unwrap().set_len(3 << 30).unwrap();
    let found = problems(&folder.open());
    assert!(found[0].contains("recursion limit") && found[1].contains("larger than 2 GiB"), "{found:?}");
    let entities = format!("<!DOCTYPE annotation [<!ENTITY a \"aaaa\">]>{}", voc(&voc_object("&a;")));
    let opened =
        Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&deep("<a>", "</a>"))), ("b.jpg", ""), ("b.xml", &entities)])
            .open();
    assert_eq!(opened.dataset.images[1].state, LabelState::Unreadable);
    let yaml = Folder::with(&[("a.jpg", ""), ("data.yaml", &format!("names: [a]\nx: {}", deep("[", "]")))]);
    assert!(yaml.try_open("", &OpenOptions::default()).is_err());
}

#[test]
fn a_labelme_rectangle_is_a_box_however_its_type_is_spelled() {
    let text = r#"{"shapes": [{"label": "cat", "points": [[10, 10], [30, 20]], "shape_type": " Rectangle "}]}"#;
    let dataset = Folder::with(&[("a.jpg", ""), ("a.json", text)]).open().dataset;
    assert_eq!(dataset.images[0].objects[0].shape, lookonce::dataset::Shape::default());
}

#[test]
fn blank_lines_may_come_before_the_xml_declaration() {
    let text = format!("\u{feff}\r\n <?xml version=\"1.0\"?>\n{}", voc(&voc_object("cat")));
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &text)]);
    let mut opened = folder.open();
    assert_eq!(labels(&opened.dataset), BOX);
    change_classes(&mut opened, |classes| classes[0].name = "elk".into());
    assert_eq!(folder.read("a.xml"), text.replace("cat", "elk"));
}

#[test]
fn pythons_nan_and_infinity_cost_only_the_boxes_that_need_them() {
    let annotations = r#"{"id": 1, "note": "NaN ]\"", "loss": -Infinity, "area": NaN, "image_id": 7, "category_id": 1,
        "bbox": [10, 10, 20, 10], "keypoints": [NaN, NaN, 0, 5, 6, 2]},
        {"id": 2, "image_id": 7, "category_id": 1, "bbox": [NaN, 2, 3, Infinity]}"#;
    let text =
        coco(r#"{"id": 1, "name": "cat", "supercategory": NaN}"#, annotations).replacen('{', r#"{"best": NaN, "#, 1);
    let folder = Folder::with(&[("set.json", &text)]);
    let mut opened = folder.open();
    assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20 1:5,6,2"]);
    assert!(matches!(&problems(&opened)[..], [only] if only.starts_with("set.json:5: annotation skipped: found NaN")));
    change(&mut opened, 0, |objects| objects[0].rect.as_mut().unwrap().x2 += 1.0);
    assert_eq!(folder.read("set.json"), text.replace("20, 10]", "21, 10]").replace("\"area\": NaN", "\"area\": 210"));
}

#[test]
fn a_bad_createml_box_does_not_cost_the_others() {
    let text = r#"[{"image": "a.jpg", "annotations": [{"label": "dog", "coordinates": {"x": "n/a"}},
        {"label": "cat", "coordinates": {"x": 20, "y": 15, "width": 20, "height": 10}}]}]"#;
    let opened = Folder::with(&[("a.jpg", ""), ("set.json", text)]).open();
    assert_eq!(labels(&opened.dataset), BOX);
    assert_eq!(problems(&opened), ["set.json:1: box skipped: \"n/a\" is not a number"]);
}

#[test]
fn a_darknet_data_file_may_have_any_line_end() {
    let data = "classes = 1\rvalid = list.txt\rnames = obj.names\r";
    let files = [("a.jpg", ""), ("obj.data", data), ("obj.names", "cat"), ("list.txt", "a.jpg")];
    assert_eq!(Folder::with(&files).open().dataset.images[0].split.as_deref(), Some("val"));
}

#[test]
fn classes_that_look_like_one_mistyped_are_pointed_out() {
    let remarks = |names: [&str; 2]| {
        Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&names.map(voc_object).concat()))]).open().remarks
    };
    assert!(remarks(["big cat", "Big\u{a0}Cat."]).concat().contains("are two classes"));
    assert!(remarks(["a", "A"]).is_empty() && remarks(["cat", "dog"]).is_empty());
}

#[test]
fn a_flickrlogos47_class_cannot_have_two_names() {
    let error =
        Folder::with(&[("className2ClassID.txt", "HP 0\ncat 0"), ("a.png", "")]).try_open("", &OpenOptions::default());
    assert!(error.err().unwrap().to_string().ends_with(".txt:2: names class 0 a second time"));
}

#[test]
fn label_studio_addresses_are_percent_encoded() {
    let text =
        r#"[{"data": {"image": "/data/local-files/?d=pets/%E7%8C%AB%201.jpg"}, "annotations": [{"result": []}]}]"#;
    let dataset = Folder::with(&[("猫 1.jpg", ""), ("tasks.json", text)]).open().dataset;
    assert_eq!((dataset.images.len(), dataset.labelled().count()), (1, 1));
}

#[test]
fn a_stray_backslash_before_infinity_is_only_a_problem() {
    let folder = Folder::with(&[("a.jpg", ""), ("a.json", r#"{"shapes": [], "imagePath": "D:\Infinity\a.jpg"}"#)]);
    assert!(problems(&folder.open()).concat().contains("invalid escape"));
}

#[test]
fn names_may_be_in_another_yaml() {
    let files = [
        ("a.jpg", ""),
        ("a.txt", "1 .5 .5 .2 .2"),
        ("data.yaml", "names: other.yaml"),
        ("other.yaml", "names: [a, b]"),
    ];
    assert_eq!(class_names(&Folder::with(&files).open_at("data.yaml").dataset), ["a", "b"]);
}
