//! What a newcomer meets: the sample, and the ways in.

use egui::Key;
use egui_kittest::kittest::Queryable;
use lookonce::ui::{Launch, Tab};
use lookonce::workspace::analysis::Subject;
use tempfile::tempdir;

use super::window::Window;
use super::write_pets;

impl Window {
    fn offers_ways(&self) -> bool {
        self.harness.query_all_by_label("Label my photos").next().is_some()
    }

    /// Answers the open folder dialog.
    fn choose_folder(&mut self, name: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(&path).unwrap();
        write_pets(&path, "dog");
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Text(path.display().to_string()));
        self.settle();
        self.harness.key_press(Key::Enter);
        self.settle();
        assert!(self.workspace().dataset().root.ends_with(name));
    }

    fn next_mistake(&mut self) -> Option<(usize, Subject)> {
        self.harness.key_press(Key::M);
        self.settle();
        self.analysis().attention.subject
    }
}

/// One test, since the model has to go through the whole sample each time that it opens.
#[test]
fn the_sample_has_mistakes_to_learn_from_and_each_way_in_leads_somewhere() {
    let folder = tempdir().unwrap();
    let mut window = Window::open(Launch::contained_in(folder.path()), folder);
    let results = window.analysis().main.results().unwrap();
    let map = results.board.average_precision(None).unwrap();
    assert!((0.75..0.85).contains(&map), "{map}");
    let pairs = (0..3).flat_map(|labelled| (0..3).map(move |predicted| (labelled, predicted)));
    let confused = pairs.filter(|&(a, b)| a != b && results.matrix.count(Some(a), Some(b)) > 0);
    assert!(confused.count() >= 2);

    window.click("Inspect a model");
    assert!(matches!(window.analysis().attention.subject, Some((0, _))), "the first scene has a mistake");
    let first = window.analysis().attention.subject;
    window.click("Its next mistake");
    assert!(window.analysis().attention.subject.is_some_and(|second| Some(second) != first));

    window.click("Learn how it works");
    assert_eq!(window.harness.state().tab, Tab::Learn);
    window.harness.state_mut().tab = Tab::Inspect;
    window.settle();

    window.click("The Help menu brings it back");
    assert!(!window.offers_ways());
    window.click("Help");
    window.click("Start here");

    window.click("Inspect a model");
    window.click("Use my own photos");
    window.choose_folder("inspected");
    window.assert_shows("No model yet");
    assert!(!window.offers_ways());

    window.click("Help");
    window.click("Start here");
    window.click("Label my photos");
    window.choose_folder("labelled");
    assert_eq!(window.harness.state().tab, Tab::Label);
    window.click("File");
    window.click("Open the sample scenes");
    assert!(window.workspace().shows_samples() && !window.offers_ways(), "it is not offered to one who has begun");
}

#[test]
fn the_next_mistake_goes_through_false_boxes_and_misses_and_passes_over_a_flawless_image() {
    let mut window = Window::with_pets();
    window.harness.key_press(Key::D);
    window.settle();
    let false_cat = window.next_mistake();
    assert!(matches!(false_cat, Some((0, Subject::Candidate(0, rect))) if rect.x1 == 280.0), "{false_cat:?}");
    assert_eq!(window.next_mistake(), Some((0, Subject::Label(1))));
    assert_eq!(window.next_mistake(), Some((0, Subject::Label(2))));
    assert_eq!(window.next_mistake(), false_cat);
}
