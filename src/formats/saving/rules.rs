//! What a format can hold, so that an edit which would be lost is refused before it is made.

use std::fmt;

use rustc_hash::FxHashMap;

use super::row_kinds::Reshaping;
use crate::dataset::editing::objects::placed;
use crate::dataset::{Change, Class, Dataset, Edit, ImageEntry, LabelState, Object, Visibility};
use crate::formats::capabilities::{Capabilities, Landmarks, Shapes};
use crate::formats::paths::{file_name, folder_of, is_embedded};

/// Why an edit cannot be saved.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// A sentence for the user.
    pub reason: String,
    /// Whether going on in another format would allow it.
    pub needs_other_format: bool,
}

impl Refusal {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), needs_other_format: false }
    }

    fn by_format(reason: String) -> Self {
        Self { reason, needs_other_format: true }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

/// What one dataset cannot do, though others in its format can.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// How many landmarks a row has room for.
    pub landmarks: usize,
    pub has_visibility: bool,
    /// Why no class can be removed, if none can.
    pub shared_classes: Option<String>,
    /// Why classes cannot change at all, if they cannot.
    pub fixed_names: Option<String>,
}

/// Files that count their classes could not all be renumbered at once, so a class never moves.
pub fn check_numbers(old: &[Class], new: &[Class]) -> Result<(), Refusal> {
    match old.iter().enumerate().all(|(index, class)| new.get(index).and_then(|same| same.record) == class.record) {
        true => Ok(()),
        false => Err(Refusal::new("Every class must keep its number.")),
    }
}

/// Judges edits to one open dataset.
#[derive(Clone, Debug)]
pub struct EditRules {
    capabilities: &'static Capabilities,
    limits: Limits,
}

impl EditRules {
    pub(in crate::formats) fn new(capabilities: &'static Capabilities, limits: Limits) -> Self {
        Self { capabilities, limits }
    }

    /// Whether the dataset's files can hold what `edit` would make of it.
    pub fn check(&self, dataset: &Dataset, edit: &Edit) -> Result<(), Refusal> {
        let mut classes: &[Class] = &dataset.classes;
        for change in &edit.changes {
            if let Change::Classes(new) = change {
                self.check_classes(&dataset.classes, new)?;
                classes = new;
            }
        }
        let mut reshaping = Reshaping::default();
        for change in &edit.changes {
            let Change::Image(image, new) = change else { continue };
            let old = dataset.images.get(*image).cloned().unwrap_or_else(|| new.removed().into());
            let is_reordered = |(old, new): (&Object, &Object)| {
                old.class == new.class
                    && dataset.classes[old.class].landmarks != classes[new.class].landmarks
                    && placed(new).any(|(slot, landmark)| old.landmarks.get(slot) != Some(&landmark))
            };
            // A landmark's place in its row could not change in all files at once.
            let is_in_row = self.capabilities.landmarks == Landmarks::InRow;
            if is_in_row && old.objects.iter().zip(&new.objects).any(is_reordered) {
                return Err(self.cannot_hold("another order of a class's landmarks"));
            }
            // This comes first: no other format could take such an edit either.
            let reshaped = reshaped(&old.objects, &new.objects)?;
            self.check_image(&old, new, classes)?;
            for (before, after) in reshaped {
                self.check_shape(after)?;
                if self.capabilities.shapes == Shapes::Rows {
                    reshaping.add(before, after);
                }
            }
        }
        reshaping.misfit(dataset, edit).map_or(Ok(()), |what| Err(self.lacks(what)))
    }

    fn check_shape(&self, object: &Object) -> Result<(), Refusal> {
        if !self.capabilities.holds(&object.shape) {
            return Err(self.cannot_hold(&format!("this {}", object.geometry().map_or("", |shape| shape.noun()))));
        }
        if self.limits.landmarks > 0 { Err(self.lacks("shapes beside its landmarks")) } else { Ok(()) }
    }

    fn lacks(&self, what: &str) -> Refusal {
        Refusal::by_format(format!("This {} dataset has no place for {what}.", self.capabilities.title))
    }

    fn cannot_hold(&self, what: &str) -> Refusal {
        Refusal::by_format(format!("{} cannot hold {what}.", self.capabilities.title))
    }

