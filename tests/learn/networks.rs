//! The lessons that run a network.

use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::kittest::Queryable;
use lookonce::dataset::Detection;
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::geometry::Rect;
use lookonce::scenes;
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::analysis::{LoadRequest, Side};

use crate::classroom::Classroom;

#[test]
fn sliding_windows_count_their_crops_and_their_misses() {
    // One crop takes 10×10×16×75 + 2×400×400 + 400×4 = 441,600 multiplications.
    let mut room = Classroom::open(2);
    room.expect("= 38 × 33 = 1,254");
    room.expect("1,254 × 441,600 = 553,766,400");
    room.expect("Task open");
    assert!(room.numbers_after("is right on")[0] >= 80.0);
    assert!(room.numbers_after("window: ")[scenes::CAR] > 0.9, "the surest window of a car's shape is on a car");

    for (slider, value) in [("Stride", 12.0), ("Width", 48.0), ("Height", 96.0)] {
        room.set(slider, value);
    }
    room.expect("= 61 × 41 = 2,501");
    let windows: Vec<_> =
        (0..61 * 41).map(|at| Rect::from_xywh(f64::from(at % 61 * 12), f64::from(at / 61 * 12), 48.0, 96.0)).collect();
    let objects = scenes::showcase_scene(0).objects;
    for (class, name) in ["pedestrians", "cars", "motorcycles"].into_iter().enumerate() {
        let rects: Vec<_> =
            objects.iter().filter(|object| object.class == class).filter_map(|object| object.rect).collect();
        let fitted = rects.iter().filter(|rect| windows.iter().any(|window| window.iou(rect) >= 0.5)).count();
        room.expect(&format!("{name}: {fitted} of {} fit", rects.len()));
    }
    room.expect("Task solved");
}

#[test]
fn one_convolution_gives_what_the_dense_layers_give() {
    let mut room = Classroom::open(3);
    room.expect("the output is 2×2×4");
    // 58×42 windows of 441,600 each, against 124×92×1,200 once and 321,600 for each window.
    room.expect("2,436 windows: 1,076 million multiplications one by one, 797 million at once");
    assert!(room.numbers_after("measured here").iter().all(|&figure| figure > 0.0));

    room.set("Input size", 28.0);
    room.expect("the output is 8×8×4");
    assert!(room.numbers_after("largest difference")[0] < 1e-4);
    let mut answers = Vec::new();
    for (row, column) in [(4, 5), (1, 2), (8, 8)] {
        room.harness.get_by_label(&format!("output row {row}, column {column}")).hover();
        room.settle();
        room.expect(&format!("window at {}, {}", 2 * column - 2, 2 * row - 2));
        let (dense, convolved) = (room.numbers_after("dense: "), room.numbers_after("convolution: "));
        assert!(
            dense.len() == 4 && dense.iter().zip(&convolved).all(|(a, b)| (a - b).abs() < 1e-4),
            "{dense:?} {convolved:?}"
        );
        answers.push(dense);
    }
    assert!(answers[0][scenes::MOTORCYCLE] > 0.5 && answers[2][scenes::MOTORCYCLE] < 0.5, "{answers:?}");
    room.expect("Task solved");
}

#[test]
fn the_whole_detector_goes_from_vectors_to_candidates_to_boxes() {
    let detector = Detector::load(&ModelSource::Builtin, &Default::default()).unwrap();
    let vectors: usize = detector.info().grids.iter().map(|grid| grid.rows * grid.columns * grid.anchors.len()).sum();
    let mut room = Classroom::open(8);
    for picture in [1, 0] {
        room.set("Picture", f64::from(picture + 1));
        let mut candidates = detector.detect(&scenes::showcase_scene(picture).pixels).unwrap();
        candidates.retain(|candidate| candidate.score >= 0.05);
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut kept: Vec<&Detection> = Vec::new();
        for candidate in candidates.iter().filter(|candidate| candidate.score >= 0.25) {
            if kept.iter().all(|other| other.class != candidate.class || other.rect.iou(&candidate.rect) <= 0.45) {
                kept.push(candidate);
            }
        }
        let expected = format!("{vectors} vectors → {} candidates → {} kept", candidates.len(), kept.len());
        assert!(
            room.texts().iter().any(|text| text.replace(',', "").ends_with(&expected)),
            "{expected} {:#?}",
            room.texts()
        );
    }

    room.key(Key::Space);
    room.harness.hover_at(room.place(768.0, (5.0, 5.0)));
    room.settle();
    assert!(room.numbers_after("score = p_c × P(")[0] < 0.05);
    room.expect("Task open");
    for middle in scenes::showcase_scene(0).objects.iter().filter_map(|object| Some(object.rect?.center())) {
        room.harness.hover_at(room.place(768.0, (middle.x as f32, middle.y as f32)));
        room.settle();
    }
    room.expect("Task solved");
}

#[test]
fn a_detector_trained_in_the_lesson_takes_the_built_in_one_s_place() {
    let mut room = Classroom::open(8);
    let built_in = room.texts().into_iter().find(|text| text.contains("vectors →")).unwrap();
    room.press("Train one from scratch");
    let start = Instant::now();
    while !room.shows("mAP on held-out scenes") {
        assert!(start.elapsed() < Duration::from_secs(120), "no checkpoint came");
        std::thread::sleep(Duration::from_millis(100));
        room.harness.step();
    }
    room.click("Stop training");
    room.expect("256×256×3 → ");
    assert!(!room.shows(&built_in));
    room.click("Use the built-in one");
    room.expect(&built_in);
}

#[test]
fn an_onnx_model_opens_on_its_output_since_its_layers_are_hidden() {
    let mut room = Classroom::on_dataset(8, &[]);
    let path = room.folder.path().join("model.onnx");
    let export = std::process::Command::new(env!("CARGO_BIN_EXE_lookonce"))
        .args(["export", "builtin", "--out"])
        .arg(&path)
        .output();
    assert!(export.unwrap().status.success());
    room.harness
        .state_mut()
        .workspace
        .execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Model(ModelSource::File(path), Default::default())));
    room.settle();
    room.expect("→ the network →");
    assert!(room.harness.query_by_role_and_label(egui::Role::Slider, "Layer").is_none());
}
