use egui::Key;
use lookonce::dataset::editing::classes;
use lookonce::ui::Launch;

use super::driver::{Folder, Label, Window, labels_of};

const CAT: Label = ("cat", [100, 100, 200, 200]);
const DOG: Label = ("dog", [250, 50, 350, 120]);
const BIRD: Label = ("bird", [10, 10, 40, 40]);

#[test]
fn the_first_box_of_a_plain_folder_asks_for_its_class_once() {
    let folder = Folder::of_images(2);
    let mut window = folder.open();
    assert_eq!(std::fs::read_dir(folder.data()).unwrap().count(), 2, "browsing writes nothing");
    window.drag((100, 100), (200, 200)).write("кот").key(Key::Enter).drag((10, 10), (40, 40));
    window.close();
    assert_eq!(labels_of(&folder.read(), 0), [("кот", CAT.1), ("кот", BIRD.1)]);
    assert!(folder.data().join("0.json").exists() && !folder.data().join("1.json").exists());
}

#[test]
fn a_typo_does_not_become_a_class_but_a_deliberate_choice_does() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    window.key(Key::Slash).write("dgo").key(Key::Enter).key(Key::Escape);
    assert_eq!(window.class_names(), ["cat", "dog", "bird"]);
    window.click((150, 150)).key(Key::Slash).write("fox").key(Key::ArrowDown).key(Key::Enter);
    assert_eq!(window.labels(), [("fox", CAT.1)]);
    window.ctrl(Key::Z);
    assert_eq!((window.labels(), window.class_names().len()), (vec![CAT], 3));
}

#[test]
fn any_of_a_thousand_classes_is_found_by_typing() {
    let folder = Folder::of_images(1);
    let mut window = folder.open();
    let names: Vec<_> = (0..1000).map(|number| format!("logo {number}")).collect();
    window.press("Add classes…").harness.event(egui::Event::Paste(names.join("\n") + "\nLOGO 5\n\n"));
    window.settle();
    window.press("Add 1,000 classes").key(Key::Slash).write("O 777").key(Key::Enter).drag((10, 10), (40, 40));
    assert_eq!(window.labels(), [("logo 777", BIRD.1)]);
}

#[test]
fn renaming_merging_and_deleting_say_what_changes_reach_disk_and_undo() {
    let folder = Folder::labelled([&[CAT, DOG], &[BIRD, CAT]]);
    let mut window = folder.open();
    window
        .class_menu("bird", "Rename…")
        .write("birdie")
        .key(Key::Enter)
        .class_menu("cat", "Merge into…")
        .press("Merge into birdie");
    assert!(window.shows("2 objects in 2 images will become birdie"));
    window.press("Merge").class_menu("dog", "Delete class…");
    assert!(window.shows("its 1 object in 1 image"));
    window.press("Delete class").app().workspace.files().unwrap().saver.flush();
    let saved = folder.read();
    assert_eq!(labels_of(&saved, 0), [("birdie", CAT.1)]);
    assert_eq!((saved.live_classes(), saved.classes[2].id), (vec![2], Some(3)));
    window.ctrl(Key::Z).ctrl(Key::Z).ctrl(Key::Z);
    window.close();
    assert_eq!((labels_of(&folder.read(), 0), labels_of(&folder.read(), 1)), (vec![CAT, DOG], vec![BIRD, CAT]));
}

#[test]
fn a_hidden_class_cannot_be_selected() {
    let folder = Folder::labelled([&[CAT, DOG], &[]]);
    let mut window = folder.open();
    egui_kittest::kittest::Queryable::get_by_role_and_label(&window.harness, egui::Role::Button, "dog").hover();
    window.settle();
    window.press("Hide dog").ctrl(Key::A).key(Key::Delete);
    assert_eq!(window.labels(), [DOG]);
}

#[test]
fn an_edit_that_the_format_cannot_hold_is_not_made_and_another_format_is_offered() {
    let folder = Folder::of_images(1);
    std::fs::write(folder.data().join("classes.txt"), "cat\n").unwrap();
    std::fs::write(folder.data().join("0.txt"), "0 0.5 0.5 0.5 0.5\n").unwrap();
    let mut window = folder.open();
    window.click((200, 150)).press("Crowd");
    assert!(window.shows("YOLO cannot hold the crowd flag") && !window.objects()[0].flags.crowd);
}

#[test]
fn a_box_drawn_in_a_hidden_class_shows_the_class_again() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    egui_kittest::kittest::Queryable::get_by_role_and_label(&window.harness, egui::Role::Button, "cat").hover();
    window.settle();
    assert!(window.press("Hide cat").shows("Show cat"));
    assert!(!window.drag((10, 10), (40, 40)).shows("Show cat"));
}

#[test]
fn a_class_created_from_the_statistics_leaves_the_canvas_selection_alone() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    window.click((150, 150)).press("Statistics").key(Key::Slash).write("fox").key(Key::ArrowDown).key(Key::Enter);
    assert_eq!((window.labels(), window.class_names().len()), (vec![CAT], 4));
}

#[test]
fn a_digit_stays_with_its_dataset_and_follows_a_rename() {
    let (folder, other) = (Folder::labelled([&[], &[]]), Folder::labelled([&[], &[]]));
    let mut window = folder.open();
    window.key(Key::Num9).write("bird").key(Key::Enter).class_menu("bird", "Rename…").write("birdie").key(Key::Enter);
    window.close();
    assert_eq!(folder.open().key(Key::Num9).drag((10, 10), (40, 40)).labels(), [("birdie", BIRD.1)]);
    let mut window = Window::new(Launch { dataset: Some(other.data()), ..folder.launch() });
    assert_eq!(window.key(Key::Num3).drag((10, 10), (40, 40)).labels(), [BIRD]);
}

