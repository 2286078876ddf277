//! Matching one image's detections to its labels.

use super::coco::take_labels;
use super::overlap::Target;
use super::targets::Targets;
use super::{Case, Confidence, Counts, Rules, ranking};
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
    /// It lies on a crowd or a difficult object, or outside the slice, and counts neither way.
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

/// What a detection is at each of the [`Rules::thresholds`], a bit for each from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcomes {
    /// Those at which it is a true positive.
    pub hits: u16,
    /// Those at which it is a false one.
    pub misses: u16,
}

impl Outcomes {
    /// At a single threshold.
    pub fn of(verdict: Verdict) -> Self {
        let is_hit = verdict.is_hit();
        Self { hits: (is_hit == Some(true)).into(), misses: (is_hit == Some(false)).into() }
    }

    /// Whether it counts at any of them.
    pub fn is_counted(self) -> bool {
        self.hits | self.misses != 0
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
    /// A crowd, a difficult object, one outside the slice, or one that the protocol cannot measure.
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
    /// One for each detection if AP is averaged over thresholds, and otherwise none.
    pub(super) outcomes: Vec<Outcomes>,
    /// Whether the detections are best first.
    pub(super) is_sorted: bool,
}

impl ImageScore {
    /// Lets each detection in turn, the best first, take a label by the rules.
    pub fn new(case: Case, rules: &Rules) -> Self {
        let targets = Targets::new(case.objects, rules);
        let mut matcher = Matcher::new(&targets, rules, case.detections.iter().map(|d| (d.class, d.score)));
        let mut near = Vec::new();
        for (position, _) in within_cap(case.detections, rules) {
            targets.find_near(&mut near, &case.detections[position], rules.iou);
            matcher.take(position, &near, targets.excuses(&case.detections[position]));
        }
        let pairs = overlapping(&targets, case.detections, rules.iou);
        matcher.finish(pairs.iter().map(|pair| (pair.label, pair.detection)).collect())
    }

    /// Whether a detection scoring at least `confidence` found the label.
    pub fn is_found(&self, label: usize, confidence: impl Confidence) -> bool {
        self.labels[label].found_by.is_some_and(|by| self.detections[by as usize].passes(confidence))
    }

    /// The totals over the first `classes` classes.
    pub fn counts(&self, confidence: impl Confidence, classes: usize) -> Counts {
        let mut found = [0, 0];
        for (_, detection) in self.confident(confidence).filter(|(_, detection)| detection.class < classes) {
            if let Some(is_hit) = detection.verdict.is_hit() {
                found[usize::from(is_hit)] += 1;
            }
        }
        Counts::new(found[1], found[0], self.labels.iter().filter(|label| !label.ignored).count())
    }

    /// The detections that score at least `confidence`, with their positions.
    pub fn confident(&self, confidence: impl Confidence) -> impl Iterator<Item = (usize, &ScoredDetection)> {
        let least = if self.is_sorted { confidence.least() } else { f64::NEG_INFINITY };
        let within_reach = self.detections.iter().enumerate().take_while(move |(_, d)| d.score >= least);
        within_reach.filter(move |(_, detection)| detection.passes(confidence))
    }

    pub(super) fn outcomes(&self, detection: usize) -> Outcomes {
        self.outcomes.get(detection).copied().unwrap_or_else(|| Outcomes::of(self.detections[detection].verdict))
    }
}

impl ScoredDetection {
    /// Whether it scores at least its class's confidence.
    pub fn passes(&self, confidence: impl Confidence) -> bool {
        self.score >= confidence.of(self.class)
    }
}

/// An [`ImageScore`] in the making.
pub(super) struct Matcher<'a> {
    targets: &'a [Target<'a>],
    rules: &'a Rules,
    score: ImageScore,
    /// If AP is averaged: for each label, the thresholds at which it has been found.
    taken_at: Vec<u64>,
}

