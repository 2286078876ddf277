//! Joins the heads' verdicts with the small detector's, into one list of detections.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::findings::{Findings, Guess};
use super::heads::{Chance, Heads, Tally};
use super::samples::moved;
use super::traits::TileScene;
use super::{Request, Scene};
use crate::dataset::{Class, ClassIndex, Detection, Object};
use crate::detect::model::{CANDIDATE_FLOOR, Detector};
use crate::detect::nms::{self, Method, NmsSettings};
use crate::detect::pairing::Pairing;
use crate::detect::tiling::{self, Tile};
use crate::geometry::Rect;
use crate::{Result, imaging};

/// The detector's best boxes in an image or tile, which the heads judge too.
const MOST_DETECTED: usize = 150;
/// The detector's box speaks for another box in proportion as their IoU goes from the first of these to the second.
const SUPPORT: [f64; 2] = [0.3, 0.7];
/// Added to the score of a detector that is hardly trusted, since it misses much that it has not been shown.
const DOUBT: f64 = 0.08;
/// From this IoU on, the detector's box and another are of one object, and meet part of the way.
const SAME_OBJECT: f64 = 0.5;
/// What is left of the score of a box that lies in or around a better one of its class.
const NESTED_SHARE: f64 = 0.3;
/// Where every image shows one class, a box's score falls as this power of its class's standing in the image.
const CONTEXT_POWER: f64 = 0.4;
/// The heads' products of chances are too modest. These odds put the boxes that are as often right as wrong near 0.5.
const BOLDNESS: f64 = 4.0;
/// Where every image shows one class, the odds of a guess grow this much if the image has that class already.
const COMPANY: f64 = 10.0;
/// However many images have brought no new class, the next box may.
const LEAST_NOVELTY: f64 = 0.03;

/// Everything that proposes boxes. Threads can share one.
pub struct Proposer {
    heads: Arc<Heads>,
    detector: Option<(Arc<Detector>, Pairing)>,
    /// For each class of the dataset. It is nil for those that the detector does not know.
    trusts: Vec<Trust>,
}

/// How much the detector is believed about one class. It starts out worse than the heads and ends up better.
#[derive(Clone, Copy, Default)]
struct Trust {
    /// Its share in the score.
    score: f64,
    /// Its share in the box.
    edges: f64,
    /// How likely a box of its own is right although OWL-ViT has none like it.
    alone: f64,
}

impl Trust {
    fn new(heads: &Heads, class: ClassIndex) -> Self {
        let Tally { labels, loose, missed } = heads.tallies[class];
        let share = |part: usize, besides: usize| part as f64 / (labels + besides) as f64;
        // Where OWL-ViT's boxes fit nearly every label, the detector has little to add.
        let need = (0.25 + 5.0 * heads.loose_share).min(1.0);
        let practice = need * share(labels, 300);
        // The detector takes over as far as the heads have not seen the labels, or OWL-ViT has no boxes for them.
        let missed = if labels == 0 { 1.0 } else { share(missed, 3).max(heads.unseen_share) };
        let raised = |trust: f64| trust + (1.0 - trust) * missed;
        Self {
            score: raised(0.2 + 0.4 * practice),
            edges: raised(0.6 * need * share(labels, 25)),
            alone: raised(share(loose, 3).max(practice)),
        }
    }
}

impl Proposer {
    /// The heads were fitted to a dataset with these `classes`. The detector's classes are paired with them by name.
    pub fn new(heads: Arc<Heads>, detector: Option<Arc<Detector>>, classes: &[Class]) -> Self {
        let paired = |detector: Arc<Detector>| (detector.clone(), Pairing::by_name(&detector.info().classes, classes));
        Self::with_pairing(heads, detector.map(paired))
    }

    pub(crate) fn with_pairing(heads: Arc<Heads>, detector: Option<(Arc<Detector>, Pairing)>) -> Self {
        let mut trusts = vec![Trust::default(); heads.tallies.len()];
        if let Some((detector, pairing)) = &detector {
            let known = (0..detector.info().classes.len()).filter_map(|own| pairing.dataset_class(own));
            for class in known.filter(|&class| class < heads.tallies.len()) {
                trusts[class] = Trust::new(&heads, class);
            }
        }
        Self { heads, detector, trusts }
    }

