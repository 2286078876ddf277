//! The training loop.

use std::sync::Arc;

use fastrand::Rng;
use rayon::prelude::*;

use super::augment::Variety;
use super::landmarks::{Learner, Material};
use super::optimiser::{Optimiser, schedule};
use super::pace::{Pace, ramp};
use super::supply::{Source, Supply};
use super::view::View;
use super::{
    Assignment, Backbone, Budget, Checkpoint, Example, Examples, Loss, Plan, Settings, backbone, batch, head, loss,
};
use crate::dataset::Dataset;
use crate::detect::model::{Coding, Model, SlotLayout};
use crate::detect::tiling::Tile;
use crate::detect::{InputSpec, ModelInfo};
use crate::geometry::{PixelSize, Size};
use crate::nn::{Differentiable, Gradients, Graph, Tensor, ValueId};
use crate::platform::{Instant, within};
use crate::support::Progress;
use crate::{Error, Result};

/// The part of the run over which a pretrained backbone starts to learn.
const THAW: [f64; 2] = [0.03, 0.08];
const STANDARDISING_VIEWS: usize = 8;
/// How often the loss may stop being a number before the run gives up.
const MOST_SETBACKS: i32 = 6;
/// Left at the end of a timed run for the step that crosses the line, and for saving the model.
const SAVING_SECONDS: f64 = 0.6;
const PROGRESS_UNITS: u64 = 1000;
/// Where one photo is a great many pixels of input: how many are scored for each that a small one would be.
const SCORED_PIXELS: f64 = 1e6;
/// Those are scored this many times less often, too.
const FEWER_CHECKPOINTS: f64 = 3.0;

/// What a run reports as it goes.
pub enum Event<'a> {
    /// The geometry has been chosen, and the first step is about to be taken.
    Started { examples: &'a Examples, plan: &'a Plan, backbone: &'a Backbone },
    /// One update is done. The loss is for each slot that had an object.
    Step { step: u32, seconds: f64, loss: Loss },
    /// There is a new model to try.
    Checkpoint(&'a Checkpoint),
}

/// Trains a detector on all cores and returns the best checkpoint.
///
/// Cancelling `progress` stops the run and keeps the best so far; before the first step it fails the call.
pub fn train(
    dataset: &Dataset,
    settings: &Settings,
    progress: &Progress,
    mut observe: impl FnMut(Event<'_>) + Send,
) -> Result<Checkpoint> {
    settings.backbone.fetch(progress)?;
    let started = Instant::now();
    // A pool of its own, so that the program's other work does not queue behind the run.
    within(rayon::ThreadPoolBuilder::new().build().ok().as_ref(), || {
        progress.begin("Preparing to train", 0);
        let mut examples = Examples::of(dataset, progress)?;
        if let Some(earlier) = &settings.start_from {
            // What the earlier model has learned from says nothing about unseen images.
            examples.held_out.retain(|example| !earlier.info().was_trained_on(&example.path));
        }
        let (plan, examples) = (Plan::new(&examples, settings)?, Arc::new(examples));
        let settings = &Settings { backbone: backbone::choose(settings, &examples, &plan), ..settings.clone() };
        let run = Run::new(&examples, &plan, settings, progress)?;
        observe(Event::Started { examples: &examples, plan: &plan, backbone: &settings.backbone });
        run.finish(&held_out_sample(&examples, &plan, settings.budget), started, progress, &mut observe)
    })
}

/// Evenly spread, and few enough that scoring takes a small share of the budget.
fn held_out_sample<'a>(examples: &'a Examples, plan: &Plan, budget: Budget) -> Vec<&'a Example> {
    let mut most = budget.nominal_seconds().clamp(30.0, 300.0);
    if plan.has_cuttings() {
        let input = PixelSize::new(plan.input_size, plan.input_size);
        let tiles = |example: &Example| Tile::all(plan.tiling, example.size, input).map_or(0.0, |all| all.len() as f64);
        let pixels = crate::eval::mean(examples.held_out.iter().map(tiles)).unwrap_or(1.0) * Size::from(input).area();
        most *= (SCORED_PIXELS / pixels).min(1.0);
    }
    let most = (most as usize).max(1);
    examples.held_out.iter().step_by(examples.held_out.len().div_ceil(most).max(1)).collect()
}

