//! JPEG goes to zune-jpeg directly, for the reduced decoding and header-only reading that `image` hides.

use std::io::BufReader;

use image::RgbImage;
use image::metadata::Orientation;
use zune_core::bytestream::ZCursor;
use zune_core::colorspace::ColorSpace;
use zune_core::options::{DecoderOptions, JpegScale};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;

use super::stored::{Header, Stored};
use crate::geometry::{PixelSize, Size};
use crate::platform::files::File;

/// Smallest first. The odd eighths are left out: they decode no faster than the whole image.
const SCALES: [JpegScale; 3] = [JpegScale::Eighth, JpegScale::Quarter, JpegScale::Half];

/// What shows where a damaged file has no data.
const MISSING: u8 = 128;

fn lenient() -> DecoderOptions {
    let side = usize::from(u16::MAX);
    let options = DecoderOptions::default().set_max_width(side).set_max_height(side);
    options.set_strict_mode(false).jpeg_set_out_colorspace(ColorSpace::RGB)
}

pub(super) fn header(reader: BufReader<File>) -> Result<Header, String> {
    let mut decoder = JpegDecoder::new_with_options(reader, lenient());
    decoder.decode_headers().map_err(|error| describe(&error))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok(Header {
        stored_size: PixelSize::new(width as u32, height as u32),
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
    })
}

/// Decodes an image of `size` at the smallest scale that leaves at least `wanted`.
pub(super) fn decode(bytes: &[u8], size: PixelSize, wanted: PixelSize) -> Result<Stored, String> {
    let scale = SCALES.into_iter().find(|scale| {
        let divisor = scale.denominator() as u32;
        size.width / divisor >= wanted.width && size.height / divisor >= wanted.height
    });
    let divisor = scale.map_or(1.0, |scale| scale.denominator() as f64);
    let extent = Size::new(f64::from(size.width) / divisor, f64::from(size.height) / divisor);
    let mut pixels = RgbImage::new(extent.width.ceil() as u32, extent.height.ceil() as u32);
    let options = lenient().jpeg_set_scale(scale);

    // Only a strict pass tells of damage, and only a lenient one shows all that is left.
    let Err(damage) = decode_into(bytes, options, true, &mut pixels) else {
        return Ok(Stored { pixels, extent, damage: None });
    };
    pixels.fill(MISSING);
    if decode_into(bytes, options, false, &mut pixels).is_err() && pixels.iter().all(|&value| value == MISSING) {
        return Err(describe(&damage));
    }
    Ok(Stored { pixels, extent, damage: Some(describe(&damage)) })
}

fn decode_into(bytes: &[u8], options: DecoderOptions, strict: bool, out: &mut [u8]) -> Result<(), DecodeErrors> {
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // Stray bytes between header segments are common and lose nothing.
    decoder.decode_headers()?;
    decoder.set_options(options.set_strict_mode(strict));
    decoder.decode_into(out)
}

fn describe(error: &DecodeErrors) -> String {
    if error.is_recoverable_eof() {
        "the JPEG data ends early".to_owned()
    } else {
        format!("bad JPEG data: {}", error.to_string().trim().trim_matches('"'))
    }
}
