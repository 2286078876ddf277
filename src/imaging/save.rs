use std::path::Path;

use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;

use crate::support::{AtPath, Result, write_atomically};

const JPEG_QUALITY: u8 = 92;

/// Writes a JPEG if the name ends in `.jpg` or `.jpeg`, and otherwise a PNG.
pub fn save(image: &RgbImage, path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    match image::ImageFormat::from_path(path) {
        Ok(image::ImageFormat::Jpeg) => {
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
        }
        _ => image.write_with_encoder(PngEncoder::new(&mut bytes)),
    }
    .at(path)?;
    write_atomically(path, &bytes)
}
