use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use lookonce::geometry::PixelSize;
use lookonce::imaging::{self, Cache, Picture};
use tempfile::TempDir;

fn written(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn loaded(bytes: &[u8]) -> lookonce::Result<Picture> {
    imaging::load(&written("photo.jpg", bytes).1)
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pictures/fixtures").join(name)
}

/// Black but for the top left quarter.
fn marked_corner(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([if x < width / 2 && y < height / 2 { 255 } else { 0 }; 3]))
}

/// Which quarters are bright: top left, top right, bottom left, bottom right.
fn bright_quarters(image: &RgbImage) -> [bool; 4] {
    [(1, 1), (3, 1), (1, 3), (3, 3)].map(|(x, y)| image[(image.width() * x / 4, image.height() * y / 4)][0] > 200)
}

fn noise() -> RgbImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(256, 256, |_, _| Rgb([random.u8(200..), random.u8(..50), random.u8(..50)]))
}

#[test]
fn the_format_comes_from_the_content() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    for format in [Jpeg, Png, WebP, Bmp, Tiff, Gif] {
        let picture = loaded(&encoded(marked_corner(48, 32), format)).unwrap();
        assert_eq!((picture.full_size, picture.damage), (PixelSize::new(48, 32), None), "{format:?}");
        assert_eq!(bright_quarters(&picture.pixels), [true, false, false, false], "{format:?}");
    }
}

#[test]
fn all_eight_orientations_come_out_upright_at_every_scale() {
    for (orientation, quarter) in (1..=8).zip([0, 1, 3, 2, 0, 1, 3, 2]) {
        let mut exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0".to_vec();
        exif.extend([orientation, 0, 0, 0, 0, 0, 0, 0]);
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        encoder.set_exif_metadata(exif).unwrap();
        marked_corner(240, 80).write_with_encoder(encoder).unwrap();
        let (_folder, path) = written("photo.jpg", &bytes);

        let upright = if orientation < 5 { PixelSize::new(240, 80) } else { PixelSize::new(80, 240) };
        assert_eq!(imaging::upright_size(&path).unwrap(), upright);
        for side in [240, 120, 45, 24] {
            let picture = imaging::load_within(&path, PixelSize::new(side, side)).unwrap();
            assert_eq!(picture.full_size, upright);
            assert_eq!(picture.pixels.dimensions(), (upright.width * side / 240, upright.height * side / 240));
            assert_eq!(bright_quarters(&picture.pixels), [0, 1, 2, 3].map(|q| q == quarter), "{orientation}");
        }
    }
}

#[test]
fn a_jpeg_is_decoded_no_larger_than_needed() {
    let (_folder, path) = written("photo.jpg", &encoded(marked_corner(403, 301), ImageFormat::Jpeg));
    for (wanted, decoded) in [(30, (51, 38)), (60, (101, 76)), (150, (202, 151)), (151, (403, 301))] {
        let picture = imaging::load_at_least(&path, |_| PixelSize::new(wanted, wanted)).unwrap();
        assert_eq!((picture.pixels.dimensions(), picture.full_size), (decoded, PixelSize::new(403, 301)));
    }
}

#[test]
fn grey_becomes_rgb() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png] {
        let (_folder, path) = written("grey", &encoded(ImageBuffer::from_pixel(64, 64, Luma([90_u8])), format));
        for side in [64, 8] {
            let picture = imaging::load_within(&path, PixelSize::new(side, side)).unwrap();
            assert!(picture.pixels.iter().all(|value| value.abs_diff(90) <= 1));
        }
    }
}

#[test]
fn less_common_kinds_of_file_keep_their_colours() {
    let tiffs = ["cmyk.tif", "palette.tif", "palette-1-bit.tif", "ycbcr.tif", "ycbcr-jpeg.tif"];
    for name in ["cmyk.jpg", "progressive.jpg"].into_iter().chain(tiffs) {
        let path = fixture(name);
        for side in [64, 16] {
            let pixels = imaging::load_within(&path, PixelSize::new(side, side)).unwrap().pixels;
            let found = [pixels[(2, 2)].0, pixels[(side - 2, 2)].0].concat();
            assert!(found.iter().zip([200, 40, 40, 30, 90, 220]).all(|(a, b)| a.abs_diff(b) < 4), "{name}: {found:?}");
        }
    }
}

#[test]
fn sixteen_bits_are_stretched_over_the_range_in_use() {
    let sensor = ImageBuffer::from_fn(3, 1, |x, _| Luma([[1000_u16, 1200, 2000][x as usize]]));
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        let picture = loaded(&encoded(sensor.clone(), format)).unwrap();
        assert_eq!(picture.pixels.into_raw(), [0, 0, 0, 51, 51, 51, 255, 255, 255]);
    }
}

