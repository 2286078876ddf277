//! The window's dialogs about label files.

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use lookonce::dataset::editing::classes;
use lookonce::dataset::{Edit, Landmark};
use lookonce::formats::Format;
use lookonce::geometry::Point;
use lookonce::ui::command::{ActionId, Command};
use lookonce::ui::{App, Launch};
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::saving::SaveState;

use crate::shown::{Shown, show};

use super::common::*;

struct Window {
    harness: Harness<'static, Shown>,
    _home: Folder,
}

impl Window {
    fn on(path: std::path::PathBuf) -> Self {
        Self::launched(|usual| Launch { dataset: Some(path), ..usual })
    }

    fn launched(launch: impl FnOnce(Launch) -> Launch) -> Self {
        let home = Folder::with(&[]);
        let launch = launch(Launch::contained_in(&home.path("")));
        let harness = show(Harness::builder(), launch);
        let mut window = Self { harness, _home: home };
        window.settle();
        window
    }

    fn settle(&mut self) {
        App::settle(|| {
            self.save_state();
            self.harness.step();
            self.harness.state().is_idle()
        });
    }

    fn save_state(&self) -> Option<SaveState> {
        self.harness.state().workspace.files().map(|source| source.saver.flush())
    }

    fn run(&mut self, command: impl Into<Command>) {
        self.harness.state_mut().execute(command);
        self.settle();
    }

    fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click();
        self.settle();
    }

    fn draw(&mut self) {
        let dataset = self.harness.state().workspace.dataset();
        self.run(WorkspaceCommand::Edit(Edit::objects("Draw", dataset, 0, |objects| {
            objects.push(boxed(0, [3.0, 3.0, 8.0, 8.0]))
        })));
    }

    fn labels(&self) -> Vec<String> {
        labels(self.harness.state().workspace.dataset())
    }
}

#[test]
fn the_first_edit_of_a_csv_goes_on_in_a_writable_format_with_the_edit_made() {
    let folder =
        Folder::with(&[("a.jpg", ""), ("set.csv", "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,10,10,30,20\n")]);
    let mut window = Window::on(folder.path("set.csv"));
    window.draw();
    window.click("Go on in COCO");
    assert_eq!(window.labels(), ["a cat 10 10 30 20", "a cat 3 3 8 8"]);
    assert_eq!(labels(&folder.open_at("set.csv").dataset), window.labels());
}

