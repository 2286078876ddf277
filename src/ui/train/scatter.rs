//! Every box as a point of width against height, and the anchors as shapes to drag among them.

use egui::{Align2, Color32, CursorIcon, PointerButton, Pos2, Rect, Stroke, StrokeKind, Ui, Vec2, vec2};
use egui_plot::{PlotPoint, PlotTransform};

use super::anchors::{in_force, set_by_hand};
use crate::detect::anchors::nearest;
use crate::geometry::Size;
use crate::ui::plots::{self, frame, with_axes};
use crate::ui::{AppContext, theme, widgets};
use crate::workspace::training::{Census, Fit};

/// In pixels of the input.
pub const LEAST_SIDE: f64 = 2.0;
const HANDLE_RADIUS: f32 = 9.0;
const MOST_ANCHORS: usize = 24;
/// What the axes' marks and names take, so that the rest is square and shapes look as they are.
const AXES: Vec2 = vec2(44.0, 30.0);

#[derive(Default)]
pub struct Scatter {
    /// The anchor in hand, and the extent of the axes, which holds still meanwhile.
    dragged: Option<(usize, f64)>,
}

/// The palette is made for photos, and is too pale for a light panel.
pub fn anchor_color(ui: &Ui, anchor: usize) -> Color32 {
    theme::class_color(&[], anchor).lerp_to_gamma(Color32::BLACK, if ui.visuals().dark_mode { 0.0 } else { 0.2 })
}

fn position(transform: &PlotTransform, shape: Size) -> Pos2 {
    transform.position_from_point(&PlotPoint::new(shape.width, shape.height))
}

impl Scatter {
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, census: &Census, fit: &Fit) {
        let (side, mut anchors) = (f64::from(fit.plan.input_size), in_force(app, fit));
        let shapes: Vec<Size> =
            census.shapes.iter().map(|shape| Size::new(shape.width * side, shape.height * side)).collect();
        let longest = shapes.iter().chain(&anchors).map(|shape| shape.width.max(shape.height)).fold(8.0, f64::max);
        let extent = self.dragged.map_or(1.05 * longest, |(_, extent)| extent);
        let boxes = widgets::counted(fit.boxes, "training box");
        let text = format!("The shapes of {boxes} in an input of {side}×{side}, each in the colour of its anchor.");
        widgets::hint(ui, text);
        app.hint("Drag an anchor's corner to reshape it · double-click to add one");

        let room = ui.available_rect_before_wrap();
        let size = Vec2::splat((room.size() - AXES).min_elem().max(80.0)) + AXES;
        let place = egui::UiBuilder::new().max_rect(Rect::from_center_size(room.center(), size));
        let plot = |ui: &mut Ui| {
            with_axes(ui, "Box shapes", size, ["width, px", "height, px"])
                .show(ui, |plot| frame(plot, 0.0..=extent, 0.0..=extent))
        };
        let shown = ui.scope_builder(place, plot).inner;
        let (response, transform) = (shown.response.accessible_name("Box shapes"), shown.transform);
        plots::picture::offer(&response, transform.frame(), size, "box-shapes");

        let shape_at = |pointer: Pos2| {
            let PlotPoint { x, y } = transform.value_from_position(pointer);
            Size::new(x.min(extent).round().max(LEAST_SIDE), y.min(extent).round().max(LEAST_SIDE))
        };
        let grasp =
            ui.input(|input| input.pointer.press_origin()).filter(|_| response.drag_started()).or(response.hover_pos());
        let near = grasp.and_then(|pointer| anchor_at(&transform, &anchors, pointer));
        if response.drag_started_by(PointerButton::Primary) {
            self.dragged = near.map(|anchor| (anchor, extent));
        }
        if let Some(pointer) = response.interact_pointer_pos() {
            if let Some(anchor) = self.dragged.and_then(|(anchor, _)| anchors.get_mut(anchor)) {
                *anchor = shape_at(pointer);
                set_by_hand(app, fit, anchors.clone());
            } else if response.double_clicked() && near.is_none() && anchors.len() < MOST_ANCHORS {
                anchors.push(shape_at(pointer));
                set_by_hand(app, fit, anchors.clone());
            }
        }
        self.dragged = self.dragged.filter(|_| response.dragged());
        let lit = self.dragged.map(|(anchor, _)| anchor).or(near);
        if let Some(anchor) = lit.and_then(|anchor| anchors.get(anchor)) {
            ui.set_cursor_icon(if self.dragged.is_some() { CursorIcon::Grabbing } else { CursorIcon::Grab });
            plots::read_out(&response, format!("{:.0} × {:.0} px", anchor.width, anchor.height));
        }
        paint(ui, &transform, &shapes, &anchors, lit);
    }
}

fn anchor_at(transform: &PlotTransform, anchors: &[Size], pointer: Pos2) -> Option<usize> {
    let distances = anchors.iter().map(|anchor| position(transform, *anchor).distance(pointer)).enumerate();
    let within_reach = distances.filter(|(_, distance)| *distance <= HANDLE_RADIUS + 4.0);
    within_reach.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(anchor, _)| anchor)
}

fn paint(ui: &Ui, transform: &PlotTransform, shapes: &[Size], anchors: &[Size], lit: Option<usize>) {
    let (painter, colors) = (ui.painter_at(transform.frame().expand(HANDLE_RADIUS)), theme::colors(ui));
    let radius = if shapes.len() < 400 { 3.0 } else { 1.8 };
    for &shape in shapes {
        let owner = nearest(anchors, shape).map_or(0, |(anchor, _)| anchor);
        let strength = if lit.is_none_or(|lit| lit == owner) { 0.75 } else { 0.25 };
        painter.circle_filled(position(transform, shape), radius, anchor_color(ui, owner).gamma_multiply(strength));
    }
    let origin = position(transform, Size::new(0.0, 0.0));
    for (index, &anchor) in anchors.iter().enumerate() {
        let (color, is_lit) = (anchor_color(ui, index), lit == Some(index));
        let fill = color.gamma_multiply(if is_lit { 0.14 } else { 0.0 });
        let outline = Stroke::new(if is_lit { 2.0 } else { 1.2 }, color);
        painter.rect(Rect::from_two_pos(origin, position(transform, anchor)), 0, fill, outline, StrokeKind::Middle);
    }
    for (index, &anchor) in anchors.iter().enumerate() {
        let (corner, color) = (position(transform, anchor), anchor_color(ui, index));
        painter.circle(corner, HANDLE_RADIUS, color, (1.5, colors.text_strong));
        painter.text(corner, Align2::CENTER_CENTER, index + 1, theme::bold(theme::SMALL_SIZE), theme::text_on(color));
    }
}
