//! Where a run's views come from: the photos themselves, or cuttings of them.

use std::sync::Arc;

use fastrand::Rng;

use super::augment::Views;
use super::cuttings::{Cuttings, rounds};
use super::view::Renderer;
use super::{Examples, Plan, Settings};
use crate::Result;
use crate::detect::InputSpec;
use crate::support::Progress;

pub struct Supply<'a> {
    pub views: Views<'a>,
    pub renderer: Renderer,
    /// How many different pictures with objects the views are of.
    pub pictures: usize,
    source: Source<'a>,
    round: f64,
}

#[derive(Clone)]
pub struct Source<'a> {
    pub examples: &'a Arc<Examples>,
    pub plan: &'a Plan,
    pub settings: &'a Settings,
    pub input: InputSpec,
    pub random: Rng,
}

impl<'a> Supply<'a> {
    pub fn new(mut source: Source<'a>, progress: &Progress) -> Result<Self> {
        let Source { examples, plan, settings: &Settings { budget, mirror, .. }, input, .. } = source;
        let (views, renderer, pictures);
        if plan.has_cuttings() {
            let cuttings = Cuttings::of(examples, plan, budget, &mut source.random, progress)?;
            let examples = Arc::new(cuttings.examples);
            pictures = examples.with_targets().max(1);
            views = Views::new(examples.clone(), plan, mirror, source.random.fork());
            renderer = Renderer::of_pictures(examples, input, cuttings.pictures);
        } else {
            pictures = examples.training.len();
            views = Views::new(examples.clone(), plan, mirror, source.random.clone());
            renderer = Renderer::new(examples.clone(), input, budget);
        }
        Ok(Self { views, renderer, pictures, source, round: 0.0 })
    }

    /// Cuts the photos afresh if this `fraction` of the run begins a new round.
    pub fn follow(&mut self, fraction: f64, progress: &Progress) -> Result<()> {
        let round = (fraction * rounds(self.source.settings.budget)).floor();
        if self.source.plan.has_cuttings() && round > self.round {
            self.renderer.clear();
            *self = Self { round, ..Self::new(self.source.clone(), progress)? };
        }
        Ok(())
    }
}
