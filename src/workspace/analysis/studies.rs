//! Findings that take longer than a frame, and are worked out only when something on screen asks for them.

use std::sync::Arc;

use super::{Analysis, Gallery, Query, QueryContext, Results, ResultsKey, Side};
use crate::dataset::ClassIndex;
use crate::eval::Counts;
use crate::eval::coco::Summary;
use crate::eval::errors::ErrorBreakdown;
use crate::eval::intervals::{self, Bands, Interval, Intervals};
use crate::eval::operating::{Aim, OperatingPoints};
use crate::report::advice::Advice;
use crate::report::comparison::Comparison;
use crate::report::misses::Misses;
use crate::report::slices::{Slices, summary_intervals};
use crate::report::sweep::Sweep;
use crate::report::{NotWrong, Settings};
use crate::support::Progress;
use crate::workspace::{Derived, Jobs, Pool, Same};
use crate::{Error, Result};

/// Twice as many as are ever on screen at once.
const MOST_KEPT: usize = 20;

#[derive(Clone, PartialEq)]
pub enum Topic {
    /// COCO's summary.
    Summary,
    SummaryIntervals,
    Intervals,
    /// Around the curve of one class, or of all.
    Band(Option<ClassIndex>),
    Errors,
    Misses,
    Sweep,
    Slices {
        with_intervals: bool,
    },
    /// With the baseline.
    Comparison {
        with_intervals: bool,
    },
    OperatingPoints(Aim),
    /// What these thresholds would give.
    Trial(Settings),
    Gallery(Query),
}

pub enum Finding {
    Summary(Summary),
    SummaryIntervals(Vec<(&'static str, Interval)>),
    /// With the number of images that each class is labelled in.
    Intervals(Intervals, Vec<usize>),
    Band(Vec<(f64, Interval)>),
    Errors(ErrorBreakdown),
    Misses(Misses),
    Sweep(Sweep, Advice),
    Slices(Slices),
    Comparison(Box<Comparison>),
    OperatingPoints(OperatingPoints),
    /// The mAP and the counts.
    Trial(Option<f64>, Counts),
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

impl<'a> Study<'a> {
    /// The finding, unless it is of earlier results.
    pub fn current(&self) -> Option<&'a Finding> {
        self.finding.filter(|_| self.is_current)
    }
}

/// What a finding depends on.
#[derive(PartialEq)]
struct StudyKey {
    own: (ResultsKey, Settings),
    baseline: Option<(ResultsKey, Settings)>,
    gallery: Option<(Option<ClassIndex>, Same<NotWrong>)>,
}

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
    /// Whether it takes many times as long as scoring, so that it is abandoned when it is overtaken.
    pub fn is_slow(&self) -> bool {
        matches!(self, Self::Slices { with_intervals: true } | Self::Comparison { with_intervals: true })
            || matches!(self, Self::Sweep | Self::Intervals | Self::SummaryIntervals | Self::Band(_))
    }

    fn needs_baseline(&self) -> bool {
        matches!(self, Self::Comparison { .. } | Self::Gallery(Query::OnlyFound(_)))
    }

    /// Settings that do not bear on the finding are set to a constant.
    fn key(&self, results: &Results, context: &QueryContext) -> StudyKey {
        let mut settings = results.settings.clone();
        match self {
            Self::Summary | Self::SummaryIntervals => {
                (settings.confidence, settings.class_confidence, settings.rules.iou) = Default::default()
            }
            Self::Errors | Self::Intervals | Self::Band(_) | Self::OperatingPoints(_) => {
                (settings.confidence, settings.class_confidence) = Default::default()
            }
            Self::Sweep => settings.confidence = 0.0,
            Self::Slices { .. } => settings.rules.slice = None,
            Self::Misses | Self::Comparison { .. } | Self::Trial(_) | Self::Gallery(_) => {}
        }
        let baseline = context.baseline.as_ref().filter(|_| self.needs_baseline());
        StudyKey {
            own: (results.key.clone(), settings),
            baseline: baseline.map(|other| (other.key.clone(), other.settings.clone())),
            gallery: matches!(self, Self::Gallery(_)).then(|| (context.class, Same(context.not_wrong.clone()))),
        }
    }

    fn find(&self, results: &Results, context: &QueryContext, progress: &Progress) -> Result<Finding> {
        let Results { pairing, settings, board, .. } = results;
        let (joint, own, rules) = (pairing.names().len(), pairing.dataset_classes(), &settings.rules);
        Ok(match self {
            Self::Summary => Finding::Summary(results.with_cases(|cases| Summary::of(cases, joint, rules))),
            Self::SummaryIntervals => {
                Finding::SummaryIntervals(results.with_cases(|cases| summary_intervals(cases, joint, rules, progress))?)
            }
            Self::Intervals => Finding::Intervals(Intervals::of(board, progress)?, intervals::images_of_classes(board)),
            Self::Band(class) => Finding::Band(Bands::of(board).get(*class)),
            Self::Errors => Finding::Errors(results.errors()),
            Self::Misses => Finding::Misses(results.misses()),
            Self::Sweep => {
                let sweep = Sweep::of(&results.tuning_cases(), pairing, settings, progress)?;
                let advice = sweep.advice();
                Finding::Sweep(sweep, advice)
            }
            Self::Slices { with_intervals } => Finding::Slices(
                results.with_cases(|cases| Slices::of(cases, joint, settings, *with_intervals, progress))?,
            ),
            Self::Comparison { with_intervals } => {
                let other =
                    context.baseline.as_ref().ok_or_else(|| Error::invalid("there is nothing to compare with"))?;
                let comparison = results.compared_with(other);
                Finding::Comparison(Box::new(if *with_intervals { comparison.resample(progress)? } else { comparison }))
            }
            Self::OperatingPoints(aim) => {
                Finding::OperatingPoints(OperatingPoints::of(board, own, &results.tuning_images(), *aim))
            }
            Self::Trial(trial) => {
                let (mean_average_precision, counts) = results.under(trial);
                Finding::Trial(mean_average_precision, counts)
            }
            Self::Gallery(query) => Finding::Gallery(query.answer(results, context)),
        })
    }
}

impl Analysis {
    /// What is known on a topic, of the main results or of the baseline's.
    pub fn study(&self, topic: &Topic, results: &Arc<Results>) -> Study<'_> {
        let context = self.query_context(results);
        let can_start = !topic.needs_baseline() || context.baseline.is_some();
        let Some(place) = self.study_place(topic, results) else {
            return Study { is_due: can_start, ..Study::default() };
        };
        let (derived, key) = (&self.studies.0[place].1, topic.key(results, &context));
        let is_current = derived.key() == Some(&key);
        let is_free = derived.making().is_none_or(|making| topic.is_slow() && *making != key);
        let finding = derived.latest().map(|finding| &**finding);
        Study { finding, is_current, is_due: can_start && is_free && !is_current, progress: derived.progress() }
    }

