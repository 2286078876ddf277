//! Chooses the input size, tiles, grids and anchors from the labels.

use super::tiles::{self, LEVELLED_SHARE, length};
use super::{Budget, Example, Examples, Settings};
use crate::detect::model::MOST_INPUT_SIDE;
use crate::detect::tiling::{ObjectSizes, Tiling, longer_side};
use crate::detect::{Grid, anchors};
use crate::geometry::{PixelSize, Rect, Size};
use crate::{Error, Result};

/// The backbones' coarsest stride, of which every input is a multiple.
pub const INPUT_STEP: u32 = 32;
const STRIDES: [u32; 6] = [8, 16, 32, 64, 128, 256];
const ANCHORS_PER_GRID: usize = 3;
const MOST_ANCHORS: usize = 64;
/// How many pixels across the small objects should be in the input, with a minute to train.
const SMALL_OBJECT_SIDE: f64 = 28.0;
/// Objects with landmarks should be this many times as large, since the crops that place those come from the input.
const LANDMARK_DETAIL: f64 = 1.5;
/// The size that the backbones were pretrained at. Large objects gain nothing from more.
pub(super) const SMALLEST_INPUT: f64 = 224.0;
pub(super) const LARGEST_INPUT: f64 = 768.0;
/// Up to this input, a view may hold a whole photo. A larger one would take too much time and memory.
const LARGEST_WHOLE_VIEW: u32 = 1280;
/// The sides between which the views of cuttings are as large as the objects need.
const CUT_VIEWS: [f64; 2] = [384.0, 1536.0];
/// Objects that come out smaller than this in the input are hardly ever found.
const HOPELESS_SIDE: f64 = 6.0;
/// The share of objects that must suit a grid for it to be worth its time.
const LEAST_GRID_SHARE: f64 = 0.08;

/// The geometry of the model to train.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The side of the square input.
    pub input_size: u32,
    /// The finest first.
    pub grids: Vec<Grid>,
    /// `None` if photos go in whole.
    pub tiling: Option<Tiling>,
    /// The longest side of a view, in pixels of the input.
    pub(super) view_side: u32,
}

/// A box's shape as a share of the input, and how much it counts.
struct Weighted {
    shape: Size,
    weight: f64,
}

impl Plan {
    pub fn new(examples: &Examples, settings: &Settings) -> Result<Self> {
        let is_possible = |size: &u32| size.is_multiple_of(INPUT_STEP) && (INPUT_STEP..=MOST_INPUT_SIDE).contains(size);
        if let Some(size) = settings.input_size.filter(|size| !is_possible(size)) {
            let message = format!("the input size is a multiple of {INPUT_STEP} up to {MOST_INPUT_SIDE}, not {size}");
            return Err(Error::invalid(message));
        }
        let sizes = ObjectSizes::new(
            examples
                .training
                .iter()
                .flat_map(|example| example.targets().map(|(object, rect)| (object.class, rect, example.size))),
        );
        let (tiling, tile_input) = tiles::choose(&sizes, settings)?.unzip();
        let boxes = weighted_boxes(examples, tiling);
        let input_size = match tile_input.or(settings.input_size) {
            Some(size) => size,
            None => input_for_grids(suitable_input(examples, &boxes, settings), &settings.grids)?,
        };
        let view_side = view_side(&sizes, tiling, input_size)?;
        let mut strides = match &settings.grids[..] {
            [] => suitable_strides(&boxes, input_size),
            sides => sides.iter().map(|&side| stride_of(side, input_size)).collect::<Result<_>>()?,
        };
        strides.sort_unstable();
        strides.dedup();
        let anchors = match &settings.anchors[..] {
            [] => clustered_anchors(&boxes, input_size, &strides, settings.seed),
            given => {
                if settings.grids.is_empty() {
                    strides.truncate(given.len());
                }
                shared_out(given, strides.len())?
            }
        };
        let grid = |(stride, anchors): (u32, Vec<Size>)| Grid::square((input_size / stride) as usize, anchors);
        Ok(Self { input_size, grids: strides.into_iter().zip(anchors).map(grid).collect(), tiling, view_side })
    }

    /// The side of a cell of each grid, in pixels.
    pub fn strides(&self) -> impl Iterator<Item = usize> {
        self.grids.iter().map(|grid| self.input_size as usize / grid.columns)
    }

