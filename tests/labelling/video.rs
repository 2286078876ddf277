//! Videos, their frames, and tracking through those.

use std::path::Path;
use std::process::Output;
use std::sync::Arc;

use egui::{Key, Modifiers};
use image::{Rgb, RgbImage};
use lookonce::dataset::{self, Change, Dataset, Edit, ImageEntry, LabelState, Object};
use lookonce::geometry::Rect;
use lookonce::track::{Span, SpanResults};
use lookonce::workspace::WorkspaceCommand;
use serde_json::{Value, json};

use super::driver::{Folder, Window};

const SIDE: i32 = 32;

/// A chequered square of a colour, and its top left corner.
type Thing = ([u8; 3], (i32, i32));

const RED: [u8; 3] = [230, 40, 40];
const BLUE: [u8; 3] = [40, 60, 230];

fn picture(things: &[Thing]) -> RgbImage {
    RgbImage::from_fn(240, 160, |x, y| {
        let within = |(left, top): (i32, i32)| (x as i32 - left, y as i32 - top);
        let covers = |(across, down): (i32, i32)| (0..SIDE).contains(&across) && (0..SIDE).contains(&down);
        match things.iter().find(|(_, corner)| covers(within(*corner))) {
            Some(&(color, corner)) => {
                Rgb(color.map(|level| level >> ((within(corner).0 / 8 + within(corner).1 / 11) % 2)))
            }
            None => Rgb([(40 + x / 2 + y / 20 % 2 * 50) as u8, (60 + x * 3 / 4) as u8, (50 + y / 2) as u8]),
        }
    })
}

fn rect((left, top): (i32, i32)) -> Rect {
    Rect::from_xywh(left.into(), top.into(), SIDE.into(), SIDE.into())
}

/// Writes a clip, and labels these of its frames with one class.
fn clip(folder: &Path, frames: &[Vec<Thing>], labelled: &[usize]) -> Dataset {
    let entry = |(at, things): (usize, &Vec<Thing>)| {
        let path = format!("walk_frame_{at:06}.bmp");
        picture(things).save(folder.join(&path)).unwrap();
        let mut entry = ImageEntry { path: path.into(), ..ImageEntry::default() };
        if labelled.contains(&at) {
            entry.state = LabelState::Labelled;
            entry.objects = things.iter().map(|&(_, corner)| Object::boxed(0, rect(corner))).collect();
        }
        Arc::new(entry)
    };
    Dataset { root: folder.into(), images: frames.iter().enumerate().map(entry).collect(), ..Dataset::default() }
}

fn track(dataset: &Dataset) -> SpanResults {
    let spans = Span::all(dataset, &dataset::sequences(dataset)[0], usize::MAX);
    assert_eq!(spans.len(), 1);
    spans[0].track(&Default::default()).unwrap()
}

/// Far from the straight line between its ends.
fn arc(at: i32) -> (i32, i32) {
    (30 + 8 * at, 100 - 3 * at * (6 - at))
}

#[test]
fn clips_are_told_by_their_names() {
    let names = [
        "train/b_frame_10.jpg",
        "val/b_frame_9.jpg",
        "train/a_frame_1.jpg",
        "train/a_frame_2.jpg",
        "train/IMG_1.jpg",
        "train/IMG_2.jpg",
        "one/img1/2.jpg",
        "one/img1/1.jpg",
        "two/img1/3.jpg",
        "c_mp4-1_jpg.rf.9f.jpg",
        "c_mp4-2_jpg.rf.07.jpg",
    ];
    let entry = |name: &&str| {
        let split = ["train", "val"].into_iter().find(|split| name.starts_with(split)).map(Arc::from);
        Arc::new(ImageEntry { path: name.into(), split, ..ImageEntry::default() })
    };
    let dataset = Dataset { images: names.iter().map(entry).collect(), ..Dataset::default() };
    let images = |clip: dataset::Sequence| Vec::from_iter(clip.frames.iter().map(|frame| frame.image));
    assert_eq!(Vec::from_iter(dataset::clips(&dataset).into_iter().map(images)), [[2, 3], [1, 0], [9, 10], [7, 6]]);
    assert_eq!(dataset::sequences(&dataset).len(), 5);
}

