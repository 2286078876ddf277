use std::sync::Arc;

use egui::{Align2, Color32, ColorImage, TextureHandle, TextureOptions, Ui, Vec2, vec2};
use rayon::prelude::*;

use crate::Result;
use crate::geometry::{PixelSize, Point, Rect, Size};
use crate::scenes::{self, SIZE};
use crate::support::Progress;
use crate::train::classifier::{self, BACKGROUND, Classifier, FITTING_IOU, Probabilities, WINDOW};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::{Materials, Specimen};
use crate::ui::learn::{notation, photo, stage};
use crate::ui::{AppContext, Icon, theme, widgets};
use crate::workspace::{Derived, Pool};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Windows",
    title: "Sliding windows",
    paragraphs: &[
        "A classifier becomes a detector if you show it every part of the picture. Slide a *window* along by a \
         *stride*, squeeze each crop to 14×14, and ask what it is.",
        "A long stride steps over objects, and a short one costs dearly. And one window fits one shape: every other \
         size needs a scan of its own.",
    ],
    hint: "Point at either picture to place the window · Space moves it one stride",
    task: "Find a window size and stride that fit a pedestrian.",
    question: Question {
        text: "You halve the stride. About how many crops are there then?",
        choices: &["Half", "Twice", "Four times"],
        answer: 2,
        reason: "Right: twice as many across, and twice as many down.",
    },
    start: Start::Sample(|materials| {
        let materials = materials.clone();
        let plan = Plan { picture: 0, width: 176, height: 64, stride: 16 };
        Box::new(Windows { materials, plan, scan: Derived::default(), window: None, is_sliding: false, crop: None })
    }),
};

#[derive(Clone, Copy, PartialEq)]
struct Plan {
    picture: usize,
    width: u32,
    height: u32,
    stride: u32,
}

struct Scan {
    plan: Plan,
    /// For each window, row by row.
    probabilities: Vec<Probabilities>,
    /// For each object, the highest IoU that any window has with it.
    best_ious: Vec<f64>,
    heat: TextureHandle,
}

struct Windows {
    materials: Arc<Materials>,
    plan: Plan,
    /// The last to finish, which stays on show while the next runs.
    scan: Derived<Plan, Scan>,
    /// The window looked at; at first, the one most sure of an object.
    window: Option<usize>,
    is_sliding: bool,
    crop: Option<(usize, TextureHandle)>,
}

impl Plan {
    fn columns(&self) -> usize {
        ((SIZE.width - self.width) / self.stride + 1) as usize
    }

    fn rows(&self) -> usize {
        ((SIZE.height - self.height) / self.stride + 1) as usize
    }

    fn crops(&self) -> usize {
        self.columns() * self.rows()
    }

    fn window(&self, index: usize) -> Rect {
        let [x, y] =
            [index % self.columns(), index / self.columns()].map(|steps| steps as f64 * f64::from(self.stride));
        Rect::from_xywh(x, y, self.width.into(), self.height.into())
    }

    fn window_at(&self, middle: Point) -> usize {
        let steps = |middle: f64, side: u32, count: usize| {
            (((middle - f64::from(side) / 2.0) / f64::from(self.stride)).round() as usize).min(count - 1)
        };
        steps(middle.y, self.height, self.rows()) * self.columns() + steps(middle.x, self.width, self.columns())
    }

    fn scan(self, ctx: &egui::Context, picture: &Specimen, progress: &Progress) -> Result<Scan> {
        let windows: Vec<_> = (0..self.crops()).map(|index| self.window(index)).collect();
        let rows = windows.par_chunks(self.columns()).map(|row| {
            progress.check()?;
            let crops: Vec<_> = row.iter().map(|window| classifier::crop(&picture.photo.pixels, window)).collect();
            Ok(Classifier::builtin().classify(&crops))
        });
        let probabilities = rows.collect::<Result<Vec<_>>>()?.concat();
        let best_iou = |rect: Rect| windows.iter().map(|window| window.iou(&rect)).fold(0.0, f64::max);
        let classes = scenes::classes();
        let heat = probabilities.iter().map(|&[pedestrian, car, motorcycle, _]| {
            let class = classifier::likeliest(&[pedestrian, car, motorcycle, 0.0]).min(BACKGROUND - 1);
            theme::class_color(&classes, class).gamma_multiply([pedestrian, car, motorcycle][class].powi(2))
        });
        let heat = ColorImage::new([self.columns(), self.rows()], heat.collect());
        let heat = ctx.load_texture("heatmap", heat, TextureOptions::NEAREST);
        let best_ious = picture.objects.iter().map(|object| object.rect.map_or(0.0, best_iou)).collect();
        Ok(Scan { plan: self, probabilities, best_ious, heat })
    }
}

