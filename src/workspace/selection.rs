//! Which objects of the image on screen are selected.

use std::collections::BTreeSet;

use crate::dataset::ClassIndex;

/// The workspace knows the objects by their ids. Within one frame, their positions in the image do as well.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection<T: Ord = usize> {
    #[default]
    Nothing,
    /// Selected only because they were just drawn. They have their handles, but a digit picks the class of the next
    /// box and a drag inside them draws. Picking the class that was armed since, the `offer`, again relabels them.
    Fresh { objects: BTreeSet<T>, offer: Option<ClassIndex> },
    /// Selected on purpose.
    Chosen(BTreeSet<T>),
}

impl<T: Ord + Copy> Selection<T> {
    /// The same selection, of those objects that `convert` finds.
    pub fn filter_map<U: Ord>(&self, convert: impl Fn(T) -> Option<U>) -> Selection<U> {
        let (Self::Fresh { objects, .. } | Self::Chosen(objects)) = self else { return Selection::Nothing };
        match (BTreeSet::from_iter(objects.iter().copied().filter_map(convert)), self) {
            (objects, _) if objects.is_empty() => Selection::Nothing,
            (objects, Self::Fresh { offer, .. }) => Selection::Fresh { objects, offer: *offer },
            (objects, _) => Selection::Chosen(objects),
        }
    }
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
}