#[test]
fn objects_that_swap_sides_keep_their_ids_and_an_unreadable_frame_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let frames = Vec::from_iter((0..7).map(|at| vec![(RED, arc(at)), (BLUE, (80 - 8 * at, 10))]));
    let mut dataset = clip(folder.path(), &frames, &[0, 6]);
    Arc::make_mut(&mut dataset.images[0]).objects[0].track = Some(4);
    let last = &mut Arc::make_mut(&mut dataset.images[6]).objects;
    last[1].track = Some(9);
    last.reverse();
    std::fs::write(dataset.image_path(2), "").unwrap();

    let results = track(&dataset);
    assert_eq!((results.left_out.len(), results.links.len(), results.found[1].1.len()), (1, 2, 0));
    for (image, found) in results.found.iter().filter(|(image, _)| *image != 2) {
        for (id, (_, corner)) in [4, 9].into_iter().zip(&frames[*image]) {
            let own = found.iter().find(|object| object.track == Some(id)).unwrap();
            assert!(found.len() == 2 && own.rect.iou(&rect(*corner)) > 0.75, "{image}: {found:?}");
        }
    }
}

#[test]
fn one_that_leaves_is_not_taken_for_one_that_enters() {
    let folder = tempfile::tempdir().unwrap();
    let frames = Vec::from_iter((0..9).map(|at| vec![(RED, (14 - 10 * at, 20)), (BLUE, (274 - 10 * at, 100))]));
    let results = track(&clip(folder.path(), &frames, &[0, 8]));
    assert!(results.links.is_empty());
    for (image, found) in &results.found {
        let visible = |&(_, corner): &Thing| rect(corner).clipped(&Rect::new(0.0, 0.0, 240.0, 160.0));
        let is_there = |rect: &Rect| frames[*image].iter().any(|thing| visible(thing).iou(rect) > 0.5);
        assert!(found.iter().all(|object| object.score < 0.25 || is_there(&object.rect)), "{image}: {found:?}");
        assert!(![1, 7].contains(image) || found.len() == 1, "{image}: {found:?}");
    }
}

#[test]
fn an_unfinished_frame_corrects_one_object_and_lets_the_other_through() {
    let folder = tempfile::tempdir().unwrap();
    let mut dataset = clip(folder.path(), &vec![vec![(RED, (40, 40)), (BLUE, (150, 90))]; 5], &[0, 2, 4]);
    let (middle, wider) = (Arc::make_mut(&mut dataset.images[2]), Rect::new(34.0, 40.0, 78.0, 72.0));
    (middle.unfinished, middle.objects) = (true, vec![Object::boxed(0, wider)]);
    for (image, found) in track(&dataset).found {
        let width = found.iter().find(|object| object.rect.x1 < 100.0).unwrap().rect.width();
        assert!(found.len() == 2 && width > 34.0, "{image}: {found:?}");
    }
}

#[test]
fn numbered_photos_are_not_tracked() {
    let folder = tempfile::tempdir().unwrap();
    let mut dataset = clip(folder.path(), &vec![vec![(RED, (104, 64))]; 2], &[0]);
    for (at, entry) in dataset.images.iter_mut().enumerate() {
        let (entry, pixels) = (Arc::make_mut(entry), picture(&[(RED, (104, 64))]));
        entry.path = format!("IMG_{at}.bmp").into();
        let pixels = if at == 0 { pixels } else { image::imageops::rotate180(&pixels) };
        pixels.save(folder.path().join(&entry.path)).unwrap();
    }
    assert_eq!(track(&dataset).found, [(1, Vec::new())]);
}

