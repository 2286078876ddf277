//! What each format's decoder gives.

use image::RgbImage;
use image::metadata::Orientation;

use crate::geometry::{PixelSize, Size};

/// What a file says about itself before its pixels.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub stored_size: PixelSize,
    pub orientation: Orientation,
}

/// Pixels as the file stores them, not yet upright.
pub(super) struct Stored {
    pub pixels: RgbImage,
    /// How much of `pixels` the image covers: a reduced JPEG may end within its last row and column.
    pub extent: Size,
    pub damage: Option<String>,
}

impl Header {
    /// Turns a stored size into an upright one, or back.
    pub fn turned(&self, size: PixelSize) -> PixelSize {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => PixelSize::new(size.height, size.width),
            _ => size,
        }
    }
}
