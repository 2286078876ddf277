//! Why each label was found or missed, and each candidate kept or dropped.

use super::Settings;
use super::misses::Reason;
use crate::dataset::{ClassIndex, Detection};
use crate::detect::nms::{self, Outcome, Rival, Status};
use crate::detect::pairing::Pairing;
use crate::eval::targets::Targets;
use crate::eval::{Case, Confidence, ImageScore, Verdict, ranking};

/// A box that overlaps a label by less than this is not an attempt at it.
const ATTEMPT_OVERLAP: f64 = 0.1;

/// What happened to a label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Diagnosis {
    /// A detection over the confidence threshold matches it.
    Found(Attempt),
    /// A crowd, a difficult object or one outside the slice, which counts neither way.
    Ignored,
    /// A candidate good enough to find it lost in NMS to a box on something else.
    Suppressed(Attempt, Rival),
    /// One lost to a worse box on this same object, so that NMS did its job and the scores are at fault.
    WorseBox(Attempt, Rival),
    /// One was good enough, but came after the most detections allowed.
    OverLimit(Attempt),
    /// The candidate that fits it fits another label better.
    Claimed(Attempt),
    /// A detection of another class fits it.
    WrongClass(Attempt),
    /// A candidate fits it, but scores under the confidence threshold.
    LowScore(Attempt),
    /// A candidate of its class overlaps it, but too little to match.
    PoorOverlap(Attempt),
    /// No candidate of its class comes near it.
    NoCandidate,
}

/// The candidate that best explains a diagnosis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    /// Its position among the image's candidates.
    pub candidate: usize,
    /// With the label, as the protocol measures it.
    pub overlap: f64,
}

impl Diagnosis {
    /// The candidate that it is about, if there is one.
    pub fn attempt(&self) -> Option<Attempt> {
        use Diagnosis::*;
        match *self {
            Found(attempt) | OverLimit(attempt) | Claimed(attempt) => Some(attempt),
            Suppressed(attempt, _) | WorseBox(attempt, _) => Some(attempt),
            WrongClass(attempt) | LowScore(attempt) | PoorOverlap(attempt) => Some(attempt),
            Ignored | NoCandidate => None,
        }
    }

    /// Whether the label is a false negative.
    pub fn is_miss(&self) -> bool {
        self.reason().is_some()
    }

    /// Why the label was missed, if it was.
    pub fn reason(&self) -> Option<Reason> {
        Some(match self {
            Self::Found(_) | Self::Ignored => return None,
            Self::Suppressed(..) => Reason::Suppressed,
            Self::WorseBox(..) => Reason::WorseBox,
            Self::OverLimit(_) => Reason::OverLimit,
            Self::Claimed(_) => Reason::Claimed,
            Self::WrongClass(_) => Reason::WrongClass,
            Self::LowScore(_) => Reason::LowScore,
            Self::PoorOverlap(_) => Reason::PoorOverlap,
            Self::NoCandidate => Reason::NoCandidate,
        })
    }

    /// A name in plain words.
    pub fn name(&self) -> &'static str {
        self.reason().map_or(if *self == Self::Ignored { "Not scored" } else { "Found" }, Reason::name)
    }
}

/// One image's candidates, taken through NMS and matching with nothing thrown away.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In the joint classes, with their scores from before NMS.
    pub candidates: Vec<Detection>,
    /// What NMS made of each candidate.
    pub outcome: Outcome,
    /// Its detections are the candidates in `outcome.kept`.
    pub score: ImageScore,
    /// One for each label.
    pub diagnoses: Vec<Diagnosis>,
}

impl Trace {
    /// The case's detections are a model's candidates, in its own classes.
    pub fn new(raw: Case, pairing: &Pairing, settings: &Settings) -> Self {
        let mut candidates = raw.detections.to_vec();
        pairing.apply(&mut candidates);
        let outcome = nms::suppress(&candidates, &settings.nms);
        let rescored = |at: &usize| Detection { score: outcome.fates[*at].score, ..candidates[*at].clone() };
        let detections: Vec<_> = outcome.kept.iter().map(rescored).collect();
        let score = ImageScore::new(Case { detections: &detections, ..raw }, &settings.rules);
        let mut trace = Self { candidates, outcome, score, diagnoses: Vec::new() };
        let targets = Targets::new(raw.objects, &settings.rules);
        let attempts = trace.attempts(&targets, settings).into_iter().enumerate();
        trace.diagnoses = attempts.map(|(label, near)| trace.diagnose(raw, &targets, label, &near, settings)).collect();
        trace
    }

