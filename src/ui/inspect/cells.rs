//! The strip under the image: one cell's anchors, each with its target vector beside the predicted one.

use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};

use super::Inspection;
use super::image_grids::{GridChoice, ImageGrids};
use crate::dataset::{Object, Origin};
use crate::detect::grid::{TargetVector, VectorShape};
use crate::detect::model::Slot;
use crate::ui::{Icon, overlays, plots, theme, widgets};

const ROW: f32 = 17.0;
/// Two lines on the tiles.
const NOTE: f32 = 32.0;
const MOST_ROWS: usize = 5;
const HEADINGS: [&str; 5] = ["p_c", "b_x", "b_y", "b_h", "b_w"];

/// The height that the strip needs for these grids.
pub fn height(grid_choice: &GridChoice, inspection: &Inspection) -> f32 {
    let grids = inspection.analysis.detector().map(|detector| &detector.info().grids);
    let anchors =
        grids.map_or(Some(grid_choice.own_anchors), |grids| grids.iter().map(|grid| grid.slots_per_cell()).max());
    let note = if grid_choice.tiles.note.is_some() { NOTE + 6.0 } else { 0.0 };
    46.0 + note + anchors.map_or(0.0, |anchors| ROW * (anchors.min(MOST_ROWS) + 1) as f32)
}

/// What there is to say of tiles, the choice of grid, and the name of the cell.
pub fn header_ui(
    ui: &mut Ui,
    inspection: &Inspection,
    grid_choice: &mut GridChoice,
    cell: Option<(&ImageGrids, Origin)>,
    heat: &mut bool,
) {
    if let Some(note) = &grid_choice.tiles.note {
        ui.vertical(|ui| {
            ui.set_height(NOTE);
            ui.label(egui::RichText::new(note).font(small()));
        });
    }
    ui.horizontal(|ui| {
        match inspection.analysis.detector().map(|detector| &detector.info().grids) {
            None => {
                ui.weak("Grid");
                ui.add(egui::DragValue::new(&mut grid_choice.own_side).range(1..=52).speed(0.1))
                    .accessible_name("Grid size");
                ui.weak("Anchors");
                ui.add(egui::DragValue::new(&mut grid_choice.own_anchors).range(1..=9).speed(0.05))
                    .accessible_name("Number of anchors");
            }
            Some(grids) if grids.is_empty() => {
                return drop(widgets::hint(ui, "This model's output does not tell which cell a box came from."));
            }
            Some(grids) => {
                let names: Vec<_> = grids.iter().map(|grid| format!("{}×{}", grid.columns, grid.rows)).collect();
                let mut head = cell.map_or(0, |(grids, _)| grids.head);
                if widgets::segmented(ui, &mut head, &names.iter().map(String::as_str).enumerate().collect::<Vec<_>>())
                {
                    grid_choice.head = Some(head);
                }
                widgets::chip(ui, heat, Icon::Flame, "Objectness").on_hover_text("Shades each cell by its highest p_c");
            }
        }
        if let Some((grids, cell)) = cell {
            let is_anchor_free = inspection.analysis.detector().is_some() && grids.grid_of(cell).anchors.is_empty();
            let note = if is_anchor_free { " · this model has no anchors" } else { "" };
            let text = egui::RichText::new(format!("{}{note}", grids.describe(cell, false))).weak();
            widgets::from_right(ui, |ui| ui.add(egui::Label::new(text).truncate()));
        }
    });
}

/// One slot's vector, with its likeliest class named.
struct Vector {
    values: TargetVector,
    shape: VectorShape,
    class: String,
}

