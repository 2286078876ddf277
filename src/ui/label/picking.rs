//! Which class is armed, and which are hidden.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::dataset::editing::classes;
use crate::dataset::{Class, ClassIndex, Dataset};

#[derive(Default)]
pub struct ClassChoice {
    /// Set when the list should scroll to the armed class.
    pub is_newly_armed: bool,
    armed: ClassIndex,
    hidden: BTreeSet<ClassIndex>,
    /// The table that the indices refer to.
    table: Arc<Vec<Class>>,
}

impl ClassChoice {
    /// The class of the next box, unless there are no classes.
    pub fn armed(&self) -> Option<ClassIndex> {
        (self.armed < self.table.len()).then_some(self.armed)
    }

    pub fn arm(&mut self, class: ClassIndex) {
        self.is_newly_armed |= self.armed != class;
        self.armed = class;
        self.hidden.remove(&class);
    }

    pub fn is_hidden(&self, class: ClassIndex) -> bool {
        self.hidden.contains(&class)
    }

    pub fn set_hidden(&mut self, class: ClassIndex, hidden: bool) {
        _ = if hidden { self.hidden.insert(class) } else { self.hidden.remove(&class) };
    }

    /// Keeps the choices with their classes when the table changes.
    pub fn follow(&mut self, dataset: &Dataset) {
        if Arc::ptr_eq(&self.table, &dataset.classes) {
            return;
        }
        let (old, new) = (std::mem::replace(&mut self.table, dataset.classes.clone()), &dataset.classes);
        let moved = |class| classes::moved(&old, new, class);
        self.armed = moved(self.armed).unwrap_or(self.armed).min(new.len().saturating_sub(1));
        self.hidden = self.hidden.iter().copied().filter_map(moved).collect();
    }
}