    /// What matching made of a candidate, if NMS kept it.
    pub fn verdict(&self, candidate: usize) -> Option<Verdict> {
        Some(self.score.detections[self.rank(candidate)?].verdict)
    }

    /// How many boxes NMS kept before this one, if it kept it.
    pub fn rank(&self, candidate: usize) -> Option<usize> {
        let (fates, fate) = (&self.outcome.fates, self.outcome.fates[candidate]);
        let place = |at: &usize| (ranking::key(fates[*at].score), *at);
        (fate.status == Status::Kept).then(|| self.outcome.kept.partition_point(|at| place(at) < place(&candidate)))
    }

    /// For each missed label, best first, the candidates near it that are of its class or confident.
    fn attempts(&self, targets: &Targets, settings: &Settings) -> Vec<Vec<Attempt>> {
        let is_missed = |label: usize| !self.score.labels[label].ignored && !self.score.is_found(label, settings);
        let is_missed: Vec<_> = (0..targets.len()).map(is_missed).collect();
        let (mut attempts, mut near) = (vec![Vec::new(); targets.len()], Vec::new());
        for (_, candidate) in ranking::by_score(if is_missed.contains(&true) { &self.candidates } else { &[] }) {
            let (candidate, own) = (candidate as usize, &self.candidates[candidate as usize]);
            let (least, is_confident) = (ATTEMPT_OVERLAP.min(settings.rules.iou), own.score >= settings.of(own.class));
            targets.find_among(&mut near, own, least, |label, target| {
                is_missed[label] && (is_confident || target.class == own.class)
            });
            for &(label, overlap) in &near {
                attempts[label].push(Attempt { candidate, overlap });
            }
        }
        attempts
    }

    /// Whether a candidate is a try at this label more than at any other.
    fn aims_at(&self, candidate: usize, label: usize, targets: &Targets) -> bool {
        let (own, mut near) = (&self.candidates[candidate], Vec::new());
        targets
            .find_among(&mut near, own, ATTEMPT_OVERLAP, |other, target| other == label || target.class == own.class);
        let is_elsewhere = matches!(self.verdict(candidate), Some(Verdict::Found(_) | Verdict::Duplicate(_)));
        !is_elsewhere && near.last().is_some_and(|(closest, _)| *closest == label)
    }

