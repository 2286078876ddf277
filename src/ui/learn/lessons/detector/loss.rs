//! What the four parts of the loss measure, and how they fall.

use egui::{Align2, Color32, Rect, Ui, vec2};
use egui_plot::Line;

use crate::train::Loss;
use crate::ui::learn::notation::{self, LABEL_SIZE};
use crate::ui::learn::{controls, stage};
use crate::ui::theme;
use crate::workspace::live_training::{LiveTraining, SECONDS};

/// The steps that each point of the plot is the mean of.
const SMOOTHING: usize = 4;
const LEGEND_ROW: f32 = 20.0;

/// Each part's name, and what it measures.
const PARTS: [(&str, &str); 4] = [
    ("box", "how badly it fits its label"),
    ("p_c", "how wrong it is, in every cell"),
    ("class", "how little the right one is believed"),
    ("landmarks", "how far off they are"),
];

fn parts(loss: Loss) -> [f64; 4] {
    [loss.boxes, loss.objectness, loss.classes, loss.landmarks]
}

fn smoothed(training: Option<&LiveTraining>) -> Vec<(f64, [f64; 4])> {
    let mean = |steps: &[(f64, Loss)]| {
        let sum = steps.iter().fold(Loss::default(), |sum, (_, loss)| sum + *loss);
        (steps[steps.len() - 1].0, parts(sum / steps.len() as f64))
    };
    training.iter().flat_map(|training| training.losses.chunks(SMOOTHING)).map(mean).collect()
}

/// The parts are stacked, so that the top of the plot is the loss.
pub fn ui(ui: &mut Ui, area: Rect, training: Option<&LiveTraining>) {
    let colors = theme::colors(ui);
    let tints: [Color32; 4] = [colors.accent, colors.warning, colors.good, colors.bad];
    for (row, ((name, meaning), tint)) in PARTS.into_iter().zip(tints).rev().enumerate() {
        let start = area.min + vec2(0.0, (row as f32 + 0.5) * LEGEND_ROW);
        ui.painter().circle_filled(start + vec2(7.0, 0.0), 6.0, tint);
        let text = format!("*{name}*: {meaning}");
        notation::paint(ui, start + vec2(20.0, 0.0), Align2::LEFT_CENTER, &text, LABEL_SIZE, colors.text);
    }
    let points = smoothed(training);
    let highest = points.iter().map(|(_, parts)| parts.iter().sum()).fold(1.0, f64::max);
    let area = area.with_min_y(area.top() + PARTS.len() as f32 * LEGEND_ROW + 8.0);
    stage::plot(
        ui,
        "loss",
        area,
        ["seconds of training", "loss"],
        [[0.0, 0.0], [SECONDS * 1.03, highest * 1.08]],
        |plot| {
            for (part, tint) in tints.into_iter().enumerate().rev() {
                let tops = points.iter().map(|(seconds, parts)| [*seconds, parts[..=part].iter().sum()]);
                let line = Line::new("", Vec::from_iter(tops)).stroke((1.0, tint)).allow_band(false);
                plot.line(line.fill(0.0).fill_alpha(1.0));
            }
        },
    );
}

pub fn formula(training: Option<&LiveTraining>) -> String {
    let Some((_, parts)) = smoothed(training).pop() else {
        return format!("loss = {}", PARTS.map(|(name, _)| name).join(" + "));
    };
    let parts = parts.map(controls::hundredths);
    let terms = parts.iter().zip(PARTS).map(|(part, (name, _))| format!("{part:.2} for {name}"));
    format!("loss = {} = *{:.2}*", Vec::from_iter(terms).join(" + "), parts.iter().sum::<f64>())
}
