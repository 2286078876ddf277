//! Why objects are missed, over a whole dataset.

use rayon::prelude::*;

use super::Settings;
use super::diagnosis::Trace;
use crate::dataset::ClassIndex;
use crate::detect::pairing::Pairing;
use crate::eval::Case;

/// A kind of [`Diagnosis`](super::diagnosis::Diagnosis) for a missed label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A candidate fits, but scores under the confidence.
    LowScore,
    /// The candidates of its class overlap it too little.
    PoorOverlap,
    /// A detection of another class fits.
    WrongClass,
    /// NMS kept a worse box of the same object.
    WorseBox,
    /// NMS removed its box for one on something else.
    Suppressed,
    /// Its box fits another label better.
    Claimed,
    /// Its box came after the most detections allowed.
    OverLimit,
    /// Nothing of its class comes near.
    NoCandidate,
}

impl Reason {
    /// In the order of a tally.
    pub const ALL: [Self; 8] = [
        Self::LowScore,
        Self::PoorOverlap,
        Self::WrongClass,
        Self::WorseBox,
        Self::Suppressed,
        Self::Claimed,
        Self::OverLimit,
        Self::NoCandidate,
    ];

    /// A name in plain words.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// A sentence, without its full stop, that says what it means.
    pub fn explanation(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::LowScore => ("Score too low", "A box fits, but scores under the confidence"),
            Self::PoorOverlap => ("Poor overlap", "The boxes of its class overlap it too little"),
            Self::WrongClass => ("Wrong class", "A box of another class fits it"),
            Self::WorseBox => ("Worse box won", "A worse box of the same object outscored one that fits"),
            Self::Suppressed => ("Suppressed", "NMS removed its box for one on something else"),
            Self::Claimed => ("Box taken", "The box that fits it fits another label better"),
            Self::OverLimit => ("Over the limit", "Its box came after the most detections allowed"),
            Self::NoCandidate => ("No candidate", "No box of its class comes near, at any score"),
        }
    }
}

/// One false negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    /// The position of its image among the cases.
    pub case: usize,
    /// A position among the case's labels.
    pub label: usize,
    /// The label's.
    pub class: ClassIndex,
    /// Why it was missed.
    pub reason: Reason,
    /// The position among the case's candidates of the one that tells why, if one does.
    pub candidate: Option<usize>,
}

/// Every false negative of a dataset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Misses(pub Vec<Miss>);

impl Misses {
    /// The cases' detections are a model's candidates, in its own classes.
    pub fn of(raw: &[Case], pairing: &Pairing, settings: &Settings) -> Self {
        let of_case = |(case, raw): (usize, &Case)| {
            let diagnoses = Trace::new(*raw, pairing, settings).diagnoses.into_iter().zip(raw.objects).enumerate();
            let misses = diagnoses.filter_map(|(label, (diagnosis, object))| {
                let candidate = diagnosis.attempt().map(|attempt| attempt.candidate);
                Some(Miss { case, label, class: object.class, reason: diagnosis.reason()?, candidate })
            });
            Vec::from_iter(misses)
        };
        Self(raw.par_iter().enumerate().flat_map_iter(of_case).collect())
    }

    /// Each reason with its count for one class, or with `None` for all. The commonest is first.
    pub fn tally(&self, class: Option<ClassIndex>) -> [(Reason, usize); 8] {
        let mut tally = Reason::ALL.map(|reason| (reason, 0));
        for miss in self.0.iter().filter(|miss| class.is_none_or(|class| class == miss.class)) {
            tally[miss.reason as usize].1 += 1;
        }
        tally.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        tally
    }
}
