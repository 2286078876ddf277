//! Chooses tiles from the labels, for photos whose objects are too small to be shrunk with them.

use super::Settings;
use super::plan::{INPUT_STEP, LARGEST_INPUT, SMALLEST_INPUT, input_for_grids, small_object_side};
use crate::Result;
use crate::detect::tiling::{ObjectSizes, Tiles, Tiling};
use crate::geometry::Rect;

/// Smaller tiles waste time on their overlaps, and larger ones look less like the views that are learned from.
const INPUTS: [f64; 2] = [384.0, 640.0];
const OVERLAPS: [f64; 2] = [0.125, 0.35];
/// The share of objects that the overlap should hold, with some room around them.
const HELD_SHARE: f64 = 0.95;
const ROOM: f64 = 1.2;
/// The share of objects for which there is a level. The rest are found in pieces.
pub(super) const LEVELLED_SHARE: f64 = 0.99;

/// The tiles and the side of their input, if the photos are not to go in whole.
pub(super) fn choose(sizes: &ObjectSizes, settings: &Settings) -> Result<Option<(Tiling, u32)>> {
    let side = match settings.tiles {
        Tiles::Side(side) => Some(side),
        Tiles::Auto if settings.tile_overlap.is_some() || sizes.need_tiles(settings.input_size.unwrap_or(0)) => None,
        Tiles::Auto | Tiles::Off => return Ok(None),
    };
    let scale = (small_object_side(settings.budget) / sizes.small_side()).min(1.0);
    // Those that are far longer are left to a coarser level.
    let long =
        ROOM * sizes.quantile(HELD_SHARE, |rect, _| Some(length(rect)).filter(|&own| own * scale < INPUTS[1] / 2.0));
    let wanted = match side {
        Some(side) => (f64::from(side) * scale).clamp(SMALLEST_INPUT, LARGEST_INPUT),
        None => (long * scale / OVERLAPS[1]).clamp(INPUTS[0], INPUTS[1]),
    };
    let input_size = match settings.input_size {
        Some(size) => size,
        None => input_for_grids((wanted / f64::from(INPUT_STEP)).round() as u32 * INPUT_STEP, &settings.grids)?,
    };
    let side = side.unwrap_or(((f64::from(input_size) / scale).round() as u32).min(*Tiling::SIDES.end()));
    let overlap = ((long / f64::from(side)).clamp(OVERLAPS[0], OVERLAPS[1]) * 100.0).round() / 100.0;
    let levels = 1 + Tiling::new(side).level_for(sizes.quantile(LEVELLED_SHARE, |rect, _| Some(length(rect))));
    Ok(Some((Tiling { side, overlap: settings.tile_overlap.unwrap_or(overlap), levels }.checked()?, input_size)))
}

pub(super) fn length(rect: &Rect) -> f64 {
    rect.width().max(rect.height())
}