    fn diagnose(&self, raw: Case, targets: &Targets, label: usize, near: &[Attempt], settings: &Settings) -> Diagnosis {
        let (object, scored, rules) = (&raw.objects[label], self.score.labels[label], &settings.rules);
        let attempt = |candidate: usize| Attempt {
            candidate,
            overlap: targets[label].overlap(&self.candidates[candidate], rules),
        };
        let finder = scored.found_by.map(|by| attempt(self.outcome.kept[by as usize]));
        if scored.ignored {
            return Diagnosis::Ignored;
        } else if let Some(finder) = finder.filter(|_| self.score.is_found(label, settings)) {
            return Diagnosis::Found(finder);
        }
        let candidate = |attempt: &Attempt| &self.candidates[attempt.candidate];
        let fate = |attempt: &Attempt| self.outcome.fates[attempt.candidate];
        let own = || near.iter().copied().filter(|attempt| candidate(attempt).class == object.class);
        let fits = |attempt: &Attempt| attempt.overlap >= rules.iou;
        // Under VOC a box can only ever find the label that it fits best, whatever NMS does.
        let could_find = |attempt: &Attempt| {
            let mut rivals = Vec::new();
            if !rules.protocol.is_coco() {
                targets.find_near(&mut rivals, candidate(attempt), attempt.overlap);
            }
            rivals.iter().all(|(other, overlap)| targets[*other].crowd || *overlap <= attempt.overlap)
        };
        let good = || own().filter(|attempt| fits(attempt) && candidate(attempt).score >= settings.of(object.class));
        let is_shown = |attempt: &Attempt| {
            fate(attempt).status == Status::Kept && fate(attempt).score >= settings.of(candidate(attempt).class)
        };
        let is_spare = |attempt: &Attempt| {
            is_shown(attempt) && !matches!(self.verdict(attempt.candidate), Some(Verdict::Found(_)))
        };
        let is_cut = |attempt: &Attempt| {
            fate(attempt).status == Status::OverLimit || self.verdict(attempt.candidate) == Some(Verdict::OverCap)
        };
        let beaten = |loser: Attempt| {
            let rival = fate(&loser).rival?;
            let winner = attempt(rival.candidate);
            Some(if !self.aims_at(rival.candidate, label, targets) {
                Diagnosis::Suppressed(loser, rival)
            } else if fits(&winner) && candidate(&winner).class != object.class {
                Diagnosis::WrongClass(winner)
            } else if fits(&winner) {
                Diagnosis::Suppressed(loser, rival)
            } else {
                Diagnosis::WorseBox(loser, rival)
            })
        };
        let of_other_class =
            |attempt: &Attempt| candidate(attempt).class != object.class && fits(attempt) && is_spare(attempt);
        None.or_else(|| good().filter(could_find).find(is_cut).map(Diagnosis::OverLimit))
            .or_else(|| good().filter(|attempt| !is_shown(attempt) && could_find(attempt)).find_map(beaten))
            .or_else(|| good().find(is_shown).filter(|_| finder.is_none()).map(Diagnosis::Claimed))
            .or_else(|| near.iter().copied().find(of_other_class).map(Diagnosis::WrongClass))
            .or_else(|| finder.map(Diagnosis::LowScore))
            .or_else(|| own().find(is_spare).map(Diagnosis::PoorOverlap))
            .or_else(|| own().filter(fits).find(could_find).map(Diagnosis::LowScore))
            .or_else(|| own().find(fits).map(Diagnosis::Claimed))
            .or_else(|| own().max_by(|a, b| a.overlap.total_cmp(&b.overlap)).map(Diagnosis::PoorOverlap))
            .unwrap_or(Diagnosis::NoCandidate)
    }
}

/// Those candidates that can reach the confidence threshold, with their positions. The others cannot affect them.
pub(super) fn confident(candidates: &[Detection], settings: &Settings) -> (Vec<usize>, Vec<Detection>) {
    let least = settings.least();
    candidates.iter().enumerate().filter(|(_, c)| c.score >= least).map(|(at, c)| (at, c.clone())).unzip()
}

/// The least NMS [tolerance](nms::NmsSettings::tolerance), in hundredths, at which a suppressed label is found.
///
/// It is tried and not derived, because raising the threshold also frees boxes that suppress others in turn.
pub fn recovering_tolerance(raw: Case, label: usize, pairing: &Pairing, settings: &Settings) -> Option<f64> {
    let (class, (_, all)) = (raw.objects[label].class, confident(raw.detections, settings));
    let mut competing = all.clone();
    competing.retain(|candidate| settings.nms.agnostic || pairing.joint_class(candidate.class) == class);
    let higher = (1..=100).map(|hundredths| f64::from(hundredths) / 100.0);
    higher.filter(|tolerance| *tolerance > settings.nms.tolerance_of(Some(class))).find(|tolerance| {
        let mut trial = settings.clone();
        trial.nms.set_tolerance(owner_of_tolerance(class, settings), *tolerance);
        let finds = |detections| trial.score(Case { detections, ..raw }, pairing).1.is_found(label, settings);
        // The other classes matter only through the limit on detections, so they wait until the rest has passed.
        finds(&competing) && finds(&all)
    })
}

/// The class if it has an NMS threshold of its own, and otherwise `None` for the general one.
pub(crate) fn owner_of_tolerance(class: ClassIndex, settings: &Settings) -> Option<ClassIndex> {
    settings.nms.class_iou.contains_key(&class).then_some(class)
}
