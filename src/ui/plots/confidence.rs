//! Precision, recall and F1 against the confidence threshold.

use egui::{CursorIcon, Ui, Vec2, vec2};
use egui_plot::{LineStyle, VLine};

use super::{BASELINE_STYLE, frame, handle, hundredths, legend, line, read_out, with_axes};
use crate::eval::Counts;
use crate::report::fraction_text;
use crate::ui::theme;

type CountsAt<'a> = &'a dyn Fn(f64) -> Counts;
type Measure = fn(&Counts) -> Option<f64>;

/// Returns the confidence that the user clicked or dragged to.
pub fn ui(ui: &mut Ui, size: Vec2, counts_at: CountsAt, baseline: Option<CountsAt>, confidence: f64) -> Option<f64> {
    let colors = theme::colors(ui);
    let sample =
        |counts_at: CountsAt| Vec::from_iter((0..=50).map(|step| f64::from(step) / 50.0).map(|at| (at, counts_at(at))));
    let points = |samples: &[(f64, Counts)], measure: Measure| {
        samples.iter().filter_map(|(at, counts)| Some([*at, measure(counts)?])).collect()
    };
    let measures: [(_, Measure); 3] = [
        (("precision", colors.good, LineStyle::Dashed { length: 4.0 }), Counts::precision),
        (("recall", colors.bad, LineStyle::Dotted { spacing: 5.0 }), Counts::recall),
        (("F1", colors.accent, LineStyle::Solid), Counts::f1),
    ];
    let samples = sample(counts_at);
    let shown = with_axes(ui, "Against confidence", size - vec2(0.0, 28.0), ["confidence", ""]).show(ui, |plot| {
        frame(plot, 0.0..=1.0, 0.0..=1.0);
        for ((_, color, style), measure) in measures {
            plot.line(
                line(points(&samples, measure), if style == LineStyle::Solid { 2.0 } else { 1.4 }, color).style(style),
            );
        }
        if let Some(baseline) = baseline {
            plot.line(line(points(&sample(baseline), Counts::f1), 1.5, colors.warning).style(BASELINE_STYLE));
        }
        plot.vline(VLine::new("", confidence).stroke((1.0, colors.text_weak)).allow_hover(false));
        handle(plot, [confidence, counts_at(confidence).f1().unwrap_or(0.0)]);
    });
    let compared = baseline.map(|_| ("F1, compared", colors.warning, BASELINE_STYLE));
    legend(ui, &measures.iter().map(|(entry, _)| *entry).chain(compared).collect::<Vec<_>>());

    let response = shown.response.accessible_name("Confidence plot");
    super::picture::offer(&response, shown.transform.frame(), size, "against-confidence");
    let at = hundredths(shown.transform.value_from_position(super::pointer(&response)?).x);
    let counts = counts_at(at);
    let values = measures.map(|((name, ..), measure)| format!("{name} {}", fraction_text(measure(&counts))));
    read_out(&response, format!("Confidence {at:.2}\n{}", values.join("\n")));
    ui.set_cursor_icon(CursorIcon::ResizeHorizontal);
    (response.clicked() || response.dragged_by(egui::PointerButton::Primary)).then_some(at)
}
