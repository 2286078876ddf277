//! What a model sees of an image file.

use std::sync::Mutex;

use image::ImageEncoder;
use image::codecs::jpeg::JpegEncoder;
use lookonce::detect::model::Detector;
use lookonce::geometry::PixelSize;
use lookonce::imaging::{self, Resampling};

use super::common::{Folder, load, pattern, small_model};

#[test]
fn a_large_jpeg_gives_the_candidates_of_the_same_pixels_in_a_png() {
    let folder = Folder::new();
    small_model().export_onnx(&folder.path("a.onnx")).unwrap();
    for orientation in [1, 6] {
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        let exif = [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat();
        encoder.set_exif_metadata(exif).unwrap();
        encoder.encode_image(&pattern(403, 301)).unwrap();
        let paths = [folder.write("a.jpg", bytes), folder.path("a.png")];
        let pixels = imaging::load(&paths[0]).unwrap().pixels;
        assert_eq!(pixels.width() < pixels.height(), orientation == 6);
        pixels.save(&paths[1]).unwrap();
        for detector in [Detector::new(small_model()).unwrap(), load(&folder.path("a.onnx"))] {
            let found = Mutex::new(Vec::new());
            let keep = |_, result: lookonce::Result<_>| found.lock().unwrap().push(result.unwrap());
            detector.detect_files(&paths, &Default::default(), keep).unwrap();
            let found = found.into_inner().unwrap();
            assert!(found[0] == found[1] && found[0].1.len() > 10);
        }
    }
}

#[test]
fn resizing_gives_the_very_levels_of_opencv() {
    // The CRC-32 of what `cv2.resize` makes of the pattern.
    for (width, height, checksum) in
        [(64, 48, 0x2f4d5ee9), (320, 239, 0x150db222), (640, 478, 0x20383cbb), (1, 700, 0x60a5869e)]
    {
        let resized = imaging::resize(&pattern(403, 301), PixelSize::new(width, height), Resampling::Bilinear);
        assert_eq!(crc32fast::hash(&resized), checksum, "{width}×{height}");
    }
}

#[test]
fn candidates_that_were_cached_from_reduced_jpegs_are_not_found_again() {
    /// What version 0.1.0 filed this model's candidates under.
    const RELEASED: &str = "5194eb0135604dc20ad09304ed031ba3";
    let folder = Folder::new();
    folder.write("pose.onnx", super::onnx::pose().to_bytes());
    let detector = load(&folder.path("pose.onnx"));
    assert_ne!(detector.fingerprint(), RELEASED);
}

#[test]
fn only_a_model_trained_here_sees_a_large_photo_shrunk_smoothly() {
    let folder = Folder::new();
    let mut trained = small_model();
    trained.info.trained_on.add(&[&folder.write("seen.png", "any bytes")]);
    trained.export_onnx(&folder.path("a.onnx")).unwrap();
    let PixelSize { width, height } = trained.info.input.size;
    for (detector, resampling) in [
        (load(&folder.path("a.onnx")), Resampling::Smooth),
        (Detector::new(trained).unwrap(), Resampling::Smooth),
        (Detector::new(small_model()).unwrap(), Resampling::Bilinear),
    ] {
        let scores = |image| Vec::from_iter(detector.detect(&image).unwrap().iter().map(|found| found.score));
        let photo = pattern(5 * width, 5 * height);
        let shrunk = |resampling| scores(imaging::resize(&photo, PixelSize::new(width, height), resampling));
        assert_ne!(shrunk(Resampling::Smooth), shrunk(Resampling::Bilinear));
        assert_eq!(scores(photo.clone()), shrunk(resampling));
    }
}
