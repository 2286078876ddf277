//! Sorting boxes by how much they look like one another.

use std::path::PathBuf;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::encoding::direction;
use super::scene::write_direction;
use super::{Encoder, Urgency};
use crate::Result;
use crate::geometry::Rect;
use crate::nn::dot;
use crate::support::Progress;

/// Each box is compared with at most this many, spread evenly over the rest.
const MOST_COMPARED: usize = 256;
/// It counts as alike as its closest fifth. A class may have several looks, and two wrong labels may share one.
const CLOSEST_ONE_IN: usize = 5;

/// The positions of the boxes, those that look least like the others first. An image's boxes must be neighbours.
///
/// Boxes of images that cannot be read come last.
pub fn least_alike_first(encoder: &Encoder, boxes: &[(PathBuf, Rect)], progress: &Progress) -> Result<Vec<usize>> {
    let (mut paths, mut runs) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
    for run in boxes.chunk_by(|a, b| a.0 == b.0) {
        let start = runs.last().map_or(0, |last| last.end);
        paths.push(run[0].0.clone());
        runs.push(start..start + run.len());
    }
    // Bytes, since a class may have a hundred thousand boxes.
    let looks = Mutex::new(vec![Vec::<i8>::new(); boxes.len()]);
    progress.begin("Comparing looks", paths.len() as u64);
    encoder.scenes(&paths, Urgency::Later, progress, |image, scene| {
        let Ok(scene) = scene else { return };
        for position in runs[image].clone() {
            looks.lock()[position] = direction(&scene.traits(&boxes[position].1)[..scene.layout.look.end]).collect();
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
