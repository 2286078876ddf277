//! What the Inspect and Evaluate tabs share: choosing a model, its thresholds, and its scores.

pub mod class_thresholds;
pub mod model;
pub mod scores;
pub mod thresholds;
pub mod tuning;

use std::sync::Arc;

use egui::{Color32, Ui};

use super::{AppContext, Command, Tab, theme, widgets};
use crate::dataset::ClassIndex;
use crate::detect::nms::NmsSettings;
use crate::eval::intervals::{FEWEST_IMAGES, Interval};
use crate::report::comparison::Comparison;
use crate::report::{Settings, interval_text};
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

    /// The finding on a slow topic, if it is of these very results. It waits while a drag or a model keeps changing them.
    pub fn settled(&self, ui: &Ui, topic: Topic, results: &Arc<Results>) -> Option<&'a Finding> {
        let slots = [&self.analysis.main, &self.analysis.compared];
        let is_detecting = slots.iter().filter_map(|slot| slot.predictor()).any(|predictor| predictor.is_detecting());
        let waits = is_detecting || ui.input(|input| input.pointer.any_down());
        if waits { self.analysis.study(&topic, results) } else { self.study(topic, results) }.current()
    }

    /// How far the AP of one class, or of all, can be trusted.
    pub fn trust(&self, ui: &Ui, results: &Arc<Results>, class: Option<ClassIndex>) -> Trust {
        let Some(Finding::Intervals(intervals, images)) = self.settled(ui, Topic::Intervals, results) else {
            return Trust::Unknown;
        };
        let images = class.map_or(results.coverage.scored, |class| images.get(class).copied().unwrap_or(0));
        match intervals.get(class) {
            Some(interval) if images >= FEWEST_IMAGES => Trust::Within(interval),
            _ => Trust::TooFew(images),
        }
    }

    /// With the baseline. It has its intervals once those are ready, and may until then trail the results.
    pub fn comparison(&self, ui: &Ui, results: &Arc<Results>) -> Option<&'a Comparison> {
        self.baseline()?;
        let quick = self.study(Topic::Comparison { with_intervals: false }, results).finding;
        let finding = self.settled(ui, Topic::Comparison { with_intervals: true }, results).or(quick)?;
        if let Finding::Comparison(comparison) = finding { Some(comparison) } else { None }
    }

    /// Sets the class's own confidence if it has one, and otherwise the general one.
    pub fn drag_confidence(&self, class: Option<ClassIndex>, confidence: f64) {
        let owner = class.filter(|class| self.settings.class_confidence.contains_key(class));
        self.app.adjust(self.settings, WorkspaceCommand::DragThresholds, |new| new.set_confidence(owner, confidence));
    }

    /// Changes thresholds as one step of this description.
    pub fn apply(&self, description: &'static str, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings.clone();
        change(&mut settings);
        self.app.send(WorkspaceCommand::SetThresholds(description, settings));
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

/// An AP's 95% interval, as far as it is known.
#[derive(Clone, Copy)]
pub enum Trust {
    Unknown,
    /// The labels are in only so many images.
    TooFew(usize),
    Within(Interval),
}

impl Trust {
    pub fn interval(self) -> Option<Interval> {
        if let Self::Within(interval) = self { Some(interval) } else { None }
    }

    /// To go beside the figure.
    pub fn short(self) -> String {
        match self {
            Self::Unknown => "…".to_owned(),
            Self::TooFew(0) => String::new(),
            Self::TooFew(images) => format!("in {}", widgets::counted(images, "image")),
            Self::Within(interval) => interval_text(Some(interval)),
        }
    }

    pub fn sentence(self) -> String {
        match self {
            Self::Unknown => "Its 95% interval is being worked out.".to_owned(),
            Self::TooFew(_) => format!("With labels in fewer than {FEWEST_IMAGES} images, it is mostly chance."),
            Self::Within(_) => format!("95% interval {}, from resampling the images.", self.short()),
        }
    }
}

/// Two places, or three for a score that would otherwise look like nothing.
pub fn score_text(score: f64) -> String {
    if score < 0.095 { format!("{score:.3}") } else { format!("{score:.2}") }
}
