use std::sync::atomic::{AtomicU32, Ordering};

use super::{ClassIndex, Shape};
use crate::geometry::{Point, Rect};

/// One labelled thing: a box, landmarks, or both, in pixels of the upright image.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    /// What tells it from the other objects of its image, however they are edited. A copy must not keep it.
    pub id: ObjectId,
    /// A position among the dataset's classes.
    pub class: ClassIndex,
    /// `None` for an object that has only landmarks.
    pub rect: Option<Rect>,
    /// In the order of the class's template; slots past the end count as absent.
    pub landmarks: Vec<Landmark>,
    /// How scoring should treat it.
    pub flags: Flags,
    /// Whether, as a crowd, it excuses detections of any class, as KITTI's `DontCare` does. A copy does not keep this.
    pub is_of_every_class: bool,
    /// Its oriented box, polygons or mask, if it is more than a box.
    pub shape: Shape,
    /// The area that the file states, usually a mask's. The COCO protocol's size ranges use it.
    pub area: Option<f64>,
    /// The number that it shares with itself in the other frames of its clip. A copy in the same image must not keep it.
    pub track: Option<u32>,
    /// Where in its label file this came from, so that saving keeps what lookonce does not model.
    /// `None` for a new object or a copy.
    pub record: Option<u32>,
}

/// An object's identity while its dataset is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u32);

impl ObjectId {
    /// That of an object which is not in a dataset yet.
    pub const NONE: Self = Self(0);

    /// That of the object which its image had at this position when the dataset was opened.
    pub(crate) fn at_opening(position: usize) -> Self {
        Self(position as u32 + 1)
    }

    /// One that no object has had.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1 << 31);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Object {
    /// An object with a box and nothing else.
    pub fn boxed(class: ClassIndex, rect: Rect) -> Self {
        Self { class, rect: Some(rect), ..Self::default() }
    }

    /// The box, or failing that the extent of the landmarks.
    pub fn bounds(&self) -> Option<Rect> {
        self.rect.or_else(|| Rect::enclosing(self.landmarks.iter().filter(|l| l.is_placed()).map(|l| l.position)))
    }
}

/// The marks that VOC and COCO put on an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// The VOC protocols count it neither as found nor as missed.
    pub difficult: bool,
    /// It goes on outside its box, usually past the edge of the image.
    pub truncated: bool,
    /// A region of many objects, in which the COCO protocols ignore detections.
    pub crowd: bool,
}

impl Flags {
    /// The flags for whose names `is_set` holds.
    pub(crate) fn by_name(is_set: impl Fn(&'static str) -> bool) -> Self {
        Self { difficult: is_set("difficult"), truncated: is_set("truncated"), crowd: is_set("crowd") }
    }

    pub(crate) fn named(self) -> [(&'static str, bool); 3] {
        [("difficult", self.difficult), ("truncated", self.truncated), ("crowd", self.crowd)]
    }
}

/// One named point of an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Landmark {
    /// In pixels of the upright image.
    pub position: Point,
    /// Whether it is there, and can be seen.
    pub visibility: Visibility,
}

impl Landmark {
    /// A landmark that can be seen at `position`.
    pub fn visible(position: Point) -> Self {
        Self { position, visibility: Visibility::Visible }
    }

    /// Whether `position` means anything.
    pub fn is_placed(&self) -> bool {
        self.visibility != Visibility::Absent
    }
}

/// COCO's three states of a landmark, with its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// Not placed.
    #[default]
    Absent = 0,
    /// Placed, but covered by something.
    Hidden = 1,
    /// Placed, and in sight.
    Visible = 2,
}

impl Visibility {
    /// The state that a file means by a number. A confidence between 0 and 1 counts as visible.
    pub fn from_number(number: f64) -> Self {
        match number {
            ..=0.0 => Self::Absent,
            1.0 => Self::Hidden,
            _ => Self::Visible,
        }
    }
}
