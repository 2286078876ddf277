//! Edits to the class table. Each takes the objects of the whole dataset along.

use std::sync::Arc;

use super::{edit_images, objects};
use crate::dataset::{Change, Class, ClassIndex, Dataset, Edit, ImageEntry, ImageIndex, Removal};

/// The class that has this name, but for case and the spaces around it.
pub fn find(classes: &[Class], name: &str) -> Option<ClassIndex> {
    let name = name.trim();
    let lowercase = name.to_lowercase();
    let position =
        |fits: &dyn Fn(&str) -> bool| classes.iter().position(|class| !class.is_removed() && fits(&class.name));
    position(&|own| own == name).or_else(|| position(&|own| own.to_lowercase() == lowercase))
}

/// The class that has this one's objects now: itself, or the one that it was merged into.
pub fn heir(classes: &[Class], class: ClassIndex) -> Option<ClassIndex> {
    let line = std::iter::successors(Some(class), |&class| classes.get(class)?.removal.as_ref()?.merged_into);
    line.take(classes.len()).find(|&class| classes.get(class).is_some_and(|class| !class.is_removed()))
}

/// The class of each digit from 1 to 9: the one that was given it, or else the one in that place of the table.
#[doc(hidden)]
pub fn by_digit(classes: &[Class]) -> [Option<ClassIndex>; 9] {
    std::array::from_fn(|place| {
        let given = classes.iter().position(|class| class.digit.map(usize::from) == Some(place + 1));
        given.or(classes.get(place).filter(|class| class.digit.is_none() && !class.is_removed()).map(|_| place))
    })
}

/// Gives a class a digit from 1 to 9. The class that had it takes this one's in return.
#[doc(hidden)]
pub fn give_digit(dataset: &Dataset, class: ClassIndex, digit: u8) -> Edit {
    let mut classes = dataset.classes.to_vec();
    let mut holders = (1..).zip(by_digit(&dataset.classes));
    let former = holders.clone().find(|&(_, holder)| holder == Some(class)).map(|(former, _)| former);
    let unless_usual = |class: ClassIndex, digit: Option<u8>| digit.filter(|&digit| usize::from(digit) != class + 1);
    if let Some(other) = holders.find(|&(held, _)| held == digit).and_then(|(_, holder)| holder) {
        classes[other].digit = unless_usual(other, former);
    }
    classes[class].digit = unless_usual(class, Some(digit));
    let description = format!("Give {} the digit {digit}", classes[class].name);
    Edit { description, changes: vec![Change::Classes(Arc::new(classes))] }
}

/// Appends a class for each name that is not blank and not taken.
pub fn add<'a>(dataset: &Dataset, names: impl IntoIterator<Item = &'a str>) -> Edit {
    let mut classes = dataset.classes.to_vec();
    let mut taken: std::collections::HashSet<_> = classes.iter().map(|class| class.name.to_lowercase()).collect();
    let new = names.into_iter().map(str::trim).filter(|name| !name.is_empty() && taken.insert(name.to_lowercase()));
    classes.extend(new.map(Class::named));
    let description = match &classes[dataset.classes.len()..] {
        [class] => format!("Add class {}", class.name),
        added => format!("Add {} classes", added.len()),
    };
    Edit { description, changes: vec![Change::Classes(Arc::new(classes))] }
}

/// Gives a class another name, which the caller has made sure is free. Its objects and its id stay with it.
pub fn rename(dataset: &Dataset, class: ClassIndex, name: &str) -> Edit {
    let description = format!("Rename {} to {}", dataset.classes[class].name, name.trim());
    edit_class(dataset, class, description, |class| class.name = name.trim().to_owned())
}

/// Gives a class an sRGB colour in place of the palette's.
pub fn recolor(dataset: &Dataset, class: ClassIndex, color: [u8; 3]) -> Edit {
    edit_class(dataset, class, format!("Recolour {}", dataset.classes[class].name), |class| class.color = Some(color))
}

pub(super) fn edit_class(
    dataset: &Dataset,
    class: ClassIndex,
    description: String,
    change: impl FnOnce(&mut Class),
) -> Edit {
    let mut classes = dataset.classes.to_vec();
    change(&mut classes[class]);
    Edit { description, changes: vec![Change::Classes(Arc::new(classes))] }
}

/// Gives a class's objects to another, and leaves its number unused.
pub fn merge(dataset: &Dataset, class: ClassIndex, into: ClassIndex) -> Edit {
    let description = format!("Merge {} into {}", dataset.classes[class].name, dataset.classes[into].name);
    remove(dataset, class, Some(into), description)
}

/// Removes a class's objects, and leaves its number unused.
pub fn delete(dataset: &Dataset, class: ClassIndex) -> Edit {
    remove(dataset, class, None, format!("Delete class {}", dataset.classes[class].name))
}

fn remove(dataset: &Dataset, class: ClassIndex, heir: Option<ClassIndex>, description: String) -> Edit {
    let removal = Removal { name: dataset.classes[class].name.clone(), merged_into: heir };
    let edit = edit_class(dataset, class, description, |removed| removed.remove(class, removal));
    with_objects(edit, dataset, class, |entry| {
        let Some(heir) = heir else { return entry.objects.retain(|object| object.class != class) };
        for object in entry.objects.iter_mut().filter(|object| object.class == class) {
            objects::set_class(object, &dataset.classes, heir);
        }
    })
}

/// Adds to an edit what `change` makes of each image that has an object of the class.
pub(super) fn with_objects(edit: Edit, dataset: &Dataset, class: ClassIndex, change: impl Fn(&mut ImageEntry)) -> Edit {
    let images = edit_images("", dataset, images_with(dataset, |other| other == class), |_, entry| change(entry));
    Edit { changes: [edit.changes, images.changes].concat(), ..edit }
}

/// The images that have an object of a class for which `wanted` holds.
pub fn images_with(dataset: &Dataset, wanted: impl Fn(ClassIndex) -> bool) -> impl Iterator<Item = ImageIndex> {
    (0..dataset.images.len())
        .filter(move |&image| dataset.images[image].objects.iter().any(|object| wanted(object.class)))
}
