//! What is kept of a student's work.

use egui::Key;

use super::classroom::Classroom;

/// Lesson 5's exercises, with the question right at the second try.
fn after_some_work() -> Classroom {
    let mut room = Classroom::open(5);
    room.key(Key::End);
    room.drag_by("prediction", 448.0, (23.0, 40.0));
    room.click("1/2");
    room.click("1/3");
    room
}

#[test]
fn progress_outlasts_the_window_until_it_is_forgotten() {
    let mut room = Classroom::with_settings(&after_some_work().close());
    for text in ["Lesson 5 of 10", "Task solved", "Question solved"] {
        room.expect(text);
    }
    for button in ["2 of 20", "Start afresh…", "Cancel", "Start afresh…", "Forget them"] {
        room.expect("2 of 20");
        room.click(button);
    }
    let room = Classroom::with_settings(&room.close());
    room.expect("0 of 20");
    room.expect("Lesson 1 of 10");
}

#[test]
fn the_page_to_hand_in_has_the_name_the_working_and_every_try() {
    let mut room = after_some_work();
    let path = room.folder.path().join("work.html");
    room.click("2 of 20");
    room.write("Your name", "Zoë <O'Neil>");
    room.click("Save a page to hand in…");
    assert!(room.written("File name").ends_with("lookonce-lessons Zoë _O'Neil_.html"), "{}", room.written("File name"));
    room.write("File name", path.to_str().unwrap());
    room.click("Save");
    let page = std::fs::read_to_string(path).unwrap();
    for text in
        ["Zoë &lt;O", "<b>2 of 20</b>", "18,700 / 37,300 = <b>0.501</b>", "1/2, then 1/3", "Right after 2 tries"]
    {
        assert!(page.contains(text), "{text} is not in {page}");
    }
    assert_eq!((page.matches("Not done").count(), page.matches("Not answered").count()), (9, 9));
}

/// Lessons are stored by their short titles and answers by their words, so this fails if one of those is changed.
#[test]
fn stored_progress_opens_whole() {
    let room = Classroom::with_settings(include_str!("settings-v2-progress.json"));
    room.expect("20 of 20");
    room.expect("Lesson 4 of 10");
    assert!(room.close().contains("Ada"));
}

#[test]
fn settings_without_progress_or_with_odd_progress_open() {
    let odd =
        [r#"{"version": 1, "learn": 7}"#, r#"{"version": 1, "learn": {"place": [0, 99], "attempts": {"Gone": {}}}}"#];
    for settings in odd.into_iter().chain([include_str!("../labelling/settings-v1.json")]) {
        let room = Classroom::with_settings(settings);
        room.expect("0 of 20");
        room.expect("Lesson 1 of 10");
    }
}