    fn check_writable(&self) -> Result<(), Refusal> {
        let reason = || format!("{} can be read but not written.", self.capabilities.title);
        if self.capabilities.is_writable { Ok(()) } else { Err(Refusal::by_format(reason())) }
    }

    fn check_classes(&self, old: &[Class], new: &[Class]) -> Result<(), Refusal> {
        check_numbers(old, new)?;
        if old.iter().map(|class| &class.name).eq(new.iter().map(|class| &class.name)) {
            return Ok(());
        }
        self.check_writable()?;
        if self.capabilities.has_class_folders {
            return Err(self.cannot_hold("other classes than its folders, and images are never moved"));
        }
        if let Some(reason) = &self.limits.fixed_names {
            return Err(Refusal::by_format(format!("The classes cannot be changed: {reason}.")));
        }
        if new.iter().any(|class| class.name.contains(char::is_control)) {
            return Err(Refusal::new("A class name cannot hold tabs or line breaks."));
        }
        let is_removal = old.iter().zip(new).any(|(old, new)| new.is_removed() && !old.is_removed());
        match &self.limits.shared_classes {
            Some(reason) if is_removal => Err(Refusal::new(format!("No class can be removed: {reason}."))),
            _ => Ok(()),
        }
    }

    fn check_image(&self, old: &ImageEntry, new: &ImageEntry, classes: &[Class]) -> Result<(), Refusal> {
        if (old.state, &old.objects) == (new.state, &new.objects) {
            return Ok(());
        }
        self.check_writable()?;
        if new.is_removed() && is_embedded(&new.path) {
            return Err(Refusal::new("This photo is only inside its label file, and would go with it."));
        }
        if old.state == LabelState::Unreadable {
            let image = old.path.display();
            return Err(Refusal::new(format!("The labels of {image} cannot be read, so they are not overwritten.")));
        }
        for object in &new.objects {
            if classes[object.class].is_removed() {
                return Err(Refusal::new("That class has been removed."));
            }
            if let Some(feature) = self.capabilities.lost(object).next() {
                return Err(self.cannot_hold(feature.noun()));
            }
            if self.capabilities.landmarks == Landmarks::InRow {
                self.check_room_in_row(object)?;
            }
            if self.capabilities.has_class_folders && classes[object.class].name != file_name(folder_of(&new.path)) {
                return Err(self.cannot_hold("a box of another class than the photo's folder"));
            }
        }
        Ok(())
    }

    fn check_room_in_row(&self, object: &Object) -> Result<(), Refusal> {
        let Limits { landmarks: room, has_visibility, .. } = &self.limits;
        let lacks = |what: &str| Err(self.lacks(what));
        placed(object).try_for_each(|(slot, landmark)| match landmark.visibility {
            _ if *room == 0 => lacks("landmarks"),
            _ if slot >= *room => lacks(&format!("more than {room} landmarks")),
            _ if !object.shape.is_box() => lacks("landmarks on a polygon"),
            Visibility::Hidden if !has_visibility => lacks("hidden landmarks"),
            _ => Ok(()),
        })
    }
}

/// The objects that get a shape, each with what it was if it is not new. Refuses a box that leaves its shape behind.
fn reshaped<'a>(old: &'a [Object], new: &'a [Object]) -> Result<Vec<(Option<&'a Object>, &'a Object)>, Refusal> {
    let old = std::cell::LazyCell::new(|| FxHashMap::from_iter(old.iter().map(|object| (object.id, object))));
    let mut reshaped = Vec::new();
    for after in new.iter().filter(|object| !object.shape.is_box()) {
        let before = old.get(&after.id).copied();
        let same = before.filter(|before| before.shape == after.shape);
        if same.is_some_and(|before| before.rect == after.rect) {
            continue;
        }
        if same.is_some() && after.shape.is_rigid() {
            return Err(Refusal::new(
                "This box stands for a line, a circle or another shape that cannot be moved here. \
                 It can be relabelled, outlined anew or deleted.",
            ));
        }
        // Alone, a box may only be fitted to its shape: most formats have no place for any other change.
        let is_fitted = || after.rect == after.geometry().and_then(|geometry| geometry.extent());
        if after.rect.is_none() || after.stray_extent().is_some() || same.is_some() && !is_fitted() {
            return Err(Refusal::new("A box cannot be parted from its shape."));
        }
        if same.is_none() {
            reshaped.push((before, after));
        }
    }
    Ok(reshaped)
}
