//! Adding, removing and dealing out photos, and a long clip.

use std::fs;
use std::time::Duration;

use divan::Bencher;
use lookonce::dataset::editing::splits::Deal;
use lookonce::ui::command::{ActionId, Command};
use lookonce::workspace::WorkspaceCommand;

use crate::labelling::{BOXES_PER_IMAGE, IMAGES, PHOTO, move_pointer, open, open_with, time_frames};

/// One frame while a view is open, or that does a thing to one image or undoes it.
#[divan::bench(args = ["export dialog", "problems", "exclude", "remove"], consts = IMAGES, sample_count = 10, sample_size = 1)]
fn frame<const COUNT: usize>(bencher: Bencher, doing: &str) {
    let (_home, mut window) = open(COUNT, BOXES_PER_IMAGE, PHOTO);
    let (action, is_step) = match doing {
        "export dialog" => (ActionId::Export, false),
        "problems" => (ActionId::Problems, false),
        "exclude" => (ActionId::Exclude, true),
        _ => (ActionId::RemoveImage, true),
    };
    window.app.execute(Command::Run(action));
    assert_eq!(window.app.workspace.history().next_undo().is_some(), is_step);
    time_frames(bencher, &mut window, |window, turn| {
        if is_step {
            window.app.execute(if turn % 2 == 0 { WorkspaceCommand::Undo.into() } else { Command::Run(action) });
        }
        move_pointer(window, turn)
    });
}

/// One frame while going through a clip of so many frames, with its timeline.
#[divan::bench(args = IMAGES, sample_count = 20, sample_size = 1)]
fn frame_in_a_clip(bencher: Bencher, frames: usize) {
    let (_home, mut window) = open_with(frames, BOXES_PER_IMAGE, PHOTO, |entry| {
        entry.path = format!("frame_{}", entry.path.display()).into()
    });
    assert!(window.app.workspace.tracking().clip(0).is_some());
    time_frames(bencher, &mut window, |window, turn| {
        window.app.execute(WorkspaceCommand::GoTo(turn));
        Vec::new()
    });
}

/// From a new photo in the folder until it is in the list. The window first waits 0.4 s for more.
#[divan::bench(args = IMAGES, sample_count = 2, sample_size = 1)]
fn new_photo_is_listed(bencher: Bencher, images: usize) {
    let (_home, mut window) = open(images, BOXES_PER_IMAGE, PHOTO);
    bencher.bench_local(|| {
        let dataset = window.app.workspace.dataset();
        let count = dataset.images.len();
        fs::copy(dataset.image_path(0), dataset.root.join(format!("new {count}.jpg"))).unwrap();
        while window.app.workspace.dataset().images.len() == count {
            std::thread::sleep(Duration::from_millis(16));
            window.draw(Vec::new());
        }
    });
}

/// With every ten images tied together, as copies are.
#[divan::bench(args = IMAGES, sample_count = 3)]
fn deal_splits(bencher: Bencher, count: usize) {
    let (_home, window) = open(count, BOXES_PER_IMAGE, PHOTO);
    let (dataset, images) = (window.app.workspace.dataset(), Vec::from_iter(0..count));
    let ties = Vec::from_iter(images.iter().map(|&image| [image, image - image % 10]));
    bencher.bench_local(|| Deal::new(dataset, &images, [20, 10], &ties).edit(dataset));
}
