//! Varied crops of the specimens: turned, bent, recoloured, partly covered, and boxed as loosely as a detector might.

use std::array::from_fn;

use fastrand::Rng;

use super::specimens::{Specimen, Specimens};
use super::{REACH, SIDE};
use crate::dataset::Landmark;
use crate::detect::InputSpec;
use crate::detect::model::{LandmarkStage, sampled};
use crate::geometry::{Point, Rect};
use crate::nn::Tensor;

// The most that each property strays: in radians, as logarithms of factors, and as a share of the crop.
const TURN: f32 = 0.6;
const ZOOM: f32 = 0.22;
const STRETCH: f32 = 0.2;
const SHIFT: f32 = 0.1;
const BULGES: usize = 4;
/// A bulge's push, as a share of its radius. From about 1.6 on it would fold the picture.
const BEND: f32 = 0.25;
/// For each of two tries.
const COVER_CHANCE: f32 = 0.3;

pub struct Crop {
    pub input: Tensor,
    /// In shares of the crop from its centre.
    pub landmarks: Vec<Landmark>,
}

impl Crop {
    pub fn draw(specimens: &Specimens, input: &InputSpec, random: &mut Rng) -> Self {
        let Specimen { cutout, class, landmarks } = &specimens.all[random.usize(..specimens.all.len())];
        let swaps = specimens.mirror_pairs[*class].as_ref().filter(|_| random.bool());
        let warp = Warp::draw(&cutout.rect, swaps.is_some(), random);
        let places: [f32; SIDE] = from_fn(|index| LandmarkStage::place(index, SIDE));
        let [columns, rows] = [0, 1].map(|axis| places.map(|at| warp.heights(axis, at)));
        let (pixels, pitch) = (cutout.pixels.as_chunks::<3>().0, cutout.pixels.width() as usize);
        let mut crop = sampled(
            SIDE,
            cutout.pixels.dimensions().into(),
            |x, y| warp.source([places[x], places[y]], warp.push(&columns[x], &rows[y])),
            |x, y| from_fn(|channel| f32::from(pixels[y * pitch + x][channel]) * input.scale - input.mean[channel]),
        );
        recolour(&mut crop, &places, input.mean, random);
        for _ in 0..2 {
            if random.f32() < COVER_CHANCE {
                cover(&mut crop, random);
            }
        }
        let shown =
            |own: &Landmark| Landmark { position: warp.place(cutout.own_from_image.point(own.position)), ..*own };
        let mut landmarks: Vec<Landmark> = landmarks.iter().map(shown).collect();
        for &(left, right) in swaps.into_iter().flatten() {
            landmarks.swap(left, right);
        }
        Self { input: crop, landmarks }
    }
}

/// Between ±`most`, and more often near 0.
fn stray(random: &mut Rng, most: f32) -> f32 {
    (random.f32() - random.f32()) * most
}

/// From places in a crop, as shares of it from its centre, to the pixels that they show.
struct Warp {
    centre: [f32; 2],
    /// By rows.
    matrix: [f32; 4],
    shift: [f32; 2],
    bulges: [Bulge; BULGES],
}

/// Pushes the surroundings of one place aside, which makes another pose or build of the same object.
struct Bulge {
    centre: [f32; 2],
    radius: f32,
    push: [f32; 2],
}

impl Warp {
    fn draw(rect: &Rect, is_mirrored: bool, random: &mut Rng) -> Self {
        let ((sin, cos), zoom) = (stray(random, TURN).sin_cos(), REACH as f32 * stray(random, ZOOM).exp());
        let (width, height) = (rect.width() as f32, rect.height() as f32);
        // The box of the turned object, taken as an ellipse.
        let sides = [(width * cos).hypot(height * sin), (width * sin).hypot(height * cos)];
        let [across, down] = sides.map(|len| len * zoom * stray(random, STRETCH).exp());
        let across = if is_mirrored { -across } else { across };
        Self {
            centre: [rect.center().x as f32, rect.center().y as f32],
            matrix: [cos * across, -sin * down, sin * across, cos * down],
            shift: from_fn(|_| stray(random, SHIFT)),
            bulges: from_fn(|_| {
                let (centre, radius) = (from_fn(|_| stray(random, 0.35)), 0.08 + 0.2 * random.f32());
                Bulge { centre, radius, push: from_fn(|_| stray(random, BEND * radius)) }
            }),
        }
    }

