//! Finding more like the first box, in the window.

use std::path::PathBuf;
use std::process::Command;

use egui::{Event, Key, Modifiers, MouseWheelUnit};
use lookonce::dataset::{Dataset, LabelState};
use lookonce::geometry::Rect;
use lookonce::pretrained::Source;
use lookonce::train::{Backbone, Budget, Settings};
use lookonce::ui::Launch;
use lookonce::workspace::WorkspaceCommand;

use super::driver::{At, Folder, Window};
use super::tiny_networks::{self, BLUE, GREEN, RED, Thing, corners};

pub fn folder_of(photos: &[&[Thing]]) -> Folder {
    let folder = Folder::of_images(0);
    for (index, things) in photos.iter().enumerate() {
        tiny_networks::photo(things).save(folder.data().join(format!("{index}.png"))).unwrap();
    }
    tiny_networks::write(&networks(&folder));
    folder
}

pub fn networks(folder: &Folder) -> PathBuf {
    folder.home().join("networks")
}

/// The program, at home in the folder and with its networks.
pub fn program(folder: &Folder) -> Command {
    let mut command = crate::program::at_home(folder.home());
    command.env("LOOKONCE_PRETRAINED", networks(folder));
    command
}

fn offered(folder: &Folder) -> Window {
    Window::new(Launch { pretrained: Some(Source::Folder(networks(folder))), ..folder.launch() })
}

fn turned_on(folder: &Folder) -> Window {
    let mut window = offered(folder);
    window.harness.state_mut().execute(WorkspaceCommand::KeepTraining(false));
    window.press("Turn on");
    window
}

/// The column and row of the object that a box fits.
pub fn place(rect: &Rect) -> (i32, i32) {
    let (column, row) = ((rect.center().x / 80.0).round() as i32, (rect.center().y / 60.0).round() as i32);
    let [x1, y1, x2, y2] = corners((column, row, RED)).map(f64::from);
    assert!(rect.iou(&Rect::new(x1, y1, x2, y2)) > 0.85, "{rect:?} fits no object");
    (column, row)
}

fn things(dataset: &Dataset, image: usize) -> Vec<(&str, (i32, i32))> {
    let objects = dataset.images[image].objects.iter();
    let mut things: Vec<_> =
        objects.map(|object| (dataset.classes[object.class].name.as_str(), place(&object.rect.unwrap()))).collect();
    things.sort();
    things
}

impl Window {
    fn draw(&mut self, thing: Thing) -> &mut Self {
        let [x1, y1, x2, y2] = corners(thing);
        self.drag((x1, y1), (x2, y2))
    }

    fn add_classes(&mut self, names: &str) -> &mut Self {
        self.command("add classes").write(names).keys(Modifiers::COMMAND, Key::Enter)
    }

    fn things(&self) -> Vec<(&str, (i32, i32))> {
        things(self.dataset(), self.current())
    }

    fn proposed(&self) -> Vec<(&str, (i32, i32))> {
        let (image, bounds) = (self.current(), Rect::new(0.0, 0.0, 400.0, 300.0));
        let proposals = self.app().workspace.proposals().on(image, &self.dataset().images[image], &bounds);
        let name = |class: usize| self.dataset().classes[class].name.as_str();
        let mut proposed: Vec<_> =
            proposals.iter().map(|proposal| (name(proposal.object.class), place(&proposal.rect))).collect();
        proposed.sort();
        proposed
    }

    fn point_at(&mut self, at: At) -> &mut Self {
        self.harness.hover_at(self.on_screen(at));
        self.settle();
        self
    }
}

fn encodings(folder: &Folder) -> usize {
    std::fs::read_dir(folder.home().join("cache/encodings")).map_or(0, Iterator::count)
}

#[test]
fn one_box_finds_its_like_in_this_image_and_the_next() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 2, RED), (2, 4, BLUE)], &[(4, 4, RED), (1, 2, GREEN)]]);
    let mut window = turned_on(&folder);
    window.draw((1, 1, RED)).write("cat").key(Key::Enter);
    assert_eq!((window.things(), window.proposed()), (vec![("cat", (1, 1))], vec![("cat", (3, 2))]));
    assert!(window.dataset().images[0].is_unfinished(), "a proposal is open");
    assert!(window.key(Key::Enter).dataset().images[0].is_complete());
    assert_eq!(window.key(Key::D).proposed(), [("cat", (4, 4))]);
    window.key(Key::Enter);
    window.close();
    assert_eq!([0, 1].map(|image| things(&folder.read(), image).len()), [2, 1]);
}

