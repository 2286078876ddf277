use std::sync::Arc;

use egui::{Align2, Color32, Ui, vec2};
use egui_plot::{Bar, BarChart, MarkerShape, PlotPoint, Points, Text};

use crate::dataset::Origin;
use crate::detect::grid::{Layout, VectorShape};
use crate::detect::{Grid, anchors};
use crate::geometry::{Point, Rect, Size, Transform};
use crate::scenes;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::movable::MovableObjects;
use crate::ui::learn::{dragging, notation, photo, stage};
use crate::ui::{AppContext, Icon, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Anchors",
    title: "Anchor boxes",
    paragraphs: &[
        "One vector for a cell holds one object. So give each cell a vector for each of a few *anchor* shapes. An \
         object goes to the anchor that it has the highest IoU with, so two of different shapes can share a cell.",
        "*k-means* finds good shapes: it gives each labelled box to its nearest anchor, moves each anchor to the \
         middle of its boxes, and repeats.",
    ],
    hint: "Add anchors, then drag their corners or the objects · Space takes a round of k-means",
    task: "Make room for both the car and the pedestrian in the same cell.",
    question: Question {
        text: "What shape is the output for a 19×19 grid, 5 anchors and 3 classes?",
        choices: &["19×19×13", "19×19×28", "19×19×40"],
        answer: 2,
        reason: "Right: five whole vectors of eight in each cell.",
    },
    start: Start::AnyPictures(|materials| Some(Box::new(Anchors::new(materials.clone())))),
};

const STARTING_SHAPES: [Size; 5] = [
    Size::new(90.0, 170.0),
    Size::new(320.0, 130.0),
    Size::new(150.0, 60.0),
    Size::new(60.0, 60.0),
    Size::new(180.0, 180.0),
];
const ANCHOR_COLORS: [Color32; 5] =
    [theme::DARK.warning, theme::DARK.accent, theme::DARK.good, theme::DARK.bad, Color32::from_rgb(0xc0, 0x90, 0xf0)];
const MARKERS: [MarkerShape; 5] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Up, MarkerShape::Diamond, MarkerShape::Down];
/// The road, and enough above it to show the next row of cells.
const CLOSE_UP: Rect = Rect { x1: 108.0, y1: 192.0, x2: 660.0, y2: 576.0 };
const FINEST_GRID: usize = 19;
const SECONDS_PER_ROUND: f64 = 0.45;
const SHAPE: VectorShape = VectorShape { classes: 3, landmarks: 0 };
const INPUT: Size = Size::new(scenes::SIZE.width as f64, scenes::SIZE.height as f64);

struct Anchors {
    materials: Arc<Materials>,
    /// The car and the pedestrian.
    movable: MovableObjects,
    grid: Grid,
    /// Of all the labelled boxes.
    shapes: Vec<Size>,
    rounds: usize,
    /// When k-means takes its next round, while it runs.
    next_round: Option<f64>,
    /// The boxes lost on each grid size, and the anchors that this was counted for.
    losses: (Vec<usize>, Option<Vec<Size>>),
}

impl Anchors {
    fn new(materials: Arc<Materials>) -> Self {
        let mut movable = materials.street.clone();
        movable.objects.truncate(2);
        for (object, middle) in movable.objects.iter_mut().zip([Point::new(384.0, 456.0), Point::new(400.0, 464.0)]) {
            object.rect = object.rect.map(|rect| Rect::from_center_size(middle, rect.size()));
        }
        let shapes = materials.boxes.iter().flatten().map(Rect::size).collect();
        let grid = Grid::square(3, Vec::new());
        Self { materials, movable, grid, shapes, rounds: 0, next_round: None, losses: Default::default() }
    }

