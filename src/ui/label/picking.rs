//! Which class is armed, and which are hidden.

use std::collections::BTreeSet;

use crate::dataset::{ClassIndex, Dataset};

#[derive(Default)]
pub struct ClassChoice {
    /// Set when the list should scroll to the armed class.
    pub is_newly_armed: bool,
    armed: Option<ClassIndex>,
    hidden: BTreeSet<ClassIndex>,
}

impl ClassChoice {
    /// The class of the next box, unless there are no classes.
    pub fn armed(&self) -> Option<ClassIndex> {
        self.armed
    }

    pub fn arm(&mut self, class: ClassIndex) {
        self.is_newly_armed |= self.armed != Some(class);
        self.armed = Some(class);
        self.hidden.remove(&class);
    }

    pub fn is_hidden(&self, class: ClassIndex) -> bool {
        self.hidden.contains(&class)
    }

    pub fn set_hidden(&mut self, class: ClassIndex, hidden: bool) {
        _ = if hidden { self.hidden.insert(class) } else { self.hidden.remove(&class) };
    }

    /// Arms another class if the armed one has gone.
    pub fn follow(&mut self, dataset: &Dataset) {
        let is_live = |class: &ClassIndex| dataset.classes.get(*class).is_some_and(|class| !class.is_removed());
        if !self.armed.as_ref().is_some_and(is_live) {
            let from = self.armed.unwrap_or(0).min(dataset.classes.len());
            self.armed = (from..dataset.classes.len()).chain((0..from).rev()).find(is_live);
        }
        self.hidden.retain(is_live);
    }
}
