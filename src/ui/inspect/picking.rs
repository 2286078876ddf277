//! Which box a click means.

use super::Inspection;
use super::inspection::TracedImage;
use super::overlays::suppression::contenders;
use crate::dataset::Object;
use crate::geometry::{Point, Rect};
use crate::workspace::analysis::Subject;

/// The boxes on show that can be clicked.
pub struct Pickable<'a> {
    pub objects: &'a [Object],
    pub traced: Option<&'a TracedImage<'a>>,
    pub with_suppressed: bool,
}

impl Pickable<'_> {
    /// The boxes within `reach` of the point: mistakes before the rest, and small before large.
    /// Clicking again moves on to the next, which reaches every box in a crowd.
    pub fn next_at(&self, inspection: &Inspection, point: Point, reach: f64) -> Option<Subject> {
        let mut boxes: Vec<(bool, Rect, Subject)> = Vec::new();
        for (label, object) in self.objects.iter().enumerate() {
            let is_fine = self.traced.is_none_or(|traced| !traced.trace.diagnoses[label].is_miss());
            boxes.extend(object.bounds().map(|bounds| (is_fine, bounds, Subject::Label(label))));
        }
        if let Some(traced) = self.traced {
            let shown = &traced.shown;
            let suppressed =
                contenders(traced, inspection.settings).filter(|at| self.with_suppressed && !shown.contains(at));
            let entry = |at: usize| {
                (traced.is_hit(at) != Some(false), traced.candidate(at).rect, Subject::of(traced.candidate(at)))
            };
            boxes.extend(shown.iter().copied().chain(suppressed).map(entry));
        }
        boxes.retain(|(_, rect, _)| {
            rect.translated(-reach, -reach).hull(&rect.translated(reach, reach)).contains(point)
        });
        // A mistake goes before a correct box of about its size, but not before every small thing inside it.
        let size = |(is_fine, rect, subject): &(bool, Rect, Subject)| {
            let weight = if matches!(subject, Subject::Label(_)) { 1.0 } else { 2.0 };
            rect.area() * weight * if *is_fine { 4.0 } else { 1.0 }
        };
        boxes.sort_by(|a, b| size(a).total_cmp(&size(b)));
        let selected = boxes.iter().position(|(.., subject)| Some(*subject) == inspection.subject());
        boxes.get(selected.map_or(0, |selected| selected + 1)).map(|(.., subject)| *subject)
    }
}
