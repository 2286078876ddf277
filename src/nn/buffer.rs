//! Aligned float storage that each thread reuses, so that a pass allocates nothing and stays in cache.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

const CACHE_LINE_BYTES: usize = 64;
const SLACK: usize = CACHE_LINE_BYTES / size_of::<f32>();
const MOST_SPARE_FLOATS: usize = 48 << 20;
const MOST_SPARE_BUFFERS: usize = 256;

thread_local! {
    /// Most recently used last.
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// Floats that start on a cache line.
#[derive(Debug, Default)]
pub struct Buffer {
    storage: Vec<f32>,
    start: usize,
    len: usize,
    /// Whether its storage is freed in the end, instead of being kept for reuse.
    is_lasting: bool,
}

impl Buffer {
    /// A buffer that holds whatever its last user left.
    pub fn stale(len: usize) -> Self {
        let needed = len + SLACK;
        let reused = SPARE.with_borrow_mut(|spare| {
            let position = spare.iter().rposition(|storage| (needed..=needed * 2).contains(&storage.len()))?;
            Some(spare.remove(position))
        });
        Self::within(reused.unwrap_or_else(|| vec![0.0; needed]), len, false)
    }

    /// Zeros for weights, which take no more room than they need and give it back when their network goes.
    pub fn lasting(len: usize) -> Self {
        Self::within(vec![0.0; len + SLACK], len, true)
    }

    fn within(storage: Vec<f32>, len: usize, is_lasting: bool) -> Self {
        Self { start: storage.as_ptr().align_offset(CACHE_LINE_BYTES), storage, len, is_lasting }
    }

    pub fn zeros(len: usize) -> Self {
        let mut buffer = Self::stale(len);
        buffer.fill(0.0);
        buffer
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::stale(self.len);
        copy.copy_from_slice(self);
        copy
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.is_lasting {
            return;
        }
        let storage = std::mem::take(&mut self.storage);
        // Fails only while the thread ends, when the storage is simply freed.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            spare.push(storage);
            while spare.len() > MOST_SPARE_BUFFERS || spare.iter().map(Vec::len).sum::<usize>() > MOST_SPARE_FLOATS {
                spare.remove(0);
            }
        });
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}
