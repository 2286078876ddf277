//! Files of detections.

use lookonce::dataset::{Class, Dataset, Detection};
use lookonce::formats::{BoxLayout, Format, Predictions, read_predictions, write_coco_results};
use lookonce::geometry::Rect;

use super::common::*;

fn read(dataset: &Dataset, files: &[(&str, &str)], name: &str) -> lookonce::Result<Predictions> {
    read_predictions(&Folder::with(files).path(name), dataset, BoxLayout::Corners)
}

fn summary(predictions: &Predictions) -> Vec<String> {
    let images = predictions.detections.iter().enumerate();
    let line = |image, found: &Detection| {
        format!(
            "{image} {} {} {:.0} {:.0}",
            predictions.classes[found.class].name, found.score, found.rect.x1, found.rect.y2
        )
    };
    images.flat_map(|(image, detections)| detections.iter().map(move |found| line(image, found))).collect()
}

#[test]
fn written_results_are_read_back_for_every_format() {
    for format in Format::WRITABLE {
        let folder = pets(format, 3);
        let dataset = folder.open().dataset;
        let classes = [dataset.classes.to_vec(), vec![Class::named("extra")]].concat();
        let found =
            |class, score| Detection { class, score, rect: Rect::new(1.5, 2.0, 3.0, 4.0), ..Detection::default() };
        let detections = vec![vec![], vec![found(0, 1e-7), found(classes.len() - 1, 1.0)], vec![found(0, 0.123456789)]];
        write_coco_results(&folder.path("results.json"), &dataset, &classes, &detections).unwrap();
        let back = read_predictions(&folder.path("results.json"), &dataset, BoxLayout::Corners).unwrap();
        assert_eq!((back.detections, back.classes, back.problems), (detections, classes, vec![]), "{format}");
    }
}

#[test]
fn the_three_kinds_of_file_agree() {
    let dataset = pets(Format::Coco, 2).open().dataset;
    let results = r#"[{"image_id": 2, "category_id": 2, "bbox": [10, 10, 20, 10], "score": 1e-07}]"#;
    let with_size = Dataset { root: "nowhere".into(), ..dataset };
    for (file, text, name) in [
        ("r.json", results, "r.json"),
        ("labels/1.txt", "1 0.2 0.3 0.2 0.2 1e-07", ""),
        ("1.txt", "Dog .0000001 10 10 30 20\r\n", ""),
    ] {
        assert_eq!(summary(&read(&with_size, &[(file, text)], name).unwrap()), ["1 dog 0.0000001 10 20"], "{file}");
    }
}

