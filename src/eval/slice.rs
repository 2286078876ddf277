//! Scoring only the objects of some size, shape or crowding.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What objects are told apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    /// The square root of the area, in pixels.
    Size,
    /// The box's width over its height.
    Shape,
    /// The box's highest IoU with that of another label. A detection has that of the label it overlaps most, or else 0.
    Crowding,
}

impl Aspect {
    const ALL: [Self; 3] = [Self::Size, Self::Shape, Self::Crowding];

    /// As the command line has it.
    pub fn name(self) -> &'static str {
        ["size", "shape", "crowding"][self as usize]
    }

    /// What its numbers are.
    pub fn unit(self) -> &'static str {
        ["pixels, the square root of the area", "width over height", "IoU with the nearest other label"][self as usize]
    }

    /// The value that stands for no limit.
    pub fn most(self) -> f64 {
        if self == Self::Crowding { 1.0 } else { 1e5 }
    }
}

/// The objects within a range, both ends included.
///
/// As with COCO's sizes, the other labels count neither way, nor do the detections on them, nor do those outside the
/// range that find nothing. It parses from, and prints as, a preset's name or `size=0..32`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// What the range is of.
    pub aspect: Aspect,
    /// Its lower end.
    pub least: f64,
    /// Its upper end.
    pub most: f64,
}

impl Slice {
    /// The ranges that have names. The sizes are COCO's.
    pub const PRESETS: [(&str, Self); 9] = [
        ("small", Self::new(Aspect::Size, 0.0, 32.0)),
        ("medium", Self::new(Aspect::Size, 32.0, 96.0)),
        ("large", Self::new(Aspect::Size, 96.0, 1e5)),
        ("tall", Self::new(Aspect::Shape, 0.0, 0.6)),
        ("squarish", Self::new(Aspect::Shape, 0.6, 1.6)),
        ("wide", Self::new(Aspect::Shape, 1.6, 1e5)),
        ("lone", Self::new(Aspect::Crowding, 0.0, 0.05)),
        ("touching", Self::new(Aspect::Crowding, 0.05, 0.3)),
        ("crowded", Self::new(Aspect::Crowding, 0.3, 1.0)),
    ];

    const fn new(aspect: Aspect, least: f64, most: f64) -> Self {
        Self { aspect, least, most }
    }

    /// The objects that it holds: "small objects", "objects of size 10 to 20".
    pub fn describe(&self) -> String {
        self.name().map_or_else(|| format!("objects of {}", self.range()), |name| format!("{name} objects"))
    }

    /// "size 0 to 32", "size from 96".
    pub fn range(&self) -> String {
        let Self { aspect, least, most } = *self;
        let range = if most < aspect.most() { format!("{least} to {most}") } else { format!("from {least}") };
        format!("{} {range}", aspect.name())
    }

    fn name(&self) -> Option<&'static str> {
        Self::PRESETS.into_iter().find(|(_, preset)| preset == self).map(|(name, _)| name)
    }

    /// A size is given as its area, so that one on the edge falls as it does in COCO's summary.
    pub(super) fn holds(&self, value: f64) -> bool {
        let end = |end: f64| if self.aspect == Aspect::Size { end * end } else { end };
        end(self.least) <= value && (value <= end(self.most) || self.most >= self.aspect.most())
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => formatter.write_str(name),
            None => write!(formatter, "{}={}..{}", self.aspect.name(), self.least, self.most),
        }
    }
}

impl FromStr for Slice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = || {
            let (name, range) = text.split_once('=')?;
            let aspect = Aspect::ALL.into_iter().find(|aspect| aspect.name() == name)?;
            let end = |end: &str, open: f64| if end.is_empty() { Some(open) } else { end.parse().ok() };
            let (least, most) = range.split_once("..")?;
            let (least, most) = (end(least, 0.0)?, end(most, aspect.most())?);
            (0.0 <= least && least <= most && most.is_finite()).then_some(Self { aspect, least, most })
        };
        let preset = Self::PRESETS.into_iter().find(|(name, _)| *name == text).map(|(_, preset)| preset);
        let names = Self::PRESETS.map(|(name, _)| name).join(", ");
        preset.or_else(range).ok_or(format!("expected one of {names}; or size, shape or crowding as in size=10..40"))
    }
}
