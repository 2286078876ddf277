mod scan;
pub mod words;

use std::sync::Arc;

use egui::{Align2, Color32, TextureHandle, TextureOptions, Ui, Vec2, vec2};

use crate::dataset::ClassIndex;
use crate::geometry::{PixelSize, Rect, Size};
use crate::scenes::{CAR, PEDESTRIAN};
use crate::support::Progress;
use crate::train::classifier::{self, Classifier, WINDOW};
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::{Materials, Specimen};
use crate::ui::learn::notation::LABEL_SIZE;
use crate::ui::learn::{controls, notation, stage, tally};
use crate::ui::{AppContext, Icon, theme, widgets};
use crate::workspace::{Derived, Pool};
use scan::{Plan, Scan};
use words::{CROP, OUTCOMES, SHAPE, STRIDE};

/// How many strides the first slide's window takes to reach an object.
const APPROACH: usize = 3;

struct Windows {
    materials: Arc<Materials>,
    plan: Plan,
    /// The class whose shape the window was given.
    model: ClassIndex,
    /// The last to finish, which stays on show while the next runs.
    scan: Derived<Plan, Scan>,
    /// The window that was pointed at or slid to.
    window: Option<usize>,
    /// Without that, how near the window has come to the one most sure of an object.
    strides: usize,
    is_sliding: bool,
    crop: Option<(usize, TextureHandle)>,
}

fn start(materials: &Arc<Materials>) -> Box<dyn Lesson> {
    let has_both = |picture: &Specimen| {
        [CAR, PEDESTRIAN].iter().all(|class| picture.objects.iter().any(|object| object.class == *class))
    };
    let picture = materials.pictures.iter().position(has_both).unwrap_or(0);
    let (materials, plan, scan) =
        (materials.clone(), Plan { picture, width: 176, height: 64, stride: 16 }, Derived::default());
    Box::new(Windows { materials, plan, model: CAR, scan, window: None, strides: 0, is_sliding: false, crop: None })
}

impl Windows {
    fn picture(&self) -> &Specimen {
        &self.materials.pictures[self.plan.picture]
    }

    fn shape_like(&mut self, class: ClassIndex) {
        self.plan.shape_like(&self.materials.pictures[self.plan.picture], class);
        self.model = class;
    }

    /// One scan runs at a time, so dragging a slider gives results along the way.
    fn keep_scanning(&mut self, ctx: &egui::Context, app: &AppContext) {
        if self.scan.collect() {
            (self.window, self.crop) = (None, None);
            self.scan.error().inspect(|error| app.workspace.messages().error(error));
        }
        self.scan.start_sliced(app.workspace.jobs(), Pool::Study, self.plan, || {
            let (ctx, plan, materials) = (ctx.clone(), self.plan, self.materials.clone());
            async move |progress: &Progress| plan.scan(&ctx, &materials.pictures[plan.picture], progress).await
        });
    }

    fn window(&self, scan: &Scan) -> usize {
        let approaching = || {
            let (surest, to_go) = (scan.surest(), APPROACH - self.strides);
            if surest % scan.plan.columns() >= APPROACH { surest - to_go } else { surest + to_go }
        };
        self.window.unwrap_or_else(approaching) % scan.plan.crops()
    }

    fn window_ui(&mut self, view: &CanvasView, scan: &Scan, color: Color32) {
        // A pointer that lies still must not undo the clicker's steps.
        let is_moving = view.response.ctx.input(|input| input.pointer.delta() != Vec2::ZERO);
        if let Some(middle) = view.pointer().filter(|_| is_moving && !self.is_sliding) {
            self.window = Some(scan.plan.window_at(middle));
            view.response.ctx.request_repaint();
        }
        view.outline(&scan.plan.window(self.window(scan)), (3.0, color), Line::Solid);
    }

