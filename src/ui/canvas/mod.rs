//! The image on screen, with zoom and pan, under a stack of overlays.

mod camera;
mod pictures;
mod tags;
mod view;

pub use view::{CanvasView, Line, from_egui, to_egui};

use std::time::Duration;

use egui::emath::GuiRounding;
use egui::{Context, Key, Painter, Popup, PopupCloseBehavior, Role, Sense, Ui, UiBuilder, Vec2, WidgetInfo};

use super::{Action, AppContext, Icon, Menu, Part, theme, widgets};
use crate::dataset::ImageIndex;
use crate::geometry::{PixelSize, Rect, Transform};
use crate::platform::Instant;
use crate::workspace::{Jobs, Level, Photo, WorkspaceCommand};
use camera::{Camera, Stage, pixels_in};
use pictures::{Adjustment, Pictures, Sheet, SheetKind, SheetRequest};

/// Room around a fitted image, so that a drag can start outside it.
const MARGIN: f32 = 14.0;
/// From this many screen pixels per image pixel on, pixels are drawn as squares.
const CRISP_FROM: f32 = 4.0;
const KEY_ZOOM_STEP: f32 = 1.5;
/// Neighbours are decoded only once the frame that shows an image has had the cores to itself.
const PREFETCH_DELAY: Duration = Duration::from_millis(60);

/// What dragging with the main button does. The other buttons always pan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PrimaryDrag {
    Pans,
    /// The overlays act on it.
    Edits,
}

/// What the wheel does by itself. With Ctrl it always zooms.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wheel {
    #[default]
    Zooms,
    /// The overlays act on it.
    Steps,
}

pub struct Canvas {
    /// For the next call of [`show`](Self::show) alone.
    pub wheel: Wheel,
    /// The first image of the clip that the image is a frame of, likewise. The view holds still within a clip.
    pub clip: Option<ImageIndex>,
    last_clip: Option<ImageIndex>,
    pictures: Pictures,
    camera: Camera,
    adjustment: Adjustment,
    /// The image that `camera` is set for, and since when.
    subject: Option<(Photo, Instant)>,
    /// Where the image was last drawn.
    stage: Option<Stage>,
    /// The images that the user is likely to go to next.
    pub(super) upcoming: Vec<ImageIndex>,
    /// Whether this frame showed an empty canvas for want of the picture.
    pub(super) is_waiting: bool,
    /// Whether sharper pictures and the neighbours are to wait, as long as there is one to show.
    pub(super) holds_back: bool,
}

impl Canvas {
    pub(super) fn new(ctx: Context, jobs: Jobs) -> Self {
        Self {
            wheel: Wheel::default(),
            clip: None,
            last_clip: None,
            pictures: Pictures::new(ctx, jobs),
            camera: Camera::Fit,
            adjustment: Adjustment::default(),
            subject: None,
            stage: None,
            upcoming: Vec::new(),
            is_waiting: false,
            holds_back: false,
        }
    }

