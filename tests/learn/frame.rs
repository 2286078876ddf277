//! What all lessons share.

use egui::{Key, Modifiers};

use super::classroom::{Classroom, DOG};

#[test]
fn a_clicker_goes_through_steps_and_slides_before_it_turns_the_lesson() {
    let mut room = Classroom::open(4);
    let seen = [
        "(pedestrian)",
        "(motorcycle)",
        "no midpoint",
        "b_x = ",
        "3 × 3 ×",
        "19 × 19 ×",
        "is lost",
        "19 × 19 ×",
        "Task open",
    ];
    for text in seen {
        room.next(1);
        room.expect("Lesson 4 of 10");
        room.expect(text);
    }
    room.next(1);
    room.expect("Lesson 5 of 10");
    for text in seen.into_iter().rev() {
        room.key(Key::PageUp);
        room.expect(text);
    }
}

#[test]
fn each_lesson_stays_as_it_was_left_until_reset() {
    let mut room = Classroom::open(4);
    room.set("Grid size S", 7.0);
    room.harness.key_press_modifiers(Modifiers::SHIFT, Key::ArrowRight);
    room.settle();
    room.expect("Lesson 5 of 10");
    room.click("Grid");
    room.expect("output = 7 × 7");
    room.key(Key::R);
    room.expect("output = 3 × 3");
}

#[test]
fn a_question_checks_its_answer() {
    let mut room = Classroom::open(5);
    room.key(Key::End);
    room.expect("Question open");
    room.click("1/2");
    room.expect("Question wrong");
    room.click("1/3");
    room.expect("Question solved");
}

#[test]
fn every_slide_copes_with_a_dataset_and_a_single_wrong_prediction() {
    let mut room = Classroom::on_dataset(4, &[(2, DOG, [150, 190], 0.1)]);
    for _ in 0..100 {
        room.next(1);
        assert!(!room.shows("NaN"), "{:#?}", room.texts());
    }
    room.expect("Lesson 10 of 10");
    room.expect("Task open");
}

#[test]
fn lessons_never_touch_the_dataset() {
    let mut room = Classroom::on_dataset(4, &[]);
    let labels = room.folder.path().join("pets/annotations.json");
    let before = (std::fs::read(&labels).unwrap(), room.harness.state().workspace.dataset().clone());
    room.drag_to("dog", 400.0, (200.0, 150.0));
    room.expect("y = [1, 0.50, 0.50, 1, 0.75, 0, 1]");
    assert!(before == (std::fs::read(&labels).unwrap(), room.harness.state().workspace.dataset().clone()));
}
