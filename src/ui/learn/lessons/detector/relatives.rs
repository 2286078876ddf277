//! YOLO beside other kinds of detector, each sketched on the same car.

use egui::{Align2, Color32, Ui};

use super::insight::Insight;
use super::words::{ANCHOR_FREE, PROPOSALS, SSD};
use crate::detect::Grid;
use crate::geometry::{Point, Rect, Size};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::Slide;
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{notation, photo, stage};
use crate::ui::{theme, widgets};

const INK: Color32 = theme::DARK.warning;

struct Kind {
    /// The slide that is about it.
    slide: Option<Slide>,
    name: &'static str,
    summary: &'static str,
    sketch: fn(&CanvasView, Rect),
}

const KINDS: [Kind; 4] = [
    Kind {
        slide: None,
        name: "YOLO",
        summary: "*One stage.* Each cell adjusts its anchors, and scores them.",
        sketch: |view, object| anchors_ui(view, object.center(), 6, 1.0, INK),
    },
    Kind {
        slide: Some(PROPOSALS),
        name: "Faster R-CNN",
        summary: "*Two stages.* One proposes regions, and the other judges each.",
        sketch: proposals_ui,
    },
    Kind {
        slide: Some(SSD),
        name: "SSD",
        summary: "*One stage.* Anchors on several grids, each for objects of one size.",
        sketch: |view, object| {
            anchors_ui(view, Point::new(object.x1 + 30.0, object.y1 - 70.0), 12, 0.35, theme::DARK.good);
            anchors_ui(view, object.center(), 6, 1.0, INK);
        },
    },
    Kind {
        slide: Some(ANCHOR_FREE),
        name: "Anchor-free",
        summary: "*One stage.* Each cell says how far away the four sides are.",
        sketch: distances_ui,
    },
];

pub fn ui(ui: &Ui, area: egui::Rect, slide: Slide, street: &MovableObjects) {
    let (colors, object) = (theme::colors(ui), street.rect(0));
    let across = if stage::is_roomy(area) { 2 } else { KINDS.len() };
    let size = area.size() / egui::vec2(across as f32, (KINDS.len() / across) as f32);
    for (index, kind) in KINDS.iter().enumerate() {
        let card = stage::cell(area.min, size, index % across, index / across).shrink(2.0);
        ui.painter().rect_filled(card, 6, if kind.slide == Some(slide) { colors.selected } else { colors.raised });
        notation::heading(ui, card.shrink(6.0).left_top(), Align2::LEFT_TOP, kind.name, 16.0);
        let inside = card.shrink(6.0).with_min_y(card.top() + 32.0);
        let (picture, words) =
            if stage::is_roomy(area) { stage::beside(inside, 0.64) } else { stage::above(inside, 0.64) };
        let region = street.backdrop.around(&object, 1.3, picture.aspect_ratio().into());
        street.backdrop.show(ui, kind.name, picture, region, |view| {
            street.paint(view, 0);
            photo::dim(view, 110);
            (kind.sketch)(view, object);
        });
        notation::paint_wrapped(ui, words, kind.summary, colors.text);
    }
}

/// Draws a grid, and returns the middle of the cell at `place`.
fn grid_ui(view: &CanvasView, side: usize, place: Point) -> Point {
    let (grid, size) = (Grid::square(side, Vec::new()), Size::from(view.size));
    photo::grid_lines(view, &grid);
    let (column, row) = grid.cell_at(size, place);
    grid.cell_rect(size, column, row).center()
}

/// A grid, and a wide and a tall anchor on the cell at `place`.
fn anchors_ui(view: &CanvasView, place: Point, side: usize, scale: f64, color: Color32) {
    let middle = grid_ui(view, side, place);
    for (width, height) in [(290.0, 120.0), (90.0, 190.0)] {
        view.outline(
            &Rect::from_center_size(middle, Size::new(width * scale, height * scale)),
            (2.0, color),
            Line::Dashed,
        );
    }
    photo::dot(view, middle, color);
}

fn proposals_ui(view: &CanvasView, object: Rect) {
    // Each is a shift from the object's midpoint, and a size.
    let regions = [
        (-15.0, -8.0, 290.0, 130.0),
        (45.0, 15.0, 220.0, 110.0),
        (-95.0, -120.0, 90.0, 70.0),
        (90.0, -110.0, 70.0, 90.0),
    ];
    for (dx, dy, width, height) in regions {
        let region = Rect::from_center_size(object.center(), Size::new(width, height)).translated(dx, dy);
        view.outline(&region, (2.0, INK), Line::Dashed);
    }
}

fn distances_ui(view: &CanvasView, object: Rect) {
    let from = grid_ui(view, 12, object.center());
    view.outline(&object, (1.5, INK), Line::Dashed);
    for (x, y) in [(object.x1, from.y), (object.x2, from.y), (from.x, object.y1), (from.x, object.y2)] {
        view.path([from, Point::new(x, y)], (3.0, INK), Line::Solid);
    }
    photo::dot(view, from, INK);
}

/// The other detector, as its paper has it, and then the one in the lesson.
pub fn formula(slide: Slide, insight: &Insight) -> Vec<String> {
    let (slots, grids) = (widgets::count(insight.slots), widgets::counted(insight.grids.len(), "grid"));
    let other = match slide {
        PROPOSALS => "Faster R-CNN: the second stage runs on each of about *300* proposals",
        SSD => "SSD300: *8,732* boxes on 6 grids",
        _ => "FCOS: a box is *left, top, right, bottom*, measured from its cell",
    };
    let own = match insight.grids.first() {
        Some(grid) if slide == ANCHOR_FREE => {
            format!("this network: *{}* in each cell", widgets::counted(grid.anchors, "box"))
        }
        Some(_) => format!("this network: *{slots}* boxes on {grids}, in one pass"),
        None => format!("this network: *{slots}* boxes"),
    };
    vec![other.to_owned(), own]
}
