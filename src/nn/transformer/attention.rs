//! Scaled dot-product attention.

use rayon::prelude::*;

use super::packed::{Packed, Precision};
use crate::nn::Tensor;
use crate::nn::buffer::Buffer;
use crate::nn::kernels::{self, GROUP, Softmax, Sums, padded};

/// The queries and the keys whose scores are held at once. They never leave the cache.
const QUERY_BAND: usize = 48;
const MOST_KEY_RUN: usize = 640;

/// Which tokens of its sequence a token attends to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    All,
    /// All, and this many more whose keys and values are zero. Those cost nothing.
    Padded(usize),
    /// Itself and those before it.
    Backwards,
}

/// Each row of `queries` attends to the same row of `keys` and `values`. A head's width is a multiple of 16.
pub fn attend([queries, keys, values]: [&Tensor; 3], heads: usize, sight: Sight, precision: Precision) -> Tensor {
    let (shape, width) = (queries.shape(), queries.shape().channels / heads);
    assert!(keys.shape() == values.shape() && padded(width) * heads == keys.pitch() && keys.pitch() == queries.pitch());
    let run_len = keys.shape().width.div_ceil(keys.shape().width.div_ceil(MOST_KEY_RUN)).next_multiple_of(GROUP);
    let head = |index: usize| {
        let [keys, values] = [keys, values].map(|all| &all.row(index / heads)[index % heads * width..]);
        let [keys, values] = [keys, values].map(|head| head.chunks(run_len * shape.channels));
        let runs = keys.zip(values).map(|(keys, values)| Run::new(keys, values, width, shape.channels, precision));
        Head { runs: runs.collect(), width, pitch: shape.channels }
    };
    let all_heads: Vec<Head> = (0..shape.height * heads).into_par_iter().map(head).collect();
    let (mut result, band_len) = (Tensor::stale(shape), QUERY_BAND * shape.channels);
    let sequences = result.data_mut().par_chunks_mut(shape.width * shape.channels).zip(all_heads.par_chunks(heads));
    sequences.enumerate().for_each(|(sequence, (result, heads))| {
        let bands = result.par_chunks_mut(band_len).zip(queries.row(sequence).par_chunks(band_len));
        bands.enumerate().with_max_len(1).for_each(|(band, (result, queries))| {
            for (index, head) in heads.iter().enumerate() {
                let part = head.attend(&queries[index * width..], band * QUERY_BAND, sight);
                kernels::copy_rows(&part, width, &mut result[index * width..], shape.channels, width);
            }
        });
    });
    result
}

/// One head of one sequence: `width` values of each token, which are `pitch` apart.
struct Head {
    runs: Vec<Run>,
    width: usize,
    pitch: usize,
}

/// Consecutive keys and their values.
struct Run {
    len: usize,
    keys: Packed,
    values: Packed,
}

impl Run {
    fn new(keys: &[f32], values: &[f32], width: usize, pitch: usize, precision: Precision) -> Self {
        let len = keys.len().div_ceil(pitch);
        let (columns, mut plain) = (padded(len), Buffer::zeros(width * padded(len)));
        kernels::transpose(keys, pitch, &mut plain, columns, [len, width]);
        let keys = Packed::new(&plain, columns, precision, Buffer::stale);
        kernels::copy_rows(values, pitch, &mut plain[..len * width], width, width);
        Self { len, keys, values: Packed::new(&plain[..len * width], width, precision, Buffer::stale) }
    }
}

impl Head {
    /// The results for a band of queries, of which the first is at `first` in its sequence.
    fn attend(&self, queries: &[f32], first: usize, sight: Sight) -> Buffer {
        let (len, width) = (queries.len().div_ceil(self.pitch), self.width);
        let start = match sight {
            Sight::Padded(blanks @ 1..) => Softmax { greatest: 0.0, sum: blanks as f32 },
            _ => Softmax { greatest: f32::MIN, sum: 0.0 },
        };
        let (softmaxes, mut result) = (&mut [start; QUERY_BAND][..len], Buffer::zeros(len * width));
        for (index, run) in self.runs.iter().enumerate() {
            let (columns, mut scores) = (padded(run.len), Buffer::stale(len * padded(run.len)));
            run.keys.multiply(queries, self.pitch, Sums { target: &mut scores, bias: None, is_added: false });
            for (query, row) in (first..).zip(scores.chunks_exact_mut(columns)) {
                let seen = if sight == Sight::Backwards { query + 1 } else { usize::MAX };
                row[seen.saturating_sub(index * self.runs[0].len).min(run.len)..].fill(f32::MIN);
            }
            kernels::exponentiate_rows(&mut scores, (width as f32).sqrt().recip(), softmaxes, &mut result);
            run.values.multiply(&scores, columns, Sums { target: &mut result, bias: None, is_added: true });
        }
        for (row, softmax) in result.chunks_exact_mut(width).zip(softmaxes) {
            let factor = softmax.sum.recip();
            for value in row {
                *value *= factor;
            }
        }
        result
    }
}
