//! A correlation filter: a template of the object's size, fitted by least squares to answer 1 on the object and 0 at
//! every other place in a window around it. In the Fourier domain all those places cost as much as one.
//!
//! Each two real channels travel as one complex channel, which halves the transforms.

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock};

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftDirection, FftPlanner};

use super::features::{CHANNELS, Cell, mean};
use crate::geometry::Size;

/// A window's side, in cells.
pub const SIDE: usize = 32;
const AREA: usize = SIDE * SIDE;
const PLANES: usize = CHANNELS / 2;
/// How far from the object an answer is still wanted, in its own size.
const SPREAD: f64 = 0.08;
/// What the squares of the weights cost, beside those of the errors.
const DECAY: f32 = 0.01;

/// A window of cells in the Fourier domain.
#[derive(Clone)]
pub struct Spectrum(Vec<Complex32>);

impl Spectrum {
    /// That of `SIDE` × `SIDE` cells, faded towards their edges.
    pub fn of(cells: &[Cell]) -> Self {
        let mean = mean(cells);
        let fade: [f32; SIDE] =
            std::array::from_fn(|at| (2.0 * (PI * (at as f32 + 0.5) / SIDE as f32).sin().powi(2)).min(1.0));
        let mut planes = vec![Complex32::ZERO; PLANES * AREA];
        for (plane, values) in planes.chunks_mut(AREA).enumerate() {
            for (index, (value, cell)) in values.iter_mut().zip(cells).enumerate() {
                let [re, im] = [2 * plane, 2 * plane + 1].map(|channel| cell[channel] - mean[channel]);
                *value = Complex32::new(re, im) * (fade[index % SIDE] * fade[index / SIDE]);
            }
        }
        transform(&mut planes, FftDirection::Forward);
        Self(planes)
    }

    /// Moves `share` of the way to `other`.
    pub fn blend(&mut self, other: &Self, share: f32) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own += (other - *own) * share;
        }
    }

    /// The power at each frequency, over all channels.
    fn power(&self) -> Vec<f32> {
        let mut power = vec![0.0; AREA];
        for plane in self.0.chunks(AREA) {
            for (sum, value) in power.iter_mut().zip(plane) {
                *sum += value.norm_sqr();
            }
        }
        (0..AREA).map(|index| f32::midpoint(power[index], power[opposite(index)])).collect()
    }

    /// The spectrum of this template's answers to `window`.
    fn correlate(&self, window: &Self) -> Vec<Complex32> {
        let mut sums = vec![Complex32::ZERO; AREA];
        for (own, other) in self.0.chunks(AREA).zip(window.0.chunks(AREA)) {
            for ((sum, own), other) in sums.iter_mut().zip(own).zip(other) {
                *sum += own.conj() * other;
            }
        }
        // Only the real part of the answers is the sum over the channels.
        (0..AREA).map(|index| (sums[index] + sums[opposite(index)].conj()) / 2.0).collect()
    }
}

pub struct Filter {
    template: Spectrum,
    /// The same in cells.
    weights: Vec<Complex32>,
    /// How much of each cell the object's box covers. The template is empty elsewhere.
    support: Vec<f32>,
    /// The spectrum of the answers that are wanted.
    wanted: Vec<Complex32>,
}

impl Filter {
    /// One that knows nothing yet of an object of `size` cells.
    pub fn new(size: Size) -> Self {
        let covered =
            |at: usize, side: f64| (side / 2.0 + 0.5 - (at as f64 + 0.5 - SIDE as f64 / 2.0).abs()).clamp(0.0, 1.0);
        let support = (0..AREA).map(|at| (covered(at % SIDE, size.width) * covered(at / SIDE, size.height)) as f32);
        let spread = (size.area().sqrt() * SPREAD) as f32;
        let bell = |at: usize| (-0.5 * (at.min(SIDE - at) as f32 / spread).powi(2)).exp();
        let mut wanted: Vec<_> = (0..AREA).map(|at| Complex32::from(bell(at % SIDE) * bell(at / SIDE))).collect();
        transform(&mut wanted, FftDirection::Forward);
        let weights = vec![Complex32::ZERO; PLANES * AREA];
        Self { template: Spectrum(weights.clone()), weights, support: support.collect(), wanted }
    }