    /// Fills what is left of `ui` with the current image. `overlays` paints over it, once it is decoded.
    pub fn show<R>(
        &mut self,
        ui: &mut Ui,
        app: &AppContext,
        primary_drag: PrimaryDrag,
        overlays: impl FnOnce(&CanvasView, ImageIndex) -> R,
    ) -> Option<R> {
        let (area, wheel) = (ui.available_rect_before_wrap(), std::mem::take(&mut self.wheel));
        let response = ui.allocate_rect(area, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Canvas"));
        let painter = ui.painter_at(area);
        let image = app.workspace.current()?;
        let photos: Vec<_> = [image].iter().chain(&self.upcoming).map(|&image| app.workspace.photo(image)).collect();
        let (camera, last_clip) = (self.camera, std::mem::replace(&mut self.last_clip, self.clip.take()));
        self.turn_to(&photos[0]);
        if last_clip.is_some() && last_clip == self.last_clip && !matches!(camera, Camera::Reveal(_)) {
            self.camera = camera;
        }
        self.pictures.collect(&photos);

        let (inside, pixels_per_point) = (area.shrink(MARGIN.min(area.size().min_elem() / 4.0)), ui.pixels_per_point());
        let overview = self.pictures.overview(&photos[0]);
        let sheet = overview.and_then(|sheet| sheet.as_ref().ok());
        // An image that cannot be decoded still shows its labels, where their file tells its size.
        let decoded_size = sheet.map(|sheet| sheet.full_size);
        let size = decoded_size.or(overview.and(app.dataset().images[image].size));
        let size = size.filter(|size| size.width > 0 && size.height > 0 && inside.is_positive());
        // The labels are fitted to the picture before anything can be drawn on it.
        let misfit = decoded_size.filter(|&size| app.workspace.photo_size(image).is_some_and(|known| known != size));
        if let Some(size) = misfit {
            app.send(WorkspaceCommand::NotePhotoSize(image, size));
        }
        let size = size.filter(|_| misfit.is_none());
        self.is_waiting = overview.is_none() || misfit.is_some();
        self.stage = size.map(|image| Stage { area: inside, pixels_per_point, image });
        let mut detail = None;
        let result = if let Some(stage) = self.stage {
            self.camera.follow(&stage, &response, primary_drag, wheel);
            let place = self.camera.place(&stage);
            paint_around(&painter, place);
            detail = sheet.and_then(|sheet| self.paint_picture(&painter, &stage, place, sheet));
            Some(CanvasView::over(painter, response, place, stage.image, |view| overlays(view, image)))
        } else {
            painter.rect_filled(area, 0, theme::colors(ui).canvas);
            None
        };
        match overview {
            Some(Err(error)) => banner_ui(ui, inside, format!("{error}. Its labels are kept.")),
            Some(Ok(Sheet { damage: Some(damage), .. })) => banner_ui(ui, inside, format!("Damaged image: {damage}")),
            _ => {}
        }
        if self.is_waiting || !self.holds_back {
            self.request(ui, photos, pixels_in(inside, pixels_per_point), detail);
        }
        result
    }

    fn turn_to(&mut self, photo: &Photo) {
        if self.subject.as_ref().is_none_or(|(subject, _)| subject != photo) {
            self.subject = Some((photo.clone(), Instant::now()));
            self.camera = Camera::Fit;
        }
    }

    /// Paints the overview `sheet`, and returns the detail that the view needs if that does not do.
    fn paint_picture(&self, painter: &Painter, stage: &Stage, place: egui::Rect, sheet: &Sheet) -> Option<SheetKind> {
        widgets::paint_texture(painter, &sheet.texture, place);
        let magnification = place.width() * stage.pixels_per_point / stage.image.width as f32;
        let is_reduced = sheet.texture.resolution()[0] < stage.image.width as usize;
        let crisp = magnification >= CRISP_FROM;
        if !crisp && (!is_reduced || self.camera == Camera::Fit) {
            return None;
        }
        let screen_from_image = Transform::between(&stage.image.into(), &from_egui(place));
        if let Some((sheet, region)) = self.pictures.detail() {
            widgets::paint_texture(painter, &sheet.texture, to_egui(&screen_from_image.rect(&region)));
        }
        let seen = screen_from_image.inverse().rect(&from_egui(painter.clip_rect()));
        let region =
            Rect::new(seen.x1.floor(), seen.y1.floor(), seen.x2.ceil(), seen.y2.ceil()).clipped(&stage.image.into());
        let pixels = |side: f64| (side * f64::from(magnification.min(1.0))).round().max(1.0) as u32;
        Some(SheetKind::Detail { region, size: PixelSize::new(pixels(region.width()), pixels(region.height())), crisp })
    }

    fn request(&self, ctx: &Context, mut photos: Vec<Photo>, bounds: PixelSize, detail: Option<SheetKind>) {
        let shown_for = self.subject.as_ref().map_or(Duration::ZERO, |(_, since)| since.elapsed());
        if shown_for < PREFETCH_DELAY && photos.len() > 1 && self.last_clip.is_none() {
            photos.truncate(1);
            ctx.request_repaint_after(PREFETCH_DELAY - shown_for);
        }
        let request = |photo: &Photo, kind| SheetRequest { photo: photo.clone(), adjustment: self.adjustment, kind };
        let mut requests: Vec<_> = photos.iter().map(|photo| request(photo, SheetKind::Overview { bounds })).collect();
        if let Some(detail) = detail {
            requests.insert(0, request(&photos[0], detail));
        }
        self.pictures.want(requests);
    }

    /// Decodes an image at a likely size, to be shown until the exact one is ready.
    pub(super) fn preload(&self, photo: Photo) {
        let kind = SheetKind::Overview { bounds: PixelSize::new(1000, 750) };
        self.pictures.want([SheetRequest { photo, adjustment: self.adjustment, kind }]);
    }

    /// Zooms to a part of a photo that is on screen or about to be.
    pub(super) fn reveal(&mut self, photo: &Photo, rect: Rect) {
        self.turn_to(photo);
        self.camera = Camera::Reveal(rect);
    }

    /// Whether going to a photo would show it at once.
    pub fn has_decoded(&self, photo: &Photo) -> bool {
        self.pictures.overview(photo).is_some()
    }

    /// How the last frame laid the image on the screen.
    pub fn screen_from_image(&self) -> Option<Transform> {
        self.stage.map(|stage| Transform::between(&stage.image.into(), &from_egui(self.camera.place(&stage))))
    }

    /// The upright size of the image last drawn.
    pub fn image_size(&self) -> Option<PixelSize> {
        self.stage.map(|stage| stage.image)
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_waiting && self.pictures.is_idle()
    }

    /// Screen pixels per image pixel.
    fn magnification(&self) -> Option<f32> {
        Some(self.screen_from_image()?.scale_x as f32 * self.stage?.pixels_per_point)
    }

    fn zoom(&mut self, factor: f32) {
        if let Some(stage) = &self.stage {
            self.camera = self.camera.moved(stage, factor, stage.area.center(), Vec2::ZERO);
        }
    }

    /// The zoom, fit and brightness controls, for the right end of a tab's toolbar.
    pub fn controls_ui(&mut self, ui: &mut Ui) {
        // In a narrow window they give way to the tab's own controls.
        let fits = |ui: &Ui, width: f32| ui.available_width() >= width;
        widgets::from_right(ui, |ui| {
            if !fits(ui, theme::ROW_HEIGHT) {
                return;
            }
            let is_adjusted = self.adjustment != Adjustment::default();
            let button = widgets::icon_toggle(ui, Icon::SunMedium, "Brightness and contrast", is_adjusted);
            Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                ui.set_width(280.0);
                widgets::slider(ui, "Brightness", &mut self.adjustment.brightness, -1.0..=1.0);
                widgets::slider(ui, "Contrast", &mut self.adjustment.contrast, -1.0..=1.0);
                if ui.add_enabled(is_adjusted, egui::Button::new("Reset")).clicked() {
                    self.adjustment = Adjustment::default();
                }
            });
            if fits(ui, theme::ROW_HEIGHT)
                && widgets::icon_button(ui, Icon::Maximize, "Fit the image (Ctrl+F)").clicked()
            {
                self.camera = Camera::Fit;
            }
            if let Some(magnification) = self.magnification().filter(|_| fits(ui, 40.0)) {
                ui.weak(format!("{:.0}%", magnification * 100.0));
            }
        });
    }
}