    fn layout(&self) -> Layout<'_> {
        Layout { input: INPUT, grids: std::slice::from_ref(&self.grid) }
    }

    fn slots(&self) -> [Origin; 2] {
        [0, 1].map(|object| self.layout().owner(&self.movable.rect(object)).unwrap_or_default())
    }

    fn take_round(&mut self) {
        let (moved, _) = anchors::step(&self.shapes, &self.grid.anchors);
        if moved == self.grid.anchors {
            self.next_round = None;
        } else {
            (self.grid.anchors, self.rounds) = (moved, self.rounds + 1);
        }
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
            view.tag(&rect, name, color);
            photo::dot(view, rect.center(), color);
        }
        for ((number, shape), color) in (1..).zip(&mut self.grid.anchors).zip(ANCHOR_COLORS) {
            view.outline(&Rect::from_center_size(cell.center(), *shape), (2.0, color), Line::Dashed);
            if dragging::shape(ui, view, &format!("anchor {number}"), cell.center(), shape, color) {
                (self.rounds, self.next_round) = (0, None);
            }
        }
    }

    /// The vectors of the car's cell, a row for each anchor.
    fn vectors_ui(&self, ui: &Ui, area: egui::Rect) {
        let (colors, rows) = (theme::colors(ui), self.grid.slots_per_cell());
        let height = ((area.height() - 22.0) / rows as f32 - 20.0).clamp(16.0, 34.0);
        let entry = vec2(area.width() / SHAPE.entries() as f32, height);
        let row_of = |anchor: usize| {
            let corner = area.min + vec2(0.0, 22.0 + anchor as f32 * (height + 20.0));
            egui::Rect::from_min_size(corner, vec2(area.width(), height))
        };
        for (index, name) in SHAPE.names().iter().enumerate() {
            let top = area.min + vec2((index as f32 + 0.5) * entry.x, 0.0);
            notation::paint(ui, top, Align2::CENTER_TOP, name, 14.0, colors.text_strong);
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
            let (row, vector) = (row_of(anchor), self.layout().target(slot, objects, &Transform::IDENTITY, SHAPE));
            for (index, &value) in vector.iter().enumerate() {
                notation::entry_ui(ui, stage::cell(row.min, entry, index, 0), value, color);
            }
            let below = row.left_bottom() + vec2(2.0, 0.0);
            notation::paint(ui, below, Align2::LEFT_TOP, &format!("*{owner}* holds {holder}"), 12.5, colors.text);
            notation::describe(ui, row, format!("{owner} holds {holder}: {}", notation::vector_text(&vector)));
        }
        if self.slots()[0] == self.slots()[1] {
            let position = row_of(self.slots()[0].anchor.into()).right_bottom();
            notation::paint(ui, position, Align2::RIGHT_TOP, "*no room for the pedestrian*", 12.5, colors.bad);
        }
    }

    fn scatter_ui(&self, ui: &mut Ui, area: egui::Rect) {
        let (colors, anchors) = (theme::colors(ui), &self.grid.anchors);
        let mut groups = vec![Vec::new(); self.grid.slots_per_cell()];
        for &shape in &self.shapes {
            groups[anchors::nearest(anchors, shape).map_or(0, |(anchor, _)| anchor)].push([shape.width, shape.height]);
        }
        let most = |side: fn(&Size) -> f64| self.shapes.iter().chain(anchors).map(side).fold(1.0, f64::max) * 1.15;
        let ends = [[0.0, 0.0], [most(|shape| shape.width), most(|shape| shape.height)]];
        stage::plot(ui, "shapes", area, ["width", "height"], ends, |plot| {
            for ((group, color), marker) in groups.into_iter().zip(ANCHOR_COLORS).zip(MARKERS) {
                let color = if anchors.is_empty() { colors.text_weak } else { color.lerp_to_gamma(colors.text, 0.15) };
                plot.points(Points::new("", group).color(color).shape(marker).radius(2.5));
            }
            for ((number, anchor), color) in (1..).zip(anchors).zip(ANCHOR_COLORS) {
                for (color, radius) in [(colors.text_strong, 10.0), (color, 8.5)] {
                    plot.points(Points::new("", vec![[anchor.width, anchor.height]]).color(color).radius(radius));
                }
                let text = egui::RichText::new(format!("{number}")).font(theme::bold(12.0));
                plot.text(Text::new("", PlotPoint::new(anchor.width, anchor.height), text).color(Color32::BLACK));
            }
        });
    }

    fn losses_ui(&self, ui: &mut Ui, area: egui::Rect) {
        let colors = theme::colors(ui);
        let bar = |(side, lost): (usize, &usize)| {
            let color = if side == self.grid.columns { colors.accent } else { colors.text_weak.gamma_multiply(0.6) };
            let percent = 100.0 * *lost as f64 / self.shapes.len().max(1) as f64;
            Bar::new(side as f64, percent).width(0.8).fill(color).stroke(egui::Stroke::NONE)
        };
        let bars = (1..).zip(&self.losses.0).map(bar).collect();
        let ends = [[0.3, 0.0], [FINEST_GRID as f64 + 0.7, 108.0]];
        stage::plot(ui, "losses", area, ["grid size S", "% lost"], ends, |plot| {
            plot.bar_chart(BarChart::new("", bars).allow_hover(false));
        });
    }
}

