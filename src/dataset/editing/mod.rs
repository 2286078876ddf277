//! The edits that a user can make. Each function describes one undoable step and changes nothing itself.
//!
//! ```
//! use lookonce::dataset::editing::classes;
//! use lookonce::dataset::{Dataset, Edit, Object};
//! use lookonce::geometry::Rect;
//!
//! let mut dataset = Dataset { images: vec![Default::default()], ..Dataset::default() };
//! classes::add(&dataset, ["car", "van"]).apply(&mut dataset);
//! let van = Object::boxed(1, Rect::new(10.0, 10.0, 90.0, 50.0));
//! Edit::objects("Draw", &dataset, 0, |objects| objects.push(van)).apply(&mut dataset);
//!
//! let undo = classes::merge(&dataset, 1, 0).apply(&mut dataset);
//! assert_eq!((dataset.live_classes(), dataset.images[0].objects[0].class), (vec![0], 0));
//! undo.apply(&mut dataset);
//! assert_eq!(dataset.classes[dataset.images[0].objects[0].class].name, "van");
//! ```

pub mod classes;
pub mod images;
pub mod objects;
pub mod shapes;
pub mod splits;
pub mod templates;

use std::sync::Arc;

use super::{Change, Dataset, Edit, ImageEntry, ImageIndex};

/// The edit that `change` makes to each of `images`.
fn edit_images(
    description: impl Into<String>,
    dataset: &Dataset,
    images: impl IntoIterator<Item = ImageIndex>,
    mut change: impl FnMut(ImageIndex, &mut ImageEntry),
) -> Edit {
    let changed = |image: ImageIndex| {
        let mut entry = ImageEntry::clone(&dataset.images[image]);
        change(image, &mut entry);
        Change::Image(image, Arc::new(entry))
    };
    Edit { description: description.into(), changes: images.into_iter().map(changed).collect() }
}
