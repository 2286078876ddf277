use std::fs;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::{write_model, write_pets};

pub fn lookonce(folder: &Path, arguments: &[&str]) -> Output {
    crate::program::at_home(folder).args(arguments).output().unwrap()
}

fn pets(dog: &str) -> TempDir {
    let folder = tempdir().unwrap();
    write_pets(folder.path(), dog);
    write_model(folder.path());
    folder
}

fn eval(folder: &TempDir, options: &[&str]) -> Value {
    let output = lookonce(folder.path(), &[&["eval", "annotations.json", "--json"], options].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn predictions_are_final_unless_an_nms_flag_is_given() {
    let folder = pets("dog");
    let cat_ap = |options: &[&str]| {
        eval(&folder, &[&["--predictions", "found.json"], options].concat())["classes"]["cat"]["ap"].clone()
    };
    assert_eq!(cat_ap(&[]), 1.0);
    assert_eq!(cat_ap(&["--nms-iou", "0.45"]), 0.5);
    assert_eq!(cat_ap(&["--nms-iou", "0.45", "--class-nms-iou", "cat=0.7"]), 1.0);
}

#[test]
fn confidence_moves_the_counts_and_the_matrix_but_not_ap() {
    let folder = pets("dog");
    let [low, high] =
        ["0.25", "0.85"].map(|confidence| eval(&folder, &["--predictions", "found.json", "--confidence", confidence]));
    assert_eq!([&low["map"], &high["map"]], [0.75, 0.75]);
    assert_eq!(low["confusion"]["classes"], json!(["cat", "dog", "background"]));
    assert_eq!(low["confusion"]["matrix"], json!([[2, 0, 0], [1, 1, 0], [0, 0, 0]]));
    assert_eq!(high["confusion"]["matrix"], json!([[1, 0, 1], [0, 0, 2], [0, 0, 0]]));
}

#[test]
fn empty_predictions_score_zero() {
    let folder = pets("dog");
    fs::write(folder.path().join("none.json"), "[]").unwrap();
    for protocol in ["voc", "voc07", "coco"] {
        assert_eq!(
            eval(&folder, &["--predictions", "none.json", "--protocol", protocol, "--errors", "--sweep"])["map"],
            0.0
        );
    }
}

#[test]
fn the_sweep_names_the_threshold_that_keeps_both_cats() {
    let sweep = &eval(&pets("dog"), &["--predictions", "found.json", "--sweep"])["sweep"];
    assert_eq!(sweep["best_ap"], json!({ "nms": 0.6, "ap": 0.75 }));
}

#[test]
fn detect_runs_on_the_one_image_that_is_named_whether_or_not_the_labels_list_it() {
    let folder = pets("dog");
    fs::create_dir(folder.path().join("images")).unwrap();
    for (from, to) in [("1.png", "images/1.png"), ("2.png", "images/2.png")] {
        fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
    }
    fs::copy(folder.path().join("images/1.png"), folder.path().join("new.png")).unwrap();
    for (image, id) in [("images/2.png", json!(2)), ("new.png", json!("new.png"))] {
        let output = lookonce(folder.path(), &["detect", image, "--model", "model.cfg", "--out", ".out.json"]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let written: Vec<Value> = serde_json::from_slice(&fs::read(folder.path().join(".out.json")).unwrap()).unwrap();
        assert_eq!(Vec::from_iter(written.iter().map(|found| &found["image_id"])), [&id; 4]);
    }
}

#[test]
fn detect_writes_the_datasets_ids_and_eval_scores_them_as_it_does_the_model() {
    let folder = pets("dog");
    let options = ["--model", "model.cfg", "--map", "wolf=dog", "--confidence", "0.01"];
    assert!(
        lookonce(folder.path(), &[&["detect", "annotations.json", "--out", "out.json"], &options[..]].concat())
            .status
            .success()
    );
    let written: Vec<Value> = serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap();
    let count =
        |image: u32, class: u32| written.iter().filter(|d| d["image_id"] == image && d["category_id"] == class).count();
    assert_eq!([count(1, 7), count(1, 9), count(2, 7), count(2, 9), written.len()], [4, 4, 4, 4, 16]);

    let of_file = eval(&folder, &["--predictions", "out.json", "--confidence", "0.01", "--iou", "0.1"]);
    assert!(of_file["map"].as_f64().unwrap() > 0.0);
    assert_eq!(eval(&folder, &[&options[..], &["--iou", "0.1"]].concat())["classes"], of_file["classes"]);
}

#[test]
fn an_unreadable_image_is_named_and_left_out() {
    let folder = pets("dog");
    fs::write(folder.path().join("2.png"), "").unwrap();
    let output = lookonce(folder.path(), &["eval", "annotations.json", "--model", "model.cfg", "--json"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("2.png"));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["images"], 1);
}

#[test]
fn bad_options_fail_with_their_cause() {
    let folder = pets("dog");
    for (option, value, cause) in
        [("--iou", "50", "from 0 to 1"), ("--map", "cat=lion", "lion"), ("--nms-sigma", "0", "above 0")]
    {
        let output =
            lookonce(folder.path(), &["eval", "annotations.json", "--predictions", "found.json", option, value]);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{option}");
    }
}

#[test]
fn the_report_stands_alone_and_keeps_class_names_as_text() {
    let folder = pets("=dog<script>");
    let printed = eval(&folder, &["--predictions", "found.json", "--report", "out"]);
    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    let page = read("report.html");
    assert!(page.contains("=dog&lt;script&gt;") && !page.contains("<script"));
    assert!(page.contains("Worst errors: wrong class"));
    assert_eq!(page.matches("href=").count(), page.matches("href=\"data:image/jpeg").count().max(1));
    assert!(read("classes.csv").contains("\n'=dog<script>,2,1,0,1,1,0.5,"));
    assert!(read("confusion.csv").starts_with("labelled \\ predicted,cat,"));
    assert_eq!(serde_json::from_str::<Value>(&read("report.json")).unwrap(), printed);
}
