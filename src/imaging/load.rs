use std::io::{BufRead, BufReader};
use std::path::Path;

use image::{DynamicImage, ImageError, ImageFormat, RgbImage};

use super::stored::{Header, Stored};
use super::{MAX_PIXELS, Resampling, fit_within, jpeg, other_formats, rare_tiff, resize_region};
use crate::geometry::{PixelSize, Rect};
use crate::platform::files::{self, File};
use crate::support::{AtPath, Error, Result, windows};

/// A decoded image.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The whole upright image, possibly reduced.
    pub pixels: RgbImage,
    /// The upright size in the file, which labels refer to.
    pub full_size: PixelSize,
    /// Why `pixels` hold only a part of the image, if the file is damaged.
    pub damage: Option<String>,
}

/// The size of the image once upright, from its header alone.
pub fn upright_size(path: &Path) -> Result<PixelSize> {
    let (_, header) = open(path)?;
    Ok(header.turned(header.stored_size))
}

/// Decodes the whole image.
pub fn load(path: &Path) -> Result<Picture> {
    decode(path, |full_size| full_size, None)
}

/// Decodes at the quickest size that is no smaller than what `wanted` makes of the full size.
pub fn load_at_least(path: &Path, wanted: impl FnOnce(PixelSize) -> PixelSize) -> Result<Picture> {
    decode(path, wanted, None)
}

/// Decodes to exactly the size that `wanted` makes of the full size.
pub fn load_resized(
    path: &Path,
    wanted: impl FnOnce(PixelSize) -> PixelSize,
    resampling: Resampling,
) -> Result<Picture> {
    decode(path, wanted, Some(resampling))
}

/// Decodes a thumbnail or a view that fits `bounds`. A smaller image keeps its size.
pub fn load_within(path: &Path, bounds: PixelSize) -> Result<Picture> {
    load_resized(path, |full_size| fit_within(full_size, bounds), Resampling::Smooth)
}

fn decode(path: &Path, wanted: impl FnOnce(PixelSize) -> PixelSize, resampling: Option<Resampling>) -> Result<Picture> {
    let (decoding, header) = open(path)?;
    let full_size = header.turned(header.stored_size);
    if u64::from(full_size.width) * u64::from(full_size.height) > MAX_PIXELS {
        let (PixelSize { width, height }, limit) = (full_size, MAX_PIXELS / 1_000_000);
        return Err(Error::file(path, format!("{width} × {height} pixels is over the limit of {limit} megapixels")));
    }
    let wanted = header.turned(wanted(full_size));
    let Stored { mut pixels, extent, damage } = match decoding {
        Decoding::Jpeg => jpeg::decode(&files::read(path).at(path)?, header.stored_size, wanted).at(path)?,
        Decoding::RareTiff => rare_tiff::decode(files::read(path).at(path)?, header.stored_size).at(path)?,
        Decoding::Other(decoder) => other_formats::decode(decoder).map_err(other_formats::describe).at(path)?,
    };
    if let Some(resampling) = resampling.filter(|_| extent != wanted.into()) {
        pixels = resize_region(&pixels, &Rect::from(extent), wanted, resampling);
    }
    let mut upright = DynamicImage::ImageRgb8(pixels);
    upright.apply_orientation(header.orientation);
    Ok(Picture { pixels: upright.into_rgb8(), full_size, damage })
}

enum Decoding {
    Jpeg,
    RareTiff,
    Other(Box<dyn image::ImageDecoder>),
}

fn open(path: &Path) -> Result<(Decoding, Header)> {
    // Labels from another system may name `COM1.png`, and reading that would wait for a device.
    if cfg!(windows) && windows::is_device(&path.file_name().unwrap_or_default().to_string_lossy()) {
        return Err(Error::file(path, "Windows allows no file of this name"));
    }
    let mut reader = BufReader::new(File::open(path).at(path)?);
    let start = reader.fill_buf().at(path)?;
    if start.is_empty() {
        return Err(Error::file(path, "the file is empty"));
    }
    let (decoding, header) = match image::guess_format(start) {
        Ok(ImageFormat::Jpeg) => (Decoding::Jpeg, jpeg::header(reader).at(path)?),
        Ok(format) if format.reading_enabled() => match other_formats::open(reader, format) {
            Ok((decoder, header)) => (Decoding::Other(decoder), header),
            Err(ImageError::Unsupported(_)) if format == ImageFormat::Tiff => {
                (Decoding::RareTiff, rare_tiff::header(BufReader::new(File::open(path).at(path)?)).at(path)?)
            }
            Err(error) => return Err(Error::file(path, other_formats::describe(error))),
        },
        _ => return Err(Error::file(path, "not a JPEG, PNG, WebP, BMP, TIFF or GIF image")),
    };
    if header.stored_size.width == 0 || header.stored_size.height == 0 {
        return Err(Error::file(path, "the image has no pixels"));
    }
    Ok((decoding, header))
}