impl Windows {
    /// One scan runs at a time, so dragging a slider gives results along the way.
    fn keep_scanning(&mut self, ctx: &egui::Context, app: &AppContext) {
        if self.scan.collect() {
            (self.window, self.crop) = (None, None);
            self.scan.error().inspect(|error| app.workspace.messages().error(error));
        }
        self.scan.start(app.workspace.jobs(), Pool::Study, self.plan, || {
            let (ctx, plan, materials) = (ctx.clone(), self.plan, self.materials.clone());
            move |progress: &Progress| plan.scan(&ctx, &materials.pictures[plan.picture], progress)
        });
    }

    fn window(&self, scan: &Scan) -> usize {
        let doubt = |window: &usize| scan.probabilities[*window][BACKGROUND];
        let surest = || (0..scan.plan.crops()).min_by(|a, b| doubt(a).total_cmp(&doubt(b)));
        self.window.or_else(surest).unwrap_or(0) % scan.plan.crops()
    }

    fn window_ui(&mut self, view: &CanvasView, scan: &Scan) {
        if let Some(middle) = view.pointer().filter(|_| !self.is_sliding) {
            let window = Some(scan.plan.window_at(middle));
            if std::mem::replace(&mut self.window, window) != window {
                view.response.ctx.request_repaint();
            }
        }
        view.outline(&scan.plan.window(self.window(scan)), (3.0, Color32::WHITE), Line::Solid);
    }

    fn crop_ui(&mut self, ui: &Ui, area: egui::Rect, scan: &Scan) {
        let window = self.window(scan);
        self.crop.take_if(|(shown, _)| *shown != window);
        let (_, texture) = self.crop.get_or_insert_with(|| {
            let crop =
                classifier::crop(&self.materials.pictures[scan.plan.picture].photo.pixels, &scan.plan.window(window));
            (window, widgets::upload(ui, &crop, TextureOptions::NEAREST))
        });
        let square = egui::Rect::from_min_size(area.min, Vec2::splat(area.height().min(area.width() * 0.4)));
        widgets::paint_texture(ui.painter(), texture, square);
        let bars = area.with_min_x(square.right() + 14.0).with_max_y(square.bottom());
        notation::probabilities_ui(ui, bars, "window", &scan.probabilities[window], 2);
    }

    fn misses_ui(&self, ui: &Ui, area: egui::Rect, scan: &Scan) {
        let (colors, objects) = (theme::colors(ui), &self.materials.pictures[scan.plan.picture].objects);
        for (index, class) in self.materials.classes.iter().enumerate() {
            let ious: Vec<_> =
                objects.iter().zip(&scan.best_ious).filter(|(object, _)| object.class == index).collect();
            let fitted = ious.iter().filter(|(_, iou)| **iou >= FITTING_IOU).count();
            let position = area.min + vec2(0.0, 12.0 + index as f32 * 26.0);
            let color = theme::class_color(&self.materials.classes, index);
            ui.painter().circle_filled(position + vec2(6.0, 0.0), 6.0, color);
            let text =
                format!("{}s: *{fitted} of {}* fit a window, {} missed", class.name, ious.len(), ious.len() - fitted);
            notation::paint(ui, position + vec2(20.0, 0.0), Align2::LEFT_CENTER, &text, 14.0, colors.text);
            notation::describe(ui, egui::Rect::from_min_size(position, Vec2::splat(8.0)), text.replace('*', ""));
        }
    }
}

