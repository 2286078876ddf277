mod race;
pub mod words;

use std::sync::Arc;

use egui::{Align2, Color32, Rect, Role, Sense, StrokeKind, TextureHandle, Ui, Vec2, WidgetInfo, pos2, vec2};

use crate::geometry::{self, PixelSize, Size};
use crate::imaging::{self, Resampling};
use crate::nn::Shape;
use crate::scenes::{self, MOTORCYCLE};
use crate::train::classifier::{self, BACKGROUND, Classifier, Probabilities, STRIDE, WINDOW};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::notation::LABEL_SIZE;
use crate::ui::learn::{controls, notation, stage};
use crate::ui::{AppContext, theme, widgets};
use crate::workspace::{Derived, Pool};
use race::{Race, windows_of};
use words::{DENSE, LARGER, SAME, SHARED};

const ANSWERS_HEIGHT: f32 = 100.0;
/// For the input and each layer: how many places across one window covers, and how far apart windows are.
const FOOTPRINTS: [(usize, usize); 6] = [(14, 2), (10, 2), (5, 1), (1, 1), (1, 1), (1, 1)];

struct Convolution {
    materials: Arc<Materials>,
    /// The picture and the box that the input is cut around. The box fills one window.
    subject: (usize, geometry::Rect),
    side: u32,
    /// The column and row of the output that is looked at.
    cell: (u32, u32),
    pass: Option<Pass>,
    /// By how often it has been asked for again.
    race: Derived<usize, Race>,
    reruns: usize,
}

/// Every window of the input, both ways.
struct Pass {
    side: u32,
    input: TextureHandle,
    dense: Vec<Probabilities>,
    convolved: Vec<Probabilities>,
}

fn start(materials: &Arc<Materials>) -> Box<dyn Lesson> {
    // The largest and best lit motorcycle that the classifier knows for one.
    let motorcycles = materials.pictures.iter().enumerate().flat_map(|(index, picture)| {
        let is_known = |rect: &geometry::Rect| {
            Classifier::builtin().classify_densely(&classifier::crop(&picture.photo.pixels, rect))[MOTORCYCLE] > 0.9
        };
        let rects = picture.objects.iter().filter(|object| object.class == MOTORCYCLE).filter_map(|object| object.rect);
        rects.filter(is_known).map(move |rect| (index, rect))
    });
    let clarity = |(picture, rect): &(usize, geometry::Rect)| {
        let crop = classifier::crop(&materials.pictures[*picture].photo.pixels, rect);
        crop.iter().map(|&level| f64::from(level)).sum::<f64>() * rect.height().sqrt()
    };
    let subject = motorcycles.max_by(|a, b| clarity(a).total_cmp(&clarity(b)));
    let (subject, materials) = (subject.unwrap_or((0, materials.pictures[0].photo.whole())), materials.clone());
    Box::new(Convolution {
        materials,
        subject,
        side: WINDOW,
        cell: (0, 0),
        pass: None,
        race: Derived::default(),
        reruns: 0,
    })
}

impl Convolution {
    fn outputs_across(&self) -> u32 {
        (self.side - WINDOW) / STRIDE + 1
    }

    fn run(&self, ctx: &egui::Context) -> Pass {
        let (picture, subject) = (&self.materials.pictures[self.subject.0], self.subject.1);
        let growth = f64::from(self.side) / f64::from(WINDOW);
        let size = Size::new(subject.width() * growth, subject.height() * growth);
        let region = geometry::Rect::from_center_size(subject.center(), size);
        let size = PixelSize::new(self.side, self.side);
        let input = imaging::resize_region(&picture.photo.pixels, &region, size, Resampling::Smooth);
        Pass {
            side: self.side,
            dense: windows_of(&input).iter().map(|window| Classifier::builtin().classify_densely(window)).collect(),
            convolved: Classifier::builtin().slide(&input),
            input: widgets::upload(ctx, &input, egui::TextureOptions::NEAREST),
        }
    }

