//! AP against the NMS threshold, and F1 over both thresholds.

use egui::{Align2, Color32, CursorIcon, PointerButton, Rect, Ui, Vec2, pos2, vec2};
use egui_plot::{Heatmap, MarkerShape, PlotPoint, PlotResponse, Points, VLine};

use super::{BASELINE_STYLE, frame, handle, line, read_out, with_axes};
use crate::dataset::ClassIndex;
use crate::report::sweep::{STEPS, Sweep, threshold};
use crate::report::{Settings, fraction_text};
use crate::ui::theme;

/// Viridis, whose lightness rises evenly, so that it reads without colour too.
const HEAT: [Color32; 5] = [
    Color32::from_rgb(68, 1, 84),
    Color32::from_rgb(59, 82, 139),
    Color32::from_rgb(33, 145, 140),
    Color32::from_rgb(94, 201, 98),
    Color32::from_rgb(253, 231, 37),
];

const SCALE_HEIGHT: f32 = 20.0;

/// A sweep, seen for one class or for all.
#[derive(Clone, Copy)]
pub struct SweepPlots<'a> {
    pub sweep: &'a Sweep,
    pub baseline: Option<&'a Sweep>,
    pub class: Option<ClassIndex>,
    pub settings: &'a Settings,
}

impl SweepPlots<'_> {
    /// Returns the NMS tolerance that the user clicked.
    pub fn average_precision_ui(&self, ui: &mut Ui, size: Vec2) -> Option<f64> {
        let (colors, name) = (theme::colors(ui), &self.settings.rules.ap_name(self.class.is_none()));
        let points = |sweep: &Sweep| sweep.ap_curve(self.class);
        let (own, other) = (points(self.sweep), self.baseline.map(points).unwrap_or_default());
        let heights = || own.iter().chain(&other).map(|point| point[1]);
        let (low, high) = (heights().fold(1.0, f64::min), heights().fold(0.0, f64::max));
        let axes = [self.settings.nms.method.tolerance_name(), name];
        let shown = with_axes(ui, "AP against NMS", size, axes).show(ui, |plot| {
            frame(plot, 0.0..=1.0, low.min(high) - 0.005..=high + 0.005);
            plot.line(line(other.clone(), 1.5, colors.warning).style(BASELINE_STYLE));
            plot.line(line(own.clone(), 2.0, colors.accent));
            plot.vline(VLine::new("", self.tolerance()).stroke((1.0, colors.text_weak)).allow_hover(false));
            plot.points(best_mark(self.sweep.best_ap(self.class).map(|best| [best.nms, best.ap]), colors.text_strong));
        });
        let ([step, _], chosen) = pointed_at(ui, &shown, size, "ap-against-nms")?;
        let ap = fraction_text(self.sweep.average_precision(self.class, step));
        read_out(&shown.response, format!("{} {:.2}\n{name} {ap}\nClick to apply", axes[0], threshold(step)));
        chosen.then(|| threshold(step))
    }

    /// Returns the NMS tolerance and the confidence that the user clicked.
    pub fn f1_ui(&self, ui: &mut Ui, size: Vec2) -> Option<(f64, f64)> {
        let f1 = |nms, confidence| self.sweep.f1(self.class, nms, confidence);
        let best = self.sweep.best_f1(self.class);
        let highest = best.map_or(1.0, |best| best.f1);
        // Cubing spreads the colours over the values near the best, which are the ones worth telling apart.
        let heat =
            (0..STEPS * STEPS).map(|cell| (f1(cell % STEPS, cell / STEPS).unwrap_or(0.0) / highest).powi(3)).collect();
        let (tile, axes) = (threshold(0), [self.settings.nms.method.tolerance_name(), "confidence"]);
        let shown = with_axes(ui, "F1 over both thresholds", size - vec2(0.0, SCALE_HEIGHT), axes).show(ui, |plot| {
            frame(plot, 0.0..=1.0, 0.0..=1.0);
            let heatmap = Heatmap::new(heat, STEPS).palette(&HEAT).range(0.0, 1.0).show_labels(false);
            plot.heatmap(heatmap.at(PlotPoint::new(tile / 2.0, tile / 2.0)).tile_size(tile as f32, tile as f32));
            handle(plot, [self.tolerance(), self.settings.confidence_of(self.class)]);
            plot.points(best_mark(best.map(|best| [best.nms, best.confidence]), Color32::BLACK));
        });
        scale_ui(ui, shown.transform.frame().x_range(), highest);
        let ([nms, confidence], chosen) = pointed_at(ui, &shown, size, "f1-over-thresholds")?;
        let (value, nms, confidence) = (fraction_text(f1(nms, confidence)), threshold(nms), threshold(confidence));
        let text = format!("{} {nms:.2}, confidence {confidence:.2}\nF1 {value}\nClick to apply", axes[0]);
        read_out(&shown.response, text);
        chosen.then_some((nms, confidence))
    }

    fn tolerance(&self) -> f64 {
        self.settings.nms.tolerance_of(self.class)
    }
}

/// Each colour of the map beside the F1 that it stands for.
fn scale_ui(ui: &mut Ui, across: egui::Rangef, highest: f64) {
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), SCALE_HEIGHT - ui.spacing().item_spacing.y));
    let (font, color) = (egui::FontId::proportional(10.0), theme::colors(ui).text_weak);
    let write = |x: f32, text: String| {
        ui.painter().text(pos2(x, row.center().y), Align2::LEFT_CENTER, text, font.clone(), color)
    };
    write(across.min - 20.0, "F1".to_owned());
    for (index, heat) in HEAT.into_iter().enumerate() {
        let left = across.min + across.span().min(300.0) * index as f32 / HEAT.len() as f32;
        ui.painter().rect_filled(Rect::from_center_size(pos2(left + 8.0, row.center().y), vec2(16.0, 9.0)), 2, heat);
        write(left + 20.0, format!("{:.2}", highest * (index as f64 / (HEAT.len() - 1) as f64).cbrt()));
    }
}

fn best_mark<'a>(point: Option<[f64; 2]>, color: Color32) -> Points<'a> {
    Points::new("", Vec::from_iter(point)).shape(MarkerShape::Diamond).radius(4.5).color(color).allow_hover(false)
}

/// The steps nearest the pointer along each axis, and whether the user is choosing them.
fn pointed_at(ui: &Ui, shown: &PlotResponse<()>, size: Vec2, name: &'static str) -> Option<([usize; 2], bool)> {
    let response = shown.response.clone().accessible_name(name.replace('-', " "));
    super::picture::offer(&response, shown.transform.frame(), size, name);
    let point = shown.transform.value_from_position(super::pointer(&response)?);
    ui.set_cursor_icon(CursorIcon::PointingHand);
    let steps = [point.x, point.y].map(|value| ((value / threshold(0)).round() as usize).clamp(1, STEPS) - 1);
    Some((steps, response.clicked() || response.dragged_by(PointerButton::Primary)))
}
