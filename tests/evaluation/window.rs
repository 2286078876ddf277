use egui::accesskit::Role;
use egui::{Key, Pos2, pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use lookonce::formats::BoxLayout;
use lookonce::geometry::Point;
use lookonce::ui::tab::Tab;
use lookonce::ui::{App, Launch};
use lookonce::workspace::analysis::Side;
use lookonce::workspace::analysis::{Analysis, LoadRequest};
use lookonce::workspace::{Workspace, WorkspaceCommand};

use crate::shown::{Shown, show};
use tempfile::{TempDir, tempdir};

use super::background::{load_model, set_nms};
use super::street::write_street;
use super::{write_model, write_pets};

pub struct Window {
    pub harness: Harness<'static, Shown>,
    pub folder: TempDir,
}

impl Window {
    /// The pets with their raw predictions, under the default NMS.
    pub fn with_pets() -> Self {
        let folder = tempdir().unwrap();
        let (truth, predictions) = write_pets(folder.path(), "dog");
        let launch =
            Launch { dataset: Some(truth), predictions: Some(predictions), ..Launch::contained_in(folder.path()) };
        let mut window = Self::open(launch, folder);
        set_nms(window.workspace(), |nms| nms.set_tolerance(None, 0.45));
        window.settle();
        window
    }

    pub fn with_street() -> Self {
        let folder = tempdir().unwrap();
        let (dataset, predictions) = (Some(write_street(folder.path())), Some(folder.path().join("first.json")));
        Self::open(Launch { dataset, predictions, ..Launch::contained_in(folder.path()) }, folder)
    }

    pub fn open(launch: Launch, folder: TempDir) -> Self {
        let harness = show(Harness::builder(), launch);
        let mut window = Self { harness, folder };
        window.settle();
        window
    }

    pub fn run(&mut self, command: WorkspaceCommand) {
        self.workspace().execute(command);
        self.settle();
    }

    pub fn undo(&mut self) {
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Z);
        self.settle();
    }

    pub fn settle(&mut self) {
        App::settle(|| {
            self.harness.step();
            self.harness.state().is_idle()
        });
    }

    pub fn workspace(&mut self) -> &mut Workspace {
        &mut self.harness.state_mut().workspace
    }

    pub fn analysis(&self) -> &Analysis {
        self.harness.state().workspace.analysis()
    }

    pub fn click(&mut self, label: &str) {
        self.harness.get_all_by_label_contains(label).next().unwrap().click();
        self.settle();
    }

    fn drag(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        self.harness.step();
        self.harness.hover_at(to);
        self.harness.step();
        self.harness.drop_at(to);
        self.settle();
    }

    pub fn click_at(&mut self, position: Pos2) {
        self.harness.hover_at(position);
        self.harness.drag_at(position);
        self.harness.drop_at(position);
        self.settle();
    }

    fn click_image(&mut self, x: f64, y: f64) {
        let point = self.harness.state().parts.canvas.screen_from_image().unwrap().point(Point::new(x, y));
        self.click_at(pos2(point.x as f32, point.y as f32));
    }

    pub fn within(&self, label: &str, share: [f32; 2]) -> Pos2 {
        self.harness.get_by_label(label).rect().lerp_inside(share)
    }

    #[track_caller]
    pub fn assert_shows(&self, text: &str) {
        assert!(self.harness.query_all_by_label_contains(text).next().is_some(), "no \"{text}\" in the window");
    }
}

#[test]
fn two_clicks_lead_from_a_missed_object_to_its_suppressor_and_bring_it_back() {
    let mut window = Window::with_pets();
    window.click_image(80.0, 100.0);
    window.assert_shows("cat 0.90 suppressed it: they overlap by 0.60");
    window.assert_shows("gives +1 TP and +0 FP, and mAP50 goes from 0.500 to 0.750");
    window.click("Bring it back: NMS IoU 0.60");
    window.assert_shows("Label cat: found");
    assert_eq!(window.analysis().main.results().unwrap().board.mean_average_precision(), Some(0.75));
    window.undo();
    window.assert_shows("Label cat: suppressed");
}