    /// The names of the classes whose objects mostly come out too small to be found.
    pub fn hopeless_classes<'a>(&self, examples: &'a Examples) -> Vec<&'a str> {
        let (counts, mut tiny) = (examples.class_counts(), vec![0; examples.classes.len()]);
        for example in &examples.training {
            for (object, rect) in example.targets() {
                let side = share_of_input(self.tiling, &rect, example.size).area().sqrt() * f64::from(self.input_size);
                tiny[object.class] += usize::from(side < HOPELESS_SIDE);
            }
        }
        let hopeless = (0..counts.len()).filter(|&class| 2 * tiny[class] > counts[class]);
        hopeless.map(|class| examples.classes[class].name.as_str()).collect()
    }

    /// Whether views are drawn from [cuttings](super::cuttings) of the photos.
    pub(super) fn has_cuttings(&self) -> bool {
        self.tiling.is_some() || self.input_size > LARGEST_WHOLE_VIEW
    }

    /// What an example's pixels are multiplied by on the way into the network. Cuttings have that size already.
    pub(super) fn scale_of(&self, example: &Example) -> f64 {
        if self.has_cuttings() { 1.0 } else { f64::from(self.input_size) / longer_side(example.size) }
    }
}

/// A box's shape as a share of the input's side, in the tiles that it is learned in.
pub fn share_of_input(tiling: Option<Tiling>, rect: &Rect, image: PixelSize) -> Size {
    let frame = tiling.map_or(longer_side(image), |tiling| tiling.frame(tiling.level_for(length(rect)), image));
    Size::new((rect.width() / frame).min(1.0), (rect.height() / frame).min(1.0))
}

fn view_side(sizes: &ObjectSizes, tiling: Option<Tiling>, input_size: u32) -> Result<u32> {
    if tiling.is_none() && input_size <= LARGEST_WHOLE_VIEW {
        return Ok(input_size);
    }
    let share = sizes.quantile(LEVELLED_SHARE, |rect, image| Some(length(&share_of_input(tiling, rect, image).into())));
    let (long, [least, most]) = (share * f64::from(input_size), CUT_VIEWS);
    if long > most {
        let largest = (most / share) as u32 / INPUT_STEP * INPUT_STEP;
        return Err(Error::invalid(format!(
            "at an input of {input_size} the large objects are {long:.0} px long, and learning those over {most} takes too \
             much memory: use {largest} or less, or leave the size out, which finds small objects in large photos with tiles"
        )));
    }
    Ok(((1.5 * long).clamp(least, most) as u32).next_multiple_of(INPUT_STEP).min(input_size))
}

/// How much finer than with a minute a budget can afford to look.
fn patience(budget: Budget) -> f64 {
    (budget.nominal_seconds() / 60.0).powf(0.1).clamp(0.8, 1.4)
}

pub(super) fn small_object_side(budget: Budget) -> f64 {
    patience(budget) * SMALL_OBJECT_SIDE
}

/// From the smallest to the largest. Every class weighs the same, however many boxes it has, and all weigh 1.
fn weighted_boxes(examples: &Examples, tiling: Option<Tiling>) -> Vec<Weighted> {
    let (counts, mut boxes) = (examples.class_counts(), Vec::new());
    for example in &examples.training {
        boxes.extend(example.targets().map(|(object, rect)| Weighted {
            shape: share_of_input(tiling, &rect, example.size),
            weight: 1.0 / (counts[object.class] * counts.len()) as f64,
        }));
    }
    boxes.sort_by(|a, b| a.shape.area().total_cmp(&b.shape.area()));
    boxes
}

/// Large enough for the small objects to be seen, but no larger than the photos or than the budget can afford.
fn suitable_input(examples: &Examples, boxes: &[Weighted], settings: &Settings) -> u32 {
    let mut passed = 0.0;
    let small = boxes.iter().find(|weighted| {
        passed += weighted.weight;
        passed >= ObjectSizes::SMALL_SHARE
    });
    let detail = if examples.have_landmarks() { LANDMARK_DETAIL } else { 1.0 };
    let wanted = detail * small_object_side(settings.budget) / small.map_or(1.0, |small| small.shape.area().sqrt());
    let mut sides: Vec<f64> = examples.training.iter().map(|example| longer_side(example.size)).collect();
    sides.sort_by(f64::total_cmp);
    let size = wanted.min(LARGEST_INPUT * patience(settings.budget)).min(sides[sides.len() / 2]).max(SMALLEST_INPUT);
    (size / f64::from(INPUT_STEP)).round() as u32 * INPUT_STEP
}

