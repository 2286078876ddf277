use egui::Key;
use lookonce::dataset::{Detection, LabelState, Object};
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::geometry::Rect;
use lookonce::train::{Backbone, Budget, Settings};
use lookonce::ui::Launch;
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::proposals::Calibration;

use super::driver::{Folder, Label, Window, labels_of, record, with};

const CAT: Label = ("cat", [100, 100, 200, 200]);
const DOG: Label = ("dog", [250, 50, 350, 120]);
const BIRD: Label = ("bird", [10, 10, 60, 60]);

pub fn proposing(folder: &Folder, detections: &[(usize, Label, f64)]) -> Window {
    let records: Vec<_> =
        detections.iter().map(|&(image, label, score)| with(record(image, label), "score", score)).collect();
    let path = folder.home().join("results.json");
    std::fs::write(&path, serde_json::to_string(&records).unwrap()).unwrap();
    let mut window = Window::new(Launch { predictions: Some(path), ..folder.launch() });
    window.press("Label").actions = 0;
    window
}

#[test]
fn one_action_accepts_all_proposals_and_none_repeats_a_label() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let (near_cat, dog_on_cat) = (("cat", [110, 110, 210, 210]), ("dog", [102, 100, 200, 200]));
    let unsure = ("cat", [300, 200, 350, 250]);
    let mut window = proposing(
        &folder,
        &[(0, near_cat, 0.9), (0, dog_on_cat, 0.9), (0, DOG, 0.8), (0, BIRD, 0.7), (0, unsure, 0.2)],
    );
    assert_eq!(window.labels(), [CAT], "proposals are not labels");
    window.key(Key::Enter);
    assert_eq!((window.actions, window.labels()), (1, vec![CAT, DOG, BIRD]));
    assert_eq!(window.key(Key::Enter).ctrl(Key::Z).labels(), [CAT]);
}

#[test]
fn a_click_accepts_or_rejects_one_and_a_drag_corrects_one() {
    let folder = Folder::labelled([&[], &[]]);
    let low = ("cat", [250, 200, 350, 280]);
    let mut window = proposing(&folder, &[CAT, DOG, BIRD, low].map(|label| (0, label, 0.9)));
    window.click((300, 80)).right_click((30, 30)).drag((200, 150), (220, 150)).drag((252, 203), (360, 290));
    let expected = [DOG, ("cat", [100, 100, 220, 200]), ("cat", [252, 203, 360, 290])];
    assert_eq!((window.actions, window.labels()), (4, expected.into()));
    assert_eq!(window.key(Key::Enter).labels(), expected, "nothing is left to accept");
}

#[test]
fn a_box_drawn_over_a_proposal_takes_its_class_unless_ctrl_is_held() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, DOG, 0.9)]);
    assert_eq!(window.drag((240, 40), (355, 125)).labels(), [("dog", [240, 40, 355, 125])]);
    assert_eq!(window.ctrl(Key::Z).click((240, 40)).click((355, 125)).labels(), [("dog", [240, 40, 355, 125])]);
    assert_eq!(window.ctrl(Key::Z).drag((350, 120), (245, 45)).labels(), [("dog", [245, 45, 350, 120])]);
    window.ctrl(Key::Z).gesture((240, 40), (355, 125), egui::PointerButton::Primary, egui::Modifiers::COMMAND);
    assert_eq!(window.labels(), [("cat", [240, 40, 355, 125])]);
    assert_eq!(window.ctrl(Key::Z).drag((270, 70), (300, 100)).labels(), [("cat", [270, 70, 300, 100])]);
}

#[test]
fn a_class_that_has_just_been_picked_is_that_of_the_next_box_even_over_a_proposal() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, DOG, 0.9)]);
    assert_eq!(window.key(Key::Num3).drag((240, 40), (355, 125)).labels(), [("bird", [240, 40, 355, 125])]);
    window.ctrl(Key::Z).key(Key::Num3).drag((350, 120), (245, 45));
    assert_eq!(window.labels(), [("bird", [245, 45, 350, 120])]);
    assert_eq!(window.ctrl(Key::Z).drag((240, 40), (355, 125)).labels()[0].0, "dog", "the pick is used up");
    window.ctrl(Key::Z).key(Key::Num3).key(Key::D).key(Key::A);
    assert_eq!(window.drag((240, 40), (355, 125)).labels()[0].0, "dog", "it was for another visit");
}

