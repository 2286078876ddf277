//! What has been found in an image, and which of it the pointer means.

use crate::dataset::{ClassIndex, Detection};
use crate::geometry::{Point, Rect};

/// People point near an object's middle: this is the spread of their aim, as a share of its sides.
const AIM: f64 = 0.16;
/// Any point is near the middle of a large enough box, so a box counts for less by this power of its area.
const SIZE_POWER: f64 = 0.1;
/// From this IoU on, two boxes are not worth stepping between.
const SAME_STEP: f64 = 0.7;
const MOST_STEPS: usize = 7;
/// A box that is less likely than this share of the likeliest is no step.
const LEAST_STEP_SHARE: f64 = 0.002;
/// From this chance on, a guess saves more work than it makes.
const SURE_FROM: f64 = 0.35;

/// All that a [`Proposer`](super::Proposer) has to say of one image.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// After NMS, best first, in the dataset's classes.
    pub detections: Vec<Detection>,
    /// Every box that was judged, with how likely it shows an object of any class.
    pub(super) boxes: Vec<(Rect, f64)>,
    /// What the small detector found by itself.
    pub(super) detected: Vec<Detection>,
    /// Whether some of the image's tiles had yet to be encoded.
    pub(crate) is_partial: bool,
}

/// A class that an object may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guess {
    /// Among the dataset's.
    pub class: ClassIndex,
    /// From 0 to 1. What the guesses leave of 1 is the chance of a class that has yet to be seen.
    pub chance: f64,
}

impl Guess {
    /// Whether the class may be given without asking.
    pub fn is_sure(&self) -> bool {
        self.chance >= SURE_FROM
    }
}

impl Findings {
    /// The distinct boxes around a point, from the smallest to the largest, and the position of the likeliest.
    pub fn boxes_at(&self, point: Point) -> (Vec<Rect>, usize) {
        let likelihood = |&(rect, chance): &(Rect, f64)| {
            let (dx, dy) = ((point.x - rect.center().x) / rect.width(), (point.y - rect.center().y) / rect.height());
            (rect, chance * (-(dx * dx + dy * dy) / (2.0 * AIM * AIM)).exp() / rect.area().powf(SIZE_POWER))
        };
        let around = self.boxes.iter().filter(|(rect, _)| rect.area() > 0.0 && rect.contains(point));
        let mut around: Vec<_> = around.map(likelihood).collect();
        around.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut steps: Vec<Rect> = Vec::new();
        for (rect, _) in around.iter().take_while(|(_, likelihood)| *likelihood >= around[0].1 * LEAST_STEP_SHARE) {
            if steps.len() < MOST_STEPS && steps.iter().all(|step| step.iou(rect) < SAME_STEP) {
                steps.push(*rect);
            }
        }
        let likeliest = steps.first().map_or(0, |first| steps.iter().filter(|step| step.area() < first.area()).count());
        steps.sort_by(|a, b| a.area().total_cmp(&b.area()));
        (steps, likeliest)
    }
}
