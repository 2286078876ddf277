//! A second network, which looks closely at each box to place its landmarks.

use rayon::prelude::*;

use super::{Coding, Slot, check_memory};
use crate::dataset::{Class, Landmark};
use crate::geometry::{PixelSize, Rect, Size};
use crate::nn::{Graph, Network, Shape, Tensor};
use crate::{Error, Result};

/// The network that places landmarks, and the crops that it takes.
#[derive(Clone, Debug)]
pub struct LandmarkStage {
    /// Its one output is a grid of `Votes`.
    pub graph: Graph,
    /// In pixels of the square that each crop is stretched to.
    pub side: usize,
    /// How many times as wide and high as its box a crop is.
    pub reach: f64,
}

impl LandmarkStage {
    /// Only boxes that score over this are looked at, and the best one whatever its score.
    pub(super) const LEAST_SCORE: f32 = 0.02;
    /// A box that overlaps a better one by more than this IoU takes its landmarks, and needs no crop of its own.
    pub(super) const SAME_OBJECT: f32 = 0.55;
    /// The crops are chosen among this many of the best boxes.
    pub(super) const MOST_BOXES: usize = 3000;
    pub(super) const MOST_CROPS: usize = 300;
    const MOST_SIDE: usize = 512;

    pub(super) fn check(&self, landmarks: usize) -> Result<()> {
        if !(1..=Self::MOST_SIDE).contains(&self.side) || !(1.0..=16.0).contains(&self.reach) {
            return Err(Error::invalid("the landmark stage's side must be 1 to 512, and its reach 1 to 16"));
        }
        let shapes = self.graph.shapes(self.side, self.side)?;
        let channels = |output: usize| shapes.get(output).map(|shape| shape.channels);
        if !matches!(self.graph.outputs[..], [output] if channels(output) == Some(Votes::PARTS * landmarks)) {
            return Err(Error::invalid(format!("the landmark stage's output does not suit {landmarks} landmarks")));
        }
        check_memory(&shapes)
    }

    /// The middle of one of `len` pixels or cells along a crop, as a share of the crop from its centre.
    pub(crate) fn place(index: usize, len: usize) -> f32 {
        (index as f32 + 0.5) / len as f32 - 0.5
    }

    pub fn prepared(&self) -> Locator {
        Locator { network: Network::new(&self.graph), side: self.side, reach: self.reach }
    }
}

/// A [`LandmarkStage`] that is ready to run.
pub struct Locator {
    network: Network,
    side: usize,
    reach: f64,
}

impl Locator {
    /// The landmarks of the object in `rect`. Both are in pixels of `input`, which is as the first stage takes it.
    pub fn locate(&self, input: &Tensor, rect: &Rect) -> Vec<Landmark> {
        let size = Size::new(rect.width() * self.reach, rect.height() * self.reach);
        let (region, Shape { width, height, .. }) = (Rect::from_center_size(rect.center(), size), input.shape());
        let along = |centre: f64, len: f64| {
            Vec::from_iter((0..self.side).map(|at| centre as f32 + LandmarkStage::place(at, self.side) * len as f32))
        };
        let (columns, rows) = (along(rect.center().x, size.width), along(rect.center().y, size.height));
        let crop = sampled(
            self.side,
            PixelSize::new(width as u32, height as u32),
            |x, y| [columns[x], rows[y]],
            |x, y| std::array::from_fn(|channel| input.pixel(y, x)[channel]),
        );
        let votes = Votes::count(&self.network.run_batch(vec![crop])[0][0]);
        (0..votes.landmarks).map(|slot| Coding::landmark(&votes.outcome(slot), &region, size)).collect()
    }

