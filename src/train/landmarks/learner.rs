//! The landmark stage's updates.

use fastrand::Rng;
use rayon::prelude::*;

use super::crops::Crop;
use super::specimens::{Material, Specimens};
use super::{REACH, SIDE, loss, network};
use crate::Result;
use crate::detect::InputSpec;
use crate::detect::model::LandmarkStage;
use crate::geometry::PixelSize;
use crate::nn::{Differentiable, Gradients, Graph, ValueId};
use crate::support::Progress;
use crate::train::cuttings::rounds;
use crate::train::head;
use crate::train::optimiser::{Optimiser, schedule};
use crate::train::plan::SMALLEST_INPUT;

/// The crops in one update. Many small updates learn more than few large ones.
const BATCH: usize = 8;
/// For each of the first stage's. The two stages then take about the same time.
const UPDATES_PER_STEP: f64 = 3.0;
/// The share of the run in which the new layers learn alone.
const FROZEN_SHARE: f64 = 0.03;
/// Shares of the optimiser's rate, for new layers and for pretrained ones.
const RATE: f32 = 2.0;
const BACKBONE_RATE: f32 = 0.2;
/// A pretrained backbone's layers up to this stride never learn.
const FIXED_STRIDE: usize = 4;

/// A stage in training.
pub struct Learner<'a> {
    pub stage: LandmarkStage,
    /// How levels are scaled for the stage.
    pub input: InputSpec,
    material: Material<'a>,
    specimens: Specimens,
    round: f64,
    /// How many updates it is behind the first stage.
    owed: f64,
    optimiser: Optimiser,
    last_pretrained: ValueId,
    last_fixed: ValueId,
    random: Rng,
}

impl<'a> Learner<'a> {
    /// `None` if there are no landmarks to learn. It goes on from an `earlier` stage that is built alike.
    pub fn new(material: Material<'a>, earlier: Option<&LandmarkStage>, progress: &Progress) -> Result<Option<Self>> {
        let Material { classes, settings, .. } = material;
        let mut random = Rng::with_seed(settings.seed);
        let Some(specimens) = Specimens::of(&material, &mut random, progress)? else { return Ok(None) };
        let body = settings.backbone.load(&mut random, progress)?;
        let input = InputSpec { mean: body.mean, ..InputSpec::letterboxed(PixelSize::new(SIDE as u32, SIDE as u32)) };
        let landmarks = classes.iter().map(|class| class.landmarks.names.len()).max().unwrap_or(0);
        let (mut graph, last_of_body) = network::build(body.graph, landmarks, &mut random)?;
        let last_pretrained = if body.is_pretrained { last_of_body } else { Graph::INPUT };
        match earlier.filter(|earlier| widths(&earlier.graph).eq(widths(&graph))) {
            Some(earlier) => graph = earlier.graph.clone(),
            None => {
                let inputs = Vec::from_iter((0..BATCH).map(|_| Crop::draw(&specimens, &input, &mut random).input));
                head::standardise(&mut graph, last_pretrained, &inputs);
            }
        }
        let fine = graph.shapes(SIDE, SIDE)?.iter().rposition(|shape| shape.width * FIXED_STRIDE >= SIDE);
        Ok(Some(Self {
            optimiser: Optimiser::new(&graph),
            stage: LandmarkStage { graph, side: SIDE, reach: REACH },
            input,
            material,
            specimens,
            round: 0.0,
            owed: 0.0,
            last_pretrained,
            last_fixed: fine.unwrap_or_default().min(last_pretrained),
            random,
        }))
    }

    /// The updates that go with one of the first stage's. An input under the usual size makes those cheaper, and gets fewer.
    pub fn keep_up(&mut self, fraction: f64, progress: &Progress) {
        let side = self.material.plan.map_or(1.0, |plan| f64::from(plan.input_size) / SMALLEST_INPUT);
        self.owed += UPDATES_PER_STEP * side.min(1.0).powi(2);
        while self.owed > 0.0 {
            self.step(fraction, progress);
            self.owed -= 1.0;
        }
    }

    /// One update, at this `fraction` of the run. One whose gradient is not a number changes nothing.
    pub fn step(&mut self, fraction: f64, progress: &Progress) {
        let round = (fraction * rounds(self.material.settings.budget)).floor();
        if std::mem::replace(&mut self.round, round) < round
            && self.specimens.are_a_sample
            && let Ok(Some(others)) = Specimens::of(&self.material, &mut self.random, progress)
        {
            self.specimens = others;
        }
        let gradients = self.gradients(if fraction < FROZEN_SHARE { self.last_pretrained } else { self.last_fixed });
        let rate_of = |value| schedule(fraction) * if value <= self.last_pretrained { BACKBONE_RATE } else { RATE };
        self.optimiser.step(&mut self.stage.graph, &gradients, rate_of);
    }

    fn gradients(&mut self, frozen: ValueId) -> Gradients {
        let (graph, seeds) = (&self.stage.graph, [(); BATCH].map(|()| self.random.u64(..)));
        let network = Differentiable::rounded(graph, frozen);
        let learn = |seeds: &[u64]| {
            let mut gradients = Gradients::new(graph);
            for &seed in seeds {
                let crop = Crop::draw(&self.specimens, &self.input, &mut Rng::with_seed(seed));
                let tape = network.forward(crop.input);
                let slopes = loss::slopes(tape.outputs()[0], &crop.landmarks);
                network.backward(tape, vec![slopes], &mut gradients);
            }
            gradients
        };
        // Fixed shares add up in the same order every time.
        let shares: Vec<_> = seeds.par_chunks(BATCH.div_ceil(rayon::current_num_threads())).map(learn).collect();
        Gradients::sum(graph, shares)
    }
}

fn widths(graph: &Graph) -> impl Iterator<Item = usize> {
    (0..=graph.nodes().len()).map(|value| graph.channels(value))
}
