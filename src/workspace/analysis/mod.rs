//! A model's candidates for the open dataset, and the scores that follow from them.

use super::Tick;

#[derive(Default)]
pub struct Analysis {}

impl Analysis {
    pub fn poll(&mut self, _tick: &Tick) {}
}
