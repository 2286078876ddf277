//! Saving and exporting, as the user sees them.

mod export;
mod export_part;
mod format_choice;
mod restore;
mod trouble;

use std::path::PathBuf;

use egui::{Context, Ui};

use super::AppContext;
use super::widgets::{count, counted, dialog, dialog_buttons, notice};
use crate::dataset::Edit;
use crate::formats::{OpenOptions, Refusal};
use crate::workspace::{DatasetFiles, Level};
use export::Export;
use format_choice::FormatChoice;
use trouble::Trouble;

const DIALOG_WIDTH: f32 = 460.0;

fn reopen(files: &DatasetFiles) -> DataRequest {
    DataRequest::Reopen(files.path.clone(), files.same_options())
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
    is_asking_to_restore: bool,
}

impl DataDialogs {
    pub fn open_export(&mut self) {
        self.export.open();
    }

    pub fn open_format_choice(&mut self) {
        self.format_choice = Some(FormatChoice::default());
    }

    pub fn open_restore(&mut self, app: &AppContext) {
        if let Some(files) = app.workspace.files() {
            files.saver.count_edits();
        }
        self.is_asking_to_restore = true;
    }

    /// Forgets what the user said of the last dataset's trouble.
    pub fn start_afresh(&mut self) {
        self.trouble = std::mem::take(&mut self.trouble).carried_over();
    }

    /// Shows again why the edits are not being saved.
    pub fn open_trouble(&mut self) {
        self.trouble.show_again();
    }

    /// Says why an edit was not made, and offers to make it in another format.
    pub fn refused(&mut self, refusal: Refusal, edit: Edit) {
        self.format_choice = Some(FormatChoice::for_edit(refusal, edit));
    }

    /// Asks what to do about edits that could not be saved, before quitting.
    pub fn confirm_quit(&mut self) {
        self.confirm_leaving(DataRequest::Quit);
    }

    /// Asks what to do about edits that could not be saved. `request` comes back if the user wants to go on.
    pub fn confirm_leaving(&mut self, request: DataRequest) {
        self.trouble.ask_before(request);
    }

    pub fn ui(&mut self, ctx: &Context, app: &AppContext, opened: &DatasetFiles) -> Option<DataRequest> {
        self.export.ui(ctx, app, opened.format);
        let mut request = self.restore_ui(ctx, app, opened);
        if let Some(choice) = &mut self.format_choice
            && !choice.ui(ctx, app, opened, &mut request)
        {
            self.format_choice = None;
        }
        if self.export.is_open() { request } else { request.or_else(|| self.trouble.ui(ctx, opened, &mut self.export)) }
    }

    fn restore_ui(&mut self, ctx: &Context, app: &AppContext, opened: &DatasetFiles) -> Option<DataRequest> {
        self.is_asking_to_restore = self.is_asking_to_restore
            && dialog(ctx, "Restore original labels", DIALOG_WIDTH, |ui| {
                let edits = opened.saver.edits_so_far();
                restore::consequences_ui(ui, edits.as_ref());
                if dialog_buttons(ui, "Restore", edits.is_some_and(|edits| edits.files + edits.removed > 0)) {
                    opened.saver.restore_originals();
                }
            });
        let restored = app.messages().or_report(opened.saver.take_restored()?)?;
        app.messages().info(format!("Restored {}", counted(restored, "label file")));
        Some(reopen(opened))
    }
}

fn losses_ui(ui: &mut Ui, losses: impl Iterator<Item = (&'static str, usize)>) {
    for (what, times) in losses {
        notice(ui, Level::Warning, format!("{what}: {}", count(times)));
    }
}
