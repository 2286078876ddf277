//! The lessons on boxes, grids and anchors. The sample's car is 280×100 with its midpoint at (200, 450), and its
//! pedestrian 60×130.

use egui_kittest::kittest::Queryable;

use super::classroom::{CAT, Classroom};

#[test]
fn localisation_follows_the_box_and_the_landmarks() {
    // The picture is the 400×400 part of the street that starts at (0, 176).
    let mut room = Classroom::open(1);
    room.expect("y = [1, 0.50, 0.69, 0.25, 0.70, 0, 1, 0]");
    room.drag_by("box", 400.0, (-40.0, 0.0));
    room.expect("b_x = 160 / 400 = 0.40");
    room.next(1);
    room.expect("y = [0, ?, ?, ?, ?, ?, ?, ?]");

    room.click("Landmarks");
    room.expect("outputs = 1 + 4 + 3 classes + 2 × 4 landmarks = 16");
    room.click("Their order");
    for (number, pixel) in (1..).zip([(80.0, 200.0), (120.0, 280.0), (280.0, 280.0), (320.0, 200.0)]) {
        room.drag_to(&format!("landmark {number}"), 400.0, pixel);
    }
    room.expect("y = [1, 0.50, 0.69, 0.25, 0.70, 0, 1, 0, 0.20, 0.50, 0.30, 0.70, 0.70, 0.70, 0.80, 0.50]");
    // A quarter of the way to the opposite point is 60 pixels for the outer two and 40 for the inner.
    room.expect("on average 50.0 px off");

    room.click("Exercises");
    room.drag_by("box", 400.0, (28.0, 0.0));
    room.expect("Task open");
    room.drag_by("box, top left", 400.0, (0.0, 30.0));
    room.expect("Task solved");
}

#[test]
fn the_loss_adds_up_the_squared_errors_that_count() {
    // The guess is [0.80, 0.43, 0.65, 0.33, 0.70, 0.10, 0.80, 0.10].
    let mut room = Classroom::open(1);
    room.click("The loss");
    room.expect("= 0.0400 for p_c + 0.0129 for the box + 0.0600 for the classes = 0.1129");
    room.next(1);
    room.expect("of p_c alone");
    room.expect("= 0.6400");
}

#[test]
fn the_grid_gives_an_object_to_the_cell_of_its_midpoint() {
    // Cells are 256×192.
    let mut room = Classroom::open(4);
    room.expect("y = [1, 0.78, 0.34, 0.52, 1.09, 0, 1, 0]");
    room.expect("3 × 3 × (5 + 3 classes) = 72 numbers");
    room.click("Fractions");
    room.drag_to("car", 768.0, (320.0, 288.0));
    room.expect("y = [1, 0.25, 0.50, 0.52, 1.09, 0, 1, 0]");

    // Cells are 40.42×30.32.
    room.set("Grid size S", 19.0);
    room.expect("y = [1, 0.92, 0.50, 3.30, 6.93, 0, 1, 0]");
    room.expect("b_w = 280 / 40.4 = 6.93");
    let sky = room.place(768.0, (30.0, 30.0));
    room.drag(sky, sky);
    room.expect("y = [0, ?, ?, ?, ?, ?, ?, ?]");
    room.expect("= 2,888 numbers");

    room.click("Exercises");
    room.drag_to("pedestrian", 768.0, (310.0, 290.0));
    room.expect("Task open");
    room.drag_to("pedestrian", 768.0, (150.0, 460.0));
    room.expect("share a cell, so pedestrian is lost");
    room.expect("Task solved");
}

#[test]
fn the_grid_takes_the_open_dataset_s_image() {
    // The first cat's midpoint is (70, 70), in a cell of 133.3×100.
    Classroom::on_dataset(4, &[]).expect("y = [1, 0.53, 0.70, 1, 0.75, 1, 0]");
}

#[test]
fn iou_is_the_shared_area_over_the_covered() {
    let mut room = Classroom::open(5);
    room.expect("intersection = 210 × 60 = 12,600");
    room.expect("IoU = 12,600 / 43,400 = 0.290, so at 0.50 the prediction is wrong");
    room.drag_by("prediction", 448.0, (0.0, 40.0));
    room.expect("union = 28,000 + 28,000 − 21,000 = 35,000");
    room.expect("= 0.600, so at 0.50 the prediction is right");

    room.click("One half");
    for _ in 0..3 {
        assert!((0.5..0.52).contains(&room.numbers_after("IoU = ")[2]), "{:?}", room.texts());
        room.next(1);
    }
    room.expect("so at 0.75 the prediction is right");
}

#[test]
fn a_drag_that_only_passes_through_the_answer_solves_nothing() {
    let mut room = Classroom::open(5);
    room.click("Exercises");
    let from = room.harness.get_by_label("prediction").rect().center();
    let [answer, beyond] =
        [(23.0, 40.0), (0.0, 40.0)].map(|by| from + (room.place(448.0, by) - room.place(448.0, (0.0, 0.0))));
    room.harness.hover_at(from);
    room.harness.drag_at(from);
    room.harness.hover_at(answer);
    room.settle();
    room.expect("IoU = 18,700 / 37,300 = 0.501");
    room.harness.hover_at(beyond);
    room.harness.drop_at(beyond);
    room.settle();
    room.expect("Task open");
    room.drag_by("prediction", 448.0, (23.0, 0.0));
    room.expect("Task solved");
}

