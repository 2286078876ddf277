//! The Label and Train tabs, on a COCO dataset of a usual size and of ten times that.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use divan::Bencher;
use egui::{Event, Key, Modifiers, Pos2, pos2};
use lookonce::dataset::editing::classes;
use lookonce::dataset::{Class, Dataset, ImageEntry, LabelState, Object};
use lookonce::formats::{self, Format};
use lookonce::geometry::{PixelSize, Rect};
use lookonce::ui::Launch;
use lookonce::ui::command::{ActionId, Command};
use lookonce::ui::tab::Tab;
use lookonce::workspace::WorkspaceCommand;
use lookonce::{imaging, scenes};
use tempfile::TempDir;

use crate::window::Window;

pub const IMAGES: [usize; 2] = [5_000, 50_000];
const CLASSES: usize = 32;
pub const BOXES_PER_IMAGE: usize = 8;
pub const PHOTO: PixelSize = PixelSize { width: 768, height: 576 };
const WINDOW: egui::Vec2 = egui::vec2(1600.0, 1000.0);
const OVER_LIST: Pos2 = pos2(100.0, 500.0);
const OVER_MIDDLE: Pos2 = pos2(700.0, 500.0);

/// The window on a new dataset, whose images are all links to one generated scene. The folder must outlive it.
pub fn open(images: usize, boxes: usize, size: PixelSize) -> (TempDir, Window) {
    open_with(images, boxes, size, |_| ())
}

/// The same, after a change to each entry.
pub fn open_with(images: usize, boxes: usize, size: PixelSize, change: impl Fn(&mut ImageEntry)) -> (TempDir, Window) {
    let (home, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(0));
    let (root, photo, scene) = (home.path().join("logos"), home.path().join("photo.jpg"), scenes::scene(1, 0).pixels);
    imaging::save(&image::imageops::resize(&scene, size.width, size.height, image::imageops::Triangle), &photo)
        .unwrap();
    fs::create_dir(&root).unwrap();
    let entry = |index: usize| {
        let mut length = || f64::from(random.u32(size.height / 50..size.height / 2));
        let object = |place| {
            Object::boxed((index + 5 * place) % CLASSES, Rect::from_xywh(length(), length(), length(), length()))
        };
        let (path, objects) = (format!("{index:06}.jpg").into(), (0..boxes).map(object).collect());
        let mut entry =
            ImageEntry { path, size: Some(size), state: LabelState::Labelled, objects, ..ImageEntry::default() };
        change(&mut entry);
        fs::hard_link(&photo, root.join(&entry.path)).unwrap();
        Arc::new(entry)
    };
    let images = (0..images).map(entry).collect();
    let classes = Arc::new((0..CLASSES).map(|class| Class::named(format!("logo {class}"))).collect());
    formats::write_in_place(&Dataset { root: root.clone(), classes, images }, Format::Coco, &Default::default())
        .unwrap();
    let window = Window::open(Launch { dataset: Some(root), ..Launch::contained_in(home.path()) }, WINDOW);
    (home, window)
}

fn press(key: Key) -> Vec<Event> {
    let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    vec![event(true), event(false)]
}

fn scroll(over: Pos2, points: f32) -> Vec<Event> {
    let wheel = Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: egui::vec2(0.0, -points),
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
        source: egui::MouseWheelSource::Unknown,
    };
    vec![Event::PointerMoved(over), wheel]
}

pub fn move_pointer(_: &mut Window, turn: usize) -> Vec<Event> {
    vec![Event::PointerMoved(OVER_MIDDLE + egui::Vec2::splat(turn as f32))]
}

/// Times frames that come about 60 a second, so that background work runs between them as it would.
pub fn time_frames(bencher: Bencher, window: &mut Window, mut act: impl FnMut(&mut Window, usize) -> Vec<Event>) {
    window.settle();
    let mut turns = 0..;
    let pause = || std::thread::sleep(Duration::from_millis(12));
    bencher.with_inputs(pause).bench_local_values(|()| {
        let events = act(window, turns.next().unwrap());
        window.draw(events);
    });
}

