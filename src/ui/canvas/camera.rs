//! Zoom and pan.

use egui::emath::GuiRounding;
use egui::{Event, MouseWheelUnit, PointerButton, Pos2, Response, Vec2, vec2};

use super::view::to_egui;
use super::{PrimaryDrag, Wheel};
use crate::geometry::{PixelSize, Rect};
use crate::imaging::fit_within;

/// In screen points per image pixel.
const CLOSEST: f32 = 64.0;
const WHEEL_STEP: f32 = 1.25;
/// The share of the canvas that a revealed box fills.
const REVEALED_SHARE: f32 = 0.55;

/// Which part of the image is on screen.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Camera {
    #[default]
    Fit,
    /// Close on a part of the image.
    Reveal(Rect),
    /// The image pixel `center` is in the middle of the canvas, and a pixel is `scale` points wide.
    Free { center: Vec2, scale: f32 },
}

/// The part of the window that the image is fitted into.
#[derive(Clone, Copy)]
pub struct Stage {
    pub area: egui::Rect,
    pub pixels_per_point: f32,
    pub image: PixelSize,
}

impl Stage {
    fn image_size(&self) -> Vec2 {
        vec2(self.image.width as f32, self.image.height as f32)
    }

    fn fitting_scale(&self) -> f32 {
        (self.area.size() / self.image_size()).min_elem()
    }
}

/// The whole screen pixels in `area`.
pub fn pixels_in(area: egui::Rect, pixels_per_point: f32) -> PixelSize {
    let size = (area.size() * pixels_per_point).max(Vec2::splat(1.0));
    PixelSize::new(size.x as u32, size.y as u32)
}

impl Camera {
    /// Where the whole image is on screen.
    pub fn place(self, stage: &Stage) -> egui::Rect {
        let (center, scale) = match self {
            Self::Fit => {
                // Exactly the overview's pixels, so that it is as sharp as it can be.
                let fitted = fit_within(stage.image, pixels_in(stage.area, stage.pixels_per_point));
                let size = match fitted == stage.image {
                    true => stage.image_size() * stage.fitting_scale(),
                    false => vec2(fitted.width as f32, fitted.height as f32) / stage.pixels_per_point,
                };
                let corner = (stage.area.center() - size / 2.0).round_to_pixels(stage.pixels_per_point);
                return egui::Rect::from_min_size(corner, size);
            }
            Self::Reveal(rect) => {
                let rect = to_egui(&rect);
                let scale = (stage.area.size() / rect.size()).min_elem() * REVEALED_SHARE;
                if scale <= stage.fitting_scale() {
                    return Self::Fit.place(stage);
                }
                (rect.center().to_vec2(), scale.min(stage.fitting_scale().max(CLOSEST / 8.0)))
            }
            Self::Free { center, scale } => (center, scale),
        };
        egui::Rect::from_min_size(stage.area.center() - center * scale, stage.image_size() * scale)
    }

    /// Zooms by `factor` about a point of the screen, and then shifts by `shift`.
    pub fn moved(self, stage: &Stage, factor: f32, about: Pos2, shift: Vec2) -> Self {
        let place = self.place(stage);
        let before = place.width() / stage.image_size().x;
        let scale = (before * factor).clamp((stage.fitting_scale() / 2.0).min(1.0), CLOSEST.max(stage.fitting_scale()));
        let corner = about + (place.min - about) * (scale / before) + shift;
        Self::Free { center: ((stage.area.center() - corner) / scale).clamp(Vec2::ZERO, stage.image_size()), scale }
    }

    /// A wheel or a pinch zooms at the pointer. Two fingers pan, as does dragging with any button that is free.
    pub fn follow(&mut self, stage: &Stage, response: &Response, primary_drag: PrimaryDrag, wheel: Wheel) {
        let drags =
            response.dragged() && (primary_drag == PrimaryDrag::Pans || !response.dragged_by(PointerButton::Primary));
        let (mut factor, mut shift) = (1.0, if drags { response.drag_delta() } else { Vec2::ZERO });
        if drags {
            response.ctx.set_cursor_icon(egui::CursorIcon::Grabbing);
        }
        let pointer = response.hover_pos();
        response.ctx.input(|input| {
            for event in input.events.iter().filter(|_| pointer.is_some()) {
                match event {
                    Event::Zoom(pinch) => factor *= pinch,
                    Event::MouseWheel { unit: MouseWheelUnit::Point, delta, modifiers, .. } if modifiers.command => {
                        factor *= (delta.y / 200.0).exp();
                    }
                    Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => shift += *delta,
                    Event::MouseWheel { delta, modifiers, .. } if wheel == Wheel::Zooms || modifiers.command => {
                        factor *= WHEEL_STEP.powf(delta.y);
                    }
                    _ => {}
                }
            }
        });
        if factor != 1.0 || shift != Vec2::ZERO {
            *self = self.moved(stage, factor, pointer.unwrap_or(stage.area.center()), shift);
        }
    }
}
