//! A picture reduced until only its layout is left, for comparing the frames of a video.

use image::RgbImage;

use super::{Resampling, resize};
use crate::geometry::PixelSize;

const SIZE: PixelSize = PixelSize::new(64, 48);
/// Noise and compression change a cell by fewer levels than this.
const NOTICED: u8 = 16;

pub struct Glance(RgbImage);

impl Glance {
    pub fn at(pixels: &RgbImage) -> Self {
        Self(resize(pixels, SIZE, Resampling::Smooth))
    }

    /// The share of the picture that differs noticeably.
    pub fn changed_share(&self, other: &Self) -> f64 {
        let differs = |(a, b): &(&[u8], &[u8])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) >= NOTICED);
        self.0.chunks(3).zip(other.0.chunks(3)).filter(differs).count() as f64 / f64::from(SIZE.width * SIZE.height)
    }

    /// 0 for the same scene in any light, and about 1 for an unrelated one: one less their correlation.
    pub fn unlikeness(&self, other: &Self) -> f64 {
        let (own, other) = (self.contrasts(), other.contrasts());
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        // With a level of noise added, a blank picture is like nothing.
        let length = |levels: &[f64]| (product(levels, levels) + levels.len() as f64).sqrt();
        1.0 - product(&own, &other) / (length(&own) * length(&other))
    }

    /// Each level less the mean of its colour.
    fn contrasts(&self) -> Vec<f64> {
        let sum = |color: usize| self.0.pixels().map(|pixel| f64::from(pixel[color])).sum::<f64>();
        let means = [0, 1, 2].map(|color| sum(color) / f64::from(SIZE.width * SIZE.height));
        self.0.iter().zip(means.iter().cycle()).map(|(&level, mean)| f64::from(level) - mean).collect()
    }
}
