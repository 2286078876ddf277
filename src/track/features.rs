//! What a region of a frame looks like: its edges and colours, cell by cell.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use image::RgbImage;

use super::colors::Colors;
use crate::geometry::{PixelSize, Rect};
use crate::imaging::{self, Picture, Resampling};

/// A cell's side, in pixels of a patch.
pub const CELL: usize = 4;
const DIRECTIONS: usize = 16;
/// Edges by direction, edges whichever side is the brighter, and six of colour.
pub const CHANNELS: usize = DIRECTIONS + DIRECTIONS / 2 + 6;

/// The energy of the gradients in a cell that has none but noise.
const NOISE: f32 = 1500.0;
const STRONGEST: f32 = 0.25;

pub type Cell = [f32; CHANNELS];

/// `region` of the full-size frame, stretched to so many cells. The frame's edge pixels go on beyond it.
pub fn patch(frame: &Picture, region: &Rect, columns: usize, rows: usize) -> RgbImage {
    // Along one axis: the patch's pixels that lie in the frame, and the edges of what they show.
    let inside = |start: f64, length: f64, count: usize, full: u32, decoded: u32| {
        let (step, scale) = (length / count as f64, f64::from(decoded) / f64::from(full));
        let first = (-start / step).ceil().clamp(0.0, count as f64 - 1.0);
        let end = ((f64::from(full) - start) / step).floor().clamp(first + 1.0, count as f64);
        (first as usize, end as usize, (start + first * step) * scale, (start + end * step) * scale)
    };
    let (width, height, full) = (columns * CELL, rows * CELL, frame.full_size);
    let (left, right, x1, x2) = inside(region.x1, region.width(), width, full.width, frame.pixels.width());
    let (top, bottom, y1, y2) = inside(region.y1, region.height(), height, full.height, frame.pixels.height());
    let size = PixelSize::new((right - left) as u32, (bottom - top) as u32);
    let seen = imaging::resize_region(&frame.pixels, &Rect::new(x1, y1, x2, y2), size, Resampling::Smooth);
    if (right - left, bottom - top) == (width, height) {
        return seen;
    }
    let nearest = |at: u32, first: usize, end: usize| ((at as usize).clamp(first, end - 1) - first) as u32;
    RgbImage::from_fn(width as u32, height as u32, |x, y| seen[(nearest(x, left, right), nearest(y, top, bottom))])
}

/// A patch's cells, row by row.
pub fn describe(patch: &RgbImage, colors: &Colors) -> Vec<Cell> {
    let (columns, rows) = (patch.width() as usize / CELL, patch.height() as usize / CELL);
    let edges = edges(patch);
    let energies: Vec<f32> = edges.iter().map(|cell| unsigned(cell).iter().map(|sum| sum * sum).sum()).collect();
    let mut cells = vec![[0.0; CHANNELS]; columns * rows];
    for (index, cell) in cells.iter_mut().enumerate() {
        // Against the contrast around it, so that light does not matter and no one edge outweighs the rest.
        let around = |at: usize, count: usize| [at.saturating_sub(1), at, (at + 1).min(count - 1)];
        let row_sum = |y: usize| around(index % columns, columns).map(|x| energies[y * columns + x]).iter().sum();
        let energy: f32 = around(index / columns, rows).map::<_, f32>(row_sum).iter().sum();
        let gain = (energy * 4.0 / 9.0 + NOISE).sqrt().recip();
        for (channel, sum) in cell.iter_mut().zip(edges[index]) {
            *channel = (sum * gain).min(STRONGEST);
        }
        for (channel, sum) in cell[DIRECTIONS..].iter_mut().zip(unsigned(&edges[index])) {
            *channel = (sum * gain).min(STRONGEST);
        }
    }
    add_colors(patch, colors, &mut cells);
    cells
}

pub fn mean(cells: &[Cell]) -> Cell {
    let add = |sums: Cell, cell: &Cell| std::array::from_fn(|channel| sums[channel] + cell[channel]);
    cells.iter().fold([0.0; CHANNELS], add).map(|sum| sum / cells.len() as f32)
}

fn unsigned(edges: &[f32; DIRECTIONS]) -> [f32; DIRECTIONS / 2] {
    std::array::from_fn(|direction| edges[direction] + edges[direction + DIRECTIONS / 2])
}

