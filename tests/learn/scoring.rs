use super::classroom::{CAT, Classroom, DOG, Prediction};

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
fn every_cell_is_named_and_only_whole_pictures_have_true_negatives() {
    let mut room = Classroom::on_dataset(9, &PREDICTIONS);
    room.click("True negatives");
    room.expect("nothing, nothing: TN, countless");
    // The dog is missed in the first picture, and rightly not reported in the second.
    room.expect("nothing, nothing: 1 TN");
    room.expect("accuracy = (TP + TN) / all = (0 + 1) / 2 = 0.500");
    room.click("The matrix");
    for cell in ["cat, cat: 3, TP", "dog, cat: 1, FP + FN", "nothing, cat: 1, FP", "cat, nothing: 1, FN"] {
        room.expect(cell);
    }
    room.expect("FP = 1 on nothing + 1 of a wrong class = 2");
    room.expect("FN = 1 missed + 1 taken for another class = 2");
}

#[test]
fn the_threshold_turns_detections_into_misses() {
    let mut room = Classroom::on_dataset(9, &PREDICTIONS);
    room.click("The trade");
    room.next(1);
    room.expect("precision = TP / (TP + FP) = 3 / (3 + 2) = 0.60");
    room.expect("recall = TP / (TP + FN) = 3 / (3 + 2) = 0.60");
    room.set("Threshold", 0.85);
    room.expect("= 2 / (2 + 0) = 1.00");
    room.expect("= 2 / (2 + 3) = 0.40");

    // The fourth prediction has an IoU of 9/11.
    room.set("Threshold", 0.1);
    room.set("Match IoU", 0.85);
    room.expect("= 4 / (4 + 3) = 0.57");

    room.click("Exercises");
    room.set("Threshold", 0.85);
    room.expect("(precision + recall) = 0.571");
    room.expect("Task open");
    room.set("Threshold", 0.1);
    room.expect("(precision + recall) = 0.833");
    room.expect("Task solved");
}

#[test]
fn the_curve_is_built_one_detection_at_a_time_and_its_sums_are_written_out() {
    let mut room = Classroom::on_dataset(10, &PREDICTIONS);
    room.expect("precision = 1 / 1 = 1.00      recall = 1 / 4 = 0.25");
    room.next(2);
    room.expect("3, 0.80, wrong, 0.67, 0.50");
    room.click("The area");
    room.expect("AP = 2/4 × 1.000 + 1/4 × 0.750 + 1/4 × 0.667 = 0.854");
    room.next(1);
    room.expect("11-point AP = (6 × 1.000 + 2 × 0.750 + 3 × 0.667) / 11 = 0.864");
    room.next(1);
    room.expect("mAP = (0.854 + 1.000) / 2 = 0.927");
    room.next(1);
    room.click("4, 0.70, right, 0.75, 0.75");
    room.expect("Task open");
    room.click("6, 0.20, right, 0.67, 1.00");
    room.expect("Task solved");
}

#[test]
fn without_predictions_the_lesson_offers_the_sample() {
    let mut room = Classroom::on_dataset(9, &[]);
    room.expect("It needs a model");
    room.click("Use the sample");
    room.expect("detections = TP + FP");
}

#[test]
fn the_samples_curve_has_teeth_for_the_envelope_to_cover() {
    let mut room = Classroom::open(10);
    room.click("The envelope");
    assert!(room.numbers_after("or beyond = ")[0] > room.numbers_after("   precision = ")[2]);
}

#[test]
fn a_match_is_judged_by_the_iou_that_was_taught() {
    // The dog's IoU is 57/143, just under 0.4. VOC's extra pixel would make it 58/144, just over.
    let mut room =
        Classroom::on_dataset(9, &[(2, CAT, [84, 50], 0.9), (2, CAT, [250, 84], 0.9), (1, DOG, [250, 193], 0.9)]);
    room.click("The trade");
    room.set("Match IoU", 0.4);
    room.expect("precision = TP / (TP + FP) = 2 / (2 + 1)");
}
