//! A window on a lesson, with a small dataset open behind it.

use eframe::App as _;
use egui::{Event, Key, Modifiers, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable, by};
use lookonce::support::write_atomically;
use lookonce::ui::{App, Launch, Tab};

use crate::shown::{Shown, show};
use serde_json::json;
use tempfile::TempDir;

pub const CAT: u32 = 1;
pub const DOG: u32 = 2;

/// Image, class and top left corner. The two images are 400×300, and every box is 100×100.
const LABELS: [(u32, u32, [u32; 2]); 5] =
    [(1, CAT, [20, 20]), (1, CAT, [70, 20]), (1, DOG, [250, 150]), (2, CAT, [50, 50]), (2, CAT, [250, 50])];

/// As a label, with a score.
pub type Prediction = (u32, u32, [u32; 2], f64);

pub struct Classroom {
    pub harness: Harness<'static, Shown>,
    pub folder: TempDir,
}

impl Classroom {
    /// The lesson on the sample.
    pub fn open(lesson: usize) -> Self {
        Self::launch(lesson, &[])
    }

    /// The lesson on the cats and the dog.
    pub fn on_dataset(lesson: usize, predictions: &[Prediction]) -> Self {
        let mut room = Self::launch(lesson, predictions);
        room.click("My images");
        room
    }

    fn launch(lesson: usize, predictions: &[Prediction]) -> Self {
        let folder = TempDir::new().unwrap();
        let (labels, results) = (folder.path().join("pets/annotations.json"), folder.path().join("results.json"));
        let images = [1, 2].map(|id| {
            lookonce::imaging::save(&image::RgbImage::new(400, 300), &folder.path().join(format!("pets/{id}.png")))
                .unwrap();
            json!({"id": id, "file_name": format!("{id}.png"), "width": 400, "height": 300})
        });
        let annotations: Vec<_> = (1..).zip(LABELS).map(|(id, (image, class, [x, y]))| json!({"id": id, "image_id": image, "category_id": class, "bbox": [x, y, 100, 100]})).collect();
        // A crowd is larger than any object, and must not be taken for one.
        let crowd = json!({"id": 99, "image_id": 1, "category_id": DOG, "bbox": [0, 260, 400, 40], "iscrowd": 1});
        let annotations = [annotations, vec![crowd]].concat();
        let categories = json!([{"id": CAT, "name": "cat"}, {"id": DOG, "name": "dog"}]);
        std::fs::write(
            &labels,
            json!({"images": images, "annotations": annotations, "categories": categories}).to_string(),
        )
        .unwrap();
        let rows = predictions.iter().map(|(image, class, [x, y], score)| json!({"image_id": image, "category_id": class, "bbox": [x, y, 100, 100], "score": score}));
        std::fs::write(&results, json!(rows.collect::<Vec<_>>()).to_string()).unwrap();

        let launch = Launch {
            dataset: Some(labels),
            predictions: (!predictions.is_empty()).then_some(results),
            lesson: Some(lesson),
            ..Launch::contained_in(folder.path())
        };
        Self::start(folder, launch)
    }

    /// The Learn tab as it comes back with this settings file.
    pub fn with_settings(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let launch = Launch { dataset: Some(folder.path().to_owned()), ..Launch::contained_in(folder.path()) };
        write_atomically(&launch.settings_folder.join("settings.json"), settings.as_bytes()).unwrap();
        let mut room = Self::start(folder, launch);
        room.harness.state_mut().tab = Tab::Learn;
        room.settle();
        room
    }

    fn start(folder: TempDir, launch: Launch) -> Self {
        let harness = show(Harness::builder(), launch);
        let mut room = Self { harness, folder };
        room.settle();
        room
    }

    /// Closes the window, and returns the settings file that it leaves.
    pub fn close(mut self) -> String {
        self.harness.state_mut().on_exit(None);
        std::fs::read_to_string(Launch::contained_in(self.folder.path()).settings_folder.join("settings.json")).unwrap()
    }

    pub fn settle(&mut self) {
        App::settle(|| {
            self.harness.step();
            self.harness.state().is_idle()
        });
    }

    /// Everything that a screen reader would find.
    pub fn texts(&self) -> Vec<String> {
        let nodes = self.harness.query_all(by().predicate(|_| true));
        nodes.filter_map(|node| node.accesskit_node().label().or(node.value())).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        assert!(self.shows(text), "{text:?} is not among {:#?}", self.texts());
    }

    /// The decimal numbers that follow `start` in the text that has it.
    #[track_caller]
    pub fn numbers_after(&self, start: &str) -> Vec<f64> {
        self.expect(start);
        let rest = self.texts().iter().find_map(|text| Some(text.split_once(start)?.1.to_owned())).unwrap();
        let rest = rest.replace(", ", " ").replace(',', "");
        rest.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(|number| number.parse().ok()).collect()
    }

    /// Clicks without waiting for the work that it starts.
    pub fn press(&mut self, name: &str) {
        let is_named = |label: String| label == name || label.ends_with(&format!("  {name}"));
        self.harness.get_all(by().predicate(|node| node.label().is_some_and(is_named))).last().unwrap().click();
        self.harness.run_steps(2);
    }

    pub fn click(&mut self, name: &str) {
        self.press(name);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.harness.key_press(key);
        self.settle();
    }

    /// Presses a clicker's forward button.
    pub fn next(&mut self, times: usize) {
        for _ in 0..times {
            self.key(Key::PageDown);
        }
    }

    pub fn written(&self, field: &str) -> String {
        self.harness.get_by_role_and_label(Role::TextInput, field).value().unwrap()
    }

    pub fn write(&mut self, field: &str, text: &str) {
        self.harness.get_by_role_and_label(Role::TextInput, field).click();
        self.settle();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.to_owned()));
        self.settle();
    }

    pub fn set(&mut self, slider: &str, value: f64) {
        self.harness.get_by_role_and_label(Role::Slider, slider).set_value_accesskit(value);
        self.settle();
    }

    /// Where a pixel is on screen, counted from the corner of a picture that shows `width` pixels across.
    pub fn place(&self, width: f32, (x, y): (f32, f32)) -> Pos2 {
        let frame = self.harness.get_by_label("picture").rect();
        frame.min + vec2(x, y) * frame.width() / width
    }

    pub fn drag_by(&mut self, name: &str, width: f32, pixels: (f32, f32)) {
        let from = self.harness.get_by_label(name).rect().center();
        self.drag(from, from + (self.place(width, pixels) - self.place(width, (0.0, 0.0))));
    }

    pub fn drag_to(&mut self, name: &str, width: f32, pixel: (f32, f32)) {
        self.drag(self.harness.get_by_label(name).rect().center(), self.place(width, pixel));
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        self.harness.hover_at(to);
        self.harness.drop_at(to);
        self.settle();
    }
}