#[test]
fn nms_loses_a_neighbour_when_low_and_keeps_a_duplicate_when_high() {
    // A and B are on two cats, with an IoU of 1/3. C is A moved by 10: 9/11 with A and 9/31 with B.
    let mut room =
        Classroom::on_dataset(6, &[(1, CAT, [20, 20], 0.95), (1, CAT, [70, 20], 0.9), (1, CAT, [20, 30], 0.85)]);
    room.expect("3 boxes for 2 × cat");
    room.next(1);
    room.expect("keep A; IoU with it:   B 0.33   C 0.82");
    room.expect("B, cat, 0.90, waiting");
    room.expect("C, cat, 0.85, dropped: IoU 0.82 with A");
    room.next(1);
    room.expect("finished: 2 kept, 0 objects lost, 0 duplicates");
    room.click("Exercises");
    room.set("IoU threshold", 0.33);
    room.expect("finished: 1 kept, 1 object lost, 0 duplicates");
    room.expect("Task open");
    room.set("IoU threshold", 0.82);
    room.expect("finished: 3 kept, 0 objects lost, 1 duplicate");
    room.expect("Task solved");
}

#[test]
fn nms_names_the_objects_in_view_whose_boxes_it_leaves_out() {
    let mut room = Classroom::on_dataset(6, &[(1, CAT, [20, 20], 0.95)]);
    room.expect("1 box for 1 × cat");
    room.expect("also in view, with their boxes left out: 1 × cat");
    room.click("Per class");
    room.expect("no two objects of different classes overlap");
}

#[test]
fn nms_on_the_sample_goes_wrong_both_ways_and_across_classes() {
    let mut room = Classroom::open(6);
    for (slide, mistakes) in [("Too low", [true, false]), ("Too high", [false, true]), ("Per class", [false, false])] {
        room.click(slide);
        let counts = room.numbers_after("finished: ");
        assert_eq!([counts[1] > 0.0, counts[2] > 0.0], mistakes, "{slide}");
    }
    room.next(1);
    room.expect("across classes: a box drops any other");
    room.expect("1 object lost");
    room.next(1);
    room.expect("finished: 2 kept, 0 objects lost, 0 duplicates");
    room.set("IoU threshold", 0.05);
    room.set("IoU threshold", 0.95);
    room.expect("Task solved");
}

#[test]
fn two_anchors_make_room_for_a_pedestrian_before_a_car() {
    // The car is now at (384, 456) and the pedestrian at (400, 464), both in the cell that starts at (256, 384).
    let mut room = Classroom::open(7);
    room.expect("The cell holds the car: [1, 0.50, 0.38, 0.52, 1.09, 0, 1, 0]");
    room.expect("= 3×3×8");
    room.click("Exercises");
    room.expect("Task open");

    // The anchors are 90×170 and 320×130.
    room.set("Anchors", 2.0);
    room.expect("car 0.26, 0.67     pedestrian 0.51, 0.19");
    room.expect("Anchor 1 holds the pedestrian: [1, 0.56, 0.42, 0.68, 0.23, 1, 0, 0]");
    room.expect("Anchor 2 holds the car");
    room.expect("= 3×3×16");
    room.expect("Task solved");

    // At 280×100 the first anchor suits both better than the second does.
    room.drag_by("anchor 1", 400.0, (95.0, -35.0));
    room.expect("car 1.00, 0.67     pedestrian 0.20, 0.19");
    room.expect("Anchor 2 holds nothing: [0, ?, ");
}

#[test]
fn the_anchors_of_k_means_have_room_for_both_objects_too() {
    let mut room = Classroom::open(7);
    room.click("What is still lost");
    room.expect("pedestrian → 1");
    room.set("Anchors", 1.0);
    room.expect("pedestrian: lost");
}

#[test]
fn k_means_finds_the_open_dataset_s_shape_and_finer_grids_lose_less() {
    // Every box is a quarter of its picture wide and a third high. Only the first two cats share a cell of the 3×3 grid.
    let mut room = Classroom::on_dataset(7, &[]);
    room.click("What is still lost");
    for (side, lost) in [(1.0, 3), (3.0, 1), (9.0, 0)] {
        room.set("Grid size S", side);
        room.expect(&format!("loses {lost} of 5 boxes"));
    }
    room.click("k-means");
    room.set("Anchors", 1.0);
    room.expect("= 0.415 after 0 rounds");
    room.next(1);
    room.expect("in % of the picture: 25×33");
    room.expect("= 1.000 after 1 round");
    room.key(egui::Key::PageUp);
    room.expect("= 0.415 after 0 rounds");
}