    pub(in crate::workspace) fn start_study(&mut self, topic: Topic, results: &Arc<Results>, jobs: &Jobs) {
        let known = self.study_place(&topic, results).map(|place| self.studies.0.remove(place));
        let (name, mut derived) = known.unwrap_or_else(|| ((topic.clone(), self.side(results)), Derived::default()));
        let (context, results) = (self.query_context(results), results.clone());
        let key = topic.key(&results, &context);
        derived
            .abandon_unless(&key)
            .start(jobs, Pool::Study, key, || move |progress: &_| topic.find(&results, &context, progress));
        self.studies.0.drain(..self.studies.0.len().saturating_sub(MOST_KEPT - 1));
        self.studies.0.push((name, derived));
    }

    fn query_context(&self, results: &Results) -> QueryContext {
        let baseline = self.baseline().map(|(_, other)| other).filter(|other| other.is_comparable(results));
        QueryContext { class: self.attention.class, baseline: baseline.cloned(), not_wrong: self.not_wrong.clone() }
    }

    fn study_place(&self, topic: &Topic, results: &Arc<Results>) -> Option<usize> {
        self.studies.0.iter().position(|((own, side), _)| own == topic && *side == self.side(results))
    }

    fn side(&self, results: &Arc<Results>) -> Side {
        if self.main.results().is_some_and(|main| Arc::ptr_eq(main, results)) { Side::Main } else { Side::Compared }
    }
}

impl Results {
    pub(super) fn errors(&self) -> ErrorBreakdown {
        self.with_cases(|cases| ErrorBreakdown::of(cases, self.pairing.dataset_classes(), &self.settings.rules))
    }

    pub(super) fn misses(&self) -> Misses {
        Misses::of(&self.raw_cases(), &self.pairing, &self.settings)
    }

    pub(super) fn compared_with(&self, other: &Self) -> Comparison {
        Comparison::of([self, other].map(|side| (&side.board, &side.settings)), self.pairing.dataset_classes())
    }
}
