//! Finds the objects of a video's labelled frames in the frames between them. It needs no model.
//!
//! ```no_run
//! use lookonce::{dataset, formats, track};
//!
//! let progress = Default::default();
//! let dataset = formats::open("walk".as_ref(), &Default::default(), &progress)?.dataset;
//! for sequence in dataset::sequences(&dataset) {
//!     for span in track::Span::all(&dataset, &sequence, usize::MAX) {
//!         println!("{:?}", span.track(&progress)?.found);
//!     }
//! }
//! # Ok::<(), lookonce::Error>(())
//! ```

mod colors;
mod features;
mod filter;
mod follower;
mod fusion;
mod look;
mod pairing;
mod passes;
mod span;
mod stretch;

pub use span::{Span, SpanResults};

use crate::dataset::{ClassIndex, Detection, ImageIndex, Object, ObjectId};
use crate::geometry::Rect;

/// From this IoU on, a label is of a tracked object of its class.
const SAME_OBJECT: f64 = 0.3;
/// From this IoU on, two boxes are of one object whatever their classes.
const SAME_BOX: f64 = 0.7;

/// A label that an object was followed from.
pub type Source = (ImageIndex, ObjectId);

/// An earlier and a later label that were found to be of one object.
pub type Link = [Source; 2];

/// One object in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tracked {
    /// That of the labels that it was followed from.
    pub class: ClassIndex,
    /// Their track id, if either has one.
    pub track: Option<u32>,
    /// The earlier of those labels.
    pub source: Source,
    /// In pixels of the upright frame.
    pub rect: Rect,
    /// From 0 to 1. Below 0.5 the box is a guess: the object was hidden, or the two passes did not agree on it.
    pub score: f64,
}

impl Tracked {
    /// A label, if it is one that can be followed.
    fn of(image: ImageIndex, object: &Object) -> Option<Self> {
        let rect = object.rect.filter(|rect| rect.width() >= 1.0 && rect.height() >= 1.0 && !object.flags.crowd)?;
        Some(Self { class: object.class, track: object.track, source: (image, object.id), rect, score: 1.0 })
    }

    /// The same without its track id.
    pub fn detection(&self) -> Detection {
        Detection { class: self.class, score: self.score, rect: self.rect, ..Detection::default() }
    }
}

/// Takes out of `found` the objects that `labels` are of, and returns each with its label's position. A label is of one
/// object at most: that with its track id, or else the one that it overlaps most.
pub fn take_labelled(found: &mut Vec<Tracked>, labels: &[Object]) -> Vec<(usize, Tracked)> {
    let kinship = |label: &Object, object: &Tracked| match label.rect?.iou(&object.rect) {
        _ if label.track.is_some() && label.track == object.track => Some(f64::INFINITY),
        iou => (iou >= if label.class == object.class { SAME_OBJECT } else { SAME_BOX }).then_some(iou),
    };
    let mut candidates = Vec::new();
    for (position, label) in labels.iter().enumerate() {
        candidates.extend(found.iter().filter_map(|object| Some((kinship(label, object)?, position, *object))));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken: Vec<(usize, Tracked)> = Vec::new();
    for (_, position, object) in candidates {
        if taken.iter().all(|&(label, _)| label != position)
            && let Some(at) = found.iter().position(|other| *other == object)
        {
            taken.push((position, found.remove(at)));
        }
    }
    taken
}