#[test]
fn tiffs_of_32_bits_or_of_grey_with_alpha() {
    for (name, greys) in
        [("grey-i32.tif", [0, 51, 255]), ("grey-f32.tif", [0, 51, 255]), ("grey-alpha.tif", [0, 136, 204])]
    {
        assert_eq!(
            imaging::load(&fixture(name)).unwrap().pixels.into_raw(),
            greys.map(|grey| [grey; 3]).concat(),
            "{name}"
        );
    }
}

#[test]
fn transparency_shows_a_grey_backdrop() {
    let logo = RgbaImage::from_fn(3, 1, |x, _| Rgba([0, 0, 255, [255, 85, 0][x as usize]]));
    let picture = loaded(&encoded(logo, ImageFormat::Png)).unwrap();
    assert_eq!(picture.pixels.into_raw(), [0, 0, 255, 136, 136, 221, 204, 204, 204]);
}

#[test]
fn a_file_without_its_tail_shows_its_top_and_is_marked() {
    let mut random = fastrand::Rng::with_seed(2);
    let large = RgbImage::from_fn(512, 512, |_, _| Rgb([random.u8(200..), random.u8(..50), random.u8(..50)]));
    for format in [ImageFormat::Jpeg, ImageFormat::Png] {
        let bytes = encoded(large.clone(), format);
        let (_folder, path) = written("cut", &bytes[..bytes.len() * 2 / 3]);
        for side in [512, 64] {
            let picture = imaging::load_within(&path, PixelSize::new(side, side)).unwrap();
            assert!(picture.damage.is_some(), "{format:?} at {side}");
            assert!(picture.pixels[(5, 5)][0] > 180, "{format:?} at {side}");
        }
    }
}

#[test]
fn what_is_no_image_is_an_error_that_names_the_file() {
    for (bytes, cause) in [(&b""[..], "empty"), (b"<html>", "not a JPEG"), (b"\xff\xd8\xff\xe0\0", "ends early")] {
        let message = loaded(bytes).unwrap_err().to_string();
        assert!(message.contains("photo.jpg") && message.contains(cause), "{message}");
    }
}

#[test]
fn scrambled_files_never_panic() {
    use ImageFormat::{Bmp, Jpeg, Png, WebP};
    let mut random = fastrand::Rng::with_seed(3);
    let small = image::imageops::crop_imm(&noise(), 0, 0, 24, 24).to_image();
    let mut refused = 0;
    for format in [Jpeg, Png, WebP, Bmp] {
        let whole = encoded(small.clone(), format);
        for _ in 0..25 {
            let mut bytes = whole[..random.usize(whole.len() / 2..=whole.len())].to_vec();
            (0..4).for_each(|_| bytes[random.usize(whole.len() / 4..whole.len() / 2)] = random.u8(..));
            refused += usize::from(!loaded(&bytes).is_ok_and(|picture| picture.damage.is_none()));
        }
    }
    assert!(refused > 0);
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut bytes = encoded(noise(), ImageFormat::Jpeg);
    let frame = bytes.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    bytes[frame + 5..frame + 9].copy_from_slice(&[0xEA, 0x60, 0xEA, 0x60]);
    let message = loaded(&bytes).unwrap_err().to_string();
    assert!(message.ends_with("60000 × 60000 pixels is over the limit of 300 megapixels"), "{message}");
}

#[test]
fn image_names() {
    let names = ["a.JPG", "b/c.tiff", "d.webp", "a.txt", "jpg", "._a.jpg"];
    assert_eq!(names.map(|name| imaging::is_image_name(Path::new(name))), [true, true, true, false, false, false]);
}

#[test]
fn the_cache_drops_the_least_recently_used_beyond_its_budget() {
    let picture =
        |side| Arc::new(Picture { pixels: RgbImage::new(side, side), full_size: (side, side).into(), damage: None });
    let cache = Cache::new(2 * 300);
    let held = |keys: [char; 3]| keys.map(|key| cache.get(&key).is_some());
    for key in ['a', 'a', 'b'] {
        cache.insert(key, picture(10));
    }
    cache.get_or_load('a', || panic!("it is held")).unwrap();
    cache.insert('c', picture(10));
    assert_eq!(held(['a', 'b', 'c']), [true, false, true]);
    cache.insert('d', picture(100));
    assert_eq!(held(['a', 'c', 'd']), [false, false, true]);
}
