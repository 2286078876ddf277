//! Images laid side by side and cut into Winograd's tiles, so that tiles are not wasted on their edges:
//! four 13×13 images take 49 tiles instead of 64.

use crate::nn::kernels::{Places, TILE};
use crate::nn::{Shape, Tensor};

pub struct Mosaic {
    rows: Axis,
    columns: Axis,
    images: usize,
}

/// What a convolution does to one axis of each image.
#[derive(Clone, Copy)]
struct Extent {
    input: usize,
    output: usize,
    /// On each side. Neighbours share it.
    padding: usize,
    /// From the start of one image to that of the next.
    period: usize,
}

/// For each position along the mosaic: how many images to skip, and the place in that one.
type Line = Vec<Option<(usize, usize)>>;

struct Axis {
    tiles: usize,
    input: Line,
    output: Line,
}

impl Extent {
    fn tiles(self, images: usize) -> usize {
        ((images - 1) * self.period + self.output).div_ceil(TILE)
    }

    fn axis(self, images: usize, image_step: usize) -> Axis {
        let tiles = self.tiles(images);
        let line = |len: usize, padding: usize| {
            let place = |at: usize| {
                let (image, place) = (at / self.period, at % self.period);
                (place < len && image < images).then_some((image * image_step, place))
            };
            (0..(tiles + 1) * TILE).map(|at| place(at.checked_sub(padding)?)).collect()
        };
        Axis { tiles, input: line(self.input, self.padding), output: line(self.output, 0) }
    }
}

impl Mosaic {
    /// The arrangement with the fewest tiles, for a square window of `size` and a stride of one.
    pub fn tightest(shape: Shape, images: usize, size: usize, padding: usize, is_pooled: bool) -> Self {
        let [rows, columns] = [shape.height, shape.width].map(|input| Extent {
            input,
            output: input + 2 * padding + 1 - size,
            padding,
            // Pooling needs every image to start on an even position.
            period: (input + padding).next_multiple_of(if is_pooled { 2 } else { 1 }),
        });
        let tiles = |&across: &usize| rows.tiles(images.div_ceil(across)) * columns.tiles(across);
        let across = (1..=images).min_by_key(tiles).unwrap_or(1);
        Self { rows: rows.axis(images.div_ceil(across), across), columns: columns.axis(across, 1), images }
    }

    pub fn tiles(&self) -> usize {
        self.rows.tiles * self.columns.tiles
    }

    /// The pixels that a tile reads, in images like `image`.
    #[inline]
    pub fn read_by<const SPAN: usize>(&self, tile: usize, image: &Tensor) -> Places<SPAN> {
        self.places(tile, [&self.rows.input, &self.columns.input], 1, image)
    }

    /// The pixels that a tile writes: fewer than it yields, if they are pooled.
    #[inline]
    pub fn written_by<const SIDE: usize>(&self, tile: usize, image: &Tensor) -> Places<SIDE> {
        self.places(tile, [&self.rows.output, &self.columns.output], TILE / SIDE, image)
    }

    #[inline(always)]
    fn places<const SIDE: usize>(&self, tile: usize, lines: [&Line; 2], shrink: usize, image: &Tensor) -> Places<SIDE> {
        let (top, left) = (tile / self.columns.tiles * TILE, tile % self.columns.tiles * TILE);
        let place = |row: usize, column: usize| {
            // A pooled pixel exists only if the last of those that it pools does.
            let (down, y) = lines[0][top + (row + 1) * shrink - 1]?;
            let (across, x) = lines[1][left + (column + 1) * shrink - 1]?;
            let offset = (y / shrink * image.shape().width + x / shrink) * image.pitch();
            (down + across < self.images).then_some((down + across, offset))
        };
        match (place(0, 0), place(SIDE - 1, SIDE - 1)) {
            (Some((first, corner)), Some((last, _))) if first == last => Places::Inside(first, corner),
            _ => Places::Scattered(std::array::from_fn(|row| std::array::from_fn(|column| place(row, column)))),
        }
    }
}
