//! Makes one stream of what the model on show detects and what is learned from the labels.

use std::sync::Arc;

use crate::dataset::Detection;
use crate::dataset::query::Summary;
use crate::detect::pairing::Pairing;
use crate::report::Settings;
use crate::workspace::analysis::Analysis;
use crate::workspace::learning::Learning;

pub struct Stream {
    /// `None` also for the dataset's own model while it is a part of what is learned.
    model: Option<(Settings, Arc<Pairing>)>,
    /// For each class of the dataset, whether that model has it. The user has opened it to get its own boxes.
    is_models: Vec<bool>,
    /// A dataset of plain boxes is to stay one.
    drops_shapes: bool,
}

impl Stream {
    pub fn new(analysis: &Analysis, learning: &Learning, summary: &Summary) -> Self {
        let predictor =
            analysis.main.predictor().filter(|predictor| !(learning.is_awake() && predictor.is_trained_here()));
        let mut is_models = vec![true; predictor.map_or(0, |predictor| predictor.pairing().dataset_classes())];
        for class in predictor.iter().flat_map(|predictor| predictor.pairing().only_in_dataset()) {
            is_models[class] = false;
        }
        Self {
            model: predictor.map(|predictor| (analysis.settings.clone(), predictor.pairing().clone())),
            is_models,
            drops_shapes: summary.has_only_boxes(),
        }
    }

    /// An image's detections, best first, in the dataset's classes.
    pub fn detections(&self, candidates: &[Detection], learned: &[Detection]) -> Vec<Detection> {
        let mut all =
            self.model.as_ref().map(|(settings, pairing)| settings.proposable(candidates, pairing)).unwrap_or_default();
        all.extend(learned.iter().filter(|found| self.is_models.get(found.class) != Some(&true)).cloned());
        for detection in all.iter_mut().filter(|_| self.drops_shapes) {
            detection.shape = None;
        }
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        all
    }
}
