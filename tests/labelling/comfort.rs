use egui::Key;
use lookonce::ui::Launch;
use lookonce::ui::actions::shortcut_text;
use lookonce::ui::tab::Tab;

use super::driver::{Folder, Window};

#[test]
fn the_last_image_and_the_settings_come_back() {
    let folder = Folder::of_images(3);
    let mut window = folder.open();
    window.key(Key::D).command("light theme");
    window.close();
    let window = folder.open();
    assert_eq!((window.current(), window.harness.ctx.theme()), (1, egui::Theme::Light));
}

#[test]
fn settings_of_the_first_version_open_and_unknown_entries_are_kept() {
    let folder = Folder::of_images(1);
    let file = folder.home().join("settings/settings.json");
    lookonce::support::write_atomically(&file, include_bytes!("settings-v1.json")).unwrap();
    let mut window = folder.open();
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    assert!(window.ctrl(Key::K).write("recent").shows(&format!("photos{}logos", std::path::MAIN_SEPARATOR)));
    window.close();
    let saved = std::fs::read_to_string(file).unwrap();
    assert!(saved.contains("from a later version") && saved.contains("\"version\": 2"), "{saved}");
}

#[test]
fn settings_of_the_second_version_open_whole() {
    let (folder, text) = (Folder::of_images(1), include_str!("settings-v2.json"));
    let file = folder.home().join("settings/settings.json");
    lookonce::support::write_atomically(&file, text.as_bytes()).unwrap();
    folder.open().close();
    // Each part writes back what it holds, so a setting that was not read comes back as its default.
    let [stored, saved] =
        [text, &std::fs::read_to_string(file).unwrap()].map(|text| text.parse::<serde_json::Value>().unwrap());
    for part in ["window", "label", "inspect"] {
        assert_eq!(saved[part], stored[part]);
    }
    assert!(saved["files"]["recent"].is_array());
}

#[test]
fn a_folder_is_chosen_without_a_system_dialog_and_a_bad_path_leaves_the_open_one() {
    let (first, second) = (Folder::of_images(1), Folder::of_images(2));
    let mut window = first.open();
    window.ctrl(Key::O).ctrl(Key::A).write(&second.data().to_string_lossy()).key(Key::Enter);
    assert_eq!(window.dataset().images.len(), 2);
    window.ctrl(Key::O).ctrl(Key::A).write(&first.home().join("nowhere").to_string_lossy()).press("Choose");
    assert!(window.messages().contains("nowhere") && window.dataset().images.len() == 2);
    window.drag((10, 10), (50, 50)).write("cat").key(Key::Enter);
    window.close();
    assert_eq!(second.read().labelled().count(), 1);
}

#[test]
fn a_dropped_image_opens_its_folder_at_that_image() {
    let folder = Folder::of_images(3);
    let mut window = Window::new(Launch { dataset: Some(folder.home().join("nowhere")), ..folder.launch() });
    assert!(window.shows("Open a dataset"));
    window.drop_files(&[folder.data().join("2.png")]);
    assert_eq!((window.dataset().images.len(), window.current()), (3, 2));
}

#[test]
fn no_two_actions_of_a_tab_share_a_key_and_the_manual_lists_them_all() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    let manual = include_str!("../../docs/keys.md");
    for tab in Tab::ALL {
        let actions = window.harness.state_mut().actions();
        let mut seen = std::collections::HashSet::new();
        for action in actions.iter().filter(|action| action.is_offered_in(tab)) {
            for key in action.keys.iter().map(shortcut_text) {
                assert!(
                    action.family.is_some() || manual.contains(&format!("`{key}`")),
                    "{key} ({}) is not in the manual",
                    action.label
                );
                assert!(seen.insert((key, action.tab)), "{} has a key that is taken in {tab:?}", action.label);
            }
        }
    }
    assert!(window.key(Key::Questionmark).shows("Nudge a pixel"));
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let folder = Folder::labelled([&[("cat", [10, 10, 90, 90])], &[]]);
    let mut window = folder.open();
    window.harness.hover_at(window.on_screen((50, 50)));
    window.settle();
    assert!(window.harness.run() <= 2);
}

#[test]
fn a_drop_does_not_change_the_dataset_under_a_dialog() {
    let (folder, other) = (Folder::labelled([&[], &[]]), Folder::of_images(1));
    let mut window = folder.open();
    window.press("Add classes…").drop_files(&[other.data()]);
    assert!(window.dataset().images.len() == 3 && window.messages().contains("Close the dialog"));
}

#[test]
fn an_error_waits_for_the_user_and_then_expires() {
    let folder = Folder::of_images(1);
    let mut window = Window::new(Launch { dataset: Some(folder.home().join("nowhere")), ..folder.launch() });
    let expires = |window: &Window| window.app().workspace.messages().current()[0].expires.is_some();
    assert!(!expires(&window) && expires(window.press("Train")));
}

#[test]
fn quitting_waits_for_files_that_are_being_written() {
    let (folder, (finish, finished)) = (Folder::of_images(1), std::sync::mpsc::channel());
    let mut window = folder.open();
    let job = window.app().workspace.jobs().spawn_writing("Exporting", move |_| Ok(finished.recv()));
    let closes = |window: &mut Window| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        window.harness.step();
        let mut commands = window.harness.output().viewport_output.values().flat_map(|viewport| &viewport.commands);
        commands.any(|command| *command == egui::ViewportCommand::Close)
    };
    window.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Q);
    assert!(!(0..5).any(|_| closes(&mut window)) && window.messages().contains("Quitting as soon as"));
    finish.send(()).unwrap();
    assert_eq!(job.wait(), Ok(Ok(())));
    assert!((0..2000).any(|_| closes(&mut window)));
}

#[test]
fn the_open_image_stays_in_the_list_when_the_window_shrinks() {
    let folder = Folder::of_images(12);
    let mut window = folder.open();
    window.key(Key::End).harness.set_size(egui::vec2(1280.0, 400.0));
    window.settle();
    assert!(window.shows("11.png"));
}

#[test]
fn escape_closes_a_menu_and_a_shortcut_closes_it_and_acts() {
    let folder = Folder::labelled([&[("cat", [100, 100, 200, 200])], &[]]);
    let mut window = folder.open();
    assert!(window.click((150, 150)).press("File").shows("Save now"));
    assert!(!window.key(Key::Escape).shows("Save now"));
    assert!(window.key(Key::Delete).labels().is_empty(), "the box stayed selected");
    assert!(!window.press("File").key(Key::D).shows("Save now"));
    assert_eq!(window.current(), 1);
}
