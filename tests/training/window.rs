//! The Train tab and background training, driven as a user would.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use lookonce::dataset::{Change, Edit, ImageEntry, LabelState};
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::detect::tiling::Tiles;
use lookonce::train::{Backbone, Settings};
use lookonce::ui::tab::Tab;
use lookonce::ui::{App, Launch};
use lookonce::workspace::analysis::Subject;
use lookonce::workspace::{Workspace, WorkspaceCommand};

use crate::shown::{Shown, show};

use super::common::{Blocks, block, quick};

struct Window(Harness<'static, Shown>);

impl Window {
    fn open(blocks: &Blocks, settings: Settings) -> Self {
        let launch = Launch { dataset: Some(blocks.dataset.root.clone()), ..Launch::contained_in(blocks.home()) };
        let builder = Harness::builder().with_step_dt(0.05);
        let mut window = Self(show(builder, launch));
        window.settle().0.state_mut().tab = Tab::Train;
        window.workspace().execute(WorkspaceCommand::SetTrainingSettings(settings));
        window.settle();
        window
    }

    fn workspace(&mut self) -> &mut Workspace {
        &mut self.0.state_mut().workspace
    }

    fn settle(&mut self) -> &mut Self {
        App::settle(|| {
            self.0.step();
            self.0.state().is_idle()
        });
        self
    }

    fn wait_until(&mut self, is_done: impl Fn(&Workspace) -> bool) -> &mut Self {
        let start = Instant::now();
        while !is_done(self.workspace()) {
            assert!(start.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(10));
            self.0.step();
        }
        self
    }

    fn press(&mut self, name: &str) -> &mut Self {
        self.0.run_steps(2);
        self.0.get_all_by_label(name).next_back().unwrap().click();
        self.0.run_steps(2);
        self
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    fn drag(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        for (pos, pressed) in [(from, true), (to, false)] {
            self.0.hover_at(pos);
            self.0.run_steps(2);
            self.0.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
            self.0.run_steps(2);
        }
        self.settle()
    }

    fn type_path(&mut self, path: PathBuf) -> &mut Self {
        self.settle().0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(path.display().to_string()));
        self.settle()
    }

    fn model(&mut self) -> Arc<Detector> {
        self.workspace().training().model().unwrap().detector.clone()
    }

    /// Opens an image and draws its block.
    fn label(&mut self, image: usize) -> &mut Self {
        let workspace = self.workspace();
        let objects = vec![block(image as u64).1];
        let entry = ImageEntry { state: LabelState::Labelled, objects, ..(*workspace.dataset().images[image]).clone() };
        workspace.execute(WorkspaceCommand::GoTo(image));
        workspace.execute(WorkspaceCommand::Edit(Edit {
            description: "Draw".into(),
            changes: vec![Change::Image(image, entry.into())],
        }));
        self
    }
}

fn load(path: PathBuf) -> Detector {
    Detector::load(&ModelSource::File(path), &Default::default()).unwrap()
}

fn stored(blocks: &Blocks, name: &str) -> PathBuf {
    blocks.dataset.root.join(format!(".lookonce/{name}.safetensors"))
}

#[test]
fn a_score_is_shown_once_enough_images_are_held_out() {
    for (images, is_shown) in [(30, false), (150, true)] {
        let blocks = Blocks::new(images).saved();
        let mut window = Window::open(&blocks, quick(2));
        assert_eq!(window.press("Start training").settle().shows("Plot of held-out mAP"), is_shown);
        assert_eq!(window.workspace().training().record().unwrap().kept.is_some(), is_shown);
        window.0.state_mut().tab = Tab::Evaluate;
        assert_eq!(window.settle().shows("too few to tell"), !is_shown);
    }
}

#[test]
fn train_stop_save_reopen_and_detect() {
    let mut blocks = Blocks::new(30);
    blocks.unlabel(28..30);
    let blocks = blocks.saved();
    let mut window = Window::open(&blocks, quick(1_000_000));
    assert!(window.shows("2 unlabelled") && window.shows("Ready to train"));
    window
        .press("Start training")
        .wait_until(|workspace| workspace.training().record().is_some_and(|record| record.steps > 60));
    window.label(28).press("Stop and keep the best").settle();
    assert!(window.shows("Plot of loss") && window.shows("Never seen"));
    assert!(window.shows("A score takes 10 held-out images") && !window.shows("Plot of held-out mAP"));
    assert!(window.workspace().training().record().unwrap().kept.is_none());
    assert!(window.workspace().dataset().images[28].is_labelled());
    let (trained, predictions) = (window.model(), window.workspace().analysis().kept(28).unwrap());
    assert!(!predictions.is_empty());

    window.press("Save as…").type_path(blocks.home().join("copies/mine")).press("Save").settle();
    window.press("Save as…").type_path("mine".into()).0.key_press(Key::Enter);
    assert!(window.settle().shows("is there already"), "Enter does not overwrite");
    window.press("Replace").settle();
    window.press("Export ONNX…").settle().press("Save").settle();
    let picture = block(0).0;
    assert_eq!(load(blocks.home().join("copies/mine.safetensors")).detect(&picture), trained.detect(&picture));
    assert_eq!(load(blocks.home().join("copies/blocks.onnx")).info().grids, trained.info().grids);

    window.workspace().close();
    drop(window);
    let mut window = Window::open(&blocks, quick(1));
    assert_eq!(window.model().fingerprint(), trained.fingerprint());
    assert_eq!(window.workspace().analysis().kept(28).unwrap()[0].rect.iou(&predictions[0].rect).round(), 1.0);

    window.press("Start training").settle();
    assert_eq!(load(stored(&blocks, "model")).fingerprint(), window.model().fingerprint());
    assert_eq!(load(stored(&blocks, "previous-model")).fingerprint(), trained.fingerprint());
}

#[test]
fn predictions_show_while_it_learns_and_quitting_keeps_the_model() {
    let blocks = Blocks::new(8).saved();
    let mut window = Window::open(&blocks, quick(600));
    window.press("Start training").wait_until(|workspace| workspace.analysis().kept(0).is_some());
    assert!(window.workspace().training().is_running());
    drop(window);
    assert_eq!(load(stored(&blocks, "model")).info().classes.len(), 2);
}

#[test]
fn background_rounds_follow_the_labels_but_not_the_open_image() {
    let mut blocks = Blocks::new(8);
    blocks.unlabel(4..8);
    let blocks = blocks.saved();
    let learned = |window: &mut Window| {
        let model = window.settle().model();
        Vec::from_iter((0..8).filter(|image| model.info().was_trained_on(&blocks.dataset.image_path(*image))))
    };
    let split = lookonce::train::Examples::of(&Blocks::new(8).dataset, &Default::default()).unwrap();
    let but_held_out = |images: std::ops::Range<usize>| {
        Vec::from_iter(
            images.filter(|image| !split.held_out.iter().any(|held| held.path.ends_with(format!("{image}.png")))),
        )
    };
    let mut window = Window::open(&blocks, quick(3));
    window.label(4).press("Keep training as I label");
    assert_eq!(learned(&mut window), but_held_out(0..4));
    assert_eq!(learned(window.label(5)), but_held_out(0..5));
    assert_eq!(learned(window.label(6)), but_held_out(0..6));

    window.workspace().execute(WorkspaceCommand::GoTo(0));
    assert_eq!(learned(&mut window), but_held_out(0..7));
    let model = window.model();
    for image in [1, 2, 7] {
        window.workspace().execute(WorkspaceCommand::GoTo(image));
        assert!(Arc::ptr_eq(&window.settle().model(), &model), "browsing starts no round");
    }
    window.press("Keep training as I label").label(7).workspace().execute(WorkspaceCommand::GoTo(0));
    assert!(Arc::ptr_eq(&window.settle().model(), &model));
}

#[test]
fn anchors_are_dragged_chosen_by_k_and_trained_with() {
    let blocks = Blocks::new(20).saved();
    let mut window = Window::open(&blocks, quick(1));
    window.press("Anchors").settle();
    let curve = window.0.get_by_label("Mean IoU against k").rect();
    let k_of_one = curve.left_center() + egui::vec2(6.0, 0.0);
    let [anchor] = window.drag(k_of_one, k_of_one).workspace().training().settings.anchors[..] else {
        panic!("not one anchor")
    };

    // The axes run from 0 to a little past the longest side, which is 33 pixels.
    let scatter = window.0.get_by_label("Box shapes").rect();
    let at = |width: f64, height: f64| scatter.lerp_inside([width as f32 / 35.5 + 0.01, 0.98 - height as f32 / 36.5]);
    window.drag(at(anchor.width, anchor.height), at(10.0, 30.0));
    let [dragged] = window.workspace().training().settings.anchors[..] else { panic!("not one anchor") };
    assert!(
        (dragged.width - 10.0).abs() <= 2.0 && (dragged.height - 30.0).abs() <= 2.0,
        "{anchor:?} became {dragged:?}"
    );

    let grids = window.press("Start training").settle().model().info().grids.clone();
    assert!(matches!(&grids[..], [only] if only.anchors == [dragged]));
    window.press("Anchors").press("Back to k-means");
    assert!(window.workspace().training().settings.anchors.is_empty());
}

#[test]
fn collisions_are_counted_and_a_finer_grid_parts_them() {
    let mut blocks = Blocks::new(1);
    let twin = |x| lookonce::dataset::Object::boxed(0, lookonce::geometry::Rect::from_xywh(x, 4.0, 8.0, 8.0));
    blocks.change([0], |image| image.objects = vec![twin(0.0), twin(16.0)]);
    let blocks = blocks.saved();
    let mut window = Window::open(&blocks, Settings { grids: vec![2], ..quick(1) });
    assert!(window.press("Anchors").settle().shows("50.0% of the boxes collide"));
    window.press("Settings").press("8×8").settle().press("2×2").settle();
    assert_eq!(window.workspace().training().settings.grids, [8]);
    assert!(!window.press("Anchors").settle().shows("collide"));
}

#[test]
fn without_boxes_the_tab_says_what_to_do_and_nothing_is_written() {
    let mut blocks = Blocks::new(2);
    blocks.unlabel(0..2);
    let mut window = Window::open(&blocks, quick(1));
    window.press("Start training").press("Keep training as I label").settle();
    assert!(window.shows("Nothing to learn from yet") && window.workspace().messages().current().is_empty());
    assert!(!blocks.dataset.root.join(".lookonce").exists());
}

#[test]
fn a_damaged_model_is_reported_and_kept_when_a_new_one_is_trained() {
    let blocks = Blocks::new(3).saved();
    lookonce::support::write_atomically(&stored(&blocks, "model"), b"damaged").unwrap();
    let mut window = Window::open(&blocks, quick(1));
    assert!(window.workspace().messages().current().iter().any(|message| message.text.contains("model.safetensors")));
    for _ in 0..2 {
        window.workspace().execute(WorkspaceCommand::StartTraining);
        window.settle().model();
    }
    assert_eq!(std::fs::read(stored(&blocks, "unreadable-model")).unwrap(), b"damaged");
}

#[test]
fn it_asks_before_a_download_and_offline_offers_to_train_from_scratch() {
    // The cache and the offline switch are environment variables, so the test runs itself again with its own.
    if std::env::var_os("LOOKONCE_TEST_IS_CONTAINED").is_none() {
        let (cache, mut command) = (tempfile::tempdir().unwrap(), Command::new(std::env::current_exe().unwrap()));
        command.arg("it_asks_before_a_download").env("LOOKONCE_TEST_IS_CONTAINED", "1").env("HF_HUB_OFFLINE", "1");
        let output = command.env("HF_HOME", cache.path()).env_remove("HF_HUB_CACHE").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let blocks = Blocks::new(3).saved();
    let mut window = Window::open(&blocks, Settings { backbone: Backbone::default(), ..quick(1) });
    assert!(window.press("Keep training as I label").settle().shows("32 MB, once"));
    assert!(!window.press("Cancel").settle().workspace().training().keep_training());

    window.press("Start training").settle().press("Download and train").settle();
    assert!(window.shows("You may be offline") && window.workspace().training().model().is_none());
    assert_eq!(window.press("Train from scratch").settle().model().info().classes.len(), 2);
}

#[test]
fn tiles_are_announced_and_inspect_explains_how_they_gave_a_box() {
    let blocks = Blocks::in_large_photos(2).saved();
    let mut window = Window::open(&blocks, Settings { tiles: Tiles::Side(500), ..quick(2) });
    assert!(window.shows("learned in tiles of 500 px"));
    window.workspace().execute(WorkspaceCommand::StartTraining);
    window.settle().0.state_mut().tab = Tab::Inspect;
    assert!(window.settle().shows("The model runs in 5 tiles of 500 px"));
    let best = window.workspace().analysis().kept(0).unwrap()[0].clone();
    window.workspace().execute(WorkspaceCommand::Explain(Some((0, Subject::of(&best)))));
    assert!(window.settle().shows("saw all of it") || window.shows("reaches a seam"));
    assert_eq!(window.workspace().analysis().settings.nms.max_detections, 30_000);
}
