//! Bilinear resizing in OpenCV's fixed-point arithmetic. Rounding otherwise moves a detector's scores by a hundredth.

use image::RgbImage;

use crate::geometry::PixelSize;

/// What a pair of weights adds up to.
const WHOLE: f32 = 2048.0;

/// The two source pixels that a resized one lies between, along one axis.
struct Neighbours {
    positions: [usize; 2],
    weights: [u16; 2],
}

/// `join_edges` gives a pixel beyond the outermost midpoints all its weight at once, as OpenCV does only across.
fn neighbours(from: u32, to: u32, join_edges: bool) -> impl Iterator<Item = Neighbours> {
    let (step, last) = (1.0 / (f64::from(to) / f64::from(from)), (from - 1) as f32);
    (0..to).map(move |index| {
        let place = ((f64::from(index) + 0.5) * step - 0.5) as f32;
        let place = if join_edges { place.clamp(0.0, last) } else { place };
        let (before, share) = (place.floor(), place - place.floor());
        Neighbours {
            positions: [before, before + 1.0].map(|position| position.clamp(0.0, last) as usize),
            weights: [1.0 - share, share].map(|weight| (weight * WHOLE).round_ties_even() as u16),
        }
    })
}

/// Neither the image nor `size` may be empty.
pub(super) fn resize(image: &RgbImage, size: PixelSize) -> RgbImage {
    let columns: Vec<Neighbours> = neighbours(image.width(), size.width, true).collect();
    let rows: Vec<&[u8]> = image.chunks_exact(image.width() as usize * 3).collect();
    let (mut resized, row_len) = (RgbImage::new(size.width, size.height), size.width as usize * 3);
    let [mut upper, mut lower] = [vec![0; row_len], vec![0; row_len]];
    let mut held = [usize::MAX; 2];
    for (out, row) in resized.chunks_exact_mut(row_len).zip(neighbours(image.height(), size.height, false)) {
        if row.positions != held {
            if row.positions[0] == held[1] {
                std::mem::swap(&mut upper, &mut lower);
            } else {
                blend_across(rows[row.positions[0]], &columns, &mut upper);
            }
            blend_across(rows[row.positions[1]], &columns, &mut lower);
            held = row.positions;
        }
        let part = |level: u16, weight: u16| ((u32::from(level) * u32::from(weight)) >> 16) as u16;
        for ((out, &upper), &lower) in out.iter_mut().zip(&upper).zip(&lower) {
            *out = ((part(upper, row.weights[0]) + part(lower, row.weights[1]) + 2) >> 2) as u8;
        }
    }
    resized
}

/// Gives levels in 128ths.
fn blend_across(row: &[u8], columns: &[Neighbours], out: &mut [u16]) {
    let pixels = row.as_chunks::<3>().0;
    for (out, column) in out.as_chunks_mut::<3>().0.iter_mut().zip(columns) {
        let (left, right) = (pixels[column.positions[0]], pixels[column.positions[1]]);
        let (of_left, of_right) = (u32::from(column.weights[0]), u32::from(column.weights[1]));
        for channel in 0..3 {
            out[channel] = ((u32::from(left[channel]) * of_left + u32::from(right[channel]) * of_right) >> 4) as u16;
        }
    }
}