impl Part for Canvas {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let actual_size =
            |canvas: &mut Self, _: &AppContext| canvas.zoom(canvas.magnification().map_or(1.0, f32::recip));
        [
            Action::new("Fit the image", |canvas: &mut Self, _| canvas.camera = Camera::Fit)
                .icon(Icon::Maximize)
                .ctrl(Key::F),
            Action::new("Zoom in", |canvas: &mut Self, _| canvas.zoom(KEY_ZOOM_STEP))
                .icon(Icon::ZoomIn)
                .key(Key::Plus)
                .key(Key::Equals),
            Action::new("Zoom out", |canvas: &mut Self, _| canvas.zoom(KEY_ZOOM_STEP.recip()))
                .icon(Icon::ZoomOut)
                .key(Key::Minus),
            Action::new("Actual size", actual_size).key(Key::Num0),
        ]
        .map(|action| action.menu(Menu::View).enabled(self.stage.is_some() && app.tab != super::tab::Tab::Learn))
        .into()
    }
}

/// Fills the canvas but for the image's place: without a GPU, every pixel painted twice is felt.
fn paint_around(painter: &Painter, place: egui::Rect) {
    let canvas = painter.clip_rect();
    let hole = place.shrink(0.5).round_to_pixels(painter.pixels_per_point()).shrink(1.0).intersect(canvas);
    let mut mesh = egui::Mesh::default();
    for strip in strips_around(hole, canvas) {
        mesh.add_colored_rect(strip, theme::colors(painter.ctx()).canvas);
    }
    painter.add(mesh);
}

/// The parts of `outer` above, below, left and right of a `hole` in it.
pub fn strips_around(hole: egui::Rect, outer: egui::Rect) -> [egui::Rect; 4] {
    let band = outer.with_min_y(hole.top()).with_max_y(hole.bottom());
    let (left, right) = (band.with_max_x(hole.left()), band.with_min_x(hole.right()));
    [outer.with_max_y(hole.top()), outer.with_min_y(hole.bottom()), left, right]
}

fn banner_ui(ui: &mut Ui, area: egui::Rect, text: String) {
    widgets::card(&mut ui.new_child(UiBuilder::new().max_rect(area)), |ui| widgets::notice(ui, Level::Warning, text));
}
