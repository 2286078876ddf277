use crate::dataset::{ClassIndex, Dataset, ImageIndex};
use crate::geometry::Size;

/// The side of the grids that boxes are counted in.
pub const BINS: usize = 24;

/// Where boxes lie and how large they are, relative to their images.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Distribution {
    /// Midpoints, by row and column.
    pub positions: [[u32; BINS]; BINS],
    /// Heights by row, and widths by column, from nothing to the whole image.
    pub shapes: [[u32; BINS]; BINS],
    /// Boxes under 32², under 96² and of more pixels, as the COCO protocol groups them.
    pub small_medium_large: [usize; 3],
}

impl Distribution {
    /// Counts the boxes in `images`, of one class or all.
    pub fn of(dataset: &Dataset, images: &[ImageIndex], class: Option<ClassIndex>) -> Self {
        let mut counts = Self::default();
        let bin = |pixels: f64, side: f64| ((pixels / side * BINS as f64) as usize).min(BINS - 1);
        for &image in images.iter().filter(|&&image| !dataset.images[image].objects.is_empty()) {
            let entry = &dataset.images[image];
            let size = dataset.image_size(image).map(Size::from);
            let objects = entry.objects.iter().filter(|object| class.is_none_or(|class| object.class == class));
            for rect in objects.filter_map(|object| object.rect) {
                counts.small_medium_large[[32.0 * 32.0, 96.0 * 96.0].partition_point(|&limit| limit <= rect.area())] +=
                    1;
                if let Some(Size { width, height }) = size {
                    counts.positions[bin(rect.center().y, height)][bin(rect.center().x, width)] += 1;
                    counts.shapes[bin(rect.height(), height)][bin(rect.width(), width)] += 1;
                }
            }
        }
        counts
    }
}
