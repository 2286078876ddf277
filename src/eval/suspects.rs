//! Labels that are probably wrong or missing, judged by where a model confidently disagrees with them.

use rayon::prelude::*;

use super::matching::closest;
use super::targets::Targets;
use super::{Case, ImageScore, Rules, Scoreboard, Verdict, ranking};
use crate::dataset::ClassIndex;
use crate::geometry::Rect;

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

/// What a [`Suspect`] is about, in terms that outlast any list and any model.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Suspicion {
    /// Whether it is that a label is missing, and not that one is wrong.
    pub is_missing: bool,
    /// That of the label, there or missing.
    pub class: ClassIndex,
    /// The left, top, right and bottom of its box.
    pub sides: [f64; 4],
}

impl Suspicion {
    /// Whether it is the same label, which saving may have rounded, or another box for the same missing one.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|Self { sides: [x1, y1, x2, y2], .. }| Rect::new(*x1, *y1, *x2, *y2));
        let is_in_place = own == others || own.iou(&others) >= if self.is_missing { 0.5 } else { 0.9 };
        (self.is_missing, self.class) == (other.is_missing, other.class) && is_in_place
    }
}

impl Suspect {
    /// `case` must be the suspect's.
    pub fn suspicion(&self, case: Case) -> Suspicion {
        let label = self.label.map(|label| &case.objects[label]).map(|o| (o.class, o.bounds().unwrap_or_default()));
        let detection = self.detection.map(|at| &case.detections[at]).map(|found| (found.class, found.rect));
        let (class, rect) = label.or(detection).unwrap_or_default();
        Suspicion { is_missing: label.is_none(), class, sides: rect.sides() }
    }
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
    let rules = Rules::default();
    let targets = Targets::new(case.objects, &rules);
    let own_score = |label: usize| score.labels[label].found_by.map_or(0.0, |by| case.detections[by as usize].score);
    let (mut suspects, mut is_seen) = (Vec::new(), vec![false; targets.len()]);
    for (position, detection) in case.detections.iter().enumerate() {
        let mut nearest = None;
        targets.around(&detection.rect, |label, target| {
            let iou = target.rect.iou(&detection.rect);
            if iou >= RELATED_IOU && !target.ignored {
                (is_seen[label], nearest) = (true, closest(nearest.into_iter().chain([(label, iou)])));
            }
        });
        let is_wrong = score.detections[position].verdict == Verdict::Wrong;
        if !is_wrong || detection.score < LEAST_SUSPICION || detection.class >= recalls.len() {
            continue;
        }
        let (doubt, label, suspicion) = match nearest {
            Some((label, _)) if score.labels[label].ignored => continue,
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
        if !is_seen[label] {
            // A model's silence is weaker evidence than its confidence, and none if it misses the class anyway.
            let (doubt, suspicion) = (Doubt::NothingThere, 0.5 * recalls[scored.class].powi(4));
            suspects.push(Suspect { doubt, case: index, label: Some(label), detection: None, suspicion });
        }
    }
    suspects.retain(|suspect| suspect.suspicion >= LEAST_SUSPICION);
    suspects.sort_by_key(|suspect| ranking::key(suspect.suspicion));
    let mut doubted = vec![false; targets.len()];
    suspects.retain(|suspect| suspect.label.is_none_or(|label| !std::mem::replace(&mut doubted[label], true)));
    suspects
}
