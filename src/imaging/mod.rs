//! Image files as upright 8-bit RGB: decoding, resizing, saving and caching.
//!
//! JPEG, PNG, WebP, BMP, TIFF and GIF are told apart by their content, whatever the file is called.
//!
//! ```
//! use lookonce::geometry::PixelSize;
//! use lookonce::imaging;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("photo.jpg");
//!
//! imaging::save(&image::RgbImage::new(400, 200), &path)?;
//! let thumbnail = imaging::load_within(&path, PixelSize::new(100, 100))?;
//! assert_eq!(thumbnail.pixels.dimensions(), (100, 50));
//! assert_eq!(thumbnail.full_size, PixelSize::new(400, 200));
//! # Ok::<(), lookonce::Error>(())
//! ```

pub mod likeness;

mod bilinear;
mod cache;
mod glance;
mod jpeg;
mod load;
mod other_formats;
mod rare_tiff;
mod resize;
mod save;
mod stored;

#[doc(hidden)]
pub use cache::Cache;
pub(crate) use glance::Glance;
pub use load::{Picture, load, load_at_least, load_resized, load_within, upright_size};
pub use resize::{Resampling, fit_within, resize, resize_region};
pub use save::save;

use std::path::Path;

/// Images with more pixels than this are refused before any is decoded.
pub const MAX_PIXELS: u64 = 300_000_000;

/// The endings, in lower case, of the files that count as images.
pub const EXTENSIONS: [&str; 10] = ["jpg", "jpeg", "png", "webp", "bmp", "tif", "tiff", "gif", "jfif", "jpe"];

/// Whether the name is an image's. The `._photo.jpg` companions that macOS leaves in archives are not.
pub fn is_image_name(path: &Path) -> bool {
    crate::support::has_extension(path, &EXTENSIONS)
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"._"))
}
