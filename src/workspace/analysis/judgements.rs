//! Changes of thresholds, and dismissed suspects, as steps that can be undone.

use std::sync::Arc;

use super::Analysis;
use crate::detect::nms::Method;
use crate::report::{NotWrong, Settings};

/// What an undo puts back.
#[derive(Clone, PartialEq)]
pub struct Judgements {
    pub settings: Settings,
    pub not_wrong: Arc<NotWrong>,
    /// That of the predictor of the time.
    usual_nms: Option<(Method, usize)>,
}

impl Analysis {
    pub(in crate::workspace) fn judgements(&self) -> Judgements {
        let usual_nms = self.main.predictor().map(|main| (main.usual_nms(), main.usual_limit()));
        Judgements { settings: self.settings.clone(), not_wrong: self.not_wrong.clone(), usual_nms }
    }

    /// Returns those that it replaces.
    pub(in crate::workspace) fn set_judgements(&mut self, mut new: Judgements) -> Judgements {
        let old = self.judgements();
        // Opening a predictor is no step, and an undo must not take back the NMS that it needs.
        if new.usual_nms != old.usual_nms {
            new.settings.nms.method = old.settings.nms.method;
            new.settings.nms.max_detections = old.settings.nms.max_detections;
        }
        (self.settings, self.not_wrong) = (new.settings, new.not_wrong);
        old
    }
}
