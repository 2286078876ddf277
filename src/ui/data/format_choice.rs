//! The dialog that reads the folder in another of its formats, or goes on labelling in a new one.

use egui::{Context, Grid, RadioButton, Ui};

use super::export::problems_ui;
use super::{DIALOG_WIDTH, DataRequest, losses_ui};
use crate::Result;
use crate::dataset::{Dataset, Edit};
use crate::formats::{ExportPlan, Format, OpenOptions, Refusal, formats_in_place, switch_format};
use crate::ui::widgets::{button_row, dialog, hint, meter, notice, primary_button, section};
use crate::ui::{AppContext, theme};
use crate::workspace::saving::SaveState;
use crate::workspace::{DatasetFiles, Job, Level};

type Offers = Vec<(Format, Result<ExportPlan>)>;

#[derive(Default)]
pub struct FormatChoice {
    /// The edit that the present format cannot hold. The new one starts with it made.
    wanted: Option<(Refusal, Edit)>,
    planning: Option<Job<Offers>>,
    offers: Option<Offers>,
    chosen: Option<Format>,
    writing: Option<Job<()>>,
}

impl FormatChoice {
    pub fn for_edit(refusal: Refusal, edit: Edit) -> Self {
        Self { wanted: Some((refusal, edit)), ..Self::default() }
    }

    fn dataset(&self, app: &AppContext) -> Dataset {
        let mut dataset = app.dataset().clone();
        if let Some((_, edit)) = &self.wanted {
            edit.clone().apply(&mut dataset);
        }
        dataset
    }

    /// Returns whether the dialog stays open.
    pub fn ui(
        &mut self,
        ctx: &Context,
        app: &AppContext,
        opened: &DatasetFiles,
        request: &mut Option<DataRequest>,
    ) -> bool {
        let reopen_as = |format| {
            Some(DataRequest::Reopen(app.dataset().root.clone(), OpenOptions { format, ..opened.options.clone() }))
        };
        if let Some(outcome) = Job::take_finished(&mut self.writing) {
            if app.messages().or_report(outcome).is_some() {
                *request = reopen_as(None);
            }
            return false;
        }
        self.poll_offers(app, opened.format);
        let title = if self.wanted.is_some() { "Go on in another format?" } else { "Label format" };
        let is_open = dialog(ctx, title, DIALOG_WIDTH, |ui| {
            if let Some(job) = &self.writing {
                hint(ui, "Writing the labels…");
                let fraction = job.progress().fraction().unwrap_or(0.0);
                meter(ui, ui.available_width(), fraction as f32, theme::colors(ui).accent);
                return;
            }
            match &self.wanted {
                Some((refusal, _)) => notice(ui, Level::Warning, &refusal.reason),
                None => drop(ui.label(format!("The labels are in {}.", opened.format.title()))),
            }
            if self.wanted.is_none() && !opened.alternatives.is_empty() {
                let buttons = |ui: &mut Ui| {
                    for &other in &opened.alternatives {
                        if ui.button(format!("Open the {} labels", other.title())).clicked() {
                            *request = reopen_as(Some(other));
                            ui.close();
                        }
                    }
                };
                section(ui, "Also in this folder", |ui| ui.horizontal_wrapped(buttons));
            }
            section(ui, "Go on in", |ui| self.offers_ui(ui, app));
            button_row(ui, |ui| self.buttons_ui(ui, app, opened));
        });
        is_open || self.writing.is_some()
    }

    fn poll_offers(&mut self, app: &AppContext, own: Format) {
        if self.offers.is_none() && self.planning.is_none() {
            let dataset = self.dataset(app);
            self.planning =
                Some(app.jobs().spawn_unlisted("Comparing formats", move |_| Ok(formats_in_place(&dataset))));
        }
        if let Some(outcome) = Job::take_finished(&mut self.planning) {
            let mut offers = app.messages().or_report(outcome).unwrap_or_default();
            offers.retain(|(format, _)| *format != own);
            let usable = offers.iter().filter_map(|(format, plan)| Some((*format, plan.as_ref().ok()?)));
            self.chosen = usable.min_by_key(|(_, plan)| plan.lost_labels().count()).map(|(format, _)| format);
            self.offers = Some(offers);
        }
    }

    fn offers_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let Some(offers) = &self.offers else { return drop(hint(ui, "Comparing…")) };
        Grid::new("formats").num_columns(2).min_col_width(140.0).show(ui, |ui| {
            for (format, plan) in offers {
                let button = RadioButton::new(self.chosen == Some(*format), format.title());
                if ui.add_enabled(plan.is_ok(), button).clicked() {
                    self.chosen = Some(*format);
                }
                match plan {
                    Ok(plan) if plan.lost_labels().next().is_none() => hint(ui, "holds everything"),
                    Ok(_) => hint(ui, "loses something"),
                    Err(error) => hint(ui, "cannot be written here").on_hover_text(error.to_string()),
                };
                ui.end_row();
            }
        });
        ui.add_space(4.0);
        if let Some((_, Ok(plan))) = offers.iter().find(|(format, _)| self.chosen == Some(*format)) {
            losses_ui(ui, plan.lost_labels());
            problems_ui(ui, app, plan);
        }
        hint(
            ui,
            "New label files are written in the dataset's folder. The images and the old label files stay as they are.",
        );
    }

    fn buttons_ui(&mut self, ui: &mut Ui, app: &AppContext, opened: &DatasetFiles) {
        let chosen = self.chosen.filter(|_| opened.saver.state() == SaveState::Saved);
        let deed = self.chosen.map_or("Go on".to_owned(), |format| format!("Go on in {}", format.title()));
        if ui.add_enabled_ui(chosen.is_some(), |ui| primary_button(ui, deed)).inner.clicked()
            && let Some(new) = chosen
        {
            let (dataset, old) = (self.dataset(app), opened.format);
            let write = move |progress: &_| switch_format(&dataset, old, new, progress);
            self.writing = Some(app.jobs().spawn_writing("Writing labels", write));
        }
        if ui.button("Cancel").clicked() {
            ui.close();
        }
    }
}
