//! TIDE's six kinds of error (Bolya et al., ECCV 2020), and the mAP that fixing each alone would gain.
//!
//! The figures are those of the `tidecv` package. So its own AP is used: 101 recalls, the best 100 detections of an
//! image, and a class with detections but no labels counted as 0.

use rayon::prelude::*;

use super::curve::{envelope, mean_height};
use super::matching::closest;
use super::overlap::Target;
use super::targets::Targets;
use super::{Case, Protocol, Rules, mean, ranking};
use crate::dataset::{ClassIndex, Detection};

/// A detection that overlaps no label by more than this is on the background.
const BACKGROUND_IOU: f64 = 0.1;
const DETECTIONS_PER_IMAGE: usize = 100;

/// What is wrong with a false positive, or a label that is missed outright.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// It would match a label of another class.
    Class,
    /// It overlaps a label of its class by 0.1 or more, but too little to match.
    Location,
    /// It overlaps only a label of another class, and too little to match.
    Both,
    /// It would match a label that a better detection has found.
    Duplicate,
    /// It overlaps no label by more than 0.1.
    Background,
    /// A label that no detection finds, even with its class or box put right.
    Missed,
}

impl ErrorKind {
    /// In TIDE's order.
    pub const ALL: [Self; 6] =
        [Self::Class, Self::Location, Self::Both, Self::Duplicate, Self::Background, Self::Missed];

    /// TIDE's abbreviation.
    pub fn code(self) -> &'static str {
        ["Cls", "Loc", "Both", "Dupe", "Bkg", "Miss"][self as usize]
    }

    /// A name in plain words.
    pub fn name(self) -> &'static str {
        ["Wrong class", "Poor box", "Class and box", "Duplicate", "Background", "Missed"][self as usize]
    }

    /// A sentence, without its full stop, that says what it means.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Class => "The box is right but the class is wrong",
            Self::Location => "The class is right but the box overlaps too little",
            Self::Both => "The class is wrong and the box overlaps too little",
            Self::Duplicate => "A better detection had already found the object",
            Self::Background => "Nothing is labelled there",
            Self::Missed => "No detection came near the object",
        }
    }
}

/// One error. `detection` and `label` are positions within the case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mistake {
    /// What went wrong.
    pub kind: ErrorKind,
    /// The position of its image among the cases.
    pub case: u32,
    /// The false positive, unless the error is a miss.
    pub detection: Option<u32>,
    /// The label that it is about, unless it is on the background.
    pub label: Option<u32>,
    /// The class of the detection, and that of the label.
    pub classes: [Option<ClassIndex>; 2],
}

impl Mistake {
    /// Whether it is the detection's class or the label's. Every mistake involves `None`, which stands for all.
    pub fn involves(&self, class: Option<ClassIndex>) -> bool {
        class.is_none() || self.classes.contains(&class)
    }
}

/// Every error of a set of detections, and what each kind costs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ErrorBreakdown {
    /// By case, and within one by falling score, with the misses last.
    pub mistakes: Vec<Mistake>,
    /// In the order of [`ErrorKind::ALL`], as is `costs`.
    pub counts: [usize; 6],
    /// The mAP, as a fraction, that each kind costs.
    pub costs: [f64; 6],
    /// For each class, the counts of the mistakes that involve it and the AP that they cost it.
    pub classes: Vec<([usize; 6], [f64; 6])>,
}

