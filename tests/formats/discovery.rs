//! Finding the format, the root, the images and the splits.

use lookonce::dataset::LabelState;
use lookonce::formats::{self, Format, OpenOptions};

use super::common::*;

const ROW: &str = "0 0.2 0.3 0.2 0.2\n";

fn split(folder: &Folder, name: &str) -> lookonce::Result<Vec<String>> {
    let opened = folder.try_open("", &OpenOptions { split: Some(name.into()), ..OpenOptions::default() })?;
    Ok(opened.dataset.images.iter().map(|image| image.path.file_stem().unwrap().display().to_string()).collect())
}

#[test]
fn any_file_or_folder_of_a_set_opens_it() {
    for format in Format::WRITABLE {
        let folder = pets(format, 2);
        let expected = labels(&folder.open().dataset);
        for file in folder.files().keys() {
            for path in std::path::Path::new(file).ancestors().map(|path| path.to_str().unwrap()) {
                let opened = folder
                    .try_open(path, &OpenOptions::default())
                    .unwrap_or_else(|error| panic!("{format} {path}: {error}"));
                assert_eq!((opened.format, labels(&opened.dataset)), (format, expected.clone()), "{path}");
                assert!(opened.dataset.image_path(0).is_file(), "{format} {path}");
            }
        }
    }
}

#[test]
fn listing_gives_the_images_in_their_final_order_before_any_label() {
    let folder = Folder::with(&[("10.jpg", ""), ("2.JPG", ""), ("._2.jpg", ""), ("2.XML", &voc(&voc_object("cat")))]);
    let listing = formats::list(&folder.path(""), &OpenOptions::default()).unwrap();
    let listed = listing.dataset();
    assert!(listed.images.iter().all(|image| image.state == LabelState::Pending));
    let read = listing.read(&Default::default()).unwrap().dataset;
    for dataset in [&listed, &read] {
        assert_eq!(
            dataset.images.iter().map(|image| image.path.to_str().unwrap()).collect::<Vec<_>>(),
            ["2.JPG", "10.jpg"]
        );
    }
    assert_eq!(labels(&read), ["2 cat 10 10 30 20"]);
}

#[test]
fn of_several_formats_the_first_is_taken_and_the_others_are_named() {
    let folder = Folder::with(&[("a.jpg", ""), ("a.txt", ROW), ("a.xml", &voc(&voc_object("cat")))]);
    let opened = folder.open();
    assert_eq!((opened.format, opened.alternatives), (Format::Yolo, vec![Format::Voc]));
    assert!(opened.remarks.concat().contains("--format voc"));
    assert_eq!(folder.open_at("a.xml").format, Format::Voc);
}

#[test]
fn stray_predictions_do_not_hide_the_labels() {
    let folder =
        Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&voc_object("cat"))), ("runs/predict/labels/a.txt", ROW)]);
    assert_eq!(folder.open().format, Format::Voc);
}

#[test]
fn a_folder_called_images_does_not_adopt_a_strangers_labels() {
    let folder = Folder::with(&[("images/b.jpg", ""), ("a.jpg", ""), ("set.json", &coco("", ""))]);
    let opened = folder.open_at("images");
    assert_eq!((opened.format, opened.dataset.images.len()), (Format::LabelMe, 1));
}

