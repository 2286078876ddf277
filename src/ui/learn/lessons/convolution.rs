use std::sync::Arc;
use std::time::Instant;

use egui::{Align2, Color32, Rect, Role, Sense, StrokeKind, TextureHandle, Ui, Vec2, WidgetInfo, pos2, vec2};
use image::RgbImage;

use crate::geometry::{self, PixelSize, Size};
use crate::imaging::{self, Resampling};
use crate::nn::Shape;
use crate::scenes;
use crate::train::classifier::{self, BACKGROUND, Classifier, Probabilities, STRIDE, WINDOW};

use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::{notation, stage};
use crate::ui::{AppContext, theme, widgets};
use crate::workspace::{Derived, Pool};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Convolution",
    title: "Windows as one convolution",
    paragraphs: &[
        "A dense layer that reads 5×5×16 numbers *is* a convolution with 5×5 filters, and the next ones are 1×1 \
         convolutions. The weights stay the same.",
        "But a convolution takes any size. Give it 16×16 and out come 2×2 answers: the four windows of 14×14, two \
         pixels apart, from *one pass* that shares their common work.",
    ],
    hint: "Point at an output to light its window · Space goes to the next",
    task: "Make the output 8×8×4, and point at its last cell.",
    question: Question {
        text: "Which layer sets the stride of 2 between the windows?",
        choices: &["5×5 filters", "Pooling", "Dense layers"],
        answer: 1,
        reason: "Right: pooling halves the map, so one step after it is two before.",
    },
    start: Start::Sample(|materials| {
        let materials = materials.clone();
        Box::new(Convolution { materials, side: 16, cell: (0, 0), pass: None, race: Derived::default(), reruns: 0 })
    }),
};

/// The whole picture is raced at this size, where a window is about as large as a near pedestrian.
const RACE_SIZE: PixelSize = PixelSize::new(128, 96);
/// For the input and each layer: how many places across one window covers, and how far apart windows are.
const FOOTPRINTS: [(usize, usize); 6] = [(14, 2), (10, 2), (5, 1), (1, 1), (1, 1), (1, 1)];

struct Convolution {
    materials: Arc<Materials>,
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

/// A whole picture, both ways, on one core.
struct Race {
    windows: usize,
    crop_by_crop_seconds: f64,
    one_pass_seconds: f64,
}

/// The 14×14 windows of an image, row by row.
fn windows_of(image: &RgbImage) -> Vec<RgbImage> {
    let starts = |side: u32| (0..=side - WINDOW).step_by(STRIDE as usize);
    let corners = starts(image.height()).flat_map(|y| starts(image.width()).map(move |x| (x, y)));
    corners.map(|(x, y)| image::imageops::crop_imm(image, x, y, WINDOW, WINDOW).to_image()).collect()
}

impl Race {
    fn run(classifier: &Classifier, picture: &RgbImage) -> Self {
        let image = imaging::resize(picture, RACE_SIZE, Resampling::Smooth);
        let windows = windows_of(&image);
        let best_of_three = |work: &dyn Fn()| {
            let timed = |_| {
                let start = Instant::now();
                work();
                start.elapsed().as_secs_f64()
            };
            (0..3).map(timed).fold(f64::MAX, f64::min)
        };
        Self {
            windows: windows.len(),
            crop_by_crop_seconds: best_of_three(&|| windows.iter().for_each(|window| drop(classifier.slide(window)))),
            one_pass_seconds: best_of_three(&|| drop(classifier.slide(&image))),
        }
    }
}

impl Convolution {
    fn outputs_across(&self) -> u32 {
        (self.side - WINDOW) / STRIDE + 1
    }

    /// The input is cut around the first picture's largest motorcycle, which fills one window.
    fn run(&self, ctx: &egui::Context) -> Pass {
        let picture = &self.materials.pictures[0];
        let motorcycles =
            picture.objects.iter().filter(|object| object.class == scenes::MOTORCYCLE).filter_map(|object| object.rect);
        let subject = motorcycles.max_by(|a, b| a.area().total_cmp(&b.area())).unwrap_or(picture.photo.whole());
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
                _ if is_flat => vec2(12.0, if shape.channels > 4 { largest } else { 44.0 }),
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
            notation::heading(ui, foot, Align2::CENTER_TOP, &text, 14.0);
            notation::paint(ui, foot + vec2(0.0, 18.0), Align2::CENTER_TOP, names[layer], 12.0, colors.text_weak);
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
            if (response.hovered() || response.has_focus()) && std::mem::replace(&mut self.cell, cell) != cell {
                ui.request_repaint();
            }
        }
        let chosen = self.footprint(place, across as usize, (1, 1));
        ui.painter().rect_stroke(chosen, 1, (3.0, colors.text_strong), StrokeKind::Middle);
    }
}

