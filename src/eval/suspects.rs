//! Labels that are probably wrong or missing, judged by where a model confidently disagrees with them.

use rayon::prelude::*;

use super::matching::closest;
use super::{Case, ImageScore, Scoreboard, Verdict, ranking};

/// Disagreements weaker than this are not worth anyone's time.
const LEAST_SUSPICION: f64 = 0.2;
/// Boxes that overlap less than this are about different objects.
const RELATED_IOU: f64 = 0.2;

/// Why a label, or the lack of one, is suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// A confident detection where nothing is labelled.
    Unlabelled,
    /// A detection of another class fits the label, and outscores any of the label's own class.
    WrongClass,
    /// A confident detection of the same class is on the object, but the two boxes disagree.
    LooseBox,
    /// Nothing at all is detected there, though the model finds most of the class.
    NothingThere,
}

impl Doubt {
    /// A name in plain words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unlabelled => "Missing label",
            Self::WrongClass => "Wrong class",
            Self::LooseBox => "Misplaced box",
            Self::NothingThere => "Nothing there",
        }
    }
}

/// One disagreement. `label` and `detection` are positions within the case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suspect {
    /// What seems to be wrong.
    pub doubt: Doubt,
    /// The position of its image among the cases.
    pub case: usize,
    /// The label in doubt, unless the doubt is that one is missing.
    pub label: Option<usize>,
    /// The detection that disagrees, unless the doubt is that there is none.
    pub detection: Option<usize>,
    /// From 0 to 1. It orders the queue, and is not a probability.
    pub suspicion: f64,
}

/// The suspects, most suspect first. `scores` must be of these cases. Classes from `classes` on are never labelled.
pub fn rank(cases: &[Case], scores: &Scoreboard, classes: usize) -> Vec<Suspect> {
    let recalls: Vec<_> = scores.curves().iter().map(|curve| curve.counts(0.0).recall().unwrap_or(0.0)).collect();
    let in_case = |(index, case)| {
        let score = scores.image(index);
        score.map(|score| in_image(index, case, score, &recalls[..classes], scores.rules().iou)).unwrap_or_default()
    };
    let mut suspects: Vec<_> = cases.par_iter().enumerate().flat_map_iter(in_case).collect();
    suspects.sort_by_key(|suspect| ranking::key(suspect.suspicion));
    suspects
}

fn in_image(index: usize, case: &Case, score: &ImageScore, recalls: &[f64], match_iou: f64) -> Vec<Suspect> {
    let bounds: Vec<_> = case.objects.iter().map(|object| object.bounds().unwrap_or_default()).collect();
    let own_score = |label: usize| score.labels[label].found_by.map_or(0.0, |by| case.detections[by as usize].score);
    let mut suspects = Vec::new();
    for (position, detection) in case.detections.iter().enumerate() {
        let is_wrong = score.detections[position].verdict == Verdict::Wrong;
        if !is_wrong || detection.score < LEAST_SUSPICION || detection.class >= recalls.len() {
            continue;
        }
        let counted = (0..bounds.len()).filter(|label| !score.labels[*label].ignored);
        let nearest = closest(counted.map(|label| (label, bounds[label].iou(&detection.rect))));
        let (doubt, label, suspicion) = match nearest.filter(|(_, iou)| *iou >= RELATED_IOU) {
            // When two boxes nearly match, it is as likely the model's that is off.
            Some((label, iou)) if case.objects[label].class == detection.class => {
                (Doubt::LooseBox, Some(label), (detection.score - own_score(label)) * (1.0 - iou))
            }
            Some((label, iou)) if iou >= match_iou => {
                (Doubt::WrongClass, Some(label), detection.score - own_score(label))
            }
            Some((_, iou)) => (Doubt::Unlabelled, None, detection.score * (1.0 - iou)),
            None => (Doubt::Unlabelled, None, detection.score),
        };
        suspects.push(Suspect { doubt, case: index, label, detection: Some(position), suspicion });
    }
    for (label, scored) in score.labels.iter().enumerate().filter(|(_, l)| !l.ignored && l.found_by.is_none()) {
        if !case.detections.iter().any(|detection| detection.rect.iou(&bounds[label]) >= RELATED_IOU) {
            // A model's silence is weaker evidence than its confidence, and none if it misses the class anyway.
            let (doubt, suspicion) = (Doubt::NothingThere, 0.5 * recalls[scored.class].powi(4));
            suspects.push(Suspect { doubt, case: index, label: Some(label), detection: None, suspicion });
        }
    }
    suspects.retain(|suspect| suspect.suspicion >= LEAST_SUSPICION);
    suspects.sort_by_key(|suspect| ranking::key(suspect.suspicion));
    let mut doubted = vec![false; bounds.len()];
    suspects.retain(|suspect| suspect.label.is_none_or(|label| !std::mem::replace(&mut doubted[label], true)));
    suspects
}