    /// What to encode of an image: the tiles that the examples were seen in, if any.
    pub fn request(&self, path: &Path) -> Request {
        Request::new(path.to_owned(), self.heads.tiling)
    }

    /// What is in the image at `path`, whose scene this is. Fails only if the detector cannot read it.
    pub fn find(&self, scene: &Scene, path: &Path) -> Result<Findings> {
        let detected = self.detect(path, scene)?;
        if let ([_], Some(whole)) = (&scene.tiles[..], scene.tile(0)) {
            return Ok(self.find_in(&whole, detected));
        }
        let in_tile = |(position, tile): (usize, &Tile)| {
            let shown = Vec::from_iter(detected.iter().filter_map(|found| tile.shown(found)).take(MOST_DETECTED));
            let Findings { mut detections, boxes, .. } = match scene.tile(position) {
                Some(seen) => self.find_in(&seen, shown),
                None => Findings {
                    boxes: shown.iter().map(|own| (own.rect, own.score)).collect(),
                    detections: shown,
                    ..Findings::default()
                },
            };
            tile.place(&mut detections);
            let placed = boxes.into_iter().map(|(rect, chance)| (tile.tile_from_image().inverse().rect(&rect), chance));
            (detections, Vec::from_iter(placed.filter(|(rect, _)| tile.suits(rect) && tile.cut_sides(rect, 1.0) == 0)))
        };
        let (found, boxes): (Vec<_>, Vec<_>) = scene.tiles.par_iter().enumerate().map(in_tile).unzip();
        let merged = tiling::merge(&scene.tiles, found, Method::Off).candidates;
        let detections = nms::survivors(&merged, &NmsSettings { max_detections: usize::MAX, ..NmsSettings::default() });
        Ok(Findings { detections, boxes: boxes.concat(), detected, is_partial: scene.encodings.contains(&None) })
    }

    fn find_in(&self, scene: &TileScene, detected: Vec<Detection>) -> Findings {
        let bounds = Rect::from(scene.size());
        let (mut candidates, mut boxes) = (Vec::new(), Vec::new());
        let own = scene.boxes.iter().enumerate().map(|(index, (rect, _))| (*rect, scene.own_traits(index), None));
        let others = detected.iter().map(|Detection { rect, .. }| {
            (*rect, scene.traits(rect), Some(scene.boxes[scene.speaker(rect)].0.iou(rect)))
        });
        for (rect, traits, fit) in own.chain(others) {
            let verdict = self.heads.judge(&scene.layout, &traits);
            let rect = if fit.is_some() { rect } else { moved(&rect, verdict.offsets).clipped(&bounds) };
            let near = detected.iter().map(|other| (other, other.rect.iou(&rect))).filter(|(_, iou)| *iou > SUPPORT[0]);
            let (near, mut best) = (Vec::from_iter(near), (rect, 0.0));
            for chance in &verdict.classes {
                let candidate = self.joined(chance.class, chance.score, rect, fit, &near);
                if candidate.score > best.1 {
                    best = (candidate.rect, candidate.score);
                }
                if candidate.score * BOLDNESS > CANDIDATE_FLOOR.into() {
                    candidates.push(candidate);
                }
            }
            // The user may be pointing at something of a class that has yet to be learned.
            boxes.push((best.0, best.1 + verdict.object * fit.unwrap_or(1.0).powi(2) / BOLDNESS));
        }
        Findings { detections: self.kept(candidates), boxes, detected, is_partial: false }
    }

    /// The classes that an object in this box may have, likeliest first. The image has these `labels` already.
    pub fn guess(&self, scene: &Scene, findings: &Findings, labels: &[Object], rect: &Rect) -> Vec<Guess> {
        let Some((tile, in_tile)) = scene.around(rect) else { return Vec::new() };
        let chances = self.heads.judge(&tile.layout, &tile.traits(&in_tile)).classes;
        let is_taught = |class: ClassIndex| self.heads.tallies[class].labels > 0;
        let untaught =
            1.0 - chances.iter().filter(|chance| is_taught(chance.class)).map(|chance| chance.share).sum::<f64>();
        let new = self.heads.novelty.max(LEAST_NOVELTY);
        let odds = |&Chance { class, share, .. }: &Chance| {
            let odds = share / untaught.max(f64::EPSILON);
            let detected = findings.detected.iter().filter(|other| other.class == class);
            let support = detected.map(|other| support(other, other.rect.iou(rect))).fold(0.0, f64::max);
            let company = if labels.iter().any(|label| label.class == class) {
                COMPANY.powf(self.heads.single_class_share)
            } else {
                1.0
            };
            // Knowing that it is an object makes the heads surer than they are of a box that may be anything.
            let odds =
                if is_taught(class) { odds * odds * company * (1.0 + support / DOUBT).sqrt() } else { odds * new };
            Guess { class, chance: odds }
        };
        let mut guesses: Vec<_> = chances.iter().map(odds).collect();
        let total = new + guesses.iter().filter(|guess| is_taught(guess.class)).map(|guess| guess.chance).sum::<f64>();
        for guess in &mut guesses {
            guess.chance /= total;
        }
        guesses.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        guesses
    }