#[test]
fn labels_in_a_folder_of_their_own_follow_their_subfolders() {
    let folder = Folder::with(&[
        ("images/x/1.jpg", ""),
        ("images/y/1.jpg", ""),
        ("annotations/y/1.xml", &voc(&voc_object("cat"))),
        ("annotations/y/9.xml", &voc("")),
    ]);
    let opened = folder.open();
    assert_eq!(opened.dataset.images.iter().map(|image| image.objects.len()).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(problems(&opened), ["annotations/y/9.xml: has labels but no image"]);
}

#[test]
fn a_yaml_from_another_machine_finds_its_splits() {
    let yaml = "path: /content/pets\ntrain: ../train/images\nval: C:\\work\\pets\\valid\\images\ntest: list.txt\nnames: [cat]\ndownload: exit 1";
    let folder = Folder::with(&[
        ("data.yaml", yaml),
        ("list.txt", "./more/images/c.jpg\r\n"),
        ("train/images/a.jpg", ""),
        ("train/labels/a.txt", ROW),
        ("valid/images/b.jpg", ""),
        ("more/images/c.jpg", ""),
        ("more/images/unlisted.jpg", ""),
    ]);
    assert_eq!(["train", "valid", "test"].map(|name| split(&folder, name).unwrap()), [["a"], ["b"], ["c"]]);
    assert_eq!((folder.open().dataset.labelled().count(), folder.open_at("data.yaml").dataset.images.len()), (1, 3));
    assert!(split(&folder, "other").unwrap_err().to_string().ends_with("its splits are: test, train, val"));
}

#[test]
fn voc_lists_make_splits_but_label_nothing() {
    let folder = Folder::with(&[
        ("JPEGImages/a.jpg", ""),
        ("JPEGImages/b.jpg", ""),
        ("JPEGImages/c.jpg", ""),
        ("Annotations/a.xml", &voc("")),
        ("ImageSets/Main/train.txt", "a\n"),
        ("ImageSets/Main/val.txt", "b\n"),
        ("ImageSets/Main/trainval.txt", "a\nb\n"),
        ("ImageSets/Main/cat_train.txt", "c -1\n"),
    ]);
    assert_eq!((split(&folder, "val").unwrap(), split(&folder, "trainval").unwrap().len()), (vec!["b".to_owned()], 2));
    assert_eq!(folder.open().dataset.labelled().count(), 1);
}

#[test]
fn a_file_that_repeats_the_splits_is_not_counted_again() {
    let text =
        coco(r#"{"id": 1, "name": "cat"}"#, r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 1, 1, 1]}"#);
    let opened = Folder::with(&[("a.jpg", ""), ("all.json", &text), ("train.json", &text)]).open();
    assert_eq!((opened.dataset.images.len(), opened.dataset.images[0].split.as_deref()), (1, Some("train")));
}

#[test]
fn what_is_no_dataset_is_an_error_that_names_it() {
    let folder = Folder::with(&[("notes.pdf", "x"), ("broken.json", "{\n\"images\": [,"), ("empty/.keep", "")]);
    for (name, cause) in [
        ("notes.pdf", "neither an image"),
        ("broken.json", "broken.json:2"),
        ("empty", "no images"),
        ("nowhere", "nowhere"),
    ] {
        let error = folder.try_open(name, &OpenOptions::default()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn labels_that_cannot_be_read_never_pass_for_none() {
    let folder = Folder::with(&[("a.jpg", ""), ("set.csv", "filename,class,xmin,ymin\na.jpg,cat,1,1")]);
    assert_eq!(problems(&folder.open()), ["set.csv: is in none of the known label formats, so it was not read"]);
    folder.write("a.xml", encoding_rs::WINDOWS_1252.encode(&voc(&voc_object("vélo"))).0);
    assert_eq!(problems(&folder.open()), ["a.xml:3: is not UTF-8 text; save it as UTF-8"]);
}

#[test]
fn a_folder_of_trains_is_no_split() {
    let dataset = Folder::with(&[("train_stations/a.jpg", ""), ("val_images/b.jpg", "")]).open().dataset;
    assert_eq!(dataset.images.iter().map(|image| image.split.as_deref()).collect::<Vec<_>>(), [None, Some("val")]);
}

#[test]
fn yolo_labels_are_found_in_folders_of_other_names() {
    for (image, label) in [
        ("Images/a.jpg", "Labels/a.txt"),
        ("images/a.jpg", "annotations/a.txt"),
        ("img/val/a.jpg", "labels/valid/a.txt"),
        ("train_images/a.jpg", "train_labels/a.txt"),
    ] {
        let opened = Folder::with(&[(image, ""), (label, ROW), ("classes.txt", "cat")]).open();
        assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20"], "{label}");
    }
}

#[test]
fn yolo_rows_of_another_split_or_with_scores_are_not_adopted() {
    let opened = Folder::with(&[("img/val/a.jpg", ""), ("label/train/a.txt", ROW)]).open();
    assert!(labels(&opened.dataset).is_empty());
    assert!(problems(&opened).concat().starts_with("label/train: has YOLO labels"));
    let scored = Folder::with(&[("images/a.jpg", ""), ("predicted_labels/a.txt", "0 0.2 0.3 0.2 0.2 0.9")]);
    assert!(labels(&scored.open().dataset).is_empty());
}

#[test]
fn voc_masks_do_not_join_their_photos_split() {
    let folder = Folder::with(&[
        ("JPEGImages/a.jpg", ""),
        ("SegmentationClass/a.png", ""),
        ("Annotations/a.xml", &voc(&voc_object("cat"))),
        ("ImageSets/Main/val.txt", "a\n"),
    ]);
    assert_eq!((split(&folder, "val").unwrap().len(), folder.open().dataset.labelled().count()), (1, 1));
}

#[test]
fn cvat_frames_are_found_without_their_extension() {
    let text = r#"<annotations><version>1.1</version><image id="0" name="frame_0" width="100" height="50">
        <box label="cat" xtl="1" ytl="2" xbr="5" ybr="6"/></image></annotations>"#;
    let dataset = Folder::with(&[("annotations.xml", text), ("images/frame_0.png", "")]).open().dataset;
    assert_eq!((dataset.images.len(), labels(&dataset)), (1, vec!["frame_0 cat 1 2 5 6".to_owned()]));
    assert!(dataset.images[0].path.ends_with("images/frame_0.png"));
}

#[test]
fn coco_may_begin_with_a_long_outline_and_name_an_image_twice() {
    let text = format!(
        r#"{{"annotations": [{{"segmentation": [[{}1, 1]], "id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 1, 2, 2]}}],
        "images": [{{"id": 7, "file_name": "a.jpg", "filename": "a.jpg"}}], "categories": [{{"id": 1, "name": "cat"}}]}}"#,
        "1, 1, ".repeat(10_000)
    );
    assert_eq!(labels(&Folder::with(&[("a.jpg", ""), ("set.json", &text)]).open().dataset), ["a cat 1 1 3 3"]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_may_not_be_read_is_named() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(&[("images/a.jpg", ""), ("annotations/a.xml", &voc(&voc_object("cat")))]);
    let set_mode =
        |mode| std::fs::set_permissions(folder.path("annotations"), PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o000);
    let (is_superuser, opened) = (std::fs::read_dir(folder.path("annotations")).is_ok(), folder.open());
    set_mode(0o700);
    match is_superuser {
        true => assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20"]),
        false => assert_eq!(problems(&opened), ["annotations: was not read: permission denied"]),
    }
}

#[test]
fn an_image_with_a_doubled_extension_keeps_its_own_labels() {
    let (cat, dog) = (voc(&voc_object("cat")), voc(&voc_object("dog")));
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &cat), ("a.jpg.jpg", ""), ("a.jpg.xml", &dog)]);
    assert_eq!(labels(&folder.open().dataset), ["a cat 10 10 30 20", "a.jpg dog 10 10 30 20"]);
}

#[test]
fn a_named_yaml_finds_label_folders_of_other_names() {
    for (yaml, stated) in [("data.yaml", "img/train"), ("configs/pets.yaml", "../img/train")] {
        let text = format!("train: {stated}\nnames: [cat]");
        let folder = Folder::with(&[(yaml, &text), ("img/train/a.jpg", ""), ("annotations/train/a.txt", ROW)]);
        assert_eq!(labels(&folder.open_at(yaml).dataset), ["a cat 10 10 30 20"], "{yaml}");
        std::fs::remove_dir_all(folder.path("annotations")).unwrap();
        assert!(folder.open_at(yaml).remarks.concat().contains("no label files were found"));
    }
}

#[test]
fn yolo_label_files_of_other_spellings_are_read_and_saved_in_place() {
    for name in ["labels/a.TXT", "labels/A.txt", "labels/a.jpg.txt", "images/a.JPG.txt"] {
        let folder = Folder::with(&[("images/a.jpg", ""), (name, ROW), ("Classes.TXT", "cat")]);
        let mut opened = folder.open();
        assert_eq!(
            (labels(&opened.dataset), problems(&opened)),
            (vec!["a cat 10 10 30 20".to_owned()], vec![]),
            "{name}"
        );
        change(&mut opened, 0, Vec::clear);
        assert_eq!((folder.files().len(), &*folder.read(name)), (3, ""));
    }
}

#[test]
fn a_label_file_with_its_images_whole_name_tells_namesakes_apart() {
    let files = [("a.jpg", ""), ("a.png", ""), ("a.jpg.txt", &ROW.replacen('0', "1", 1)), ("a.txt", ROW)];
    let images = Folder::with(&files).open().dataset.images;
    assert_eq!([images[0].objects[0].class, images[1].objects[0].class], [1, 0]);
}

#[test]
fn class_names_come_from_the_list_that_the_configuration_points_to() {
    for (name, text) in
        [("data.yaml", "nc: 1\nnames: obj.names\n"), ("obj.data", "classes = 1\nnames = data/obj.names\n")]
    {
        let files = [("a.jpg", ""), ("a.txt", ROW), (name, text), ("coco.names", "person\n"), ("obj.names", "cat\n")];
        let folder = Folder::with(&files);
        let mut opened = folder.open_at(name);
        assert_eq!(labels(&opened.dataset), ["a cat 10 10 30 20"], "{name}");
        change_classes(&mut opened, |classes| classes.push(lookonce::dataset::Class::named("dog")));
        assert_eq!(
            [name, "obj.names", "coco.names"].map(|file| folder.read(file)),
            [&text.replace('1', "2"), "cat\ndog\n", "person\n"]
        );
    }
    let error = Folder::with(&[("data.yaml", "names: cat, dog")]).try_open("", &OpenOptions::default()).err().unwrap();
    assert!(error.to_string().contains("data.yaml: names must be a list"), "{error}");
}

#[test]
fn an_image_name_may_begin_with_a_space_of_its_own_or_a_stray_one() {
    let coco =
        coco(r#"{"id": 1, "name": "cat"}"#, r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 1, 1, 1]}"#);
    let csv = "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,1,1,2,2";
    for (file, text) in [("set.json", &*coco), ("set.csv", csv)] {
        for image in ["images/ a.jpg", "images/a.jpg"] {
            let dataset = Folder::with(&[(image, ""), (file, &text.replace("a.jpg", " a.jpg"))]).open().dataset;
            assert_eq!((dataset.images.len(), &*dataset.images[0].path), (1, image.as_ref()), "{file}");
        }
    }
    let voc = [("JPEGImages/ a.jpg", ""), ("Annotations/ a.xml", &voc("")), ("ImageSets/Main/val.txt", " a\n")];
    assert_eq!(split(&Folder::with(&voc), "val").unwrap(), [" a"]);
}
