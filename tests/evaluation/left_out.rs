//! Which images are scored, and which may steer a threshold.

use std::fs;
use std::path::Path;

use lookonce::dataset::Dataset;
use lookonce::dataset::editing::images;
use lookonce::detect::model::ModelSource;
use lookonce::formats::{self, BoxLayout, OpenOptions};
use lookonce::report::LabelGaps;
use lookonce::workspace::analysis::{LoadRequest, Side};
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::background::settle;
use super::command_line::lookonce;
use super::{write_model, write_pets};

/// The pets, with these notes on their images.
fn noted_pets(images: Value) -> TempDir {
    let folder = tempdir().unwrap();
    write_pets(folder.path(), "dog");
    fs::create_dir(folder.path().join(".lookonce")).unwrap();
    fs::write(folder.path().join(".lookonce/notes.json"), json!({ "version": 1, "images": images }).to_string())
        .unwrap();
    folder
}

/// What went to stdout, and what to stderr.
fn eval(folder: &Path, arguments: &str) -> (String, String) {
    let output = lookonce(folder, &Vec::from_iter(["eval"].into_iter().chain(arguments.split(' '))));
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn figures(folder: &Path, arguments: &str) -> Value {
    let (text, said) = eval(folder, &format!("{arguments} --json"));
    serde_json::from_str(&text).expect(&said)
}

fn workspace_on(folder: &Path) -> Workspace {
    let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.join(".cache"));
    let opened = formats::open(&folder.join("annotations.json"), &OpenOptions::default(), &Default::default());
    workspace.set_dataset(opened.unwrap().dataset);
    workspace
}

#[test]
fn a_listed_photo_without_a_label_file_is_scored_as_background_and_counted() {
    let folder = tempdir().unwrap();
    let place = |name: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    };
    for name in ["set/images/val/a.png", "set/images/val/b.png", "set/images/inbox/c.png"] {
        image::RgbImage::new(32, 32).save(place(name)).unwrap();
    }
    fs::write(place("set/labels/val/a.txt"), "0 0.25 0.25 0.25 0.5\n").unwrap();
    fs::write(place("set/data.yaml"), "val: images/val\nnames: [cat]\n").unwrap();
    write_model(folder.path());

    let scores = figures(folder.path(), "set --model model.cfg");
    assert_eq!(scores["label_gaps"], json!({ "unlabelled": 1, "unfinished": 0, "excluded": 0, "assumed_empty": 1 }));
    assert_eq!([&scores["images"], &scores["totals"]["tp"], &scores["totals"]["fp"]], [2, 1, 7]);
    let (text, _) = eval(folder.path(), "set --model model.cfg --report report");
    assert!(text.contains("on 2 images (1 without a label file, as background)"), "{text}");
    assert!(fs::read_to_string(place("report/report.html")).unwrap().contains("have no label file: 1."));
}

#[test]
fn an_unfinished_image_is_left_out_and_counted() {
    let folder = noted_pets(json!({ "1.png": { "unfinished": true } }));
    let scores = figures(folder.path(), "annotations.json --predictions found.json");
    assert_eq!([&scores["images"], &scores["totals"]["labels"], &scores["label_gaps"]["unfinished"]], [1, 1, 1]);
    assert_eq!(scores["notes"][0], "Images left out because they are unfinished: 1.");
}

#[test]
fn no_threshold_is_chosen_on_a_test_split() {
    // Only the first image has two cats that a higher threshold would tell apart.
    let sweep = "annotations.json --predictions found.json --sweep";
    let whole = figures(noted_pets(json!({})).path(), sweep);
    assert_eq!(whole["classes"]["cat"]["best_ap"]["nms"], 0.6);
    let folder = noted_pets(json!({ "1.png": { "split": "test" } }));
    let scores = figures(folder.path(), sweep);
    assert_eq!((&scores["images"], &scores["classes"]["cat"]["best_ap"]), (&json!(2), &Value::Null));
    assert!(eval(folder.path(), &format!("{sweep} --split test")).1.contains("only test images"));

    let mut workspace = workspace_on(folder.path());
    workspace.execute(WorkspaceCommand::Load(
        Side::Main,
        LoadRequest::Predictions(folder.path().join("found.json"), BoxLayout::default()),
    ));
    let results = settle(&mut workspace).unwrap();
    assert_eq!(Vec::from_iter(results.tuning_cases().iter().map(|case| case.objects.len())), [1]);
}

#[test]
fn a_model_is_not_scored_against_labels_made_for_another_size() {
    let folder = noted_pets(json!({}));
    image::RgbImage::new(200, 400).save(folder.path().join("1.png")).unwrap();
    let model = write_model(folder.path());
    let (text, said) = eval(folder.path(), "annotations.json --model model.cfg");
    assert!(text.contains("on 1 image") && !text.contains("1 images"), "{text}");
    assert!(said.contains("1.png: is 200×400"), "{said}");
    assert_eq!(figures(folder.path(), "annotations.json --predictions found.json")["images"], 2);

    let mut workspace = workspace_on(folder.path());
    workspace
        .execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Model(ModelSource::File(model), Default::default())));
    let results = settle(&mut workspace).unwrap();
    assert_eq!((&results.images[..], results.coverage.wrong_size), (&[1][..], 1));
}

#[test]
fn a_removed_image_is_not_counted_as_unlabelled() {
    let mut dataset = Dataset { images: vec![Default::default(); 2], ..Dataset::default() };
    images::remove(&dataset, &[0]).apply(&mut dataset);
    assert_eq!(LabelGaps::of(&dataset, 0..2, &[]), LabelGaps { unlabelled: 1, ..LabelGaps::default() });
}