#[test]
fn the_export_dialog_names_problems_and_takes_in_unfinished_images_on_request() {
    let folder = super::unconfirmed::with_wrong_size();
    folder.write(".lookonce/notes.json", r#"{"version": 1, "images": {"right.jpg": {"unfinished": true}}}"#);
    let mut window = Window::on(folder.path(""));
    window.run(ActionId::Export);
    window.harness.get_by_label_contains("Unfinished images left out: 1");
    window.harness.get_by_label_contains("turned.jpg: is 50×100");
    window.click("Include unfinished images");
    window.harness.get_by_label_contains("2 images with 2 objects");
}

#[test]
fn declining_another_format_leaves_everything_as_it_was() {
    let folder = pets(Format::Voc, 1);
    let (before, mut window) = (folder.files_under(""), Window::on(folder.path("")));
    let point = Landmark::visible(Point::new(3.0, 4.0));
    window.run(WorkspaceCommand::Edit(Edit::objects(
        "Point",
        window.harness.state().workspace.dataset(),
        0,
        |objects| objects[0].landmarks.push(point),
    )));
    window.harness.get_by_label("Pascal VOC cannot hold landmarks.");
    window.click("Cancel");
    assert_eq!((folder.files_under(""), window.labels()), (before, labels(&folder.open().dataset)));
}

#[test]
fn a_conflict_can_load_the_other_programs_version() {
    let folder = pets(Format::LabelMe, 1);
    let mut window = Window::on(folder.path(""));
    folder.write("0.json", folder.read("0.json").replace("dog", "elk"));
    window.draw();
    window.click("Close (Esc)");
    assert!(window.harness.query_by_label("Load theirs").is_none());
    window.harness.get_by_label_contains("Not saved").click();
    window.settle();
    window.click("Load theirs");
    assert_eq!(window.labels(), ["0 cat 1 2 30 40", "0 cat 10 10 20 20", "0 elk 50 5 90 45"]);
    assert_eq!(window.save_state(), Some(SaveState::Saved));
}

#[test]
fn quitting_with_a_failed_save_asks_first() {
    let folder = pets(Format::Voc, 1);
    let mut window = Window::on(folder.path(""));
    std::fs::create_dir(folder.path(".lookonce/journal.jsonl")).unwrap();
    window.draw();
    window.click("Keep working");
    window.run(ActionId::Quit);
    window.harness.get_by_label("Quit anyway");
    window.click("Keep working");
    std::fs::remove_dir(folder.path(".lookonce/journal.jsonl")).unwrap();
    assert_eq!((window.save_state(), labels(&folder.open().dataset).len()), (Some(SaveState::Saved), 4));
}

#[test]
fn a_second_window_takes_over_once_the_first_is_closed() {
    let folder = pets(Format::Voc, 1);
    let (first, mut second) = (Window::on(folder.path("")), Window::on(folder.path("")));
    assert_eq!(second.save_state(), Some(SaveState::Locked));
    drop(first);
    second.click("Try again");
    second.draw();
    assert_eq!(labels(&folder.open().dataset).len(), 4);
}

#[test]
fn exporting_and_restoring() {
    let outer = Folder::with(&[("pets/a.jpg", ""), ("pets/b.jpg", ""), ("pets/a.xml", &voc(&voc_object("cat")))]);
    let mut window = Window::on(outer.path("pets"));
    window.draw();
    window.run(ActionId::Export);
    window.harness.get_by_label("Unlabelled images left out: 1");
    window.click("Export");
    assert_eq!(labels(&outer.open_at("pets-coco").dataset), window.labels());
    window.run(ActionId::RestoreOriginals);
    window.click("Restore");
    assert_eq!(window.labels(), ["a cat 10 10 30 20"]);
}

#[test]
fn the_window_starts_with_the_models_overrides() {
    let (folder, size) = (pets(Format::Voc, 1), lookonce::geometry::PixelSize::new(64, 64));
    let overrides = lookonce::detect::model::Overrides { size: Some(size), ..Default::default() };
    let window = Window::launched(|usual| Launch {
        dataset: Some(folder.path("")),
        model: Some("builtin".into()),
        overrides,
        ..usual
    });
    assert_eq!(window.harness.state().workspace.analysis().detector().unwrap().info().input.size, size);
}

#[test]
fn the_export_dialog_says_at_once_why_it_cannot_start() {
    let folder = Folder::with(&[("a.jpg", "")]);
    let mut window = Window::on(folder.path(""));
    window.run(ActionId::Export);
    window.harness.get_by_label("there are no labelled images left to export");
}

#[cfg(unix)]
#[test]
fn an_edit_through_a_link_waits_for_consent() {
    let folder = Folder::with(&[("set/a.jpg", ""), ("elsewhere/a.xml", &voc(&voc_object("cat")))]);
    std::os::unix::fs::symlink(folder.path("elsewhere/a.xml"), folder.path("set/a.xml")).unwrap();
    let (before, mut window) = (folder.read("elsewhere/a.xml"), Window::on(folder.path("set")));
    window.draw();
    window.harness.get_by_label_contains("elsewhere");
    assert_eq!(folder.read("elsewhere/a.xml"), before);
    window.click("Save there");
    assert_eq!(folder.read("elsewhere/a.xml").matches("<object>").count(), 2);
}

#[test]
fn an_interrupted_save_over_touched_files_waits_for_a_choice() {
    for (choice, boxes) in [("Discard it", 3), ("Finish the save", 1)] {
        let folder = pets(Format::Voc, 1);
        let mut opened = folder.open();
        let cat = classes::find(&opened.dataset.classes, "cat").unwrap();
        classes::delete(&opened.dataset, cat).apply(&mut opened.dataset);
        opened.store.record(&opened.dataset).unwrap();
        drop(opened);
        // The clock of a file system moves in steps.
        std::thread::sleep(std::time::Duration::from_millis(30));
        for (file, content) in folder.files_under("") {
            if file.ends_with(".xml") {
                folder.write(&file, content);
            }
        }
        let mut window = Window::on(folder.path(""));
        assert_eq!(window.labels().len(), 3);
        window.click(choice);
        assert_eq!((window.labels().len(), labels(&folder.open().dataset).len()), (boxes, boxes));
    }
}

#[test]
fn the_first_polygon_among_yolo_boxes_goes_on_in_a_format_that_holds_both() {
    let folder = pets(Format::Yolo, 1);
    let (before, mut window) = (folder.read("labels/0.txt"), Window::on(folder.path("")));
    let triangle = polygons(&[&[[10.0, 10.0], [50.0, 10.0], [10.0, 30.0]]]);
    let dataset = window.harness.state().workspace.dataset();
    window.run(WorkspaceCommand::Edit(Edit::objects("Draw", dataset, 0, |objects| {
        objects.push(outlined(0, triangle.clone()))
    })));
    window.click("Go on in COCO");
    let shapes = Vec::from_iter(folder.open().dataset.images[0].objects.iter().map(|object| object.geometry()));
    assert_eq!((shapes, folder.read("labels/0.txt")), (vec![None, None, None, Some(triangle)], before));
}

#[test]
fn the_export_dialog_offers_shapes_only_to_a_dataset_that_has_some() {
    let outer = Folder::with(&[("pets/a.jpg", ""), ("pets/a.txt", "0 0.1 0.2 0.5 0.2 0.1 0.6\n")]);
    let mut window = Window::on(outer.path("pets"));
    window.run(ActionId::Export);
    window.harness.get_by_value("As they are").click();
    window.settle();
    window.click("Plain boxes");
    window.harness.get_by_label_contains("reduced to their enclosing box: 1");
    window.click("Export");
    assert!(outer.open_at("pets-coco").dataset.images[0].objects[0].shape.is_box());

    let boxes = pets(Format::Voc, 1);
    let mut window = Window::on(boxes.path(""));
    window.run(ActionId::Export);
    assert!(window.harness.query_by_label("Shapes").is_none());
}
