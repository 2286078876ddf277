//! Precision, recall and F1 against the confidence threshold.

use egui::{CursorIcon, Ui, Vec2, vec2};
use egui_plot::{LineStyle, VLine};

use super::{BASELINE_STYLE, frame, handle, hundredths, legend, line, read_out, with_axes};
use crate::eval::Counts;
use crate::report::{against_confidence, fraction_text};
use crate::ui::theme;

const STEPS: u32 = 50;

type CountsAt<'a> = &'a dyn Fn(f64) -> Counts;

/// Returns the confidence that the user clicked or dragged to.
pub fn ui(ui: &mut Ui, size: Vec2, counts_at: CountsAt, baseline: Option<CountsAt>, confidence: f64) -> Option<f64> {
    let colors = theme::colors(ui);
    let mut entries = vec![
        ("precision", colors.good, LineStyle::Dashed { length: 4.0 }),
        ("recall", colors.bad, LineStyle::Dotted { spacing: 5.0 }),
        ("F1", colors.accent, LineStyle::Solid),
    ];
    let shown = with_axes(ui, "Against confidence", size - vec2(0.0, 28.0), ["confidence", ""]).show(ui, |plot| {
        frame(plot, 0.0..=1.0, 0.0..=1.0);
        for (&(_, color, style), points) in entries.iter().zip(against_confidence(STEPS, counts_at)) {
            plot.line(line(points, if style == LineStyle::Solid { 2.0 } else { 1.4 }, color).style(style));
        }
        if let Some([_, _, f1]) = baseline.map(|baseline| against_confidence(STEPS, baseline)) {
            plot.line(line(f1, 1.5, colors.warning).style(BASELINE_STYLE));
            entries.push(("F1, compared", colors.warning, BASELINE_STYLE));
        }
        plot.vline(VLine::new("", confidence).stroke((1.0, colors.text_weak)).allow_hover(false));
        handle(plot, [confidence, counts_at(confidence).f1().unwrap_or(0.0)]);
    });
    legend(ui, &entries);

    let response = shown.response.accessible_name("Confidence plot");
    super::picture::offer(&response, shown.transform.frame(), size, "against-confidence");
    let at = hundredths(shown.transform.value_from_position(super::pointer(&response)?).x);
    let counts = counts_at(at);
    let [precision, recall, f1] = [counts.precision(), counts.recall(), counts.f1()].map(fraction_text);
    read_out(&response, format!("Confidence {at:.2}\nprecision {precision}\nrecall {recall}\nF1 {f1}"));
    ui.set_cursor_icon(CursorIcon::ResizeHorizontal);
    (response.clicked() || response.dragged_by(egui::PointerButton::Primary)).then_some(at)
}
