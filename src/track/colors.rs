//! Which colours are an object's rather than its surroundings'. They hold while its shape changes.

use image::RgbImage;

use crate::geometry::Size;

const BITS: usize = 4;
const BINS: usize = 1 << (3 * BITS);
/// The surroundings are so many times as wide and high as the object.
const REACH: f32 = 2.4;

#[derive(Clone)]
pub struct Colors {
    /// Each colour's share of the object, and of what is around it.
    shares: Vec<[f32; 2]>,
}

impl Colors {
    /// Those of an object of `size` pixels in the middle of `patch`.
    pub fn of(patch: &RgbImage, size: Size) -> Self {
        let (mut shares, mut totals) = (vec![[0.0; 2]; BINS], [0.0; 2]);
        let from_middle = |at: u32, count: u32, side: f64| ((2 * at + 1).abs_diff(count) as f32) / side as f32;
        for (y, row) in patch.as_chunks::<3>().0.chunks(patch.width() as usize).enumerate() {
            let down = from_middle(y as u32, patch.height(), size.height);
            for (x, &pixel) in row.iter().enumerate().filter(|_| down < REACH) {
                let across = from_middle(x as u32, patch.width(), size.width);
                // A box's corners are seldom the object.
                let (side, weight) = match across.max(down) {
                    ..1.0 => (0, (1.2 - across * across - down * down).max(0.0)),
                    distance => (1, f32::from(distance < REACH)),
                };
                shares[bin(pixel)][side] += weight;
                totals[side] += weight;
            }
        }
        for share in &mut shares {
            *share = [share[0] / totals[0], share[1] / totals[1]];
        }
        Self { shares }
    }

    /// The weighted sum of several.
    pub fn mixed(parts: &[(&Self, f32)]) -> Self {
        let mut shares = vec![[0.0; 2]; BINS];
        for (part, weight) in parts {
            for (sum, share) in shares.as_flattened_mut().iter_mut().zip(part.shares.as_flattened()) {
                *sum += weight * share;
            }
        }
        Self { shares }
    }

    /// How likely a pixel is to be the object's, from 0 to 1.
    #[inline]
    pub fn likelihood(&self, pixel: [u8; 3]) -> f32 {
        const UNSEEN: f32 = 1e-4;
        let [own, other] = self.shares[bin(pixel)];
        (own + UNSEEN) / (own + other + 3.0 * UNSEEN)
    }
}

#[inline]
fn bin(pixel: [u8; 3]) -> usize {
    pixel.iter().fold(0, |bin, &level| bin << BITS | usize::from(level) >> (8 - BITS))
}
