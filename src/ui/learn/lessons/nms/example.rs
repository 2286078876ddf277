//! Finding, among the model's candidates, a few that show what NMS does.

use std::sync::Arc;

use crate::dataset::{Detection, Object};
use crate::detect::nms::{self, NmsSettings};
use crate::eval::{Case, ImageScore, Rules, Verdict};
use crate::geometry::Rect;
use crate::ui::learn::materials::{Materials, Specimen, rules};
use crate::ui::learn::photo::LessonPhoto;

/// Of each object, so that all can be told apart.
pub const BOXES_SHOWN: usize = 4;
const MOST_EXAMPLES: usize = 8;
const LEAST_CLOSENESS: f64 = 0.06;
const LOWEST_THRESHOLD: f64 = 0.05;
const HIGHEST_THRESHOLD: f64 = 0.95;
/// Another object is in plain view once this share of it is in the close-up.
const PLAIN_VIEW: f64 = 0.25;

/// One or two objects, and some of the model's candidates for them by falling score.
pub struct Example {
    pub photo: Arc<LessonPhoto>,
    /// The part of the photo that is shown.
    pub close_up: Rect,
    pub objects: Vec<Object>,
    /// The other objects in plain view, whose candidates are left out.
    pub bystanders: Vec<Object>,
    pub candidates: Vec<Detection>,
    /// The IoU between the best candidates of the two objects.
    closeness: f64,
    /// The score of the best candidate of the object that the model is less sure of.
    sureness: f64,
}

/// What NMS got wrong.
#[derive(Default, PartialEq)]
pub struct Mistakes {
    pub lost: Vec<Rect>,
    pub duplicates: usize,
}

pub fn settings(threshold: f64, agnostic: bool) -> NmsSettings {
    NmsSettings { iou: threshold, agnostic, ..NmsSettings::default() }
}

impl Example {
    /// The best few with neighbours of one class, or else with neighbours of two.
    pub fn best(materials: &Materials, is_one_class: bool) -> Vec<Self> {
        let mut examples: Vec<_> =
            materials.pictures.iter().flat_map(|picture| Self::all_in(picture, is_one_class)).collect();
        examples.retain(|example| is_one_class || example.objects.len() == 2);
        // Between classes, only a large overlap shows what would happen at a threshold that anyone uses.
        let merit =
            |example: &Self| if is_one_class { example.interest() } else { example.closeness * example.sureness };
        examples.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        examples.sort_by_cached_key(|example| !example.shows_both_mistakes());
        examples.truncate(MOST_EXAMPLES);
        examples
    }

    /// An example for each detected object, with its closest neighbour if it has one.
    fn all_in(picture: &Specimen, is_one_class: bool) -> Vec<Self> {
        let mut own = vec![Vec::new(); picture.objects.len()];
        for candidate in &picture.candidates {
            let iou = |object: &Object| {
                object.rect.filter(|_| object.class == candidate.class).map_or(0.0, |rect| rect.iou(&candidate.rect))
            };
            let best = picture.objects.iter().map(iou).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((object, _)) = best.filter(|(_, iou)| *iou >= Rules::default().iou) {
                own[object].push(candidate.clone());
            }
        }
        for candidates in &mut own {
            *candidates = spread(std::mem::take(candidates));
        }
        let detected: Vec<_> = (0..own.len()).filter(|&object| !own[object].is_empty()).collect();
        let example = |&first: &usize| {
            let is_wanted =
                |other: usize| other > first && (own[other][0].class == own[first][0].class) == is_one_class;
            let others = detected.iter().filter(|&&other| is_wanted(other));
            let neighbour = others
                .map(|&other| (other, own[first][0].rect.iou(&own[other][0].rect)))
                .filter(|(_, iou)| *iou >= LEAST_CLOSENESS && (!is_one_class || *iou < NmsSettings::default().iou))
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let members = Vec::from_iter(std::iter::once(first).chain(neighbour.map(|(other, _)| other)));
            Self::of(picture, &members, &own, neighbour.map_or(0.0, |(_, iou)| iou))
        };
        detected.iter().map(example).collect()
    }