#[test]
fn the_first_view_has_both_plots_inside_a_small_window() {
    let window = Window::with_pets();
    for plot in ["Precision and recall plot", "Confusion matrix plot", "Canvas"] {
        let rect = window.harness.get_by_label(plot).rect();
        assert!(rect.height() > 60.0 && rect.bottom() < 700.0 && rect.right() <= 1280.0, "{plot}: {rect}");
    }
}

#[test]
fn dragging_the_operating_point_sets_the_confidence() {
    let mut window = Window::with_pets();
    let plot = "Precision and recall plot";
    window.drag(window.within(plot, [0.5, 0.3]), window.within(plot, [0.2, 0.3]));
    assert_eq!(window.analysis().settings.confidence, 0.9);
    assert_eq!(window.analysis().main.results().unwrap().totals.true_positives, 1);
}

#[test]
fn a_matrix_cell_opens_its_crops_and_a_crop_opens_its_label() {
    let mut window = Window::with_pets();
    window.click_at(window.within("Confusion matrix plot", [0.15, 0.5]));
    window.assert_shows("Labelled dog, predicted cat");
    window.click("dog → cat 0.60 in 1.png");
    assert_eq!(window.harness.state().tab, Tab::Label);
    window.harness.key_press(Key::Delete);
    window.settle();
    let classes: Vec<_> =
        window.harness.state().workspace.dataset().images[0].objects.iter().map(|object| object.class).collect();
    assert_eq!(classes, [0, 0]);
}

#[test]
fn a_plot_offers_to_be_saved_and_a_point_of_the_curve_opens_its_crops() {
    let mut window = Window::with_pets();
    for plot in ["Precision and recall plot", "Confusion matrix plot", "Canvas"] {
        window.harness.get_by_label(plot).click_secondary();
        window.settle();
        window.assert_shows("Save as a picture");
        window.harness.key_press(Key::Escape);
        window.settle();
    }
    window.click_at(window.within("Precision and recall plot", [0.2, 0.3]));
    window.assert_shows("Scores from 0.90 down");
}

#[test]
fn the_stepper_tells_each_decision() {
    let mut window = Window::with_pets();
    window.harness.get_by_role_and_label(Role::Button, "NMS").click();
    window.settle();
    window.assert_shows("Lost objects 1");
    for told in
        ["Start with the 3 candidates", "Keep cat 0.90", "Drop 1 box", "Keep cat 0.60", "No box", "Done: 2 of 3"]
    {
        window.click("Next step");
        window.assert_shows(told);
    }
}

#[test]
fn pinned_settings_are_compared_with_the_present_ones() {
    let mut window = Window::with_pets();
    window.harness.get_by_role_and_label(Role::Button, "NMS").click();
    window.settle();
    window.click("Pin these settings");
    set_nms(window.workspace(), |nms| nms.iou = 0.7);
    window.settle();
    window.assert_shows("Pinned: Greedy, IoU 0.45 · mAP50 0.500 · 0 boxes");
    window.assert_shows("Now: Greedy, IoU 0.70 · mAP50 0.750 · 1 box");
}

#[test]
fn the_best_threshold_is_offered_and_applied() {
    let mut window = Window::with_pets();
    window.click("Best thresholds");
    window.click("Apply the best AP");
    assert_eq!(window.analysis().settings.nms.iou, 0.6);
}

#[test]
fn every_page_shows_a_model_beside_predictions() {
    let mut window = Window::with_pets();
    let (model, predictions) = (write_model(window.folder.path()), window.folder.path().join("found.json"));
    load_model(window.workspace(), Side::Main, model);
    window
        .workspace()
        .execute(WorkspaceCommand::Load(Side::Compared, LoadRequest::Predictions(predictions, BoxLayout::default())));
    window.settle();
    window.click_image(320.0, 60.0);
    window.assert_shows("Its place: 2×2 grid, column 2, row 2, anchor 1");
    window.click("no partner");
    window.assert_shows("model has no class for dog");
    window.harness.key_press(Key::Escape);
    window.harness.state_mut().tab = Tab::Evaluate;
    window.settle();
    for (page, shown) in [
        ("Curves", "found.json: mAP50 0.750"),
        ("Classes", "Missed: dog"),
        ("Confusion", "Confusion matrix plot"),
        ("Thresholds", "Best mAP"),
        ("Errors", "The lower bar of each pair is found.json"),
        ("Slices", "Score only large objects"),
        ("Suspect labels", "Labels worth a second look"),
    ] {
        window.harness.get_by_role_and_label(Role::Button, page).click();
        window.settle();
        window.assert_shows(shown);
    }
}