struct Run<'a> {
    settings: &'a Settings,
    plan: &'a Plan,
    supply: Supply<'a>,
    model: Model,
    /// A running mean of the weights, which detects better than the latest ones while the rate is high.
    average: Graph,
    optimiser: Optimiser,
    /// The second stage, if there are landmarks to learn.
    landmarks: Option<Learner<'a>>,
    pace: Pace,
    /// The last value whose layer came with weights worth protecting.
    last_pretrained: ValueId,
    /// The last value whose layer never learns.
    last_fixed: ValueId,
    steps: u32,
    setbacks: i32,
}

impl<'a> Run<'a> {
    fn new(examples: &'a Arc<Examples>, plan: &'a Plan, settings: &'a Settings, progress: &Progress) -> Result<Self> {
        let mut random = Rng::with_seed(settings.seed);
        let body = settings.backbone.load(&mut random, progress)?;
        let (last_fixed, mut graph) = (body.last_fixed()?, body.graph);
        let last_pretrained = if body.is_pretrained { graph.nodes().len() } else { Graph::INPUT };
        let input =
            InputSpec { mean: body.mean, ..InputSpec::letterboxed(PixelSize::new(plan.input_size, plan.input_size)) };
        let info = ModelInfo {
            grids: plan.grids.clone(),
            tiling: plan.tiling,
            ..ModelInfo::new("trained", examples.classes.clone(), input)
        };
        head::attach(&mut graph, plan, SlotLayout::of(&info), &mut random)?;
        let (codings, box_voting) =
            (vec![Coding::NATIVE; info.grids.len()], settings.assignment == Assignment::Generous);
        let mut model = Model { info, graph, codings, box_voting, landmark_stage: None };
        model.fit_grids()?;
        let mut last_known = last_pretrained;
        if let Some(earlier) = settings.start_from.as_ref().and_then(|detector| detector.model()) {
            last_known = last_known.max(head::inherit(&mut model, earlier));
            model.info.trained_on = earlier.info.trained_on.clone();
        }
        model.info.trained_on.add(&Vec::from_iter(examples.training.iter().map(|example| example.path.as_path())));
        let mut supply = Supply::new(Source { examples, plan, settings, input, random: random.fork() }, progress)?;
        let drawn: Vec<View> = (0..STANDARDISING_VIEWS).map(|_| supply.views.draw(Variety::USUAL)).collect();
        let inputs: Vec<Tensor> =
            drawn.par_iter().filter_map(|view| Some(supply.renderer.render(view).ok()?.input)).collect();
        head::standardise(&mut model.graph, last_known, &inputs);
        let (average, optimiser) = (model.graph.clone(), Optimiser::new(&model.graph));
        let pictures = supply.pictures.max(examples.training.len());
        let pace = Pace::new(settings.budget, batch::cores(plan.view_side), pictures, body.is_pretrained);
        let material =
            Material { classes: &examples.classes, examples: &examples.training, settings, plan: Some(plan) };
        let earlier = settings.start_from.as_ref().and_then(|detector| detector.model()?.landmark_stage.as_ref());
        Ok(Self {
            landmarks: Learner::new(material, earlier, progress)?,
            settings,
            plan,
            supply,
            model,
            average,
            optimiser,
            pace,
            last_pretrained,
            last_fixed,
            steps: 0,
            setbacks: 0,
        })
    }

