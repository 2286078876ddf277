//! Sorting boxes by how much they look like one another.

use std::path::PathBuf;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::encoding::direction;
use super::scene::choose_tiling;
use super::traits::write_direction;
use super::{Encoder, Request, Urgency};
use crate::detect::tiling::{ObjectSizes, Tiles};
use crate::geometry::Rect;
use crate::nn::dot;
use crate::support::Progress;
use crate::{Result, imaging};

/// Each box is compared with at most this many, spread evenly over the rest.
const MOST_COMPARED: usize = 256;
/// It counts as alike as its closest fifth. A class may have several looks, and two wrong labels may share one.
const CLOSEST_ONE_IN: usize = 5;

/// The positions of the boxes, those that look least like the others first. An image's boxes must be neighbours.
///
/// Boxes of images that cannot be read come last.
pub fn least_alike_first(encoder: &Encoder, boxes: &[(PathBuf, Rect)], progress: &Progress) -> Result<Vec<usize>> {
    let (mut runs, mut sized) = (Vec::<std::ops::Range<usize>>::new(), Vec::new());
    for run in boxes.chunk_by(|a, b| a.0 == b.0) {
        progress.check()?;
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(start..start + run.len());
        if let Ok(size) = imaging::upright_size(&run[0].0) {
            sized.extend(run.iter().map(|(_, rect)| (0, *rect, size)));
        }
    }
    let tiling = choose_tiling(Tiles::Auto, &ObjectSizes::new(sized.into_iter()));
    let request = |run: &[(PathBuf, Rect)]| {
        let around = Some((run.iter().map(|(_, rect)| *rect).collect(), usize::MAX));
        Request { path: run[0].0.clone(), tiling, around }
    };
    let requests = Vec::from_iter(runs.iter().map(|run| request(&boxes[run.clone()])));
    // Bytes, since a class may have a hundred thousand boxes.
    let looks = Mutex::new(vec![Vec::<i8>::new(); boxes.len()]);
    progress.begin("Comparing looks", requests.len() as u64);
    encoder.scenes(&requests, Urgency::Later, progress, |image, scene| {
        let Ok(scene) = scene else { return };
        for position in runs[image].clone() {
            if let Some((tile, rect)) = scene.around(&boxes[position].1) {
                looks.lock()[position] = direction(&tile.traits(&rect)[..tile.layout.look.end]).collect();
            }
        }
    })?;
    let looks = looks.into_inner();
    let unit = |bytes: &[i8]| {
        let mut values = vec![0.0; bytes.len()];
        write_direction(bytes, &mut values);
        values
    };
    let compared = looks.iter().enumerate().filter(|(_, look)| !look.is_empty());
    let compared: Vec<_> =
        compared.step_by(looks.len().div_ceil(MOST_COMPARED).max(1)).map(|(at, look)| (at, unit(look))).collect();
    let likeness = |(position, look): (usize, &Vec<i8>)| {
        if look.is_empty() {
            return f32::INFINITY;
        }
        let own = unit(look);
        let mut cosines: Vec<_> =
            compared.iter().filter(|(at, _)| *at != position).map(|(_, other)| dot(&own, other)).collect();
        cosines.sort_unstable_by(|a, b| b.total_cmp(a));
        cosines.truncate((compared.len() / CLOSEST_ONE_IN).max(2));
        cosines.iter().sum::<f32>() / cosines.len().max(1) as f32
    };
    let likenesses: Vec<_> = looks.par_iter().enumerate().map(likeness).collect();
    let mut order = Vec::from_iter(0..boxes.len());
    order.sort_by(|&a, &b| likenesses[a].total_cmp(&likenesses[b]));
    Ok(order)
}
