use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;

use super::bilinear;
use crate::geometry::{PixelSize, Rect, Size};

/// How pixels are blended when an image changes size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resampling {
    /// Anti-aliased: every source pixel counts.
    Smooth,
    /// Anti-aliased too, and sharper, as Pillow's `BICUBIC`.
    Bicubic,
    /// Between the four nearest pixels, as OpenCV's `INTER_LINEAR`. Most detectors were trained on this.
    Bilinear,
}

/// The largest size of the same shape that fits `bounds`, but no larger than `size`.
pub fn fit_within(size: PixelSize, bounds: PixelSize) -> PixelSize {
    let (size, bounds) = (Size::from(size), Size::from(bounds));
    let scale = (bounds.width / size.width).min(bounds.height / size.height).min(1.0);
    let scaled = |side: f64| (side * scale).round().max(1.0) as u32;
    PixelSize::new(scaled(size.width), scaled(size.height))
}

/// The whole image at another size. With [`Resampling::Bilinear`] its levels are exactly OpenCV's.
pub fn resize(image: &RgbImage, size: PixelSize, resampling: Resampling) -> RgbImage {
    if PixelSize::from(image.dimensions()) == size {
        return image.clone();
    }
    if resampling == Resampling::Bilinear && !image.is_empty() && size.width > 0 && size.height > 0 {
        return bilinear::resize(image, size);
    }
    resize_region(image, &PixelSize::from(image.dimensions()).into(), size, resampling)
}

/// The part of `region` that lies in the image, stretched to `size`. Black if there is no such part.
pub fn resize_region(image: &RgbImage, region: &Rect, size: PixelSize, resampling: Resampling) -> RgbImage {
    let region = region.clipped(&PixelSize::from(image.dimensions()).into());
    let algorithm = match resampling {
        Resampling::Smooth => ResizeAlg::Convolution(FilterType::Bilinear),
        Resampling::Bicubic => ResizeAlg::Convolution(FilterType::CatmullRom),
        Resampling::Bilinear => ResizeAlg::Interpolation(FilterType::Bilinear),
    };
    // Multiples of 1/1024 add exactly, so rounding cannot push the far edge out of the image.
    let [x1, y1, x2, y2] = region.sides().map(|edge| (edge * 1024.0).round() / 1024.0);
    let options = ResizeOptions::new().resize_alg(algorithm).crop(x1, y1, x2 - x1, y2 - y1);

    let mut resized = RgbImage::new(size.width, size.height);
    if x2 > x1 && y2 > y1 && !resized.is_empty() {
        const LAYOUT: &str = "an RgbImage holds three bytes for each pixel";
        let source = TypedImageRef::<U8x3>::from_buffer(image.width(), image.height(), image).expect(LAYOUT);
        let mut target = TypedImage::<U8x3>::from_buffer(size.width, size.height, &mut resized).expect(LAYOUT);
        Resizer::new().resize_typed(&source, &mut target, &options).expect("the region lies in the image");
    }
    resized
}
