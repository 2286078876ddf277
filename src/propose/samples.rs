//! What one labelled image teaches.

use super::traits::{Layout, TileScene, normalise};
use crate::dataset::{ClassIndex, Object};
use crate::geometry::{Point, Rect, Size};
use crate::nn::{add_scaled, dot};

/// From this IoU on, one of OWL-ViT's boxes shows a label's object.
const MATCHES_FROM: f64 = 0.5;
/// Below this IoU with every label, it shows none.
const BACKGROUND_BELOW: f64 = 0.1;
const MOST_MATCHES: usize = 4;
/// Half are the boxes that OWL-ViT rates highest, which are the hardest, and half are spread over the rest.
const MOST_OTHERS: usize = 48;
/// The boxes past these are hardly ever proposed, so there is nothing to learn from them.
const LIKELY_BOXES: usize = 200;
/// How sharply OWL-ViT's own rating shares a label's weight out among its matches.
const SHIFT_SHARPNESS: f32 = 5.0;
/// Where labels may be missing, a box that is this much like a label is not taken as background.
const ALIKE_FROM: f32 = 0.25;

pub struct Samples {
    pub layout: Layout,
    /// The traits of the image's average box.
    pub mean: Vec<f32>,
    pub rows: Vec<(Vec<f32>, Lesson)>,
    /// Whether the image's labels are all there are.
    pub is_complete: bool,
    /// For each label, its class and its IoU with the nearest of OWL-ViT's boxes.
    pub fits: Vec<(ClassIndex, f64)>,
}

/// What a box is an example of.
#[derive(Clone, Copy)]
pub enum Lesson {
    /// The user drew or accepted it.
    Label(ClassIndex),
    /// It shows a labelled object, and `to_label` would make it that label.
    Match {
        class: ClassIndex,
        iou: f32,
        weight: f32,
        to_label: Offsets,
    },
    /// It holds a part of a labelled object, or much besides.
    NearMiss,
    Background,
    /// The user turned it down.
    Rejected,
}

/// How far a box's centre moves, in its own sides, and the logarithms of how much those grow.
pub type Offsets = [f32; 4];

fn offsets(from: &Rect, to: &Rect) -> Offsets {
    let (dx, dy) = (to.center().x - from.center().x, to.center().y - from.center().y);
    [dx / from.width(), dy / from.height(), (to.width() / from.width()).ln(), (to.height() / from.height()).ln()]
        .map(|value| value as f32)
}

pub fn moved(rect: &Rect, offsets: Offsets) -> Rect {
    let [dx, dy, width, height] = offsets.map(f64::from);
    let center = Point::new(rect.center().x + dx * rect.width(), rect.center().y + dy * rect.height());
    Rect::from_center_size(center, Size::new(rect.width() * width.exp(), rect.height() * height.exp()))
}

impl Samples {
    pub fn of(scene: &TileScene, objects: &[Object], rejected: &[Object], is_complete: bool) -> Self {
        let inside =
            |object: &Object| Some(object.bounds()?.clipped(&scene.size().into())).filter(|rect| rect.area() > 0.0);
        let (crowds, single): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object.flags.crowd);
        let labels: Vec<_> = single.iter().filter_map(|object| Some((inside(object)?, object.class))).collect();
        let mut rows: Vec<_> = labels.iter().map(|(rect, class)| (scene.traits(rect), Lesson::Label(*class))).collect();
        let nearest = |rect: &Rect| {
            labels.iter().map(|(label, _)| label.iou(rect)).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
        };

        let (mut matches, mut others) = (vec![Vec::new(); labels.len()], Vec::new());
        for (index, (rect, _)) in scene.boxes.iter().enumerate() {
            let is_in_crowd =
                || crowds.iter().filter_map(|crowd| crowd.rect).any(|crowd| crowd.contains(rect.center()));
            match nearest(rect).unwrap_or_default() {
                (label, iou) if iou >= MATCHES_FROM => matches[label].push((index, iou)),
                (label, iou) if index < LIKELY_BOXES && !is_in_crowd() => {
                    others.push((index, (iou >= BACKGROUND_BELOW).then_some(label)))
                }
                _ => {}
            }
        }
        let best = |matches: &[(usize, f64)]| matches.iter().fold(0.0, |best, (_, iou)| iou.max(best));
        let fits = labels.iter().zip(&matches).map(|((_, class), matches)| (*class, best(matches))).collect();
        let mean = mean_traits(scene);
        let direction = |traits: &[f32]| centred(&scene.layout, traits, &mean)[..scene.layout.look.end].to_vec();
        let label_directions: Vec<_> =
            rows.iter().filter(|_| !is_complete).map(|(traits, _)| direction(traits)).collect();
        let (hardest, rest) = others.split_at(others.len().min(MOST_OTHERS / 2));
        for &(index, near) in hardest.iter().chain(rest.iter().step_by(rest.len().div_ceil(MOST_OTHERS / 2).max(1))) {
            let traits = scene.own_traits(index);
            let is_nested = near.is_some_and(|label| labels[label].0.nesting(&scene.boxes[index].0) > Rect::NESTED);
            let own = direction(&traits);
            // Each direction is two unit vectors.
            let may_be_object = label_directions.iter().any(|label| dot(label, &own) / 2.0 >= ALIKE_FROM);
            if is_nested || !may_be_object && (is_complete || !labels.is_empty()) {
                rows.push((traits, if near.is_some() { Lesson::NearMiss } else { Lesson::Background }));
            }
        }
        for ((label, class), mut matches) in labels.iter().zip(matches) {
            matches.truncate(MOST_MATCHES);
            let rating = |index: usize| (scene.boxes[index].1.shift * SHIFT_SHARPNESS).exp();
            let total = matches.iter().map(|&(index, _)| rating(index)).sum::<f32>() / (matches.len() as f32).sqrt();
            for (index, iou) in matches {
                let (weight, to_label) = (rating(index) / total, offsets(&scene.boxes[index].0, label));
                rows.push((
                    scene.own_traits(index),
                    Lesson::Match { class: *class, iou: iou as f32, weight, to_label },
                ));
            }
        }
        // A proposal that was corrected was on an object, and the label says all that there is to say of it.
        for rect in rejected
            .iter()
            .filter_map(inside)
            .filter(|rect| nearest(rect).is_none_or(|(_, iou)| iou < BACKGROUND_BELOW))
        {
            rows.push((scene.traits(&rect), Lesson::Rejected));
        }
        Self { layout: scene.layout.clone(), mean, rows, is_complete, fits }
    }
}

fn mean_traits(scene: &TileScene) -> Vec<f32> {
    const EVERY: usize = 4;
    let (count, mut mean) = (scene.boxes.len().min(LIKELY_BOXES), vec![0.0; scene.layout.len()]);
    for index in (0..count).step_by(EVERY) {
        add_scaled(&mut mean, &scene.own_traits(index), (count.div_ceil(EVERY) as f32).recip());
    }
    mean
}

/// How a box differs from the average one. What all boxes share would otherwise drown that.
pub fn centred(layout: &Layout, traits: &[f32], mean: &[f32]) -> Vec<f32> {
    let mut row = traits.to_vec();
    add_scaled(&mut row[..layout.one], mean, -1.0);
    for direction in layout.directions() {
        normalise(&mut row[direction]);
    }
    row
}