/// One frame while the user keeps doing a thing. Each nudge is saved.
#[divan::bench(args = ["scroll the list", "scroll the gallery", "filter by name", "nudge", "statistics"], consts = IMAGES, sample_count = 60, sample_size = 1)]
fn frame<const COUNT: usize>(bencher: Bencher, doing: &str) {
    let (_home, mut window) = open(COUNT, BOXES_PER_IMAGE, PHOTO);
    window.app.execute(match doing {
        "scroll the gallery" => Command::Run(ActionId::Gallery),
        "statistics" => Command::Run(ActionId::Statistics),
        _ => Command::SelectObject(0, 0),
    });
    time_frames(bencher, &mut window, |window, turn| match doing {
        "scroll the list" => scroll(OVER_LIST, 100.0),
        "nudge" => press([Key::ArrowRight, Key::ArrowLeft][turn % 2]),
        "filter by name" => {
            window.app.parts.dataset.browser.filter.name = turn.to_string();
            Vec::new()
        }
        _ => scroll(OVER_MIDDLE, 100.0),
    });
    assert_eq!(window.app.workspace.history().next_undo().is_some(), doing == "nudge");
}

/// One frame while the pointer moves over a crowded image.
#[divan::bench(args = [100, 1_000], sample_count = 60, sample_size = 1)]
fn frame_with_boxes(bencher: Bencher, boxes: usize) {
    let (_home, mut window) = open(2, boxes, PHOTO);
    time_frames(bencher, &mut window, move_pointer);
}

/// The frame that merges two classes, or undoes that, which renumbers nearly every box.
#[divan::bench(args = IMAGES, sample_count = 6, sample_size = 1)]
fn frame_that_merges(bencher: Bencher, images: usize) {
    let (_home, mut window) = open(images, BOXES_PER_IMAGE, PHOTO);
    time_frames(bencher, &mut window, |window, turn| {
        let workspace = &mut window.app.workspace;
        if turn % 2 == 0 {
            workspace.execute(WorkspaceCommand::Edit(classes::merge(workspace.dataset(), 0, 1)))
        } else {
            workspace.execute(WorkspaceCommand::Undo)
        }
        Vec::new()
    });
}

/// From opening a view until all of it is there: the Train tab has then counted its images and run k-means.
#[divan::bench(args = ["Gallery", "Statistics", "Train"], consts = IMAGES, sample_count = 3, sample_size = 1)]
fn view_is_ready<const COUNT: usize>(bencher: Bencher, view: &'static str) {
    let (home, window) = open(COUNT, BOXES_PER_IMAGE, PHOTO);
    let launch =
        Launch { dataset: Some(window.app.workspace.dataset().root.clone()), ..Launch::contained_in(home.path()) };
    drop(window);
    bencher.with_inputs(|| Window::open(launch.clone(), WINDOW)).bench_local_refs(|window| {
        window.app.execute(
            ActionId::ALL.iter().find(|id| id.label() == view).map_or(Command::OpenTab(Tab::Train), |&id| id.into()),
        );
        window.settle();
    });
}

/// From a jump to another page until its 12-megapixel photos are all shown: about 20 in the list, or 90 in the gallery.
#[divan::bench(args = ["list", "gallery"], sample_count = 3, sample_size = 1)]
fn page_of_photos_is_ready(bencher: Bencher, view: &str) {
    let (_home, mut window) = open(2_000, BOXES_PER_IMAGE, PixelSize::new(4000, 3000));
    if view == "gallery" {
        window.app.execute(Command::Run(ActionId::Gallery));
        window.settle();
    }
    bencher.bench_local(|| {
        window.draw(scroll(if view == "gallery" { OVER_MIDDLE } else { OVER_LIST }, 1100.0));
        window.settle();
    });
}
