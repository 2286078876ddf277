//! AP and mAP, written out term by term.

use crate::eval::{self, Curve, Interpolation};

/// What the two lines of a formula have room for.
const TERMS_A_LINE: usize = 4;
const MOST_TERMS: usize = 2 * TERMS_A_LINE;

/// `before`, the sum of the terms, and `after`. A sum too long for two lines has its middle left out.
fn written_out(before: &str, mut terms: Vec<String>, after: &str) -> Vec<String> {
    if terms.len() > MOST_TERMS {
        terms.splice(MOST_TERMS - 2..terms.len() - 1, ["…".to_owned()]);
    }
    let sum = |terms: &[String]| if terms.is_empty() { "0".to_owned() } else { terms.join(" + ") };
    if terms.len() <= TERMS_A_LINE {
        return vec![format!("{before}{}{after}", sum(&terms))];
    }
    let (first, rest) = terms.split_at(terms.len().div_ceil(2));
    vec![format!("{before}{}", sum(first)), format!("+ {}{after}", sum(rest))]
}

fn measured(curve: &Curve, interpolation: Interpolation) -> Option<f64> {
    Curve::new(curve.ranked().to_vec(), curve.labels(), interpolation).average_precision()
}

pub fn area(curve: &Curve) -> Option<f64> {
    measured(curve, Interpolation::AllPoints)
}

/// The envelope's height at a recall.
pub fn envelope_at(curve: &Curve, recall: f64) -> f64 {
    curve.steps().iter().find(|step| step.recall >= recall).map_or(0.0, |step| step.precision)
}

/// The envelope at recall 0, 0.1 … 1.
pub fn eleven_points(curve: &Curve) -> Vec<[f64; 2]> {
    (0..=10).map(|tenths| f64::from(tenths) * 0.1).map(|recall| [recall, envelope_at(curve, recall)]).collect()
}

/// Each rectangle under the envelope: its width as a share of the labels, times its height.
pub fn area_formula(curve: &Curve) -> Vec<String> {
    let (labels, mut terms, mut left) = (curve.labels(), Vec::new(), 0.0);
    for step in curve.steps() {
        terms.push(format!("{:.0}/{labels} × {:.3}", (step.recall - left) * labels as f64, step.precision));
        left = step.recall;
    }
    written_out("AP = ", terms, &format!(" = *{:.3}*", area(curve).unwrap_or(0.0)))
}

pub fn eleven_points_formula(curve: &Curve) -> Vec<String> {
    let points = eleven_points(curve);
    let terms = points.chunk_by(|a, b| a[1] == b[1]).map(|level| format!("{} × {:.3}", level.len(), level[0][1]));
    let mean = measured(curve, Interpolation::Sampled(11)).unwrap_or(0.0);
    written_out("11-point AP = (", terms.collect(), &format!(") / 11 = *{mean:.3}*"))
}

pub fn mean_formula(areas: Vec<f64>) -> Vec<String> {
    let terms = areas.iter().map(|area| format!("{area:.3}")).collect();
    let (classes, mean) = (areas.len(), eval::mean(areas).unwrap_or(0.0));
    written_out("mAP = (", terms, &format!(") / {classes} = *{mean:.3}*"))
}
