use egui::Key;

use crate::classroom::{CAT, Classroom, DOG, Prediction};

/// The cats rank right, right, wrong (the dog), right, wrong (nothing), right. The dog is found last.
const PREDICTIONS: [Prediction; 7] = [
    (1, CAT, [20, 20], 0.95),
    (1, CAT, [70, 20], 0.9),
    (1, CAT, [250, 150], 0.8),
    (2, CAT, [50, 60], 0.7),
    (2, CAT, [150, 190], 0.6),
    (2, CAT, [250, 50], 0.2),
    (1, DOG, [250, 150], 0.1),
];

#[test]
fn the_threshold_turns_detections_into_misses() {
    let mut room = Classroom::on_dataset(9, &PREDICTIONS);
    room.expect("precision = TP / (TP + FP) = 3 / (3 + 2) = 0.60");
    room.expect("recall = TP / (TP + FN) = 3 / (3 + 2) = 0.60");
    room.set("Threshold", 0.85);
    room.expect("= 2 / (2 + 0) = 1.00");
    room.expect("= 2 / (2 + 3) = 0.40");
    room.expect("(precision + recall) = 0.571");
    room.expect("Task open");
    room.set("Threshold", 0.1);
    room.expect("= 5 / (5 + 2) = 0.71");
    room.expect("(precision + recall) = 0.833");
    room.expect("Task solved");

    // The fourth prediction has an IoU of 9/11.
    room.set("Match IoU", 0.85);
    room.expect("= 4 / (4 + 3) = 0.57");
}

#[test]
fn the_curve_is_built_one_detection_at_a_time() {
    let mut room = Classroom::on_dataset(10, &PREDICTIONS);
    room.expect("precision = 1 / 1 = 1.00      recall = 1 / 4 = 0.25");
    room.click("Step");
    room.key(Key::Space);
    room.expect("3, 0.80, wrong, 0.67, 0.50");
    room.expect("envelope = 0.500      11-point AP = 6.00 / 11 = 0.545");

    // (1 + 1 + 3/4 + 4/6) / 4, and 6 × 1 + 2 × 3/4 + 3 × 4/6.
    room.click("To the end");
    room.expect("envelope = 0.854      11-point AP = 9.50 / 11 = 0.864");
    room.expect("(0.854 + 1.000) / 2 = 0.927");
    room.expect("Task open");
    room.click("Area");
    room.expect("Task solved");
}

#[test]
fn without_predictions_the_lesson_offers_the_sample() {
    let mut room = Classroom::on_dataset(9, &[]);
    room.expect("It needs a model");
    room.click("Use the sample");
    room.expect("precision = TP");
}

#[test]
fn the_samples_curve_has_teeth_for_the_envelope_to_cover() {
    let mut room = Classroom::open(10);
    room.click("To the end");
    assert!(room.numbers_after("× envelope")[0] < 0.95);
}

#[test]
fn a_match_is_judged_by_the_iou_that_was_taught() {
    // The dog's IoU is 57/143, just under 0.4. VOC's extra pixel would make it 58/144, just over.
    let mut room =
        Classroom::on_dataset(9, &[(2, CAT, [84, 50], 0.9), (2, CAT, [250, 84], 0.9), (1, DOG, [250, 193], 0.9)]);
    room.set("Match IoU", 0.4);
    room.expect("precision = TP / (TP + FP) = 2 / (2 + 1)");
}
