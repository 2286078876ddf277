//! What the pretrained networks make of one image, in the form that is cached.

use image::RgbImage;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::geometry::{PixelSize, Rect};
use crate::imaging::{self, Resampling};
use crate::nn::Tensor;
use crate::pretrained::{Calibration, Sighting};

/// Of OWL-ViT's 576 boxes, those that it rates lowest are hardly ever an object's best.
const MOST_BOXES: usize = 320;
/// A histogram has this many bins along each of red, green and blue.
const LEVELS: usize = 4;
pub(super) const COLOURS: usize = LEVELS.pow(3);
/// Each patch's histogram is of this many pixels squared.
const COLOUR_SAMPLES: u32 = 4;

/// Only the direction of an embedding matters, so each is kept as bytes that use their whole range.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    /// Of the upright image.
    pub(super) size: PixelSize,
    /// Likeliest first: the corners as fractions of the image, then the shift and the scale of the box's logits.
    boxes: Vec<[f32; 6]>,
    pub(super) embeddings: Vec<i8>,
    /// The columns and rows of DINOv2's patches.
    pub(super) grid: PixelSize,
    pub(super) patches: Vec<i8>,
    /// A histogram for each patch. The networks were trained to disregard colour, which may be all that parts two classes.
    pub(super) colours: Vec<u8>,
}

impl Encoding {
    /// `picture` is an image of `size`, at any scale. `tokens` are DINOv2's for `grid`.
    pub fn new(picture: &RgbImage, size: PixelSize, sighting: &Sighting, grid: PixelSize, tokens: &Tensor) -> Self {
        let inside = |index: usize| sighting.boxes[index].clipped(&Rect::new(0.0, 0.0, 1.0, 1.0));
        let mut order: Vec<_> = (0..sighting.boxes.len()).filter(|&index| inside(index).area() > 0.0).collect();
        order.sort_by(|&a, &b| sighting.calibrations[b].shift.total_cmp(&sighting.calibrations[a].shift));
        order.truncate(MOST_BOXES);
        let numbers = |&index: &usize| {
            let (Rect { x1, y1, x2, y2 }, Calibration { shift, scale }) = (inside(index), sighting.calibrations[index]);
            [x1 as f32, y1 as f32, x2 as f32, y2 as f32, shift, scale]
        };
        Self {
            size,
            boxes: order.iter().map(numbers).collect(),
            embeddings: order.iter().flat_map(|&index| direction(sighting.embeddings.pixel(0, index))).collect(),
            grid,
            patches: tokens.pixels().skip(1).flat_map(direction).collect(),
            colours: histograms(picture, grid),
        }
    }

    /// In pixels.
    pub(super) fn boxes(&self) -> impl ExactSizeIterator<Item = (Rect, Calibration)> {
        let (width, height) = (f64::from(self.size.width), f64::from(self.size.height));
        self.boxes.iter().map(move |&[x1, y1, x2, y2, shift, scale]| {
            let [x1, y1, x2, y2] = [x1, y1, x2, y2].map(f64::from);
            (Rect::new(x1 * width, y1 * height, x2 * width, y2 * height), Calibration { shift, scale })
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let sizes = [self.size.width, self.size.height, self.grid.width, self.grid.height];
        let parts: [(&str, &[u8]); 5] = [
            ("sizes", bytemuck::cast_slice(&sizes)),
            ("boxes", bytemuck::cast_slice(&self.boxes)),
            ("embeddings", bytemuck::cast_slice(&self.embeddings)),
            ("patches", bytemuck::cast_slice(&self.patches)),
            ("colours", &self.colours),
        ];
        let views = parts.map(|(name, bytes)| {
            (name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes).expect("bytes fit their count"))
        });
        safetensors::serialize(views, None).expect("the tensors have plain names")
    }

    /// `None` unless the bytes are a whole encoding.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        fn part<T: bytemuck::Pod>(parts: &SafeTensors<'_>, name: &str) -> Option<Vec<T>> {
            Some(
                parts
                    .tensor(name)
                    .ok()?
                    .data()
                    .chunks_exact(size_of::<T>())
                    .map(bytemuck::pod_read_unaligned)
                    .collect(),
            )
        }
        let parts = SafeTensors::deserialize(bytes).ok()?;
        let [width, height, columns, rows] = part::<u32>(&parts, "sizes")?.try_into().ok()?;
        let encoding = Self {
            size: PixelSize::new(width, height),
            boxes: part(&parts, "boxes")?,
            embeddings: part(&parts, "embeddings")?,
            grid: PixelSize::new(columns, rows),
            patches: part(&parts, "patches")?,
            colours: part(&parts, "colours")?,
        };
        let has_rows = |len: usize, rows: usize| len > 0 && len.is_multiple_of(rows);
        let patches = columns as usize * rows as usize;
        let is_whole = has_rows(encoding.embeddings.len(), encoding.boxes.len())
            && has_rows(encoding.patches.len(), patches)
            && encoding.colours.len() == patches * COLOURS;
        is_whole.then_some(encoding)
    }
}

pub(super) fn direction(values: &[f32]) -> impl Iterator<Item = i8> {
    let factor = f32::from(i8::MAX) / values.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
    values.iter().map(move |value| (value * factor).round() as i8)
}

/// Each pixel is shared among the eight bins around it.
fn histograms(picture: &RgbImage, grid: PixelSize) -> Vec<u8> {
    let size = PixelSize::new(grid.width * COLOUR_SAMPLES, grid.height * COLOUR_SAMPLES);
    let mut bins = vec![0.0_f32; (grid.width * grid.height) as usize * COLOURS];
    for (x, y, pixel) in imaging::resize(picture, size, Resampling::Smooth).enumerate_pixels() {
        let [red, green, blue] = pixel.0.map(|level| {
            let place = f32::from(level) / 255.0 * (LEVELS - 1) as f32;
            std::array::from_fn::<_, LEVELS, _>(|bin| (1.0 - (place - bin as f32).abs()).max(0.0))
        });
        let patch = (y / COLOUR_SAMPLES * grid.width + x / COLOUR_SAMPLES) as usize;
        for (bin, sum) in bins[patch * COLOURS..][..COLOURS].iter_mut().enumerate() {
            *sum += red[bin / LEVELS / LEVELS] * green[bin / LEVELS % LEVELS] * blue[bin % LEVELS];
        }
    }
    bins.iter().map(|sum| (sum * 255.0 / COLOUR_SAMPLES.pow(2) as f32).round() as u8).collect()
}
