//! Scaled dot-product attention.

use rayon::prelude::*;

use crate::nn::Tensor;
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, Finish, Gather, Matrix, Target, offsets, padded};

/// Queries whose scores are held at once. They never leave the cache.
const QUERY_BAND: usize = 24;

/// Which tokens of its sequence a token attends to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    All,
    /// Itself and those before it.
    Backwards,
}

/// Each row of `queries` attends to the same row of `keys` and `values`. A head's width is a multiple of 16.
pub fn attend([queries, keys, values]: [&Tensor; 3], heads: usize, sight: Sight) -> Tensor {
    let (shape, width) = (queries.shape(), queries.shape().channels / heads);
    assert!(keys.shape() == values.shape() && padded(width) * heads == keys.pitch() && keys.pitch() == queries.pitch());
    let head = |index: usize| {
        let [queries, keys, values] =
            [queries, keys, values].map(|all| &all.row(index / heads)[index % heads * width..]);
        Head { queries, keys, values, width, pitch: shape.channels }.attend(sight)
    };
    let parts: Vec<Buffer> = (0..shape.height * heads).into_par_iter().with_max_len(1).map(head).collect();
    let mut result = Tensor::stale(shape);
    for (sequence, parts) in result.data_mut().chunks_mut(shape.width * shape.channels).zip(parts.chunks(heads)) {
        for (head, part) in parts.iter().enumerate() {
            kernels::copy_rows(part, width, &mut sequence[head * width..], shape.channels, width);
        }
    }
    result
}

/// One head of one sequence: `width` values of each token, which are `pitch` apart.
struct Head<'a> {
    queries: &'a [f32],
    keys: &'a [f32],
    values: &'a [f32],
    width: usize,
    pitch: usize,
}

impl Head<'_> {
    fn attend(&self, sight: Sight) -> Buffer {
        let Self { width, pitch, .. } = *self;
        let (tokens, columns) = (self.keys.len().div_ceil(pitch), padded(self.keys.len().div_ceil(pitch)));
        let (mut plain, mut keys) = (Buffer::zeros(width * columns), Buffer::stale(width * columns));
        kernels::transpose(self.keys, pitch, &mut plain, columns, [tokens, width]);
        kernels::pack(&plain, columns, &mut keys);
        let mut values = Buffer::stale(tokens * width);
        kernels::copy_rows(self.values, pitch, &mut plain[..tokens * width], width, width);
        kernels::pack(&plain[..tokens * width], width, &mut values);

        let [query_rows, score_rows, result_rows] = [pitch, columns, width].map(|step| offsets(QUERY_BAND, step));
        let (channels, places) = (offsets(width, 1), offsets(tokens, 1));
        let mut result = Buffer::stale(self.queries.len().div_ceil(pitch) * width);
        let (mut scores, mut sums) = (Buffer::stale(QUERY_BAND * columns), [0.0; QUERY_BAND]);
        for (band, result) in result.chunks_mut(QUERY_BAND * width).enumerate() {
            let (first, len) = (band * QUERY_BAND, result.len() / width);
            let (scores, score_rows) = (&mut scores[..len * columns], &score_rows[..len]);
            kernels::multiply(
                Gather { data: &self.queries[first * pitch..], rows: &query_rows[..len], depth: &channels },
                Matrix::Packed { data: &keys, columns },
                Target { data: scores, rows: score_rows },
                &Finish::default(),
            );
            for (query, row) in (first..).zip(scores.chunks_exact_mut(columns)) {
                row[if sight == Sight::All { tokens } else { query + 1 }..].fill(f32::MIN);
            }
            kernels::exponentiate_rows(scores, (width as f32).sqrt().recip(), &mut sums[..len]);
            kernels::multiply(
                Gather { data: scores, rows: score_rows, depth: &places },
                Matrix::Packed { data: &values, columns: width },
                Target { data: result, rows: &result_rows[..len] },
                &Finish::default(),
            );
            for (row, sum) in result.chunks_exact_mut(width).zip(sums) {
                kernels::scale(row, sum.recip());
            }
        }
        result
    }
}