    fn picture_ui(&mut self, ui: &Ui, area: egui::Rect, scan: &Scan, shows_misses: bool) {
        let materials = self.materials.clone();
        let Specimen { photo, objects, .. } = &materials.pictures[scan.plan.picture];
        let caption = if shows_misses { "No window fits the dashed objects" } else { "The picture, and one window" };
        photo.show(ui, "picture", stage::captioned(ui, area, caption), photo.whole(), |view| {
            let (fitted, missed) = ((theme::DARK.good, Line::Solid), (theme::DARK.bad, Line::Dashed));
            for rect in objects.iter().filter_map(|object| object.rect).filter(|_| shows_misses) {
                let (color, line) = if scan.plan.fits(&rect) { fitted } else { missed };
                view.outline(&rect, (2.0, color), line);
            }
            self.window_ui(view, scan, Color32::WHITE);
        });
    }

    fn heat_ui(&mut self, ui: &Ui, area: egui::Rect, scan: &Scan) {
        let (colors, materials) = (theme::colors(ui), self.materials.clone());
        let mut next = area.min;
        for (index, class) in materials.classes.iter().enumerate() {
            ui.painter().circle_filled(next + vec2(7.0, 9.0), 6.0, theme::class_color(&materials.classes, index));
            let name =
                notation::paint(ui, next + vec2(18.0, 0.0), Align2::LEFT_TOP, &class.name, LABEL_SIZE, colors.text);
            next.x = name.right() + 14.0;
        }
        let photo = &materials.pictures[scan.plan.picture].photo;
        photo.show(ui, "heatmap", stage::captioned(ui, area, ""), photo.whole(), |view| {
            view.fill(&photo.whole(), colors.raised.gamma_multiply(0.76));
            let stride = Size::from(PixelSize::new(scan.plan.stride, scan.plan.stride));
            let cell = |window| Rect::from_center_size(scan.plan.window(window).center(), stride);
            let cells = cell(0).hull(&cell(scan.plan.crops() - 1));
            widgets::paint_texture(&view.painter, &scan.heat, view.rect_to_screen(&cells));
            self.window_ui(view, scan, colors.text_strong);
        });
    }

    fn crop_ui(&mut self, ui: &Ui, area: egui::Rect, scan: &Scan) {
        let (area, window) = (stage::captioned(ui, area, "What the classifier sees, and says"), self.window(scan));
        self.crop.take_if(|(shown, _)| *shown != window);
        let (_, texture) = self.crop.get_or_insert_with(|| {
            let crop =
                classifier::crop(&self.materials.pictures[scan.plan.picture].photo.pixels, &scan.plan.window(window));
            (window, widgets::upload(ui, &crop, TextureOptions::NEAREST))
        });
        let (square, bars) = match area.aspect_ratio() > 2.0 {
            true => stage::beside(area, (area.height() + 8.0) / area.width()),
            false => stage::above(area.with_max_y(area.bottom().min(area.top() + 360.0)), 0.6),
        };
        widgets::paint_texture(ui.painter(), texture, stage::fitted(square, Vec2::ONE));
        notation::probabilities_ui(ui, bars, "window", &scan.probabilities[window], 2);
    }
}

fn crops_formula(plan: &Plan) -> String {
    let (Plan { width, height, stride, .. }, crops) = (plan, widgets::count(plan.crops()));
    format!(
        "{width}×{height} windows, {stride} px apart: {} across × {} down = *{crops}* crops",
        plan.columns(),
        plan.rows()
    )
}

