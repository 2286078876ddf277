//! One tile, and how boxes lie in it.

use std::sync::Arc;

use image::RgbImage;

use super::Tiling;
use crate::Result;
use crate::dataset::{DetectedShape, Detection, Landmark, Object};
use crate::detect::InputSpec;
use crate::geometry::{PixelSize, Rect, Transform};

/// A box that ends this near a seam may go on beyond it: shares of the tile's side and of its own.
const SEAM_MARGINS: [f64; 2] = [0.01, 0.04];

/// A part of an image that goes through a network as if it were an image itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    /// In whole pixels of the image.
    pub region: Rect,
    /// From 0 for the finest tiles.
    pub level: u8,
    /// Shorter objects are left to finer tiles.
    pub least_side: f64,
    /// The size of the whole image.
    pub image: PixelSize,
}

impl Tile {
    /// The tile that is all of an image.
    pub fn whole(image: PixelSize) -> Self {
        Self { region: image.into(), level: 0, least_side: 0.0, image }
    }

    /// The [tiles](Tiling::tiles) of a tiling, or without one the whole image.
    pub fn all(tiling: Option<Tiling>, image: PixelSize, input: PixelSize) -> Result<Vec<Self>> {
        tiling.map_or(Ok(vec![Self::whole(image)]), |tiling| tiling.tiles(image, input))
    }

    /// The position of the tile that shows most of a box: of several the finest, and then the one that has it most central.
    pub fn best_for(tiles: &[Self], rect: &Rect) -> usize {
        let demerits = |tile: &Self| {
            let hidden = rect.area() - rect.clipped(&tile.region).area();
            let distance = tile.region.center().distance(rect.center());
            (!tile.region.contains(rect.center()), hidden, tile.level, distance)
        };
        let ranked = tiles.iter().map(demerits).enumerate();
        ranked.reduce(|best, other| if other.1 < best.1 { other } else { best }).map_or(0, |(position, _)| position)
    }

    pub fn size(&self) -> PixelSize {
        PixelSize::new(self.region.width() as u32, self.region.height() as u32)
    }

    pub fn is_whole(&self) -> bool {
        self.size() == self.image
    }

    pub fn network_from_image(&self, input: &InputSpec) -> Transform {
        Transform::between(&self.region, &input.placement(self.size()))
    }

    pub fn tile_from_image(&self) -> Transform {
        Transform::shift(-self.region.x1, -self.region.y1)
    }

    /// Its pixels, from those of the image at full size.
    pub(crate) fn pixels(&self, image: &RgbImage) -> RgbImage {
        let [left, top, right, bottom] = self.region.sides().map(|side| side as usize);
        let rows = image.chunks_exact(image.width() as usize * 3).take(bottom).skip(top);
        let bytes = Vec::from_iter(rows.map(|row| &row[left * 3..right * 3])).concat();
        RgbImage::from_raw(self.size().width, self.size().height, bytes).expect("a tile lies in its image")
    }

    /// Whether a box is large enough for this tile's level.
    pub(crate) fn suits(&self, rect: &Rect) -> bool {
        rect.longer_side() >= self.least_side
    }

    /// A bit for each side at which a box comes within so many `margins` of a seam. The image's own edges are no seams.
    pub(crate) fn cut_sides(&self, rect: &Rect, margins: f64) -> u8 {
        let (own, edges, sides) = (self.region.sides(), Rect::from(self.image).sides(), rect.sides());
        let is_cut = |side: &usize| {
            let length = |sides: [f64; 4]| sides[side % 2 + 2] - sides[side % 2];
            let gap = (sides[*side] - own[*side]) * if *side < 2 { 1.0 } else { -1.0 };
            own[*side] != edges[*side]
                && gap < margins * (SEAM_MARGINS[0] * length(own) + SEAM_MARGINS[1] * length(sides))
        };
        (0..4).filter(is_cut).map(|side| 1 << side).sum()
    }

    /// Moves what was found in the tile to pixels of the image.
    pub(crate) fn place(&self, detections: &mut [Detection]) {
        let image_from_tile = self.tile_from_image().inverse();
        // One box's candidates for different classes follow each other, and share their shape.
        let address = |detection: &Detection| detection.shape.as_ref().map(Arc::as_ptr);
        for run in detections.chunk_by_mut(|a, b| address(a) == address(b)) {
            let shape = run[0].shape.as_ref().map(|shape| {
                DetectedShape::new(shape.geometry.transformed(&image_from_tile), self.image, shape.has_own_box)
            });
            for detection in run {
                (detection.rect, detection.shape) = (image_from_tile.rect(&detection.rect), shape.clone());
                detection.landmarks = detection.landmarks.as_deref().map(|own| moved(own, &image_from_tile).collect());
            }
        }
    }

    /// The labels as the tile shows them, stretched to `size`, with boxes and landmarks only.
    ///
    /// One of which less than half shows is marked as a crowd, so that it is neither taught nor punished.
    pub(crate) fn labels(&self, objects: &[Object], size: PixelSize) -> Vec<Object> {
        let new_from_image = Transform::between(&self.region, &size.into());
        let shown = |object: &Object| {
            let whole = object.bounds()?.clipped(&self.image.into());
            let part = Some(whole.clipped(&self.region)).filter(|part| part.area() > 0.0 && self.suits(&whole))?;
            let mut shown = Object::boxed(object.class, new_from_image.rect(&part));
            shown.flags.crowd = object.flags.crowd || part.area() < whole.area() / 2.0;
            shown.landmarks = moved(&object.landmarks, &new_from_image).collect();
            // The inside of a far larger object is background to what lies on it.
            (object.flags.crowd || part.area() > whole.area() / 10.0).then_some(shown)
        };
        objects.iter().filter_map(shown).collect()
    }

    /// The detection in pixels of the tile, if at least half of it shows there.
    pub(crate) fn shown(&self, detection: &Detection) -> Option<Detection> {
        let (part, tile_from_image) = (detection.rect.clipped(&self.region), self.tile_from_image());
        (self.suits(&part) && part.area() >= detection.rect.area() / 2.0).then(|| Detection {
            rect: tile_from_image.rect(&part),
            landmarks: detection.landmarks.as_deref().map(|own| moved(own, &tile_from_image).collect()),
            ..detection.clone()
        })
    }
}

fn moved(landmarks: &[Landmark], new_from_old: &Transform) -> impl Iterator<Item = Landmark> {
    landmarks.iter().map(|landmark| Landmark { position: new_from_old.point(landmark.position), ..*landmark })
}
