//! A frame's time is kept in its JPEG file, as a comment, so that it goes wherever the frame is copied.

use std::io::Read;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageResult, RgbImage};

const QUALITY: u8 = 92;
const COMMENT: [u8; 2] = [0xFF, 0xFE];
/// The start marker and the JFIF segment, which must come first.
const HEAD: usize = 20;
const LABEL: &str = "seconds=";

pub fn encode(pixels: &RgbImage, seconds: f64) -> ImageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, QUALITY))?;
    let text = format!("{LABEL}{seconds:.3};");
    bytes.splice(HEAD..HEAD, [&COMMENT, &(text.len() as u16 + 2).to_be_bytes(), text.as_bytes()].concat());
    Ok(bytes)
}

/// When in its video a frame is shown, in seconds, if [`extract`](super::extract) wrote it.
pub fn time_of(frame: &Path) -> Option<f64> {
    let mut start = [0; 64];
    std::fs::File::open(frame).ok()?.read_exact(&mut start).ok()?;
    let text = String::from_utf8_lossy(&start[HEAD..].strip_prefix(&COMMENT)?[2..]);
    text.strip_prefix(LABEL)?.split_once(';')?.0.parse().ok().filter(|seconds: &f64| seconds.is_finite())
}
