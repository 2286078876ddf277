//! The boxes behind any figure, so that every figure can be a link.

use super::{MatchKind, Query, QueryContext, Results, Side};
use crate::dataset::{ClassIndex, Dataset, Detection, ImageIndex};
use crate::eval::suspects::Suspicion;
use crate::eval::targets::Targets;
use crate::eval::{Case, ImageScore, Rules, ScoredDetection, Slice, ranking};
use crate::geometry::Rect;
use crate::report::misses::Reason;
use crate::report::nms_audit::{NmsAudit, NmsMistake};
use crate::report::{apart_from, crop_frame};

/// Nobody scrolls further, and a gallery of every weak false positive would take tens of megabytes.
const MOST_EXHIBITS: usize = 3000;

/// A label, a detection, the two together, or with neither a whole image.
#[derive(Clone, Debug, PartialEq)]
pub struct Exhibit {
    pub image: ImageIndex,
    /// Its position among the image's objects, its class and its box.
    pub label: Option<(usize, ClassIndex, Rect)>,
    pub detection: Option<Detection>,
    /// Why it is here, where the gallery's title does not say it all.
    pub remark: String,
    /// If it is a suspect.
    pub suspicion: Option<Suspicion>,
}

impl Exhibit {
    /// The part of its image to show, unless that is the whole.
    pub fn frame(&self, dataset: &Dataset) -> Option<Rect> {
        let (label, detection) = (self.label.map(|(.., rect)| rect), self.detection.as_ref().map(|found| found.rect));
        label.or(detection).map(|_| crop_frame(label.into_iter().chain(detection), dataset.images[self.image].size))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gallery {
    /// The first of `total`.
    pub exhibits: Vec<Exhibit>,
    pub total: usize,
}

/// An exhibit by the positions of its label and its detection on the board.
type Pointer = (ImageIndex, Option<usize>, Option<usize>);

impl Query {
    pub fn answer(&self, results: &Results, context: &QueryContext) -> Gallery {
        let (confidence, chosen) = (&results.settings, context.class);
        let is_of = |wanted: &Option<ClassIndex>, class| {
            wanted.map_or(class < results.pairing.dataset_classes(), |wanted| class == wanted)
        };
        match self {
            Self::Confusion { labelled, predicted } => results.pairs([labelled, predicted], None),
            Self::Folded { classes, are_right } => results.pairs([classes, classes], Some(*are_right)),
            Self::Matches(class, MatchKind::FalseNegative) => results.search(|score, found| {
                for (at, label) in score.labels.iter().enumerate() {
                    if !label.ignored && is_of(class, label.class) && !score.is_found(at, confidence) {
                        found(Some(at), None);
                    }
                }
            }),
            Self::Matches(class, kind) => results.search_detections(|found| {
                let is_hit = *kind == MatchKind::TruePositive;
                found.passes(confidence) && is_of(class, found.class) && found.verdict.is_hit() == Some(is_hit)
            }),
            Self::FromScore(class, most) => results.search_detections(|found| {
                found.score <= *most && is_of(class, found.class) && found.verdict.is_hit().is_some()
            }),
            Self::Presence { class, labelled, detected } => results.search(|score, found| {
                if score.presence(*class, confidence) == (*labelled, *detected) {
                    let best = score.detections.iter().position(|d| d.class == *class && *detected);
                    found(score.labels.iter().position(|label| label.class == *class && !detected), best);
                }
            }),
            Self::Error(kind) => {
                let mistakes = results.errors().mistakes.into_iter().filter(|m| m.kind == *kind && m.involves(chosen));
                let position = |position: Option<u32>| position.map(|position| position as usize);
                let found =
                    mistakes.map(|m| (results.images[m.case as usize], position(m.label), position(m.detection)));
                results.best_first(found.collect())
            }
            Self::Missed(reason) => results.missed(*reason, chosen),
            Self::Objects(slice) => results.objects(slice.or(results.settings.rules.slice), chosen),
            Self::OnlyFound(side) => {
                context.baseline.as_ref().map(|other| results.only_found(other, *side, chosen)).unwrap_or_default()
            }
            Self::Suspects => results.suspects(context),
            Self::LostToNms => results.nms_mistakes(chosen, |audit| audit.lost),
            Self::Duplicates => results.nms_mistakes(chosen, |audit| audit.duplicates),
        }
    }
}

impl Results {
    /// `look` is given each image's score, and a function to call with every (label, detection) that belongs.
    fn search(&self, look: impl Fn(&ImageScore, &mut dyn FnMut(Option<usize>, Option<usize>))) -> Gallery {
        let mut found = Vec::new();
        for (image, score) in self.board.images() {
            look(score, &mut |label, detection| found.push((image, label, detection)));
        }
        self.best_first(found)
    }

    /// Those in some rows and columns of the matrix: all, or else those on its diagonal or off it.
    fn pairs(&self, groups: [&Vec<Option<ClassIndex>>; 2], are_right: Option<bool>) -> Gallery {
        let [rows, columns] = groups.map(rustc_hash::FxHashSet::from_iter);
        self.search(|score, found| {
            score.for_each_pair(&self.settings, |label, detection| {
                let (row, column) =
                    (label.map(|l| score.labels[l].class), detection.map(|d| score.detections[d].class));
                if rows.contains(&row) && columns.contains(&column) && are_right != Some(row != column) {
                    found(label, detection);
                }
            });
        })
    }

    fn search_detections(&self, belongs: impl Fn(&ScoredDetection) -> bool) -> Gallery {
        self.search(|score, found| {
            for (at, detection) in score.detections.iter().enumerate().filter(|(_, detection)| belongs(detection)) {
                found(detection.verdict.label(), Some(at));
            }
        })
    }

    /// Orders detections by score, and labels on their own by size.
    fn best_first(&self, mut found: Vec<Pointer>) -> Gallery {
        let score = |image, detection: Option<usize>| Some(self.board.image(image)?.detections[detection?].score);
        let area = |image, label| self.label(image, label).map_or(0.0, |(.., rect)| rect.area());
        found.sort_by_cached_key(|(image, label, detection)| {
            ranking::key(score(*image, *detection).unwrap_or_else(|| area(*image, *label)))
        });
        gallery(found, |pointer| self.exhibit(pointer, String::new()))
    }

    fn is_of(&self, class: Option<ClassIndex>, image: ImageIndex, label: usize) -> bool {
        class.is_none_or(|class| self.dataset.images[image].objects[label].class == class)
    }

    fn missed(&self, reason: Reason, class: Option<ClassIndex>) -> Gallery {
        let mut misses = self.misses().0;
        misses.retain(|miss| miss.reason == reason && class.is_none_or(|class| class == miss.class));
        let area =
            |case: usize, label| self.label(self.images[case], Some(label)).map_or(0.0, |(.., rect)| rect.area());
        misses.sort_by_cached_key(|miss| ranking::key(area(miss.case, miss.label)));
        gallery(misses, |miss| {
            let image = self.images[miss.case];
            let detection = miss.candidate.map(|candidate| self.candidate(image, candidate));
            Exhibit { detection, ..self.exhibit((image, Some(miss.label), None), String::new()) }
        })
    }

    fn objects(&self, slice: Option<Slice>, class: Option<ClassIndex>) -> Gallery {
        let (rules, mut found) = (Rules { slice, ..self.settings.rules.clone() }, Vec::new());
        for (image, score) in self.board.images() {
            let targets = Targets::new(&self.dataset.images[image].objects, &rules);
            for label in (0..targets.len()).filter(|at| !targets[*at].ignored && self.is_of(class, image, *at)) {
                let finder = score.labels[label].found_by.filter(|_| score.is_found(label, &self.settings));
                let fit = finder.map(|by| targets[label].overlap(&self.detection(image, by as usize), &rules));
                found.push((fit, (image, Some(label), finder.map(|by| by as usize))));
            }
        }
        found.sort_by_key(|(fit, _)| fit.map(f64::to_bits));
        let remark = |fit: f64| format!("found, {} {fit:.2}", rules.protocol.overlap_name());
        gallery(found, |(fit, pointer)| self.exhibit(pointer, fit.map_or("missed".to_owned(), remark)))
    }

    fn only_found(&self, other: &Self, side: Side, class: Option<ClassIndex>) -> Gallery {
        let (finder, labels) = ([self, other][side as usize], &self.compared_with(other).only_found[side as usize]);
        let pointer = |&(image, label): &(ImageIndex, usize)| {
            let by = finder.board.image(image)?.labels[label].found_by?;
            self.is_of(class, image, label).then_some((image, Some(label), Some(by as usize)))
        };
        finder.best_first(labels.iter().filter_map(pointer).collect())
    }

    fn suspects(&self, context: &QueryContext) -> Gallery {
        let detections = self.detections();
        let evaluation = self.evaluation("", &detections);
        let mut queue = evaluation.suspects(&self.board);
        queue.retain(|suspect| {
            let is_detected =
                suspect.detection.is_some_and(|at| Some(detections[suspect.case][at].class) == context.class);
            let is_labelled =
                suspect.label.map_or(context.class.is_none(), |at| self.is_of(context.class, suspect.case, at));
            (is_detected || is_labelled) && !evaluation.is_dismissed(suspect, &context.not_wrong)
        });
        gallery(queue, |suspect| {
            let case =
                Case { objects: &self.dataset.images[suspect.case].objects, detections: &detections[suspect.case] };
            let exhibit =
                self.exhibit((suspect.case, suspect.label, suspect.detection), format!("{}?", suspect.doubt.name()));
            Exhibit { suspicion: Some(suspect.suspicion(case)), ..exhibit }
        })
    }

    fn nms_mistakes(&self, class: Option<ClassIndex>, choose: impl FnOnce(NmsAudit) -> Vec<NmsMistake>) -> Gallery {
        let mut mistakes = choose(NmsAudit::of(&self.raw_cases(), &self.pairing, &self.settings));
        mistakes.retain(|mistake| self.is_of(class, self.images[mistake.case], mistake.label));
        gallery(mistakes, |mistake| {
            let image = self.images[mistake.case];
            let (label, detection) =
                (self.label(image, Some(mistake.label)), Some(self.candidate(image, mistake.candidate)));
            let threshold = self.settings.nms.tolerance_of(label.map(|(_, class, _)| class));
            let remark = format!("overlap {}", apart_from(mistake.overlap, threshold));
            Exhibit { image, label, detection, remark, suspicion: None }
        })
    }

    fn exhibit(&self, (image, label, detection): Pointer, remark: String) -> Exhibit {
        let detection = detection.map(|at| self.detection(image, at));
        Exhibit { image, label: self.label(image, label), detection, remark, suspicion: None }
    }

    fn label(&self, image: ImageIndex, label: Option<usize>) -> Option<(usize, ClassIndex, Rect)> {
        let object = &self.dataset.images[image].objects[label?];
        Some((label?, object.class, object.bounds()?))
    }
}

fn gallery<T>(all: Vec<T>, exhibit: impl Fn(T) -> Exhibit) -> Gallery {
    Gallery { total: all.len(), exhibits: all.into_iter().take(MOST_EXHIBITS).map(exhibit).collect() }
}
