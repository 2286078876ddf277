//! Every format but JPEG, and the conversion of its samples to 8-bit RGB.

use std::io::{BufReader, ErrorKind};

use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, RgbImage};

use super::MAX_PIXELS;
use super::stored::{Header, Stored};
use crate::geometry::PixelSize;
use crate::platform::files::File;

/// What shows through transparency: a grey on which both black and white artwork can be seen.
const BACKDROP: f32 = 204.0;

pub(super) fn open(reader: BufReader<File>, format: ImageFormat) -> ImageResult<(Box<dyn ImageDecoder>, Header)> {
    let mut reader = ImageReader::with_format(reader, format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let header = Header { stored_size: decoder.dimensions().into(), orientation };
    Ok((Box::new(decoder), header))
}

pub(super) fn decode(decoder: Box<dyn ImageDecoder>) -> ImageResult<Stored> {
    let (size, color) = (PixelSize::from(decoder.dimensions()), decoder.color_type());
    let channels = usize::from(color.channel_count());
    let (rgb, damage) = match color.bytes_per_pixel() / color.channel_count() {
        1 => {
            let (samples, damage) = read::<u8>(decoder)?;
            (if channels == 3 { samples } else { to_rgb(&samples, channels, (0.0, 255.0), 255.0) }, damage)
        }
        2 => {
            let (samples, damage) = read::<u16>(decoder)?;
            (stretched(&samples, channels, u16::MAX.into()), damage)
        }
        _ => {
            let (samples, damage) = read::<f32>(decoder)?;
            (stretched(&samples, channels, 1.0), damage)
        }
    };
    let pixels = RgbImage::from_raw(size.width, size.height, rgb).expect("three bytes were made for each pixel");
    Ok(Stored { pixels, extent: size.into(), damage })
}

pub(super) fn describe(error: ImageError) -> String {
    match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => "the file ends early".to_owned(),
        ImageError::Unsupported(error) => format!("this kind of image cannot be read; save it as PNG ({error})"),
        error => error.to_string(),
    }
}

/// The samples, and the fault that cut them short. Fails only if none were read.
fn read<T: bytemuck::Pod>(decoder: Box<dyn ImageDecoder>) -> ImageResult<(Vec<T>, Option<String>)> {
    let mut samples = vec![T::zeroed(); decoder.total_bytes() as usize / size_of::<T>()];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut samples);
    match decoder.read_image_boxed(bytes) {
        Err(error) if bytes.iter().all(|&byte| byte == 0) => Err(error),
        outcome => Ok((samples, outcome.err().map(describe))),
    }
}

/// Spreads the range in use over 8 bits: a 12-bit sensor's picture would otherwise be almost black.
pub(super) fn stretched<T: Copy + Into<f32>>(samples: &[T], channels: usize, full_scale: f32) -> Vec<u8> {
    let colors = if channels < 3 { 1 } else { 3 };
    let values = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colors]).map(|&value| value.into());
    let (low, high) = values
        .filter(|value: &f32| value.is_finite())
        .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
    to_rgb(samples, channels, if low < high { (low, high) } else { (0.0, full_scale) }, full_scale)
}

pub(super) fn to_rgb<T: Copy + Into<f32>>(
    samples: &[T],
    channels: usize,
    (black, white): (f32, f32),
    opaque: f32,
) -> Vec<u8> {
    let gain = 255.0 / (white - black);
    let level = |value: T| (value.into() - black) * gain;
    let solid = |value: T| (level(value) + 0.5) as u8;
    let blended = |value: T, alpha: T| (BACKDROP + (level(value) - BACKDROP) * (alpha.into() / opaque) + 0.5) as u8;
    let rgb: Vec<[u8; 3]> = match channels {
        1 => samples.iter().map(|&grey| [solid(grey); 3]).collect(),
        2 => samples.as_chunks().0.iter().map(|&[grey, alpha]| [blended(grey, alpha); 3]).collect(),
        3 => samples.as_chunks().0.iter().map(|&[r, g, b]| [solid(r), solid(g), solid(b)]).collect(),
        _ => samples.as_chunks().0.iter().map(|&[r, g, b, a]| [blended(r, a), blended(g, a), blended(b, a)]).collect(),
    };
    rgb.into_flattened()
}
