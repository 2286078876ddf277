//! What the category numbers of a results file mean. They should be the dataset's ids, but many scripts write a model's
//! own class numbers, counted from 0 or from 1.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dataset::{Class, ClassIndex, Detection, ImageEntry};
use crate::formats::saving::category_ids;

const IMAGES_JUDGED: usize = 200;
const LABELS_JUDGED_PER_IMAGE: usize = 20;
/// Another numbering is taken only if it gets this many times as many labels right.
const MAJORITY: usize = 10;

/// The class of each category number.
type Numbering = FxHashMap<i64, ClassIndex>;

/// A label, and the most confident detection on it.
pub struct Hit {
    class: ClassIndex,
    /// A position among the file's categories.
    category: usize,
}

pub fn hits<'a>(images: impl Iterator<Item = (&'a ImageEntry, &'a [Detection])>) -> Vec<Hit> {
    let images: Vec<_> = images.filter(|(image, _)| !image.objects.is_empty()).collect();
    let mut hits = Vec::new();
    for (image, detections) in images.iter().step_by(images.len().div_ceil(IMAGES_JUDGED).max(1)) {
        for label in image.objects.iter().take(LABELS_JUDGED_PER_IMAGE) {
            let on_it = detections.iter().filter(|found| label.rect.is_some_and(|rect| rect.iou(&found.rect) >= 0.5));
            if let Some(best) = on_it.max_by(|a, b| a.score.total_cmp(&b.score)) {
                hits.push(Hit { class: label.class, category: best.class });
            }
        }
    }
    hits
}

/// The numbering of a file whose categories have these `numbers`, and what the user should hear of it.
pub fn choose(classes: &[Class], numbers: &[Option<i64>], hits: &[Hit]) -> (Numbering, Option<String>) {
    let has_ids = classes.iter().any(|class| class.id.is_some());
    let counted_from = |first: i64| (first..).zip(0..classes.len()).collect::<Numbering>();
    let first = i64::from(!numbers.contains(&Some(0)));
    let usual = if has_ids { category_ids(classes).into_iter().zip(0..).collect() } else { counted_from(first) };
    let knows_all = |numbering: &Numbering| numbers.iter().flatten().all(|number| numbering.contains_key(number));
    let right = |numbering: &Numbering| -> Vec<ClassIndex> {
        let named = |hit: &Hit| numbering.get(&numbers[hit.category]?).copied();
        hits.iter().filter(|hit| named(hit) == Some(hit.class)).map(|hit| hit.class).collect()
    };
    let to_beat = MAJORITY * right(&usual).len();
    let is_better = |other: &Numbering| knows_all(other) && right(other).len() > to_beat;
    let better = [0, 1].into_iter().map(|first| (first, counted_from(first))).find(|(_, other)| is_better(other));
    match better {
        // A model may mistake one class for the next, but not each of several.
        Some((first, other)) if !has_ids || !knows_all(&usual) || FxHashSet::from_iter(right(&other)).len() > 1 => (
            other,
            Some(format!("its categories were read as the classes in order from {first}, which fits the labels")),
        ),
        Some((first, _)) => {
            let remark = format!(
                "would fit the labels if its categories counted from {first}; they were read as the dataset's ids"
            );
            (usual, Some(remark))
        }
        None if has_ids || numbers.iter().all(Option::is_none) => (usual, None),
        None => (usual, Some(format!("the dataset has no category ids, so its classes were numbered from {first}"))),
    }
}
