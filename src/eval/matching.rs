//! Matching one image's detections to its labels.

use super::overlap::Target;
use super::{Case, Counts, Rules, ranking};
use crate::dataset::{ClassIndex, Detection};

/// What a detection turned out to be. The numbers are positions among the image's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A true positive.
    Found(u32),
    /// A false positive on an object that a better detection had found.
    Duplicate(u32),
    /// Any other false positive.
    Wrong,
    /// It lies on a crowd or a difficult object, and counts neither way.
    Ignored,
    /// Past COCO's cap on detections per image and class, and so not scored.
    OverCap,
}

impl Verdict {
    /// The label that the detection is on, if any.
    pub fn label(self) -> Option<usize> {
        match self {
            Self::Found(label) | Self::Duplicate(label) => Some(label as usize),
            Self::Wrong | Self::Ignored | Self::OverCap => None,
        }
    }

    /// Whether it is a true positive, if it counts at all.
    pub fn is_hit(self) -> Option<bool> {
        match self {
            Self::Found(_) => Some(true),
            Self::Duplicate(_) | Self::Wrong => Some(false),
            Self::Ignored | Self::OverCap => None,
        }
    }
}

/// A detection once it has been matched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredDetection {
    /// The class that it claims.
    pub class: ClassIndex,
    /// Its score after NMS.
    pub score: f64,
    /// Whether it was right.
    pub verdict: Verdict,
}

/// A label once it has been matched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredLabel {
    /// The class that it was given.
    pub class: ClassIndex,
    /// A crowd, a difficult object, or one that the protocol cannot measure.
    pub ignored: bool,
    /// The position of the detection that found it, however low its score.
    pub found_by: Option<u32>,
}

/// One image, matched. It holds for every confidence threshold, since a detection never affects a better one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageScore {
    /// In the order given.
    pub detections: Vec<ScoredDetection>,
    /// In the order given.
    pub labels: Vec<ScoredLabel>,
    /// Each (label, detection) that overlaps enough, whatever their classes, in the order the matrix pairs them.
    pub(super) overlapping: Vec<(u32, u32)>,
}

impl ImageScore {
    /// Lets each detection in turn, the best first, take a label by the rules.
    pub fn new(case: Case, rules: &Rules) -> Self {
        let targets = Target::all(case.objects, rules.protocol);
        let unjudged = |detection: &Detection| ScoredDetection {
            class: detection.class,
            score: detection.score,
            verdict: Verdict::OverCap,
        };
        let unfound = |target: &Target| ScoredLabel { class: target.class, ignored: target.ignored, found_by: None };
        let mut detections: Vec<_> = case.detections.iter().map(unjudged).collect();
        let mut labels: Vec<_> = targets.iter().map(unfound).collect();
        let mut near = Vec::new();
        for (position, _) in within_cap(case.detections, rules) {
            find_near(&mut near, &targets, &case.detections[position], rules, rules.iou);
            let mut verdict = judge(&near, &targets, rules, |label| labels[label].found_by.is_some());
            if let Verdict::Found(label) = verdict {
                let label = &mut labels[label as usize];
                label.found_by.get_or_insert(position as u32);
                if label.ignored {
                    verdict = Verdict::Ignored;
                }
            }
            detections[position].verdict = verdict;
        }
        Self { detections, labels, overlapping: overlapping(&targets, case.detections, rules.iou) }
    }

    /// Whether a detection scoring at least `confidence` found the label.
    pub fn is_found(&self, label: usize, confidence: f64) -> bool {
        self.labels[label].found_by.is_some_and(|by| self.detections[by as usize].score >= confidence)
    }

    /// The totals over the first `classes` classes.
    pub fn counts(&self, confidence: f64, classes: usize) -> Counts {
        let shown = self.detections.iter().filter(|d| d.score >= confidence && d.class < classes);
        let count = |hit: bool| shown.clone().filter(|d| d.verdict.is_hit() == Some(hit)).count();
        Counts::new(count(true), count(false), self.labels.iter().filter(|label| !label.ignored).count())
    }
}