    /// A bulge's share of its push at a place is the product of this for both axes.
    fn heights(&self, axis: usize, at: f32) -> [f32; BULGES] {
        self.bulges.each_ref().map(|own| (-0.5 * ((at - own.centre[axis]) / own.radius).powi(2)).max(-20.0).exp())
    }

    #[inline]
    fn push(&self, across: &[f32; BULGES], down: &[f32; BULGES]) -> [f32; 2] {
        let of_bulge = |bulge: usize, axis: usize| across[bulge] * down[bulge] * self.bulges[bulge].push[axis];
        from_fn(|axis| self.shift[axis] + (0..BULGES).map(|bulge| of_bulge(bulge, axis)).sum::<f32>())
    }

    #[inline]
    fn source(&self, place: [f32; 2], push: [f32; 2]) -> [f32; 2] {
        let ([a, b, c, d], x, y) = (self.matrix, place[0] + push[0], place[1] + push[1]);
        [self.centre[0] + a * x + b * y, self.centre[1] + c * x + d * y]
    }

    /// The place that shows this point. The bulges are gentle, so a few rounds find it.
    fn place(&self, source: Point) -> Point {
        let ([a, b, c, d], x, y) = (self.matrix, source.x as f32 - self.centre[0], source.y as f32 - self.centre[1]);
        let pushed = [d * x - b * y, a * y - c * x].map(|at| at / (a * d - b * c));
        let [x, y] = (0..6).fold(pushed, |[x, y], _| {
            let push = self.push(&self.heights(0, x), &self.heights(1, y));
            [pushed[0] - push[0], pushed[1] - push[1]]
        });
        Point::new(x.into(), y.into())
    }
}

/// Changes contrast, cast, saturation, brightness and the middle tones, and lights one side more than the other.
fn recolour(crop: &mut Tensor, places: &[f32; SIDE], mean: [f32; 3], random: &mut Rng) {
    let contrast = stray(random, 0.7).exp();
    let gains: [f32; 3] = from_fn(|_| contrast * stray(random, 0.2).exp());
    let [saturation, brightness, curve, across, down] = [1.0, 0.25, 1.0, 1.5, 1.5].map(|most| stray(random, most));
    for (index, pixel) in crop.pixels_mut().enumerate() {
        let light = 1.0 + across * places[index % SIDE] + down * places[index / SIDE];
        let levels: [f32; 3] = from_fn(|channel| pixel[channel] + mean[channel]);
        let grey = (levels[0] + 2.0 * levels[1] + levels[2]) / 4.0;
        let middle = 0.45 + brightness + curve * grey * (1.0 - grey);
        for channel in 0..3 {
            let level = (levels[channel] + saturation * (levels[channel] - grey)) * light;
            pixel[channel] = (middle + (level - 0.45) * gains[channel]).clamp(0.0, 1.0) - mean[channel];
        }
    }
}

/// Hides a part under a dull patch, so that landmarks are told from each other too.
fn cover(crop: &mut Tensor, random: &mut Rng) {
    let [columns, rows] = [(); 2].map(|()| {
        let len = random.usize(SIDE / 12..SIDE / 3);
        let start = random.usize(..SIDE - len);
        start..start + len
    });
    let grey = stray(random, 0.45);
    let colour: [f32; 3] = from_fn(|_| grey + stray(random, 0.15));
    for y in rows {
        for x in columns.clone() {
            crop.pixel_mut(y, x).copy_from_slice(&colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_landmark_is_put_at_the_place_that_shows_it() {
        let (rect, mut random) = (Rect::new(20.0, 10.0, 50.0, 100.0), Rng::with_seed(1));
        for turn in 0..200 {
            let warp = Warp::draw(&rect, turn % 2 == 0, &mut random);
            let landmark = Point::new(20.0 + 30.0 * random.f64(), 10.0 + 90.0 * random.f64());
            let place = warp.place(landmark);
            let (x, y) = (place.x as f32, place.y as f32);
            let [x, y] = warp.source([x, y], warp.push(&warp.heights(0, x), &warp.heights(1, y)));
            assert!(Point::new(x.into(), y.into()).distance(landmark) < 0.1);
        }
    }
}
