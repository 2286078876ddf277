use fearless_simd::f32x4;
use fearless_simd::prelude::*;

/// `target[column · target_stride + row] = source[row · source_stride + column]`
pub fn transpose(source: &[f32], source_stride: usize, target: &mut [f32], target_stride: usize, extent: [usize; 2]) {
    with_simd!(simd => transpose_with(simd, source, source_stride, target, target_stride, extent));
}

#[inline(always)]
fn transpose_with<S: Simd>(
    simd: S,
    source: &[f32],
    source_stride: usize,
    target: &mut [f32],
    target_stride: usize,
    [rows, columns]: [usize; 2],
) {
    // Strips of rows one cache line high, so that each line of the target is written whole.
    const STRIP: usize = 16;
    for strip in (0..rows).step_by(STRIP) {
        let end = rows.min(strip + STRIP);
        for column in (0..columns).step_by(4) {
            for row in (strip..end).step_by(4) {
                let (from, to) = (&source[row * source_stride + column..], &mut target[column * target_stride + row..]);
                if row + 4 > end || column + 4 > columns {
                    for x in 0..(columns - column).min(4) {
                        (0..(end - row).min(4)).for_each(|y| to[x * target_stride + y] = from[y * source_stride + x]);
                    }
                    continue;
                }
                let mut lines = [f32x4::splat(simd, 0.0); 4];
                for (y, line) in lines.iter_mut().enumerate() {
                    *line = f32x4::from_slice(simd, &from[y * source_stride..][..4]);
                }
                let ((a, b), (c, d)) = (lines[0].interleave(lines[2]), lines[1].interleave(lines[3]));
                let ((first, second), (third, fourth)) = (a.interleave(c), b.interleave(d));
                for (x, line) in [first, second, third, fourth].into_iter().enumerate() {
                    line.store_slice(&mut to[x * target_stride..][..4]);
                }
            }
        }
    }
}
