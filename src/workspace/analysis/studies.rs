//! Findings that take longer than a frame, and are worked out only when something on screen asks for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Analysis, Gallery, Query, Results, ResultsKey, Side};
use crate::Result;
use crate::detect::nms::Method;
use crate::eval::coco::Summary;
use crate::eval::errors::ErrorBreakdown;
use crate::report::sweep::Sweep;
use crate::report::{Detail, Evaluation, Figures, Settings, unused_path};
use crate::support::Progress;
use crate::workspace::{Derived, Jobs, Pool};

/// Few galleries are on screen at once.
const MOST_KEPT: usize = 10;

#[derive(Clone, PartialEq)]
pub enum Topic {
    /// COCO's summary.
    Summary,
    Errors,
    Sweep,
    Gallery(Query),
}

pub enum Finding {
    Summary(Summary),
    Errors(ErrorBreakdown),
    Sweep(Sweep),
    Gallery(Gallery),
}

/// A topic as it stands.
#[derive(Default)]
pub struct Study<'a> {
    /// It may be of earlier results.
    pub finding: Option<&'a Finding>,
    pub is_current: bool,
    /// Whether work on it should start now.
    pub is_due: bool,
    pub progress: Option<&'a Progress>,
}

type StudyKey = (ResultsKey, Settings);

/// The last is the one that was started last.
#[derive(Default)]
pub(super) struct Studies(Vec<((Topic, Side), Derived<StudyKey, Finding>)>);

impl Studies {
    pub fn collect(&mut self) {
        for (_, derived) in &mut self.0 {
            derived.collect();
        }
    }
}

impl Topic {
    /// Settings that do not bear on the finding are set to a constant.
    fn key(&self, results: &Results) -> StudyKey {
        let mut settings = results.settings.clone();
        match self {
            Self::Summary => (settings.confidence, settings.rules.iou) = (0.0, 0.0),
            Self::Errors => settings.confidence = 0.0,
            Self::Sweep => (settings.confidence, settings.nms) = (0.0, settings.nms.with_tolerance(0.0)),
            Self::Gallery(_) => {}
        }
        (results.key.clone(), settings)
    }

    fn find(&self, results: &Results, progress: &Progress) -> Result<Finding> {
        let Results { pairing, settings, .. } = results;
        Ok(match self {
            Self::Summary => {
                Finding::Summary(results.with_cases(|cases| Summary::of(cases, pairing.names().len(), &settings.rules)))
            }
            Self::Errors => Finding::Errors(results.errors()),
            Self::Sweep => Finding::Sweep(Sweep::of(&results.tuning_cases(), pairing, settings, progress)?),
            Self::Gallery(query) => Finding::Gallery(query.answer(results)),
        })
    }
}

impl Analysis {
    /// What is known on a topic, of the main results or of the baseline's.
    pub fn study(&self, topic: &Topic, results: &Arc<Results>) -> Study<'_> {
        let Some(place) = self.study_place(topic, results) else { return Study { is_due: true, ..Study::default() } };
        let (derived, key) = (&self.studies.0[place].1, topic.key(results));
        let is_current = derived.key() == Some(&key);
        // With Soft-NMS a sweep takes many times as long as scoring, so one that is overtaken is abandoned.
        let is_free = derived.making().is_none_or(|making| *topic == Topic::Sweep && *making != key);
        let finding = derived.latest().map(|finding| &**finding);
        Study { finding, is_current, is_due: is_free && !is_current, progress: derived.progress() }
    }

    pub(in crate::workspace) fn start_study(&mut self, topic: Topic, results: &Arc<Results>, jobs: &Jobs) {
        let known = self.study_place(&topic, results).map(|place| self.studies.0.remove(place));
        let (name, mut derived) = known.unwrap_or_else(|| ((topic.clone(), self.side(results)), Derived::default()));
        let (key, results) = (topic.key(results), results.clone());
        derived
            .abandon_unless(&key)
            .start(jobs, Pool::Study, key, || move |progress: &_| topic.find(&results, progress));
        self.studies.0.drain(..self.studies.0.len().saturating_sub(MOST_KEPT - 1));
        self.studies.0.push((name, derived));
    }

    fn study_place(&self, topic: &Topic, results: &Arc<Results>) -> Option<usize> {
        self.studies.0.iter().position(|((own, side), _)| own == topic && *side == self.side(results))
    }

    fn side(&self, results: &Arc<Results>) -> Side {
        if self.main.results().is_some_and(|main| Arc::ptr_eq(main, results)) { Side::Main } else { Side::Compared }
    }
}

impl super::Coverage {
    /// The figures of a report, with what there is to say of the images that had no part in them or in a wanted sweep.
    pub fn figures(&self, evaluation: &Evaluation, detail: Detail, wants_sweep: bool, sweep: Option<Sweep>) -> Figures {
        let mut figures = evaluation.figures(detail);
        figures.notes.extend(self.notes().into_iter().chain(self.tuning_note().filter(|_| wants_sweep)));
        figures.sweep = sweep;
        figures
    }
}

impl Results {
    /// Writes the report into a new folder within `parent`, and returns the path of its page.
    pub fn write_report(&self, source: &str, parent: &Path, progress: &Progress) -> Result<PathBuf> {
        let (detections, folder) = (self.detections(), unused_path(parent, "report", ""));
        let Self { dataset, pairing, settings, images, coverage, .. } = self;
        let evaluation = Evaluation { source, dataset, pairing, settings, images, detections: &detections };
        let wants_sweep = settings.nms.method != Method::Off;
        let sweep = || Sweep::of(&self.tuning_cases(), pairing, settings, progress);
        let sweep = (wants_sweep && coverage.can_tune()).then(sweep).transpose()?;
        let figures = coverage.figures(&evaluation, Detail::Errors, wants_sweep, sweep);
        evaluation.write_report(&figures, &folder, progress)?;
        Ok(folder.join("report.html"))
    }

    pub(super) fn errors(&self) -> ErrorBreakdown {
        self.with_cases(|cases| ErrorBreakdown::of(cases, self.pairing.dataset_classes(), &self.settings.rules))
    }
}
