//! The anchor view's side: how well the anchors fit, what more of them would bring, and their sizes.

use egui::{CursorIcon, DragValue, Ui, vec2};
use egui_plot::Points;

use super::change_settings;
use super::scatter::{LEAST_SIDE, anchor_color};
use crate::geometry::Size;
use crate::ui::plots::{self, frame, line, with_axes};
use crate::ui::widgets::{self, count, counted};
use crate::ui::{AppContext, Command, Icon, theme};
use crate::workspace::training::{Census, Fit, Survey};

/// The anchors of the next run. Those set by hand keep their order, which a plan does not.
pub fn in_force(app: &AppContext, fit: &Fit) -> Vec<Size> {
    let by_hand = &app.workspace.training().settings.anchors;
    if by_hand.is_empty() { fit.anchors() } else { by_hand.clone() }
}

/// Anchors are in pixels of the input, so setting them settles its size too.
pub fn set_by_hand(app: &AppContext, fit: &Fit, anchors: Vec<Size>) {
    let input_size = fit.plan.input_size;
    change_settings(app, |settings| {
        settings.grids.truncate(anchors.len());
        (settings.anchors, settings.input_size) = (anchors, Some(input_size));
    });
}

pub fn ui(ui: &mut Ui, app: &AppContext, survey: &Survey) {
    let Some((census, fit)) = survey.census().zip(survey.fit()) else {
        let advice = "The shapes of the labelled boxes, and the anchors that fit them, appear here.";
        return widgets::empty_state(ui, Icon::Anchor, "No anchors yet", advice, |_| {});
    };
    let anchors = in_force(app, fit);
    ui.columns_const(|[first, second, third]| {
        widgets::stat(first, "anchors", count(anchors.len()));
        widgets::stat(second, "mean IoU", format!("{:.3}", fit.mean_iou))
            .on_hover_text("Of each box with the anchor most like it");
        widgets::stat(third, "collisions", count(fit.collisions)).on_hover_text(
            "Boxes whose cell and anchor another box has taken. A finer grid or more anchors make room.",
        );
    });
    if fit.collisions > 0 {
        let (share, images) =
            (100.0 * fit.collisions as f64 / fit.boxes as f64, counted(fit.crowded_images.len(), "image"));
        if ui.link(format!("{share:.1}% of the boxes collide: list their {images}")).clicked() {
            app.send(Command::ListOnly("Collisions".into(), fit.crowded_images.clone()));
        }
    }
    against_k_ui(ui, app, census, fit, anchors.len());
    let is_by_hand = !app.workspace.training().settings.anchors.is_empty();
    let reset = |ui: &mut Ui| {
        if is_by_hand && ui.button("Back to k-means").clicked() {
            change_settings(app, |settings| settings.anchors.clear());
        }
    };
    let title = if is_by_hand { "Set by hand" } else { "By k-means, for each grid" };
    widgets::section_with(ui, title, reset, |ui| list_ui(ui, app, fit, anchors));
}

fn against_k_ui(ui: &mut Ui, app: &AppContext, census: &Census, fit: &Fit, in_use: usize) {
    let (colors, size) = (theme::colors(ui), vec2(ui.available_width(), 140.0));
    let points: Vec<_> = census.by_k.iter().map(|found| [found.shapes.len() as f64, found.mean_iou]).collect();
    let lowest = points.iter().map(|[_, iou]| *iou).fold(fit.mean_iou, f64::min);
    let shown = with_axes(ui, "Against k", size, ["number of anchors, k", "mean IoU"]).show(ui, |plot| {
        frame(plot, 1.0..=points.len().max(in_use).max(6) as f64, (lowest - 0.02).min(0.9)..=1.0);
        plot.line(line(points.clone(), 2.0, colors.accent));
        plot.points(Points::new("", points.clone()).radius(2.5).color(colors.accent).allow_hover(false));
        plots::handle(plot, [in_use as f64, fit.mean_iou]);
    });
    let response = shown.response.accessible_name("Mean IoU against k");
    plots::picture::offer(&response, shown.transform.frame(), size, "mean-iou-against-k");
    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    let k = pointer.map(|pointer| (shown.transform.value_from_position(pointer).x.round() as usize).max(1));
    let Some(found) = k.and_then(|k| census.by_k.get(k - 1)) else { return };
    let anchors = counted(found.shapes.len(), "anchor");
    let text = format!("{anchors} over all boxes at once: mean IoU {:.3}\nClick to use them", found.mean_iou);
    plots::read_out(&response, text);
    ui.set_cursor_icon(CursorIcon::PointingHand);
    if response.clicked() {
        let pixels = |share: f64| (share * f64::from(fit.plan.input_size)).round().max(LEAST_SIDE);
        let anchors = found.shapes.iter().map(|shape| Size::new(pixels(shape.width), pixels(shape.height)));
        set_by_hand(app, fit, anchors.collect());
    }
}

fn list_ui(ui: &mut Ui, app: &AppContext, fit: &Fit, mut anchors: Vec<Size>) {
    let (mut is_changed, mut removed, can_remove) = (false, None, anchors.len() > 1);
    for (index, anchor) in anchors.iter_mut().enumerate() {
        let (number, grid) = (index + 1, fit.plan.grids.iter().find(|grid| grid.anchors.contains(anchor)));
        ui.horizontal(|ui| {
            widgets::swatch(ui, anchor_color(ui, index));
            ui.add_sized(vec2(16.0, 18.0), egui::Label::new(number.to_string()));
            for (name, side) in [("Width", &mut anchor.width), ("Height", &mut anchor.height)] {
                let mut pixels = side.round() as u32;
                let field =
                    DragValue::new(&mut pixels).range(LEAST_SIDE..=1e4).clamp_existing_to_range(false).suffix(" px");
                let field = ui.add_sized(vec2(62.0, ui.spacing().interact_size.y), field);
                if field.accessible_name(format!("{name} of anchor {number}")).changed() {
                    (*side, is_changed) = (pixels.into(), true);
                }
            }
            ui.weak(grid.map_or(String::new(), |grid| format!("{0}×{0} grid", grid.columns)));
            widgets::from_right(ui, |ui| {
                if can_remove && widgets::icon_button(ui, Icon::X, &format!("Remove anchor {number}")).clicked() {
                    removed = Some(index);
                }
            });
        });
    }
    if let Some(index) = removed {
        anchors.remove(index);
    }
    if removed.is_some() || is_changed {
        set_by_hand(app, fit, anchors);
    }
}
