//! Looking at a large image in overlapping tiles, so that small objects keep their pixels.
//!
//! ```
//! use lookonce::detect::model::{Detector, ModelSource, Overrides};
//! use lookonce::detect::{nms, tiling::Tiles};
//!
//! let overrides = Overrides { tiles: Some(Tiles::Side(512)), ..Overrides::default() };
//! let detector = Detector::load_with(&ModelSource::Builtin, &overrides, &Default::default())?;
//! let candidates = detector.detect(&lookonce::scenes::scene(5, 0).pixels)?;
//! let detections = nms::survivors(&candidates, &detector.info().default_nms());
//! assert!(detections.iter().any(|detection| detection.score > 0.5));
//! # Ok::<(), lookonce::Error>(())
//! ```

mod join;
mod merge;
mod sizes;
mod tile;

pub(crate) use merge::LEAST_PIECE_SHARE;
pub use merge::{Group, Merged, Sighting, Way, merge};
pub(crate) use sizes::ObjectSizes;
pub use tile::Tile;

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::geometry::{PixelSize, Rect};
use crate::{Error, Result};

/// Each level's tiles are this many times as long as the last one's.
const LEVEL_FACTOR: f64 = 4.0;
/// An object that is longer than this share of a tile is learned at the next level.
const LONGEST_SHARE: f64 = 0.6;

/// How an image is cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tiling {
    /// The longer side of the finest tiles, in pixels of the image.
    pub side: u32,
    /// The least share of a tile's side that it has in common with its neighbour.
    pub overlap: f64,
    /// How many sizes of tile there are at most, each four times the last. They end with one that holds the whole image.
    pub levels: u8,
}

impl Tiling {
    pub const SIDES: RangeInclusive<u32> = 32..=65_536;
    pub const OVERLAPS: RangeInclusive<f64> = 0.05..=0.5;
    /// Enough to get from the smallest tile to the largest image.
    pub const MOST_LEVELS: u8 = 8;
    /// For one image.
    pub const MOST_TILES: usize = 10_000;
    /// The default limit for one image: the usual 300 for each of a hundred tiles.
    pub const MOST_DETECTIONS: usize = 30_000;

    /// For objects of unknown sizes: the usual overlap, and every level up to the whole image.
    pub fn new(side: u32) -> Self {
        Self { side, overlap: 0.2, levels: Self::MOST_LEVELS }
    }

    /// Itself, unless a number is out of its range.
    pub fn checked(self) -> Result<Self> {
        let Self { side, overlap, levels } = self;
        let fault = if !Self::SIDES.contains(&side) {
            format!("a tile's side is {} to {} pixels, not {side}", Self::SIDES.start(), Self::SIDES.end())
        } else if !Self::OVERLAPS.contains(&overlap) {
            let (least, most) = Self::OVERLAPS.into_inner();
            format!("tiles overlap by a share of their side from {least} to {most}, not {overlap}")
        } else if !(1..=Self::MOST_LEVELS).contains(&levels) {
            format!("tiles have 1 to {} levels, not {levels}", Self::MOST_LEVELS)
        } else {
            return Ok(self);
        };
        Err(Error::invalid(fault))
    }

    /// The tiles for a network with an `input` of this shape: the finest level first, and each row by row.
    pub fn tiles(&self, image: PixelSize, input: PixelSize) -> Result<Vec<Tile>> {
        let mut tiles = Vec::new();
        for level in 0..self.levels {
            let scale = self.side_at(level) / longer_side(input);
            let [(width, lefts), (height, tops)] = [(image.width, input.width), (image.height, input.height)]
                .map(|(whole, own)| self.spread(whole.into(), (f64::from(own) * scale).round().max(1.0)));
            let (count, least_side) = (lefts.len() * tops.len(), self.least_side(level));
            if tiles.len() + count > Self::MOST_TILES {
                let (PixelSize { width, height }, side, most) = (image, self.side, Self::MOST_TILES);
                let message = format!("{width}×{height} pixels make over {most} tiles of {side}; use larger tiles");
                return Err(Error::invalid(message));
            }
            for &top in &tops {
                let tile =
                    |&left: &f64| Tile { region: Rect::from_xywh(left, top, width, height), level, least_side, image };
                tiles.extend(lefts.iter().map(tile));
            }
            if count == 1 {
                break;
            }
        }
        Ok(tiles)
    }

    /// The length of the tiles along one axis, and their starts: as few as overlap enough, evenly from edge to edge.
    fn spread(&self, whole: f64, tile: f64) -> (f64, Vec<f64>) {
        let room = (whole - tile).max(0.0);
        let steps = (room / (tile * (1.0 - self.overlap))).ceil();
        (tile.min(whole), (0..=steps as usize).map(|step| (step as f64 * room / steps.max(1.0)).round()).collect())
    }

    fn side_at(&self, level: u8) -> f64 {
        f64::from(self.side) * LEVEL_FACTOR.powi(level.into())
    }

    /// Shorter objects are left to the level below, where some tile holds them whole.
    pub(crate) fn least_side(&self, level: u8) -> f64 {
        level.checked_sub(1).map_or(0.0, |finer| self.side_at(finer) * self.overlap)
    }

    /// How many pixels of the image fill a square input at this level.
    pub(crate) fn frame(&self, level: u8, image: PixelSize) -> f64 {
        self.side_at(level).min(longer_side(image))
    }

    /// The coarsest level that an image of this size has.
    pub(crate) fn last_level(&self, image: PixelSize) -> u8 {
        (0..self.levels).find(|&level| self.side_at(level) >= longer_side(image)).unwrap_or(self.levels - 1)
    }

    /// The level at which an object that is this long is learned.
    pub(crate) fn level_for(&self, length: f64) -> u8 {
        (0..self.levels).find(|&level| length <= LONGEST_SHARE * self.side_at(level)).unwrap_or(self.levels - 1)
    }
}

/// "tiles of 640 px that overlap by 20%".
impl fmt::Display for Tiling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "tiles of {} px that overlap by {:.0}%", self.side, self.overlap * 100.0)
    }
}

pub(crate) fn longer_side(size: PixelSize) -> f64 {
    size.width.max(size.height).into()
}

/// What the user says of tiles. It parses from, and prints as, the value of `--tiles`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tiles {
    /// As the labels or the model suggest.
    #[default]
    Auto,
    /// Every image goes in whole.
    Off,
    /// Of this many pixels of the image.
    Side(u32),
}

impl FromStr for Tiles {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("auto", _) => Ok(Self::Auto),
            ("off", _) => Ok(Self::Off),
            (_, Ok(side)) => Tiling::new(side).checked().map(|_| Self::Side(side)),
            _ => Err(Error::invalid("expected auto, off, or a tile's side in pixels")),
        }
    }
}

impl fmt::Display for Tiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.write_str("auto"),
            Self::Off => formatter.write_str("off"),
            Self::Side(side) => side.fmt(formatter),
        }
    }
}
