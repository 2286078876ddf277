//! Finding the images that show the same picture, though resized, recompressed or brightened.
//!
//! Each is reduced to a tiny grey [`Sketch`]. Only sketches that share a band of their hashes are compared, which keeps
//! the time near linear. Two are then alike if their edges are, once the one has been given the other's tones.

use std::array;
use std::f32::consts::PI;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Resampling, load_at_least, resize};
use crate::Result;
use crate::geometry::PixelSize;

const SIDE: usize = 32;
const PIXELS: usize = SIDE * SIDE;
/// The hash has a bit for each of this many lowest frequencies across, times as many down. It is cut into as many bands.
const BANDS: usize = 16;
/// Unrelated images differ in about half the bits of the lower eight bands. Pairs that differ in more than this are passed over.
const MOST_FLIPPED_BITS: u32 = 32;
/// Among many images that are all alike, as a video's are, each is compared with this many before it.
const MOST_COMPARED: usize = 32;

/// The least likeness of two copies of one picture.
pub const SAME_PICTURE: f32 = 0.96;
/// The least likeness of two pictures of one scene, such as a photo with and without a caption.
pub const SAME_SCENE: f32 = 0.8;

/// What is kept of an image in order to recognise it: about a kilobyte.
#[derive(Clone)]
pub struct Sketch {
    /// That of the upright image.
    pub size: PixelSize,
    levels: Box<[u8; PIXELS]>,
    bands: [u16; BANDS],
}

impl Sketch {
    /// Decodes no more of the file than is needed.
    pub fn of_file(path: &Path) -> Result<Self> {
        let picture = load_at_least(path, |size| PixelSize::new(size.width.min(128), size.height.min(128)))?;
        let tiny = resize(&picture.pixels, PixelSize::new(SIDE as u32, SIDE as u32), Resampling::Smooth);
        let grey = image::imageops::grayscale(&tiny).into_raw();
        let levels = Box::new(array::from_fn(|at| grey[at]));
        Ok(Self { size: picture.full_size, bands: bands(&levels), levels })
    }

    /// The correlation of their edges: 1 for the same picture, and near 0 for unrelated ones.
    pub fn likeness(&self, other: &Self) -> f32 {
        // Brightening loses the lightest tones, so the darker is the one to convert.
        let brightness = |sketch: &Self| sketch.levels.iter().map(|&level| u32::from(level)).sum::<u32>();
        let (darker, lighter) = if brightness(self) <= brightness(other) { (self, other) } else { (other, self) };
        let (first, second) = (with_tones_of(&darker.levels, &lighter.levels), lighter.levels.map(f32::from));
        // Each column has sums of its own, so that the compiler uses vectors.
        let [mut both, mut first_only, mut second_only] = [[0.0; SIDE]; 3];
        let mut add_edges = |at: usize, neighbour: usize, len: usize| {
            for x in 0..len {
                let (a, b) = (first[at + x] - first[neighbour + x], second[at + x] - second[neighbour + x]);
                both[x] += a * b;
                first_only[x] += a * a;
                second_only[x] += b * b;
            }
        };
        for row in (0..PIXELS).step_by(SIDE) {
            add_edges(row + 1, row, SIDE - 1);
            add_edges(row, row.saturating_sub(SIDE), SIDE);
        }
        let [both, first_only, second_only] = [both, first_only, second_only].map(|sums| sums.iter().sum::<f32>());
        // Blank pictures have no edges to go by.
        if first_only * second_only > 0.0 {
            both / (first_only * second_only).sqrt()
        } else {
            f32::from(self.levels == other.levels)
        }
    }
}

/// Each level replaced by the one that has the same rank in `model`.
fn with_tones_of(levels: &[u8; PIXELS], model: &[u8; PIXELS]) -> [f32; PIXELS] {
    let counts = |levels: &[u8; PIXELS]| {
        let mut counts = [0; 256];
        for &level in levels {
            counts[usize::from(level)] += 1;
        }
        counts
    };
    let mut tones =
        (0..=255_u8).zip(counts(model)).flat_map(|(level, count)| std::iter::repeat_n(f32::from(level), count));
    let table = counts(levels).map(|count| tones.by_ref().take(count).sum::<f32>() / count.max(1) as f32);
    levels.map(|level| table[usize::from(level)])
}

/// The signs of the picture's lowest cosine frequencies. The bands go from low to high, as a blurred picture has only noise
/// in the high ones.
fn bands(levels: &[u8; PIXELS]) -> [u16; BANDS] {
    static WAVES: LazyLock<[[f32; SIDE]; BANDS]> = LazyLock::new(|| {
        array::from_fn(|frequency| array::from_fn(|at| ((at as f32 + 0.5) * frequency as f32 * PI / SIDE as f32).cos()))
    });
    let strength = |frequency: usize, value: &dyn Fn(usize) -> f32| {
        (0..SIDE).map(|at| WAVES[frequency][at] * value(at)).sum::<f32>()
    };
    let rows: [[f32; BANDS]; SIDE] =
        array::from_fn(|y| array::from_fn(|across| strength(across, &|x| levels[y * SIDE + x].into())));
    static LOW_TO_HIGH: LazyLock<[(usize, usize); BANDS * BANDS]> = LazyLock::new(|| {
        let mut frequencies = array::from_fn(|at| (at % BANDS, at / BANDS));
        // The mean, whose sign says nothing, goes last.
        frequencies.sort_by_key(|&(across, down): &(usize, usize)| (across * across + down * down).wrapping_sub(1));
        frequencies
    });
    let bit = |(across, down): (usize, usize)| u16::from(strength(down, &|y| rows[y][across]) > 0.0);
    array::from_fn(|band| (0..BANDS).map(|at| bit(LOW_TO_HIGH[band * BANDS + at]) << at).sum())
}

/// The positions of the sketches that are at least this alike, the lower first. Of a great many that are all alike not
/// every pair is given, but enough to connect them.
pub fn alike_pairs(sketches: &[Option<Sketch>], least: f32) -> Vec<[usize; 2]> {
    let present: Vec<_> = sketches.iter().enumerate().filter_map(|(at, sketch)| Some((at, sketch.as_ref()?))).collect();
    let (mut compared, mut pairs) = (FxHashSet::default(), Vec::new());
    for band in 0..BANDS {
        let (mut order, mut suspects) = (present.clone(), Vec::new());
        order.sort_by_key(|(_, sketch)| sketch.bands[band]);
        for bucket in order.chunk_by(|a, b| a.1.bands[band] == b.1.bands[band]) {
            for (place, &(later, sketch)) in bucket.iter().enumerate() {
                for &(earlier, other) in bucket[..place].iter().rev().take(MOST_COMPARED) {
                    let flipped: u32 =
                        (0..BANDS / 2).map(|low| (sketch.bands[low] ^ other.bands[low]).count_ones()).sum();
                    if flipped <= MOST_FLIPPED_BITS && compared.insert([earlier as u32, later as u32]) {
                        suspects.push(([earlier, later], sketch, other));
                    }
                }
            }
        }
        pairs.par_extend(suspects.into_par_iter().filter(|(_, a, b)| a.likeness(b) >= least).map(|(pair, ..)| pair));
    }
    pairs.sort_unstable();
    pairs
}
