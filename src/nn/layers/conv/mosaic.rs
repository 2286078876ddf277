//! Images laid side by side and cut into Winograd's tiles, so that tiles are not wasted on their edges:
//! four 13×13 images take 49 tiles instead of 64.

use std::ops::Range;

use crate::nn::Shape;
use crate::nn::kernels::{Place, Places, TILE};

pub struct Mosaic {
    rows: Axis,
    columns: Axis,
    images: usize,
}

/// What a convolution does along one axis of each image.
struct Extent {
    input: usize,
    /// The positions to compute: all of them, unless there is only one image.
    output: Range<usize>,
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
    fn tiles(&self, images: usize) -> usize {
        ((images - 1) * self.period + self.output.len()).div_ceil(TILE)
    }

    fn axis(&self, images: usize, image_step: usize) -> Axis {
        let tiles = self.tiles(images);
        let place = |at: usize, len: usize| {
            let (image, place) = (at / self.period, at % self.period);
            (place < len && image < images).then_some((image * image_step, place))
        };
        let read = |at: usize| place((self.output.start + at).checked_sub(self.padding)?, self.input);
        let output = (0..tiles * TILE).map(|at| place(at, self.output.len())).collect();
        Axis { tiles, input: (0..(tiles + 1) * TILE).map(read).collect(), output }
    }
}

impl Mosaic {
    /// The arrangement with the fewest tiles for these rows and columns of the output, at a stride of one.
    pub fn tightest(input: Shape, images: usize, outputs: [Range<usize>; 2], padding: usize, is_pooled: bool) -> Self {
        let extent = |input: usize, output: Range<usize>| {
            // Pooling needs every image to start on an even position.
            let period = (input + padding).next_multiple_of(if is_pooled { 2 } else { 1 });
            Extent { input, output, padding, period }
        };
        let [rows, columns] = outputs;
        let (rows, columns) = (extent(input.height, rows), extent(input.width, columns));
        let tiles = |&across: &usize| rows.tiles(images.div_ceil(across)) * columns.tiles(across);
        let across = (1..=images).min_by_key(tiles).unwrap_or(1);
        Self { rows: rows.axis(images.div_ceil(across), across), columns: columns.axis(across, 1), images }
    }

    pub fn tiles(&self) -> usize {
        self.rows.tiles * self.columns.tiles
    }

    /// The pixels that a tile reads.
    #[inline(always)]
    pub fn read_by<const SPAN: usize>(&self, tile: usize) -> Places<SPAN> {
        self.places(tile, [&self.rows.input, &self.columns.input], 1)
    }

    /// The pixels that a tile writes, counted from the first one computed: fewer than it yields, if they are pooled.
    #[inline(always)]
    pub fn written_by<const SIDE: usize>(&self, tile: usize) -> Places<SIDE> {
        self.places(tile, [&self.rows.output, &self.columns.output], TILE / SIDE)
    }

    #[inline(always)]
    fn places<const SIDE: usize>(&self, tile: usize, [rows, columns]: [&Line; 2], shrink: usize) -> Places<SIDE> {
        let (top, left) = (tile / self.columns.tiles * TILE, tile % self.columns.tiles * TILE);
        let place = |row: usize, column: usize| {
            // A pooled pixel exists only if the last of those that it pools does.
            let (down, y) = rows[top + (row + 1) * shrink - 1]?;
            let (across, x) = columns[left + (column + 1) * shrink - 1]?;
            (down + across < self.images).then_some(Place { image: down + across, y: y / shrink, x: x / shrink })
        };
        match (place(0, 0), place(SIDE - 1, SIDE - 1)) {
            (Some(corner), Some(last)) if corner.image == last.image => Places::Inside(corner),
            _ => Places::Scattered(std::array::from_fn(|row| std::array::from_fn(|column| place(row, column)))),
        }
    }
}