impl<'a> Matcher<'a> {
    /// Each detection is given by its class and its score.
    pub fn new(targets: &'a [Target], rules: &'a Rules, detections: impl Iterator<Item = (ClassIndex, f64)>) -> Self {
        let unjudged = |(class, score)| ScoredDetection { class, score, verdict: Verdict::OverCap };
        let unfound = |target: &Target| ScoredLabel { class: target.class, ignored: target.ignored, found_by: None };
        let detections: Vec<_> = detections.map(unjudged).collect();
        let if_averaged = |count: usize| if rules.is_averaged() { count } else { 0 };
        let score = ImageScore {
            outcomes: vec![Outcomes::default(); if_averaged(detections.len())],
            is_sorted: detections.is_sorted_by(|a, b| a.score >= b.score),
            labels: targets.iter().map(unfound).collect(),
            overlapping: Vec::new(),
            detections,
        };
        Self { targets, rules, score, taken_at: vec![0; if_averaged(targets.len())] }
    }

    /// Judges the best detection that is left, given the labels [near](Targets::find_near) it.
    #[inline]
    pub fn take(&mut self, position: usize, near: &[(usize, f64)], is_excused: bool) {
        const TEN: u64 = (1 << 10) - 1;
        let (targets, ImageScore { detections, labels, outcomes, .. }) = (self.targets, &mut self.score);
        let verdict = match near {
            [] => Verdict::Wrong,
            _ => judge(near, targets, self.rules, |label| labels[label].found_by.is_some()),
        };
        detections[position].verdict = match verdict {
            Verdict::Found(label) => {
                let label = &mut labels[label as usize];
                label.found_by.get_or_insert(position as u32);
                if label.ignored { Verdict::Ignored } else { verdict }
            }
            _ if is_excused => Verdict::Ignored,
            _ => verdict,
        };
        if let Some(outcomes) = outcomes.get_mut(position) {
            let counts_in = |label: usize| if targets[label].ignored { 0 } else { TEN };
            let (matched, hits) = take_labels(near, targets, counts_in, &mut self.taken_at);
            *outcomes = Outcomes { hits: hits as u16, misses: if is_excused { 0 } else { (TEN & !matched) as u16 } };
        }
    }

    pub fn outcomes(&self, position: usize) -> Outcomes {
        self.score.outcomes(position)
    }

    pub fn finish(self, overlapping: Vec<(u32, u32)>) -> ImageScore {
        ImageScore { overlapping, ..self.score }
    }
}

/// The positions of the detections that are scored, best first, each with its rank within its class.
pub(super) fn within_cap(detections: &[Detection], rules: &Rules) -> impl Iterator<Item = (usize, usize)> {
    let mut cap = Cap::new(rules);
    ranking::by_score(detections)
        .into_iter()
        .filter_map(move |(_, position)| Some((position as usize, cap.admit(detections[position as usize].class)?)))
}

/// The protocol's cap on one image's detections of each class.
pub(super) struct Cap {
    most: usize,
    seen: Vec<u32>,
}

impl Cap {
    pub fn new(rules: &Rules) -> Self {
        Self { most: rules.detections_per_class().unwrap_or(usize::MAX), seen: Vec::new() }
    }

    /// `None` if so many detections cannot reach it.
    pub fn for_detections(count: usize, rules: &Rules) -> Option<Self> {
        Some(Self::new(rules)).filter(|cap| count > cap.most)
    }

    /// The rank of the next detection within its class, if it is scored.
    #[inline]
    pub fn admit(&mut self, class: ClassIndex) -> Option<usize> {
        if self.seen.len() <= class {
            self.seen.resize((class + 1).max(128), 0);
        }
        self.seen[class] += 1;
        Some(self.seen[class] as usize - 1).filter(|rank| *rank < self.most)
    }
}

/// What a detection is, given the labels [near](Targets::find_near) it. It may find one that is ignored.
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

/// A label and a detection of any classes.
pub(super) struct Pair {
    pub label: u32,
    pub detection: u32,
    pub is_confused: bool,
    pub iou: f64,
}

/// The pairs whose IoU is at least `least`: those of one class first, and then by falling IoU.
pub(super) fn overlapping(targets: &Targets, detections: &[Detection], least: f64) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (detection, position) in detections.iter().zip(0..) {
        targets.around(&detection.rect, |label, target| {
            if target.may_reach(detection, least) && !target.ignored {
                let (iou, is_confused) = (target.iou(detection), target.class != detection.class);
                if iou >= least {
                    pairs.push(Pair { label: label as u32, detection: position, is_confused, iou });
                }
            }
        });
    }
    pairs.sort_unstable_by_key(|pair| (pair.is_confused, ranking::key(pair.iou), pair.label, pair.detection));
    pairs
}
