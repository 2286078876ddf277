//! NMS at many thresholds in one pass, in which each overlap is measured once.

use super::kept::Kept;
use super::{Method, NmsSettings, best_first, survivors_as};
use crate::dataset::{ClassIndex, Detection};

/// The candidates that any of at most 31 rising tolerances keeps, best first, each with a bit for every one that does.
///
/// Soft-NMS gives other scores at each tolerance, and so can take only one at a time.
pub fn survivors_at(
    tolerances: &[f64],
    candidates: &[Detection],
    class_of: impl Fn(ClassIndex) -> ClassIndex + Copy,
    settings: &NmsSettings,
) -> Vec<(Detection, u32)> {
    let mut open = (1 << tolerances.len()) - 1;
    if settings.method.is_soft() || settings.method == Method::Off {
        debug_assert!(tolerances.len() == 1 || !settings.method.is_soft());
        let settings = settings.with_tolerance(tolerances[0]);
        return survivors_as(candidates, class_of, &settings).map(|(_, detection)| (detection, open)).collect();
    }
    let most = candidates.len().min(settings.max_detections);
    let (mut kept, mut survivors) = (Kept::<(u32, u32)>::with_capacity(most), Vec::with_capacity(most));
    let mut room = vec![settings.max_detections; tolerances.len()];
    let exceeded = |a: &Detection, b: &Detection| {
        let overlap = settings.method.overlap(a, b);
        (1 << tolerances.partition_point(|tolerance| overlap > *tolerance)) - 1
    };
    for (_, position) in best_first(candidates) {
        if open == 0 || most == 0 {
            break;
        }
        let candidate = &candidates[position as usize];
        let (class, mut alive) = (class_of(candidate.class), open);
        for (other, kept_at) in kept.overlapping(candidate.rect, settings.chain(class), None) {
            if kept_at & alive != 0 {
                alive &= !(kept_at & exceeded(&candidates[other as usize], candidate));
                if alive == 0 {
                    break;
                }
            }
        }
        let suppresses_at = if settings.method == Method::Probiou { open } else { alive };
        if suppresses_at != 0 {
            kept.push(settings.chain(class), candidate.rect, (position, suppresses_at));
        }
        if alive == 0 {
            continue;
        }
        survivors.push((Detection { class, ..candidate.clone() }, alive));
        if most < candidates.len() {
            for (bit, room) in room.iter_mut().enumerate() {
                *room -= (alive >> bit & 1) as usize;
                open &= !(u32::from(*room == 0) << bit);
            }
        }
    }
    survivors
}
