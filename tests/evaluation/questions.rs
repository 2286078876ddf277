//! The questions that follow a score, asked in the window.

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use lookonce::eval::{Case, ConfusionMatrix, Protocol, Rules, Scoreboard};
use lookonce::formats::BoxLayout;
use lookonce::ui::Launch;
use lookonce::ui::plots::matrix::{Matrix, Picked};
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::analysis::{Finding, LoadRequest, Query, Side, Topic};

use super::background::set_nms;
use super::command_line::lookonce;
use super::window::Window;
use super::{guess, label};

impl Window {
    fn press(&mut self, name: &str) {
        self.harness.get_by_role_and_label(egui::Role::Button, name).click();
        self.settle();
    }

    /// The size of the gallery that is open, or of the suspects.
    fn exhibits(&self) -> usize {
        let query = self.analysis().attention.query.clone().unwrap_or(Query::Suspects);
        let study = self.analysis().study(&Topic::Gallery(query), self.analysis().main.results().unwrap());
        let Some(Finding::Gallery(gallery)) = study.current() else { panic!("no gallery") };
        gallery.total
    }

    fn listed(&mut self) -> Vec<usize> {
        let mut listed = Vec::new();
        self.harness.key_press(egui::Key::Home);
        self.settle();
        while listed.last() != self.workspace().current().as_ref() {
            listed.extend(self.workspace().current());
            self.harness.key_press(egui::Key::D);
            self.settle();
        }
        listed
    }
}

#[test]
fn the_list_is_filtered_and_sorted_by_the_counts() {
    let mut window = Window::with_street();
    let second = LoadRequest::Predictions(window.folder.path().join("second.json"), BoxLayout::default());
    window.run(WorkspaceCommand::Load(Side::Compared, second));
    let sides = [window.analysis().main.results().unwrap(), window.analysis().baseline().unwrap().1];
    let [own, other] = sides.map(|results| Vec::from_iter(results.by_image.iter().flatten().copied()));
    window.press("Filter the images");
    window.press("Where the second wins");
    window.press("Filter the images");
    window.click("Sort");
    window.press("Most FP first");
    let mut expected = Vec::from_iter((0..24).filter(|image| other[*image].mistakes() < own[*image].mistakes()));
    expected.sort_by_key(|image| std::cmp::Reverse(own[*image].false_positives));
    window.run(WorkspaceCommand::GoTo(expected[0]));
    assert!(expected.len() > 2);
    assert_eq!(window.listed(), expected);
    window.assert_shows(&format!("{} FP", own[expected[0]].false_positives));
}

#[test]
fn misses_errors_and_sizes_open_their_boxes_for_the_chosen_class() {
    let mut window = Window::with_street();
    window.click("Evaluate");
    window.click("AP medium: show its objects");
    window.assert_shows("The medium objects, worst first");
    let medium = window.exhibits();
    window.press("Slices");
    window.press("Score only medium objects");
    assert_eq!(window.analysis().main.results().unwrap().totals.labels(), medium);
    window.click("Remove the filter Only medium objects");

    window.press("Errors");
    let mut sizes = |name: &str| {
        window.press(name);
        ["Duplicate", "Missed, no candidate"].map(|row| {
            window.click(row);
            window.exhibits()
        })
    };
    let [all, car, stop, dog] = ["All classes", "car", "bus stop", "dog"].map(&mut sizes);
    assert_eq!([0, 1].map(|row| car[row] + stop[row] + dog[row]), all);
    window.assert_shows(&format!("Missed, no candidate: {}", dog[1]));
    window.assert_shows("Missed, no candidate: dog");
}

#[test]
fn a_wanted_recall_becomes_each_classs_confidence_and_can_be_undone() {
    let mut window = Window::with_street();
    // Its labels and predictions both have outlines.
    assert_eq!(window.analysis().settings.rules.protocol, Protocol::CocoMasks);
    window.run(WorkspaceCommand::SetRules(Rules::default()));
    window.click("Evaluate");
    window.press("Thresholds");
    window.press("Each class");
    window.run(WorkspaceCommand::AimFor(lookonce::eval::operating::Aim::Recall(0.5)));
    // The dogs' confidence falls far short on the images that it was not found on.
    window.press("Apply to 2 classes");
    let results = window.analysis().main.results().unwrap().clone();
    for class in 0..2 {
        let confidence = results.settings.class_confidence[&class];
        let recall = |confidence: f64| results.board.counts([class], confidence).recall().unwrap();
        assert!(recall(confidence) >= 0.5 && recall(confidence + 0.021) < 0.5);
    }
    window.press("Give car the general thresholds");
    window.assert_shows("1 class with its own thresholds");
    window.undo();
    window.undo();
    assert!(window.analysis().settings.class_confidence.is_empty());
}

