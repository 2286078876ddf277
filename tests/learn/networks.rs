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

use super::classroom::Classroom;

#[test]
fn sliding_windows_count_their_crops_and_their_misses() {
    // One crop takes 10×10×16×75 + 2×400×400 + 400×4 = 441,600 multiplications.
    let mut room = Classroom::open(2);
    assert!(room.numbers_after("is right on")[0] >= 80.0);
    room.next(3);
    assert!(room.numbers_after("window: ")[scenes::CAR] > 0.9, "the surest window of a car's shape is on a car");

    room.click("Exercises");
    room.expect("Task open");
    for (slider, value) in [("Stride", 12.0), ("Width", 48.0), ("Height", 96.0)] {
        room.set(slider, value);
    }
    let windows: Vec<_> =
        (0..61 * 41).map(|at| Rect::from_xywh(f64::from(at % 61 * 12), f64::from(at / 61 * 12), 48.0, 96.0)).collect();
    let objects = scenes::showcase_scene(0).objects;
    for (class, name) in ["pedestrians", "cars", "motorcycles"].into_iter().enumerate() {
        let rects: Vec<_> =
            objects.iter().filter(|object| object.class == class).filter_map(|object| object.rect).collect();
        let fitted = rects.iter().filter(|rect| windows.iter().any(|window| window.iou(rect) >= 0.5)).count();
        room.expect(&format!("{name}: {fitted} of {}", rects.len()));
    }
    room.expect("Task solved");

    room.click("The stride");
    let crops = room.texts().into_iter().find(|text| text.contains("8 px apart")).unwrap();
    let numbers: Vec<f64> = crops.split([' ', '×']).filter_map(|word| word.parse().ok()).collect();
    let [width, height, _, columns, rows, ..] = numbers[..] else { panic!("{crops}") };
    assert_eq!((columns, rows), (((768.0 - width) / 8.0).floor() + 1.0, ((576.0 - height) / 8.0).floor() + 1.0));
    assert_eq!(room.numbers_after("multiplications = "), [columns * rows, 441_600.0, columns * rows * 441_600.0]);
}

#[test]
fn every_window_is_one_of_four_outcomes_and_most_are_true_negatives() {
    let mut room = Classroom::open(2);
    room.click("True and false");
    let cells = ["object, object: ", "object, nothing: ", "nothing, object: ", "nothing, nothing: "];
    let [hits, misses, alarms, negatives] = cells.map(|cell| room.numbers_after(cell)[0]);
    let all = hits + misses + alarms + negatives;
    assert_eq!(room.numbers_after("accuracy = (TP + TN) / all = ")[..3], [hits, negatives, all]);
    assert_eq!(room.numbers_after("would give")[..2], [alarms + negatives, all]);
    assert!(hits > 0.0 && negatives > 0.8 * all);
}

#[test]
fn one_convolution_gives_what_the_dense_layers_give() {
    let mut room = Classroom::open(3);
    room.click("One pass");
    room.expect("the output is 2×2×4");
    room.click("Any size");
    // 58×42 windows of 441,600 each, against 124×92×1,200 once and 321,600 for each window.
    room.expect("2,436 windows: 1,076 million products one by one, 797 million at once");
    assert!(room.numbers_after("measured here").iter().all(|&figure| figure > 0.0));

    room.click("Exercises");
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
            dense.len() == 4 && dense.iter().zip(&convolved).all(|(a, b)| (a - b).abs() < 0.0011),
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
    room.click("After NMS");
    for (picture, threshold) in [(1, 0.25), (0, 0.05)] {
        room.set("Least score", threshold);
        room.set("Picture", f64::from(picture + 1));
        let mut candidates = detector.detect(&scenes::showcase_scene(picture).pixels).unwrap();
        candidates.retain(|candidate| candidate.score >= threshold);
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut kept: Vec<&Detection> = Vec::new();
        for candidate in &candidates {
            if kept.iter().all(|other| other.class != candidate.class || other.rect.iou(&candidate.rect) <= 0.45) {
                kept.push(candidate);
            }
        }
        let [vectors, candidates, kept] = [vectors, candidates.len(), kept.len()].map(|count| count as f64);
        assert_eq!(room.numbers_after("vectors → a score of"), [threshold, candidates]);
        assert_eq!(room.numbers_after("candidates − "), [candidates - kept, kept]);
        assert!(room.texts().iter().any(|text| text.replace(',', "").starts_with(&format!("{vectors} vectors"))));
    }

    room.click("Exercises");
    let sky = room.place(768.0, (5.0, 5.0));
    room.drag(sky, sky);
    assert!(room.numbers_after("score = p_c × P(")[0] < 0.05);
    let middles = scenes::showcase_scene(0).objects.into_iter().filter_map(|object| Some(object.rect?.center()));
    let middles = Vec::from_iter(middles.map(|middle| room.place(768.0, (middle.x as f32, middle.y as f32))));
    for &middle in &middles {
        room.harness.hover_at(middle);
        room.settle();
    }
    room.expect("Task open");
    for middle in middles {
        room.drag(middle, middle);
    }
    room.expect("Task solved");
}

#[test]
fn a_vector_s_numbers_are_all_accounted_for_and_a_landmark_s_place_takes_two() {
    let mut room = Classroom::open(8);
    room.click("Output");
    room.expect("× (5 + 3 classes + 8 for 4 landmarks + 8 for whether they show)");
    let formula = room.texts().into_iter().find(|text| text.contains("for 4 landmarks")).unwrap();
    let numbers: Vec<usize> = formula.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert_eq!(numbers[0], numbers[1] * 24);
}

#[test]
fn a_detector_trained_in_the_lesson_takes_the_built_in_one_s_place() {
    let mut room = Classroom::open(8);
    let built_in = room.texts().into_iter().find(|text| text.contains("convolutions →")).unwrap();
    room.click("The loss");
    room.expect("loss = box + p_c + class + landmarks");
    room.press("Train one from scratch");
    let start = Instant::now();
    while !room.shows("mAP on held-out scenes") {
        assert!(start.elapsed() < Duration::from_secs(120), "no checkpoint came");
        std::thread::sleep(Duration::from_millis(100));
        room.harness.step();
    }
    room.click("Stop training");
    let parts = room.numbers_after("loss = ");
    assert!(parts[4] > 0.0 && (parts[..4].iter().sum::<f64>() - parts[4]).abs() < 1e-9, "{parts:?}");
    room.key(Key::Home);
    room.expect("256×256×3 → ");
    assert!(!room.shows(&built_in));
    room.click("The loss");
    room.click("Use the built-in one");
    room.key(Key::Home);
    room.expect(&built_in);
}

#[test]
fn an_onnx_model_has_no_layers_to_choose_from() {
    let mut room = Classroom::on_dataset(8, &[]);
    let path = room.folder.path().join("model.onnx");
    let export = crate::program::at_home(room.folder.path()).args(["export", "builtin", "--out"]).arg(&path).output();
    assert!(export.unwrap().status.success());
    room.harness
        .state_mut()
        .workspace
        .execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Model(ModelSource::File(path), Default::default())));
    room.settle();
    room.click("Maps");
    room.expect("→ the network →");
    assert!(room.harness.query_by_role_and_label(egui::Role::Slider, "Layer").is_none());
}
