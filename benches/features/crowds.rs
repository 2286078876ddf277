//! The window on one photo with hundreds of shapes or proposals, and with ten times as many.

use divan::Bencher;
use lookonce::dataset::editing::objects::set_geometry;
use lookonce::dataset::{Detection, Object};
use lookonce::formats::{self, BoxLayout};
use lookonce::geometry::{PixelSize, Rect};
use lookonce::ui::command::{ActionId, Command};
use lookonce::ui::tab::Tab;
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::analysis::{LoadRequest, Side};
use tempfile::TempDir;

use crate::labelling::{move_pointer, open_with, time_frames};
use crate::shapes::{KINDS, lattice, shape};
use crate::window::Window;

fn size_for(objects: usize) -> PixelSize {
    let side = 40 * (objects.isqrt() as u32 + 1);
    PixelSize::new(side, side)
}

#[divan::bench(args = KINDS, consts = [100, 1_000], sample_count = 20, sample_size = 1)]
fn frame_with_shapes<const COUNT: usize>(bencher: Bencher, kind: &str) {
    let object = |rect: Rect| {
        let mut object = Object::default();
        set_geometry(&mut object, shape(kind, &rect, 36));
        object
    };
    let (_home, mut window) =
        open_with(1, 0, size_for(COUNT), |entry| entry.objects.extend(lattice(COUNT).map(object)));
    time_frames(bencher, &mut window, move_pointer);
}

/// Every third object is labelled, and a file of predictions has them all.
fn with_proposals(objects: usize) -> (TempDir, Window) {
    let labels = || lattice(objects).step_by(3).map(|rect| Object::boxed(0, rect));
    let (home, mut window) = open_with(1, 0, size_for(objects), |entry| entry.objects.extend(labels()));
    let (path, dataset) = (home.path().join("found.json"), window.app.workspace.dataset());
    let found = lattice(objects).map(|rect| Detection { score: 0.9, rect, ..Detection::default() });
    formats::write_coco_results(&path, dataset, &dataset.classes, &[found.collect()]).unwrap();
    window.app.execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Predictions(path, BoxLayout::default())));
    window.settle();
    (home, window)
}

#[divan::bench(args = ["Label", "Inspect"], consts = [300, 3_000], sample_count = 20, sample_size = 1)]
fn frame_with_proposals<const COUNT: usize>(bencher: Bencher, tab: &str) {
    let (_home, mut window) = with_proposals(COUNT);
    window.app.execute(Command::OpenTab(if tab == "Label" { Tab::Label } else { Tab::Inspect }));
    time_frames(bencher, &mut window, move_pointer);
}

#[divan::bench(args = [300, 3_000], sample_count = 3, sample_size = 1)]
fn frame_that_accepts_all(bencher: Bencher, objects: usize) {
    bencher.with_inputs(|| with_proposals(objects)).bench_local_refs(|(_, window)| {
        window.app.execute(Command::Run(ActionId::AcceptAll));
        window.draw(Vec::new());
        assert_eq!(window.app.workspace.dataset().images[0].objects.len(), objects);
    });
}