impl ErrorBreakdown {
    /// By the IoU of masks or oriented boxes if the rules score those, and otherwise of boxes.
    ///
    /// Detections of class `classes` or later are left out.
    pub fn of(cases: &[Case], classes: usize, rules: &Rules) -> Self {
        let rules = &Rules {
            protocol: if rules.protocol.scores_shapes() { rules.protocol } else { Protocol::Coco },
            ..rules.clone()
        };
        let judge = |(index, case): (usize, &Case)| ImageErrors::new(index as u32, case, classes, rules);
        let images: Vec<_> = cases.par_iter().enumerate().map(judge).collect();
        let mut breakdown = Self { classes: vec![Default::default(); classes], ..Self::default() };
        let mut tallies = vec![Tally::default(); classes];
        for (image, case) in images.into_iter().zip(cases) {
            for class in &image.counted_classes {
                tallies[*class].labels += 1;
            }
            for (class, entry) in image.entries {
                tallies[class].entries.push(entry);
            }
            for mistake in &image.mistakes {
                breakdown.counts[mistake.kind as usize] += 1;
                let [detected, labelled] = mistake.classes;
                for class in detected.into_iter().chain(labelled.filter(|_| labelled != detected)) {
                    breakdown.classes[class].0[mistake.kind as usize] += 1;
                }
                if let (ErrorKind::Missed, Some(label)) = (mistake.kind, mistake.label) {
                    tallies[case.objects[label as usize].class].missed += 1;
                }
            }
            breakdown.mistakes.extend(image.mistakes);
        }
        let scores: Vec<_> = tallies.into_par_iter().with_max_len(1).map(Tally::before_and_after).collect();
        let before = mean(scores.iter().filter_map(|(before, _)| *before)).unwrap_or(0.0);
        for (kind, cost) in breakdown.costs.iter_mut().enumerate() {
            *cost = mean(scores.iter().filter_map(|(_, after)| after[kind])).map_or(0.0, |map| (map - before).max(0.0));
        }
        for ((_, costs), (before, after)) in breakdown.classes.iter_mut().zip(scores) {
            *costs = after.map(|after| after.zip(before).map_or(0.0, |(after, before)| (after - before).max(0.0)));
        }
        breakdown
    }

    /// The counts and costs of one class, or with `None` of all.
    pub fn get(&self, class: Option<ClassIndex>) -> ([usize; 6], [f64; 6]) {
        class.map_or((self.counts, self.costs), |class| self.classes.get(class).copied().unwrap_or_default())
    }
}

/// A detection's place in a class's ranking: a hit, a false positive or absent, as things are and once it is fixed.
#[derive(Clone, Copy)]
struct Entry {
    rank_key: u64,
    kind: Option<ErrorKind>,
    hit: Option<bool>,
    hit_once_fixed: Option<bool>,
}

#[derive(Default)]
struct ImageErrors {
    mistakes: Vec<Mistake>,
    entries: Vec<(ClassIndex, Entry)>,
    /// The class of each label that is not ignored.
    counted_classes: Vec<ClassIndex>,
}

impl ImageErrors {
    fn new(index: u32, case: &Case, classes: usize, rules: &Rules) -> Self {
        // Every label has its part in telling what a mistake is. The slice decides which mistakes count.
        let (whole, sliced) =
            (Rules { slice: None, ..rules.clone() }, rules.slice.map(|_| Targets::new(case.objects, rules)));
        let targets = Targets::new(case.objects, &whole);
        let is_inside = |label: usize| sliced.as_ref().is_none_or(|sliced| !sliced[label].ignored);
        let threshold = rules.iou;
        let counted = || targets.iter().enumerate().filter(|(_, target)| !target.ignored);
        let ranked = ranking::by_score(case.detections).into_iter().map(|(_, at)| (at, &case.detections[at as usize]));
        let ranked: Vec<_> =
            ranked.filter(|(_, detection)| detection.class < classes).take(DETECTIONS_PER_IMAGE).collect();

        let mut found = vec![false; targets.len()];
        let find = |(_, detection): &(u32, &Detection)| {
            let free = counted().filter(|(label, target)| target.class == detection.class && !found[*label]);
            let best = closest(free.map(|(label, target)| (label, target.iou(detection))));
            let (label, _) = best.filter(|(_, iou)| *iou >= threshold)?;
            found[label] = true;
            Some(label)
        };
        let hits: Vec<_> = ranked.iter().map(find).collect();

        let inside = || counted().filter(|(label, _)| is_inside(*label));
        let mut errors =
            Self { counted_classes: inside().map(|(_, target)| target.class).collect(), ..Self::default() };
        // From here on, `found` also marks the labels that a fixed detection would find.
        for ((position, detection), hit) in ranked.into_iter().zip(hits) {
            let rank_key = ranking::key(detection.score);
            if let Some(label) = hit {
                let entry = Entry { rank_key, kind: None, hit: Some(true), hit_once_fixed: None };
                if is_inside(label) {
                    errors.entries.push((detection.class, entry));
                }
                continue;
            }
            if targets.iter().any(|target| target.is_ignored_region && target.coverage(detection) >= threshold) {
                continue;
            }
            let (kind, label) = classify(detection, &targets, threshold);
            if !label.map_or_else(|| sliced.as_ref().is_none_or(|sliced| !sliced.excuses(detection)), is_inside) {
                continue;
            }
            let (about, classes) = (label.map(|l| l as u32), [Some(detection.class), label.map(|l| targets[l].class)]);
            errors.mistakes.push(Mistake { kind, case: index, detection: Some(position), label: about, classes });
            let excuses = |t: &Target| t.ignored && t.class == detection.class && t.coverage(detection) > threshold;
            let hit = (!targets.iter().any(excuses)).then_some(false);
            let entry = Entry { rank_key, kind: Some(kind), hit, hit_once_fixed: None };
            errors.entries.push((detection.class, entry));
            if let (ErrorKind::Class | ErrorKind::Location, Some(label)) = (kind, label)
                && !std::mem::replace(&mut found[label], true)
            {
                errors.entries.push((targets[label].class, Entry { hit: None, hit_once_fixed: Some(true), ..entry }));
            }
        }
        for (label, target) in inside().filter(|(label, _)| !found[*label]) {
            let (label, classes) = (Some(label as u32), [None, Some(target.class)]);
            errors.mistakes.push(Mistake { kind: ErrorKind::Missed, case: index, detection: None, label, classes });
        }
        errors
    }
}

