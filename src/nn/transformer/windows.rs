//! Square windows of an image's tokens, each a sequence of its own.

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::nn::{Shape, Tensor, kernels};

/// Small windows are taken together up to this many tokens, which stay in the cache through a whole block.
const GROUP_TOKENS: usize = 256;

/// Gives `work` a few windows of `side` tokens at a time, one in each row, with their number of columns. Those at the
/// right and bottom edges are smaller. What it returns fills the same places of an image of `shape`, which may be
/// a whole number of times smaller than `image`.
pub fn map_windows(image: &Tensor, side: usize, shape: Shape, work: impl Fn(Tensor, usize) -> Tensor + Sync) -> Tensor {
    let (whole, result) = (image.shape(), Mutex::new(Tensor::stale(shape)));
    groups(whole, side).into_par_iter().with_max_len(1).for_each(|group| {
        let mut windows = Tensor::stale(Shape::new(group.windows, group.rows * group.columns, whole.channels));
        for (line, start) in
            windows.data_mut().chunks_exact_mut(group.columns * image.pitch()).zip(group.lines(whole.width))
        {
            line.copy_from_slice(&image.data()[start * image.pitch()..][..line.len()]);
        }
        let (done, group) = (work(windows, group.columns), group.shrunk(whole.width / shape.width));
        let mut result = result.lock();
        for (line, start) in done.data().chunks_exact(group.columns * done.pitch()).zip(group.lines(shape.width)) {
            result.data_mut()[start * done.pitch()..][..line.len()].copy_from_slice(line);
        }
    });
    result.into_inner()
}

/// The greatest of each 2×2 tokens, in windows of an even number of rows and `columns`.
pub fn pooled(windows: &Tensor, columns: usize) -> Tensor {
    let (shape, pitch) = (windows.shape(), windows.pitch());
    let mut result = Tensor::stale(Shape { width: shape.width / 4, ..shape });
    let (pairs, line_len) = (Vec::from_iter((0..columns).step_by(2).map(|x| x..x + 2)), columns * pitch);
    let mut greater = vec![0.0; line_len];
    for (line, lines) in result.data_mut().chunks_exact_mut(line_len / 2).zip(windows.data().chunks(2 * line_len)) {
        greater.copy_from_slice(&lines[..line_len]);
        kernels::keep_greater(&mut greater, &lines[line_len..]);
        kernels::greatest_pixels(&greater, &pairs, line);
    }
    result
}

/// Windows of one size, side by side.
#[derive(Clone, Copy)]
struct Group {
    top: usize,
    left: usize,
    rows: usize,
    columns: usize,
    windows: usize,
}

impl Group {
    /// The first token of each line of each window, in an image of this width.
    fn lines(self, width: usize) -> impl Iterator<Item = usize> {
        (0..self.windows * self.rows)
            .map(move |line| (self.top + line % self.rows) * width + self.left + line / self.rows * self.columns)
    }

    fn shrunk(self, factor: usize) -> Self {
        let [top, left, rows, columns] = [self.top, self.left, self.rows, self.columns].map(|tokens| tokens / factor);
        Self { top, left, rows, columns, ..self }
    }
}

fn groups(image: Shape, side: usize) -> Vec<Group> {
    let mut groups = Vec::new();
    for top in (0..image.height).step_by(side) {
        let (rows, mut left) = (side.min(image.height - top), 0);
        while left < image.width {
            let columns = side.min(image.width - left);
            let windows = (GROUP_TOKENS / (rows * columns)).clamp(1, (image.width - left) / columns);
            groups.push(Group { top, left, rows, columns, windows });
            left += windows * columns;
        }
    }
    groups
}