#[test]
fn dragging_a_proposals_corner_accepts_it_with_that_corner_moved() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, DOG, 0.9)]);
    let drags = [
        ((350, 120), (370, 150), [250, 50, 370, 150]),
        ((250, 50), (270, 60), [270, 60, 350, 120]),
        ((352, 49), (340, 30), [250, 30, 340, 120]),
        ((250, 120), (100, 280), [100, 50, 350, 280]),
    ];
    for tool in [Key::W, Key::V] {
        for (from, to, expected) in drags {
            assert_eq!(window.key(tool).drag(from, to).labels(), [("dog", expected)]);
            assert!(!window.shows("Accept the proposals"));
            assert!(window.ctrl(Key::Z).labels().is_empty() && window.shows("Accept the proposals"));
        }
    }
}

#[test]
fn an_accepted_proposal_joins_the_loose_landmarks_inside_it() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9)]);
    window.key(Key::P).click((150, 150)).key(Key::Enter);
    assert_eq!((window.labels(), window.objects()[0].landmarks.len()), (vec![CAT], 1));
}

#[test]
fn an_image_stays_unfinished_through_a_reopening_until_its_last_proposal_is_dealt_with() {
    let (folder, detections) = (Folder::labelled([&[], &[]]), [(0, CAT, 0.9), (0, DOG, 0.9)]);
    let mut window = proposing(&folder, &detections);
    window.click((150, 150));
    window.close();
    assert!(folder.read().images[0].is_unfinished());
    let mut window = proposing(&folder, &detections);
    assert!(window.key(Key::D).shows("Not trained on: 1 unfinished image"));
    window.key(Key::A).key(Key::X);
    window.close();
    assert!(folder.read().images[0].is_complete());
}

#[test]
fn an_unfinished_image_can_be_finished_without_the_model() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9), (0, DOG, 0.9)]);
    window.click((150, 150));
    window.close();
    assert!(folder.open().press("Nothing is missing").dataset().images[0].is_complete());
}

#[test]
fn mending_a_label_among_proposals_leaves_the_image_complete() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = proposing(&folder, &[(0, DOG, 0.9), (0, BIRD, 0.9)]);
    window.click((150, 150)).key(Key::ArrowRight).right_click((30, 30));
    assert!(window.dataset().images[0].is_complete());
}

#[test]
fn undo_brings_rejected_and_corrected_proposals_back() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9), (0, DOG, 0.9)]);
    window.drag((200, 150), (220, 150)).key(Key::X).key(Key::D).ctrl(Key::Z);
    assert!(window.current() == 0 && window.objects().len() == 1 && window.dataset().images[0].is_unfinished());
    assert_eq!(window.ctrl(Key::Z).key(Key::Enter).labels(), [CAT, DOG]);
}

#[test]
fn less_sure_proposals_are_shown_one_by_one_and_for_one_image() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.45), (0, DOG, 0.3), (1, CAT, 0.45)]);
    assert_eq!(window.key(Key::M).key(Key::Enter).labels(), [CAT]);
    assert!(window.key(Key::D).key(Key::Enter).labels().is_empty());
}

#[test]
fn accepting_across_the_dataset_is_one_step_and_leaves_doubtful_images_unlabelled() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9), (0, DOG, 0.85), (0, BIRD, 0.6), (1, DOG, 0.55)]);
    window.key(Key::E).key(Key::D).key(Key::E).key(Key::D).key(Key::U);
    assert_eq!(window.current(), 0, "its scores are in sum nearest to even odds");
    window.command("accept across");
    assert!(window.shows("2 proposals on 1 image"));
    window.press("Accept");
    assert_eq!(
        (labels_of(window.dataset(), 0), window.dataset().images[1].state),
        (vec![CAT, DOG], LabelState::Unlabelled)
    );
    assert_eq!(window.ctrl(Key::Z).dataset().labelled().count(), 0);
}

#[test]
fn the_least_score_settles_between_what_was_kept_and_what_was_not() {
    let place = |column: usize| Rect::from_xywh(column as f64 * 20.0, 0.0, 10.0, 10.0);
    let detections: Vec<_> = [0.9, 0.4, 0.3, 0.2, 0.15]
        .into_iter()
        .enumerate()
        .map(|(column, score)| Detection { score, rect: place(column), ..Detection::default() })
        .collect();
    let mut calibration = Calibration::default();
    for _ in 0..5 {
        calibration.learn(
            &detections,
            &Rect::new(0.0, 0.0, 200.0, 200.0),
            &[0, 1, 2].map(|column| Object::boxed(0, place(column))),
        );
    }
    assert_eq!(calibration.least_score(), 0.25);
}

#[test]
fn training_is_offered_after_five_images_and_leaves_the_open_one_out() {
    let folder = Folder::of_images(7);
    let mut window = folder.open();
    let settings =
        Settings { backbone: Backbone::None, budget: Budget::Steps(1), input_size: Some(64), ..Settings::default() };
    window.harness.state_mut().workspace.execute(WorkspaceCommand::SetTrainingSettings(settings));
    window.drag((100, 100), (200, 200)).write("cat").key(Key::Enter);
    for _ in 1..5 {
        assert!(!window.shows("Train and propose"));
        window.key(Key::D).key(Key::C);
    }
    window.key(Key::D).key(Key::C).press("Train and propose");
    let model = window.app().workspace.analysis().detector().unwrap().info();
    let was_learned = |image| model.was_trained_on(&window.dataset().image_path(image));
    assert!((0..5).any(was_learned) && !was_learned(5));
}