#[test]
fn empty_results_are_fine_and_bad_ones_are_named_by_line() {
    let dataset = pets(Format::Coco, 2).open().dataset;
    assert!(summary(&read(&dataset, &[("r.json", " [ ]\n")], "r.json").unwrap()).is_empty());
    let cases = [
        ("0.txt", "cat 0.5 1 1 2 2\ncat NaN 1 1 2 2", "0.txt:2: \"NaN\" is not a number"),
        ("0.txt", "0 0.5 0.5 0.1 0.1", "0.txt:1: has no score"),
        ("0.txt", "cat 0.5 9 9 2 2", "--box-layout xywh"),
        (
            "r.json",
            "[\n{\"image_id\": 1, \"category_id\": 1, \"bbox\": [1, 1, 1, 1]}]",
            "r.json:2: missing field `score`",
        ),
        ("r.json", r#"[{"image_id": 99, "category_id": 1, "bbox": [1, 1, 1, 1], "score": 1}]"#, "for none that are"),
    ];
    for (file, text, cause) in cases {
        let error = read(&dataset, &[(file, text)], file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn rows_that_were_appended_twice_are_flagged() {
    let predictions =
        read(&pets(Format::Coco, 1).open().dataset, &[("0.txt", &"0 0.5 0.5 0.1 0.1 0.9\n".repeat(2))], "").unwrap();
    assert_eq!((predictions.detections[0].len(), predictions.problems[0].line), (2, Some(2)));
}

#[test]
fn an_id_that_two_splits_share_is_not_guessed() {
    let text = coco(r#"{"id": 1, "name": "cat"}"#, "");
    let dataset = Folder::with(&[("train/set.json", &text), ("test/set.json", &text)]).open().dataset;
    let results = r#"[{"image_id": 7, "category_id": 1, "bbox": [1, 1, 1, 1], "score": 1}]"#;
    assert!(read(&dataset, &[("r.json", results)], "r.json").unwrap_err().to_string().contains("--split"));
}

#[test]
fn an_id_made_from_a_file_name_is_not_taken_for_the_datasets_own() {
    // `1.png` has id 2, and id 1 is `0.png`.
    let dataset = pets(Format::Coco, 2).open().dataset;
    let results = r#"[{"image_id": 1, "file_name": "1.png", "category_id": 1, "bbox": [1, 1, 1, 1], "score": 1}]"#;
    assert_eq!(summary(&read(&dataset, &[("r.json", results)], "r.json").unwrap()), ["1 cat 1 1 2"]);
}

#[test]
fn results_for_further_images_do_not_turn_names_into_positions() {
    let dataset = pets(Format::Voc, 2).open().dataset;
    let results = r#"[{"image_id": 1, "category_id": 1, "bbox": [1, 1, 1, 1], "score": 1},
        {"image_id": 9, "category_id": 1, "bbox": [1, 1, 1, 1], "score": 1}]"#;
    assert_eq!(summary(&read(&dataset, &[("r.json", results)], "r.json").unwrap()), ["1 cat 1 1 2"]);
}

/// What is read from these rows for an image with a cat at (1, 2)–(30, 40) and a dog at (50, 5)–(90, 45).
fn read_rows(rows: &str, layout: BoxLayout) -> lookonce::Result<Vec<String>> {
    let (dataset, folder) = (pets(Format::Coco, 1).open().dataset, Folder::with(&[("0.txt", rows)]));
    read_predictions(&folder.path(""), &dataset, layout).map(|predictions| summary(&predictions))
}

#[test]
fn fractions_are_read_in_the_order_that_the_rows_prove() {
    let expected = ["0 dog 0.9 50 45", "0 cat 0.8 10 20", "0 cat 0.25 2 40"];
    for rows in [
        "1 .7 .5 .4 .8 .9\n0 .15 .3 .1 .2 .8\n0 .16 .42 .28 .76 .25",
        "1 .9 .7 .5 .4 .8\n0 .8 .15 .3 .1 .2\n0 .25 .16 .42 .28 .76",
        "dog .9 .7 .5 .4 .8\ncat .8 .15 .3 .1 .2\ncat .25 .16 .42 .28 .76",
        "1 .5 .1 .9 .9 .9\n0 .1 .2 .2 .4 .8\n0 .02 .04 .3 .8 .25",
        "1 .9 .5 .1 .9 .9\n0 .8 .1 .2 .2 .4\n0 .25 .02 .04 .3 .8",
        "1 .5 .1 .4 .8 .9\n0 .1 .2 .1 .2 .8\n0 .02 .04 .28 .76 .25",
        "1 .9 .5 .1 .4 .8\n0 .8 .1 .2 .1 .2\n0 .25 .02 .04 .28 .76",
    ] {
        assert_eq!(read_rows(rows, BoxLayout::Corners).unwrap(), expected, "{rows}");
    }
}

#[test]
fn fractions_that_fit_either_order_need_the_option() {
    let rows = "\n0 0.4 0.5 0.3 0.2 0.1";
    let error = read_rows(rows, BoxLayout::Corners).unwrap_err().to_string();
    assert!(error.contains("0.txt:2: ") && error.contains("--box-layout score-first"), "{error}");
    assert_eq!(read_rows(rows, BoxLayout::Yolo).unwrap(), ["0 cat 0.1 25 30"]);
    assert_eq!(read_rows(rows, BoxLayout::ScoreFirst).unwrap(), ["0 cat 0.4 40 18"]);
}

#[test]
fn a_path_from_another_system_is_matched_by_its_file_name() {
    let dataset = pets(Format::Voc, 2).open().dataset;
    for name in [r"C:\\pets\\1.png", "/pets/1.png"] {
        let results = format!(r#"[{{"image_id": "{name}", "category_id": "cat", "bbox": [1, 1, 1, 1], "score": 1}}]"#);
        assert_eq!(summary(&read(&dataset, &[("r.json", &results)], "r.json").unwrap()), ["1 cat 1 1 2"]);
    }
}

#[test]
fn results_replace_earlier_results_and_nothing_else() {
    let folder = pets(Format::Coco, 1);
    let dataset = folder.open().dataset;
    let write = |name, found| {
        write_coco_results(&folder.path(name), &dataset, &dataset.classes, &[vec![Detection::default(); found]])
    };
    assert_eq!([0, 1, 2].map(|found| write("r.json", found)), [Ok(()), Ok(()), Ok(())]);
    folder.write("createml.json", r#"[{"image": "0.png", "annotations": []}]"#);
    assert!(write("annotations.json", 1).is_err() && write("createml.json", 1).is_err());
}

#[test]
fn text_labels_in_fractions_are_scaled_as_their_predictions_are() {
    let dataset = Folder::with(&[("a.jpg", ""), ("a.txt", "cat 0.1 0.2 0.5 0.6")]).open().dataset;
    assert_eq!(dataset.images[0].objects[0].rect, Some(Rect::new(10.0, 10.0, 50.0, 30.0)));
}

#[test]
fn a_shape_may_reach_far_outside_the_image_and_a_box_that_does_is_named() {
    let turned = "0 2.5 0.2 2.5 0.4 0.5 0.4 0.5 0.2 0.9\n";
    assert_eq!(read_rows(turned, BoxLayout::Corners).unwrap(), ["0 cat 0.9 50 20"]);
    let in_pixels = "0 0.5 0.5 0.2 0.2 0.9\n".repeat(8) + "0 25 2 25 40 5 40 5 2 0.9\n";
    let error = read_rows(&in_pixels, BoxLayout::Yolo).unwrap_err().to_string();
    assert!(error.contains("0.txt:9: 25 is not a fraction"), "{error}");
    let error = read_rows("0 2.5 0.5 0.2 0.2 0.9\n", BoxLayout::Yolo).unwrap_err().to_string();
    assert!(error.contains("far outside the image: 2.5"), "{error}");
}
