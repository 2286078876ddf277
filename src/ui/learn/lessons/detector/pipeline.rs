//! The stages from the picture to its boxes: all of them small in a strip, and one large.

use egui::{Align2, Color32, Ui, vec2};

use super::insight::{Insight, MOSAIC};
use super::words::{CANDIDATES, IMAGE, MAPS, OUTPUT, RESULT};
use crate::dataset::Detection;
use crate::detect::model::Slot;
use crate::geometry::{Point, Rect};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::Slide;
use crate::ui::learn::notation::{self, LABEL_SIZE};
use crate::ui::learn::photo::{self, LessonPhoto};
use crate::ui::learn::stage;
use crate::ui::{overlays, theme, widgets};

pub const STAGES: [Slide; 5] = [IMAGE, MAPS, OUTPUT, CANDIDATES, RESULT];
/// An untrained network proposes thousands of boxes.
const MOST_BOXES_DRAWN: usize = 600;

/// What the student has chosen to look at.
#[derive(Clone, Copy)]
pub struct Choice {
    /// Counted from 1.
    pub layer: usize,
    pub grid: usize,
    /// The one score threshold, before NMS and after it.
    pub threshold: f64,
    pub pointed: Option<Point>,
}

pub struct Pipeline<'a> {
    pub insight: &'a Insight,
    pub choice: Choice,
}

impl<'a> Pipeline<'a> {
    fn cells(&self) -> impl Iterator<Item = &'a (Rect, Slot)> + use<'a> {
        self.insight.grids.get(self.choice.grid).into_iter().flat_map(|grid| &grid.cells)
    }