#[test]
fn undoing_the_only_box_takes_its_proposals_and_its_mark_along() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 2, RED)]]);
    let mut window = turned_on(&folder);
    window.draw((1, 1, RED)).write("cat").key(Key::Enter).ctrl(Key::Z);
    assert_eq!((window.proposed().len(), window.dataset().images[0].state), (0, LabelState::Unlabelled));
    assert_eq!(window.ctrl(Key::Y).proposed(), [("cat", (3, 2))]);
    assert!(window.dataset().images[0].is_unfinished());
}

#[test]
fn everyday_things_are_proposed_by_name_until_they_are_turned_down() {
    let photo: &[Thing] = &[(1, 1, RED), (3, 3, BLUE), (4, 1, GREEN)];
    let folder = folder_of(&[photo, photo]);
    let mut window = turned_on(&folder);
    assert_eq!(window.add_classes("red\nblue\ncat").proposed(), [("blue", (3, 3)), ("red", (1, 1))]);
    window.right_click((240, 180)).key(Key::Enter).key(Key::D);
    assert_eq!(window.proposed(), [("red", (1, 1))]);
}

#[test]
fn the_question_is_asked_once_and_nothing_runs_until_it_is_answered() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 2, RED)]]);
    let mut window = offered(&folder);
    window.draw((1, 1, RED)).write("cat").key(Key::Enter);
    assert!(window.shows("finds the rest") && !window.shows("Click tool") && !window.shows("Matches"));
    window.press("No thanks");
    window.close();
    let mut window = offered(&folder);
    assert!(!window.shows("finds the rest") && window.dataset().images[0].is_complete() && encodings(&folder) == 0);
    window.command("find similar");
    window.close();
    let mut window = offered(&folder);
    assert!(window.shows("Click tool") && encodings(&folder) == 0, "browsing finished images runs no network");
    assert_eq!(window.key(Key::Q).proposed(), [("cat", (3, 2))]);
}

#[test]
fn without_the_networks_files_labelling_goes_on() {
    for is_damaged in [false, true] {
        let folder = folder_of(&[&[(1, 1, RED), (3, 2, RED)]]);
        let file = networks(&folder).join("dinov2-small/model.safetensors");
        if is_damaged { std::fs::write(file, "not weights") } else { std::fs::remove_file(file) }.unwrap();
        let mut window = turned_on(&folder);
        window.draw((1, 1, RED)).write("cat").key(Key::Enter);
        assert!(window.shows("model.safetensors") && window.dataset().images[0].is_complete());
        tiny_networks::write(&networks(&folder));
        assert_eq!(window.press("Try again").proposed(), [("cat", (3, 2))]);
    }
}

#[test]
fn a_click_takes_the_box_under_the_pointer_and_the_wheel_or_a_key_a_larger_one() {
    let folder = folder_of(&[&[(2, 2, RED)]]);
    let mut window = turned_on(&folder);
    window.add_classes("cat").key(Key::Q).click((163, 118));
    assert_eq!(window.things(), [("cat", (2, 2))]);
    assert_eq!(window.click((160, 120)).objects().len(), 1, "a labelled object is selected, not boxed again");
    let area = |window: &Window| window.objects()[0].rect.unwrap().area();
    let (close, zoom) = (area(&window), window.app().parts.canvas.screen_from_image());
    window.ctrl(Key::Z).point_at((160, 120)).key(Key::Period).click((160, 120));
    let larger = area(&window);
    window.ctrl(Key::Z).point_at((160, 120));
    let (delta, phase) = (egui::vec2(0.0, 1.0), egui::TouchPhase::Move);
    window.harness.event(Event::MouseWheel {
        unit: MouseWheelUnit::Line,
        delta,
        phase,
        source: egui::MouseWheelSource::Wheel,
        modifiers: Modifiers::NONE,
    });
    window.settle();
    window.click((160, 120));
    assert!(larger > 2.0 * close && area(&window) == larger && window.app().parts.canvas.screen_from_image() == zoom);
    assert_eq!(window.ctrl(Key::Z).drag((10, 10), (50, 40)).labels(), [("cat", [10, 10, 50, 40])]);
}

