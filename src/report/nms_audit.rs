//! The true objects that NMS removed over a whole dataset, and the duplicates that it let through.

use rayon::prelude::*;

use super::Settings;
use super::diagnosis::{Diagnosis, Trace, confident};
use crate::detect::pairing::Pairing;
use crate::eval::{Case, Verdict};

/// A label and the candidate that NMS should have kept for it, or should have dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NmsMistake {
    /// The position of its image among the cases.
    pub case: usize,
    /// A position among the case's labels.
    pub label: usize,
    /// A position among the case's candidates.
    pub candidate: usize,
    /// The candidate's overlap with the box that suppressed it, or that found the label first.
    pub overlap: f64,
}

/// NMS's mistakes over a dataset, those nearest to the threshold first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NmsAudit {
    /// True objects that it removed.
    pub lost: Vec<NmsMistake>,
    /// Second boxes that it let through.
    pub duplicates: Vec<NmsMistake>,
}

impl NmsAudit {
    /// The cases' detections are a model's candidates, in its own classes.
    pub fn of(raw: &[Case], pairing: &Pairing, settings: &Settings) -> Self {
        let images: Vec<_> =
            raw.par_iter().enumerate().map(|(case, raw)| Self::of_image(case, *raw, pairing, settings)).collect();
        let mut audit = Self::default();
        for image in images {
            audit.lost.extend(image.lost);
            audit.duplicates.extend(image.duplicates);
        }
        audit.lost.sort_by(|a, b| a.overlap.total_cmp(&b.overlap));
        audit.duplicates.sort_by(|a, b| b.overlap.total_cmp(&a.overlap));
        audit
    }

    fn of_image(case: usize, raw: Case, pairing: &Pairing, settings: &Settings) -> Self {
        let (positions, candidates) = confident(raw.detections, settings);
        let trace = Trace::new(Case { detections: &candidates, ..raw }, pairing, settings);
        let mut audit = Self::default();
        for (label, diagnosis) in trace.diagnoses.iter().enumerate() {
            if let Diagnosis::Suppressed(attempt, rival) = diagnosis {
                let candidate = positions[attempt.candidate];
                audit.lost.push(NmsMistake { case, label, candidate, overlap: rival.overlap });
            }
        }
        for (scored, kept) in trace.score.detections.iter().zip(&trace.outcome.kept) {
            if let Verdict::Duplicate(label) = scored.verdict
                && let Diagnosis::Found(first) = trace.diagnoses[label as usize]
                && scored.passes(settings)
            {
                let overlap = settings.nms.method.overlap(&candidates[*kept], &candidates[first.candidate]);
                audit.duplicates.push(NmsMistake { case, label: label as usize, candidate: positions[*kept], overlap });
            }
        }
        audit
    }
}
