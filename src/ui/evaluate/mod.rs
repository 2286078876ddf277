//! The Evaluate tab: the whole dataset's scores, where every figure leads to its boxes.

mod classes;
mod comparison;
mod confusion;
mod curves;
mod errors;
mod gallery;
mod sidebar;
mod slices;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Panel, Ui};

use super::canvas::Canvas;
use super::scoring::{Scoring, class_thresholds, model, scores, tuning};
use super::widgets::{PathPicker, Pick};
use super::{Action, ActionId, AppContext, Icon, Menu, Part, Surround, TabUi, widgets};
use crate::workspace::analysis::{Query, Results};
use crate::workspace::{Job, Pool, WorkspaceCommand};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Page {
    #[default]
    Curves,
    Classes,
    Confusion,
    Thresholds,
    Errors,
    Slices,
    Labels,
}

const PAGES: [(Page, &str); 7] = [
    (Page::Curves, "Curves"),
    (Page::Classes, "Classes"),
    (Page::Confusion, "Confusion"),
    (Page::Thresholds, "Thresholds"),
    (Page::Errors, "Errors"),
    (Page::Slices, "Slices"),
    (Page::Labels, "Suspect labels"),
];

#[derive(Default)]
pub struct EvaluateTab {
    page: Page,
    confusion: confusion::ConfusionPage,
    order: classes::Order,
    shows_each_class: bool,
    report_picker: PathPicker,
    /// Where a report is wanted, until the scores are ready for it.
    report_folder: Option<PathBuf>,
    report: Option<Job<PathBuf>>,
}

impl Part for EvaluateTab {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let can_report = app.analysis().main.results().is_some_and(|results| results.coverage.scored > 0);
        let pick = |tab: &mut Self, app: &AppContext| tab.report_picker.open(app, "Save the report in", Pick::Folder);
        vec![Action::of(ActionId::SaveReport, pick).icon(Icon::FileChartLine).menu(Menu::Model).enabled(can_report)]
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.report_folder = self.report_picker.poll(ctx, app).or(self.report_folder.take());
        if let Some(reporter) = self.report_folder.as_ref().and_then(|_| app.analysis().reporter())
            && let Some(folder) = self.report_folder.take()
        {
            let write = move |progress: &_| Pool::Study.run(|| reporter.write(&folder, progress));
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
            Page::Thresholds => self.thresholds_ui(ui, scoring, results),
            Page::Slices => slices::ui(ui, scoring, results),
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
        let is_narrow = ui.available_width() < 220.0;
        widgets::from_right(ui, |ui| {
            let buttons = [
                (Icon::FileChartLine, "Report…", ActionId::SaveReport),
                (Icon::GitCompareArrows, "Compare…", ActionId::Compare),
            ];
            for (icon, text, action) in buttons.into_iter().filter(|(.., action)| action.is_possible()) {
                let button = match is_narrow {
                    true => widgets::icon_button(ui, icon, text),
                    false => ui.button(widgets::icon_text(icon, text)).on_hover_text(action.label()),
                };
                scoring.app.on_click(button, action);
            }
        });
    }

    fn thresholds_ui(&mut self, ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
        ui.horizontal_wrapped(|ui| {
            widgets::segmented(ui, &mut self.shows_each_class, &[(false, "NMS"), (true, "Each class")]);
            for query in [Query::LostToNms, Query::Duplicates].into_iter().filter(|_| !self.shows_each_class) {
                ui.add_space(8.0);
                if ui.link(query.title(&[], None)).clicked() {
                    scoring.open_gallery(query);
                }
            }
        });
        if self.shows_each_class {
            return class_thresholds::ui(ui, scoring, results);
        }
        tuning::with_sweep(ui, scoring, |ui, results, tuning| {
            tuning.advice_ui(ui, results);
            let of = scoring
                .attention
                .class
                .map(|class| format!(": {}", results.pairing.names()[class]))
                .unwrap_or_default();
            let titles = [format!("AP against the NMS threshold{of}"), format!("F1 over both thresholds{of}")];
            curves::side_by_side(ui, 66.0, |ui, index, size| {
                widgets::section(ui, &titles[index], |ui| match index {
                    0 => tuning.average_precision_ui(ui, size),
                    _ => tuning.f1_ui(ui, size),
                })
            });
        });
    }
}
