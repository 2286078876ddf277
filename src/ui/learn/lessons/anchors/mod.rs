mod plots;
pub mod words;

use std::sync::Arc;

use egui::{Align2, Color32, Ui, vec2};

use crate::dataset::Origin;
use crate::detect::grid::{Layout, VectorShape};
use crate::detect::{Grid, anchors};
use crate::geometry::{Point, Rect, Size, Transform};
use crate::scenes;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::notation::LABEL_SIZE;
use crate::ui::learn::{controls, dragging, notation, photo, stage, vector};
use crate::ui::{AppContext, theme, widgets};
use words::{COLLISIONS, K_MEANS, PROBLEM, SHAPES};

const STARTING_SHAPES: [Size; 5] = [
    Size::new(90.0, 170.0),
    Size::new(320.0, 130.0),
    Size::new(150.0, 60.0),
    Size::new(60.0, 60.0),
    Size::new(180.0, 180.0),
];
const ANCHOR_COLORS: [Color32; 5] =
    [theme::DARK.warning, theme::DARK.accent, theme::DARK.good, theme::DARK.bad, Color32::from_rgb(0xc0, 0x90, 0xf0)];
/// What the close-up must show: the car's cell, and the anchors around its middle.
const SUBJECT: Rect = Rect { x1: 184.0, y1: 384.0, x2: 584.0, y2: 576.0 };
const MIDPOINTS: [Point; 2] = [Point::new(384.0, 456.0), Point::new(400.0, 464.0)];
const VECTORS_WIDTH: f32 = 340.0;
const FINEST_GRID: usize = 19;
/// After so many rounds of k-means, the next step takes all the rest.
const SINGLE_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 100;
const SHAPE: VectorShape = VectorShape { classes: 3, landmarks: 0 };
const INPUT: Size = Size::new(scenes::SIZE.width as f64, scenes::SIZE.height as f64);

struct Anchors {
    materials: Arc<Materials>,
    /// The car and the pedestrian.
    movable: MovableObjects,
    grid: Grid,
    /// Of all the labelled boxes.
    shapes: Vec<Size>,
    /// The anchors before each round of k-means that has been taken.
    rounds: Vec<Vec<Size>>,
    /// The boxes lost on each grid size, and the anchors that this was counted for.
    losses: (Vec<usize>, Option<Vec<Size>>),
}

fn start(materials: &Arc<Materials>) -> Option<Box<dyn Lesson>> {
    let (materials, mut movable) = (materials.clone(), materials.street.clone());
    movable.objects.truncate(MIDPOINTS.len());
    let (shapes, grid) = (materials.boxes.iter().flatten().map(Rect::size).collect(), Grid::square(3, Vec::new()));
    Some(Box::new(Anchors { materials, movable, grid, shapes, rounds: Vec::new(), losses: Default::default() }))
}

