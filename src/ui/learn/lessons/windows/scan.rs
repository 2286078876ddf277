//! Where the windows go, and what the classifier says in each.

use std::ops::RangeInclusive;

use egui::{ColorImage, TextureHandle, TextureOptions};

use crate::Result;
use crate::dataset::ClassIndex;
use crate::eval::Counts;
use crate::geometry::{Point, Rect};
use crate::platform::map_in_slices;
use crate::scenes::{self, SIZE};
use crate::support::Progress;
use crate::train::classifier::{self, BACKGROUND, Classifier, FITTING_IOU, Probabilities};
use crate::ui::learn::materials::Specimen;
use crate::ui::theme;

pub const WIDTHS: RangeInclusive<u32> = 20..=320;
pub const HEIGHTS: RangeInclusive<u32> = 30..=180;

#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub picture: usize,
    pub width: u32,
    pub height: u32,
    pub stride: u32,
}

pub struct Scan {
    pub plan: Plan,
    /// For each window, row by row.
    pub probabilities: Vec<Probabilities>,
    /// Of windows, by whether they fit an object and whether the classifier sees one.
    pub counts: Counts,
    pub heat: TextureHandle,
}

impl Plan {
    /// Gives the window the shape of the class's largest object that it can take.
    pub fn shape_like(&mut self, picture: &Specimen, class: ClassIndex) {
        let rects = picture.objects.iter().filter(|object| object.class == class).filter_map(|object| object.rect);
        let shapes = rects.map(|rect| (rect.width().round() as u32, rect.height().round() as u32));
        let possible = shapes.filter(|(width, height)| WIDTHS.contains(width) && HEIGHTS.contains(height));
        if let Some(shape) = possible.max_by_key(|(width, height)| width * height) {
            (self.width, self.height) = shape;
        }
    }

    pub fn columns(&self) -> usize {
        ((SIZE.width - self.width) / self.stride + 1) as usize
    }

    pub fn rows(&self) -> usize {
        ((SIZE.height - self.height) / self.stride + 1) as usize
    }

    pub fn crops(&self) -> usize {
        self.columns() * self.rows()
    }

    pub fn window(&self, index: usize) -> Rect {
        let [x, y] =
            [index % self.columns(), index / self.columns()].map(|steps| steps as f64 * f64::from(self.stride));
        Rect::from_xywh(x, y, self.width.into(), self.height.into())
    }

    pub fn window_at(&self, middle: Point) -> usize {
        let steps = |middle: f64, side: u32, count: usize| {
            (((middle - f64::from(side) / 2.0) / f64::from(self.stride)).round() as usize).min(count - 1)
        };
        steps(middle.y, self.height, self.rows()) * self.columns() + steps(middle.x, self.width, self.columns())
    }

    /// Whether any window fits the box. None overlaps it more than the nearest does.
    pub fn fits(&self, rect: &Rect) -> bool {
        self.window(self.window_at(rect.center())).iou(rect) >= FITTING_IOU
    }

    /// How many of a class's objects a window fits, and how many there are.
    pub fn fitted(&self, picture: &Specimen, class: ClassIndex) -> (usize, usize) {
        let rects = || picture.objects.iter().filter(|object| object.class == class).filter_map(|object| object.rect);
        (rects().filter(|rect| self.fits(rect)).count(), rects().count())
    }

    pub async fn scan(self, ctx: &egui::Context, picture: &Specimen, progress: &Progress) -> Result<Scan> {
        let windows: Vec<_> = (0..self.crops()).map(|index| self.window(index)).collect();
        let rows = map_in_slices(windows.chunks(self.columns()), |row| {
            progress.check()?;
            let crops: Vec<_> = row.iter().map(|window| classifier::crop(&picture.photo.pixels, window)).collect();
            Ok(Classifier::builtin().classify(&crops))
        });
        let probabilities = rows.await?.concat();
        let mut counts = Counts::default();
        for (window, answer) in windows.iter().zip(&probabilities) {
            let mut rects = picture.objects.iter().filter_map(|object| object.rect);
            match (rects.any(|rect| rect.iou(window) >= FITTING_IOU), classifier::likeliest(answer) != BACKGROUND) {
                (true, true) => counts.true_positives += 1,
                (true, false) => counts.false_negatives += 1,
                (false, true) => counts.false_positives += 1,
                (false, false) => {}
            }
        }
        let classes = scenes::classes();
        let heat = probabilities.iter().map(|&[pedestrian, car, motorcycle, _]| {
            let class = classifier::likeliest(&[pedestrian, car, motorcycle, 0.0]).min(BACKGROUND - 1);
            theme::class_color(&classes, class).gamma_multiply([pedestrian, car, motorcycle][class].powi(2))
        });
        let heat = ColorImage::new([self.columns(), self.rows()], heat.collect());
        let heat = ctx.load_texture("heatmap", heat, TextureOptions::NEAREST);
        Ok(Scan { plan: self, probabilities, counts, heat })
    }
}

impl Scan {
    pub fn true_negatives(&self) -> usize {
        self.plan.crops() - self.counts.labels() - self.counts.false_positives
    }

    /// The window that is most sure of an object.
    pub fn surest(&self) -> usize {
        let doubt = |window: &usize| self.probabilities[*window][BACKGROUND];
        (0..self.plan.crops()).min_by(|a, b| doubt(a).total_cmp(&doubt(b))).unwrap_or(0)
    }
}
