//! What a run has reported so far, in a form that plots can draw every frame.

use crate::train::{Budget, Checkpoint, Loss, Score};

/// When the loss curve has this many points, each two become one.
const MOST_POINTS: usize = 160;

pub struct Record {
    pub budget: Budget,
    /// How many images it learns from.
    pub training: usize,
    pub steps: u32,
    pub seconds: f64,
    /// The mean loss of successive stretches of steps, each with the time at which it ended.
    pub losses: Vec<(f64, Loss)>,
    /// The held-out score of each checkpoint, with its time.
    pub scores: Vec<(f64, Score)>,
    /// The time and score of the checkpoint that was kept, once the run has ended.
    pub kept: Option<(f64, Score)>,
    steps_per_point: u32,
    unplotted: (Loss, u32),
}

impl Record {
    pub(super) fn new(budget: Budget, training: usize) -> Self {
        let (steps, seconds, losses, scores, kept, unplotted) = Default::default();
        Self { budget, training, steps, seconds, losses, scores, kept, steps_per_point: 2, unplotted }
    }

    pub(super) fn add_step(&mut self, seconds: f64, loss: Loss) {
        (self.steps, self.seconds) = (self.steps + 1, seconds);
        self.unplotted = (self.unplotted.0 + loss, self.unplotted.1 + 1);
        if self.unplotted.1 == self.steps_per_point {
            let (sum, count) = std::mem::take(&mut self.unplotted);
            self.losses.push((seconds, sum / f64::from(count)));
        }
        if self.losses.len() == MOST_POINTS {
            let merged =
                self.losses.as_chunks().0.iter().map(|&[(_, first), (end, second)]| (end, (first + second) / 2.0));
            (self.losses, self.steps_per_point) = (merged.collect(), 2 * self.steps_per_point);
        }
    }

    pub(super) fn add_checkpoint(&mut self, checkpoint: &Checkpoint) {
        self.scores.extend(timed_score(checkpoint));
    }

    pub(super) fn keep(&mut self, best: &Checkpoint) {
        self.kept = timed_score(best);
    }
}

fn timed_score(checkpoint: &Checkpoint) -> Option<(f64, Score)> {
    Some((checkpoint.seconds, checkpoint.score.filter(Score::is_telling)?))
}
