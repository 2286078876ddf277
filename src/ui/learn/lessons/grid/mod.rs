pub mod words;

use egui::{Align2, Color32, Ui, vec2};

use crate::dataset::{Object, Origin};
use crate::detect::Grid;
use crate::detect::grid::{Collision, Layout, TargetVector, VectorShape};
use crate::geometry::{Point, Rect, Size, Transform};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{controls, dragging, notation, photo, stage, vector};
use crate::ui::{AppContext, theme, widgets};
use words::{CELLS, COLLISION, EXERCISES, FRACTIONS, TENSOR};

/// The textbook's grids. Up to the first, the tensor's slices have room for their numbers.
const COARSE: usize = 3;
const FINE: usize = 19;
const OBJECTS_VISITED: usize = 3;

struct GridLesson {
    movable: MovableObjects,
    /// Before any was moved.
    objects: Vec<Object>,
    grid: Grid,
    focus: Focus,
    has_dragged: bool,
}

fn start(movable: MovableObjects) -> Box<dyn Lesson> {
    let (objects, grid) = (movable.objects.clone(), Grid::square(COARSE, Vec::new()));
    Box::new(GridLesson { movable, objects, grid, focus: Focus::Object(0), has_dragged: false })
}

/// Whose vector is shown.
#[derive(Clone, Copy)]
enum Focus {
    Object(usize),
    /// The cell at a point of the picture, so that the choice outlasts a change of S.
    Place(Point),
}

impl GridLesson {
    fn size(&self) -> Size {
        self.movable.backdrop.size.into()
    }

    fn layout(&self) -> Layout<'_> {
        Layout { input: self.size(), grids: std::slice::from_ref(&self.grid) }
    }

    fn shape(&self) -> VectorShape {
        VectorShape { classes: self.movable.classes.len(), landmarks: 0 }
    }

    fn slot(&self) -> Origin {
        let place = match self.focus {
            Focus::Object(object) => self.movable.rect(object).center(),
            Focus::Place(place) => place,
        };
        let (column, row) = self.grid.cell_at(self.size(), place);
        Origin { column: column as u16, row: row as u16, ..Origin::default() }
    }

    fn holder(&self, slot: Origin) -> Option<usize> {
        self.layout().holder(slot, &self.movable.objects, &Transform::IDENTITY)
    }

    fn vector(&self, slot: Origin) -> TargetVector {
        self.layout().target(slot, &self.movable.objects, &Transform::IDENTITY, self.shape())
    }

    fn collisions(&self) -> Vec<Collision> {
        self.layout().collisions((0..self.movable.objects.len()).map(|object| self.movable.rect(object)))
    }

    fn color(&self, object: Option<usize>) -> Color32 {
        object.map_or(Color32::GRAY, |object| {
            theme::class_color(&self.movable.classes, self.movable.objects[object].class)
        })
    }

    fn picture_ui(&mut self, ui: &Ui, view: &CanvasView) {
        if let Some(place) = view.pointer().filter(|_| view.response.clicked()) {
            self.focus = Focus::Place(place);
        }
        photo::dim(view, 70);
        let objects = 0..self.movable.objects.len();
        for object in objects.clone() {
            if dragging::object(ui, view, &self.movable.name(object), &mut self.movable.objects[object]) {
                (self.focus, self.has_dragged) = (Focus::Object(object), true);
            }
        }
        for slot in objects.clone().filter_map(|object| self.layout().owner(&self.movable.rect(object))) {
            view.fill(&self.layout().cell_rect(slot), self.color(self.holder(slot)).gamma_multiply(0.35));
        }
        for object in objects.clone() {
            self.movable.paint(view, object);
        }
        photo::grid_lines(view, &self.grid);
        view.outline(&self.layout().cell_rect(self.slot()), (4.0, Color32::WHITE), Line::Solid);
        let collisions = self.collisions();
        for object in objects {
            let (rect, name, color) = (self.movable.rect(object), self.movable.name(object), self.color(Some(object)));
            let is_lost = collisions.iter().any(|collision| collision.lost == object);
            view.outline(&rect, (2.0, color), if is_lost { Line::Dotted } else { Line::Solid });
            let (tag, fill) = if is_lost { (format!("{name}: lost"), theme::DARK.bad) } else { (name, color) };
            view.tag(&rect, tag, fill);
            photo::dot(view, rect.center(), color);
        }
    }

    /// The output tensor, as one S×S slice for each entry of the vector, in so many rows of slices.
    fn tensor_ui(&self, ui: &Ui, area: egui::Rect, rows: usize) {
        let (colors, names, side) = (theme::colors(ui), self.shape().names(), self.grid.columns);
        let area = stage::captioned(ui, area, &format!("The {side}×{side}×{} tensor, slice by slice", names.len()));
        let across = names.len().div_ceil(rows);
        let width = area.width() / across as f32;
        let pitch = vec2(width, (area.height() / rows as f32).min(width + 18.0));
        let cell = (pitch - vec2(6.0, 24.0)) / side as f32;
        let corner = |entry: usize| stage::cell(area.min, pitch, entry % across, entry / across).min;
        for (entry, name) in names.iter().enumerate() {
            let slice = egui::Rect::from_min_size(corner(entry), cell * side as f32);
            notation::paint(ui, slice.center_bottom(), Align2::CENTER_TOP, name, 16.0, colors.text_strong);
            if side > COARSE {
                ui.painter().rect_filled(slice, 2, colors.control);
            }
        }
        let focus = self.slot();
        for (row, column) in (0..side as u16).flat_map(|row| (0..side as u16).map(move |column| (row, column))) {
            let slot = Origin { row, column, ..Origin::default() };
            let holder = self.holder(slot);
            for (entry, value) in self.vector(slot).into_iter().enumerate() {
                let place = stage::cell(corner(entry), cell, column.into(), row.into());
                if side <= COARSE {
                    vector::entry_ui(ui, place, value, self.color(holder));
                } else if let Some(value) = value.filter(|_| holder.is_some()) {
                    let fill = self.color(holder).gamma_multiply(0.2 + 0.8 * value.min(1.0) as f32);
                    ui.painter().rect_filled(place, 0, fill);
                }
                if slot == focus {
                    ui.painter().rect_stroke(place, 2, (1.5, colors.text_strong), egui::StrokeKind::Middle);
                }
            }
        }
    }

    fn vector_ui(&self, ui: &Ui, area: egui::Rect) {
        let (slot, meanings) = (self.slot(), vector::meanings(&self.movable.classes));
        let area = stage::captioned(ui, area, &format!("y for row {}, column {}", slot.row + 1, slot.column + 1));
        vector::ui(ui, area, &self.shape().names(), &self.vector(slot), &meanings, self.color(self.holder(slot)));
    }

    fn fractions_formula(&self, object: usize) -> Vec<String> {
        let slot = self.slot();
        let (rect, cell): (Rect, Rect) = (self.movable.rect(object), self.layout().cell_rect(slot));
        let [b_x, b_y, b_h, b_w] = [1, 2, 3, 4].map(|entry| vector::entry(self.vector(slot)[entry]));
        let [x, left, width, across] = [rect.center().x, cell.x1, rect.width(), cell.width()].map(notation::pixels);
        let [y, top, height, down] = [rect.center().y, cell.y1, rect.height(), cell.height()].map(notation::pixels);
        vec![
            format!("b_x = ({x} − {left}) / {across} = *{b_x}*      b_y = ({y} − {top}) / {down} = *{b_y}*"),
            format!("b_h = {height} / {down} = *{b_h}*      b_w = {width} / {across} = *{b_w}*"),
        ]
    }
}