/// A red cat and a blue dog in the first image, and the second on screen.
fn taught(folder: &Folder) -> Window {
    let mut window = turned_on(folder);
    window.add_classes("cat\ndog").draw((1, 1, RED)).key(Key::Num2).draw((3, 3, BLUE)).key(Key::D);
    window
}

#[test]
fn auto_guesses_the_class_and_asks_when_it_cannot() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[(2, 1, BLUE), (4, 2, RED), (1, 4, GREEN)]]);
    let mut window = taught(&folder);
    window.command("show proposals").press("Auto").draw((4, 2, RED)).draw((2, 1, BLUE));
    assert_eq!(window.things(), [("cat", (4, 2)), ("dog", (2, 1))]);
    assert!(window.shows("Relabel as cat"));
    assert_eq!(window.key(Key::Z).things(), [("cat", (2, 1)), ("cat", (4, 2))]);
    assert_eq!(window.key(Key::Z).draw((1, 4, GREEN)).things(), [("cat", (4, 2)), ("dog", (2, 1))]);
    assert!(window.shows("Which class is it?"));
    window.write("frog").key(Key::ArrowDown).key(Key::Enter);
    assert_eq!(window.things()[2], ("frog", (1, 4)));
    assert_eq!(
        window.ctrl(Key::Z).ctrl(Key::Z).ctrl(Key::Z).ctrl(Key::Z).draw((2, 1, BLUE)).things()[1].0,
        "dog",
        "Auto stays armed"
    );
    assert_eq!(window.press("Class of the next box").write("cat").key(Key::Enter).things()[1].0, "dog");
}

#[test]
fn a_page_of_matches_is_accepted_and_rejected_in_steps_and_leaves_its_images_unfinished() {
    let folder =
        folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[], &[(2, 2, RED), (4, 4, BLUE)], &[(3, 1, RED)], &[(1, 3, RED)]]);
    let mut window = taught(&folder);
    window.key(Key::Num1).press("Matches");
    let accepted = |window: &Window| [2, 3, 4].map(|image| things(window.dataset(), image).len());
    let rejected = |window: &Window| [2, 3, 4].map(|image| window.app().workspace.proposals().rejected(image).len());
    assert_eq!(accepted(window.key(Key::Enter)), [0; 3], "nothing is selected");
    window.press("Crop 1").press("Crop 2").press("Crop 3").key(Key::X);
    assert!(rejected(&window) == [1; 3] && window.dataset().labelled().count() == 1);
    assert_eq!(rejected(window.ctrl(Key::Z)), [0; 3]);
    // The tiles that are left move up, and no other takes their place.
    window.press("Crop 1").key(Key::Enter).press("Crop 1").press("Crop 2").key(Key::Enter);
    assert!(accepted(&window) == [1; 3] && window.shows("3 images to finish"));
    window.key(Key::Num2).press("Crop 1").key(Key::Enter);
    assert_eq!(things(window.dataset(), 2), [("cat", (2, 2)), ("dog", (4, 4))]);
    assert!((2..5).all(|image| window.dataset().images[image].is_unfinished()));
    assert_eq!(accepted(window.ctrl(Key::Z).ctrl(Key::Z).ctrl(Key::Z)), [0; 3]);
    window.ctrl(Key::Y).ctrl(Key::Y).press("Nothing is missing in them");
    assert!((2..5).all(|image| window.dataset().images[image].is_complete()));
}

#[test]
fn accepting_across_the_dataset_takes_what_was_learned() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[], &[(2, 2, RED), (4, 4, BLUE)]]);
    let mut window = taught(&folder);
    window.command("accept across").press("Accept");
    assert_eq!(things(window.dataset(), 2), [("cat", (2, 2)), ("dog", (4, 4))]);
    assert_eq!(window.dataset().images[1].state, LabelState::Unlabelled);
}

#[test]
fn the_gallery_puts_what_looks_unlike_its_class_first() {
    let photo = [(1, 1, RED), (3, 1, RED), (1, 3, BLUE), (3, 3, RED)];
    let folder = folder_of(&[&photo]);
    let mut window = turned_on(&folder);
    window.command("show proposals").add_classes("cat");
    for thing in photo {
        window.draw(thing);
    }
    window.key(Key::G).press("Least alike").press("Crop 1").key(Key::Delete);
    assert_eq!(window.things(), [("cat", (1, 1)), ("cat", (3, 1)), ("cat", (3, 3))]);
}

