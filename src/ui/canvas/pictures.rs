//! The textures behind the canvas.
//!
//! No texture is larger than the canvas, whatever the image's size: an *overview* shows the whole image as it fits, and
//! a *detail* the part on screen when zoomed in.

use egui::{Context, TextureHandle, TextureOptions};
use image::RgbImage;

use crate::Result;
use crate::geometry::{PixelSize, Rect};
use crate::imaging::{self, Picture, Resampling};
use crate::ui::widgets::upload;
use crate::workspace::{Jobs, OnDemand, Photo};

/// Brightness and contrast, each from -1 to 1. They change the view only.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Adjustment {
    pub brightness: f32,
    pub contrast: f32,
}

#[derive(Clone, PartialEq)]
pub struct SheetRequest {
    pub photo: Photo,
    pub adjustment: Adjustment,
    pub kind: SheetKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SheetKind {
    Overview { bounds: PixelSize },
    Detail { region: Rect, size: PixelSize, crisp: bool },
}

pub struct Sheet {
    pub texture: TextureHandle,
    pub full_size: PixelSize,
    pub damage: Option<String>,
}

/// Holds the sheets of the image on screen and of its neighbours, and no others.
pub struct Pictures {
    worker: OnDemand<SheetRequest, Sheet>,
    overviews: Vec<(SheetRequest, Result<Sheet>)>,
    detail: Option<(SheetRequest, Sheet)>,
}

impl Pictures {
    pub fn new(ctx: Context, jobs: Jobs) -> Self {
        let mut whole = None;
        let make = move |request: &SheetRequest| make(&ctx, request, &mut whole);
        let worker = OnDemand::new("Decoding an image", make, move |_| jobs.wake());
        Self { worker, overviews: Vec::new(), detail: None }
    }

    /// Takes in what has been decoded, and lets go of every image but those in `keep`.
    pub fn collect(&mut self, keep: &[Photo]) {
        for (request, sheet) in self.worker.collect() {
            match (request.kind, sheet) {
                (SheetKind::Detail { .. }, Ok(sheet)) => self.detail = Some((request, sheet)),
                (_, sheet) => {
                    self.overviews.retain(|(held, _)| held.photo != request.photo);
                    self.overviews.push((request, sheet));
                }
            }
        }
        self.overviews.retain(|(held, _)| keep.contains(&held.photo));
        self.detail.take_if(|(held, _)| keep.first() != Some(&held.photo));
    }

    /// Has those of `requests` decoded that are not held, in order.
    pub fn want(&self, requests: impl IntoIterator<Item = SheetRequest>) {
        self.worker.want(requests.into_iter().filter(|request| !self.holds(request)));
    }

    fn holds(&self, request: &SheetRequest) -> bool {
        let answers = |held: &SheetRequest, sheet: &Result<Sheet>| match (sheet, held.kind, request.kind) {
            (Err(_), ..) => true,
            (Ok(sheet), SheetKind::Overview { bounds: had }, SheetKind::Overview { bounds }) => {
                held.adjustment == request.adjustment
                    && imaging::fit_within(sheet.full_size, had) == imaging::fit_within(sheet.full_size, bounds)
            }
            _ => false,
        };
        self.detail.as_ref().is_some_and(|(held, _)| held == request)
            || self.overviews.iter().any(|(held, sheet)| held.photo == request.photo && answers(held, sheet))
    }

    /// The latest overview, which may have been made for another canvas size.
    pub fn overview(&self, photo: &Photo) -> Option<&Result<Sheet>> {
        self.overviews.iter().find(|(held, _)| held.photo == *photo).map(|(_, sheet)| sheet)
    }

    /// The latest detail of the image on screen, and the region that it shows.
    pub fn detail(&self) -> Option<(&Sheet, Rect)> {
        match &self.detail {
            Some((SheetRequest { kind: SheetKind::Detail { region, .. }, .. }, sheet)) => Some((sheet, *region)),
            _ => None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.worker.is_idle()
    }
}

/// `whole` keeps the full-size pixels for as long as the user is zooming about in one image.
fn make(ctx: &Context, request: &SheetRequest, whole: &mut Option<(Photo, Picture)>) -> Result<Sheet> {
    whole.take_if(|(photo, _)| *photo != request.photo);
    let (Picture { mut pixels, full_size, damage }, options) = match request.kind {
        SheetKind::Overview { bounds } => (imaging::load_within(&request.photo.path, bounds)?, TextureOptions::LINEAR),
        SheetKind::Detail { region, size, crisp } => {
            let (_, picture) = match whole {
                Some(whole) => whole,
                None => whole.insert((request.photo.clone(), imaging::load(&request.photo.path)?)),
            };
            let pixels = imaging::resize_region(&picture.pixels, &region, size, Resampling::Smooth);
            let options = if crisp { TextureOptions::NEAREST } else { TextureOptions::LINEAR };
            (Picture { pixels, full_size: picture.full_size, damage: None }, options)
        }
    };
    request.adjustment.apply(&mut pixels);
    Ok(Sheet { texture: upload(ctx, &pixels, options), full_size, damage })
}

impl Adjustment {
    fn apply(self, pixels: &mut RgbImage) {
        if self != Self::default() {
            // Brightness is a gamma curve, which lifts shadows without clipping highlights.
            let (gamma, slope) = (4_f32.powf(-self.brightness), 4_f32.powf(self.contrast));
            let levels: [u8; 256] =
                std::array::from_fn(|level| ((((level as f32 / 255.0).powf(gamma) - 0.5) * slope + 0.5) * 255.0) as u8);
            for level in pixels.iter_mut() {
                *level = levels[usize::from(*level)];
            }
        }
    }
}