#[test]
fn a_model_is_opened_by_typing_and_corrected_without_scrolling() {
    let mut window = Window::with_pets();
    window.harness.state_mut().tab = Tab::Label;
    window.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::M);
    window.settle();
    let path = write_model(window.folder.path());
    window.harness.event(egui::Event::Text(path.display().to_string()));
    window.settle();
    window.harness.key_press(Key::Enter);
    window.settle();
    window.assert_shows("Loaded model. Inspect shows its boxes");

    window.harness.state_mut().tab = Tab::Inspect;
    window.settle();
    window.click("Model settings");
    window.click("0 to 255");
    let [apply, close] = ["Apply", "Close"].map(|name| window.harness.get_by_role_and_label(Role::Button, name).rect());
    assert_eq!(apply.top(), close.top());
    window.click_at(apply.center());
    assert_eq!(window.analysis().detector().unwrap().info().input.scale, 1.0);
    window.click("Reset");
    assert_eq!(window.analysis().detector().unwrap().info().input.scale, 1.0 / 255.0);
}

#[test]
fn a_confused_pair_opens_its_crops_and_a_suspect_is_corrected_in_one_click() {
    let mut window = Window::with_pets();
    window.click("Evaluate");
    window.click("Confusion");
    window.click("dog → cat");
    window.assert_shows("Labelled dog, predicted cat");
    window.click("Suspect labels");
    window.click("Relabel it as cat");
    window.assert_shows("Did “Relabel dog as cat” on 1.png");
    let class = |window: &Window| window.harness.state().workspace.dataset().images[0].objects[2].class;
    assert_eq!((class(&window), window.harness.state().tab), (0, Tab::Evaluate));
    window.undo();
    assert_eq!(class(&window), 1);
}

#[test]
fn an_overlap_just_over_the_threshold_is_not_rounded_onto_it() {
    let mut window = Window::with_pets();
    set_nms(window.workspace(), |nms| nms.iou = 0.599);
    window.settle();
    window.click_image(80.0, 100.0);
    window.assert_shows("they overlap by 0.600, over the NMS threshold of 0.599");
}

#[test]
fn a_false_positive_says_why_its_nearest_label_will_not_do() {
    let mut window = Window::with_pets();
    window.click("Boxes");
    window.click("cat 0.60: False positive");
    window.assert_shows("a label of dog with IoU 1.00, which is another class");
}

#[test]
fn a_double_click_on_a_suspects_tick_stays_among_the_suspects() {
    let mut window = Window::with_pets();
    window.click("Evaluate");
    window.click("Suspect labels");
    let pos = window.harness.get_by_label("Relabel it as cat").rect().center();
    window.harness.hover_at(pos);
    window.settle();
    let (button, modifiers) = (egui::PointerButton::Primary, egui::Modifiers::NONE);
    for _ in 0..2 {
        let click = [true, false].map(|pressed| egui::Event::PointerButton { pos, button, pressed, modifiers });
        window.harness.input_mut().events.extend(click);
        window.harness.step();
    }
    window.settle();
    window.assert_shows("Did “Relabel dog as cat”");
    assert_eq!(window.harness.state().tab, Tab::Evaluate);
}

#[test]
fn the_matrix_says_when_its_diagonal_is_not_the_true_positives() {
    let mut window = Window::with_pets();
    assert!(window.harness.query_by_label_contains("Diagonal").is_none());
    // The dog's IoU becomes 66.5/133.5, just under a half, and with VOC's extra pixel 67.5/134.5, just over.
    let workspace = &mut window.harness.state_mut().workspace;
    workspace.execute(WorkspaceCommand::Edit(lookonce::dataset::Edit::objects(
        "Move",
        workspace.dataset(),
        1,
        |objects| objects[0].rect = objects[0].rect.map(|rect| rect.translated(33.5, 0.0)),
    )));
    window.settle();
    window.assert_shows("Diagonal 1, TP 2");
}
