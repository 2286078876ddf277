//! Gathering a flat list of records by the id of their image or class.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::formats::catalog::toolkit::*;

/// Items gathered by id, in order of first appearance.
pub struct Groups<T, K = Id> {
    pub list: Vec<(K, Vec<T>)>,
    places: FxHashMap<K, usize>,
    last: Option<(K, usize)>,
}

impl<T, K> Default for Groups<T, K> {
    fn default() -> Self {
        Self { list: Vec::new(), places: FxHashMap::default(), last: None }
    }
}

impl<T, K: Clone + Eq + Hash> Groups<T, K> {
    /// The position in `list` of the id's group.
    #[inline]
    pub fn place(&mut self, id: K) -> usize {
        if let Some((_, place)) = self.last.as_ref().filter(|(last, _)| *last == id) {
            return *place;
        }
        let place = self.places.get(&id).copied().unwrap_or_else(|| {
            // Where items come group by group, the one before is complete, and this one likely as long.
            let likely_len = self.list.last_mut().map_or(0, |(_, items)| {
                items.shrink_to_fit();
                items.len()
            });
            self.places.insert(id.clone(), self.list.len());
            self.list.push((id.clone(), Vec::with_capacity(likely_len)));
            self.list.len() - 1
        });
        self.last = Some((id, place));
        place
    }

    #[inline]
    pub fn push(&mut self, id: K, item: T) {
        let place = self.place(id);
        self.list[place].1.push(item);
    }

    /// Adds each item to the group at its place. Much quicker than pushing them, when they come in no order.
    pub fn distribute(&mut self, items: Vec<T>, places: &[usize]) {
        let mut counts = vec![0; self.list.len()];
        for &place in places {
            counts[place] += 1;
        }
        for ((_, group), count) in self.list.iter_mut().zip(counts) {
            group.reserve_exact(count);
        }
        for (item, &place) in items.into_iter().zip(places) {
            self.list[place].1.push(item);
        }
    }

    pub fn take(&mut self, id: &K) -> Vec<T> {
        self.places.get(id).map(|&place| std::mem::take(&mut self.list[place].1)).unwrap_or_default()
    }
}
