//! Findings that take longer than a frame, and are worked out only while something on screen asks for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Analysis, Derived, Gallery, Lane, Query, Results, Stamp};
use crate::Result;
use crate::detect::nms::Method;
use crate::eval::coco::Summary;
use crate::eval::errors::ErrorBreakdown;
use crate::report::sweep::Sweep;
use crate::report::{Detail, Evaluation, Settings, unused_path};
use crate::support::Progress;
use crate::workspace::Jobs;

type Key = (Stamp, Settings);

#[derive(Default)]
pub(super) struct Studies {
    /// Each pair is for the main results and for the baseline.
    summaries: [Derived<Key, Summary>; 2],
    errors: [Derived<Key, ErrorBreakdown>; 2],
    sweeps: [Derived<Key, Sweep>; 2],
    /// By their queries, of which few are on screen at once. The last was asked for last.
    galleries: Vec<(Query, Derived<Key, Gallery>)>,
}

/// A finding as it stands.
pub struct Study<T> {
    /// It may be out of date while `working` is set.
    pub value: Option<Arc<T>>,
    pub working: Option<Progress>,
}

impl Analysis {
    /// COCO's summary of the main results or of the baseline's.
    pub fn summary(&self, jobs: &Jobs, results: &Arc<Results>) -> Study<Summary> {
        let derived = &mut self.studies.borrow_mut().summaries[self.side(results)];
        let mut settings = Settings { confidence: 0.0, ..results.settings.clone() };
        settings.rules.iou = 0.0;
        study(derived, jobs, results, settings, |results, _| {
            Ok(results.with_cases(|cases| Summary::of(cases, results.pairing.names().len(), &results.settings.rules)))
        })
    }

    pub fn errors(&self, jobs: &Jobs, results: &Arc<Results>) -> Study<ErrorBreakdown> {
        let derived = &mut self.studies.borrow_mut().errors[self.side(results)];
        let settings = Settings { confidence: 0.0, ..results.settings.clone() };
        study(derived, jobs, results, settings, |results, _| Ok(results.errors()))
    }

    /// With Soft-NMS it takes many times as long as scoring, so one that is overtaken is abandoned.
    pub fn sweep(&self, jobs: &Jobs, results: &Arc<Results>) -> Study<Sweep> {
        let derived = &mut self.studies.borrow_mut().sweeps[self.side(results)];
        let settings =
            Settings { nms: results.settings.nms.with_tolerance(0.0), confidence: 0.0, ..results.settings.clone() };
        derived.abandon_unless(&(results.stamp.clone(), settings.clone()));
        study(derived, jobs, results, settings, |results, progress| {
            Sweep::of(&results.tuning_cases(), &results.pairing, &results.settings, progress)
        })
    }

    pub fn gallery(&self, jobs: &Jobs, results: &Arc<Results>, query: &Query) -> Study<Gallery> {
        const MOST_KEPT: usize = 4;
        let galleries = &mut self.studies.borrow_mut().galleries;
        let known = galleries.iter().position(|(known, _)| known == query);
        let (query, mut derived) =
            known.map_or_else(|| (query.clone(), Derived::default()), |known| galleries.remove(known));
        let asked = query.clone();
        let gallery =
            study(&mut derived, jobs, results, results.settings.clone(), move |results, _| Ok(asked.answer(results)));
        galleries.drain(..galleries.len().saturating_sub(MOST_KEPT - 1));
        galleries.push((query, derived));
        gallery
    }

    fn side(&self, results: &Arc<Results>) -> usize {
        usize::from(!self.main.results().is_some_and(|main| Arc::ptr_eq(main, results)))
    }
}

impl Results {
    /// Writes the report into a new folder within `parent`, and returns the path of its page.
    pub fn write_report(&self, source: &str, parent: &Path, progress: &Progress) -> Result<PathBuf> {
        let (detections, folder) = (self.detections(), unused_path(parent, "report", ""));
        let Self { dataset, pairing, settings, images, coverage, .. } = self;
        let evaluation = Evaluation { source, dataset, pairing, settings, images, detections: &detections };
        let mut figures = evaluation.figures(Detail::Errors);
        figures.notes.extend(coverage.notes());
        if settings.nms.method != Method::Off {
            figures.notes.extend(coverage.tuning_note());
            if coverage.can_tune() {
                figures.sweep = Some(Sweep::of(&self.tuning_cases(), pairing, settings, progress)?);
            }
        }
        evaluation.write_report(&figures, &folder, progress)?;
        Ok(folder.join("report.html"))
    }

    pub(super) fn errors(&self) -> ErrorBreakdown {
        self.with_cases(|cases| ErrorBreakdown::of(cases, self.pairing.dataset_classes(), self.settings.rules.iou))
    }
}

/// `settings` are the results' own, with those that do not bear on the finding set to a constant.
fn study<T: Send + 'static>(
    derived: &mut Derived<Key, T>,
    jobs: &Jobs,
    results: &Arc<Results>,
    settings: Settings,
    work: impl FnOnce(&Results, &Progress) -> Result<T> + Send + 'static,
) -> Study<T> {
    let prepare = || {
        let results = results.clone();
        move |progress: &Progress| work(&results, progress)
    };
    derived.follow(jobs, Lane::Study, (results.stamp.clone(), settings), prepare);
    Study { value: derived.latest().cloned(), working: derived.progress().cloned() }
}
