//! Which objects of the image on screen are selected.

use std::collections::BTreeSet;

use crate::dataset::ClassIndex;

/// Objects are known by their positions in the image.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    #[default]
    Nothing,
    /// Selected only because they were just drawn. They have their handles, but a digit picks the class of the next
    /// box and a drag inside them draws. Picking the class that was armed since, the `offer`, again relabels them.
    Fresh { objects: BTreeSet<usize>, offer: Option<ClassIndex> },
    /// Selected on purpose.
    Chosen(BTreeSet<usize>),
}

impl Selection {
    pub fn chosen(objects: impl IntoIterator<Item = usize>) -> Self {
        let objects = BTreeSet::from_iter(objects);
        if objects.is_empty() { Self::Nothing } else { Self::Chosen(objects) }
    }

    pub fn fresh(objects: impl IntoIterator<Item = usize>) -> Self {
        let objects = BTreeSet::from_iter(objects);
        if objects.is_empty() { Self::Nothing } else { Self::Fresh { objects, offer: None } }
    }

    pub fn objects(&self) -> &BTreeSet<usize> {
        match self {
            Self::Nothing => const { &BTreeSet::new() },
            Self::Fresh { objects, .. } | Self::Chosen(objects) => objects,
        }
    }

    /// The objects, if they were selected on purpose.
    pub fn chosen_objects(&self) -> &BTreeSet<usize> {
        if self.is_chosen() { self.objects() } else { Self::Nothing.objects() }
    }

    pub fn is_chosen(&self) -> bool {
        matches!(self, Self::Chosen(_))
    }

    /// The selected object, if there is just one.
    pub fn only(&self) -> Option<usize> {
        self.objects().first().copied().filter(|_| self.objects().len() == 1)
    }

    /// Chooses an object too, or takes it out.
    pub fn toggle(&mut self, object: usize) {
        *self = Self::chosen(self.chosen_objects() ^ &[object].into());
    }

    /// Leaves the objects as if they had just been drawn.
    pub fn release(&mut self) {
        if let Self::Chosen(objects) = self {
            *self = Self::fresh(std::mem::take(objects));
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&usize) -> bool) {
        if let Self::Fresh { objects, .. } | Self::Chosen(objects) = self {
            objects.retain(keep);
        }
        if self.objects().is_empty() {
            *self = Self::Nothing;
        }
    }
}