impl Lesson for Convolution {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        let before = self.side;
        widgets::slider(ui, "Input size", &mut self.side, WINDOW..=2 * WINDOW);
        // Only even sizes add a window; a step of one goes on to the next of them.
        if !self.side.is_multiple_of(STRIDE) {
            let is_step_up = self.side == before + 1 && !ui.input(|input| input.pointer.any_down());
            self.side = if is_step_up { self.side + 1 } else { self.side - 1 };
        }
        let last = self.outputs_across() - 1;
        self.cell = (self.cell.0.min(last), self.cell.1.min(last));
        if ui.add_enabled(self.race.progress().is_none(), egui::Button::new("Time both ways again")).clicked() {
            self.reruns += 1;
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: Rect, app: &AppContext) {
        let materials = self.materials.clone();
        let race = move |_: &_| Ok(Race::run(Classifier::builtin(), &materials.pictures[0].photo.pixels));
        self.race.follow(app.workspace.jobs(), Pool::Study, self.reruns, || race);
        let pass = self.pass.take().filter(|pass| pass.side == self.side).unwrap_or_else(|| self.run(ui));

        let (networks, answers) = stage::above(area, 0.77);
        let (top, bottom) = stage::above(networks, 0.5);
        let [crop, _] = self.layers_ui(ui, stage::captioned(ui, top, "One window, through dense layers"), true);
        let part = self.footprint(widgets::WHOLE_TEXTURE, self.side as usize, FOOTPRINTS[0]);
        ui.painter().image(pass.input.id(), crop, part, Color32::WHITE);

        let bottom = stage::captioned(ui, bottom, "Every window at once, through the same weights as convolutions");
        let [input, output] = self.layers_ui(ui, bottom, false);
        let window = self.footprint(input, self.side as usize, FOOTPRINTS[0]);
        ui.painter().image(pass.input.id(), input, widgets::WHOLE_TEXTURE, Color32::from_gray(110));
        widgets::paint_texture(&ui.painter_at(window), &pass.input, input);
        ui.painter().rect_stroke(window, 0, (2.5, theme::colors(ui).accent), StrokeKind::Middle);
        notation::describe(ui, window, format!("window at {}, {}", self.cell.0 * STRIDE, self.cell.1 * STRIDE));
        self.outputs_ui(ui, output, &pass.convolved);

        let index = (self.cell.1 * self.outputs_across() + self.cell.0) as usize;
        let (left, right) = stage::beside(answers, 0.5);
        let left = stage::captioned(ui, left, "The dense layers say").shrink2(vec2(8.0, 0.0));
        notation::probabilities_ui(ui, left, "dense", &pass.dense[index], 5);
        let right = stage::captioned(ui, right, "That cell of the convolution says").shrink2(vec2(8.0, 0.0));
        notation::probabilities_ui(ui, right, "convolution", &pass.convolved[index], 5);
        self.pass = Some(pass);
    }

    fn formula(&self) -> Vec<String> {
        let Some(pass) = &self.pass else { return Vec::new() };
        let pairs = pass.dense.iter().flatten().zip(pass.convolved.iter().flatten());
        let difference = pairs.map(|(dense, convolved)| (dense - convolved).abs()).fold(0.0, f32::max);
        let (side, across) = (self.side, self.outputs_across());
        let mut lines = vec![format!(
            "({side} − 14) / 2 + 1 = {across}, so the output is *{across}×{across}×4*      largest difference = *{difference:.7}*"
        )];
        if let Some(race) = self.race.latest() {
            let millions = |size, times: usize| {
                widgets::count((Classifier::builtin().multiplications(size) * times + 500_000) / 1_000_000)
            };
            let (apart, together) = (millions(PixelSize::new(WINDOW, WINDOW), race.windows), millions(RACE_SIZE, 1));
            let (PixelSize { width, height }, windows) = (RACE_SIZE, widgets::count(race.windows));
            lines.push(format!("a {width}×{height} picture has {windows} windows: {apart} million multiplications one by one, {together} million at once"));
            let [slow, quick] = [race.crop_by_crop_seconds, race.one_pass_seconds].map(|seconds| seconds * 1e3);
            lines.push(format!("measured here: {slow:.1} ms / {quick:.1} ms = *{:.1} times* as fast, mostly by reading the weights only once", slow / quick));
        }
        lines
    }

    fn is_task_done(&self) -> bool {
        self.cell == (7, 7)
    }

    fn step(&mut self) {
        let across = self.outputs_across();
        let next = (self.cell.1 * across + self.cell.0 + 1) % (across * across);
        self.cell = (next % across, next / across);
    }
}