impl Anchors {
    fn layout(&self) -> Layout<'_> {
        Layout { input: INPUT, grids: std::slice::from_ref(&self.grid) }
    }

    fn slots(&self) -> [Origin; 2] {
        [0, 1].map(|object| self.layout().owner(&self.movable.rect(object)).unwrap_or_default())
    }

    fn start_with(&mut self, anchors: usize) {
        (self.grid.anchors, self.rounds) = (STARTING_SHAPES[..anchors].to_vec(), Vec::new());
    }

    /// Takes a round of k-means, unless it would move nothing.
    fn take_round(&mut self) -> bool {
        let (moved, _) = anchors::step(&self.shapes, &self.grid.anchors);
        let is_due = moved != self.grid.anchors && self.rounds.len() < MOST_ROUNDS;
        if is_due {
            self.rounds.push(std::mem::replace(&mut self.grid.anchors, moved));
        }
        is_due
    }

    fn step_k_means(&mut self, direction: Direction) -> bool {
        let before = self.rounds.len();
        match direction {
            Direction::On => while self.take_round() && before >= SINGLE_ROUNDS {},
            Direction::Back => {
                if let Some(earlier) = self.rounds.drain(before.saturating_sub(1).min(SINGLE_ROUNDS)..).next() {
                    self.grid.anchors = earlier;
                }
            }
        }
        self.rounds.len() != before
    }

    fn count_losses(&mut self) {
        if self.losses.1.as_ref() != Some(&self.grid.anchors) {
            let lost = |side| {
                let layout = Layout { input: INPUT, grids: &[Grid::square(side, self.grid.anchors.clone())] };
                self.materials.boxes.iter().map(|rects| layout.collisions(rects.iter().copied()).len()).sum()
            };
            self.losses = ((1..=FINEST_GRID).map(lost).collect(), Some(self.grid.anchors.clone()));
        }
    }

    fn picture_ui(&mut self, ui: &Ui, view: &CanvasView) {
        photo::dim(view, 70);
        for object in 0..2 {
            dragging::object(ui, view, &self.movable.name(object), &mut self.movable.objects[object]);
            self.movable.paint(view, object);
        }
        photo::grid_lines(view, &self.grid);
        let slots = self.slots();
        let cell = self.layout().cell_rect(slots[0]);
        view.outline(&cell, (3.0, Color32::WHITE), Line::Solid);
        for object in [1, 0] {
            let (rect, name) = (self.movable.rect(object), self.movable.name(object));
            let (name, color) = match slots[object].anchor {
                _ if object == 1 && slots[0] == slots[1] => (format!("{name}: lost"), theme::DARK.bad),
                _ if self.grid.anchors.is_empty() => (name, Color32::WHITE),
                anchor => (format!("{name} → {}", anchor + 1), ANCHOR_COLORS[usize::from(anchor)]),
            };
            view.outline(&rect, (1.5, color), Line::Solid);
            notation::describe(ui, view.rect_to_screen(&rect), name.clone());
            view.tag(&rect, name, color);
            photo::dot(view, rect.center(), color);
        }
        for ((number, shape), color) in (1..).zip(&mut self.grid.anchors).zip(ANCHOR_COLORS) {
            view.outline(&Rect::from_center_size(cell.center(), *shape), (2.0, color), Line::Dashed);
            if dragging::shape(ui, view, &format!("anchor {number}"), cell.center(), shape, color) {
                self.rounds.clear();
            }
        }
    }

    /// The vectors of the car's cell, a row for each anchor.
    fn vectors_ui(&self, ui: &Ui, area: egui::Rect) {
        let (colors, rows, side) = (theme::colors(ui), self.grid.slots_per_cell(), self.grid.columns);
        let area = stage::captioned(
            ui,
            area,
            &format!("The car's cell in the {side}×{side}×{} output", rows * SHAPE.entries()),
        );
        let height = ((area.height() - 22.0) / rows as f32 - 22.0).clamp(16.0, 40.0);
        let entry = vec2(area.width() / SHAPE.entries() as f32, height);
        let row_of = |anchor: usize| {
            let corner = area.min + vec2(0.0, 22.0 + anchor as f32 * (height + 22.0));
            egui::Rect::from_min_size(corner, vec2(area.width(), height))
        };
        for (index, name) in SHAPE.names().iter().enumerate() {
            let top = area.min + vec2((index as f32 + 0.5) * entry.x, 0.0);
            notation::paint(ui, top, Align2::CENTER_TOP, name, 16.0, colors.text_strong);
        }
        for (anchor, color) in ANCHOR_COLORS.into_iter().enumerate().take(rows) {
            let (slot, objects) = (Origin { anchor: anchor as u8, ..self.slots()[0] }, &self.movable.objects);
            let holder = self.layout().holder(slot, objects, &Transform::IDENTITY);
            let holder = holder.map_or("nothing".to_owned(), |object| format!("the {}", self.movable.name(object)));
            let (owner, color) = if self.grid.anchors.is_empty() {
                ("The cell".to_owned(), Color32::GRAY)
            } else {
                (format!("Anchor {}", anchor + 1), color)
            };
            let (row, values) = (row_of(anchor), self.layout().target(slot, objects, &Transform::IDENTITY, SHAPE));
            for (index, &value) in values.iter().enumerate() {
                vector::entry_ui(ui, stage::cell(row.min, entry, index, 0), value, color);
            }
            let below = row.left_bottom() + vec2(2.0, 0.0);
            notation::paint(ui, below, Align2::LEFT_TOP, &format!("*{owner}* holds {holder}"), LABEL_SIZE, colors.text);
            notation::describe(ui, row, format!("{owner} holds {holder}: {}", vector::text(&values)));
        }
        if self.slots()[0] == self.slots()[1] {
            let position = row_of(self.slots()[0].anchor.into()).right_bottom();
            notation::paint(ui, position, Align2::RIGHT_TOP, "*the pedestrian is lost*", LABEL_SIZE, colors.bad);
        }
    }

    fn ious_formula(&self) -> String {
        let ious = [0, 1].map(|object| {
            let best = usize::from(self.slots()[object].anchor);
            let ious = self.grid.anchor_ious(self.movable.rect(object).size()).enumerate();
            let ious: Vec<_> = ious
                .map(|(anchor, iou)| if anchor == best { format!("*{iou:.2}*") } else { format!("{iou:.2}") })
                .collect();
            format!("{} {}", self.movable.name(object), ious.join(", "))
        });
        format!("IoU:   {}", ious.join("     "))
    }
}