    pub fn pointed_cell(&self) -> Option<&'a (Rect, Slot)> {
        let pointed = self.choice.pointed?;
        self.cells().find(|(cell, _)| cell.contains(pointed))
    }

    pub fn surest_cell(&self) -> Option<Point> {
        self.cells().max_by(|a, b| a.1.objectness.total_cmp(&b.1.objectness)).map(|(cell, _)| cell.center())
    }

    fn passing(&self, boxes: &'a [Detection]) -> impl Iterator<Item = &'a Detection> + use<'a> {
        let threshold = self.choice.threshold;
        boxes.iter().filter(move |found| found.score >= threshold)
    }

    fn summary(&self, stage: Slide) -> String {
        let (Self { insight, choice }, hidden) = (self, "not shown".to_owned());
        match stage {
            IMAGE => insight.input.to_string(),
            MAPS => insight.layers.get(choice.layer - 1).map_or(hidden, |layer| layer.shape.to_string()),
            OUTPUT => insight.grids.get(choice.grid).map_or(hidden, |grid| grid.shape.to_string()),
            CANDIDATES => widgets::counted(self.passing(&insight.candidates).count(), "box"),
            _ => widgets::counted(self.passing(&insight.kept).count(), "box"),
        }
    }

    pub fn caption(&self, stage: Slide) -> String {
        let (Choice { layer, threshold, .. }, layers) = (self.choice, self.insight.layers.len());
        match stage {
            IMAGE => "The picture".to_owned(),
            MAPS if layers == 0 => "The maps of an ONNX model cannot be shown".to_owned(),
            MAPS => format!("Maps of layer {layer} of {layers}: the bluer, the stronger"),
            OUTPUT if self.insight.grids.is_empty() => "This model does not tell which cell a box came from".to_owned(),
            OUTPUT => "p_c in each cell: point at one to see its box".to_owned(),
            CANDIDATES => format!("Every box that scores {threshold:.2} or more"),
            _ => format!("What NMS keeps of those that score {threshold:.2} or more"),
        }
    }

    /// Returns the stage that was clicked.
    pub fn strip_ui(&self, ui: &Ui, area: egui::Rect, photo: &LessonPhoto, current: Slide) -> Option<Slide> {
        let (colors, height, mut clicked) = (theme::colors(ui), area.height() / STAGES.len() as f32, None);
        for (index, own) in STAGES.into_iter().enumerate() {
            let row = stage::cell(area.min, vec2(area.width(), height), 0, index).shrink2(vec2(0.0, 1.5));
            ui.painter().rect_filled(row, 6, if own == current { colors.selected } else { colors.raised });
            let (thumbnail, words) = stage::with_side(row.shrink(4.0), 96.0);
            let size = stage::fitted(thumbnail, vec2(photo.size.width as f32, photo.size.height as f32)).size();
            let thumbnail = Align2::CENTER_CENTER.align_size_within_rect(size, thumbnail);
            let overlays = |view: &CanvasView| self.overlay_ui(view, own, false);
            photo.show(ui, &format!("{}, small", own.heading), thumbnail, photo.whole(), overlays);
            let anchor = words.left_center() - vec2(6.0, 0.0);
            notation::heading(ui, anchor, Align2::LEFT_BOTTOM, own.heading, LABEL_SIZE);
            notation::paint(ui, anchor, Align2::LEFT_TOP, &self.summary(own), LABEL_SIZE, colors.text);
            let response = ui.interact(row, ui.scope_id().with(index), egui::Sense::click());
            response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, own == current, own.heading));
            clicked = clicked.or(response.clicked().then_some(own));
        }
        clicked
    }

    pub fn overlay_ui(&self, view: &CanvasView, stage: Slide, is_large: bool) {
        let (insight, colors) = (self.insight, theme::colors(&view.response.ctx));
        let color = |class| theme::class_color(&insight.classes, class);
        match stage {
            IMAGE => {}
            MAPS => {
                let (frame, across) = (view.response.rect, if is_large { MOSAIC } else { 1 });
                view.painter.rect_filled(frame, 0, colors.border);
                let maps = insight.layers.get(self.choice.layer - 1).into_iter().flat_map(|layer| &layer.maps);
                for (index, map) in maps.enumerate().take(across * across) {
                    let place = stage::cell(frame.min, frame.size() / across as f32, index % across, index / across);
                    view.painter.rect_filled(place.shrink(1.0), 0, colors.panel);
                    view.painter.image(map.id(), place.shrink(1.0), widgets::WHOLE_TEXTURE, colors.accent);
                }
            }
            OUTPUT => {
                photo::dim(view, 110);
                for (cell, slot) in self.cells() {
                    let sureness = slot.objectness.clamp(0.0, 1.0);
                    let fill = Color32::from_white_alpha(14).lerp_to_gamma(theme::DARK.warning, sureness);
                    let gap = if is_large { 0.6 } else { 0.0 };
                    view.painter.rect_filled(view.rect_to_screen(cell).shrink(gap), 0, fill);
                }
                if let Some((cell, slot)) = self.pointed_cell().filter(|_| is_large) {
                    view.outline(cell, (2.0, Color32::WHITE), Line::Solid);
                    view.outline(&slot.rect, (2.0, Color32::WHITE), Line::Dashed);
                }
            }
            CANDIDATES => {
                photo::dim(view, 110);
                for candidate in self.passing(&insight.candidates).take(MOST_BOXES_DRAWN) {
                    let stroke = (1.0, color(candidate.class).gamma_multiply(0.4 + 0.6 * candidate.score as f32));
                    view.painter.rect_stroke(view.rect_to_screen(&candidate.rect), 0, stroke, egui::StrokeKind::Middle);
                }
            }
            _ => {
                for detection in self.passing(&insight.kept) {
                    view.outline(
                        &detection.rect,
                        (if is_large { 2.0 } else { 1.0 }, color(detection.class)),
                        Line::Solid,
                    );
                    if is_large {
                        let name = overlays::class_name(&insight.classes, detection.class);
                        view.tag(&detection.rect, format!("{name} {:.2}", detection.score), color(detection.class));
                    }
                }
            }
        }
    }

    pub fn formula(&self, stage: Slide) -> Vec<String> {
        let (insight, threshold) = (self.insight, self.choice.threshold);
        let (candidates, kept) = (self.passing(&insight.candidates).count(), self.passing(&insight.kept).count());
        let [slots, dropped, candidates, kept] =
            [insight.slots, candidates - kept, candidates, kept].map(widgets::count);
        let layers = match insight.layers.len() {
            0 => "the network".to_owned(),
            layers => widgets::counted(layers, "convolution"),
        };
        let network = format!("{} → {layers} → *{slots}* vectors", insight.input);
        let passed = format!("{slots} vectors → a score of {threshold:.2} or more → *{candidates}* candidates");
        match stage {
            IMAGE | MAPS => vec![network],
            OUTPUT => vec![self.vector_formula().unwrap_or(network), self.score_formula()],
            CANDIDATES => vec![passed],
            _ => vec![passed, format!("{candidates} candidates − {dropped} that NMS drops = *{kept}* kept")],
        }
    }

    /// What a cell's numbers are for.
    fn vector_formula(&self) -> Option<String> {
        let (grid, Insight { classes, landmarks, .. }) = (self.insight.grids.get(self.choice.grid)?, self.insight);
        let more = (grid.shape.channels / grid.anchors).saturating_sub(5 + classes.len());
        let mut parts = format!("5 + {} classes", classes.len());
        let places = more.min(2 * landmarks);
        if places > 0 {
            parts += &format!(" + {places} for {}", widgets::counted(*landmarks, "landmark"));
        }
        if more > places {
            parts += &format!(" + {} {}", more - places, if places > 0 { "for whether they show" } else { "more" });
        }
        Some(format!("*{}* = {} × ({parts})", grid.shape.channels, widgets::counted(grid.anchors, "vector")))
    }

    fn score_formula(&self) -> String {
        let worked_out = self.pointed_cell().and_then(|(_, slot)| {
            let (class, probability) = slot.class_probabilities.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
            let (name, sure) = (notation::plain(overlays::class_name(&self.insight.classes, class)), slot.objectness);
            Some(format!("score = p_c × P({name}) = {sure:.3} × {probability:.3} = *{:.2}*", sure * probability))
        });
        worked_out.unwrap_or("score = p_c × P(class)".to_owned())
    }
}
