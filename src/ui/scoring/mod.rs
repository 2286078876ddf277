//! What the Inspect and Evaluate tabs share: choosing a model, its thresholds, and its scores.

pub mod model;
pub mod scores;
pub mod thresholds;
pub mod tuning;

use std::sync::Arc;

use egui::Color32;

use super::{AppContext, Command, Tab, theme};
use crate::dataset::ClassIndex;
use crate::detect::nms::NmsSettings;
use crate::report::Settings;
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{
    Analysis, Attention, Exhibit, Finding, Gallery, Query, Results, Study, Subject, Topic,
};

/// The analysis as their panels read it.
pub struct Scoring<'a> {
    pub app: &'a AppContext<'a>,
    pub analysis: &'a Analysis,
    pub settings: &'a Settings,
    pub attention: &'a Attention,
}

impl<'a> Scoring<'a> {
    pub fn new(app: &'a AppContext<'a>) -> Self {
        let analysis = app.analysis();
        Self { app, analysis, settings: &analysis.settings, attention: &analysis.attention }
    }

    /// The main predictor's scores, once an image has been scored with the classes as they are now.
    pub fn results(&self) -> Option<&'a Arc<Results>> {
        let (pairing, results) = (self.analysis.main.predictor()?.pairing(), self.analysis.main.results()?);
        (results.coverage.scored > 0 && results.pairing.names() == pairing.names()).then_some(results)
    }

    /// What the scores are compared with, and its name.
    pub fn baseline(&self) -> Option<(&'a str, &'a Arc<Results>)> {
        let (classes, (name, other)) = (self.results()?.pairing.dataset_classes(), self.analysis.baseline()?);
        (other.coverage.scored > 0 && other.pairing.dataset_classes() == classes).then_some((name, other))
    }

    /// What is known on a topic so far. Asks for the rest to be worked out.
    pub fn study(&self, topic: Topic, results: &Arc<Results>) -> Study<'a> {
        let study = self.analysis.study(&topic, results);
        if study.is_due {
            self.app.send(WorkspaceCommand::Study(topic, results.clone()));
        }
        study
    }

    pub fn gallery(&self, query: Query, results: &Arc<Results>) -> Option<&'a Gallery> {
        let Finding::Gallery(gallery) = self.study(Topic::Gallery(query), results).finding? else { return None };
        Some(gallery)
    }

    pub fn adjust_nms(&self, controls: impl FnOnce(&mut NmsSettings)) {
        self.app.adjust(&self.settings.nms, WorkspaceCommand::SetNms, controls);
    }

    /// Opens an exhibit in the Inspect tab, close enough to see, with one of its boxes explained.
    pub fn explain(&self, exhibit: &Exhibit, subject: Option<Subject>) {
        self.app.send(WorkspaceCommand::GoTo(exhibit.image));
        self.app.send(WorkspaceCommand::Explain(subject.map(|subject| (exhibit.image, subject))));
        self.app.send(Command::OpenTab(Tab::Inspect));
        if let Some(frame) = exhibit.frame(self.app.dataset()) {
            self.app.send(Command::Reveal(exhibit.image, frame));
        }
    }

    pub fn open_gallery(&self, query: Query) {
        self.app.send(WorkspaceCommand::ShowGallery(Some(query)));
        self.app.send(Command::OpenTab(Tab::Evaluate));
    }

    pub fn class_color(&self, class: ClassIndex) -> Color32 {
        theme::class_color(&self.app.dataset().classes, class)
    }
}

/// Two places, or three for a score that would otherwise look like nothing.
pub fn score_text(score: f64) -> String {
    if score < 0.095 { format!("{score:.3}") } else { format!("{score:.2}") }
}
