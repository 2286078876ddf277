//! A window on a temporary dataset, which counts the user's actions.

use std::fs;
use std::path::{Path, PathBuf};

use eframe::App as _;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use lookonce::dataset::{Dataset, Object};
use lookonce::formats;
use lookonce::geometry::Point;
use lookonce::ui::{App, Launch};

use crate::shown::{Shown, show};
use serde_json::{Value, json};
use tempfile::TempDir;

pub type At = (i32, i32);

/// A class's name and a box's corners.
pub type Label = (&'static str, [i32; 4]);

const CLASSES: [&str; 3] = ["cat", "dog", "bird"];

/// Images of 400×300 named `0.png` and so on, beside a home folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn of_images(count: u8) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.data()).unwrap();
        for index in 0..count {
            let pixels = image::RgbImage::from_pixel(400, 300, image::Rgb([index, 90, 90]));
            pixels.save(folder.data().join(format!("{index}.png"))).unwrap();
        }
        folder
    }

    /// Three images in COCO, of which the first two have these labels and the last is unlabelled.
    pub fn labelled(labels: [&[Label]; 2]) -> Self {
        let folder = Self::of_images(3);
        let images = [0, 1].map(|id| json!({"id": id, "file_name": format!("{id}.png"), "width": 400, "height": 300}));
        let categories: Vec<_> = CLASSES.iter().zip(1..).map(|(name, id)| json!({"id": id, "name": name})).collect();
        let records = (0..2).flat_map(|image| labels[image].iter().map(move |&label| record(image, label)));
        let annotations: Vec<_> = records.zip(1..).map(|(record, id)| with(record, "id", id)).collect();
        let document = json!({"images": images, "categories": categories, "annotations": annotations});
        fs::write(folder.data().join("annotations.json"), document.to_string()).unwrap();
        folder
    }

    pub fn home(&self) -> &Path {
        self.0.path()
    }

    pub fn data(&self) -> PathBuf {
        self.home().join("data")
    }

    pub fn launch(&self) -> Launch {
        Launch { dataset: Some(self.data()), ..Launch::contained_in(self.home()) }
    }

    pub fn open(&self) -> Window {
        Window::new(self.launch())
    }

    /// The dataset as another program would now find it.
    pub fn read(&self) -> Dataset {
        formats::open(&self.data(), &Default::default(), &Default::default()).unwrap().dataset
    }
}

pub fn record(image: usize, (class, [x1, y1, x2, y2]): Label) -> Value {
    let category = CLASSES.iter().position(|name| *name == class).unwrap() + 1;
    json!({"image_id": image, "category_id": category, "bbox": [x1, y1, x2 - x1, y2 - y1]})
}

pub fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

pub fn labels_of(dataset: &Dataset, image: usize) -> Vec<(&str, [i32; 4])> {
    let label = |object: &Object| {
        let rect = object.bounds().unwrap();
        (dataset.classes[object.class].name.as_str(), [rect.x1, rect.y1, rect.x2, rect.y2].map(|at| at.round() as i32))
    };
    dataset.images[image].objects.iter().map(label).collect()
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub struct Window {
    pub harness: Harness<'static, Shown>,
    /// Clicks, drags and key presses so far.
    pub actions: usize,
}

impl Window {
    pub fn new(launch: Launch) -> Self {
        let builder = Harness::builder();
        let mut window = Self { harness: show(builder, launch), actions: 0 };
        window.settle();
        window
    }

    pub fn settle(&mut self) {
        App::settle(|| {
            self.harness.step();
            self.harness.state().is_idle()
        });
    }

    fn acted(&mut self) -> &mut Self {
        self.actions += 1;
        self.settle();
        self
    }

    pub fn app(&self) -> &App {
        self.harness.state()
    }

    pub fn dataset(&self) -> &Dataset {
        self.app().workspace.dataset()
    }

    pub fn current(&self) -> usize {
        self.app().workspace.current().unwrap()
    }

    pub fn objects(&self) -> &[Object] {
        &self.dataset().images[self.current()].objects
    }

    pub fn labels(&self) -> Vec<(&str, [i32; 4])> {
        labels_of(self.dataset(), self.current())
    }

    pub fn class_names(&self) -> Vec<&str> {
        self.dataset().classes.iter().map(|class| class.name.as_str()).collect()
    }

    pub fn messages(&self) -> String {
        self.app().workspace.messages().current().into_iter().map(|message| message.text).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    pub fn on_screen(&self, (x, y): At) -> Pos2 {
        let point = self.app().parts.canvas.screen_from_image().unwrap().point(Point::new(x.into(), y.into()));
        pos2(point.x as f32, point.y as f32)
    }

    /// Presses a button at one pixel of the image and lets go at another.
    pub fn gesture(&mut self, from: At, to: At, button: PointerButton, modifiers: Modifiers) -> &mut Self {
        self.harness.event(Event::ModifiersChanged(modifiers));
        for (pos, pressed) in [(self.on_screen(from), true), (self.on_screen(to), false)] {
            self.harness.hover_at(pos);
            self.harness.event(Event::PointerButton { pos, button, pressed, modifiers });
        }
        self.harness.event(Event::ModifiersChanged(Modifiers::NONE));
        self.acted()
    }

    pub fn drag(&mut self, from: At, to: At) -> &mut Self {
        self.gesture(from, to, PointerButton::Primary, Modifiers::NONE)
    }

    pub fn click(&mut self, at: At) -> &mut Self {
        self.drag(at, at)
    }

    pub fn shift_click(&mut self, at: At) -> &mut Self {
        self.gesture(at, at, PointerButton::Primary, Modifiers::SHIFT)
    }

    pub fn right_click(&mut self, at: At) -> &mut Self {
        self.gesture(at, at, PointerButton::Secondary, Modifiers::NONE)
    }

    pub fn key(&mut self, key: Key) -> &mut Self {
        self.keys(Modifiers::NONE, key)
    }

    pub fn ctrl(&mut self, key: Key) -> &mut Self {
        self.keys(Modifiers::COMMAND, key)
    }

    pub fn keys(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.harness.key_press_modifiers(modifiers, key);
        self.acted()
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.harness.event(Event::Text(text.into()));
        self.acted()
    }

    pub fn drop_files(&mut self, paths: &[PathBuf]) -> &mut Self {
        for path in paths {
            self.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path.clone())));
        }
        self.acted()
    }

    /// Clicks the control that has this name.
    pub fn press(&mut self, name: &str) -> &mut Self {
        self.harness
            .get_all_by_label(name)
            .rfind(|node| node.accesskit_node().role() != egui::Role::Label)
            .unwrap()
            .click();
        self.acted()
    }

    /// Picks a row of a class's menu.
    pub fn class_menu(&mut self, class: &str, row: &str) -> &mut Self {
        self.harness.get_by_role_and_label(egui::Role::Button, class).click_secondary();
        self.acted().press(row)
    }

    /// Runs a command through the palette.
    pub fn command(&mut self, words: &str) -> &mut Self {
        self.ctrl(Key::K).write(words).key(Key::Enter)
    }

    pub fn close(mut self) {
        self.harness.state_mut().on_exit(None);
    }
}