    /// One way through the network, from left to right. Returns where its input and output are.
    fn layers_ui(&self, ui: &Ui, area: Rect, is_dense: bool) -> [Rect; 2] {
        let colors = theme::colors(ui);
        let side = if is_dense { WINDOW } else { self.side };
        let shapes = Classifier::builtin().shapes(PixelSize::new(side, side));
        let last = if is_dense { ["dense"; 3] } else { ["5×5 filters", "1×1 filters", "1×1 filters"] };
        let names = [["input", "5×5 filters", "pooling"], last].concat();
        let (pitch, middle) = (area.width() / shapes.len() as f32, area.center().y - 19.0);
        let largest = (pitch - 18.0).min(area.height() - 44.0).max(8.0);
        let mut places: Vec<Rect> = Vec::new();
        for (layer, shape) in shapes.iter().enumerate() {
            let is_flat = is_dense && shape.pixels() == 1;
            let size = match layer {
                _ if is_flat => vec2(12.0, if shape.channels > 4 { largest } else { largest / 2.0 }),
                0..=2 => Vec2::splat(largest * shape.width as f32 / self.side as f32),
                3 | 4 => Vec2::splat(largest * 0.45),
                _ => Vec2::splat(largest * 0.85),
            };
            let place = Rect::from_center_size(pos2(area.left() + (layer as f32 + 0.5) * pitch, middle), size);
            if let Some(before) = places.last() {
                let gap = place.left() - before.right() - 6.0;
                let length = (gap - 12.0).clamp(4.0, 30.0);
                let tail = pos2(place.left() - (gap + length) / 2.0, middle);
                ui.painter().arrow(tail, vec2(length, 0.0), (1.5, colors.text_weak));
            }
            if layer > 0 {
                self.block_ui(ui, place, *shape, if is_dense { None } else { Some(FOOTPRINTS[layer]) });
            }
            let text = if is_flat { shape.channels.to_string() } else { shape.to_string() };
            let foot = pos2(place.center().x, middle + largest / 2.0 + 5.0);
            notation::heading(ui, foot, Align2::CENTER_TOP, &text, LABEL_SIZE);
            notation::paint(ui, foot + vec2(0.0, 18.0), Align2::CENTER_TOP, names[layer], LABEL_SIZE, colors.text);
            places.push(place);
        }
        [places[0], places[places.len() - 1]]
    }

    /// A layer's maps as a stack, with the part lit that the chosen window accounts for.
    fn block_ui(&self, ui: &Ui, place: Rect, shape: Shape, footprint: Option<(usize, usize)>) {
        let (colors, painter) = (theme::colors(ui), ui.painter());
        for depth in (0..3).rev() {
            let sheet = place.translate(vec2(3.0, -3.0) * depth as f32);
            painter.rect(sheet, 1, colors.control, (1.0, colors.text_weak), StrokeKind::Inside);
        }
        let lit = footprint.map_or(place, |footprint| self.footprint(place, shape.width, footprint));
        painter.rect_filled(lit.shrink(1.0), 0, colors.accent.gamma_multiply(0.6));
        for line in (1..shape.width).map(|line| line as f32 * place.width() / shape.width as f32) {
            let stroke = (0.6, colors.text_weak.gamma_multiply(0.6));
            painter.vline(place.left() + line, place.y_range(), stroke);
            painter.hline(place.x_range(), place.top() + line, stroke);
        }
    }

    fn footprint(&self, place: Rect, across: usize, (covered, apart): (usize, usize)) -> Rect {
        let unit = place.width() / across as f32;
        let corner = place.min + vec2(self.cell.0 as f32, self.cell.1 as f32) * apart as f32 * unit;
        Rect::from_min_size(corner, Vec2::splat(covered as f32 * unit))
    }

    /// Tints each output with its likeliest class, and lets the pointer choose one.
    fn outputs_ui(&mut self, ui: &Ui, place: Rect, convolved: &[Probabilities]) {
        let (colors, across, classes) = (theme::colors(ui), self.outputs_across(), scenes::classes());
        let unit = place.width() / across as f32;
        for (index, probabilities) in (0..).zip(convolved) {
            let (cell, class) = ((index % across, index / across), classifier::likeliest(probabilities));
            let rect = Rect::from_min_size(place.min + vec2(cell.0 as f32, cell.1 as f32) * unit, Vec2::splat(unit));
            let color = if class == BACKGROUND { colors.hovered } else { theme::class_color(&classes, class) };
            ui.painter().rect_filled(rect.shrink(1.0), 1, colors.control.lerp_to_gamma(color, probabilities[class]));
            let response = ui.interact(rect, ui.scope_id().with(cell), Sense::click());
            let name = || format!("output row {}, column {}", cell.1 + 1, cell.0 + 1);
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name()));
            let is_pointed_at = response.hovered() && ui.input(|input| input.pointer.delta() != Vec2::ZERO);
            if (is_pointed_at || response.has_focus()) && std::mem::replace(&mut self.cell, cell) != cell {
                ui.request_repaint();
            }
        }
        let chosen = self.footprint(place, across as usize, (1, 1));
        ui.painter().rect_stroke(chosen, 1, (3.0, colors.text_strong), StrokeKind::Middle);
    }

    fn dense_ui(&self, ui: &Ui, area: Rect, pass: &Pass) {
        let [crop, _] = self.layers_ui(ui, stage::captioned(ui, area, "One window, through dense layers"), true);
        let part = self.footprint(widgets::WHOLE_TEXTURE, self.side as usize, FOOTPRINTS[0]);
        ui.painter().image(pass.input.id(), crop, part, Color32::WHITE);
    }

    fn convolved_ui(&mut self, ui: &Ui, area: Rect, pass: &Pass) {
        let [input, output] =
            self.layers_ui(ui, stage::captioned(ui, area, "The same weights, as convolutions"), false);
        let window = self.footprint(input, self.side as usize, FOOTPRINTS[0]);
        ui.painter().image(pass.input.id(), input, widgets::WHOLE_TEXTURE, Color32::from_gray(110));
        widgets::paint_texture(&ui.painter_at(window), &pass.input, input);
        ui.painter().rect_stroke(window, 0, (2.5, theme::colors(ui).accent), StrokeKind::Middle);
        notation::describe(ui, window, format!("window at {}, {}", self.cell.0 * STRIDE, self.cell.1 * STRIDE));
        self.outputs_ui(ui, output, &pass.convolved);
    }

    fn answers_ui(&self, ui: &Ui, area: Rect, pass: &Pass, shows_both: bool) {
        let index = (self.cell.1 * self.outputs_across() + self.cell.0) as usize;
        let (left, right) = stage::beside(area, 0.5);
        let left = stage::captioned(ui, left, "The dense layers say of the window").shrink2(vec2(8.0, 0.0));
        notation::probabilities_ui(ui, left, "dense", &pass.dense[index], 3);
        if shows_both {
            let right = stage::captioned(ui, right, "Its cell of the convolution says").shrink2(vec2(8.0, 0.0));
            notation::probabilities_ui(ui, right, "convolution", &pass.convolved[index], 3);
        }
    }
}

