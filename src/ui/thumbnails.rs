//! Small textures of images and of parts of them, made in the background for lists and galleries.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use egui::{Context, TextureHandle, TextureOptions, Ui};
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::widgets::{paint_icon, paint_texture, upload};
use super::{Icon, theme};
use crate::Result;
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::imaging::{self, Picture, Resampling};
use crate::workspace::{Jobs, OnDemand, Photo, PhotoVersions};

const BUDGET_BYTES: usize = 32 << 20;
/// Each may hold a whole decoded photo.
const MOST_WORKERS: usize = 4;
/// How long a thumbnail waits for others to be shown with, so that a page of them does not cost a frame each.
const BATCH_DELAY: Duration = Duration::from_millis(100);
/// Sizes are rounded up to a multiple of this, so that resizing a panel does not remake its thumbnails.
const SIZE_STEP: u32 = 32;

/// A bounded cache. What is painted during a frame and not yet there is made next; what has scrolled away is not.
pub struct Thumbnails {
    /// An image always goes to the same worker, which decodes it once for all its crops.
    workers: Vec<OnDemand<ThumbnailKey, Thumbnail>>,
    made: RefCell<LruCache<ThumbnailKey, Option<Thumbnail>>>,
    missing: RefCell<Vec<ThumbnailKey>>,
    bytes: usize,
    versions: PhotoVersions,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ThumbnailKey {
    photo: Photo,
    /// Corners, in whole pixels.
    crop: Option<[i64; 4]>,
    side: u32,
}

struct Thumbnail {
    texture: TextureHandle,
    /// The part of the image that the texture shows.
    region: Rect,
    damaged: bool,
}

impl Thumbnails {
    pub(super) fn new(ctx: Context, jobs: Jobs) -> Self {
        let worker = |_| {
            let (ctx, jobs, mut last) = (ctx.clone(), jobs.clone(), None);
            let make = move |request: &ThumbnailKey| make(&ctx, request, &mut last);
            OnDemand::new("Making a thumbnail", make, move |was_last| {
                jobs.wake_after(if was_last { Duration::ZERO } else { BATCH_DELAY })
            })
        };
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let (workers, made) = ((0..cores.min(MOST_WORKERS)).map(worker).collect(), RefCell::new(LruCache::unbounded()));
        Self { workers, made, missing: RefCell::default(), bytes: 0, versions: PhotoVersions::default() }
    }

    /// Paints the image at `path`, or its part `crop`, as large as fits `place`.
    ///
    /// Once the picture is there, returns `screen_from_image`, for drawing boxes over it.
    pub fn paint(&self, ui: &Ui, place: egui::Rect, path: &Path, crop: Option<&Rect>) -> Option<Transform> {
        if !ui.is_rect_visible(place) {
            return None;
        }
        let (colors, painter) = (theme::colors(ui), ui.painter());
        let side = ((place.size().max_elem() * ui.pixels_per_point()) as u32).max(1).next_multiple_of(SIZE_STEP);
        let crop =
            crop.map(|crop| [crop.x1.floor(), crop.y1.floor(), crop.x2.ceil(), crop.y2.ceil()].map(|at| at as i64));
        let request = ThumbnailKey { photo: self.versions.at(path), crop, side };
        painter.rect_filled(place, 2, colors.canvas);
        match self.made.borrow_mut().get(&request) {
            None => self.missing.borrow_mut().push(request),
            Some(None) => paint_icon(ui, place, Icon::ImageOff, colors.warning),
            Some(Some(thumbnail)) => {
                let size = thumbnail.texture.resolution_vec2();
                let shown = egui::Rect::from_center_size(place.center(), size * (place.size() / size).min_elem());
                paint_texture(painter, &thumbnail.texture, shown);
                if thumbnail.damaged {
                    paint_icon(ui, place, Icon::TriangleAlert, colors.warning);
                }
                return Some(Transform::between(&thumbnail.region, &super::canvas::from_egui(shown)));
            }
        }
        None
    }

    pub(super) fn begin_frame(&mut self, versions: &PhotoVersions) {
        self.versions = versions.clone();
        let made = self.made.get_mut();
        let bytes = |thumbnail: &Option<Thumbnail>| 256 + thumbnail.as_ref().map_or(0, |made| made.texture.byte_size());
        for (request, thumbnail) in self.workers.iter().flat_map(OnDemand::collect) {
            let thumbnail = thumbnail.ok();
            self.bytes += bytes(&thumbnail);
            self.bytes -= made.put(request, thumbnail).as_ref().map_or(0, bytes);
        }
        while self.bytes > BUDGET_BYTES
            && let Some((_, oldest)) = made.pop_lru()
        {
            self.bytes -= bytes(&oldest);
        }
    }

    /// Asks for what this frame lacked, unless the cores are needed for something that the user is waiting for.
    pub(super) fn end_frame(&mut self, hold_back: bool) {
        let mut shares = vec![Vec::new(); self.workers.len()];
        for request in self.missing.take().into_iter().filter(|_| !hold_back) {
            shares[FxBuildHasher.hash_one(&request.photo) as usize % self.workers.len()].push(request);
        }
        for (worker, share) in self.workers.iter().zip(shares) {
            worker.want(share);
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.workers.iter().all(OnDemand::is_idle)
    }
}

/// `last` is the picture that the previous thumbnail came from: neighbouring crops mostly share one.
fn make(ctx: &Context, request: &ThumbnailKey, last: &mut Option<(Photo, Picture)>) -> Result<Thumbnail> {
    let region = |full: PixelSize| match request.crop.map(|corners| corners.map(|at| at as f64)) {
        Some([x1, y1, x2, y2]) => {
            // A crop that hangs over the edge slides in, and so keeps its shape.
            let slide = |low: f64, high: f64, side: u32| (-low).max(0.0) - (high - f64::from(side)).max(0.0);
            let (dx, dy) = (slide(x1, x2, full.width), slide(y1, y2, full.height));
            Rect::new(x1, y1, x2, y2).translated(dx, dy).clipped(&full.into())
        }
        None => full.into(),
    };
    let scale = |full: PixelSize| f64::from(request.side) / region(full).longer_side().max(1.0);
    let scaled = |size: Size, scale: f64| {
        PixelSize::new((size.width * scale).ceil().max(1.0) as u32, (size.height * scale).ceil().max(1.0) as u32)
    };
    let needed = |full: PixelSize| scaled(full.into(), scale(full).min(1.0));
    let will_do = |picture: &Picture| picture.pixels.width() >= needed(picture.full_size).width;
    let picture = match last.take() {
        Some((photo, picture)) if photo == request.photo && will_do(&picture) => picture,
        _ => imaging::load_at_least(&request.photo.path, needed)?,
    };
    let (full, decoded) = (picture.full_size, PixelSize::from(picture.pixels.dimensions()));
    let source = Transform::between(&full.into(), &decoded.into()).rect(&region(full));
    let pixels =
        imaging::resize_region(&picture.pixels, &source, scaled(region(full).size(), scale(full)), Resampling::Smooth);
    let damaged = picture.damage.is_some();
    if request.crop.is_some() && picture.pixels.len() <= BUDGET_BYTES * 2 {
        *last = Some((request.photo.clone(), picture));
    }
    Ok(Thumbnail { texture: upload(ctx, &pixels, TextureOptions::LINEAR), region: region(full), damaged })
}
