//! Decoding, resizing, k-means anchors and drawing scenes.

use std::path::PathBuf;

use divan::Bencher;
use lookonce::detect::anchors;
use lookonce::geometry::{PixelSize, Size};
use lookonce::imaging::{self, Resampling};
use lookonce::scenes;
use tempfile::TempDir;

const MEGAPIXELS: [u32; 2] = [1, 12];

/// A 4:3 scene with grain, so that it compresses like a photo.
fn photo(megapixels: u32) -> image::RgbImage {
    let unit = (f64::from(megapixels) * 1e6 / 12.0).sqrt() as u32;
    let mut photo =
        imaging::resize(&scenes::scene(0, 0).pixels, PixelSize::new(4 * unit, 3 * unit), Resampling::Smooth);
    let mut random = fastrand::Rng::with_seed(0);
    for pixel in photo.pixels_mut() {
        let grain = random.i8(-6..=6);
        pixel.0 = pixel.0.map(|value| value.saturating_add_signed(grain));
    }
    photo
}

fn jpeg(megapixels: u32) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("photo.jpg");
    imaging::save(&photo(megapixels), &path).unwrap();
    (folder, path)
}

#[divan::bench(args = MEGAPIXELS, sample_count = 10)]
fn decode_whole(bencher: Bencher, megapixels: u32) {
    let (_folder, path) = jpeg(megapixels);
    bencher.bench(|| imaging::load(&path).unwrap());
}

#[divan::bench(args = MEGAPIXELS, sample_count = 10)]
fn decode_thumbnail(bencher: Bencher, megapixels: u32) {
    let (_folder, path) = jpeg(megapixels);
    bencher.bench(|| imaging::load_within(&path, PixelSize::new(128, 128)).unwrap());
}

#[divan::bench(args = MEGAPIXELS, sample_count = 10)]
fn resize_for_a_network(bencher: Bencher, megapixels: u32) {
    let photo = photo(megapixels);
    bencher.bench(|| imaging::resize(&photo, PixelSize::new(416, 312), Resampling::Bilinear));
}

#[divan::bench(args = [10_000, 100_000, 1_000_000], sample_count = 5)]
fn nine_anchors(bencher: Bencher, boxes: usize) {
    let mut random = fastrand::Rng::with_seed(0);
    let mut shape = || {
        let (side, stretch) = (8.0 * 50_f64.powf(random.f64()), 2_f64.powf(2.0 * random.f64() - 1.0));
        Size::new(side * stretch, side / stretch)
    };
    let shapes: Vec<_> = (0..boxes).map(|_| shape()).collect();
    bencher.bench(|| anchors::find(&shapes, 9, 0));
}

#[divan::bench(sample_count = 10)]
fn ten_scenes() -> Vec<scenes::Scene> {
    (0..10).map(|index| scenes::scene(0, index)).collect()
}
