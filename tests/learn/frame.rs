//! What all lessons share.

use egui::Key;

use crate::classroom::Classroom;

#[test]
fn arrow_keys_turn_lessons_and_each_stays_as_it_was_left_until_reset() {
    let mut room = Classroom::open(4);
    room.set("Grid size S", 7.0);
    room.key(Key::ArrowRight);
    room.expect("Lesson 5 of 10");
    room.key(Key::ArrowLeft);
    room.expect("output = 7 × 7");
    room.key(Key::R);
    room.expect("output = 3 × 3");
}

#[test]
fn a_question_checks_its_answer() {
    let mut room = Classroom::open(5);
    room.expect("Question open");
    room.click("1/2");
    room.expect("Question wrong");
    room.click("1/3");
    room.expect("Question solved");
}

#[test]
fn presenting_enlarges_the_lesson_and_hides_the_rest_until_escape() {
    let mut room = Classroom::open(5);
    room.key(Key::F5);
    assert!(room.harness.ctx.zoom_factor() > 1.1 && !room.shows("Evaluate"));
    room.expect("IoU = ");
    room.expect("Drag either box");
    room.key(Key::Escape);
    assert!(room.harness.ctx.zoom_factor() == 1.0 && room.shows("Evaluate"));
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
