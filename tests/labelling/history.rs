//! Undo brings back the selection and the proposals as well as the labels, and buttons reach their actions.

use egui::Key;
use lookonce::ui::command::ActionId;

use super::driver::*;
use super::proposals::proposing;

const CAT: Label = ("cat", [100, 100, 200, 200]);
const DOG: Label = ("dog", [250, 50, 350, 120]);

#[test]
fn undo_restores_the_selection_and_redo_takes_it_away_again() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    let selected = |window: &Window| Vec::from_iter(window.app().workspace.selection().objects().iter().copied());
    window.click((300, 80)).key(Key::Delete).key(Key::D);
    assert_eq!(selected(window.ctrl(Key::Z)), [1]);
    assert_eq!(selected(window.drag((10, 10), (40, 40))), [2]);
    assert_eq!(selected(window.ctrl(Key::Z)), [1]);
    assert_eq!(selected(window.ctrl(Key::Y)), [2]);
    assert_eq!(window.ctrl(Key::Z).key(Key::Delete).labels(), [CAT]);
}

#[test]
fn an_object_stays_selected_while_others_go() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    window.click((300, 80)).class_menu("cat", "Delete class…").press("Delete class");
    assert_eq!(window.key(Key::Num3).labels(), [("bird", DOG.1)]);
}

#[test]
fn bringing_back_proposals_can_be_undone() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9)]);
    window.key(Key::X).command("bring back");
    assert!(window.shows("Accept the proposals") && !window.ctrl(Key::Z).shows("Accept the proposals"));
}

#[test]
fn every_named_action_has_one_row_and_one_that_cannot_run_says_so() {
    let folder = Folder::of_images(1);
    let mut window = folder.open();
    let rows = window.harness.state_mut().actions();
    for &id in ActionId::ALL.iter().filter(|id| id.is_possible()) {
        assert_eq!(rows.iter().filter(|row| row.id == Some(id)).count(), 1, "{id:?}");
    }
    window.harness.state_mut().execute(ActionId::NextImage);
    assert_eq!(window.messages(), "“Next image” cannot be done now.");
}
