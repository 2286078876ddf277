//! The forms that label files give to masks: pictures, crops, and runs along rows.

use std::io::Cursor;

use image::{GrayImage, ImageFormat, Luma};

use crate::geometry::{Mask, PixelSize};

/// The pixels that are not black, of a picture whose file holds these bytes.
pub fn mask_of_picture(bytes: &[u8]) -> Result<Mask, String> {
    let picture = image::load_from_memory(bytes).map_err(|error| error.to_string())?.into_luma8();
    let mut rows = Vec::new();
    for (y, row) in (0..).zip(picture.as_raw().chunks(picture.width().max(1) as usize)) {
        // Most rows are black, and this finds that many pixels at a time.
        if row.iter().fold(0, |any, value| any | value) == 0 {
            continue;
        }
        let mut x = 0;
        for run in row.chunk_by(|a, b| (*a > 0) == (*b > 0)) {
            let columns = x..x + run.len() as u32;
            x = columns.end;
            if run[0] > 0 {
                rows.push((y, columns));
            }
        }
    }
    Ok(transposed(&Mask::from_spans(rows)))
}

/// A PNG file with one channel, in which the mask is white.
pub fn picture_of_mask(mask: &Mask, size: PixelSize) -> Vec<u8> {
    let mut picture = GrayImage::new(size.width, size.height);
    for (x, rows) in mask.clipped(&size.into()).spans() {
        for y in rows {
            picture.put_pixel(x, y, Luma([255]));
        }
    }
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png).expect("a picture has pixels, and memory takes any bytes");
    bytes.into_inner()
}

/// The mask moved so that it touches the axes, and the size of the box around it.
pub fn cropped(mask: &Mask) -> (Mask, PixelSize) {
    let [left, top, right, bottom] = mask.extent().unwrap_or_default().sides().map(|side| side as u32);
    let moved = mask.spans().map(|(column, rows)| (column - left, rows.start - top..rows.end - top));
    (Mask::from_spans(moved), PixelSize::new((right - left).max(1), (bottom - top).max(1)))
}

/// The mask with its columns as rows, for files whose runs go along rows.
pub fn transposed(mask: &Mask) -> Mask {
    // A run along a row begins or ends wherever a column differs from the one before it.
    let sides = |(x, rows): (u32, std::ops::Range<u32>)| {
        [(x, rows.start), (x, rows.end), (x + 1, rows.start), (x + 1, rows.end)]
    };
    let mut corners: Vec<_> = mask.spans().flat_map(sides).collect();
    corners.sort_unstable();
    let differing = |&[(x, top), (_, bottom)]: &[(u32, u32); 2]| (top..bottom).map(move |y| (y, x));
    let mut ends: Vec<_> = corners.as_chunks().0.iter().flat_map(differing).collect();
    ends.sort_unstable();
    Mask::from_spans(ends.as_chunks().0.iter().map(|&[(y, left), (_, right)]| (y, left..right)))
}
