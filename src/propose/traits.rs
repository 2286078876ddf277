//! An encoded image or tile, ready to describe any box in it by a row of numbers: the box's *traits*.

use std::ops::Range;

use super::encoding::{COLOURS, Encoding};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::nn::{add_scaled, dot, scale};
use crate::pretrained::Calibration;

/// The share of a box's sides over which patches are averaged. Its corners mostly show what is behind the object.
const MIDDLE: f64 = 0.5;
/// The same for its colours.
const COLOURED: f64 = 0.8;
/// The surroundings reach this share of a box's sides beyond it, and no less than [`LEAST_REACH`] patches.
const REACH: f64 = 0.15;
const LEAST_REACH: f64 = 1.5;
/// How much of the surroundings is taken from the middle: every patch has something of its neighbours in it.
const BLEED: f32 = 0.3;
/// In choosing the one of OWL-ViT's boxes that speaks for another box, how much IoU a unit of its shift is worth.
const SHIFT_WORTH: f64 = 0.5;

/// Where each trait is in a row. The first three are unit vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// OWL-ViT's embedding.
    pub embedding: Range<usize>,
    /// DINOv2's patches in the box's middle.
    pub look: Range<usize>,
    pub colours: Range<usize>,
    /// OWL-ViT's [`Calibration`]. The shift is its own idea of how likely the box is an object.
    pub shift: usize,
    pub scale: usize,
    /// Three cosines that tell how well the box fits: of it and its surroundings, and of its middle and both of those.
    pub contrasts: Range<usize>,
    /// The logarithm of its share of the image's side.
    pub size: usize,
    /// The logarithm of width over height.
    pub aspect: usize,
    /// Always 1.
    pub one: usize,
}

impl Layout {
    fn new(embedding: usize, patch: usize) -> Self {
        let (colours, numbers) = (embedding + patch, embedding + patch + COLOURS);
        Self {
            embedding: 0..embedding,
            look: embedding..colours,
            colours: colours..numbers,
            shift: numbers,
            scale: numbers + 1,
            contrasts: numbers + 2..numbers + 5,
            size: numbers + 5,
            aspect: numbers + 6,
            one: numbers + 7,
        }
    }

    pub fn len(&self) -> usize {
        self.one + 1
    }

    pub fn directions(&self) -> [Range<usize>; 3] {
        [self.embedding.clone(), self.look.clone(), self.colours.clone()]
    }
}

/// An image, or one tile of it, as the pretrained networks see it.
pub struct TileScene {
    size: PixelSize,
    pub(super) layout: Layout,
    /// OWL-ViT's, likeliest first.
    pub(super) boxes: Vec<(Rect, Calibration)>,
    embeddings: Vec<i8>,
    grid: PixelSize,
    /// For each corner of the grid, the sums of the patches and their colours above it and to its left.
    sums: Vec<f32>,
}

impl TileScene {
    pub fn new(encoding: &Encoding) -> Self {
        let (columns, rows) = (encoding.grid.width as usize, encoding.grid.height as usize);
        let (boxes, width) = (Vec::from_iter(encoding.boxes()), encoding.patches.len() / (columns * rows));
        let (pitch, row_len) = (width + COLOURS, (columns + 1) * (width + COLOURS));
        let (mut sums, mut patch, mut running) = (vec![0.0; (rows + 1) * row_len], vec![0.0; pitch], vec![0.0; pitch]);
        for (index, (look, colours)) in encoding.patches.chunks(width).zip(encoding.colours.chunks(COLOURS)).enumerate()
        {
            if index % columns == 0 {
                running.fill(0.0);
            }
            write_direction(look, &mut patch[..width]);
            for (value, &count) in patch[width..].iter_mut().zip(colours) {
                *value = count.into();
            }
            add_scaled(&mut running, &patch, 1.0);
            let above = index / columns * row_len + (index % columns + 1) * pitch;
            sums.copy_within(above..above + pitch, above + row_len);
            add_scaled(&mut sums[above + row_len..], &running, 1.0);
        }
        let layout = Layout::new(encoding.embeddings.len() / boxes.len().max(1), width);
        Self { size: encoding.size, layout, boxes, embeddings: encoding.embeddings.clone(), grid: encoding.grid, sums }
    }

    /// The image's upright size.
    pub fn size(&self) -> PixelSize {
        self.size
    }

