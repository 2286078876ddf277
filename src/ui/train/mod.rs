//! The Train tab: one button and a time budget, and all that happens behind them.

mod anchors;
mod controls;
mod curves;
mod hand_settings;
mod model;
mod picture;
mod question;
mod scatter;

use egui::{Context, Key, ScrollArea, Ui};
use serde_json::{Value, json};

use super::canvas::Canvas;
use super::{Action, AppContext, Command, Icon, Menu, Part, Tab, TabUi, widgets};
use crate::train::{Budget, Settings};
use crate::workspace::WorkspaceCommand;
use crate::workspace::training::Survey;

#[derive(Default)]
pub struct TrainTab {
    view: View,
    survey: Survey,
    picture: picture::Picture,
    scatter: scatter::Scatter,
    hand_settings: hand_settings::HandSettings,
    copier: model::Copier,
    /// The workspace's budget, as it is kept between launches.
    budget: Budget,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum View {
    #[default]
    Progress,
    Anchors,
    Settings,
}

/// Queues a change to the settings of the next run.
fn change_settings(app: &AppContext, change: impl FnOnce(&mut Settings)) {
    let mut settings = app.workspace.training().settings.clone();
    change(&mut settings);
    app.send(WorkspaceCommand::SetTrainingSettings(settings));
}

impl TrainTab {
    /// What goes on to the next dataset.
    pub(super) fn carried_over(self) -> Self {
        Self { view: self.view, copier: self.copier, budget: self.budget, ..Self::default() }
    }

    fn start(&mut self, app: &AppContext) {
        self.view = View::Progress;
        app.send(Command::OpenTab(Tab::Train));
        app.send(WorkspaceCommand::StartTraining);
    }

    fn side_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if app.workspace.training().model().is_some() {
            widgets::footer("trained model").show(ui, |ui| model::footer_ui(ui, app));
        }
        if controls::ui(ui, app, &self.survey) {
            self.start(app);
        }
        let views = [(View::Progress, "Progress"), (View::Anchors, "Anchors"), (View::Settings, "Settings")];
        widgets::segmented(ui, &mut self.view, &views);
        let height = ui.available_height();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match self.view {
            View::Progress => curves::ui(ui, app, &self.survey, height),
            View::Anchors => anchors::ui(ui, app, &self.survey),
            View::Settings => self.hand_settings.ui(ui, app, &self.survey),
        });
    }
}

impl Part for TrainTab {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let training = app.workspace.training();
        let (is_running, keeps) = (training.is_running(), training.keep_training());
        let has_labels = app.workspace.summary().objects > 0;
        let own = [
            Action::new("Train a detector", Self::start)
                .icon(Icon::Play)
                .ctrl(Key::T)
                .enabled(has_labels && !is_running)
                .menu_if(!is_running, Menu::Model),
            Action::new("Stop training", |_, app| app.send(WorkspaceCommand::StopTraining))
                .icon(Icon::Square)
                .enabled(is_running)
                .menu_if(is_running, Menu::Model),
            Action::new("Keep training as I label", move |_, app| app.send(WorkspaceCommand::KeepTraining(!keeps)))
                .checked(keeps)
                .menu(Menu::Model),
        ];
        let copies = model::Copier::actions(app).map(|action| action.lift(|tab: &mut Self| &mut tab.copier));
        own.into_iter().chain(copies.map(|action| action.menu_if(training.model().is_some(), Menu::Model))).collect()
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.budget = app.workspace.training().settings.budget;
        question::ui(ctx, app);
        self.copier.update(ctx, app);
        self.hand_settings.update(ctx, app);
    }

    fn settings(&self) -> Value {
        match self.budget {
            Budget::Seconds(seconds) => json!({ "seconds": seconds }),
            Budget::Steps(_) => Value::Null,
        }
    }

    fn restore(&mut self, settings: Value, app: &AppContext) {
        if let Some(seconds) = settings["seconds"].as_f64().filter(|seconds| controls::SECONDS.contains(seconds)) {
            change_settings(app, |settings| settings.budget = Budget::Seconds(seconds));
        }
    }
}

impl TabUi for TrainTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        self.survey.follow(app.workspace);
        widgets::side_panel("train", 350.0).min_size(330.0).show(ui, |ui| self.side_ui(ui, app));
        match self.survey.census().zip(self.survey.fit()).filter(|_| self.view == View::Anchors) {
            Some((census, fit)) => drop(widgets::central_panel().show(ui, |ui| self.scatter.ui(ui, app, census, fit))),
            None => self.picture.ui(ui, app, canvas),
        }
    }
}
