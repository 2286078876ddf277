//! NMS at many thresholds in one pass, in which each overlap is measured once.

use super::kept::Kept;
use super::{Method, NmsSettings, best_first, survivors_as};
use crate::dataset::{ClassIndex, Detection};

/// The candidates that any of at most 32 rising tolerances keeps, best first, each with a bit for every one that does.
/// A class with a threshold of its own keeps that.
///
/// Soft-NMS gives other scores at each tolerance, and so goes by [`SoftTrials`](super::SoftTrials) instead.
pub fn survivors_at(
    tolerances: &[f64],
    candidates: &[Detection],
    class_of: impl Fn(ClassIndex) -> ClassIndex + Copy,
    settings: &NmsSettings,
) -> Vec<(Detection, u32)> {
    debug_assert!(!settings.method.is_soft());
    if settings.method == Method::Off {
        let all = u32::MAX >> (32 - tolerances.len());
        return survivors_as(candidates, class_of, settings).map(|(_, detection)| (detection, all)).collect();
    }
    let mut survivors = Vec::with_capacity(candidates.len().min(settings.max_detections));
    for_each_survivor(tolerances, candidates, class_of, settings, |position, kept_at| {
        let candidate = &candidates[position];
        survivors.push((Detection { class: class_of(candidate.class), ..candidate.clone() }, kept_at as u32));
    });
    survivors
}

/// What NMS keeps of one image at each threshold that the slider can set: every hundredth.
pub struct SurvivorTable(Vec<u128>);

impl SurvivorTable {
    /// The candidates must be best first. `None` for the methods that keep everything, or change scores.
    pub fn new(candidates: &[Detection], settings: &NmsSettings) -> Option<Self> {
        if settings.method.is_soft() || settings.method == Method::Off {
            return None;
        }
        let hundredths = Vec::from_iter((0..=100).map(|hundredths| f64::from(hundredths) / 100.0));
        let (unlimited, mut table) =
            (NmsSettings { max_detections: usize::MAX, ..settings.with_tolerance(0.0) }, vec![0; candidates.len()]);
        for_each_survivor(
            &hundredths,
            candidates,
            |class| class,
            &unlimited,
            |position, kept_at| table[position] = kept_at,
        );
        Some(Self(table))
    }

    /// For each of so many classes, the column to read in tables that were `made` under other settings, if those do.
    pub fn columns(made: &NmsSettings, wanted: &NmsSettings, classes: usize) -> Option<Vec<u8>> {
        let column = |class: ClassIndex| {
            let (threshold, hundredths) = (wanted.threshold(class), (wanted.threshold(class) * 100.0).round());
            (hundredths / 100.0 == threshold && (0.0..=1.0).contains(&threshold)).then_some(hundredths as u8)
        };
        let are_classes_apart = !wanted.agnostic || wanted.class_iou.is_empty();
        let suits = (made.method, made.agnostic) == (wanted.method, wanted.agnostic) && are_classes_apart;
        (0..classes).map(|class| column(class).filter(|_| suits)).collect()
    }

    /// The positions of the first `most` candidates that are kept, each by its [column](Self::columns).
    pub fn kept(&self, column_of: impl Fn(usize) -> u8, most: usize) -> Vec<u32> {
        // Without a branch, since which are kept cannot be predicted.
        let (mut kept, mut count) = (vec![0; self.0.len().min(most)], 0);
        for (position, kept_at) in self.0.iter().enumerate() {
            let Some(place) = kept.get_mut(count) else { break };
            *place = position as u32;
            count += (kept_at >> column_of(position)) as usize & 1;
        }
        kept.truncate(count);
        kept
    }
}

/// For fewer than 128 tolerances, and a method that drops boxes outright.
fn for_each_survivor(
    tolerances: &[f64],
    candidates: &[Detection],
    class_of: impl Fn(ClassIndex) -> ClassIndex,
    settings: &NmsSettings,
    mut visit: impl FnMut(usize, u128),
) {
    let (most, mut open) = (candidates.len().min(settings.max_detections), (1_u128 << tolerances.len()) - 1);
    let (mut kept, mut room) = (Kept::<(u32, u128)>::with_capacity(most), vec![most; tolerances.len()]);
    for (_, position) in best_first(candidates) {
        if open == 0 || most == 0 {
            break;
        }
        let candidate = &candidates[position as usize];
        let (class, mut alive) = (class_of(candidate.class), open);
        let own_threshold = settings.class_iou.get(&class);
        kept.any_overlapping(candidate.rect, settings.chain(class), None, |(other, kept_at)| {
            if kept_at & alive != 0 {
                let overlap = settings.method.overlap(&candidates[other as usize], candidate);
                let exceeded = match own_threshold {
                    Some(own) => usize::from(overlap > *own) * tolerances.len(),
                    None if overlap <= tolerances[alive.trailing_zeros() as usize] => 0,
                    None => tolerances.partition_point(|tolerance| overlap > *tolerance),
                };
                alive &= !(kept_at & ((1 << exceeded) - 1));
            }
            alive == 0
        });
        let suppresses_at = if settings.method == Method::Probiou { open } else { alive };
        if suppresses_at != 0 {
            kept.push(settings.chain(class), candidate.rect, (position, suppresses_at));
        }
        if alive == 0 {
            continue;
        }
        visit(position as usize, alive);
        if most < candidates.len() {
            for (bit, room) in room.iter_mut().enumerate() {
                *room -= (alive >> bit & 1) as usize;
                open &= !(u128::from(*room == 0) << bit);
            }
        }
    }
}
