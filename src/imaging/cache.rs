use std::hash::Hash;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use super::Picture;
use crate::Result;

/// Recently used pictures, up to a number of bytes. Threads share it by reference.
///
/// The newest picture always stays, even if it alone is over the budget.
pub struct Cache<Key> {
    budget_bytes: usize,
    held: Mutex<Held<Key>>,
}

struct Held<Key> {
    pictures: LruCache<Key, Arc<Picture>>,
    bytes: usize,
}

impl<Key: Hash + Eq> Cache<Key> {
    /// An empty cache for this many bytes of pixels.
    pub fn new(budget_bytes: usize) -> Self {
        Self { budget_bytes, held: Mutex::new(Held { pictures: LruCache::unbounded(), bytes: 0 }) }
    }

    /// The picture, if it is held. It then counts as the most recently used.
    pub fn get(&self, key: &Key) -> Option<Arc<Picture>> {
        self.held.lock().pictures.get(key).cloned()
    }

    /// Holds the picture, dropping the least recently used ones to make room.
    pub fn insert(&self, key: Key, picture: Arc<Picture>) {
        let mut held = self.held.lock();
        held.bytes += picture.pixels.len();
        let mut dropped = Vec::from_iter(held.pictures.put(key, picture));
        held.bytes -= dropped.first().map_or(0, |replaced| replaced.pixels.len());
        while held.bytes > self.budget_bytes && held.pictures.len() > 1 {
            let Some((_, oldest)) = held.pictures.pop_lru() else { break };
            held.bytes -= oldest.pixels.len();
            dropped.push(oldest);
        }
        // Freeing a large picture takes a while, and readers need not wait for it.
        drop(held);
    }

    /// The held picture, or else the one that `load` gives. Other threads are not held up while it runs.
    pub fn get_or_load(&self, key: Key, load: impl FnOnce() -> Result<Picture>) -> Result<Arc<Picture>> {
        if let Some(picture) = self.get(&key) {
            return Ok(picture);
        }
        let picture = Arc::new(load()?);
        self.insert(key, picture.clone());
        Ok(picture)
    }
}