#[test]
fn a_predictions_file_has_nothing_to_resume() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9)]);
    window.harness.state_mut().execute(WorkspaceCommand::Resume);
    let source = window.app().workspace.analysis().main.predictor().unwrap();
    assert!(!source.is_detecting());
}

#[test]
fn a_model_that_has_seen_the_only_image_is_not_stopped() {
    let folder = Folder::of_images(1);
    let window = Window::new(Launch { model: Some("builtin".into()), ..folder.launch() });
    let source = window.app().workspace.analysis().main.predictor().unwrap();
    assert!(source.candidates(0).is_some() && !source.is_stopped());
}

#[test]
fn an_image_left_with_open_proposals_is_not_trained_on() {
    let folder = Folder::labelled([&[], &[CAT]]);
    let mut window = proposing(&folder, &[(0, CAT, 0.9), (0, DOG, 0.9)]);
    window.click((150, 150));
    window.close();
    let mut window = folder.open();
    let settings =
        Settings { backbone: Backbone::None, budget: Budget::Steps(1), input_size: Some(64), ..Settings::default() };
    window.harness.state_mut().execute(WorkspaceCommand::SetTrainingSettings(settings));
    window.harness.state_mut().execute(WorkspaceCommand::StartTraining);
    window.settle();
    let training = window.app().workspace.training();
    let was_learned =
        |image| training.model().unwrap().detector.info().was_trained_on(&window.dataset().image_path(image));
    assert_eq!([0, 1].map(was_learned), [false, true]);
}

/// Labels three images with a cat, and trains on them.
fn trained(folder: &Folder) -> Window {
    let mut window = folder.open();
    window.drag((100, 100), (200, 200)).write("cat").key(Key::Enter).key(Key::D).key(Key::C).key(Key::D).key(Key::C);
    let settings =
        Settings { backbone: Backbone::None, budget: Budget::Steps(1), input_size: Some(64), ..Settings::default() };
    window.harness.state_mut().execute(WorkspaceCommand::SetTrainingSettings(settings));
    window.harness.state_mut().execute(WorkspaceCommand::StartTraining);
    window.settle();
    window
}

#[test]
fn the_stored_model_follows_a_rename_and_its_undoing() {
    let folder = Folder::of_images(3);
    let names_on_reopening =
        || folder.open().app().workspace.analysis().main.predictor().unwrap().pairing().names().to_vec();
    let mut window = trained(&folder);
    window.class_menu("cat", "Rename…").write("lynx").key(Key::Enter);
    window.class_menu("lynx", "Rename…").write("puma").key(Key::Enter).ctrl(Key::Z);
    assert_eq!(window.app().workspace.training().model().unwrap().detector.info().classes[0].name, "lynx");
    window.close();
    assert_eq!(names_on_reopening(), ["lynx"]);
}

#[test]
fn accepting_across_the_dataset_follows_a_model_that_training_has_replaced() {
    let folder = Folder::of_images(9);
    let mut window = trained(&folder);
    window.command("accept across");
    let file = ModelSource::File(folder.data().join(".lookonce/model.safetensors"));
    window
        .harness
        .state_mut()
        .execute(WorkspaceCommand::UseTrained(Detector::load(&file, &Default::default()).unwrap().into(), false));
    window.settle();
    assert!(window.app().workspace.analysis().main.predictor().unwrap().candidates(8).is_some());
}

#[test]
fn the_click_that_closes_a_menu_accepts_nothing() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = proposing(&folder, &[(0, BIRD, 0.9)]);
    assert_eq!(window.right_click((150, 150)).click((30, 30)).labels(), [CAT]);
    assert_eq!(window.click((30, 30)).labels(), [CAT, BIRD]);
}

#[test]
fn a_proposal_that_clips_the_box_just_drawn_goes_away_and_leaves_the_image_finished() {
    let folder = Folder::labelled([&[], &[]]);
    for clipped in [("cat", [100, 100, 200, 135]), ("dog", [100, 100, 200, 160])] {
        let mut window = proposing(&folder, &[(0, clipped, 0.9)]);
        window.gesture((99, 90), (200, 200), egui::PointerButton::Primary, egui::Modifiers::COMMAND);
        assert!(window.dataset().images[0].is_complete() && !window.shows("Accept the proposals"));
        window.ctrl(Key::Z);
        assert!(window.shows("Accept the proposals"));
    }
}
