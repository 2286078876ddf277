//! Gathering a flat list of records by the id of their image or class.

use rustc_hash::FxHashMap;

use crate::formats::syntax::json::Id;

/// Items gathered by id, in order of first appearance.
pub struct Groups<T> {
    pub list: Vec<(Id, Vec<T>)>,
    places: FxHashMap<Id, usize>,
    last: Option<(Id, usize)>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { list: Vec::new(), places: FxHashMap::default(), last: None }
    }
}

impl<T> Groups<T> {
    /// The position in `list` of the id's group.
    #[inline]
    pub fn place(&mut self, id: Id) -> usize {
        if let Some((_, place)) = self.last.as_ref().filter(|(last, _)| *last == id) {
            return *place;
        }
        let place = self.places.get(&id).copied().unwrap_or_else(|| {
            // Where items come group by group, the one before is complete.
            self.list.last_mut().into_iter().for_each(|(_, items)| items.shrink_to_fit());
            self.places.insert(id.clone(), self.list.len());
            self.list.push((id.clone(), Vec::new()));
            self.list.len() - 1
        });
        self.last = Some((id, place));
        place
    }

    #[inline]
    pub fn push(&mut self, id: Id, item: T) {
        let place = self.place(id);
        self.list[place].1.push(item);
    }

    /// Adds each item to the group at its place. Much quicker than pushing them, when they come in no order.
    pub fn distribute(&mut self, items: Vec<T>, places: &[usize]) {
        let mut counts = vec![0; self.list.len()];
        places.iter().for_each(|&place| counts[place] += 1);
        self.list.iter_mut().zip(counts).for_each(|((_, group), count)| group.reserve_exact(count));
        items.into_iter().zip(places).for_each(|(item, &place)| self.list[place].1.push(item));
    }

    pub fn take(&mut self, id: &Id) -> Vec<T> {
        self.places.get(id).map(|&place| std::mem::take(&mut self.list[place].1)).unwrap_or_default()
    }
}
