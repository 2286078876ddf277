//! A picture on the stage, whole or in part.

use egui::{Color32, Context, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo, vec2};
use image::RgbImage;

use super::notation::LABEL_SIZE;
use super::stage;
use crate::Result;
use crate::dataset::Detection;
use crate::detect::Grid;
use crate::detect::model::Detector;
use crate::geometry::{PixelSize, Point, Rect, Size, Transform};
use crate::ui::canvas::CanvasView;
use crate::ui::{theme, widgets};

pub struct LessonPhoto {
    /// Possibly reduced.
    pub pixels: RgbImage,
    /// The size that labels refer to.
    pub size: PixelSize,
    texture: TextureHandle,
}

impl LessonPhoto {
    pub fn new(ctx: &Context, pixels: RgbImage, size: PixelSize) -> Self {
        Self { texture: widgets::upload(ctx, &pixels, TextureOptions::LINEAR), pixels, size }
    }

    pub fn whole(&self) -> Rect {
        self.size.into()
    }

    /// A model's candidates, in its own classes and the coordinates of the labels.
    pub fn candidates(&self, detector: &Detector) -> Result<Vec<Detection>> {
        let mut candidates = detector.detect(&self.pixels)?;
        let whole_from_reduced = Transform::between(&PixelSize::from(self.pixels.dimensions()).into(), &self.whole());
        for candidate in &mut candidates {
            (candidate.rect, candidate.landmarks) = (whole_from_reduced.rect(&candidate.rect), None);
        }
        Ok(candidates)
    }

    /// The part of the picture, `aspect` times as wide as high if it can be, that shows `subject` with room around it.
    pub fn around(&self, subject: &Rect, room: f64, aspect: f64) -> Rect {
        let (whole, middle) = (self.whole(), subject.center());
        let width = (subject.width().max(subject.height() * aspect) * room).max(32.0).round();
        let size = Size::new(width.min(whole.width()), (width / aspect).round().min(whole.height()));
        let corner = |middle: f64, side: f64, limit: f64| (middle - side / 2.0).round().clamp(0.0, limit - side);
        let (x, y) = (corner(middle.x, size.width, whole.x2), corner(middle.y, size.height, whole.y2));
        Rect::from_xywh(x, y, size.width, size.height)
    }

    /// Shows `region` as large as it fits at the top of `area`, with `overlays` on it.
    pub fn show<R>(
        &self,
        ui: &Ui,
        name: &str,
        area: egui::Rect,
        region: Rect,
        overlays: impl FnOnce(&CanvasView) -> R,
    ) -> R {
        let frame = stage::fitted(area, vec2(region.width() as f32, region.height() as f32));
        let scale = frame.width() / region.width() as f32;
        let corner = frame.min - vec2(region.x1 as f32, region.y1 as f32) * scale;
        let place = egui::Rect::from_min_size(corner, vec2(self.size.width as f32, self.size.height as f32) * scale);
        let response = ui.interact(frame, ui.scope_id().with(name), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let painter = ui.painter_at(frame);
        widgets::paint_texture(&painter, &self.texture, place);
        CanvasView::over(painter, response, place, self.size, |view| {
            view.tag_size.set(LABEL_SIZE - 1.0);
            overlays(view)
        })
    }
}

/// Darkens the picture, so that what is drawn on it stands out.
pub fn dim(view: &CanvasView, strength: u8) {
    view.fill(&view.size.into(), Color32::from_black_alpha(strength));
}

/// A grid's lines, over the whole picture.
pub fn grid_lines(view: &CanvasView, grid: &Grid) {
    let size = Size::from(view.size);
    let cell = grid.cell_size(size);
    let upright = (1..grid.columns).map(|line| line as f64 * cell.width).map(|x| [(x, 0.0), (x, size.height)]);
    let level = (1..grid.rows).map(|line| line as f64 * cell.height).map(|y| [(0.0, y), (size.width, y)]);
    let width = if grid.columns > 9 { 0.8 } else { 1.5 };
    for ends in upright.chain(level).map(|ends| ends.map(|(x, y)| view.to_screen(Point::new(x, y)))) {
        view.painter.line_segment(ends, (width + 1.2, theme::HALO.gamma_multiply(0.6)));
        view.painter.line_segment(ends, (width, Color32::WHITE));
    }
}

/// A dot large enough for the back row.
pub fn dot(view: &CanvasView, position: Point, color: Color32) {
    view.painter.circle(view.to_screen(position), 5.0, color, (1.5, Color32::BLACK));
}