impl Lesson for Anchors {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        let mut count = self.grid.anchors.len();
        if widgets::slider(ui, "Anchors", &mut count, 0..=STARTING_SHAPES.len()).changed() {
            (self.grid.anchors, self.rounds, self.next_round) = (STARTING_SHAPES[..count].to_vec(), 0, None);
        }
        widgets::slider(ui, "Grid size S", &mut self.grid.columns, 1..=FINEST_GRID);
        self.grid.rows = self.grid.columns;
        let now = ui.input(|input| input.time);
        ui.add_enabled_ui(count > 0, |ui| {
            ui.horizontal(|ui| {
                let (icon, name) =
                    if self.next_round.is_some() { (Icon::Pause, "Pause") } else { (Icon::Play, "Run k-means") };
                if widgets::primary_button(ui, widgets::icon_text(icon, name)).clicked() {
                    self.next_round = self.next_round.xor(Some(now));
                }
                if ui.button("One round").clicked() {
                    self.take_round();
                }
            })
        });
        if self.next_round.is_some_and(|due| now >= due) {
            self.next_round = Some(now + SECONDS_PER_ROUND);
            self.take_round();
        }
        if let Some(due) = self.next_round {
            ui.request_repaint_after_secs((due - now) as f32);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (top, bottom) = stage::above(area, 0.62);
        let (left, right) = stage::beside(top, 0.52);
        let backdrop = self.movable.backdrop.clone();
        backdrop.show(ui, "picture", left, CLOSE_UP, |view| self.picture_ui(ui, view));
        let (side, depth) = (self.grid.columns, self.grid.slots_per_cell() * SHAPE.entries());
        let right = stage::captioned(ui, right, &format!("The car's cell in the {side}×{side}×{depth} output"));
        self.vectors_ui(ui, right);

        self.count_losses();
        let (left, right) = stage::beside(bottom, 0.52);
        let caption = format!("The shapes of {} labelled boxes", widgets::count(self.shapes.len()));
        self.scatter_ui(ui, stage::captioned(ui, left, &caption));
        self.losses_ui(ui, stage::captioned(ui, right, "How many of them collide"));
    }

    fn formula(&self) -> Vec<String> {
        let (side, slots) = (self.grid.columns, self.grid.slots_per_cell());
        let lost = self.losses.0.get(side - 1).copied().unwrap_or(0);
        let (shape, boxes) = (format!("{side}×{side}×{}", slots * 8), self.shapes.len());
        let output =
            format!("output = {side} × {side} × ({slots} × 8) = *{shape}*, which loses *{lost}* of {boxes} boxes");
        if self.grid.anchors.is_empty() {
            return vec!["without anchors, a cell holds *one* object".to_owned(), output];
        }
        let ious = [0, 1].map(|object| {
            let best = usize::from(self.slots()[object].anchor);
            let ious = self.grid.anchor_ious(self.movable.rect(object).size()).enumerate();
            let ious: Vec<_> = ious
                .map(|(anchor, iou)| if anchor == best { format!("*{iou:.2}*") } else { format!("{iou:.2}") })
                .collect();
            format!("{} {}", self.movable.name(object), ious.join(", "))
        });
        let (mean, rounds) =
            (anchors::mean_iou(&self.shapes, &self.grid.anchors), widgets::counted(self.rounds, "round"));
        vec![
            format!("IoU with each anchor:   {}", ious.join("     ")),
            format!("mean IoU with the nearest anchor = *{mean:.3}* after {rounds}"),
            output,
        ]
    }

    fn is_task_done(&self) -> bool {
        let [car, pedestrian] = self.slots();
        (car.column, car.row) == (pedestrian.column, pedestrian.row) && car.anchor != pedestrian.anchor
    }

    fn step(&mut self) {
        self.take_round();
    }
}