impl Lesson for Convolution {
    fn enter(&mut self, slide: Slide) {
        self.cell = (0, 0);
        self.side = match slide {
            DENSE | SAME => WINDOW,
            LARGER => 2 * WINDOW,
            _ => WINDOW + STRIDE,
        };
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        let across = self.outputs_across();
        let mut index = self.cell.1 * across + self.cell.0;
        let has_moved = slide == SHARED && direction.advance(&mut index, 0..across * across);
        self.cell = (index % across, index / across);
        has_moved
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        if matches!(slide, DENSE | SAME | SHARED) {
            return;
        }
        let before = self.side;
        controls::slider(ui, "Input size", &mut self.side, WINDOW..=2 * WINDOW);
        // Only even sizes add a window; a step of one goes on to the next of them.
        if !self.side.is_multiple_of(STRIDE) {
            let is_step_up = self.side == before + 1 && !ui.input(|input| input.pointer.any_down());
            self.side = if is_step_up { self.side + 1 } else { self.side - 1 };
        }
        let last = self.outputs_across() - 1;
        self.cell = (self.cell.0.min(last), self.cell.1.min(last));
        let again = egui::Button::new("Time both ways again");
        if slide == LARGER && ui.add_enabled(self.race.progress().is_none(), again).clicked() {
            self.reruns += 1;
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: Rect, slide: Slide, app: &AppContext) {
        if slide == LARGER {
            let materials = self.materials.clone();
            let race =
                async move |_: &_| Ok(Race::run(Classifier::builtin(), &materials.pictures[0].photo.pixels).await);
            self.race.follow_sliced(app.workspace.jobs(), Pool::Study, self.reruns, || race);
        }
        let pass = self.pass.take().filter(|pass| pass.side == self.side).unwrap_or_else(|| self.run(ui));
        let is_roomy = stage::is_roomy(area);
        // A single network must not drift away from its caption and its answers.
        let area =
            if slide == DENSE { area.with_max_y(area.bottom().min(area.top() + area.width() * 0.42)) } else { area };
        let mut networks = area;
        if is_roomy || slide != SAME {
            let answers;
            (networks, answers) = stage::above(area, 1.0 - ANSWERS_HEIGHT / area.height());
            self.answers_ui(ui, answers, &pass, slide != DENSE);
        }
        if slide == DENSE {
            self.dense_ui(ui, networks, &pass);
        } else if is_roomy || slide == SAME {
            let (top, bottom) = stage::above(networks, 0.5);
            self.dense_ui(ui, top, &pass);
            self.convolved_ui(ui, bottom, &pass);
        } else {
            self.convolved_ui(ui, networks, &pass);
        }
        self.pass = Some(pass);
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let Some(pass) = &self.pass else { return Vec::new() };
        let pairs = pass.dense.iter().flatten().zip(pass.convolved.iter().flatten());
        let difference = pairs.map(|(dense, convolved)| (dense - convolved).abs()).fold(0.0, f32::max);
        let difference = format!("largest difference between the two ways = *{difference:.4}*");
        let shapes = Classifier::builtin().shapes(PixelSize::new(WINDOW, WINDOW));
        let (pooled, units) = (shapes[2], shapes[3].channels);
        let (inputs, side, across) = (pooled.pixels() * pooled.channels, self.side, self.outputs_across());
        let weights = widgets::count(inputs * units);
        match slide {
            DENSE => {
                vec![format!("the first dense layer joins {pooled} = {inputs} numbers to {units}: *{weights}* weights")]
            }
            SAME => vec![format!("{units} filters of {pooled} are the same *{weights}* weights"), difference],
            LARGER => self.race.latest().map_or(Vec::new(), |race| race.formula()),
            _ => vec![
                format!("({side} − {WINDOW}) / {STRIDE} + 1 = {across}, so the output is *{across}×{across}×4*"),
                difference,
            ],
        }
    }

    fn is_task_done(&self) -> bool {
        self.cell == (7, 7)
    }
}
