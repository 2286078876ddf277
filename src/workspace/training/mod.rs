//! Training in the background while the user goes on working.

use super::Tick;

#[derive(Default)]
pub struct Training {}

impl Training {
    pub fn poll(&mut self, _tick: &Tick, _analysis: &mut super::analysis::Analysis) {}
}