/// The kind of error that a false positive is, and the label that it is about.
fn classify(detection: &Detection, targets: &[Target], threshold: f64) -> (ErrorKind, Option<usize>) {
    let nearest = |same_class: bool| {
        let labels =
            targets.iter().enumerate().filter(|(_, t)| !t.ignored && (t.class == detection.class) == same_class);
        closest(labels.map(|(label, target)| (label, target.iou(detection))))
    };
    match (nearest(true), nearest(false)) {
        (Some((label, iou)), _) if (BACKGROUND_IOU..=threshold).contains(&iou) => (ErrorKind::Location, Some(label)),
        (_, Some((label, iou))) if iou >= threshold => (ErrorKind::Class, Some(label)),
        (Some((label, iou)), _) if iou >= threshold => (ErrorKind::Duplicate, Some(label)),
        (_, Some((label, iou))) if iou > BACKGROUND_IOU => (ErrorKind::Both, Some(label)),
        _ => (ErrorKind::Background, None),
    }
}

#[derive(Clone, Default)]
struct Tally {
    entries: Vec<Entry>,
    labels: usize,
    missed: usize,
}

impl Tally {
    /// The class's AP as it is, and with each kind of error fixed.
    fn before_and_after(mut self) -> (Option<f64>, [Option<f64>; 6]) {
        self.entries.sort_by_key(|entry| entry.rank_key);
        let before = self.average_precision(None);
        // After a fix, tidecv ranks errors ahead of true positives of the same score.
        self.entries.sort_by_key(|entry| (entry.rank_key, entry.kind.is_none()));
        (before, ErrorKind::ALL.map(|kind| self.average_precision(Some(kind))))
    }

    fn average_precision(&self, fixed: Option<ErrorKind>) -> Option<f64> {
        let labels = self.labels - if fixed == Some(ErrorKind::Missed) { self.missed } else { 0 };
        let outcome =
            |entry: &Entry| if fixed.is_some() && entry.kind == fixed { entry.hit_once_fixed } else { entry.hit };
        let (mut precisions, mut detections) = (Vec::new(), 0);
        for hit in self.entries.iter().filter_map(outcome) {
            detections += 1;
            if hit {
                precisions.push((precisions.len() + 1) as f64 / f64::from(detections));
            }
        }
        let recalls = (0..=100).map(|percent| f64::from(percent) / 100.0);
        (labels > 0 || detections > 0).then(|| mean_height(&envelope(precisions), labels.max(1), recalls))
    }
}
