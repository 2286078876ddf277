//! Training in the background while the user goes on working.

use super::Tick;

#[derive(Default)]
pub struct Training {
    keep_training: bool,
}

impl Training {
    /// Whether the model is trained again whenever enough labels have changed.
    pub fn keep_training(&self) -> bool {
        self.keep_training
    }

    pub fn set_keep_training(&mut self, keep_training: bool) {
        self.keep_training = keep_training;
    }

    pub fn is_running(&self) -> bool {
        false
    }

    pub fn poll(&mut self, _tick: &Tick, _analysis: &mut super::analysis::Analysis) {}
}