    /// Gives the slots that are worth it better landmarks. The others keep the first stage's.
    pub(super) fn refine(&self, input: &Tensor, classes: &[Class], slots: &mut [Slot]) {
        let is_same = |a: &Rect, b: &Rect| a.iou(b) > LandmarkStage::SAME_OBJECT.into();
        let score = |slot: &Slot| {
            let own =
                slot.class_probabilities.iter().zip(classes).filter(|(_, class)| !class.landmarks.names.is_empty());
            own.fold(0.0, |best, (probability, _)| probability.max(best)) * slot.objectness
        };
        let mut ranked: Vec<(f32, Rect)> = slots.iter().map(|slot| (score(slot), slot.rect)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut chosen: Vec<Rect> = Vec::new();
        for (score, rect) in ranked.into_iter().take(LandmarkStage::MOST_BOXES) {
            let is_worth_it = score > LandmarkStage::LEAST_SCORE || chosen.is_empty();
            if !is_worth_it || chosen.len() == LandmarkStage::MOST_CROPS {
                break;
            }
            if !chosen.iter().any(|better| is_same(better, &rect)) {
                chosen.push(rect);
            }
        }
        let found: Vec<Vec<Landmark>> = chosen.par_iter().map(|rect| self.locate(input, rect)).collect();
        for slot in slots {
            if let Some(crop) = chosen.iter().position(|rect| is_same(rect, &slot.rect)) {
                slot.landmarks.clone_from(&found[crop]);
            }
        }
    }
}

/// A square whose pixels are blended from the four nearest to where `source` puts them in a picture, with 0 around that.
pub(crate) fn sampled(
    side: usize,
    picture: PixelSize,
    source: impl Fn(usize, usize) -> [f32; 2],
    pixel: impl Fn(usize, usize) -> [f32; 3],
) -> Tensor {
    let (width, height) = (picture.width as usize, picture.height as usize);
    Tensor::interleaved(Shape::new(side, side, 3), |values| {
        for (row, values) in values.chunks_exact_mut(3 * side).enumerate() {
            for (column, value) in values.as_chunks_mut::<3>().0.iter_mut().enumerate() {
                // Counted from the centre of a pixel outside the picture, so that cutting off the fraction rounds down.
                let [x, y] = source(column, row).map(|at| (at + 0.5).max(0.0));
                let (right, below) = (x as u32 as usize, y as u32 as usize);
                let (across, down) = (x - right as f32, y - below as f32);
                *value = [0.0; 3];
                for (y, of_row) in [(below.wrapping_sub(1), 1.0 - down), (below, down)] {
                    for (x, of_column) in [(right.wrapping_sub(1), 1.0 - across), (right, across)] {
                        if x < width && y < height {
                            for (sum, level) in value.iter_mut().zip(pixel(x, y)) {
                                *sum += of_row * of_column * level;
                            }
                        }
                    }
                }
            }
        }
    })
}

/// What the cells of a crop make of its landmarks together.
///
/// A cell's channels are five runs, each with a number for every landmark: the weight of its vote, the step to the landmark
/// along x and along y in cells, whether that is placed and whether it is visible. The weights pass through a softmax over the cells.
pub(crate) struct Votes {
    pub landmarks: usize,
    /// Of each cell, for each landmark.
    pub shares: Vec<f32>,
    /// The weighted means of the four last runs, x and y as shares of the crop from its centre.
    means: Vec<f32>,
}

impl Votes {
    pub const PARTS: usize = 5;

    pub fn count(grid: &Tensor) -> Self {
        let landmarks = grid.shape().channels / Self::PARTS;
        let (mut greatest, mut totals) = (vec![f32::MIN; landmarks], vec![0.0; landmarks]);
        for cell in grid.pixels() {
            for (greatest, weight) in greatest.iter_mut().zip(cell) {
                *greatest = weight.max(*greatest);
            }
        }
        let mut shares = Vec::with_capacity(grid.shape().pixels() * landmarks);
        for cell in grid.pixels() {
            // The bound keeps subnormal numbers, which are slow, out of training.
            shares.extend(greatest.iter().zip(cell).map(|(greatest, weight)| (weight - greatest).max(-30.0).exp()));
            for (total, share) in totals.iter_mut().zip(&shares[shares.len() - landmarks..]) {
                *total += share;
            }
        }
        let mut means = vec![0.0; (Self::PARTS - 1) * landmarks];
        for (index, (cell, shares)) in grid.pixels().zip(shares.chunks_exact_mut(landmarks)).enumerate() {
            for (share, total) in shares.iter_mut().zip(&totals) {
                *share /= total;
            }
            let runs = means.chunks_exact_mut(landmarks).zip(cell[landmarks..].chunks_exact(landmarks));
            for ((means, run), (start, unit)) in runs.zip(Self::scales(grid.shape(), index)) {
                for ((mean, value), share) in means.iter_mut().zip(run).zip(&*shares) {
                    *mean += share * (start + unit * value);
                }
            }
        }
        Self { landmarks, shares, means }
    }

    /// For each of a cell's four last runs: what is added to a number, after what it is multiplied by.
    pub fn scales(grid: Shape, cell: usize) -> [(f32, f32); 4] {
        let axis = |index: usize, len: usize| (LandmarkStage::place(index, len), 1.0 / len as f32);
        [axis(cell % grid.width, grid.width), axis(cell / grid.width, grid.height), (0.0, 1.0), (0.0, 1.0)]
    }

    /// One landmark's numbers, as [`Coding::landmark`] reads them with the crop as cell and anchor.
    pub fn outcome(&self, slot: usize) -> [f32; 4] {
        std::array::from_fn(|part| self.means[part * self.landmarks + slot])
    }
}
