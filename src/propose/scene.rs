//! An image as the pretrained networks see it: whole, or in tiles if its objects are too small for that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Encoding;
use super::traits::TileScene;
use crate::Result;
use crate::detect::tiling::{ObjectSizes, Tile, Tiles, Tiling};
use crate::geometry::{PixelSize, Rect};

/// The side of OWL-ViT's input, and of the smallest tile.
const INPUT: u32 = 768;
/// Small objects should be at least one of its patches across.
const SMALL_OBJECT_SIDE: f64 = 32.0;
/// Each takes as long as a photo does.
const MOST_TILES: usize = 100;

/// The tiles for labels of these sizes. Their side only ever doubles, so that one more label seldom changes it.
pub(super) fn choose_tiling(tiles: Tiles, sizes: &ObjectSizes) -> Option<Tiling> {
    match tiles {
        Tiles::Side(side) => Some(Tiling::new(side)),
        Tiles::Auto if sizes.need_tiles(INPUT) => {
            let doublings = (sizes.small_side() / SMALL_OBJECT_SIDE).log2().clamp(0.0, 6.0) as u32;
            let usual = sizes.quantile(0.5, |_, image| Some(Rect::from(image).area()));
            let is_affordable = |tiling: &Tiling| {
                usual / (f64::from(tiling.side) * (1.0 - tiling.overlap)).powi(2) <= MOST_TILES as f64
            };
            (doublings..=6).map(|doublings| Tiling::new(INPUT << doublings)).find(is_affordable)
        }
        Tiles::Auto | Tiles::Off => None,
    }
}

/// An image to encode, and how. A path alone stands for the image as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub(crate) path: PathBuf,
    pub(crate) tiling: Option<Tiling>,
    /// If set, only the coarsest tile and those that show these boxes are wanted, up to a number.
    pub(super) around: Option<(Vec<Rect>, usize)>,
}

impl Request {
    /// For all of an image's tiles.
    pub fn new(path: PathBuf, tiling: Option<Tiling>) -> Self {
        Self { path, tiling, around: None }
    }

    /// The image's tiles, and the positions of those that are wanted. The coarsest come first, since they tell most.
    pub(super) fn tiles(&self, image: PixelSize) -> Result<(Vec<Tile>, Vec<usize>)> {
        let tiles = Tile::all(self.tiling, image, PixelSize::new(INPUT, INPUT))?;
        let Some((rects, most)) = &self.around else { return Ok((tiles.clone(), (0..tiles.len()).rev().collect())) };
        let mut wanted = vec![tiles.len() - 1];
        for tile in rects.iter().map(|rect| Tile::best_for(&tiles, rect)).chain(rects.is_empty().then_some(0)) {
            if wanted.len() < *most && !wanted.contains(&tile) {
                wanted.push(tile);
            }
        }
        Ok((tiles, wanted))
    }
}

impl From<PathBuf> for Request {
    fn from(path: PathBuf) -> Self {
        Self::new(path, None)
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Request {
    fn from(path: &P) -> Self {
        path.as_ref().to_owned().into()
    }
}

/// What the pretrained networks have made of an image.
pub struct Scene {
    pub(super) tiles: Vec<Tile>,
    /// For each tile, unless it was not asked for or is yet to come.
    pub(super) encodings: Vec<Option<Arc<Encoding>>>,
    /// Each takes megabytes, so only the one that was last used is kept.
    last: Mutex<Option<(usize, Arc<TileScene>)>>,
}

impl Scene {
    pub(super) fn new(tiles: Vec<Tile>, encodings: Vec<Option<Arc<Encoding>>>) -> Self {
        Self { tiles, encodings, last: Mutex::default() }
    }

    pub(super) fn whole(encoding: Arc<Encoding>) -> Self {
        Self::new(vec![Tile::whole(encoding.size)], vec![Some(encoding)])
    }

    /// The image's upright size.
    pub fn size(&self) -> PixelSize {
        self.tiles[0].image
    }

    /// The tile at this position, if it is encoded.
    pub(super) fn tile(&self, position: usize) -> Option<Arc<TileScene>> {
        let known = self.last.lock().clone().filter(|(last, _)| *last == position);
        let (_, scene) =
            known.or_else(|| Some((position, TileScene::new(self.encodings[position].as_ref()?).into())))?;
        *self.last.lock() = Some((position, scene.clone()));
        Some(scene)
    }

    /// The tile that shows a box best, if it is encoded, and the box in its pixels.
    pub(super) fn around(&self, rect: &Rect) -> Option<(Arc<TileScene>, Rect)> {
        let position = Tile::best_for(&self.tiles, rect);
        Some((self.tile(position)?, self.tiles[position].tile_from_image().rect(rect)))
    }
}