pub fn table_ui(
    ui: &mut Ui,
    inspection: &Inspection,
    grids: &ImageGrids,
    cell: Origin,
    objects: &[Object],
    slots: Option<&[Slot]>,
) {
    let colors = theme::colors(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let has_model = inspection.analysis.detector().is_some();
    let headings = |ui: &Ui, place: Rect, title: &str| {
        paint_row(ui, place, HEADINGS.map(str::to_owned), "class", colors.text_weak);
        ui.painter().text(place.left_center(), Align2::LEFT_CENTER, title, theme::bold(theme::SMALL_SIZE), colors.text);
    };
    let (_, [first, target, predicted]) = row(ui);
    ui.painter().text(first.left_center(), Align2::LEFT_CENTER, "anchor", small(), colors.text_weak);
    headings(ui, target, "Target");
    if has_model {
        headings(ui, predicted, "Predicted");
    }
    egui::ScrollArea::vertical().min_scrolled_height(ROW).show(ui, |ui| {
        for slot in grids.slots_of(cell) {
            let holder = grids.owners.iter().position(|owner| *owner == Some(slot)).map(|holder| &objects[holder]);
            let place = |slot: Origin| (slot.grid, slot.row, slot.column, slot.anchor);
            let found = slots.and_then(|slots| {
                slots.get(slots.binary_search_by_key(&Some(place(slot)), |s| s.origin.map(place)).ok()?)
            });
            let vectors = [
                Some(target_vector(inspection, grids, slot, holder)),
                found.map(|found| predicted_vector(inspection, grids, slot, found)),
            ];
            let (response, [first, places @ ..]) = row(ui);
            if holder.is_some() {
                ui.painter().rect_filled(response.rect.expand2(vec2(4.0, 0.0)), 3, colors.selected);
            }
            let anchor = grids.grid_of(slot).anchors.get(usize::from(slot.anchor));
            let name = anchor.map_or("none".to_owned(), |size| {
                format!("{}   {:.0}×{:.0}", u16::from(slot.anchor) + 1, size.width, size.height)
            });
            ui.painter().text(first.left_center(), Align2::LEFT_CENTER, name, small(), colors.text);
            for (Vector { values, class, .. }, place) in vectors.iter().flatten().zip(places) {
                let is_sure = values[0] >= Some(inspection.settings.confidence.max(0.01));
                let numbers = std::array::from_fn(|entry| entry_text(values[entry]));
                paint_row(ui, place, numbers, class, if is_sure { colors.text_strong } else { colors.text_weak });
            }
            response.on_hover_ui(|ui| {
                for (title, vector) in ["Target", "Predicted"].into_iter().zip(vectors.iter().flatten()) {
                    whole_vector_ui(ui, title, vector);
                }
            });
        }
    });
}

fn target_vector(inspection: &Inspection, grids: &ImageGrids, slot: Origin, holder: Option<&Object>) -> Vector {
    let classes = &inspection.app.dataset().classes;
    let landmarks = classes.iter().map(|class| class.landmarks.names.len()).max().unwrap_or(0);
    let shape = VectorShape { classes: classes.len(), landmarks };
    match holder {
        Some(object) => Vector {
            values: shape.encode(object, &grids.cell_rect(slot)),
            shape,
            class: overlays::class_name(classes, object.class).to_owned(),
        },
        None => Vector { values: shape.background(), shape, class: entry_text(None) },
    }
}

fn predicted_vector(inspection: &Inspection, grids: &ImageGrids, slot: Origin, found: &Slot) -> Vector {
    let shape = VectorShape { classes: found.class_probabilities.len(), landmarks: found.landmarks.len() };
    let object = Object { landmarks: found.landmarks.clone(), ..Object::boxed(0, found.rect) };
    let mut values = shape.encode(&object, &grids.cell_rect(slot));
    values[0] = Some(found.objectness.into());
    for (value, probability) in values[HEADINGS.len()..].iter_mut().zip(&found.class_probabilities) {
        *value = Some(f64::from(*probability));
    }
    let classes = inspection.analysis.main.predictor().map_or(&[][..], |predictor| &predictor.classes);
    let likeliest = found.class_probabilities.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
    let class =
        likeliest.map(|(class, p)| format!("{p:.2} {}", overlays::class_name(classes, class))).unwrap_or_default();
    Vector { values, shape, class }
}

/// Four characters, so that columns do not run into each other, or the textbook's "?" for one that does not count.
fn entry_text(value: Option<f64>) -> String {
    value.map_or("?".to_owned(), |value| format!("{value:.*}", if value.abs() < 9.995 { 2 } else { 1 }))
}

fn small() -> FontId {
    FontId::proportional(theme::SMALL_SIZE)
}

/// A row, and the places in it of the anchor, the target and the prediction.
fn row(ui: &mut Ui) -> (egui::Response, [Rect; 3]) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width().min(860.0), ROW), Sense::hover());
    let (first, rest) = rect.split_left_right_at_x(rect.left() + 70.0);
    let (target, predicted) = rest.split_left_right_at_fraction(0.48);
    (response, [first, target, predicted])
}

fn paint_row(ui: &Ui, place: Rect, numbers: [String; 5], class: &str, color: Color32) {
    // The target's columns are as wide as the prediction's, which has more room only for its longer class.
    let (painter, step) = (ui.painter_at(place), (ui.max_rect().width() / 20.5).clamp(28.0, 44.0));
    let at = |column: f32| pos2(place.left() + 49.0 + step * column, place.center().y);
    for (column, number) in numbers.into_iter().enumerate() {
        painter.text(at(column as f32 + 1.0), Align2::RIGHT_CENTER, number, small(), color);
    }
    let class = plots::fitted(ui, class, theme::SMALL_SIZE, place.right() - at(5.35).x, color);
    painter.galley(at(5.35) - vec2(0.0, class.size().y / 2.0), class, color);
}

fn whole_vector_ui(ui: &mut Ui, title: &str, vector: &Vector) {
    let entries = vector.shape.names().into_iter().zip(&vector.values);
    // Eighty classes at 0.00 would bury the rest.
    let is_telling = |(name, value): &(String, &Option<f64>)| {
        vector.shape.classes <= 8 || !name.starts_with("c_") || **value >= Some(0.005)
    };
    let entries: Vec<_> =
        entries.filter(is_telling).map(|(name, value)| format!("{name}\u{a0}{}", entry_text(*value))).collect();
    ui.strong(format!("{title}: {} entries", vector.shape.entries()));
    widgets::hint(ui, entries.join(",  "));
}
