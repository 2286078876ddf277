//! Which of a video's frames differ enough to be worth labelling.

use super::decoder::Decoded;
use crate::imaging::Glance;

/// Keeps a frame once enough has changed for long enough, so that a moving camera does not keep them all.
#[derive(Default)]
pub struct Sieve {
    /// The last frame that was kept, and its time.
    kept: Option<(Glance, f64)>,
}

impl Sieve {
    /// Less of the picture than this is a clock or a flicker.
    const LEAST_SHARE: f64 = 0.001;
    /// The seconds to wait when the whole picture changes. A change of a hundredth of it waits ten times as long.
    const SHORTEST_WAIT: f64 = 0.1;
    /// From this unlikeness on it is another scene, which does not wait.
    const CUT: f64 = 0.5;

    pub fn keeps(&mut self, frame: &Decoded) -> bool {
        let glance = Glance::at(&frame.pixels);
        let differs = self.kept.as_ref().is_none_or(|(kept, seconds)| {
            let share = kept.changed_share(&glance);
            let has_waited = share.sqrt() * (frame.seconds - seconds).abs() >= Self::SHORTEST_WAIT;
            share >= Self::LEAST_SHARE && (has_waited || kept.unlikeness(&glance) >= Self::CUT)
        });
        if differs {
            self.kept = Some((glance, frame.seconds));
        }
        differs
    }
}