impl Lesson for GridLesson {
    fn enter(&mut self, slide: Slide) {
        (self.movable.objects, self.grid) = (self.objects.clone(), Grid::square(COARSE, Vec::new()));
        (self.focus, self.has_dragged) = (Focus::Object(0), false);
        let middle = self.layout().cell_rect(self.slot()).center();
        if let Some(second) = self.movable.objects.get_mut(1).filter(|_| slide == COLLISION) {
            second.rect = second.rect.map(|rect| Rect::from_center_size(middle, rect.size()));
        }
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match slide {
            CELLS => {
                // After the objects comes the top left cell, which is usually empty.
                let objects = self.objects.len().min(OBJECTS_VISITED);
                let mut visited = if let Focus::Object(object) = self.focus { object } else { objects };
                let has_moved = direction.advance(&mut visited, 0..=objects);
                self.focus =
                    if visited == objects { Focus::Place(Point::new(0.0, 0.0)) } else { Focus::Object(visited) };
                has_moved
            }
            TENSOR | COLLISION => {
                let has_moved = direction.advance(&mut self.grid.columns, [COARSE, FINE]);
                self.grid.rows = self.grid.columns;
                has_moved
            }
            _ => false,
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, _slide: Slide, _app: &AppContext) {
        controls::slider(ui, "Grid size S", &mut self.grid.columns, 1..=FINE);
        self.grid.rows = self.grid.columns;
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, _app: &AppContext) {
        let (top, bottom) = stage::above(area, if stage::is_roomy(area) && slide != TENSOR { 0.74 } else { 1.0 });
        let is_wide = slide == TENSOR && !stage::is_roomy(area);
        let (left, right) = stage::with_side(top, if is_wide { 500.0 } else { area.width() * 0.37 });
        let backdrop = self.movable.backdrop.clone();
        backdrop.show(ui, "picture", left, backdrop.whole(), |view| self.picture_ui(ui, view));
        if slide == TENSOR {
            return self.tensor_ui(ui, right, if is_wide { 2 } else { 4 });
        }
        self.vector_ui(ui, right);
        if stage::is_roomy(area) {
            self.tensor_ui(ui, bottom, 1);
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let (side, VectorShape { classes, .. }) = (self.grid.columns, self.shape());
        let total = widgets::count(side * side * self.shape().entries());
        let tensor = format!("output = {side} × {side} × (5 + {classes} classes) = *{total}* numbers");
        let name = |object| notation::plain(&self.movable.name(object));
        let line = match (slide, self.holder(self.slot()), self.collisions().first()) {
            (TENSOR, ..) => return vec![tensor],
            (COLLISION | EXERCISES, _, Some(collision)) => {
                format!(
                    "{} and {} share a cell, so *{} is lost*",
                    name(collision.kept),
                    name(collision.lost),
                    name(collision.lost)
                )
            }
            (COLLISION | EXERCISES, _, None) => "each object has a cell of its own, and *none is lost*".to_owned(),
            (FRACTIONS, Some(object), _) => return self.fractions_formula(object),
            (_, Some(object), _) => format!("this cell holds a midpoint ({}), so p_c = *1*", name(object)),
            (_, None, _) => "no midpoint is in this cell, so p_c = *0*".to_owned(),
        };
        vec![line, tensor]
    }

    fn is_task_done(&self) -> bool {
        self.has_dragged && !self.collisions().is_empty()
    }
}
