//! Detecting and training.

use divan::Bencher;
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::support::Progress;
use lookonce::train::{Backbone, Budget, Settings, train};
use lookonce::{Result, scenes};

fn builtin() -> Result<Detector> {
    Detector::load(&ModelSource::Builtin, &Progress::default())
}

#[divan::bench(sample_count = 10)]
fn load_the_builtin_model() -> Detector {
    builtin().unwrap()
}

/// The wait for the image on screen: resizing, the network on all cores, and decoding.
#[divan::bench(sample_count = 30)]
fn detect_one_image(bencher: Bencher) {
    let (detector, scene) = (builtin().unwrap(), scenes::scene(1, 0));
    bencher.bench(|| detector.detect(&scene.pixels).unwrap());
}

/// Includes planning, decoding the photos and scoring the checkpoints.
#[divan::bench(args = [20, 200], sample_count = 1)]
fn train_from_scratch_for_20_steps(bencher: Bencher, images: u32) {
    let (folder, progress) = (tempfile::tempdir().unwrap(), Progress::default());
    let dataset = scenes::write_dataset(folder.path(), images, 1, &progress).unwrap();
    let settings = Settings { budget: Budget::Steps(20), backbone: Backbone::None, ..Settings::default() };
    bencher.bench(|| train(&dataset, &settings, &progress, |_| {}).unwrap());
}