#[test]
fn an_unfinished_photo_does_not_make_numbered_photos_a_video() {
    let folder = Folder::of_images(24);
    let mut window = folder.open();
    window.drag((10, 10), (90, 90)).write("cat").key(Key::Enter);
    let mut entry = (*window.dataset().images[0]).clone();
    entry.unfinished = true;
    let edit = Edit { description: "Leave unfinished".into(), changes: vec![Change::Image(0, entry.into())] };
    window.harness.state_mut().execute(WorkspaceCommand::Edit(edit));
    window.settle();
    assert!(window.dataset().images[0].is_unfinished() && !window.shows("Play ("));
}

fn walk() -> Folder {
    let folder = Folder::of_images(0);
    clip(&folder.data(), &Vec::from_iter((0..5).map(|at| vec![(RED, arc(at))])), &[]);
    folder
}

fn draw(window: &mut Window, at: i32) {
    window.drag(arc(at), (arc(at).0 + SIDE, arc(at).1 + SIDE));
}

#[test]
fn the_window_proposes_between_labelled_frames_and_links_what_is_accepted() {
    let folder = walk();
    let mut window = folder.open();
    draw(&mut window, 0);
    window.write("cat").key(Key::Enter).key(Key::U);
    assert_eq!(window.current(), 4, "the furthest frame is the least sure");
    window.key(Key::Enter).key(Key::A).key(Key::A).key(Key::Enter);
    assert!(window.objects()[0].rect.unwrap().iou(&rect(arc(2))) > 0.75, "{:?}", window.objects());
    let ids = |window: &Window| Vec::from_iter(window.dataset().labelled().map(|(_, entry)| entry.objects[0].track));
    assert_eq!(ids(&window), [Some(1); 3]);
    assert_eq!(ids(window.ctrl(Key::Z).ctrl(Key::Z)), [None]);

    window.ctrl(Key::Z).key(Key::D);
    assert!(window.key(Key::Enter).objects().is_empty(), "without a label nothing is proposed");
}

#[test]
fn frames_play_to_the_end_and_photos_have_no_player() {
    let folder = walk();
    let mut window = folder.open();
    window.keys(Modifiers::SHIFT, Key::Space);
    for _ in 0..20 {
        window.settle();
    }
    assert!(window.current() == 4 && window.shows("Play (") && window.dataset().labelled().count() == 0);
    assert!(!Folder::of_images(3).open().shows("Play ("));
}

fn lookonce(home: &Path, arguments: &[&str]) -> Output {
    crate::program::at_home(home).env("PATH", home).args(arguments).output().unwrap()
}

#[test]
fn track_writes_results_for_the_unlabelled_frames() {
    let folder = walk();
    assert!(!lookonce(folder.home(), &["track", "data", "--out", "found.json"]).status.success());
    let images = Vec::from_iter(
        [0, 4].map(|at| json!({"id": at, "file_name": format!("walk_frame_{at:06}.bmp"), "width": 240, "height": 160})),
    );
    let label =
        |at: i32| json!({"id": at + 1, "image_id": at, "category_id": 7, "bbox": [arc(at).0, arc(at).1, SIDE, SIDE]});
    let labels =
        json!({"images": images, "categories": [{"id": 7, "name": "cat"}], "annotations": [label(0), label(4)]});
    std::fs::write(folder.data().join("annotations.json"), labels.to_string()).unwrap();
    assert!(lookonce(folder.home(), &["track", "data", "--out", "found.json"]).status.success());
    let found: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.home().join("found.json")).unwrap()).unwrap();
    assert_eq!(found.len(), 3);
    for (at, result) in (1..).zip(found) {
        let top = result["bbox"][1].as_f64().unwrap();
        assert!(result["category_id"] == 7 && (top - f64::from(arc(at).1)).abs() < 3.0, "{result}");
    }
}

#[test]
fn without_ffmpeg_frames_says_what_to_install_and_writes_nothing() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("walk.mp4"), "").unwrap();
    let output = lookonce(home.path(), &["frames", "walk.mp4", "--out", "walk"]);
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("apt install ffmpeg"));
    assert!(!home.path().join("walk").exists());
}
