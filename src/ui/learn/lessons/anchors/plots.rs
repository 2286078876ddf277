//! The labelled boxes' shapes, and how many of them collide.

use egui::{Color32, Rect, Ui};
use egui_plot::{Bar, BarChart, MarkerShape, PlotPoint, Points, Text};

use super::{ANCHOR_COLORS, INPUT};
use crate::detect::anchors;
use crate::geometry::Size;
use crate::ui::learn::stage;
use crate::ui::{theme, widgets};

const MARKERS: [MarkerShape; 5] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Up, MarkerShape::Diamond, MarkerShape::Down];

/// A shape in hundredths of its picture, which is all that boxes from pictures of different sizes have in common.
pub fn percent(shape: &Size) -> [f64; 2] {
    [100.0 * shape.width / INPUT.width, 100.0 * shape.height / INPUT.height]
}

pub fn shapes_ui(ui: &mut Ui, area: Rect, shapes: &[Size], anchors: &[Size]) {
    let colors = theme::colors(ui);
    let area = stage::captioned(ui, area, &format!("The shapes of {} labelled boxes", widgets::count(shapes.len())));
    let mut groups = vec![Vec::new(); anchors.len().max(1)];
    for shape in shapes {
        groups[anchors::nearest(anchors, *shape).map_or(0, |(anchor, _)| anchor)].push(percent(shape));
    }
    let most = |axis: usize| shapes.iter().chain(anchors).map(|shape| percent(shape)[axis]).fold(1.0, f64::max) * 1.1;
    let axes = ["width, % of the picture", "height, %"];
    stage::plot(ui, "shapes", area, axes, [[0.0, 0.0], [most(0), most(1)]], |plot| {
        for ((group, color), marker) in groups.into_iter().zip(ANCHOR_COLORS).zip(MARKERS) {
            let color = if anchors.is_empty() { colors.text_weak } else { color.lerp_to_gamma(colors.text, 0.15) };
            plot.points(Points::new("", group).color(color).shape(marker).radius(2.5));
        }
        for ((number, [x, y]), color) in (1..).zip(anchors.iter().map(percent)).zip(ANCHOR_COLORS) {
            for (color, radius) in [(colors.text_strong, 11.0), (color, 9.5)] {
                plot.points(Points::new("", vec![[x, y]]).color(color).radius(radius));
            }
            let text = egui::RichText::new(format!("{number}")).font(theme::bold(13.0));
            plot.text(Text::new("", PlotPoint::new(x, y), text).color(Color32::BLACK));
        }
    });
}

/// `losses` has the number of boxes lost on each grid from 1×1 up, and `side` is the grid in use.
pub fn losses_ui(ui: &mut Ui, area: Rect, losses: &[usize], boxes: usize, side: usize) {
    let (colors, area) = (theme::colors(ui), stage::captioned(ui, area, "The labelled boxes that collide"));
    let bar = |(own, lost): (usize, &usize)| {
        let color = if own == side { colors.accent } else { colors.text_weak.gamma_multiply(0.6) };
        Bar::new(own as f64, 100.0 * *lost as f64 / boxes.max(1) as f64)
            .width(0.8)
            .fill(color)
            .stroke(egui::Stroke::NONE)
    };
    let bars = (1..).zip(losses).map(bar).collect();
    stage::plot(
        ui,
        "losses",
        area,
        ["grid size S", "% lost"],
        [[0.3, 0.0], [losses.len() as f64 + 0.7, 108.0]],
        |plot| {
            plot.bar_chart(BarChart::new("", bars).allow_hover(false));
        },
    );
}
