//! What is remembered of an object's appearance.

use std::f32::consts::PI;

use image::RgbImage;

use super::colors::Colors;
use super::features::{CELL, CHANNELS, Cell, describe, mean, patch};
use super::filter::{SIDE, Spectrum};
use crate::geometry::{Rect, Size};
use crate::imaging::Picture;

/// One view of the object, or the mean of several.
#[derive(Clone)]
pub struct Look {
    /// It and its surroundings, which tell where it is.
    pub window: Spectrum,
    /// The cells in and just around its box, which tell its size.
    pub close: Vec<Cell>,
    pub colors: Colors,
}

impl Look {
    /// Moves `share` of the way to `other`.
    pub fn blend(&mut self, other: &Self, share: f32) {
        self.window.blend(&other.window, share);
        self.colors = Colors::mixed(&[(&self.colors, 1.0 - share), (&other.colors, share)]);
        for (own, other) in self.close.as_flattened_mut().iter_mut().zip(other.close.as_flattened()) {
            *own += (other - *own) * share;
        }
    }
}

/// Brings an object to one size in cells, whatever its size in the frame.
#[derive(Clone, Copy)]
pub struct Lens {
    pub cells: Size,
}

impl Lens {
    /// A long object is made squarer, which leaves it room to move along both sides.
    pub fn for_object(size: Size) -> Self {
        const OBJECT_SIDE: f64 = 10.0;
        let stretch = (size.width / size.height).powf(0.4).clamp(0.6, 1.0 / 0.6);
        Self { cells: Size::new(OBJECT_SIDE * stretch, OBJECT_SIDE / stretch) }
    }

    /// A cell's size in the frame, while the object's box is `rect`.
    pub fn cell(self, rect: &Rect) -> Size {
        Size::new(rect.width() / self.cells.width, rect.height() / self.cells.height)
    }

    fn patch(self, frame: &Picture, rect: &Rect, columns: usize, rows: usize) -> RgbImage {
        let size = Size::new(self.cell(rect).width * columns as f64, self.cell(rect).height * rows as f64);
        patch(frame, &Rect::from_center_size(rect.center(), size), columns, rows)
    }

    pub fn colors(self, frame: &Picture, rect: &Rect) -> Colors {
        self.colors_in(&self.patch(frame, rect, SIDE, SIDE))
    }

    fn colors_in(self, window: &RgbImage) -> Colors {
        Colors::of(window, Size::new(self.cells.width * CELL as f64, self.cells.height * CELL as f64))
    }

    pub fn window(self, frame: &Picture, rect: &Rect, known: &Colors) -> Spectrum {
        Spectrum::of(&describe(&self.patch(frame, rect, SIDE, SIDE), known))
    }

    pub fn look(self, frame: &Picture, rect: &Rect, known: &Colors) -> Look {
        let window = self.patch(frame, rect, SIDE, SIDE);
        let (close, colors) = (self.close(frame, rect, known), self.colors_in(&window));
        Look { window: Spectrum::of(&describe(&window, known)), close, colors }
    }

    /// Less their mean, faded at the edges, and of length 1, so that the [`dot`] of two is their correlation.
    pub fn close(self, frame: &Picture, rect: &Rect, known: &Colors) -> Vec<Cell> {
        const MARGIN: f64 = 1.5;
        let [columns, rows] =
            [self.cells.width, self.cells.height].map(|side| 2 * (side / 2.0 + MARGIN).round() as usize);
        let mut cells = describe(&self.patch(frame, rect, columns, rows), known);
        let fade =
            |count: usize| Vec::from_iter((0..count).map(|at| (PI * (at as f32 + 0.5) / count as f32).sin().sqrt()));
        let (mean, across) = (mean(&cells), fade(columns));
        for (row, down) in cells.chunks_mut(columns).zip(fade(rows)) {
            for (cell, across) in row.iter_mut().zip(&across) {
                *cell = std::array::from_fn(|channel| (cell[channel] - mean[channel]) * across * down);
            }
        }
        let gain = (dot(&cells, &cells).sqrt() + f32::EPSILON).recip();
        for value in cells.as_flattened_mut() {
            *value *= gain;
        }
        cells
    }
}

pub fn dot(a: &[Cell], b: &[Cell]) -> f32 {
    let mut sums = [0.0; CHANNELS];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|channel| sums[channel] + a[channel] * b[channel]);
    }
    sums.iter().sum()
}
