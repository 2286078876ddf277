//! Timing every window of a picture, one by one and in one pass.

use image::RgbImage;

use crate::geometry::PixelSize;
use crate::imaging::{self, Resampling};
use crate::platform::{Instant, pause};
use crate::train::classifier::{Classifier, STRIDE, WINDOW};
use crate::ui::widgets;

/// The whole picture is raced at this size, where a window is about as large as a near pedestrian.
const RACE_SIZE: PixelSize = PixelSize::new(128, 96);
const WINDOWS_PER_SLICE: usize = 200;

/// A whole picture, both ways, on one core.
pub struct Race {
    windows: usize,
    crop_by_crop_seconds: f64,
    one_pass_seconds: f64,
}

/// The 14×14 windows of an image, row by row.
pub fn windows_of(image: &RgbImage) -> Vec<RgbImage> {
    let starts = |side: u32| (0..=side - WINDOW).step_by(STRIDE as usize);
    let corners = starts(image.height()).flat_map(|y| starts(image.width()).map(move |x| (x, y)));
    corners.map(|(x, y)| image::imageops::crop_imm(image, x, y, WINDOW, WINDOW).to_image()).collect()
}

impl Race {
    pub async fn run(classifier: &Classifier, picture: &RgbImage) -> Self {
        let image = imaging::resize(picture, RACE_SIZE, Resampling::Smooth);
        let windows = windows_of(&image);
        Self {
            windows: windows.len(),
            crop_by_crop_seconds: best_of_three(classifier, &windows).await,
            one_pass_seconds: best_of_three(classifier, &[image]).await,
        }
    }

    pub fn formula(&self) -> Vec<String> {
        let millions = |size, times: usize| {
            widgets::count((Classifier::builtin().multiplications(size) * times + 500_000) / 1_000_000)
        };
        let (apart, together) = (millions(PixelSize::new(WINDOW, WINDOW), self.windows), millions(RACE_SIZE, 1));
        let (PixelSize { width, height }, windows) = (RACE_SIZE, widgets::count(self.windows));
        let [slow, quick] = [self.crop_by_crop_seconds, self.one_pass_seconds].map(|seconds| seconds * 1e3);
        vec![
            format!(
                "{width}×{height} has {windows} windows: {apart} million products one by one, {together} million at once"
            ),
            format!("measured here: {slow:.1} ms / {quick:.1} ms = *{:.1} times* as fast", slow / quick),
        ]
    }
}

/// The seconds that the classifier takes for all the images, without the pauses between slices.
async fn best_of_three(classifier: &Classifier, images: &[RgbImage]) -> f64 {
    let mut best = f64::MAX;
    for _ in 0..3 {
        let mut seconds = 0.0;
        for slice in images.chunks(WINDOWS_PER_SLICE) {
            pause().await;
            let start = Instant::now();
            for image in slice {
                classifier.slide(image);
            }
            seconds += start.elapsed().as_secs_f64();
        }
        best = best.min(seconds);
    }
    best
}
