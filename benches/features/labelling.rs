//! What the Label tab does on each edit and keystroke, at a usual size and at ten times that.

use std::sync::Arc;

use divan::Bencher;
use lookonce::dataset::editing::classes;
use lookonce::dataset::query::{self, CropOrder, Filter};
use lookonce::dataset::{Class, Dataset, Edit, ImageEntry, LabelState, Object};
use lookonce::geometry::Rect;
use lookonce::workspace::{Jobs, Workspace};

const IMAGES: [usize; 2] = [5_000, 50_000];
const CLASSES: usize = 32;

/// Eight boxes to an image.
fn dataset(images: usize) -> Dataset {
    let mut random = fastrand::Rng::with_seed(0);
    let mut object = || {
        Object::boxed(random.usize(..CLASSES), Rect::from_xywh(9.0, 9.0, random.f64() * 300.0, random.f64() * 300.0))
    };
    let image = |index| ImageEntry {
        path: format!("photos/{index:06}.jpg").into(),
        state: LabelState::Labelled,
        objects: (0..8).map(|_| object()).collect(),
        ..ImageEntry::default()
    };
    let classes = (0..CLASSES).map(|class| Class::named(format!("logo {class}"))).collect();
    Dataset { classes: Arc::new(classes), images: (0..images).map(image).map(Arc::new).collect(), ..Dataset::default() }
}

#[divan::bench(args = IMAGES)]
fn edit_and_undo(bencher: Bencher, images: usize) {
    let mut workspace = Workspace::new(Jobs::new(|_| ()), Default::default());
    workspace.set_dataset(dataset(images));
    bencher.bench_local(|| {
        workspace.apply(Edit::objects("Delete", workspace.dataset(), 0, Vec::clear));
        workspace.undo();
    });
}

#[divan::bench(args = IMAGES)]
fn filter_by_name(bencher: Bencher, images: usize) {
    let (dataset, filter) = (dataset(images), Filter { name: "042".into(), ..Filter::default() });
    bencher.bench(|| filter.apply(&dataset, 0..images, |_| false));
}

#[divan::bench(args = IMAGES, sample_count = 10)]
fn merge_classes(bencher: Bencher, images: usize) {
    let dataset = dataset(images);
    bencher.bench(|| classes::merge(&dataset, 0, 1));
}

#[divan::bench(args = IMAGES, sample_count = 10)]
fn sort_gallery(bencher: Bencher, images: usize) {
    let (dataset, all) = (dataset(images), Vec::from_iter(0..images));
    bencher.bench(|| query::crops(&dataset, &all, 0, CropOrder::Oddest));
}
