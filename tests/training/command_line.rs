use std::process::Output;

use lookonce::detect::model::{Model, ModelSource};
use lookonce::geometry::Size;

use super::common::Blocks;

pub fn output(blocks: &Blocks, arguments: &str) -> Output {
    let mut command = crate::program::at_home(blocks.home());
    command.env("HF_HUB_OFFLINE", "1");
    command.args(arguments.split_whitespace()).output().unwrap()
}

/// What the program printed: to stdout if it succeeded, and else to stderr.
pub fn run(blocks: &Blocks, arguments: &str) -> Result<String, String> {
    let output = output(blocks, arguments);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn train(blocks: &Blocks, options: &str) -> Result<Model, String> {
    run(blocks, &format!("train blocks --out new/a.safetensors --backbone none --steps 2 {options}"))?;
    Ok(Model::load(&ModelSource::File(blocks.home().join("new/a.safetensors")), &Default::default()).unwrap())
}

#[test]
fn input_size_grids_and_anchors_can_be_set_by_hand() {
    let blocks = Blocks::new(4).saved();
    let info = train(&blocks, "--input-size 96 --grid 3 6 --anchors 50,40 10,20 20x12").unwrap().info;
    let grids = Vec::from_iter(info.grids.iter().map(|grid| (grid.columns, grid.anchors.clone())));
    assert_eq!((info.name.as_str(), info.input.size.width), ("a", 96));
    assert_eq!(grids, [(6, vec![Size::new(10.0, 20.0), Size::new(20.0, 12.0)]), (3, vec![Size::new(50.0, 40.0)])]);

    let textbook = train(&blocks, "--grid 3 --anchors 20,60 60,20 --assignment textbook").unwrap();
    assert!(!textbook.box_voting);
    assert_eq!(Vec::from_iter(textbook.info.grids.iter().map(|grid| (grid.rows, grid.anchors.len()))), [(3, 2)]);
}

#[test]
fn more_threads_than_views_or_cores_learn_as_well() {
    let mut blocks = Blocks::new(80);
    blocks.change(0..80, |image| image.objects[0].landmarks.clear());
    blocks.set_split(0..60, "train");
    blocks.set_split(60..80, "val");
    let blocks = blocks.saved();
    let mut command = crate::program::at_home(blocks.home());
    command.env("RAYON_NUM_THREADS", "16");
    let output = command
        .args("train blocks --out a.safetensors --backbone none --input-size 64 --steps 250".split(' '))
        .output();
    let summary = String::from_utf8(output.unwrap().stdout).unwrap();
    let ap50: f64 = summary.split_once("AP50 ").expect(&summary).1[..5].parse().unwrap();
    assert!(ap50 > 0.8, "{summary}");
}

#[test]
fn settings_that_cannot_work_say_what_would() {
    let blocks = Blocks::new(2).saved();
    for (options, advice) in [
        ("--input-size 100", "multiple of 32"),
        ("--input-size 96 --grid 5", "[12, 6, 3]"),
        ("--grid 0", "1 to 512"),
        ("--grid 4 8 --anchors 10,10", "2 grids need"),
        ("--anchors 0.1,0.2", "pixels of the input"),
        ("--anchors nan,5", "pixels of the input"),
        ("--anchors 30", "30,60"),
    ] {
        let error = train(&blocks, options).unwrap_err();
        assert!(error.contains(advice), "{options}: {error}");
    }
    assert!(run(&blocks, "train blocks --out a.onnx").unwrap_err().contains("safetensors"));
    assert!(!blocks.home().join("new/a.safetensors").exists());
}

#[test]
fn a_trained_model_and_its_export_are_scored_alike() {
    let mut blocks = Blocks::new(6);
    blocks.set_split(0..6, "train");
    let blocks = blocks.saved();
    run(&blocks, "train blocks --out a.safetensors --backbone none --steps 40 --input-size 64").unwrap();
    run(&blocks, "export a.safetensors --out a.onnx").unwrap();
    let [native, exported] = ["a.safetensors", "a.onnx"].map(|model| {
        let report = run(&blocks, &format!("eval blocks --model {model} --json")).unwrap();
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["map"].as_f64().unwrap()
    });
    assert!(native > 0.0 && (native - exported).abs() < 0.01, "{native} against {exported}");
    assert!(run(&blocks, "export a.onnx --out b.onnx").unwrap_err().contains("already an ONNX model"));
}