    /// The traits of one of [`boxes`](Self::boxes).
    pub(super) fn own_traits(&self, index: usize) -> Vec<f32> {
        self.traits_as(&self.boxes[index].0, index)
    }

    /// The traits of any box.
    pub(super) fn traits(&self, rect: &Rect) -> Vec<f32> {
        self.traits_as(rect, self.speaker(rect))
    }

    /// The one of OWL-ViT's boxes whose embedding stands for this box's.
    pub(super) fn speaker(&self, rect: &Rect) -> usize {
        let merits = self.boxes.iter().map(|(own, logits)| own.iou(rect) + SHIFT_WORTH * f64::from(logits.shift));
        merits.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    }

    fn traits_as(&self, rect: &Rect, speaker: usize) -> Vec<f32> {
        let (layout, mut row) = (&self.layout, vec![0.0; self.layout.len()]);
        let embedding = &self.embeddings[speaker * layout.embedding.len()..][..layout.embedding.len()];
        write_direction(embedding, &mut row[layout.embedding.clone()]);

        let in_grid = Transform::between(&self.size.into(), &self.grid.into()).rect(rect);
        let resized = |side: &dyn Fn(f64) -> f64| {
            Rect::from_center_size(in_grid.center(), Size::new(side(in_grid.width()), side(in_grid.height())))
        };
        let looks = 0..layout.look.len();
        let (mut middle, mut whole) = (self.sum(&resized(&|side| side * MIDDLE), &looks), self.sum(&in_grid, &looks));
        let mut around = self.sum(&resized(&|side| side + 2.0 * LEAST_REACH.max(side * REACH)), &looks);
        let mut rim = whole.clone();
        add_scaled(&mut around, &whole, -1.0);
        add_scaled(&mut rim, &middle, -1.0);
        for part in [&mut middle, &mut whole, &mut around, &mut rim] {
            normalise(part);
        }
        row[layout.contrasts.clone()].copy_from_slice(&[
            dot(&whole, &around),
            dot(&middle, &around),
            dot(&middle, &rim),
        ]);
        add_scaled(&mut middle, &around, -BLEED);
        normalise(&mut middle);
        row[layout.look.clone()].copy_from_slice(&middle);

        let counts = self.sum(&resized(&|side| side * COLOURED), &(looks.end..looks.end + COLOURS));
        for (value, count) in row[layout.colours.clone()].iter_mut().zip(counts) {
            *value = count.max(0.0).sqrt();
        }
        normalise(&mut row[layout.colours.clone()]);

        let side = Size::from(self.size).area().sqrt();
        let [width, height] = [rect.width(), rect.height()].map(|length| (length / side + 1e-3).ln() as f32);
        let Calibration { shift, scale } = self.boxes[speaker].1;
        (row[layout.shift], row[layout.scale]) = (shift, scale);
        (row[layout.size], row[layout.aspect], row[layout.one]) = (f32::midpoint(width, height), width - height, 1.0);
        row
    }

    /// Some channels of the patches in a part of the grid, each patch counting by how much of it is inside.
    fn sum(&self, region: &Rect, channels: &Range<usize>) -> Vec<f32> {
        let taps = |low: f64, high: f64, side: u32| {
            [(high, 1.0), (low, -1.0)].into_iter().flat_map(move |(edge, sign)| {
                let edge = edge.clamp(0.0, side.into());
                let before = edge.floor().min(f64::from(side - 1));
                [(before as usize, sign * (before + 1.0 - edge)), (before as usize + 1, sign * (edge - before))]
            })
        };
        let (pitch, mut total) = (self.layout.look.len() + COLOURS, vec![0.0; channels.len()]);
        for (row, row_share) in taps(region.y1, region.y2, self.grid.height) {
            for (column, column_share) in taps(region.x1, region.x2, self.grid.width) {
                let corner = &self.sums[(row * (self.grid.width as usize + 1) + column) * pitch..];
                add_scaled(&mut total, &corner[channels.clone()], (row_share * column_share) as f32);
            }
        }
        total
    }
}

pub(super) fn write_direction(bytes: &[i8], target: &mut [f32]) {
    for (value, &byte) in target.iter_mut().zip(bytes) {
        *value = byte.into();
    }
    normalise(target);
}

/// Makes a unit vector. What is next to nothing stays so.
pub(super) fn normalise(values: &mut [f32]) {
    scale(values, (dot(values, values).sqrt() + 1e-4).recip());
}