    /// In the dataset's classes.
    fn detect(&self, path: &Path, scene: &Scene) -> Result<Vec<Detection>> {
        let Some((detector, pairing)) = &self.detector else { return Ok(Vec::new()) };
        let mut candidates = detector.detect(&imaging::load(path)?.pixels)?;
        pairing.apply(&mut candidates);
        candidates.retain_mut(|candidate| {
            candidate.rect = candidate.rect.clipped(&scene.size().into());
            candidate.class < pairing.dataset_classes() && candidate.rect.area() > 0.0
        });
        Ok(nms::survivors(
            &candidates,
            &NmsSettings { max_detections: MOST_DETECTED * scene.tiles.len(), ..NmsSettings::default() },
        ))
    }

    /// A box that the heads give `score`, with what the detector says of it. `fit` is for a box of the detector's own:
    /// its IoU with the one of OWL-ViT's that stood in for it.
    fn joined(
        &self,
        class: ClassIndex,
        score: f64,
        rect: Rect,
        fit: Option<f64>,
        near: &[(&Detection, f64)],
    ) -> Detection {
        let trust = self.trusts[class];
        let support = |&(other, iou): &(&Detection, f64)| support(other, iou);
        let partner =
            near.iter().filter(|(other, _)| other.class == class).max_by(|a, b| support(a).total_cmp(&support(b)));
        let own = score * fit.map_or(1.0, |fit| trust.alone + (1.0 - trust.alone) * fit * fit);
        let score = own.powf(1.0 - trust.score)
            * (partner.map_or(0.0, support) + DOUBT * (1.0 - trust.score)).min(1.0).powf(trust.score);
        let Some((partner, _)) = partner.filter(|(_, iou)| *iou >= SAME_OBJECT) else {
            return Detection { class, score, rect, ..Detection::default() };
        };
        let edge = |own: f64, other: f64| own + (other - own) * trust.edges;
        let Rect { x1, y1, x2, y2 } = partner.rect;
        let rect = Rect::new(edge(rect.x1, x1), edge(rect.y1, y1), edge(rect.x2, x2), edge(rect.y2, y2));
        Detection { class, score, rect, landmarks: partner.landmarks.clone(), ..Detection::default() }
    }

    fn kept(&self, candidates: Vec<Detection>) -> Vec<Detection> {
        let mut kept = nms::survivors(&candidates, &NmsSettings::default());
        let standings = Vec::from_iter(kept.iter().map(|detection| {
            let mut better = kept
                .iter()
                .take_while(|other| !std::ptr::eq(*other, detection))
                .filter(|other| other.class == detection.class);
            let best_of_class = better.clone().next().unwrap_or(detection).score;
            let is_nested = better.any(|other| other.rect.nesting(&detection.rect) > Rect::NESTED);
            (best_of_class / kept[0].score).powf(CONTEXT_POWER * self.heads.single_class_share)
                * if is_nested { NESTED_SHARE } else { 1.0 }
        }));
        for (detection, standing) in kept.iter_mut().zip(standings) {
            let (score, odds) = (detection.score * standing, BOLDNESS.powf(1.0 - self.trusts[detection.class].score));
            detection.score = odds * score / (odds * score + 1.0 - score);
        }
        kept.sort_by(|a, b| b.score.total_cmp(&a.score));
        kept
    }
}

/// How much the detector's box says for another box that it overlaps by `iou`.
fn support(detection: &Detection, iou: f64) -> f64 {
    detection.score * ((iou - SUPPORT[0]) / (SUPPORT[1] - SUPPORT[0])).clamp(0.0, 1.0)
}
