//! The boxes behind any figure, so that every figure can be a link.

use super::Results;
use crate::dataset::{ClassIndex, Dataset, Detection, ImageIndex};
use crate::eval::errors::ErrorKind;
use crate::eval::{Case, ImageScore, ScoredDetection, ranking, suspects};
use crate::geometry::Rect;
use crate::report::diagnosis::{NmsAudit, NmsMistake};
use crate::report::{apart_from, crop_frame};

/// Nobody scrolls further, and a gallery of every weak false positive would take tens of megabytes.
const MOST_EXHIBITS: usize = 3000;

/// Classes are the joint table's. `None` is the background in a matrix cell, and elsewhere all the dataset's classes.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Some rows and columns of the confusion matrix.
    Confusion {
        labelled: Vec<Option<ClassIndex>>,
        predicted: Vec<Option<ClassIndex>>,
    },
    Matches(Option<ClassIndex>, MatchKind),
    /// The detections from a point of the curve onwards.
    FromScore(Option<ClassIndex>, f64),
    /// Whole images, by whether the class is labelled in them and whether it is detected.
    Presence {
        class: ClassIndex,
        labelled: bool,
        detected: bool,
    },
    Error(ErrorKind),
    Suspects,
    LostToNms,
    Duplicates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchKind {
    TruePositive,
    FalsePositive,
    FalseNegative,
}

/// A label, a detection, the two together, or with neither a whole image.
#[derive(Clone, Debug, PartialEq)]
pub struct Exhibit {
    pub image: ImageIndex,
    /// Its position among the image's objects, its class and its box.
    pub label: Option<(usize, ClassIndex, Rect)>,
    pub detection: Option<Detection>,
    /// Why it is here, where the gallery's title does not say it all.
    pub remark: String,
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
    pub fn title(&self, names: &[String]) -> String {
        let name = |class: ClassIndex| names.get(class).map_or("?", String::as_str);
        let of = |class: &Option<ClassIndex>| class.map(|class| format!(": {}", name(class))).unwrap_or_default();
        let group =
            |classes: &[Option<ClassIndex>]| if let [Some(class)] = classes { name(*class) } else { "other classes" };
        match self {
            Self::Confusion { labelled, predicted } => match (&labelled[..], &predicted[..]) {
                ([None], _) => format!("Background taken for {}", group(predicted)),
                (_, [None]) => format!("Missed: {}", group(labelled)),
                _ => format!("Labelled {}, predicted {}", group(labelled), group(predicted)),
            },
            Self::Matches(class, MatchKind::TruePositive) => format!("True positives{}", of(class)),
            Self::Matches(class, MatchKind::FalsePositive) => format!("False positives{}", of(class)),
            Self::Matches(class, MatchKind::FalseNegative) => format!("Missed{}", of(class)),
            Self::FromScore(class, score) => format!("Scores from {score:.2} down{}", of(class)),
            Self::Presence { class, labelled, detected } => {
                let (has, seen) =
                    (if *labelled { "with" } else { "without" }, if *detected { "detected" } else { "not detected" });
                format!("Images {has} {}, {seen}", name(*class))
            }
            Self::Error(kind) => format!("Errors: {}", kind.name().to_lowercase()),
            Self::Suspects => "Labels worth a second look".to_owned(),
            Self::LostToNms => "True objects that NMS removed".to_owned(),
            Self::Duplicates => "Duplicates that NMS let through".to_owned(),
        }
    }

    pub fn answer(&self, results: &Results) -> Gallery {
        let confidence = results.settings.confidence;
        let is_of = |wanted: &Option<ClassIndex>, class| {
            wanted.map_or(class < results.pairing.dataset_classes(), |wanted| class == wanted)
        };
        match self {
            Self::Confusion { labelled, predicted } => results.search(|score, found| {
                score.for_each_pair(confidence, |label, detection| {
                    let classes = (label.map(|l| score.labels[l].class), detection.map(|d| score.detections[d].class));
                    if labelled.contains(&classes.0) && predicted.contains(&classes.1) {
                        found(label, detection);
                    }
                });
            }),
            Self::Matches(class, MatchKind::FalseNegative) => results.search(|score, found| {
                for (at, label) in score.labels.iter().enumerate() {
                    if !label.ignored && is_of(class, label.class) && !score.is_found(at, confidence) {
                        found(Some(at), None);
                    }
                }
            }),
            Self::Matches(class, kind) => results.search_detections(|found| {
                let is_hit = *kind == MatchKind::TruePositive;
                found.score >= confidence && is_of(class, found.class) && found.verdict.is_hit() == Some(is_hit)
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
                let mistakes = results.errors().mistakes.into_iter().filter(|mistake| mistake.kind == *kind);
                let position = |position: Option<u32>| position.map(|position| position as usize);
                let found =
                    mistakes.map(|m| (results.images[m.case as usize], position(m.label), position(m.detection)));
                results.best_first(found.collect())
            }
            Self::Suspects => results.suspects(),
            Self::LostToNms => results.nms_mistakes(|audit| audit.lost),
            Self::Duplicates => results.nms_mistakes(|audit| audit.duplicates),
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

    fn suspects(&self) -> Gallery {
        let detections = self.detections();
        let pairs = self.dataset.images.iter().zip(&detections);
        let cases: Vec<_> = pairs.map(|(entry, detections)| Case { objects: &entry.objects, detections }).collect();
        let mut queue = suspects::rank(&cases, &self.board, self.pairing.dataset_classes());
        // Marking an image as reviewed is how the user says that its labels are right.
        queue.retain(|suspect| !self.dataset.images[suspect.case].reviewed);
        gallery(queue, |suspect| {
            self.exhibit((suspect.case, suspect.label, suspect.detection), format!("{}?", suspect.doubt.name()))
        })
    }

    fn nms_mistakes(&self, choose: impl FnOnce(NmsAudit) -> Vec<NmsMistake>) -> Gallery {
        gallery(choose(NmsAudit::of(&self.raw_cases(), &self.pairing, &self.settings)), |mistake| {
            let image = self.images[mistake.case];
            let (label, detection) =
                (self.label(image, Some(mistake.label)), Some(self.candidate(image, mistake.candidate)));
            let threshold = self.settings.nms.tolerance_of(label.map(|(_, class, _)| class));
            let remark = format!("overlap {}", apart_from(mistake.overlap, threshold));
            Exhibit { image, label, detection, remark }
        })
    }

    fn exhibit(&self, (image, label, detection): Pointer, remark: String) -> Exhibit {
        let detection = detection.map(|at| self.detection(image, at));
        Exhibit { image, label: self.label(image, label), detection, remark }
    }

    fn label(&self, image: ImageIndex, label: Option<usize>) -> Option<(usize, ClassIndex, Rect)> {
        let object = &self.dataset.images[image].objects[label?];
        Some((label?, object.class, object.bounds()?))
    }
}

fn gallery<T>(all: Vec<T>, exhibit: impl Fn(T) -> Exhibit) -> Gallery {
    Gallery { total: all.len(), exhibits: all.into_iter().take(MOST_EXHIBITS).map(exhibit).collect() }
}
