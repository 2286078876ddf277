use egui::{Align2, Color32, Ui, Vec2, vec2};

use crate::dataset::Origin;
use crate::detect::Grid;
use crate::detect::grid::{Collision, Layout, TargetVector, VectorShape};
use crate::geometry::{Rect, Size, Transform};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{dragging, notation, photo, stage};
use crate::ui::{AppContext, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Grid",
    title: "The grid",
    paragraphs: &[
        "Lay an S×S grid over the picture and give every cell the label vector of lesson 1. An object belongs to \
         the one cell that holds its *midpoint*, however many others it covers.",
        "The numbers are now fractions of that cell: the midpoint stays between 0 and 1, but a size may pass 1. \
         Where p_c is 0, the rest of the vector does not count.",
    ],
    hint: "Drag an object · Click a cell to read its vector",
    task: "Drag two objects into one cell, and see one of them lost.",
    question: Question {
        text: "What shape is the output for a 19×19 grid and 3 classes?",
        choices: &["19×19×3", "19×19×7", "19×19×8"],
        answer: 2,
        reason: "Right: presence, four for the box and three for the classes, in each cell.",
    },
    start: Start::OnePicture(|movable| {
        let grid = Grid::square(3, Vec::new());
        Box::new(GridLesson { movable, grid, focus: Focus::Object(0), has_dragged: false })
    }),
};

struct GridLesson {
    movable: MovableObjects,
    grid: Grid,
    focus: Focus,
    has_dragged: bool,
}

/// Whose vector is shown.
#[derive(Clone, Copy)]
enum Focus {
    Object(usize),
    /// The cell at a point of the picture, so that the choice outlasts a change of S.
    Place(crate::geometry::Point),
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

    /// The output tensor, as one S×S slice for each entry of the vector.
    fn tensor_ui(&self, ui: &Ui, area: egui::Rect) {
        let (colors, names, side) = (theme::colors(ui), self.shape().names(), self.grid.columns);
        let pitch = area.width() / names.len() as f32;
        let cell = Vec2::splat((pitch - 8.0).min(area.height() - 20.0) / side as f32);
        let corner = |entry: usize| area.min + vec2(entry as f32 * pitch, 0.0);
        for (entry, name) in names.iter().enumerate() {
            let slice = egui::Rect::from_min_size(corner(entry), cell * side as f32);
            notation::paint(ui, slice.center_bottom(), Align2::CENTER_TOP, name, 14.0, colors.text);
            if side > 3 {
                ui.painter().rect_filled(slice, 2, colors.control);
            }
        }
        let focus = self.slot();
        for (row, column) in (0..side as u16).flat_map(|row| (0..side as u16).map(move |column| (row, column))) {
            let slot = Origin { row, column, ..Origin::default() };
            let holder = self.holder(slot);
            for (entry, value) in self.vector(slot).into_iter().enumerate() {
                let place = stage::cell(corner(entry), cell, column.into(), row.into());
                if side <= 3 {
                    notation::entry_ui(ui, place, value, self.color(holder));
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
}

impl Lesson for GridLesson {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        widgets::slider(ui, "Grid size S", &mut self.grid.columns, 1..=19);
        self.grid.rows = self.grid.columns;
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (top, bottom) = stage::above(area, 0.73);
        let (left, right) = stage::beside(top, 0.62);
        let backdrop = self.movable.backdrop.clone();
        backdrop.show(ui, "picture", left, backdrop.whole(), |view| self.picture_ui(ui, view));

        let (slot, shape, side) = (self.slot(), self.shape(), self.grid.columns);
        let right = stage::captioned(ui, right, &format!("y for row {}, column {}", slot.row + 1, slot.column + 1));
        let meanings = notation::meanings(&self.movable.classes);
        notation::vector_ui(ui, right, &shape.names(), &self.vector(slot), &meanings, self.color(self.holder(slot)));
        let caption = format!("The {side}×{side}×{} tensor, slice by slice", shape.entries());
        self.tensor_ui(ui, stage::captioned(ui, bottom, &caption));
    }

    fn formula(&self) -> Vec<String> {
        let (slot, side, entries) = (self.slot(), self.grid.columns, self.shape().entries());
        let total = widgets::count(side * side * entries);
        let tensor = format!("output = {side} × {side} × (5 + {} classes) = *{total}* numbers", self.shape().classes);
        let Some(object) = self.holder(slot) else {
            return vec!["no midpoint is in this cell, so p_c = *0*".to_owned(), tensor];
        };
        let (rect, cell): (Rect, Rect) = (self.movable.rect(object), self.layout().cell_rect(slot));
        let [b_x, b_y, b_h, b_w] = [1, 2, 3, 4].map(|entry| notation::entry(self.vector(slot)[entry]));
        let [x, left, width, across] = [rect.center().x, cell.x1, rect.width(), cell.width()].map(notation::pixels);
        let [y, top, height, down] = [rect.center().y, cell.y1, rect.height(), cell.height()].map(notation::pixels);
        vec![
            format!("b_x = ({x} − {left}) / {across} = *{b_x}*      b_y = ({y} − {top}) / {down} = *{b_y}*"),
            format!("b_h = {height} / {down} = *{b_h}*      b_w = {width} / {across} = *{b_w}*"),
            tensor,
        ]
    }

    fn is_task_done(&self) -> bool {
        self.has_dragged && !self.collisions().is_empty()
    }
}
