//! Scoring several rankings of the same candidates at once, such as Soft-NMS gives at each of its tolerances.
//!
//! A candidate is compared with the labels once for all.

use super::matching::{Cap, Matcher};
use super::subsets::SubsetScores;
use super::targets::Targets;
use super::weighing::{Ranking, Samples};
use super::{Case, Outcomes, Rules, ranking};
use crate::dataset::ClassIndex;

/// Candidates by their positions, best first, each with its class and its new score.
pub type Rescored = Vec<(usize, ClassIndex, f64)>;

/// What some images add to each class.
pub struct Tallies(Vec<Tally>);

#[derive(Clone, Default)]
struct Tally {
    /// By ranking: each detection's score, image and outcomes. It is empty while the class has no detection.
    entries: Vec<Vec<(f64, u32, Outcomes)>>,
    /// The image of each.
    labels: Vec<u32>,
}

impl Tallies {
    /// Detections of class `classes` or later are left out.
    pub fn new(classes: usize) -> Self {
        Self(vec![Tally::default(); classes])
    }

    /// Matches one image in each ranking of its candidates.
    pub fn add(&mut self, image: u32, case: &Case, rankings: &[Rescored], rules: &Rules) {
        let targets = Targets::new(case.objects, rules);
        for target in targets.iter().filter(|target| !target.ignored) {
            self.0[target.class].labels.push(image);
        }
        // For each candidate that has been kept: where the labels near it are, and whether it is excused.
        let (mut measured, mut near, mut own) = (vec![None; case.detections.len()], Vec::new(), Vec::new());
        for (number, kept) in rankings.iter().enumerate() {
            let mut matcher = Matcher::new(&targets, rules, kept.iter().map(|&(_, class, score)| (class, score)));
            let mut cap = Cap::for_detections(kept.len(), rules);
            for (rank, &(candidate, class, score)) in kept.iter().enumerate() {
                let Some(tally) = self.0.get_mut(class) else { continue };
                if cap.as_mut().is_some_and(|cap| cap.admit(class).is_none()) {
                    continue;
                }
                let (start, end, is_excused) = *measured[candidate].get_or_insert_with(|| {
                    let detection = &case.detections[candidate];
                    targets.find_among(&mut own, detection, rules.iou, |_, target| target.concerns(class));
                    near.extend(&own);
                    (near.len() - own.len(), near.len(), targets.excuses(detection))
                });
                matcher.take(rank, &near[start..end], is_excused);
                if tally.entries.is_empty() {
                    tally.entries = vec![Vec::new(); rankings.len()];
                }
                tally.entries[number].push((score, image, matcher.outcomes(rank)));
            }
        }
    }
}

/// A class's results in each of so many rankings. `parts` are in the order that breaks ties, and `confidences` rise.
pub fn scores(
    parts: &[Tallies],
    class: ClassIndex,
    rankings: usize,
    scoring: (&Rules, &Samples),
    confidences: &[f64],
) -> Vec<SubsetScores> {
    let tallies = parts.iter().map(|part| &part.0[class]);
    let mut ranking = Ranking::of_labels(tallies.clone().flat_map(|tally| &tally.labels));
    let of_ranking = |number: usize| {
        let own = tallies.clone().filter_map(|tally| Some(&tally.entries.get(number)?[..]));
        let mut entries = Vec::from_iter(own).concat();
        ranking::sort(&mut entries, |(score, ..)| *score);
        SubsetScores::of(entries, &mut ranking, scoring, confidences)
    };
    (0..rankings).map(of_ranking).collect()
}
