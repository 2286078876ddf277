//! Saving or copying any part of the window as a picture.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use egui::{ColorImage, Context, Id, Rect, Response, Vec2, pos2};
use image::{Pixel, RgbImage};

use crate::imaging;
use crate::ui::widgets::{PathPicker, icon_text};
use crate::ui::{AppContext, Icon};
use crate::workspace::Job;

#[derive(Clone, Copy)]
struct Wish {
    rect: Rect,
    /// The file's name, without its ending.
    name: &'static str,
    to_clipboard: bool,
}

// Where egui's memory holds the wish, and whether its picture is being taken.
const WISH: &str = "picture wish";
const EXPOSURE: &str = "picture exposure";

/// Whether this frame may become a picture, which tooltips should keep out of.
pub fn is_being_taken(ctx: &Context) -> bool {
    ctx.data(|data| data.get_temp(Id::unique(EXPOSURE))).unwrap_or(false)
}

fn wish(ctx: &Context, wish: Wish) {
    ctx.data_mut(|data| data.insert_temp(Id::unique(WISH), Some(wish)));
    ctx.request_repaint();
}

/// Gives a widget a right-click menu that saves or copies `rect`.
pub fn offer_rect(response: &Response, rect: Rect, name: &'static str) {
    response.context_menu(|ui| {
        let choices = [(Icon::ImageDown, "Save as a picture…", false), (Icon::Copy, "Copy as a picture", true)];
        for (icon, text, to_clipboard) in choices {
            if ui.button(icon_text(icon, text)).clicked() {
                wish(ui, Wish { rect: rect.expand(6.0), name, to_clipboard });
            }
        }
    });
}

/// [`offer_rect`] for a plot of `size`, whose axes lie to the left of and below its `frame`.
pub fn offer(response: &Response, frame: &Rect, size: Vec2, name: &'static str) {
    offer_rect(response, Rect::from_min_size(pos2(frame.right() - size.x, frame.top()), size), name);
}

/// Grants the wishes. One part of the window owns it and updates it every frame.
#[derive(Default)]
pub struct Photographer {
    /// A wish made by a menu or a key, which waits a frame for the menu to close.
    queued: Option<Wish>,
    exposing: Option<(Wish, Receiver<ColorImage>)>,
    taken: Option<ColorImage>,
    picker: PathPicker,
    saving: Option<Job<PathBuf>>,
}

impl Photographer {
    /// Saves `rect` of the window where the user chooses, suggesting `name`.png.
    pub fn save_soon(&mut self, rect: Option<Rect>, name: &'static str) {
        self.queued = rect.map(|rect| Wish { rect, name, to_clipboard: false });
    }

    pub fn update(&mut self, ctx: &Context, app: &AppContext) {
        // This is the frame after the click, so the menu is no longer in the way.
        if let Some(wish) = ctx.data_mut(|data| data.get_temp_mut_or_default::<Option<Wish>>(Id::unique(WISH)).take()) {
            self.exposing = Some((wish, take(ctx, app, wish.rect.intersect(ctx.content_rect().shrink(1.0)))));
        }
        if let Some(queued) = self.queued.take() {
            wish(ctx, queued);
        }
        if let Some((wish, picture)) = &self.exposing
            && let Ok(picture) = picture.try_recv()
        {
            if wish.to_clipboard {
                ctx.copy_image(picture);
                app.workspace.messages().info("Copied the picture");
            } else {
                self.taken = Some(picture);
                self.picker.save(app, "Save the picture as", &format!("{}.png", wish.name));
            }
            self.exposing = None;
        }
        ctx.data_mut(|data| data.insert_temp(Id::unique(EXPOSURE), self.exposing.is_some()));
        if let Some(path) = self.picker.poll(ctx, app)
            && let Some(picture) = self.taken.take()
        {
            self.saving = Some(save(app, picture, || path));
        }
        match Job::take_finished(&mut self.saving) {
            Some(Ok(path)) => app.workspace.messages().info(format!("Saved {}", path.display())),
            Some(Err(error)) => app.workspace.messages().error(error),
            None => {}
        }
    }
}

/// Asks for a picture of `part` of this frame.
pub fn take(ctx: &Context, app: &AppContext, part: Rect) -> Receiver<ColorImage> {
    let ((outbox, picture), part) = (app.workspace.jobs().channel(), part * ctx.pixels_per_point());
    ctx.request_screenshot(move |window| {
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(window.width() as f32, window.height() as f32));
        outbox.send_now(window.region(&part.intersect(whole), None));
    });
    picture
}

/// Saves a picture in the background, at the place that `path` finds, and gives that back.
pub fn save(app: &AppContext, picture: ColorImage, path: impl FnOnce() -> PathBuf + Send + 'static) -> Job<PathBuf> {
    app.workspace.jobs().spawn_unlisted("Saving the picture", move |_| {
        let pixel = |x, y| image::Rgba(picture[(x as usize, y as usize)].to_array()).to_rgb();
        let (pixels, path) = (RgbImage::from_fn(picture.width() as u32, picture.height() as u32, pixel), path());
        imaging::save(&pixels, &path).map(|()| path)
    })
}