impl Lesson for Windows {
    fn enter(&mut self, slide: Slide) {
        self.shape_like(CAR);
        (self.plan.stride, self.strides) = match slide {
            CROP => (32, 0),
            STRIDE => (8, APPROACH),
            _ => (16, APPROACH),
        };
        (self.window, self.is_sliding) = (None, false);
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match slide {
            CROP => {
                (self.window, self.is_sliding) = (None, false);
                direction.advance(&mut self.strides, 0..=APPROACH)
            }
            STRIDE => direction.advance(&mut self.plan.stride, [8, 24, 64]),
            SHAPE => {
                let class = if direction == Direction::On { PEDESTRIAN } else { CAR };
                let is_new = self.model != class;
                self.shape_like(class);
                is_new
            }
            _ => false,
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        if slide == CROP {
            let (icon, name) = if self.is_sliding { (Icon::Pause, "Pause") } else { (Icon::Play, "Slide the window") };
            self.is_sliding ^= ui.button(widgets::icon_text(icon, name)).clicked();
        }
        if matches!(slide, CROP | STRIDE | OUTCOMES) {
            controls::picture(ui, &mut self.plan.picture, self.materials.pictures.len());
        } else {
            controls::slider(ui, "Width", &mut self.plan.width, scan::WIDTHS);
            controls::slider(ui, "Height", &mut self.plan.height, scan::HEIGHTS);
        }
        controls::slider(ui, "Stride", &mut self.plan.stride, 4..=64);
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, slide: Slide, app: &AppContext) {
        self.keep_scanning(ui, app);
        let Some(scan) = self.scan.latest().cloned() else { return };
        if self.is_sliding {
            self.window = Some(self.window(&scan) + 1);
            ui.request_repaint_after_secs(0.06);
        }
        let (left, right) = stage::beside(area, if slide == CROP && stage::is_roomy(area) { 0.68 } else { 0.5 });
        match slide {
            CROP => {
                self.picture_ui(ui, left, &scan, false);
                self.crop_ui(ui, right, &scan);
            }
            OUTCOMES => {
                let (left, right) = stage::with_side(area, 340.0);
                self.heat_ui(ui, left, &scan);
                let right = stage::captioned(ui, right, &format!("All {} windows", widgets::count(scan.plan.crops())));
                tally::outcomes_ui(ui, right, scan.counts, Some(scan.true_negatives()));
            }
            _ => {
                let (pictures, below) = stage::above(area, if stage::is_roomy(area) { 0.7 } else { 1.0 });
                self.picture_ui(ui, left.intersect(pictures), &scan, true);
                self.heat_ui(ui, right.intersect(pictures), &scan);
                if stage::is_roomy(area) {
                    self.crop_ui(ui, below.shrink2(vec2(area.width() / 5.0, 0.0)), &scan);
                }
            }
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let (plan, each) = (&self.plan, Classifier::builtin().multiplications(PixelSize::new(WINDOW, WINDOW)));
        match slide {
            CROP => vec![
                format!("a {}×{} window → {WINDOW}×{WINDOW}×3 → four probabilities", plan.width, plan.height),
                format!(
                    "the classifier is right on *{:.0}%* of crops from unseen scenes",
                    100.0 * Classifier::builtin().accuracy
                ),
            ],
            STRIDE => {
                let [crops, each, all] = [plan.crops(), each, plan.crops() * each].map(widgets::count);
                vec![crops_formula(plan), format!("multiplications = {crops} × {each} = *{all}*")]
            }
            OUTCOMES => self.scan.latest().map_or(Vec::new(), |scan| {
                let (all, empty) = (scan.plan.crops(), scan.plan.crops() - scan.counts.labels());
                let (share, [empty, all]) = (empty as f64 / all as f64, [empty, all].map(widgets::count));
                let idle = format!("always saying “nothing” would give {empty} / {all} = *{share:.3}*");
                vec![tally::accuracy_formula(scan.counts, scan.true_negatives()), idle]
            }),
            _ => {
                let fitted = self.materials.classes.iter().enumerate().map(|(index, class)| {
                    let (fitted, all) = plan.fitted(self.picture(), index);
                    format!("{}s: *{fitted} of {all}*", class.name)
                });
                let window = format!("a {}×{} window with a stride of {} fits", plan.width, plan.height, plan.stride);
                vec![window, Vec::from_iter(fitted).join("      ")]
            }
        }
    }

    fn is_task_done(&self) -> bool {
        self.plan.fitted(self.picture(), PEDESTRIAN).0 > 0
    }
}
