//! Presentation mode: the whole screen, with everything as large as a lesson allows.

use egui::{Context, Vec2, ViewportCommand, vec2};

/// The least room, in points, in which every lesson fits.
const LESSON_SIZE: Vec2 = vec2(1100.0, 620.0);

#[derive(Default)]
pub struct Presenting {
    pub wanted: bool,
    /// The user's own zoom, while ours replaces it.
    zoom_before: Option<f32>,
}

impl Presenting {
    pub fn update(&mut self, ctx: &Context) {
        if self.wanted != self.zoom_before.is_some() {
            ctx.send_viewport_cmd(ViewportCommand::Fullscreen(self.wanted));
            match self.zoom_before.take() {
                Some(zoom) => ctx.set_zoom_factor(zoom),
                None => self.zoom_before = Some(ctx.zoom_factor()),
            }
        }
        // The window takes some frames to reach its new size, so the zoom follows it.
        let zoom = ctx.zoom_factor() * (ctx.content_rect().size() / LESSON_SIZE).min_elem();
        if self.wanted && (zoom - ctx.zoom_factor()).abs() > 0.02 {
            ctx.set_zoom_factor(zoom);
        }
    }
}