    fn finish(
        mut self,
        held_out: &[&Example],
        started: Instant,
        progress: &Progress,
        observe: &mut impl FnMut(Event<'_>),
    ) -> Result<Checkpoint> {
        progress.check()?;
        progress.begin("Training", PROGRESS_UNITS);
        let now = || started.elapsed().as_secs_f64();
        let rarity = if self.plan.has_cuttings() { FEWER_CHECKPOINTS } else { 1.0 };
        let checkpoints = (self.settings.budget.nominal_seconds().sqrt() * 1.5 / rarity).clamp(4.0, 40.0).floor();
        let (first, mut scoring_seconds, mut fraction, mut taken) = (now(), 0.0, 0.0, 0.0);
        let mut best: Option<Checkpoint> = None;
        loop {
            self.supply.follow(fraction, progress)?;
            if let Some(learner) = &mut self.landmarks {
                learner.keep_up(fraction, progress);
            }
            if let Some(loss) = self.step(fraction)? {
                observe(Event::Step { step: self.steps, seconds: now(), loss });
            }
            fraction = match self.settings.budget {
                Budget::Steps(steps) => f64::from(self.steps) / f64::from(steps),
                Budget::Seconds(all) => {
                    (now() - first) / (all - first - SAVING_SECONDS - 1.5 * scoring_seconds).max(1e-9)
                }
            };
            let units = (fraction.min(1.0) * PROGRESS_UNITS as f64) as u64;
            let is_stopped = progress.advance(units.saturating_sub(progress.counts().0)).is_err();
            let is_last = is_stopped || fraction >= 1.0 || self.setbacks > MOST_SETBACKS;
            if is_last || fraction * checkpoints >= taken + 1.0 {
                let landmark_stage = self.landmarks.as_ref().map(|learner| learner.stage.clone());
                let (seconds, model) =
                    (now(), Model { graph: self.average.clone(), landmark_stage, ..self.model.clone() });
                let latest = Checkpoint::new(model, self.steps, seconds, held_out)?;
                (scoring_seconds, taken) = (now() - seconds, (fraction * checkpoints).floor());
                observe(Event::Checkpoint(&latest));
                let kept = best.into_iter().fold(latest, |latest, earlier| earlier.or_later(latest));
                if is_last {
                    return Ok(kept);
                }
                best = Some(kept);
            }
        }
    }

    /// One update. `None` if its loss was not a number, in which case the run has gone back to calmer weights.
    fn step(&mut self, fraction: f64) -> Result<Option<Loss>> {
        // A random head would wreck the pretrained features, so at first it learns alone.
        let thaw = ramp(fraction, THAW) as f32;
        let (loss, gradients) =
            self.gradients(fraction, if thaw > 0.0 { self.last_fixed } else { self.last_pretrained })?;
        let rate = schedule(fraction) * 0.5_f32.powi(self.setbacks);
        let body = thaw * self.pace.backbone_rate;
        let rate_of = |value: ValueId| if value <= self.last_pretrained { rate * body } else { rate };
        if !loss.total().is_finite() || !self.optimiser.step(&mut self.model.graph, &gradients, rate_of) {
            if self.steps == 0 {
                return Err(Error::invalid(
                    "the loss is not a number from the start: the backbone's weights may be damaged",
                ));
            }
            self.setbacks += 1;
            self.model.graph = self.average.clone();
            self.optimiser = Optimiser::new(&self.average);
            return Ok(None);
        }
        self.steps += 1;
        self.update_average();
        Ok(Some(loss))
    }

    fn gradients(&mut self, fraction: f64, frozen: ValueId) -> Result<(Loss, Gradients)> {
        let variety = self.pace.variety_at(fraction);
        let views = (0..self.pace.batch).map(|_| self.supply.views.draw(variety)).collect();
        let Model { graph, info, .. } = &self.model;
        let network = Differentiable::rounded(graph, frozen);
        let learn = |share: Vec<View>| {
            let (mut sum, mut positives, mut gradients, mut failure) =
                (Loss::default(), 0, Gradients::new(graph), None);
            for view in &share {
                // One damaged photo must not end the run.
                let Ok(sample) = self.supply.renderer.render(view).inspect_err(|error| failure = Some(error.clone()))
                else {
                    continue;
                };
                let tape = network.forward(sample.input.clone());
                let judgement = loss::judge(info, self.settings.assignment, &sample, &tape.outputs());
                network.backward(tape, judgement.gradients, &mut gradients);
                (sum, positives) = (sum + judgement.loss, positives + judgement.positives);
            }
            (sum, positives, gradients, failure)
        };
        let (mut sum, mut positives, mut parts, mut failure) = (Loss::default(), 0, Vec::new(), None);
        for share in
            batch::even_shares(views, batch::cores(self.plan.view_side)).into_par_iter().map(learn).collect::<Vec<_>>()
        {
            (sum, positives, failure) = (sum + share.0, positives + share.1, failure.or(share.3));
            parts.push(share.2);
        }
        let gradients = Gradients::sum(graph, parts);
        match failure {
            Some(error) if gradients.0.iter().all(Option::is_none) => Err(error),
            _ => Ok((sum / positives.max(1) as f64, gradients)),
        }
    }

    /// The average reaches back over about a twentieth of the run so far. It takes only weights that are numbers.
    fn update_average(&mut self) {
        let share = 1.0 / (1.0 + self.steps as f32 / 20.0);
        let pairs: Vec<_> = self.average.convs_mut().zip(self.model.graph.convs()).collect();
        pairs.into_par_iter().for_each(|((_, average), (_, latest))| {
            let (average, latest) = (&mut average.parameters, &latest.parameters);
            for (average, latest) in [(&mut average.weights, &latest.weights), (&mut average.bias, &latest.bias)] {
                for (average, latest) in average.data_mut().iter_mut().zip(latest.data()) {
                    *average += if latest.is_finite() { share * (latest - *average) } else { 0.0 };
                }
            }
        });
    }
}
