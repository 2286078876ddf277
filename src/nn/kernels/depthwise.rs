//! Depthwise convolution for the usual windows, where neighbouring outputs share the pixels that they load.

use fearless_simd::prelude::*;

use super::{Finish, LANES, load};
use crate::nn::Window;

/// Outputs side by side in one tile. With a row of five weights they fill 16 registers.
const RUN: usize = 7;

/// Rows of pixels, padding included.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub data: &'a [f32],
    pub row_len: usize,
    pub pitch: usize,
}

/// Whether [`slide`] takes this window, for an output of this width.
pub fn can_slide(window: &Window, width: usize) -> bool {
    let is_usual = matches!(window.size, [3, 3] | [5, 5]) && matches!(window.stride, [1, 1] | [2, 2]);
    is_usual && window.dilation == [1; 2] && width >= RUN
}

/// Fills `output`, whose rows are `width` pixels each. `weights` holds a pixel for each tap.
pub fn slide(window: &Window, input: Rows<'_>, weights: &[f32], width: usize, output: &mut [f32], finish: &Finish<'_>) {
    let ([size, _], [stride, _], Rows { row_len, pitch, .. }) = (window.size, window.stride, input);
    let height = output.len() / (width * pitch);
    assert!(can_slide(window, width) && pitch.is_multiple_of(*LANES) && weights.len() == size * size * pitch);
    assert!(((height - 1) * stride + size - 1) * row_len + ((width - 1) * stride + size) * pitch <= input.data.len());
    let checked = Checked { input, weights, width, height, output: output.as_mut_ptr(), finish };
    match (size, stride) {
        (3, 1) => with_simd!(simd => checked.tiles::<_, 3, 1>(simd)),
        (3, _) => with_simd!(simd => checked.tiles::<_, 3, 2>(simd)),
        (_, 1) => with_simd!(simd => checked.tiles::<_, 5, 1>(simd)),
        _ => with_simd!(simd => checked.tiles::<_, 5, 2>(simd)),
    }
}

/// Operands whose bounds have been checked once, so that the tiles need not.
struct Checked<'a> {
    input: Rows<'a>,
    weights: &'a [f32],
    width: usize,
    height: usize,
    output: *mut f32,
    finish: &'a Finish<'a>,
}

impl Checked<'_> {
    /// Goes down each strip of one vector's channels, so that the rows which tiles share are still in cache.
    #[inline(always)]
    fn tiles<S: Simd, const SIZE: usize, const STRIDE: usize>(&self, simd: S) {
        let (Rows { data, row_len, pitch }, mut discarded) = (self.input, [0.0_f32; 16]);
        for first in (0..self.width).step_by(RUN) {
            // The last run is moved back to fit, and drops the outputs that it repeats.
            let left = first.min(self.width - RUN);
            for channel in (0..pitch).step_by(S::f32s::LEN) {
                let bias = self.finish.bias(simd, channel);
                for y in 0..self.height {
                    let mut sums = [[bias]; RUN];
                    let mut targets = [discarded.as_mut_ptr(); RUN];
                    // SAFETY: `slide` has bounded the last window, the weights and the last row of the output.
                    unsafe {
                        let mut pixels = data.as_ptr().add(y * STRIDE * row_len + left * STRIDE * pitch + channel);
                        let mut weights = self.weights.as_ptr().add(channel);
                        for _ in 0..SIZE {
                            let mut factors = [bias; SIZE];
                            unrolled!(for tap in 0..SIZE {
                                factors[tap] = load(simd, weights.add(tap * pitch));
                            });
                            unrolled!(for x in 0..RUN {
                                unrolled!(for tap in 0..SIZE {
                                    let value = load(simd, pixels.add((x * STRIDE + tap) * pitch));
                                    sums[x][0] = value.mul_add(factors[tap], sums[x][0]);
                                });
                            });
                            (pixels, weights) = (pixels.wrapping_add(row_len), weights.wrapping_add(SIZE * pitch));
                        }
                        unrolled!(for x in 0..RUN {
                            if left + x >= first {
                                targets[x] = self.output.add((y * self.width + left + x) * pitch + channel);
                            }
                        });
                        self.finish.write(simd, sums, &targets, 0);
                    }
                }
            }
        }
    }
}