#[test]
fn the_best_general_threshold_keeps_the_classes_own_and_is_never_under_the_present_score() {
    let mut window = Window::with_pets();
    set_nms(window.workspace(), |nms| nms.class_iou = [(0, 0.63)].into());
    window.settle();
    window.click("Best thresholds");
    window.assert_shows("Best mAP50 here: 0.750 at NMS IoU 0.45");
    window.assert_shows("too few images");
    window.click_at(window.within("ap against nms", [0.2, 0.5]));
    let nms = &window.analysis().settings.nms;
    assert!(nms.iou < 0.3 && nms.class_iou == [(0, 0.63)].into());
}

#[test]
fn a_suspect_that_is_not_wrong_stays_dismissed_in_the_window_and_in_reports() {
    let mut window = Window::with_pets();
    window.click("Evaluate");
    window.click("Suspect labels");
    window.press("Not wrong");
    assert_eq!(window.exhibits(), 0);
    window.undo();
    assert_eq!(window.exhibits(), 1);
    window.press("Not wrong");

    let Window { harness, folder } = window;
    drop(harness);
    assert!(
        lookonce(folder.path(), &["eval", "annotations.json", "--predictions", "found.json", "--report", "out"])
            .status
            .success()
    );
    assert!(!std::fs::read_to_string(folder.path().join("out/report.html")).unwrap().contains("second look"));
    let launch =
        Launch { dataset: Some(folder.path().join("annotations.json")), ..Launch::contained_in(folder.path()) };
    let mut window = Window::open(launch, folder);
    window.click("Evaluate");
    window.click("Suspect labels");
    assert_eq!(window.exhibits(), 0);
    window.click("Bring back the 1 dismissed");
    assert_eq!(window.exhibits(), 1);
}

#[test]
fn folded_classes_that_are_taken_for_each_other_are_off_the_diagonal() {
    // Every class is found twice, but for the last two, which are taken for each other once.
    let places =
        (0..38).map(|at| (at / 2, at / 2)).chain([(19, 20), (20, 19)]).zip((0..).map(|at| 200.0 * f64::from(at)));
    let (objects, detections): (Vec<_>, Vec<_>) =
        places.map(|((own, taken), x)| (label(own, x), guess(taken, x, 0.9))).unzip();
    let board = Scoreboard::of(&[Case { objects: &objects, detections: &detections }], 21, &Rules::default());
    let (matrix, names) = (ConfusionMatrix::new(&board, 0.5), Vec::from_iter((0..21).map(|class| class.to_string())));
    let show = |ui: &mut egui::Ui, picked: &mut Option<Picked>| {
        *picked = Matrix::new(&matrix, &names).ui(ui, egui::vec2(87.0 + 6.0 * 22.0, 300.0)).or(picked.take());
    };
    let mut harness = Harness::new_ui_state(show, None);
    // Three classes, the others, their mix-ups and the background across; one row fewer down.
    for (column, text, is_right) in
        [(3.5, "predicted rightly\n32,", true), (4.5, "taken for another of them\n2,", false)]
    {
        let place = harness.get_by_label("Confusion matrix plot").rect().lerp_inside([column / 6.0, 3.5 / 5.0]);
        harness.hover_at(place);
        harness.run_steps(3);
        harness.get_by_label_contains(text);
        harness.drag_at(place);
        harness.drop_at(place);
        harness.run_steps(3);
        assert!(matches!(harness.state(), Some(Picked::Folded { are_right, .. }) if *are_right == is_right));
    }
}

#[test]
fn two_that_are_compared_can_trade_places() {
    let mut window = Window::with_street();
    let second = LoadRequest::Predictions(window.folder.path().join("second.json"), BoxLayout::default());
    window.workspace().execute(WorkspaceCommand::Load(Side::Compared, second));
    window.settle();
    window.click("Evaluate");
    let scores = |window: &Window| {
        [&window.analysis().main, &window.analysis().compared]
            .map(|slot| slot.results().unwrap().board.mean_average_precision())
    };
    let [first, second] = scores(&window);
    window.click("Swap them");
    assert!(first != second && scores(&window) == [second, first], "{first:?} {second:?} {:?}", scores(&window));
}
