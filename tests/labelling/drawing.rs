use eframe::App as _;
use egui::{Event, Key, Modifiers, PointerButton};

use super::driver::{Folder, Label, labels_of};

const CAT: Label = ("cat", [100, 100, 200, 200]);
const DOG: Label = ("dog", [250, 50, 350, 120]);

#[test]
fn a_box_takes_one_action_and_two_with_a_change_of_class() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.drag((100, 100), (200, 200));
    assert_eq!((window.actions, window.labels()), (1, vec![CAT]));
    window.drag((170, 170), (130, 130));
    assert_eq!((window.actions, window.labels()[1]), (2, ("cat", [130, 130, 170, 170])));
    window.key(Key::Num2).drag((250, 50), (350, 120));
    assert_eq!(window.actions, 4);
    window.close();
    assert_eq!(labels_of(&folder.read(), 0), [CAT, ("cat", [130, 130, 170, 170]), DOG]);
}

#[test]
fn two_clicks_draw_a_box_and_escape_takes_the_first_back() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.click((10, 10)).key(Key::Escape).click((200, 100)).click((100, 200));
    assert_eq!(window.labels(), [CAT]);
}

#[test]
fn boxes_stay_inside_the_image_and_slips_draw_nothing() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.drag((20, 50), (90, 50)).drag((300, 200), (450, 320));
    assert_eq!(window.labels(), [("cat", [300, 200, 400, 300])]);
    window.click((350, 250)).drag((350, 250), (390, 200));
    assert_eq!(window.labels(), [("cat", [300, 150, 400, 250])]);
}

#[test]
fn a_clicked_box_is_moved_resized_relabelled_flagged_and_deleted() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).drag((150, 150), (160, 170)).drag((110, 120), (90, 110)).drag((210, 140), (230, 150));
    assert_eq!(window.labels(), [("cat", [90, 110, 230, 220]), DOG]);
    window.key(Key::Num3).press("Difficult");
    assert_eq!((window.labels()[0].0, window.objects()[0].flags.difficult), ("bird", true));
    window.key(Key::Delete);
    assert_eq!(window.labels(), [DOG]);
}

#[test]
fn clicking_again_reaches_the_box_underneath() {
    let inner = ("dog", [120, 120, 180, 180]);
    let folder = Folder::labelled([&[CAT, inner], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).click((150, 150)).key(Key::Delete);
    assert_eq!(window.labels(), [inner]);
}

#[test]
fn a_run_of_nudges_moves_the_whole_selection_and_is_one_step() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).shift_click((300, 80));
    window.harness.key_press(Key::ArrowRight);
    window.keys(Modifiers::SHIFT, Key::ArrowDown);
    assert_eq!(window.labels(), [("cat", [101, 110, 201, 210]), ("dog", [251, 60, 351, 130])]);
    assert_eq!(window.ctrl(Key::Z).labels(), [CAT, DOG]);
}

#[test]
fn a_marquee_selects_and_duplicates_land_beside_their_originals() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    window.gesture((50, 90), (220, 220), PointerButton::Primary, Modifiers::SHIFT).ctrl(Key::D);
    assert_eq!(window.labels(), [CAT, DOG, ("cat", [106, 106, 206, 206])]);
}

#[test]
fn boxes_are_pasted_and_copied_from_the_previous_image_without_repeats() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    window.click((300, 80)).harness.event(Event::Copy);
    window.key(Key::D).harness.event(Event::Paste("dog".into()));
    window.settle();
    assert_eq!(window.labels(), [DOG]);
    assert_eq!(window.key(Key::C).key(Key::C).labels(), [DOG, CAT]);
}

#[test]
fn undo_goes_back_to_its_image_says_what_it_undid_and_is_saved() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.drag((100, 100), (200, 200)).key(Key::D).key(Key::Num2).drag((250, 50), (350, 120));
    window.ctrl(Key::Z).ctrl(Key::Z);
    assert_eq!((window.current(), window.messages()), (0, "Undid “Draw box” on 0.png".into()));
    window.keys(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.close();
    let saved = folder.read();
    assert_eq!((labels_of(&saved, 0), labels_of(&saved, 1)), (vec![CAT], vec![]));
}

#[test]
fn the_wheel_zooms_at_the_pointer_and_drawing_still_lands_on_the_right_pixels() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    let (pointer, beside) = (window.on_screen((300, 100)), window.on_screen((310, 100)));
    window.harness.hover_at(pointer);
    let (unit, phase) = (egui::MouseWheelUnit::Line, egui::TouchPhase::Move);
    window.harness.event(Event::MouseWheel {
        unit,
        delta: egui::vec2(0.0, 6.0),
        phase,
        modifiers: Modifiers::NONE,
        source: egui::MouseWheelSource::Unknown,
    });
    window.settle();
    assert!(window.on_screen((300, 100)).distance(pointer) < 0.1);
    assert!(window.on_screen((310, 100)).distance(pointer) > 3.0 * beside.distance(pointer));
    assert_eq!(window.drag((295, 95), (303, 101)).labels(), [("cat", [295, 95, 303, 101])]);
    assert!(window.ctrl(Key::F).on_screen((310, 100)).distance(beside) < 0.1);
}

#[test]
fn a_key_that_arrives_in_the_same_frame_as_a_drag_comes_after_it() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    let mut input = egui::RawInput::default();
    for (pos, pressed) in [(window.on_screen((100, 100)), true), (window.on_screen((200, 200)), false)] {
        input.events.extend([Event::PointerMoved(pos), Event::PointerButton { pos, button, pressed, modifiers }]);
    }
    input.events.push(Event::Key { key: Key::D, physical_key: None, pressed: true, repeat: false, modifiers });
    window.harness.input_mut().events = input.events;
    for _ in 0..3 {
        let (ctx, mut input) = (window.harness.ctx.clone(), window.harness.input_mut().take());
        window.harness.state_mut().raw_input_hook(&ctx, &mut input);
        *window.harness.input_mut() = input;
        window.harness.step();
    }
    assert_eq!((window.current(), labels_of(window.dataset(), 0)), (1, vec![CAT]));
}

#[test]
fn deleting_an_accidental_only_box_leaves_the_image_as_it_was() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.drag((10, 10), (50, 50)).key(Key::Delete).key(Key::End).drag((10, 10), (50, 50)).key(Key::Delete);
    window.close();
    let saved = folder.read();
    assert!(saved.images[0].is_complete() && !saved.images[2].is_labelled());
}

#[test]
fn an_image_is_not_background_until_the_user_says_so() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).key(Key::Delete).key(Key::D).key(Key::E);
    window.close();
    let mut window = folder.open();
    assert!(window.dataset().images.iter().all(|image| !image.is_complete()));
    assert!(window.key(Key::Home).key(Key::E).dataset().images[0].is_complete());
}

#[test]
fn an_undone_confirmation_does_not_make_an_image_background() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).key(Key::Delete).key(Key::E).key(Key::Home).drag((10, 10), (50, 50));
    window.command("undo").command("undo").command("undo");
    assert_eq!(window.dataset().images[0].objects.len(), 1);
    assert!(window.click((150, 150)).key(Key::Delete).dataset().images[0].is_unfinished());
}

#[test]
fn a_box_is_pasted_into_another_dataset() {
    let (folder, other) = (Folder::labelled([&[DOG], &[]]), Folder::labelled([&[], &[]]));
    let mut window = folder.open();
    window.command("copy").harness.state_mut().execute(lookonce::ui::command::Command::Open(other.data()));
    window.settle();
    assert_eq!(window.command("paste").labels(), [DOG]);
}
