//! Keeping objects apart that would be read as one because they share a `group_id`.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::read::Group;
use crate::formats::catalog::toolkit::*;

#[derive(Default)]
pub struct Groups {
    /// For each id in the file, how many objects have it, and whether any of them has landmarks.
    members: FxHashMap<Id, (usize, bool)>,
    /// Each label and id that an object has claimed, and whether that object is a box.
    instances: FxHashMap<(String, Id), bool>,
}

/// Whether an edit could make an object a piece of another, or swap their landmarks.
pub fn may_join_others(kept: &Kept) -> bool {
    kept.is_renamed() || kept.has_other_kind() || has_landmarks(kept.before) != has_landmarks(kept.after)
}

pub fn has_landmarks(object: &Object) -> bool {
    placed(object).next().is_some()
}

impl Groups {
    pub fn of(groups: &[Group]) -> Self {
        let mut members: FxHashMap<_, (usize, bool)> = FxHashMap::default();
        for (group, id) in groups.iter().filter_map(|group| Some((group, group.first().1.group_id.clone()?))) {
            let (count, has_points) = members.entry(id).or_default();
            (*count, *has_points) = (*count + 1, *has_points || !group.points.is_empty());
        }
        Self { members, ..Self::default() }
    }

    /// Notes that an object has this id. Returns whether it would then be read apart from the others.
    pub fn claim(&mut self, id: &Id, object: &Object, class: &Class) -> bool {
        let is_box = object.shape.is_box() || object.shape.is_oriented_box();
        // A box with landmarks is never a piece.
        if is_box && has_landmarks(object) {
            return true;
        }
        match self.instances.entry((class.name.clone(), id.clone())) {
            Entry::Occupied(other) => is_box && *other.get(),
            Entry::Vacant(free) => {
                free.insert(is_box);
                true
            }
        }
    }

    /// Whether several objects have this id, and which of them has the landmarks depends on their kinds.
    pub fn shares_landmarks(&self, id: &Id) -> bool {
        self.members.get(id).is_some_and(|&(count, has_points)| count > 1 && has_points)
    }
}