    /// `own` has the candidates of each of the picture's objects.
    fn of(picture: &Specimen, members: &[usize], own: &[Vec<Detection>], closeness: f64) -> Self {
        let mut candidates: Vec<Detection> = members.iter().flat_map(|&object| own[object].clone()).collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let extent = candidates.iter().map(|candidate| candidate.rect).reduce(|a, b| a.hull(&b)).unwrap_or_default();
        let close_up = picture.photo.around(&extent, 1.25, 4.0 / 3.0);
        let is_in_view =
            |object: &Object| object.rect.is_some_and(|rect| rect.clipped(&close_up).area() > PLAIN_VIEW * rect.area());
        let others = picture.objects.iter().enumerate().filter(|(index, _)| !members.contains(index));
        let bystanders = others.map(|(_, object)| object).filter(|object| is_in_view(object)).cloned().collect();
        let unflagged = |&object: &usize| Object { flags: Default::default(), ..picture.objects[object].clone() };
        let sureness = members.iter().map(|&object| own[object][0].score).fold(1.0, f64::min);
        let objects = members.iter().map(unflagged).collect();
        Self { photo: picture.photo.clone(), close_up, objects, bystanders, candidates, closeness, sureness }
    }

    pub fn mistakes(&self, settings: &NmsSettings) -> Mistakes {
        let detections = nms::survivors(&self.candidates, settings);
        let score =
            ImageScore::new(Case { objects: &self.objects, detections: &detections }, &rules(Rules::default().iou));
        let lost = self.objects.iter().zip(&score.labels).filter(|(_, label)| label.found_by.is_none());
        let duplicates =
            score.detections.iter().filter(|scored| matches!(scored.verdict, Verdict::Duplicate(_))).count();
        Mistakes { lost: lost.filter_map(|(object, _)| object.rect).collect(), duplicates }
    }

    /// The highest threshold, up to the usual one, at which an object is lost.
    pub fn losing_threshold(&self, agnostic: bool) -> f64 {
        let mut lower = thresholds().rev().filter(|threshold| *threshold <= NmsSettings::default().iou);
        lower
            .find(|threshold| !self.mistakes(&settings(*threshold, agnostic)).lost.is_empty())
            .unwrap_or(LOWEST_THRESHOLD)
    }

    /// The lowest threshold, from the usual one, at which a duplicate is kept.
    pub fn doubling_threshold(&self) -> f64 {
        let mut higher = thresholds().filter(|threshold| *threshold >= NmsSettings::default().iou);
        higher.find(|threshold| self.mistakes(&settings(*threshold, false)).duplicates > 0).unwrap_or(HIGHEST_THRESHOLD)
    }

    /// Whether the usual threshold is right, and the task can be done: a low one loses, and a high one doubles.
    fn shows_both_mistakes(&self) -> bool {
        let [low, usual, high] = [LOWEST_THRESHOLD, NmsSettings::default().iou, HIGHEST_THRESHOLD]
            .map(|threshold| self.mistakes(&settings(threshold, false)));
        !low.lost.is_empty() && usual == Mistakes::default() && high.duplicates > 0
    }

    /// Close neighbours, clearly detected, large enough to see and with nobody else about, make the best examples.
    fn interest(&self) -> f64 {
        let height = self.close_up.height().min(self.photo.whole().height() / 3.0);
        let others = self.bystanders.iter().filter_map(|object| object.rect);
        let clutter = others.map(|rect| rect.clipped(&self.close_up).area()).sum::<f64>() / self.close_up.area();
        let clarity = self.sureness.powi(2) * height / (1.0 + 20.0 * clutter).powi(2);
        (self.closeness + 0.01) * clarity * self.candidates.len() as f64
    }
}

fn thresholds() -> impl DoubleEndedIterator<Item = f64> {
    (1..20).map(|twentieths| f64::from(twentieths) / 20.0)
}

/// The best candidate, and those that differ most from it and from each other.
fn spread(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Detection> = Vec::new();
    while chosen.len() < BOXES_SHOWN && !candidates.is_empty() {
        let likeness =
            |index: &usize| chosen.iter().map(|other| other.rect.iou(&candidates[*index].rect)).fold(0.0, f64::max);
        let next = (0..candidates.len()).min_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(0);
        chosen.push(candidates.remove(next));
    }
    chosen
}