impl Lesson for Anchors {
    fn enter(&mut self, slide: Slide) {
        for (object, middle) in self.movable.objects.iter_mut().zip(MIDPOINTS) {
            object.rect = object.rect.map(|rect| Rect::from_center_size(middle, rect.size()));
        }
        self.grid = Grid::square(3, Vec::new());
        self.start_with(match slide {
            SHAPES => 2,
            // Three go by size alone, which leaves none for a tall object as large as this one.
            K_MEANS | COLLISIONS => 4,
            _ => 0,
        });
        while slide == COLLISIONS && self.take_round() {}
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match slide {
            K_MEANS => self.step_k_means(direction),
            COLLISIONS => {
                let has_moved = direction.advance(&mut self.grid.columns, [3, 7, FINEST_GRID]);
                self.grid.rows = self.grid.columns;
                has_moved
            }
            _ => false,
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        let (mut count, least) = (self.grid.anchors.len(), usize::from(slide == K_MEANS));
        if slide != PROBLEM && controls::slider(ui, "Anchors", &mut count, least..=STARTING_SHAPES.len()) {
            self.start_with(count);
            while slide == COLLISIONS && count > 0 && self.take_round() {}
        }
        if slide != K_MEANS {
            controls::slider(ui, "Grid size S", &mut self.grid.columns, 1..=FINEST_GRID);
            self.grid.rows = self.grid.columns;
        } else if ui.button("One round").clicked() {
            self.take_round();
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, _app: &AppContext) {
        let (left, right) = match slide {
            K_MEANS | COLLISIONS => stage::beside(area, 0.44),
            _ => stage::with_side(area, VECTORS_WIDTH),
        };
        let backdrop = self.movable.backdrop.clone();
        let close_up = backdrop.around(&SUBJECT, 1.0, left.aspect_ratio().into());
        backdrop.show(ui, "picture", left, close_up, |view| self.picture_ui(ui, view));
        match slide {
            K_MEANS => plots::shapes_ui(ui, right, &self.shapes, &self.grid.anchors),
            COLLISIONS => {
                self.count_losses();
                plots::losses_ui(ui, right, &self.losses.0, self.shapes.len(), self.grid.columns);
            }
            _ => self.vectors_ui(ui, right),
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let (side, slots, entries) = (self.grid.columns, self.grid.slots_per_cell(), SHAPE.entries());
        let output = format!("output = {side} × {side} × ({slots} × {entries}) = *{side}×{side}×{}*", slots * entries);
        match slide {
            K_MEANS => {
                let sizes = self.grid.anchors.iter().map(plots::percent).map(|[x, y]| format!("{x:.0}×{y:.0}"));
                let mean = anchors::mean_iou(&self.shapes, &self.grid.anchors);
                let rounds = widgets::counted(self.rounds.len(), "round");
                vec![
                    format!("anchors, in % of the picture: {}", Vec::from_iter(sizes).join(", ")),
                    format!("mean IoU with the nearest anchor = *{mean:.3}* after {rounds}"),
                ]
            }
            COLLISIONS => {
                let [lost, boxes] = [self.losses.0[side - 1], self.shapes.len()].map(widgets::count);
                vec![output, format!("which loses *{lost}* of {boxes} boxes")]
            }
            _ if self.grid.anchors.is_empty() => vec!["without anchors, a cell holds *one* object".to_owned(), output],
            _ => vec![self.ious_formula(), output],
        }
    }

    fn is_task_done(&self) -> bool {
        let [car, pedestrian] = self.slots();
        (car.column, car.row) == (pedestrian.column, pedestrian.row) && car.anchor != pedestrian.anchor
    }
}
