//! Dividing the stage, and the pieces that several lessons put on it.

use egui::{Align2, FontId, Rect, Ui, UiBuilder, Vec2, vec2};
use egui_plot::{AxisHints, MarkerShape, Plot, PlotBounds, PlotUi, Points};

use super::notation::{self, LABEL_SIZE};
use crate::ui::{plots, theme};

const GAP: f32 = 16.0;
pub const CAPTION_HEIGHT: f32 = 22.0;

/// Whether there is room for more than a slide's main subject, as at a desk but never on a projector.
pub fn is_roomy(area: Rect) -> bool {
    area.width() >= 800.0 && area.height() >= 480.0
}

/// All but the last `width` of an area, and that.
pub fn with_side(area: Rect, width: f32) -> (Rect, Rect) {
    beside(area, (1.0 - (width + GAP / 2.0) / area.width()).max(0.25))
}

/// The left `share` of an area, and the rest.
pub fn beside(area: Rect, share: f32) -> (Rect, Rect) {
    let x = (area.left() + area.width() * share).round();
    (area.with_max_x(x - GAP / 2.0), area.with_min_x(x + GAP / 2.0))
}

/// The top `share` of an area, and the rest.
pub fn above(area: Rect, share: f32) -> (Rect, Rect) {
    let y = (area.top() + area.height() * share).round();
    (area.with_max_y(y - GAP / 4.0), area.with_min_y(y + GAP / 4.0))
}

/// The largest rectangle of a shape at the top of an area.
pub fn fitted(area: Rect, shape: Vec2) -> Rect {
    let size = shape * (area.size().max(Vec2::splat(1.0)) / shape).min_elem();
    Align2::CENTER_TOP.align_size_within_rect(size, area)
}

/// One cell of a table whose cells have this size.
pub fn cell(corner: egui::Pos2, size: Vec2, column: usize, row: usize) -> Rect {
    Rect::from_min_size(corner + size * vec2(column as f32, row as f32), size)
}

/// Writes a title at the top of an area, and returns what is left of it.
pub fn captioned(ui: &Ui, area: Rect, caption: &str) -> Rect {
    notation::heading(ui, area.left_top(), Align2::LEFT_TOP, caption, LABEL_SIZE);
    area.with_min_y((area.top() + CAPTION_HEIGHT).min(area.bottom()))
}

/// For laying widgets out in an area.
pub fn within(ui: &mut Ui, area: Rect, name: &str) -> Ui {
    ui.new_child(UiBuilder::new().id_salt(name).max_rect(area))
}

/// Fills an area with a plot of the values between two corners.
pub fn plot(ui: &mut Ui, name: &str, area: Rect, axes: [&str; 2], ends: [[f64; 2]; 2], draw: impl FnOnce(&mut PlotUi)) {
    let ui = &mut within(ui, area, name);
    large_plot(ui, name, area, axes).show(ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(ends[0], ends[1]));
        draw(plot);
    });
}

/// Right detections as green circles, or wrong ones as red diamonds.
pub fn verdict_marks<'a>(plot: &PlotUi, is_hit: bool, points: impl Iterator<Item = [f64; 2]>) -> Points<'a> {
    let colors = theme::colors(plot.ctx());
    let (color, shape) = if is_hit { (colors.good, MarkerShape::Circle) } else { (colors.bad, MarkerShape::Diamond) };
    Points::new("", Vec::from_iter(points)).color(color).shape(shape)
}

/// A plot that fills its area, with axes that can be read from the back row.
pub fn large_plot<'a>(ui: &Ui, name: &str, area: Rect, [x_name, y_name]: [&str; 2]) -> Plot<'a> {
    let axis = |hints: AxisHints<'a>, name: &str, thickness: f32| {
        let hints = hints.tick_label_font(FontId::proportional(LABEL_SIZE)).tick_label_color(theme::colors(ui).text);
        let hints = hints.label(egui::RichText::new(name).size(LABEL_SIZE)).label_spacing(1.0..=2.0);
        vec![hints.min_thickness(if name.is_empty() { thickness - 16.0 } else { thickness })]
    };
    let plot = plots::with_axes(ui, name, area.size(), [x_name, y_name]);
    plot.custom_x_axes(axis(AxisHints::new_x(), x_name, 38.0)).custom_y_axes(axis(AxisHints::new_y(), y_name, 54.0))
}
