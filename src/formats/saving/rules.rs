//! What a format can hold, so that an edit which would be lost is refused before it is made.

use std::fmt;

use crate::dataset::editing::objects::placed;
use crate::dataset::{BoxRole, Change, Class, Dataset, Edit, ImageEntry, LabelState, Object, Visibility};
use crate::formats::capabilities::{Capabilities, Landmarks};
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
            self.check_image(&old, new, classes)?;
        }
        Ok(())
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
        // This comes first: no other format could take such an edit either.
        let has_new_shapes = check_shapes(&old.objects, &new.objects)?;
        self.check_writable()?;
        if old.is_removed() != new.is_removed() && self.capabilities.has_class_folders {
            return Err(self.cannot_hold("other images than those in its folders"));
        }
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
        let lost = || self.capabilities.lost_shapes(&new.objects, new.size, self.limits.landmarks > 0);
        match has_new_shapes && lost().iter().any(|&at| new.objects[at].record.is_none()) {
            true => Err(self.cannot_hold("this shape here")),
            false => Ok(()),
        }
    }

    fn check_room_in_row(&self, object: &Object) -> Result<(), Refusal> {
        let (Limits { landmarks: room, has_visibility, .. }, title) = (&self.limits, self.capabilities.title);
        let lacks = |what: &str| Err(Refusal::by_format(format!("This {title} dataset has no place for {what}.")));
        placed(object).try_for_each(|(slot, landmark)| match landmark.visibility {
            _ if *room == 0 => lacks("landmarks"),
            _ if slot >= *room => lacks(&format!("more than {room} landmarks")),
            _ if !object.shape.is_box() => lacks("landmarks on a polygon"),
            Visibility::Hidden if !has_visibility => lacks("hidden landmarks"),
            _ => Ok(()),
        })
    }
}

/// Refuses what no format's records could follow. Returns whether an object without a record gets a shape.
fn check_shapes(old: &[Object], new: &[Object]) -> Result<bool, Refusal> {
    let (mut has_new_shapes, has_old_shapes) = (false, old.iter().any(|object| !object.shape.is_box()));
    for after in new.iter().filter(|object| has_old_shapes || !object.shape.is_box()) {
        let before = old.iter().find(|old| old.record == after.record && (old.record.is_some() || old.id == after.id));
        match before.filter(|before| before.record.is_some() || before.shape == after.shape) {
            Some(before) if before.shape != after.shape => {
                return Err(Refusal::new("A shape that was read from a file cannot be changed, only deleted."));
            }
            Some(before) if before.shape.box_role() == Some(BoxRole::Extent) => {
                if before.rect != after.rect || !placed(before).eq(placed(after)) {
                    return Err(Refusal::new(
                        "This box only shows the extent of a polygon, mask or oriented box. It can be relabelled or deleted.",
                    ));
                }
            }
            Some(_) => {}
            None => has_new_shapes |= !after.shape.is_box(),
        }
    }
    Ok(has_new_shapes)
}
