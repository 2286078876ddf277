//! Opening, checking, converting and saving datasets in each format.

use std::fmt::Write;
use std::fs;
use std::sync::Arc;

use divan::Bencher;
use lookonce::dataset::problems::{file_problems, label_problems};
use lookonce::dataset::{Class, Dataset, Edit, ImageEntry, LabelState, Object};
use lookonce::formats::{self, Format, OpenOptions, Opened};
use lookonce::geometry::{PixelSize, Rect};
use lookonce::support::Progress;
use tempfile::TempDir;

const IMAGES: [usize; 2] = [2_000, 20_000];
const BOXES_PER_IMAGE: usize = 7;

/// A new folder with a dataset in the format.
fn on_disk(format: Format, images: usize) -> TempDir {
    let (source, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let picture = source.path().join("picture.png");
    image::GrayImage::new(640, 480).save(&picture).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let entry = |index: usize| {
        let mut number = || f64::from(random.u32(100..24_000)) / 100.0;
        let objects = (0..BOXES_PER_IMAGE)
            .map(|_| Object::boxed(index % 20, Rect::from_xywh(number(), number(), number(), number())));
        let path = format!("{index:06}.png").into();
        fs::hard_link(&picture, source.path().join(&path)).unwrap();
        Arc::new(ImageEntry { path, state: LabelState::Labelled, objects: objects.collect(), ..ImageEntry::default() })
    };
    let classes = Arc::new((0..20).map(|class| Class::named(format!("class{class}"))).collect());
    let dataset = Dataset { root: source.path().to_owned(), classes, images: (0..images).map(entry).collect() };
    formats::export(&dataset, format, out.path(), &Progress::default()).unwrap();
    out
}

fn opened(folder: &TempDir) -> Opened {
    formats::open(folder.path(), &OpenOptions::default(), &Progress::default()).unwrap()
}

/// What the window waits for before it shows the first image.
#[divan::bench(args = Format::WRITABLE, consts = IMAGES, sample_count = 3)]
fn list<const N: usize>(bencher: Bencher, format: Format) {
    let folder = on_disk(format, N);
    bencher.bench(|| formats::list(folder.path(), &OpenOptions::default()).map(|listing| (listing.dataset(), listing)));
}

#[divan::bench(args = Format::WRITABLE, consts = IMAGES, sample_count = 3)]
fn open<const N: usize>(bencher: Bencher, format: Format) {
    let folder = on_disk(format, N);
    bencher.bench(|| opened(&folder));
}

#[divan::bench(consts = IMAGES, sample_count = 3)]
fn check<const N: usize>(bencher: Bencher) {
    let folder = on_disk(Format::Coco, N);
    let dataset = opened(&folder).dataset;
    bencher.bench(|| (label_problems(&dataset), file_problems(&dataset, &Progress::default())));
}

#[divan::bench(args = Format::WRITABLE, consts = IMAGES, sample_count = 1)]
fn convert<const N: usize>(bencher: Bencher, format: Format) {
    let folder = on_disk(Format::Coco, N);
    let dataset = opened(&folder).dataset;
    let export = |out: &mut TempDir| formats::export(&dataset, format, out.path(), &Progress::default()).unwrap();
    bencher.with_inputs(|| tempfile::tempdir().unwrap()).bench_refs(export);
}

/// From an edit until it is safe.
#[divan::bench(args = Format::WRITABLE, consts = IMAGES, sample_count = 10)]
fn save_one_box<const N: usize>(bencher: Bencher, format: Format) {
    nudge_and_save(bencher, &on_disk(format, N));
}

fn nudge_and_save(bencher: Bencher, folder: &TempDir) {
    let Opened { mut dataset, mut store, .. } = opened(folder);
    store.prepare().unwrap();
    bencher.bench_local(|| {
        let nudge = |objects: &mut Vec<Object>| objects[0].rect = objects[0].rect.map(|rect| rect.translated(1.0, 0.0));
        Edit::objects("Move", &dataset, dataset.images.len() / 2, nudge).apply(&mut dataset);
        store.record(&dataset).unwrap();
        store.write_pending(false, &|| false).unwrap();
    });
}

/// From renaming every class until that is safe.
#[divan::bench(args = [Format::Coco, Format::Yolo, Format::Voc, Format::LabelMe, Format::Cvat], consts = IMAGES, sample_count = 1, sample_size = 1)]
fn save_every_image<const N: usize>(bencher: Bencher, format: Format) {
    rename_and_save(bencher, &on_disk(format, N));
}

#[divan::bench(sample_count = 5, sample_size = 1)]
fn save_50_000_voc_files(bencher: Bencher) {
    rename_and_save(bencher, &on_disk(Format::Voc, 50_000));
}

fn rename_and_save(bencher: Bencher, folder: &TempDir) {
    let unedited = || {
        let _ = fs::remove_file(folder.path().join(".lookonce/journal.jsonl"));
        opened(folder)
    };
    bencher.with_inputs(unedited).bench_local_refs(|Opened { dataset, store, .. }| {
        Arc::make_mut(&mut dataset.classes).iter_mut().for_each(|class| class.name.push('x'));
        store.record(dataset).unwrap();
    });
}

/// A COCO file without images, as large as COCO's training set at the larger size.
fn large_coco(images: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let entry = |index: usize| {
        let objects =
            (0..7 + index % 2).map(|slot| Object::boxed(0, Rect::from_xywh(slot as f64 + 10.25, 120.5, 200.75, 90.13)));
        let (path, size) = (format!("{index:012}.jpg").into(), Some(PixelSize::new(640, 480)));
        Arc::new(ImageEntry {
            path,
            size,
            state: LabelState::Labelled,
            objects: objects.collect(),
            ..ImageEntry::default()
        })
    };
    let dataset = Dataset {
        root: folder.path().to_owned(),
        classes: Arc::new(vec![Class::named("thing")]),
        images: (0..images).map(entry).collect(),
    };
    formats::write_in_place(&dataset, Format::Coco, &Progress::default()).unwrap();
    folder
}

#[divan::bench(args = [12_000, 120_000], sample_count = 3)]
fn open_large_coco(bencher: Bencher, images: usize) {
    let folder = large_coco(images);
    bencher.bench(|| opened(&folder));
}

#[divan::bench(args = [12_000, 120_000], sample_count = 10)]
fn save_one_box_of_large_coco(bencher: Bencher, images: usize) {
    nudge_and_save(bencher, &large_coco(images));
}

#[divan::bench(args = [50_000, 500_000], sample_count = 5)]
fn read_results(bencher: Bencher, detections: usize) {
    let folder = large_coco(detections / 100);
    let (dataset, file) = (opened(&folder).dataset, folder.path().join("results.json"));
    let mut text = String::new();
    for index in 0..detections {
        let (image, score) = (1 + index / 100, index % 99_991);
        write!(
            text,
            r#", {{"image_id": {image}, "category_id": 1, "bbox": [310.25, 120.5, 200.75, 90.13], "score": 0.{score}}}"#
        )
        .unwrap();
    }
    fs::write(&file, format!("[{}]", &text[2..])).unwrap();
    bencher.bench(|| formats::read_predictions(&file, &dataset, Default::default()).unwrap());
}
