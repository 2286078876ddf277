//! Saving and exporting, as the user sees them.

mod export;
mod format_choice;
mod trouble;

use std::path::{Path, PathBuf};

use egui::{Context, Ui};

use super::part::AppContext;
use super::widgets::{count, counted, dialog, dialog_buttons, notice};
use crate::dataset::Edit;
use crate::formats::{Format, OpenOptions, Refusal};
use crate::workspace::Level;
use crate::workspace::saving::Saver;
use export::Export;
use format_choice::FormatChoice;
use trouble::Trouble;

const DIALOG_WIDTH: f32 = 460.0;

/// How the dataset in the window was opened.
#[derive(Clone, Copy)]
pub struct DataContext<'a> {
    pub saver: &'a Saver,
    /// The path that the user gave.
    pub source: &'a Path,
    pub options: &'a OpenOptions,
    pub format: Format,
    pub alternatives: &'a [Format],
}

impl DataContext<'_> {
    fn reopen(&self) -> DataRequest {
        DataRequest::Reopen(self.source.to_owned(), OpenOptions { format: Some(self.format), ..self.options.clone() })
    }
}

/// What the dialogs need the app to do, without asking again.
#[derive(Clone, Debug, PartialEq)]
pub enum DataRequest {
    Reopen(PathBuf, OpenOptions),
    Quit,
}

/// The dialogs about a dataset's files. Those about trouble with saving open by themselves.
#[derive(Default)]
pub struct DataDialogs {
    export: Export,
    format_choice: Option<FormatChoice>,
    trouble: Trouble,
    refusal: Option<(Refusal, Edit)>,
    is_asking_to_restore: bool,
}

impl DataDialogs {
    pub fn open_export(&mut self) {
        self.export.open();
    }

    pub fn open_format_choice(&mut self) {
        self.format_choice = Some(FormatChoice::default());
    }

    pub fn open_restore(&mut self) {
        self.is_asking_to_restore = true;
    }

    /// Shows again why the edits are not being saved.
    pub fn open_trouble(&mut self) {
        self.trouble.show_again();
    }

    /// Says why an edit was not made, and offers to make it in another format if that would help.
    pub fn refused(&mut self, refusal: Refusal, edit: Edit) {
        self.refusal = Some((refusal, edit));
    }

    /// Asks what to do about edits that could not be saved, before quitting.
    pub fn confirm_quit(&mut self) {
        self.confirm_leaving(DataRequest::Quit);
    }

    /// Asks what to do about edits that could not be saved. `request` comes back if the user wants to go on.
    pub fn confirm_leaving(&mut self, request: DataRequest) {
        self.trouble.ask_before(request);
    }

    pub fn ui(&mut self, ctx: &Context, app: &AppContext, data: DataContext) -> Option<DataRequest> {
        match self.refusal.take() {
            Some((refusal, edit)) if refusal.needs_other_format => {
                self.format_choice = Some(FormatChoice::for_edit(refusal, edit))
            }
            Some((refusal, _)) => app.workspace.messages.warn(refusal),
            None => {}
        }
        self.export.ui(ctx, app, data.format);
        let mut request = self.restore_ui(ctx, app, data);
        if let Some(choice) = &mut self.format_choice
            && !choice.ui(ctx, app, data, &mut request)
        {
            self.format_choice = None;
        }
        if self.export.is_open() {
            request
        } else {
            request.or_else(|| self.trouble.ui(ctx, app, data, &mut self.export))
        }
    }

    fn restore_ui(&mut self, ctx: &Context, app: &AppContext, data: DataContext) -> Option<DataRequest> {
        self.is_asking_to_restore = self.is_asking_to_restore
            && dialog(ctx, "Restore original labels", DIALOG_WIDTH, |ui| {
                ui.label("Every label file goes back to how it was before lookonce first changed it. The present versions are kept in .lookonce/set-aside.");
                if dialog_buttons(ui, "Restore", true) {
                    data.saver.restore_originals();
                }
            });
        let restored = app.workspace.messages.or_report(data.saver.take_restored()?)?;
        app.workspace.messages.info(format!("Restored {}", counted(restored, "label file")));
        Some(data.reopen())
    }
}

fn losses_ui(ui: &mut Ui, losses: impl Iterator<Item = (&'static str, usize)>) {
    losses.for_each(|(what, times)| notice(ui, Level::Warning, format!("{what}: {}", count(times))));
}
