//! The TIFFs that `image` turns down: palette, grey with alpha, YCbCr, and signed or 32-bit samples.

use std::io::{Cursor, Read, Seek};

use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError};

use super::MAX_PIXELS;
use super::other_formats::{stretched, to_rgb};
use super::stored::{Header, Stored};
use crate::geometry::PixelSize;

const UNSUPPORTED: &str = "this kind of TIFF cannot be read; save it as PNG";

fn describe(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(cause) => format!("{UNSUPPORTED} ({cause})"),
        error => error.to_string(),
    }
}

pub(super) fn header(reader: impl Read + Seek) -> Result<Header, String> {
    let mut decoder = Decoder::new(reader).map_err(describe)?;
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
    let stored_size = decoder.dimensions().map_err(describe)?.into();
    Ok(Header { stored_size, orientation: orientation.unwrap_or(Orientation::NoTransforms) })
}

pub(super) fn decode(mut bytes: Vec<u8>, size: PixelSize) -> Result<Stored, String> {
    let palette = take_palette(&mut bytes).map_err(describe)?;
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_PIXELS as usize * 4, MAX_PIXELS as usize * 4);
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(describe)?.with_limits(limits);
    let color = decoder.colortype().map_err(describe)?;
    let channels = match color {
        ColorType::Gray(_) => 1,
        ColorType::Multiband { num_samples: 2, .. } => 2,
        ColorType::RGB(_) | ColorType::YCbCr(8) => 3,
        ColorType::RGBA(_) => 4,
        _ => return Err(UNSUPPORTED.to_owned()),
    };
    let rgb = match (decoder.read_image().map_err(describe)?, color) {
        (DecodingResult::U8(indices), ColorType::Gray(bits @ (1 | 2 | 4 | 8))) if !palette.is_empty() => {
            looked_up(&indices, bits.into(), size.width as usize, &palette)
        }
        (DecodingResult::U8(samples), ColorType::YCbCr(_)) => {
            samples.as_chunks().0.iter().flat_map(from_ycbcr).collect()
        }
        (DecodingResult::U8(samples), _) if color.bit_depth() == 8 => to_rgb(&samples, channels, (0.0, 255.0), 255.0),
        (DecodingResult::U16(samples), _) => stretched(&samples, channels, u16::MAX.into()),
        (DecodingResult::I16(samples), _) => stretched(&samples, channels, i16::MAX.into()),
        (DecodingResult::F32(samples), _) => stretched(&samples, channels, 1.0),
        (DecodingResult::U32(samples), _) => {
            stretched(&Vec::from_iter(samples.into_iter().map(|value| value as f32)), channels, u32::MAX as f32)
        }
        (DecodingResult::I32(samples), _) => {
            stretched(&Vec::from_iter(samples.into_iter().map(|value| value as f32)), channels, i32::MAX as f32)
        }
        _ => Vec::new(),
    };
    // Samples that are stored plane by plane come out short.
    let pixels = image::RgbImage::from_raw(size.width, size.height, rgb).ok_or(UNSUPPORTED)?;
    Ok(Stored { pixels, extent: size.into(), damage: None })
}

/// The reds, greens and blues of a palette image. The decoder refuses those, so it is relabelled as grey.
fn take_palette(bytes: &mut [u8]) -> Result<Vec<u16>, TiffError> {
    let mut decoder = Decoder::new(Cursor::new(&*bytes))?;
    let (palette, directory) = (decoder.find_tag_unsigned_vec(Tag::ColorMap)?, decoder.ifd_pointer());
    // The directory's entry for the photometric interpretation, whose one value is 3, and where that 3 is.
    let (entry, value_at) = match decoder.byte_order() {
        ByteOrder::LittleEndian => ([6, 1, 3, 0, 1, 0, 0, 0, 3, 0], 8),
        ByteOrder::BigEndian => ([1, 6, 0, 3, 0, 0, 0, 1, 0, 3], 9),
    };
    let directory = directory.and_then(|start| bytes.get_mut(start.0 as usize..)).unwrap_or_default();
    let Some((palette, at)) = palette.zip(memchr::memmem::find(directory, &entry)) else { return Ok(Vec::new()) };
    directory[at + value_at] = 1;
    Ok(palette)
}

/// Each row of `indices` begins at a byte.
fn looked_up(indices: &[u8], bits: usize, width: usize, palette: &[u16]) -> Vec<u8> {
    let color = |row: &[u8], x: usize| {
        let index = usize::from(row[x * bits / 8] >> (8 - bits - x * bits % 8)) & ((1 << bits) - 1);
        [0, 1, 2].map(|channel| palette.get(channel * palette.len() / 3 + index).map_or(0, |level| (level >> 8) as u8))
    };
    let rows = indices.chunks_exact((width * bits).div_ceil(8));
    rows.flat_map(|row| (0..width).flat_map(move |x| color(row, x))).collect()
}

fn from_ycbcr(&[luma, blue, red]: &[u8; 3]) -> [u8; 3] {
    let (luma, blue, red) = (f32::from(luma) + 0.5, f32::from(blue) - 128.0, f32::from(red) - 128.0);
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue].map(|level| level as u8)
}
