//! The window's report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Analysis, Results};
use crate::Result;
use crate::detect::nms::Method;
use crate::eval::operating::Aim;
use crate::report::{Extras, NotWrong};
use crate::support::Progress;
use crate::support::unused_path;

/// All that a report needs, so that it can be written in the background.
pub struct Reporter {
    main: (String, Arc<Results>),
    baseline: Option<(String, Arc<Results>)>,
    aim: Option<Aim>,
    not_wrong: Arc<NotWrong>,
}

impl Analysis {
    /// `None` until there are scores, and while those that they are compared with trail them.
    pub fn reporter(&self) -> Option<Reporter> {
        let (main, baseline) = ((self.main.predictor()?.name.clone(), self.main.results()?.clone()), self.baseline());
        baseline.is_none_or(|(_, other)| other.is_comparable(&main.1)).then(|| Reporter {
            main,
            baseline: baseline.map(|(name, results)| (name.to_owned(), results.clone())),
            aim: self.attention.aim,
            not_wrong: self.not_wrong.clone(),
        })
    }
}

impl Reporter {
    /// Writes the report into a new folder within `parent`, and returns the path of its page.
    pub fn write(&self, parent: &Path, progress: &Progress) -> Result<PathBuf> {
        let ((name, results), folder) = (&self.main, unused_path(parent, "report", ""));
        let (detections, candidates) = (results.detections(), results.raw_cases());
        let second = self.baseline.as_ref().map(|(name, other)| (name, other, other.detections()));
        let extras = Extras {
            sweep: results.settings.nms.method != Method::Off,
            aim: self.aim,
            candidates: Some(&candidates),
            compared: second.as_ref().map(|(name, other, detections)| other.evaluation(name, detections)),
            not_wrong: Some(&self.not_wrong),
            ..Extras::default()
        };
        let evaluation = results.evaluation(name, &detections);
        let mut figures = evaluation.figures(&extras.for_report(), progress)?;
        results.coverage.annotate(&mut figures, true);
        evaluation.write_report(&figures, &folder, progress)?;
        Ok(folder.join("report.html"))
    }
}
