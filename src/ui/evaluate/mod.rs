//! The Evaluate tab: the whole dataset's scores, where every figure leads to its boxes.

mod classes;
mod confusion;
mod curves;
mod errors;
mod gallery;
mod sidebar;

use std::path::PathBuf;

use egui::{Context, Panel, Ui};

use super::canvas::Canvas;
use super::scoring::{Scoring, model, scores, tuning};
use super::widgets::{PathPicker, Pick};
use super::{Action, ActionId, AppContext, Icon, Menu, Part, Surround, TabUi, widgets};
use crate::workspace::analysis::Query;
use crate::workspace::{Job, Pool, WorkspaceCommand};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Page {
    #[default]
    Curves,
    Classes,
    Confusion,
    Thresholds,
    Errors,
    Labels,
}

const PAGES: [(Page, &str); 6] = [
    (Page::Curves, "Curves"),
    (Page::Classes, "Classes"),
    (Page::Confusion, "Confusion"),
    (Page::Thresholds, "Thresholds"),
    (Page::Errors, "Errors"),
    (Page::Labels, "Suspect labels"),
];

#[derive(Default)]
pub struct EvaluateTab {
    page: Page,
    confusion: confusion::ConfusionPage,
    order: classes::Order,
    report_picker: PathPicker,
    report: Option<Job<PathBuf>>,
}

impl Part for EvaluateTab {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let can_report = app.analysis().main.results().is_some_and(|results| results.coverage.scored > 0);
        let pick = |tab: &mut Self, app: &AppContext| tab.report_picker.open(app, "Save the report in", Pick::Folder);
        vec![Action::of(ActionId::SaveReport, pick).icon(Icon::FileChartLine).menu(Menu::Model).enabled(can_report)]
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        let main = &app.analysis().main;
        if let Some(folder) = self.report_picker.poll(ctx, app)
            && let Some((predictor, results)) = main.predictor().zip(main.results())
        {
            let (name, results) = (predictor.name.clone(), results.clone());
            let write = move |progress: &_| Pool::Study.run(|| results.write_report(&name, &folder, progress));
            self.report = Some(app.jobs().spawn_writing("Writing the report", write));
        }
        if let Some(page) = app.finished(&mut self.report) {
            app.messages().note(format!("Saved {}. It needs no other file.", page.display()));
        }
    }
}

impl TabUi for EvaluateTab {
    fn surround(&self) -> Surround {
        Surround::Bars
    }

    fn ui(&mut self, ui: &mut Ui, app: &AppContext, _canvas: &mut Canvas) {
        let scoring = &Scoring::new(app);
        if scoring.analysis.main.predictor().is_none() {
            return drop(widgets::central_panel().show(ui, |ui| model::empty_ui(ui, scoring)));
        }
        let sidebar =
            Panel::left("evaluate").frame(widgets::panel_frame()).default_size(290.0).size_range(270.0..=480.0);
        sidebar.show(ui, |ui| sidebar::ui(ui, scoring));
        let Some(results) = scoring.results() else {
            return drop(widgets::central_panel().show(ui, |ui| scores::missing_ui(ui, scoring)));
        };
        widgets::toolbar(ui, "pages", |ui| self.toolbar_ui(ui, scoring));
        if let Some(query) = scoring.attention.query.clone() {
            widgets::side_panel("gallery", 400.0).show(ui, |ui| gallery::ui(ui, scoring, results, &query, true));
        }
        app.hint("Click any figure to see its boxes · right-click a plot to save it as a picture");
        widgets::central_panel().show(ui, |ui| match self.page {
            Page::Curves => curves::ui(ui, scoring, results),
            Page::Classes => classes::table_ui(ui, scoring, results, &mut self.order),
            Page::Confusion => self.confusion.ui(ui, scoring, results),
            Page::Thresholds => thresholds_ui(ui, scoring),
            Page::Errors => errors::ui(ui, scoring, results),
            Page::Labels => gallery::ui(ui, scoring, results, &Query::Suspects, false),
        });
    }
}

impl EvaluateTab {
    fn toolbar_ui(&mut self, ui: &mut Ui, scoring: &Scoring) {
        if widgets::segmented(ui, &mut self.page, &PAGES) {
            scoring.app.send(WorkspaceCommand::ShowGallery(None));
        }
        widgets::from_right(ui, |ui| {
            for (icon, text, action) in [
                (Icon::FileChartLine, "Report…", ActionId::SaveReport),
                (Icon::GitCompareArrows, "Compare…", ActionId::Compare),
            ] {
                scoring.app.on_click(ui.button(widgets::icon_text(icon, text)).on_hover_text(action.label()), action);
            }
        });
    }
}

fn thresholds_ui(ui: &mut Ui, scoring: &Scoring) {
    tuning::with_sweep(ui, scoring, |ui, scoring, results, sweep| {
        ui.horizontal_wrapped(|ui| {
            tuning::every_class_ui(ui, scoring, results, sweep);
            for query in [Query::LostToNms, Query::Duplicates] {
                ui.add_space(8.0);
                if ui.link(query.title(&[])).clicked() {
                    scoring.open_gallery(query);
                }
            }
        });
        widgets::hint(ui, results.settings.rules.describe());
        curves::side_by_side(ui, 66.0, |ui, index, size| match index {
            0 => widgets::section(ui, "AP against the NMS threshold", |ui| {
                tuning::average_precision_ui(ui, scoring, sweep, size)
            }),
            _ => widgets::section(ui, "F1 over both thresholds: brighter is better", |ui| {
                tuning::f1_ui(ui, scoring, sweep, size)
            }),
        });
    });
}
