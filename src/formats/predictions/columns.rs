//! Which of a row's five fractions is the score, and what the other four are. Tools disagree, and no file says.

use crate::dataset::Object;
use crate::formats::syntax::is_fraction;
use crate::geometry::{Point, Rect, Size};

/// How far past the image's edge, as a fraction, a box may reach and still look right.
const OVERHANG: f64 = 0.02;
/// An order is proved against another if this many times as many rows speak for it.
const MAJORITY: usize = 3;
/// How many rows must speak for an order that few tools write.
const ROWS_FOR_A_RARE_ORDER: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub struct Columns {
    is_score_first: bool,
    sides: Sides,
}

#[derive(Clone, Copy, PartialEq)]
enum Sides {
    CentreAndSize,
    Corners,
    CornerAndSize,
}

/// A row's numbers after its class, and what is known of its image.
pub struct Evidence<'a> {
    pub numbers: [f64; 5],
    pub size: Size,
    pub labels: &'a [Object],
}

impl Columns {
    pub const YOLO: Self = Self { is_score_first: false, sides: Sides::CentreAndSize };
    pub const SCORE_FIRST: Self = Self { is_score_first: true, sides: Sides::CentreAndSize };
    const RARE: [Self; 4] = [
        Self { is_score_first: false, sides: Sides::Corners },
        Self { is_score_first: true, sides: Sides::Corners },
        Self { is_score_first: false, sides: Sides::CornerAndSize },
        Self { is_score_first: true, sides: Sides::CornerAndSize },
    ];

    /// The order that the rows prove, if any. Read in a wrong one, boxes leave the image and miss its labels.
    pub fn proved_by(rows: &[Evidence]) -> Option<Self> {
        let beats = |one: Self, other: Self, least: usize| {
            let count = |a: Self, b: Self| rows.iter().filter(|row| a.likeliness(row) > b.likeliness(row)).count();
            let wins = count(one, other);
            wins >= least && wins > MAJORITY * count(other, one)
        };
        let usual = if beats(Self::SCORE_FIRST, Self::YOLO, 1) { Self::SCORE_FIRST } else { Self::YOLO };
        let better = |best, rare| if beats(rare, best, ROWS_FOR_A_RARE_ORDER) { rare } else { best };
        let best = Self::RARE.into_iter().fold(usual, better);
        (best != Self::YOLO || beats(best, Self::SCORE_FIRST, 1)).then_some(best)
    }

    /// The score, and the box in pixels. `None` if the numbers cannot be in this order.
    pub fn read(self, numbers: [f64; 5], size: Size) -> Option<(f64, Rect)> {
        let (score, sides) = if self.is_score_first { numbers.split_first() } else { numbers.split_last() }?;
        let [x, y, a, b] =
            [sides[0] * size.width, sides[1] * size.height, sides[2] * size.width, sides[3] * size.height];
        let rect = match self.sides {
            _ if !sides.iter().all(|side| is_fraction(*side)) => return None,
            Sides::CentreAndSize => Rect::from_center_size(Point::new(x, y), Size::new(a, b)),
            Sides::Corners if a < x || b < y => return None,
            Sides::Corners => Rect::new(x, y, a, b),
            Sides::CornerAndSize => Rect::from_xywh(x, y, a, b),
        };
        Some((*score, rect))
    }

    /// The four numbers of the box, if the last two are its size.
    pub fn sized_sides(self, numbers: &[f64; 5]) -> Option<&[f64]> {
        (self.sides != Sides::Corners).then(|| &numbers[usize::from(self.is_score_first)..])
    }

    fn likeliness(self, row: &Evidence) -> u8 {
        let Some((_, rect)) = self.read(row.numbers, row.size) else { return 0 };
        let is_inside = rect.is_within(row.size, OVERHANG) && rect.width().min(rect.height()) >= 1.0;
        let is_on_a_label = row.labels.iter().filter_map(|label| label.rect).any(|label| label.iou(&rect) >= 0.5);
        1 + u8::from(is_inside) + 2 * u8::from(is_on_a_label)
    }
}

impl std::fmt::Display for Columns {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sides = match self.sides {
            Sides::CentreAndSize => "x y width height",
            Sides::Corners => "left top right bottom",
            Sides::CornerAndSize => "left top width height",
        };
        let (before, after) = if self.is_score_first { ("score ", "") } else { ("", " score") };
        write!(formatter, "`class {before}{sides}{after}`")
    }
}