/// The size nearest to `wanted` at which every one of the grids is possible.
pub(super) fn input_for_grids(wanted: u32, sides: &[u32]) -> Result<u32> {
    let sizes = (INPUT_STEP..=MOST_INPUT_SIDE).step_by(INPUT_STEP as usize);
    let possible = sizes.filter(|&size| sides.iter().all(|&side| stride_of(side, size).is_ok()));
    possible.min_by_key(|size| size.abs_diff(wanted)).ok_or_else(|| {
        Error::invalid(format!("no input suits grids of {sides:?}: each must be twice or half another, and 1 to 512"))
    })
}

fn stride_of(side: u32, input_size: u32) -> Result<u32> {
    STRIDES.into_iter().find(|stride| stride.checked_mul(side) == Some(input_size)).ok_or_else(|| {
        let possible =
            STRIDES.iter().filter(|&&stride| input_size.is_multiple_of(stride)).map(|stride| input_size / stride);
        let possible: Vec<u32> = possible.collect();
        Error::invalid(format!("an input of {input_size} allows grids of {possible:?}, not {side}"))
    })
}

/// The position of the stride that suits a shape: a few cells across.
fn band(shape: Size, input_size: u32, strides: &[u32]) -> usize {
    let side = shape.area().sqrt() * f64::from(input_size);
    let limit = |stride: u32| f64::from(stride) * if stride == STRIDES[0] { 4.0 } else { 6.0 };
    strides.iter().position(|&stride| side < limit(stride)).unwrap_or(strides.len() - 1)
}

/// Always the middle stride and at least one other, since the views zoom objects out of their own band.
fn suitable_strides(boxes: &[Weighted], input_size: u32) -> Vec<u32> {
    let (strides, mut shares) = (&STRIDES[..3], [0.0; 3]);
    for weighted in boxes {
        shares[band(weighted.shape, input_size, strides)] += weighted.weight;
    }
    let [has_small, _, has_large] = shares.map(|share| share >= LEAST_GRID_SHARE);
    strides[usize::from(!has_small)..if has_large || !has_small { 3 } else { 2 }].to_vec()
}

/// K-means within each grid's own sizes, so that a rare size is not outvoted by a common one.
fn clustered_anchors(boxes: &[Weighted], input_size: u32, strides: &[u32], seed: u64) -> Vec<Vec<Size>> {
    let (mut bands, side) = (vec![Vec::new(); strides.len()], f64::from(input_size));
    for Weighted { shape, .. } in boxes {
        bands[band(*shape, input_size, strides)].push(Size::new(shape.width * side, shape.height * side));
    }
    let cluster = |(shapes, &stride): (Vec<Size>, &u32)| match &shapes[..] {
        [] => vec![Size::new(4.0 * f64::from(stride), 4.0 * f64::from(stride))],
        shapes => anchors::find(shapes, ANCHORS_PER_GRID, seed).shapes,
    };
    bands.into_iter().zip(strides).map(cluster).collect()
}

fn shared_out(anchors: &[Size], grids: usize) -> Result<Vec<Vec<Size>>> {
    let is_sound = |anchor: &Size| [anchor.width, anchor.height].iter().all(|side| (1.0..=1e4).contains(side));
    if !anchors.iter().all(is_sound) {
        return Err(Error::invalid("an anchor's sides are in pixels of the input, from 1 to 10000"));
    }
    if !(grids..=MOST_ANCHORS).contains(&anchors.len()) {
        let message = format!("{grids} grids need {grids} to {MOST_ANCHORS} anchors, not {}", anchors.len());
        return Err(Error::invalid(message));
    }
    let mut sorted = anchors.to_vec();
    sorted.sort_by(|a, b| a.area().total_cmp(&b.area()));
    let edge = |grid: usize| (grid * sorted.len()).div_ceil(grids);
    Ok((0..grids).map(|grid| sorted[edge(grid)..edge(grid + 1)].to_vec()).collect())
}