    /// Takes steps of steepest descent on weighted windows, each of which has the object in its middle.
    pub fn fit(&mut self, windows: &[(&Spectrum, f32)], steps: usize) {
        // Every frequency counts alike, however strong it is. Otherwise the weak ones would take far more steps.
        let power = windows[0].0.power();
        let floor = power.iter().sum::<f32>() / AREA as f32 + f32::EPSILON;
        let stress: Vec<f32> = power.iter().map(|power| (power + floor).recip()).collect();
        for _ in 0..steps {
            let mut step = vec![Complex32::ZERO; PLANES * AREA];
            for (window, weight) in windows {
                let mut errors = self.template.correlate(window);
                for ((error, wanted), stress) in errors.iter_mut().zip(&self.wanted).zip(&stress) {
                    *error = (wanted - *error).conj() * (stress * weight);
                }
                for (sums, values) in step.chunks_mut(AREA).zip(window.0.chunks(AREA)) {
                    for ((sum, value), error) in sums.iter_mut().zip(values).zip(&errors) {
                        *sum += value * error;
                    }
                }
            }
            transform(&mut step, FftDirection::Inverse);
            let mut slope = 0.0;
            for (values, weights) in step.chunks_mut(AREA).zip(self.weights.chunks(AREA)) {
                for ((value, weight), &support) in values.iter_mut().zip(weights).zip(&self.support) {
                    if support > 0.0 {
                        let gradient = *value / AREA as f32 - weight * DECAY;
                        slope += gradient.norm_sqr() * support;
                        *value = gradient * support;
                    } else {
                        *value = Complex32::ZERO;
                    }
                }
            }
            let mut change = Spectrum(step.clone());
            transform(&mut change.0, FftDirection::Forward);
            let mut curvature = DECAY * slope + f32::MIN_POSITIVE;
            for (window, weight) in windows {
                let moved = change.correlate(window).into_iter().zip(&stress);
                curvature += weight * moved.map(|(moved, stress)| moved.norm_sqr() * stress).sum::<f32>() / AREA as f32;
            }
            for (old, new) in [(&mut self.weights, &step), (&mut self.template.0, &change.0)] {
                for (old, new) in old.iter_mut().zip(new) {
                    *old += new * (slope / curvature);
                }
            }
        }
    }

    /// The answer for each shift of the object from the middle of `window`, row by row, with no shift at
    /// (`SIDE` / 2, `SIDE` / 2).
    pub fn answers(&self, window: &Spectrum) -> Vec<f32> {
        let mut answers = self.template.correlate(window);
        transform(&mut answers, FftDirection::Inverse);
        let centred = |at: usize| (at + SIDE / 2) % SIDE;
        (0..AREA).map(|at| answers[centred(at / SIDE) * SIDE + centred(at % SIDE)].re / AREA as f32).collect()
    }
}

/// The place of the frequency with the other sign.
fn opposite(index: usize) -> usize {
    (SIDE - index / SIDE) % SIDE * SIDE + (SIDE - index % SIDE) % SIDE
}

/// Transforms each plane along both axes, unscaled. A spectrum is left transposed, which the way back undoes.
fn transform(planes: &mut [Complex32], direction: FftDirection) {
    static PLANS: LazyLock<[Arc<dyn Fft<f32>>; 2]> =
        LazyLock::new(|| [FftPlanner::new().plan_fft_forward(SIDE), FftPlanner::new().plan_fft_inverse(SIDE)]);
    let plan = &PLANS[usize::from(direction == FftDirection::Inverse)];
    for plane in planes.as_chunks_mut::<AREA>().0 {
        plan.process(plane);
        let rows = *plane;
        for (index, value) in plane.iter_mut().enumerate() {
            *value = rows[index % SIDE * SIDE + index / SIDE];
        }
        plan.process(plane);
    }
}
