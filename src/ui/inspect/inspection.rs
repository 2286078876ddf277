//! The image on screen, with what became of its labels and candidates.

use std::ops::Deref;
use std::sync::Arc;

use crate::dataset::{ClassIndex, Detection, ImageEntry, ImageIndex};
use crate::detect::pairing::Pairing;
use crate::eval::Case;
use crate::report::Settings;
use crate::report::diagnosis::Trace;
use crate::ui::AppContext;
use crate::ui::scoring::{Scoring, score_text};
use crate::workspace::analysis::{Predictor, Subject};
use crate::workspace::{Same, WorkspaceCommand};

/// What the Inspect tab works with during one frame.
pub struct Inspection<'a> {
    scoring: Scoring<'a>,
    traced: Option<TracedImage<'a>>,
    /// The same image under the pinned settings.
    pub pinned: Option<TracedImage<'a>>,
    /// The same image as the second predictor sees it.
    pub compared: Option<TracedImage<'a>>,
}

#[derive(Clone)]
pub struct TracedImage<'a> {
    pub image: ImageIndex,
    pub entry: &'a ImageEntry,
    pub predictor: &'a Predictor,
    pub trace: Arc<Trace>,
    /// The candidates that are kept and reach their confidence, best first.
    pub shown: Arc<[usize]>,
}

type TraceKey = (Same<ImageEntry>, Same<[Detection]>, Same<Pairing>, Settings);

/// The last trace, which is used again for as long as nothing changes.
#[derive(Default)]
pub struct LastTrace(Option<(TraceKey, Arc<Trace>)>);

impl LastTrace {
    fn follow<'a>(
        &mut self,
        app: &AppContext<'a>,
        predictor: &'a Predictor,
        settings: Settings,
    ) -> Option<TracedImage<'a>> {
        let (image, entry) = app.workspace.current().zip(app.workspace.current_entry())?;
        let (detections, pairing) = (predictor.candidates(image)?, predictor.pairing());
        let key = (Same(entry.clone()), Same(detections.clone()), Same(pairing.clone()), settings);
        let known = self.0.take().filter(|(known, _)| *known == key).map(|(_, trace)| trace);
        let trace = known
            .unwrap_or_else(|| Arc::new(Trace::new(Case { objects: &entry.objects, detections }, pairing, &key.3)));
        let shown = trace.score.confident(&key.3).map(|(detection, _)| trace.outcome.kept[detection]).collect();
        self.0 = Some((key, trace.clone()));
        Some(TracedImage { image, entry, predictor, trace, shown })
    }
}

impl<'a> Deref for Inspection<'a> {
    type Target = Scoring<'a>;

    fn deref(&self) -> &Scoring<'a> {
        &self.scoring
    }
}

impl<'a> Inspection<'a> {
    pub fn new(app: &'a AppContext<'a>, [last, last_pinned, last_compared]: &mut [LastTrace; 3]) -> Self {
        let scoring = Scoring::new(app);
        let pinned = scoring.analysis.pinned().map(|nms| Settings { nms: nms.clone(), ..scoring.settings.clone() });
        let (main, compared) = (scoring.analysis.main.predictor(), scoring.analysis.compared.predictor());
        let follow =
            |last: &mut LastTrace, predictor: Option<_>, settings: Option<_>| last.follow(app, predictor?, settings?);
        Self {
            traced: follow(last, main, Some(scoring.settings.clone())),
            pinned: follow(last_pinned, main, pinned),
            compared: follow(last_compared, compared, scoring.analysis.compared_settings()),
            scoring,
        }
    }

    pub fn traced(&self) -> Option<TracedImage<'a>> {
        self.traced.clone()
    }

    /// The box of the image on screen that is being explained.
    pub fn subject(&self) -> Option<Subject> {
        let (image, subject) =
            self.attention.subject.filter(|(image, _)| Some(*image) == self.app.workspace.current())?;
        match subject {
            Subject::Label(label) if label >= self.app.dataset().images[image].objects.len() => None,
            _ => Some(subject),
        }
    }

    pub fn select(&self, subject: Option<Subject>) {
        self.app.send(WorkspaceCommand::Explain(self.app.workspace.current().zip(subject)));
    }
}

impl TracedImage<'_> {
    pub fn name(&self, class: ClassIndex) -> &str {
        self.predictor.pairing().names().get(class).map_or("?", String::as_str)
    }

    /// A candidate's class and its score after NMS: "dog 0.87".
    pub fn caption(&self, candidate: usize) -> String {
        let score = score_text(self.trace.outcome.fates[candidate].score);
        format!("{} {score}", self.name(self.candidate(candidate).class))
    }

    /// The same with the score from before NMS.
    pub fn raw_caption(&self, candidate: &Detection) -> String {
        format!("{} {}", self.name(candidate.class), score_text(candidate.score))
    }

    pub fn candidate(&self, candidate: usize) -> &Detection {
        &self.trace.candidates[candidate]
    }

    pub fn find(&self, subject: Subject) -> Option<usize> {
        self.trace.candidates.iter().position(|candidate| Subject::of(candidate) == subject)
    }

    /// Whether a candidate is a true positive, if there is a label that could tell.
    pub fn is_hit(&self, candidate: usize) -> Option<bool> {
        let is_scored =
            self.entry.is_scorable() && self.candidate(candidate).class < self.predictor.pairing().dataset_classes();
        self.trace.verdict(candidate).filter(|_| is_scored)?.is_hit()
    }
}
