//! Which class is armed, and which are hidden.

use std::collections::BTreeSet;

use crate::dataset::{Class, ClassIndex, Dataset};

#[derive(Default)]
pub struct ClassChoice {
    /// Set when the list should scroll to the armed class.
    pub is_newly_armed: bool,
    /// Whether each box gets the class that it looks like. Picking a class ends that.
    pub is_auto: bool,
    /// Whether the user has picked the armed class on this image, and has drawn nothing since.
    pub is_just_picked: bool,
    armed: ClassIndex,
    /// Whether the dataset has that class. Adding it may have been refused.
    is_there: bool,
    class_count: usize,
    hidden: BTreeSet<ClassIndex>,
}

impl ClassChoice {
    /// The class of the next box, unless there are no classes.
    pub fn armed(&self) -> Option<ClassIndex> {
        self.is_there.then_some(self.armed)
    }

    pub fn armed_class<'a>(&self, dataset: &'a Dataset) -> Option<&'a Class> {
        dataset.classes.get(self.armed()?)
    }

    pub fn arm(&mut self, class: ClassIndex) {
        self.is_newly_armed |= self.armed != class;
        (self.armed, self.is_auto) = (class, false);
        self.hidden.remove(&class);
    }

    /// Arms a class that the user has not asked for as such, unless classes are being guessed.
    pub fn suggest(&mut self, class: ClassIndex) {
        if !self.is_auto {
            self.arm(class);
        }
    }

    /// Whether the next box is meant to be of another class than a proposal of this one.
    pub fn overrules(&self, proposed: ClassIndex) -> bool {
        self.is_just_picked && !self.is_auto && self.armed != proposed
    }

    pub fn is_hidden(&self, class: ClassIndex) -> bool {
        self.hidden.contains(&class)
    }

    pub fn set_hidden(&mut self, class: ClassIndex, hidden: bool) {
        if hidden {
            self.hidden.insert(class);
        } else {
            self.hidden.remove(&class);
        }
    }

    /// Arms another class if the armed one has gone.
    pub fn follow(&mut self, dataset: &Dataset) {
        let is_live = |class: &ClassIndex| dataset.classes.get(*class).is_some_and(|class| !class.is_removed());
        let count = dataset.classes.len();
        if std::mem::replace(&mut self.class_count, count) != count || self.armed < count {
            let from = self.armed.min(count);
            self.armed = (from..count).chain((0..from).rev()).find(is_live).unwrap_or(count);
        }
        self.is_there = is_live(&self.armed);
        self.hidden.retain(is_live);
    }
}