/// The positions of the detections that are scored, best first, each with its rank within its class.
pub(super) fn within_cap(detections: &[Detection], rules: &Rules) -> impl Iterator<Item = (usize, usize)> {
    let cap = rules.detections_per_class().unwrap_or(usize::MAX);
    let mut seen = vec![0; detections.iter().map(|detection| detection.class + 1).max().unwrap_or(0)];
    ranking::by_score(detections).into_iter().filter_map(move |(_, position)| {
        let seen = &mut seen[detections[position as usize].class];
        *seen += 1;
        (*seen <= cap).then_some((position as usize, *seen - 1))
    })
}

/// Fills `near` with the labels of the detection's class that it overlaps by at least `threshold`, and how much.
pub(super) fn find_near(
    near: &mut Vec<(usize, f64)>,
    targets: &[Target],
    detection: &Detection,
    rules: &Rules,
    threshold: f64,
) {
    near.clear();
    for (label, target) in targets.iter().enumerate().filter(|(_, target)| target.class == detection.class) {
        let overlap = target.overlap(detection, rules);
        if overlap >= threshold.min(1.0 - 1e-10) {
            near.push((label, overlap));
        }
    }
}

/// What a detection is, given the labels [near](find_near) it. It may find one that is ignored.
pub(super) fn judge(
    near: &[(usize, f64)],
    targets: &[Target],
    rules: &Rules,
    is_taken: impl Fn(usize) -> bool,
) -> Verdict {
    if rules.protocol.is_coco() { coco_verdict(near, targets, is_taken) } else { voc_verdict(near, targets, is_taken) }
}

/// COCO's rule, among the free labels: one that counts before one that is ignored, then the closest, then the last.
fn coco_verdict(near: &[(usize, f64)], targets: &[Target], is_taken: impl Fn(usize) -> bool) -> Verdict {
    let free = near.iter().filter(|(label, _)| targets[*label].crowd || !is_taken(*label));
    match free.max_by(|a, b| targets[b.0].ignored.cmp(&targets[a.0].ignored).then(a.1.total_cmp(&b.1))) {
        Some((label, _)) => Verdict::Found(*label as u32),
        None => closest(near.iter().copied()).map_or(Verdict::Wrong, |(label, _)| Verdict::Duplicate(label as u32)),
    }
}

/// VOC's rule: the closest label or nothing. A crowd, which VOC does not know, excuses a false positive inside it.
fn voc_verdict(near: &[(usize, f64)], targets: &[Target], is_taken: impl Fn(usize) -> bool) -> Verdict {
    match closest(near.iter().copied().filter(|(label, _)| !targets[*label].crowd)) {
        Some((label, _)) if targets[label].ignored || !is_taken(label) => Verdict::Found(label as u32),
        _ if near.iter().any(|(label, _)| targets[*label].crowd) => Verdict::Ignored,
        Some((label, _)) => Verdict::Duplicate(label as u32),
        None => Verdict::Wrong,
    }
}

/// The (label, overlap) with the greatest overlap; the first of equals.
pub(super) fn closest(overlaps: impl Iterator<Item = (usize, f64)>) -> Option<(usize, f64)> {
    overlaps.reduce(|best, other| if other.1 > best.1 { other } else { best })
}

fn overlapping(targets: &[Target], detections: &[Detection], threshold: f64) -> Vec<(u32, u32)> {
    let mut pairs = Vec::new();
    for (label, target) in targets.iter().enumerate().filter(|(_, target)| !target.ignored) {
        for (position, detection) in detections.iter().enumerate() {
            if target.may_reach(detection, threshold) {
                let iou = target.iou(detection);
                if iou >= threshold {
                    pairs.push((target.class != detection.class, ranking::key(iou), label as u32, position as u32));
                }
            }
        }
    }
    pairs.sort_unstable();
    pairs.iter().map(|(_, _, label, detection)| (*label, *detection)).collect()
}