#[test]
fn a_merged_class_is_proposed_as_its_heir_and_a_changed_photo_is_looked_at_again() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[(2, 2, BLUE)]]);
    let mut window = taught(&folder);
    assert_eq!(window.proposed(), [("dog", (2, 2))]);
    let merge = lookonce::dataset::editing::classes::merge(window.dataset(), 1, 0);
    window.harness.state_mut().execute(WorkspaceCommand::Edit(merge));
    window.settle();
    assert_eq!(window.proposed(), [("cat", (2, 2))]);
    tiny_networks::photo(&[(4, 1, RED), (1, 4, RED)]).save(folder.data().join("1.png")).unwrap();
    window.harness.state_mut().execute(WorkspaceCommand::LookForChangedPhotos);
    window.settle();
    assert_eq!(window.proposed(), [("cat", (1, 4)), ("cat", (4, 1))]);
}

#[test]
fn the_detector_joins_in_by_itself_and_stays_off_once_it_is_turned_off() {
    let photo: &[Thing] = &[(2, 2, RED)];
    let folder = folder_of(&[photo; 6]);
    let settings =
        Settings { backbone: Backbone::None, budget: Budget::Steps(1), input_size: Some(64), ..Settings::default() };
    let mut window = offered(&folder);
    window.harness.state_mut().execute(WorkspaceCommand::SetTrainingSettings(settings));
    window.press("Turn on").draw(photo[0]).write("cat").key(Key::Enter);
    for _ in 0..3 {
        assert!(window.app().workspace.training().model().is_none());
        window.key(Key::D).key(Key::Enter);
    }
    assert!(window.app().workspace.training().model().is_some());
    window.key(Key::D);
    let findings = window.app().workspace.learning().findings().unwrap();
    assert_eq!(place(&findings.detections[0].rect), (2, 2), "a detector that knows nothing yet does not spoil it");
    window.press("Keep training as I label").draw(photo[0]);
    assert!(!window.app().workspace.training().keep_training());
}

#[test]
fn a_model_that_the_user_opened_keeps_its_classes() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[(2, 2, BLUE), (4, 4, RED)]]);
    let mut window = taught(&folder);
    let results = folder.home().join("results.json");
    let row = r#"[{"file_name": "1.png", "image_id": 2, "category_id": 1, "category_name": "cat", "bbox": [40, 210, 80, 60], "score": 0.9}]"#;
    std::fs::write(&results, row).unwrap();
    let request = lookonce::workspace::analysis::LoadRequest::Predictions(results, Default::default());
    window.harness.state_mut().execute(WorkspaceCommand::Load(Default::default(), request));
    window.settle();
    assert!(window.proposed().contains(&("cat", (1, 4))) && !window.proposed().contains(&("cat", (4, 4))));
}

#[test]
fn proposals_that_arrive_in_the_middle_of_a_drag_do_not_end_it_and_an_undo_does_not_hide_them() {
    let folder = folder_of(&[&[(1, 1, RED), (3, 2, RED), (2, 4, RED)]]);
    let mut window = offered(&folder);
    window.draw((1, 1, RED)).write("cat").key(Key::Enter).drag((330, 10), (390, 40));
    let button = |pos, pressed| Event::PointerButton {
        pos,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    window.point_at((200, 90));
    window.harness.event(button(window.on_screen((200, 90)), true));
    window.point_at((280, 150)).harness.state_mut().execute(WorkspaceCommand::UsePretrained(true));
    window.settle();
    assert!(window.dataset().images[0].is_unfinished());
    window.harness.event(button(window.on_screen((280, 150)), false));
    window.settle();
    assert_eq!(window.labels()[2], ("cat", [200, 90, 280, 150]));
    window.ctrl(Key::Z).ctrl(Key::Z);
    assert!(window.objects().len() == 1 && window.proposed().len() == 2 && window.dataset().images[0].is_unfinished());
}

#[test]
fn a_match_never_finishes_its_image_and_goes_with_its_class() {
    let folder = folder_of(&[&[(1, 1, RED)], &[(2, 2, RED)]]);
    let mut window = turned_on(&folder);
    window.draw((1, 1, RED)).write("cat").key(Key::Enter).key(Key::D).key(Key::B).press("Crop 1").key(Key::Enter);
    assert!(window.things() == [("cat", (2, 2))] && window.dataset().images[1].is_unfinished());
    window.ctrl(Key::Z).press("Crop 1").ctrl(Key::Z).key(Key::Enter);
    assert!(window.class_names().is_empty() && window.dataset().labelled().count() == 0);
}
