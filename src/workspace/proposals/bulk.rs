//! Questions about the proposals of the whole dataset, which a background job answers.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::propose;
use crate::dataset::editing::objects::add_box;
use crate::dataset::{Change, Dataset, Detection, Edit, ImageEntry, ImageIndex, LabelState, Object};
use crate::detect::pairing::Pairing;
use crate::imaging;
use crate::report::Settings;
use crate::workspace::Workspace;
use crate::workspace::analysis::Candidates;

/// A snapshot of the dataset and of what the model has detected in it so far.
pub struct Outlook {
    dataset: Dataset,
    candidates: Vec<(ImageIndex, Candidates)>,
    rejected: HashMap<ImageIndex, Vec<Object>>,
    settings: Settings,
    pairing: Arc<Pairing>,
}

impl Outlook {
    /// Looks at those of `images` that the model has been run on.
    pub fn of(workspace: &Workspace, images: &[ImageIndex]) -> Option<Self> {
        let predictor = workspace.analysis().main.predictor()?;
        let seen = |&image: &ImageIndex| Some((image, predictor.candidates(image)?.clone()));
        Some(Self {
            dataset: workspace.dataset().clone(),
            candidates: images.iter().filter_map(seen).collect(),
            rejected: workspace.proposals().rejected.clone(),
            settings: workspace.analysis().settings.clone(),
            pairing: predictor.pairing().clone(),
        })
    }

    fn detections(
        &self,
        wanted: impl Fn(&ImageEntry) -> bool + Sync + Send,
    ) -> impl ParallelIterator<Item = (ImageIndex, Vec<Detection>)> {
        let wanted = self.candidates.par_iter().filter(move |(image, _)| wanted(&self.dataset.images[*image]));
        wanted.map(|(image, candidates)| (*image, self.settings.proposable(candidates, &self.pairing)))
    }

    /// The unlabelled image whose scores are, in sum, nearest to even odds.
    pub fn least_sure(&self) -> Option<ImageIndex> {
        let doubt =
            |detections: &[Detection]| detections.iter().map(|found| found.score * (1.0 - found.score)).sum::<f64>();
        self.detections(|entry| entry.state == LabelState::Unlabelled)
            .map(|(image, detections)| (doubt(&detections), image))
            .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))
            .map(|(_, image)| image)
    }

    /// The step that accepts every proposal from `least_score` up, and their number. Reviewed images are left alone,
    /// and an image without such a proposal stays unlabelled.
    pub fn accept(&self, least_score: f64, on_labelled: bool) -> (Edit, usize) {
        let is_open = move |entry: &ImageEntry| {
            !entry.reviewed && (entry.state == LabelState::Unlabelled || on_labelled && entry.is_labelled())
        };
        let accept = |(image, detections): (ImageIndex, Vec<Detection>)| {
            detections.first().filter(|best| best.score >= least_score)?;
            let old = &self.dataset.images[image];
            let size = imaging::upright_size(&self.dataset.image_path(image)).ok().or(old.size)?;
            // Labels for another size wait until the user has said whether to scale them.
            if old.size.is_some_and(|stated| stated != size) && !old.objects.is_empty() {
                return None;
            }
            let taken = old.objects.iter().chain(self.rejected.get(&image).into_iter().flatten());
            let proposals = propose(&detections, least_score, &size.into(), taken);
            let count = proposals.len();
            let mut entry = ImageEntry { size: Some(size), state: LabelState::Labelled, ..ImageEntry::clone(old) };
            for proposal in proposals {
                add_box(&mut entry.objects, proposal.object, &self.dataset.classes);
            }
            (count > 0).then(|| (Change::Image(image, Arc::new(entry)), count))
        };
        let (changes, counts): (Vec<_>, Vec<usize>) = self.detections(is_open).filter_map(accept).unzip();
        (Edit { description: format!("Accept proposals from {least_score:.2} up"), changes }, counts.iter().sum())
    }
}
