//! Plots that any tab can show. Each takes plain scores and returns what the user asked of it.

pub mod confidence;
pub mod matrix;
pub mod picture;
pub mod precision_recall;
pub mod snapshot;
pub mod sweep;

use std::ops::RangeInclusive;
use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Galley, Pos2, Response, RichText, Sense, Shape, Stroke, Ui, Vec2, vec2};
use egui_plot::{AxisHints, GridMark, Line, LineStyle, Plot, PlotUi, Points};

use super::theme;

/// A line has no use for more corners than a wide plot has pixels.
const MOST_CORNERS: usize = 800;

/// A plot in the window's style that stays put, so that drags and clicks are free to mean something.
fn fixed<'a>(ui: &Ui, name: &str, size: Vec2) -> Plot<'a> {
    Plot::new(name)
        .width(size.x)
        .height(size.y)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .show_background(false)
        .grid_color(theme::colors(ui).hovered)
        .grid_spacing(0.1..=1.0)
        .sense(Sense::click_and_drag())
}

/// A `fixed` plot with named axes and about five marks on each.
pub fn with_axes<'a>(ui: &Ui, name: &str, size: Vec2, [x_name, y_name]: [&str; 2]) -> Plot<'a> {
    let hints = |hints: AxisHints<'a>, name: &str, thickness: f32| {
        let hints = hints.tick_label_font(FontId::proportional(10.0)).tick_label_color(theme::colors(ui).text_weak);
        let label = RichText::new(name).size(theme::SMALL_SIZE).weak();
        hints.label(label).label_spacing(1.0..=2.0).min_thickness(thickness).formatter(|mark, _| tick_text(mark.value))
    };
    fixed(ui, name, size)
        .custom_x_axes(vec![hints(AxisHints::new_x(), x_name, 30.0)])
        .custom_y_axes(vec![hints(AxisHints::new_y(), y_name, if y_name.is_empty() { 28.0 } else { 44.0 })])
        .x_grid_spacer(|input| marks(input.bounds))
        .y_grid_spacer(|input| marks(input.bounds))
}

fn tick_text(value: f64) -> String {
    format!("{}", (value * 1e4).round() / 1e4 + 0.0)
}

fn marks((low, high): (f64, f64)) -> Vec<GridMark> {
    let unit = 10_f64.powf(((high - low) / 6.0).log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|times| times * unit);
    let step_size = steps.into_iter().find(|step| (high - low) / step <= 6.0).unwrap_or(unit);
    let marks = ((low / step_size).ceil() as i64..=(high / step_size).floor() as i64).take(8);
    marks.map(|mark| GridMark { value: mark as f64 * step_size, step_size }).collect()
}

/// Shows these ranges, with a little room so that lines on the edge are whole.
pub fn frame(plot: &mut PlotUi, x: RangeInclusive<f64>, y: RangeInclusive<f64>) {
    let padded = |range: RangeInclusive<f64>, share: f64| {
        let room = (range.end() - range.start()) * share;
        range.start() - room..=range.end() + room
    };
    plot.set_plot_bounds_x(padded(x, 0.025));
    plot.set_plot_bounds_y(padded(y, 0.04));
}

/// A line through at most `MOST_CORNERS` of the points, the last among them.
pub fn line<'a>(mut points: Vec<[f64; 2]>, width: f32, color: Color32) -> Line<'a> {
    if points.len() > MOST_CORNERS {
        let ends = points.split_off(points.len() - 2);
        let stride = points.len().div_ceil(MOST_CORNERS);
        points = points.into_iter().step_by(stride).chain(ends).collect();
    }
    // A band would turn steps into a thick slant.
    Line::new("", points).stroke((width, color)).allow_band(false).allow_hover(false)
}

/// How every plot draws what it is compared with.
pub const BASELINE_STYLE: LineStyle = LineStyle::Dashed { length: 6.0 };

/// The mark of the thresholds in force.
pub fn handle(plot: &mut PlotUi, point: [f64; 2]) {
    let colors = theme::colors(plot.ctx());
    for (radius, color) in [(6.5, colors.panel), (5.0, colors.text_strong)] {
        plot.points(Points::new("", vec![point]).radius(radius).color(color).allow_hover(false));
    }
}

/// A row that names lines by their colour and style.
pub fn legend(ui: &mut Ui, entries: &[(&str, Color32, LineStyle)]) {
    ui.horizontal(|ui| {
        for (name, color, style) in entries {
            let (rect, _) = ui.allocate_exact_size(vec2(18.0, 10.0), Sense::hover());
            let (ends, stroke) = ([rect.left_center(), rect.right_center()], Stroke::new(2.0, *color));
            ui.painter().extend(match style {
                LineStyle::Solid => vec![Shape::line_segment(ends, stroke)],
                LineStyle::Dashed { .. } => Shape::dashed_line(&ends, stroke, 5.0, 2.0),
                LineStyle::Dotted { .. } => Shape::dotted_line(&ends, *color, 5.0, 1.2),
            });
            ui.add(egui::Label::new(RichText::new(*name).small().weak()).truncate());
            ui.add_space(4.0);
        }
    });
}

/// Text that is cut short to fit a width.
pub fn fitted(ui: &Ui, text: impl Into<String>, size: f32, width: f32, color: Color32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text.into(), FontId::proportional(size), color);
    job.wrap = TextWrapping::truncate_at_width(width);
    ui.painter().layout_job(job)
}

/// Where the pointer is on a plot or dragging from it, unless the plot is being made into a picture.
fn pointer(response: &Response) -> Option<Pos2> {
    response.interact_pointer_pos().or(response.hover_pos()).filter(|_| !picture::is_being_taken(&response.ctx))
}

/// A tooltip that follows the pointer without the usual delay.
pub fn read_out(response: &Response, text: String) {
    if response.context_menu_opened() || picture::is_being_taken(&response.ctx) {
        return;
    }
    egui::Tooltip::for_widget(response).at_pointer().gap(14.0).show(|ui| ui.add(egui::Label::new(text).extend()));
}

/// A threshold as a slider would set it.
fn hundredths(value: f64) -> f64 {
    (value.clamp(0.0, 1.0) * 100.0).round() / 100.0
}

/// A bar filled to an AP, with a whisker for its interval.
pub fn paint_ap(ui: &Ui, track: egui::Rect, ap: Option<f64>, interval: Option<[f64; 2]>) {
    let (colors, along) = (theme::colors(ui), |share: f64| track.left() + track.width() * share as f32);
    ui.painter().rect_filled(track, 2, colors.hovered);
    ui.painter().rect_filled(track.with_max_x(along(ap.unwrap_or(0.0))), 2, colors.accent);
    if let Some([low, high]) = interval.map(|ends| ends.map(along)) {
        let (stroke, middle) = ((1.0, colors.text_strong), track.center().y);
        ui.painter().hline(low..=high, middle, stroke);
        for end in [low, high] {
            ui.painter().vline(end, middle - 3.5..=middle + 3.5, stroke);
        }
    }
}
