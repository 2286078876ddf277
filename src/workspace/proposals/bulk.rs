//! Questions about the proposals of the whole dataset, which a background job answers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::stream::Stream;
use super::tracked::{LEAST_TRACKED, with_tracked};
use super::{LOWEST_SCORE, Proposal, is_answered_by, is_open, propose};
use crate::dataset::editing::objects::add_box;
use crate::dataset::{Change, ClassIndex, Dataset, Detection, Edit, ImageEntry, ImageIndex, LabelState, Object};
use crate::geometry::PixelSize;
use crate::imaging;
use crate::track::Tracked;
use crate::workspace::Workspace;
use crate::workspace::analysis::Candidates;

/// A snapshot of the dataset and of what has been found in it so far.
pub struct Outlook {
    dataset: Dataset,
    /// Each image with the candidates of the model on show, and what the search has found.
    images: Vec<(ImageIndex, [Option<Candidates>; 2])>,
    tracked: HashMap<ImageIndex, Arc<[Tracked]>>,
    rejected: HashMap<ImageIndex, Vec<Object>>,
    stream: Stream,
}

/// A proposal anywhere in the dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub image: ImageIndex,
    pub size: PixelSize,
    pub proposal: Proposal,
}

impl Outlook {
    /// Looks at those of `images` that anything has been found in.
    pub fn of(workspace: &Workspace, images: &[ImageIndex]) -> Self {
        let (predictor, learning) = (workspace.analysis().main.predictor(), workspace.learning());
        let tracked = |&image: &ImageIndex| Some((image, workspace.tracking().current(image)?.clone()));
        let tracked: HashMap<_, _> = images.iter().filter_map(tracked).filter(|(_, all)| !all.is_empty()).collect();
        let seen = |&image: &ImageIndex| {
            let found = [predictor.and_then(|predictor| predictor.candidates(image)), learning.searched(image)];
            (found.iter().any(Option::is_some) || tracked.contains_key(&image))
                .then(|| (image, found.map(Option::<&_>::cloned)))
        };
        Self {
            dataset: workspace.dataset().clone(),
            images: images.iter().filter_map(seen).collect(),
            tracked,
            rejected: workspace.proposals().rejected.clone(),
            stream: Stream::new(workspace.analysis(), learning, workspace.summary()),
        }
    }

    /// Changes whenever what has been found does.
    pub fn revision(workspace: &Workspace) -> (u64, u64) {
        (workspace.analysis().revision(), workspace.learning().search_revision() + workspace.tracking().revision())
    }

    /// Whether more is yet to be found.
    pub fn is_growing(workspace: &Workspace) -> bool {
        workspace.learning().is_searching()
            || workspace.tracking().is_busy()
            || workspace.analysis().main.predictor().is_some_and(|own| own.is_detecting())
    }

    /// Each wanted image's place in the snapshot, its index, and its detections.
    fn detections(
        &self,
        wanted: impl Fn(&ImageEntry) -> bool + Sync + Send,
    ) -> impl ParallelIterator<Item = (usize, ImageIndex, Vec<Detection>)> {
        let wanted =
            self.images.par_iter().enumerate().filter(move |(_, (image, _))| wanted(&self.dataset.images[*image]));
        wanted.map(|(place, (image, _))| (place, *image, self.detections_at(place)))
    }

    fn detections_at(&self, place: usize) -> Vec<Detection> {
        let [candidates, learned] = self.images[place].1.each_ref().map(|found| found.as_deref().unwrap_or_default());
        self.stream.detections(candidates, learned)
    }

    fn tracked(&self, image: ImageIndex) -> &[Tracked] {
        self.tracked.get(&image).map_or(&[], |all| all)
    }

    /// No proposal of the image that `is_wanted` by its class scores higher.
    fn best_score(
        &self,
        image: ImageIndex,
        detections: &[Detection],
        is_wanted: impl Fn(ClassIndex) -> bool,
    ) -> Option<f64> {
        let detected = detections.iter().find(|found| is_wanted(found.class)).map(|found| found.score);
        let tracked = self.tracked(image).iter().find(|found| is_wanted(found.class)).map(|found| found.score);
        detected.into_iter().chain(tracked).reduce(f64::max)
    }

    /// An image's size and its proposals. Labels for another size wait until the user has said whether to scale them.
    fn proposals(
        &self,
        image: ImageIndex,
        detections: &[Detection],
        least_score: f64,
    ) -> Option<(PixelSize, Vec<Proposal>)> {
        let entry = &self.dataset.images[image];
        let size = imaging::upright_size(&self.dataset.image_path(image)).ok().or(entry.size)?;
        let rejected = self.rejected.get(&image).map_or(&[][..], Vec::as_slice);
        let fits = entry.size.is_none_or(|stated| stated == size) || entry.objects.is_empty();
        let detected = fits.then(|| propose(detections, least_score, &size.into(), &entry.objects, rejected.iter()))?;
        Some((
            size,
            with_tracked(detected, image, self.tracked(image), least_score, &size.into(), &[&entry.objects, rejected]),
        ))
    }

