use image::{Rgb, RgbImage};
use lookonce::geometry::{PixelSize, Rect};
use lookonce::imaging::{Resampling, fit_within, resize, resize_region};

fn row(values: &[u8]) -> RgbImage {
    RgbImage::from_fn(values.len() as u32, 1, |x, _| Rgb([values[x as usize]; 3]))
}

#[test]
fn bilinear_reads_the_two_nearest_pixels_and_smooth_reads_all() {
    let stripes = row(&[200, 0, 100, 200, 200, 40, 40, 200]);
    assert_eq!(resize(&stripes, PixelSize::new(2, 1), Resampling::Bilinear), row(&[50, 40]));
    assert!(resize(&stripes, PixelSize::new(2, 1), Resampling::Smooth).iter().all(|&value| value > 100));
    assert_eq!(resize(&row(&[0, 100]), PixelSize::new(4, 1), Resampling::Bilinear), row(&[0, 25, 75, 100]));
}

#[test]
fn a_region_is_clipped_to_the_image() {
    let crop = |x1, x2| {
        resize_region(&row(&[10, 20, 30]), &Rect::new(x1, -5.0, x2, 5.0), PixelSize::new(2, 1), Resampling::Smooth)
    };
    assert_eq!(crop(1.0, 9.0), row(&[20, 30]));
    assert_eq!(crop(4.0, 9.0), row(&[0, 0]));
}

#[test]
fn fitting_keeps_the_shape_and_never_enlarges() {
    let fitted = |width, height| fit_within(PixelSize::new(width, height), PixelSize::new(100, 100));
    assert_eq!([fitted(400, 300), fitted(20, 30), fitted(9000, 1)], [(100, 75), (20, 30), (100, 1)].map(Into::into));
}
