//! What the Inspect and Evaluate tabs work with during one frame.

use std::sync::Arc;

use egui::Color32;

use crate::dataset::{ClassIndex, Detection, ImageEntry, ImageIndex};
use crate::report::Settings;
use crate::report::diagnosis::Trace;
use crate::ui::command::Command;
use crate::ui::part::{AppContext, Tab};
use crate::ui::theme;
use crate::workspace::Jobs;
use crate::workspace::analysis::{Analysis, Attention, Exhibit, Query, Results, Source, Subject};

/// Panels change these copies, so whatever is drawn after them follows in the same frame.
pub struct Desk<'a> {
    pub app: &'a AppContext<'a>,
    pub analysis: &'a Analysis,
    pub jobs: &'a Jobs,
    pub settings: Settings,
    pub attention: Attention,
}

/// The image on screen, with what became of its labels and candidates.
pub struct Scene<'a> {
    pub image: ImageIndex,
    pub entry: &'a ImageEntry,
    pub source: &'a Source,
    pub trace: Arc<Trace>,
}

impl<'a> Desk<'a> {
    /// Runs `draw`, and then hands what it changed to the workspace.
    pub fn with(app: &'a AppContext<'a>, draw: impl FnOnce(&mut Self)) {
        let (analysis, jobs) = (&app.workspace.analysis, &app.workspace.jobs);
        let mut desk =
            Self { app, analysis, jobs, settings: analysis.settings.clone(), attention: analysis.attention.clone() };
        draw(&mut desk);
        let Self { settings, attention, .. } = desk;
        if settings != analysis.settings || attention != analysis.attention {
            app.change(|workspace| (workspace.analysis.settings, workspace.analysis.attention) = (settings, attention));
        }
    }

    pub fn change(&self, change: impl FnOnce(&mut Analysis) + 'static) {
        self.app.change(|workspace| change(&mut workspace.analysis));
    }

    /// The main source's scores, once an image has been scored with the classes as they are now.
    pub fn results(&self) -> Option<&'a Arc<Results>> {
        let pairing = self.analysis.main.source()?.pairing();
        self.analysis
            .main
            .results()
            .filter(|results| results.coverage.scored > 0 && results.pairing.names() == pairing.names())
    }

    /// What the scores are compared with, and its name.
    pub fn baseline(&self) -> Option<(&'a str, &'a Arc<Results>)> {
        let classes = self.results()?.pairing.dataset_classes();
        self.analysis
            .baseline()
            .filter(|(_, other)| other.coverage.scored > 0 && other.pairing.dataset_classes() == classes)
    }

    pub fn scene(&self) -> Option<Scene<'a>> {
        self.scene_with(&self.settings)
    }

    pub fn scene_with(&self, settings: &Settings) -> Option<Scene<'a>> {
        let (image, dataset) = (self.app.workspace.current()?, self.app.dataset());
        let trace = self.analysis.trace(dataset, image, settings)?;
        Some(Scene { image, entry: &dataset.images[image], source: self.analysis.main.source()?, trace })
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

    pub fn select(&mut self, subject: Option<Subject>) {
        self.attention.subject = self.app.workspace.current().zip(subject);
    }

    /// Opens an exhibit in the Inspect tab, close enough to see, with one of its boxes explained.
    pub fn explain(&mut self, exhibit: &Exhibit, subject: Option<Subject>) {
        let image = exhibit.image;
        self.attention.subject = subject.map(|subject| (image, subject));
        self.app.send(Command::OpenTab(Tab::Inspect));
        self.app.send(
            exhibit.frame(self.app.dataset()).map_or(Command::GoTo(image), |frame| Command::Reveal(image, frame)),
        );
    }

    pub fn open_gallery(&mut self, query: Query) {
        self.attention.query = Some(query);
        self.app.send(Command::OpenTab(Tab::Evaluate));
    }

    pub fn class_color(&self, class: ClassIndex) -> Color32 {
        theme::class_color(&self.app.dataset().classes, class)
    }
}

impl Scene<'_> {
    pub fn name(&self, class: ClassIndex) -> &str {
        self.source.pairing().names().get(class).map_or("?", String::as_str)
    }

    /// A candidate's class and its score after NMS: "dog 0.87".
    pub fn caption(&self, candidate: usize) -> String {
        format!(
            "{} {}",
            self.name(self.trace.candidates[candidate].class),
            score_text(self.trace.outcome.fates[candidate].score)
        )
    }

    pub fn candidate(&self, candidate: usize) -> &Detection {
        &self.trace.candidates[candidate]
    }

    pub fn find(&self, subject: Subject) -> Option<usize> {
        self.trace.candidates.iter().position(|candidate| Subject::of(candidate) == subject)
    }

    /// The candidates that are kept with a score of at least `confidence`, best first.
    pub fn shown(&self, confidence: f64) -> &[usize] {
        let outcome = &self.trace.outcome;
        &outcome.kept[..outcome.kept.partition_point(|kept| outcome.fates[*kept].score >= confidence)]
    }

    /// Whether a candidate is a true positive, if there is a label that could tell.
    pub fn is_hit(&self, candidate: usize) -> Option<bool> {
        let is_scored =
            self.entry.is_scorable() && self.candidate(candidate).class < self.source.pairing().dataset_classes();
        self.trace.verdict(candidate).filter(|_| is_scored)?.is_hit()
    }
}

/// Two places, or three for a score that would otherwise look like nothing.
pub fn score_text(score: f64) -> String {
    if score < 0.095 { format!("{score:.3}") } else { format!("{score:.2}") }
}