impl Lesson for Windows {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        widgets::slider(ui, "Width", &mut self.plan.width, 20..=320);
        widgets::slider(ui, "Height", &mut self.plan.height, 30..=180);
        widgets::slider(ui, "Stride", &mut self.plan.stride, 4..=64);
        stage::picture_slider_ui(ui, &mut self.plan.picture, self.materials.pictures.len());
        let (icon, name) = if self.is_sliding { (Icon::Pause, "Pause") } else { (Icon::Play, "Slide the window") };
        self.is_sliding ^= ui.button(widgets::icon_text(icon, name)).clicked();
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, app: &AppContext) {
        self.keep_scanning(ui, app);
        let Some(scan) = self.scan.latest().cloned() else { return };
        if self.is_sliding {
            self.step();
            ui.request_repaint_after_secs(0.06);
        }
        let materials = self.materials.clone();
        let Specimen { photo, objects, .. } = &materials.pictures[scan.plan.picture];
        let (left, right) = stage::beside(area, 0.5);
        let picture =
            stage::captioned(ui, stage::above(left, 0.72).0, "Dashed objects are missed: no window fits them");
        let frame = photo.show(ui, "picture", picture, photo.whole(), |view| {
            let (fitted, missed) = ((theme::DARK.good, Line::Solid), (theme::DARK.bad, Line::Dashed));
            for (rect, iou) in objects.iter().filter_map(|object| object.rect).zip(&scan.best_ious) {
                let (color, line) = if *iou >= FITTING_IOU { fitted } else { missed };
                view.outline(&rect, (2.0, color), line);
            }
            self.window_ui(view, &scan);
            view.response.rect
        });
        let heatmap =
            stage::captioned(ui, stage::above(right, 0.72).0, "The classifier's answer at each window's middle");
        photo.show(ui, "heatmap", heatmap, photo.whole(), |view| {
            photo::dim(view, 185);
            let stride = Size::from(PixelSize::new(scan.plan.stride, scan.plan.stride));
            let cell = |window| Rect::from_center_size(scan.plan.window(window).center(), stride);
            let cells = cell(0).hull(&cell(scan.plan.crops() - 1));
            widgets::paint_texture(&view.painter, &scan.heat, view.rect_to_screen(&cells));
            self.window_ui(view, &scan);
        });
        let below = |half: egui::Rect| {
            half.with_min_y(frame.bottom() + 12.0).with_max_y(area.bottom().min(frame.bottom() + 180.0))
        };
        let caption = format!("A window fits from an overlap (IoU) of {FITTING_IOU}");
        self.misses_ui(ui, stage::captioned(ui, below(left), &caption), &scan);
        self.crop_ui(ui, stage::captioned(ui, below(right), "What the classifier sees in the white window"), &scan);
    }

    fn formula(&self) -> Vec<String> {
        let Some(Scan { plan, .. }) = self.scan.latest().map(Arc::as_ref) else { return Vec::new() };
        let (Plan { width, height, stride, .. }, crops) = (plan, widgets::count(plan.crops()));
        let each = Classifier::builtin().multiplications(PixelSize::new(WINDOW, WINDOW));
        let steps = |whole: u32, side: &u32| format!("(({whole} − {side}) / {stride} + 1)");
        let (across, down) = (steps(SIZE.width, width), steps(SIZE.height, height));
        let (columns, rows, percent) = (plan.columns(), plan.rows(), 100.0 * Classifier::builtin().accuracy);
        vec![
            format!("crops = {across} × {down} = {columns} × {rows} = *{crops}*, dropping remainders"),
            format!("multiplications = {crops} × {} = *{}*", widgets::count(each), widgets::count(each * plan.crops())),
            format!("the classifier is right on *{percent:.0}%* of crops from scenes that it has not seen"),
        ]
    }

    fn is_task_done(&self) -> bool {
        self.scan.latest().is_some_and(|scan| {
            let mut fits = self.materials.pictures[scan.plan.picture].objects.iter().zip(&scan.best_ious);
            fits.any(|(object, iou)| object.class == scenes::PEDESTRIAN && *iou >= FITTING_IOU)
        })
    }

    fn step(&mut self) {
        self.window = self.scan.latest().map(|scan| self.window(scan) + 1);
    }
}