#[test]
fn a_class_that_takes_a_digit_gives_its_own_in_return() {
    let mut dataset = Folder::labelled([&[], &[]]).read();
    classes::give_digit(&dataset, 2, 1).apply(&mut dataset);
    assert_eq!(classes::by_digit(&dataset.classes)[..4], [Some(2), Some(1), Some(0), None]);
    classes::give_digit(&dataset, 2, 3).apply(&mut dataset);
    classes::delete(&dataset, 0).apply(&mut dataset);
    assert_eq!(classes::by_digit(&dataset.classes)[..3], [None, Some(1), Some(2)]);
}

#[test]
fn a_free_digit_asks_for_a_class_and_can_create_one() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    assert_eq!(window.key(Key::Num7).write("brid").key(Key::Enter).key(Key::Escape).class_names().len(), 3, "a typo");
    window.key(Key::Num7).write("fox").key(Key::Enter).key(Key::Num1).key(Key::Num7);
    assert_eq!(window.drag((10, 10), (40, 40)).labels(), [("fox", BIRD.1)]);
    assert_eq!(window.ctrl(Key::Z).ctrl(Key::Z).class_names(), ["cat", "dog", "bird"]);
}

#[test]
fn a_class_that_is_created_after_a_box_is_for_the_next_or_for_that_one() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.drag((250, 50), (350, 120)).key(Key::Slash).write("fox").key(Key::ArrowDown).key(Key::Enter);
    window
        .drag((10, 10), (40, 40))
        .key(Key::Slash)
        .write("owl")
        .key(Key::ArrowDown)
        .key(Key::ArrowDown)
        .key(Key::Enter);
    assert_eq!(window.labels(), [("cat", DOG.1), ("owl", BIRD.1)]);
    assert_eq!(window.ctrl(Key::Z).labels(), [("cat", DOG.1), ("fox", BIRD.1)]);
}

#[test]
fn picking_a_class_twice_relabels_the_box_just_drawn() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    assert_eq!(window.drag((250, 50), (350, 120)).key(Key::Num2).labels(), [("cat", DOG.1)]);
    assert_eq!(window.key(Key::Num2).labels(), [DOG]);
    window.drag((10, 10), (40, 40)).key(Key::Num3).press("Relabel as bird");
    assert_eq!(window.labels(), [DOG, BIRD]);
}

#[test]
fn a_click_beside_a_dialog_keeps_what_was_typed_and_ctrl_enter_confirms_it() {
    let folder = Folder::of_images(1);
    let mut window = folder.open();
    window.press("Add classes…").write("cat").click((5, 5)).ctrl(Key::Enter);
    assert_eq!(window.class_names(), ["cat"]);
}

#[test]
fn the_class_filter_stays_with_its_class_through_a_deletion_and_its_undoing() {
    let folder = Folder::labelled([&[DOG], &[BIRD]]);
    let mut window = folder.open();
    window.harness.state_mut().parts.dataset.browser.filter.class = Some(2);
    assert!(window.class_menu("cat", "Delete class…").press("Delete class").shows("Remove the filter bird"));
    assert!(window.ctrl(Key::Z).shows("Remove the filter bird") && window.shows("1.png") && !window.shows("0.png"));
}

#[test]
fn a_refused_object_leaves_nothing_to_nudge() {
    let folder = Folder::of_images(2);
    std::fs::write(folder.data().join("classes.txt"), "cat\n").unwrap();
    std::fs::write(folder.data().join("1.txt"), "0 0.5 0.5 0.5 0.5\n").unwrap();
    let mut window = folder.open();
    assert!(window.key(Key::P).click((50, 50)).shows("YOLO cannot hold"));
    window.key(Key::Escape).key(Key::ArrowRight);
    assert!(!window.dataset().images[0].is_labelled());
}

#[test]
fn a_box_drawn_after_a_refused_class_takes_the_class_that_is_picked_for_it() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.key(Key::Slash).write("fo\tx").key(Key::ArrowDown).key(Key::Enter);
    assert_eq!(window.class_names(), ["cat", "dog", "bird"]);
    window.drag((250, 50), (350, 120)).write("dog").key(Key::Enter);
    assert_eq!(window.labels(), [DOG]);
}

#[test]
fn a_list_with_commas_is_split_only_on_request() {
    let folder = Folder::of_images(1);
    let mut window = folder.open();
    assert!(window.press("Add classes…").write("cat, dog,bird").shows("Add 1 class"));
    assert_eq!(window.press("Split at the commas").press("Add 3 classes").class_names(), ["cat", "dog", "bird"]);
}

#[test]
fn a_folder_arms_the_class_of_its_name_unless_it_is_a_split() {
    for (name, armed) in [("bus", "bus"), ("train", "person")] {
        let folder = Folder::of_images(1);
        let images = folder.data().join("images").join(name);
        std::fs::create_dir_all(&images).unwrap();
        std::fs::rename(folder.data().join("0.png"), images.join("0.png")).unwrap();
        std::fs::write(folder.data().join("data.yaml"), format!("train: images/{name}\nnames: [person, bus, train]\n"))
            .unwrap();
        assert_eq!(folder.open().drag((10, 10), (40, 40)).labels(), [(armed, BIRD.1)]);
    }
}