/// Histograms of gradients. Each pixel is shared between the two nearest directions and the four nearest cells.
fn edges(patch: &RgbImage) -> Vec<[f32; DIRECTIONS]> {
    let (width, height) = (patch.width() as usize, patch.height() as usize);
    let (columns, rows) = (width / CELL, height / CELL);
    let planes: [Vec<f32>; 3] = [0, 1, 2].map(|color| patch.pixels().map(|pixel| pixel[color].into()).collect());
    // The two cells that share a pixel, counted from the one before the patch, and the later one's share.
    let shared = |at: usize| ((at + CELL / 2) / CELL, (((at + CELL / 2) % CELL) as f32 + 0.5) / CELL as f32);
    let mut cells = vec![[0.0; DIRECTIONS]; columns * rows];
    let mut line = vec![[0.0; DIRECTIONS]; columns + 2];
    let mut gradients = [(); 3].map(|()| vec![0.0f32; width - 2]);
    for y in 1..height - 1 {
        let [across, down, strength] = gradients.each_mut().map(|row| &mut row[..width - 2]);
        strength.fill(0.0);
        for plane in &planes {
            let from = |x: usize, y: usize| &plane[y * width + x..][..width - 2];
            let (left, right, above, below) = (from(0, y), from(2, y), from(1, y - 1), from(1, y + 1));
            for x in 0..width - 2 {
                let (dx, dy) = (right[x] - left[x], below[x] - above[x]);
                let (new, old) = ((dx, dy, dx * dx + dy * dy), (across[x], down[x], strength[x]));
                (across[x], down[x], strength[x]) = if new.2 >= old.2 { new } else { old };
            }
        }
        for x in 0..width - 2 {
            (across[x], strength[x]) = (angle(across[x], down[x]) * (DIRECTIONS as f32 / TAU), strength[x].sqrt());
        }
        line.fill([0.0; DIRECTIONS]);
        for x in 0..width - 2 {
            let ((column, share), direction) = (shared(x + 1), across[x] as u32);
            let later = strength[x] * (across[x] - direction as f32);
            for (direction, amount) in [(direction as usize, strength[x] - later), (direction as usize + 1, later)] {
                line[column][direction % DIRECTIONS] += amount * (1.0 - share);
                line[column + 1][direction % DIRECTIONS] += amount * share;
            }
        }
        let (row, share) = shared(y);
        for (row, share) in [(row.wrapping_sub(1), 1.0 - share), (row, share)] {
            if row < rows {
                let sums = cells[row * columns..][..columns].as_flattened_mut();
                for (sum, amount) in sums.iter_mut().zip(line[1..].as_flattened()) {
                    *sum += amount * share;
                }
            }
        }
    }
    cells
}

/// `atan2` from 0 to 2π, within a quarter of a degree, in a form that vectorises.
#[inline]
fn angle(x: f32, y: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = short / (long + f32::EPSILON);
    let angle = slope * (PI / 4.0 + 0.273 * (1.0 - slope));
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    let angle = if x < 0.0 { PI - angle } else { angle };
    if y < 0.0 { TAU - angle } else { angle }
}

/// Fills each cell's last channels: brightness, hue, and how much its colours are the object's.
fn add_colors(patch: &RgbImage, colors: &Colors, cells: &mut [Cell]) {
    let columns = patch.width() as usize / CELL;
    let mut means = vec![[0.0f32; 4]; cells.len()];
    for (y, row) in patch.as_chunks::<3>().0.chunks(columns * CELL).enumerate() {
        for (mean, pixels) in means[y / CELL * columns..].iter_mut().zip(row.as_chunks::<CELL>().0) {
            for &pixel @ [red, green, blue] in pixels {
                let values = [red.into(), green.into(), blue.into(), colors.likelihood(pixel)];
                *mean = std::array::from_fn(|at| mean[at] + values[at] / (CELL * CELL) as f32);
            }
        }
    }
    for (cell, [red, green, blue, likelihood]) in cells.iter_mut().zip(means) {
        // Ratios and logarithms change little with the light. The constant keeps noise in the dark from counting.
        let light = (red + green + blue) / 3.0 + 20.0;
        let hue = [(red - green) / light, ((red + green) / 2.0 - blue) / light];
        // The factors make each about as strong as an edge.
        let [a, b] = hue.map(|part| 0.4 * part / (hue[0] * hue[0] + hue[1] * hue[1] + 0.02).sqrt());
        let own = [a.max(0.0), a.min(0.0), b.max(0.0), b.min(0.0), 0.2 * light.ln(), 0.5 * likelihood];
        cell[CHANNELS - own.len()..].copy_from_slice(&own);
    }
}
