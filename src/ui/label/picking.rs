//! Which class is armed, which are hidden, and which the digits stand for.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::dataset::editing::classes;
use crate::dataset::{Class, ClassIndex, Dataset};

#[derive(Default)]
pub struct ClassChoice {
    /// The names of the classes that the user has given the digits to. The others go by position.
    pub digits: [Option<String>; 9],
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

    /// The class of each digit from 1 to 9.
    pub fn by_digit(&self) -> [Option<ClassIndex>; 9] {
        let given =
            self.digits.each_ref().map(|name| self.table.iter().position(|class| Some(&class.name) == name.as_ref()));
        let by_position =
            |digit| Some(digit).filter(|&class| class < self.table.len() && !given.contains(&Some(class)));
        std::array::from_fn(|digit| given[digit].or(by_position(digit)))
    }

    pub fn give_digit(&mut self, digit: usize, class: ClassIndex) {
        let name = Some(self.table[class].name.clone());
        self.digits.iter_mut().filter(|other| **other == name).for_each(|other| *other = None);
        self.digits[digit] = name;
    }

    /// Keeps the choices with their classes when the table changes.
    pub fn follow(&mut self, dataset: &Dataset) {
        if Arc::ptr_eq(&self.table, &dataset.classes) {
            return;
        }
        let (old, new) = (std::mem::replace(&mut self.table, dataset.classes.clone()), &dataset.classes);
        if old.len() != new.len() {
            let moved = |class: ClassIndex| classes::find(new, &old.get(class)?.name);
            self.armed = moved(self.armed).unwrap_or(self.armed).min(new.len().saturating_sub(1));
            self.hidden = self.hidden.iter().copied().filter_map(moved).collect();
        } else {
            for name in self.digits.iter_mut().flatten() {
                if let Some(class) = old.iter().position(|class| class.name == *name) {
                    name.clone_from(&new[class].name);
                }
            }
        }
    }
}