    /// Up to `most` of the best proposals of a class, on images that are unlabelled or unfinished.
    pub fn matches(&self, class: ClassIndex, most: usize) -> Vec<Match> {
        let best = |(place, image, all): (usize, ImageIndex, Vec<Detection>)| {
            Some((self.best_score(image, &all, |other| other == class)?, place, image))
        };
        let mut images: Vec<_> = self.detections(|entry| is_open(entry, false)).filter_map(best).collect();
        images.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut matches: Vec<Match> = Vec::new();
        for (best, place, image) in images {
            if best < LOWEST_SCORE
                || matches.len() == most && matches.last().is_none_or(|last| last.proposal.score >= best)
            {
                break;
            }
            let Some((size, proposals)) = self.proposals(image, &self.detections_at(place), LOWEST_SCORE) else {
                continue;
            };
            let first = matches.len();
            for proposal in proposals.into_iter().filter(|proposal| proposal.object.class == class).take(most) {
                // Scores this low bring many looser and tighter boxes of one thing.
                if !matches[first..].iter().any(|better| is_answered_by(&proposal.object, &better.proposal.object)) {
                    matches.push(Match { image, size, proposal });
                }
            }
            matches.sort_by(|a, b| b.proposal.score.total_cmp(&a.proposal.score));
            matches.truncate(most);
        }
        matches
    }

    /// The unlabelled frame with the least sure tracked box or, without any, the unlabelled image whose scores are, in
    /// sum, nearest to even odds.
    pub fn least_sure(&self) -> Option<ImageIndex> {
        let lowest = |(&image, all): (&ImageIndex, &Arc<[Tracked]>)| {
            let shown = all.iter().rfind(|found| found.score >= LEAST_TRACKED)?;
            (self.dataset.images[image].state == LabelState::Unlabelled).then_some((shown.score, image))
        };
        let frame = self.tracked.iter().filter_map(lowest).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        if let Some((_, image)) = frame {
            return Some(image);
        }
        let doubt =
            |detections: &[Detection]| detections.iter().map(|found| found.score * (1.0 - found.score)).sum::<f64>();
        self.detections(ImageEntry::awaits_labels)
            .map(|(_, image, detections)| (doubt(&detections), image))
            .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))
            .map(|(_, image)| image)
    }

    /// The step that accepts every proposal from `least_score` up, and their number. Reviewed images are left alone,
    /// and an image without such a proposal stays unlabelled.
    pub fn accept(&self, least_score: f64, on_labelled: bool) -> (Edit, usize) {
        let is_wanted = move |entry: &ImageEntry| is_open(entry, on_labelled) && (on_labelled || !entry.is_labelled());
        let accept = |(_, image, detections): (usize, ImageIndex, Vec<Detection>)| {
            self.best_score(image, &detections, |_| true).filter(|&best| best >= least_score)?;
            let (old, (size, proposals)) =
                (&self.dataset.images[image], self.proposals(image, &detections, least_score)?);
            let count = proposals.len();
            let mut entry = ImageEntry { size: Some(size), state: LabelState::Labelled, ..ImageEntry::clone(old) };
            for proposal in proposals {
                add_box(&mut entry.objects, proposal.object, &self.dataset.classes);
            }
            // An object that is known to be there, but is too unsure to be accepted, must not pass for background.
            let answers = [&entry.objects[..], self.rejected.get(&image).map_or(&[], Vec::as_slice)];
            let open = with_tracked(Vec::new(), image, self.tracked(image), LEAST_TRACKED, &size.into(), &answers);
            entry.unfinished |= !open.is_empty();
            (count > 0).then(|| (Change::Image(image, Arc::new(entry)), count))
        };
        let (changes, counts): (Vec<_>, Vec<usize>) = self.detections(is_wanted).filter_map(accept).unzip();
        (Edit { description: format!("Accept proposals from {least_score:.2} up"), changes }, counts.iter().sum())
    }
}

/// The step that makes labels of matches. Their images are left unfinished, since nobody has seen the rest of them.
pub fn accept_matches(dataset: &Dataset, matches: &[Match]) -> Edit {
    let mut entries = BTreeMap::new();
    for Match { image, size, proposal } in matches {
        let old = &dataset.images[*image];
        if !old.objects.iter().any(|label| is_answered_by(&proposal.object, label)) {
            let unfinished = !old.is_complete() || old.objects.is_empty();
            let fresh =
                || ImageEntry { size: Some(*size), state: LabelState::Labelled, unfinished, ..ImageEntry::clone(old) };
            add_box(
                &mut entries.entry(*image).or_insert_with(fresh).objects,
                proposal.object.clone(),
                &dataset.classes,
            );
        }
    }
    let changes = entries.into_iter().map(|(image, entry)| Change::Image(image, Arc::new(entry))).collect();
    Edit { description: if matches.len() == 1 { "Accept match" } else { "Accept matches" }.into(), changes }
}
