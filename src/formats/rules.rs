//! What a format can hold, so that an edit which would be lost is refused before it is made.

use std::fmt;

use super::revision::placed;
use super::{Format, flickr32};
use crate::dataset::{Change, Class, Dataset, Edit, ImageEntry, LabelState, Object, Shape, Visibility};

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

/// What one YOLO dataset cannot do, though others can.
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

/// A trait of an object that some formats have no place for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Landmarks,
    NoBox,
    Difficult,
    Truncated,
    Crowd,
}

impl Feature {
    /// The features of `object` that `format` cannot hold.
    pub fn lost(object: &Object, format: Format) -> impl Iterator<Item = Self> {
        let holds_all = matches!(format, Format::Coco | Format::LabelMe | Format::Cvat);
        let lost = [
            (Self::Landmarks, format != Format::Yolo && placed(object).next().is_some()),
            (Self::NoBox, object.rect.is_none()),
            (Self::Difficult, format != Format::Voc && object.flags.difficult),
            (Self::Truncated, format != Format::Voc && object.flags.truncated),
            (Self::Crowd, object.flags.crowd),
        ];
        lost.into_iter().filter(move |&(_, is_lost)| is_lost && !holds_all).map(|(feature, _)| feature)
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Landmarks => "landmarks",
            Self::NoBox => "landmarks without a box",
            Self::Difficult => "the difficult flag",
            Self::Truncated => "the truncated flag",
            Self::Crowd => "the crowd flag",
        }
    }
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
    format: Format,
    limits: Limits,
}

impl EditRules {
    pub(super) fn new(format: Format, limits: Limits) -> Self {
        Self { format, limits }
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

        edit.changes.iter().try_for_each(|change| match change {
            Change::Image(image, new) => {
                self.check_landmark_order(&dataset.images[*image], new, &dataset.classes, classes)?;
                self.check_image(&dataset.images[*image], new, classes)
            }
            Change::Classes(_) => Ok(()),
        })
    }

    fn cannot_hold(&self, what: &str) -> Refusal {
        Refusal::by_format(format!("{} cannot hold {what}.", self.format.title()))
    }

    fn check_writable(&self) -> Result<(), Refusal> {
        let reason = || format!("{} can be read but not written.", self.format.title());
        if self.format.is_writable() { Ok(()) } else { Err(Refusal::by_format(reason())) }
    }

    fn check_classes(&self, old: &[Class], new: &[Class]) -> Result<(), Refusal> {
        check_numbers(old, new)?;
        if old.iter().map(|class| &class.name).eq(new.iter().map(|class| &class.name)) {
            return Ok(());
        }
        self.check_writable()?;
        if self.format == Format::FlickrLogos32 {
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

    /// YOLO's rows know a landmark only by its place, which could not change in all files at once.
    fn check_landmark_order(
        &self,
        old: &ImageEntry,
        new: &ImageEntry,
        old_classes: &[Class],
        new_classes: &[Class],
    ) -> Result<(), Refusal> {
        let is_reordered = |(old, new): (&Object, &Object)| {
            old.class == new.class
                && old_classes[old.class].landmarks != new_classes[new.class].landmarks
                && placed(new).any(|(slot, landmark)| old.landmarks.get(slot) != Some(landmark))
        };
        match self.format == Format::Yolo && old.objects.iter().zip(&new.objects).any(is_reordered) {
            true => Err(self.cannot_hold("another order of a class's landmarks")),
            false => Ok(()),
        }
    }

    fn check_image(&self, old: &ImageEntry, new: &ImageEntry, classes: &[Class]) -> Result<(), Refusal> {
        if (old.state, &old.objects) == (new.state, &new.objects) {
            return Ok(());
        }
        // This comes first: no other format could take such an edit either.
        let outlines: Vec<_> = old.objects.iter().filter(|object| object.shape == Shape::Outline).collect();
        for object in &new.objects {
            let outline = outlines.iter().find(|outline| outline.record == object.record);
            if outline.is_some_and(|outline| outline.rect != object.rect || !placed(outline).eq(placed(object))) {
                return Err(Refusal::new(
                    "This box only shows the extent of a polygon, mask or oriented box. It can be relabelled or deleted.",
                ));
            }
        }
        self.check_writable()?;
        if old.state == LabelState::Unreadable {
            return Err(Refusal::new(format!(
                "The labels of {} cannot be read, so they are not overwritten.",
                old.path.display()
            )));
        }
        for object in &new.objects {
            if classes[object.class].is_removed() {
                return Err(Refusal::new("That class has been removed."));
            }
            if let Some(feature) = Feature::lost(object, self.format).next() {
                return Err(self.cannot_hold(feature.noun()));
            }
            match self.format {
                Format::Yolo => self.check_yolo_landmarks(object)?,
                Format::FlickrLogos32 if classes[object.class].name != flickr32::class_of(&new.path) => {
                    return Err(self.cannot_hold("a box of another class than the photo's folder"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_yolo_landmarks(&self, object: &Object) -> Result<(), Refusal> {
        let Limits { landmarks: room, has_visibility, .. } = self.limits;
        let lacks = |what: String| Err(Refusal::by_format(format!("This YOLO dataset has no place for {what}.")));
        placed(object).try_for_each(|(slot, landmark)| match landmark.visibility {
            _ if room == 0 => lacks("landmarks".to_owned()),
            _ if slot >= room => lacks(format!("more than {room} landmarks")),
            _ if object.shape != Shape::Box => lacks("landmarks on a polygon".to_owned()),
            Visibility::Hidden if !has_visibility => lacks("hidden landmarks".to_owned()),
            _ => Ok(()),
        })
    }
}
