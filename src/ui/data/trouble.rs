//! The dialogs for a failed save, a second window, and files that another program has changed.

use std::path::PathBuf;

use egui::{Context, Ui};

use super::export::Export;
use super::{DIALOG_WIDTH, DataRequest};
use crate::formats::Version;
use crate::ui::widgets::{button_row, count, counted, dialog, hint, notice, primary_button};
use crate::workspace::saving::{Recovery, SaveState};
use crate::workspace::{DatasetFiles, Level};

const MOST_FILES_NAMED: usize = 5;

#[derive(Default)]
pub struct Trouble {
    /// Whether the user has closed the dialog about the present failure, conflict or lock.
    is_dismissed: bool,
    /// The changed files that the user chose not to load.
    ignored: Vec<PathBuf>,
    /// What the user wants to do although edits are not saved.
    leaving: Option<DataRequest>,
    /// Opens the dataset again as soon as the saver has done what the user chose.
    reopens_when_saved: bool,
    had_focus: Option<bool>,
}

impl Trouble {
    pub fn carried_over(self) -> Self {
        Self { leaving: self.leaving, ..Self::default() }
    }

    pub fn show_again(&mut self) {
        self.is_dismissed = false;
    }

    pub fn ask_before(&mut self, request: DataRequest) {
        self.leaving = Some(request);
    }

    pub fn ui(&mut self, ctx: &Context, opened: &DatasetFiles, export: &mut Export) -> Option<DataRequest> {
        // Coming back to the window is when another program is likeliest to have been at work.
        let has_focus = ctx.input(|input| input.focused);
        if self.had_focus.replace(has_focus) == Some(false) && has_focus {
            opened.saver.look_for_changes();
        }
        match opened.saver.state() {
            SaveState::Saving => None,
            SaveState::Saved if std::mem::take(&mut self.reopens_when_saved) => Some(super::reopen(opened)),
            SaveState::Saved => {
                self.is_dismissed = false;
                self.leaving.take().or_else(|| self.changed_elsewhere_ui(ctx, opened))
            }
            SaveState::Conflict(files) => {
                self.conflict_ui(ctx, opened, &files);
                None
            }
            SaveState::Failed(error) => self.unsaved_ui(ctx, "Your edits are not saved", export, |ui| {
                notice(ui, Level::Error, error.to_string());
                hint(
                    ui,
                    "They are kept in this window, and saving is tried again every few seconds. You can also export them to another place.",
                );
                ("Try again", || opened.saver.save_now())
            }),
            SaveState::Outside(folders) => self.unsaved_ui(ctx, "Save outside this dataset?", export, |ui| {
                ui.label("Through a link or a listed path, your edit would change label files in:");
                files_ui(ui, &folders);
                hint(ui, "Another dataset may use them too. Nothing has been written there; to leave it so, undo the edit.");
                ("Save there", || opened.saver.allow(folders.clone()))
            }),
            SaveState::Interrupted(files) => self.leaving.take().or_else(|| {
                self.interrupted_ui(ctx, opened, files);
                None
            }),
            SaveState::Locked => self.leaving.take().or_else(|| self.lock_ui(ctx, opened)),
        }
    }

    /// `explain` says why the edits are not saved, and gives the button that would save them.
    fn unsaved_ui<Remedy: FnOnce()>(
        &mut self,
        ctx: &Context,
        title: &str,
        export: &mut Export,
        explain: impl FnOnce(&mut Ui) -> (&'static str, Remedy),
    ) -> Option<DataRequest> {
        if self.is_dismissed && self.leaving.is_none() {
            return None;
        }
        let mut request = None;
        let is_open = dialog(ctx, title, DIALOG_WIDTH, |ui| {
            let (deed, remedy) = explain(ui);
            button_row(ui, |ui| {
                if primary_button(ui, deed).clicked() {
                    remedy();
                }
                if ui.button("Export a copy…").clicked() {
                    export.open();
                }
                if ui.button("Keep working").clicked() {
                    ui.close();
                }
                let Some(leaving) = &self.leaving else { return };
                let deed = if *leaving == DataRequest::Quit { "Quit anyway" } else { "Leave anyway" };
                if ui.add_enabled(!export.is_running(), egui::Button::new(deed)).clicked() {
                    request = self.leaving.take();
                }
            });
        });
        if !is_open {
            (self.is_dismissed, self.leaving) = (true, None);
        }
        request
    }

    /// It can be closed to look at the labels, but nothing can be edited until the user has chosen.
    fn conflict_ui(&mut self, ctx: &Context, opened: &DatasetFiles, files: &[PathBuf]) {
        if self.is_dismissed && self.leaving.is_none() {
            return;
        }
        let is_open = dialog(ctx, "Changed here and in another program", DIALOG_WIDTH, |ui| {
            files_ui(ui, files);
            hint(ui, "Choose the version to go on with. The other is kept in .lookonce/set-aside.");
            button_row(ui, |ui| {
                if primary_button(ui, "Keep mine").clicked() {
                    opened.saver.settle(Version::Mine);
                }
                if ui.button("Load theirs").clicked() {
                    opened.saver.settle(Version::Theirs);
                    self.reopens_when_saved = self.leaving.is_none();
                }
            });
        });
        if !is_open {
            (self.is_dismissed, self.leaving) = (true, None);
        }
    }

    fn interrupted_ui(&mut self, ctx: &Context, opened: &DatasetFiles, files: usize) {
        self.is_dismissed = self.is_dismissed
            || !dialog(ctx, "A save was interrupted", DIALOG_WIDTH, |ui| {
                ui.label(format!("Its edits did not reach {}.", counted(files, "file")));
                hint(
                    ui,
                    "If you have restored the labels from a backup since, discard it: finishing would make those edits again.",
                );
                button_row(ui, |ui| {
                    for (deed, recovery) in [("Finish the save", Recovery::Finish), ("Discard it", Recovery::Discard)] {
                        if ui.button(deed).clicked() {
                            opened.saver.recover(recovery);
                            self.reopens_when_saved = true;
                        }
                    }
                });
            });
    }

    fn changed_elsewhere_ui(&mut self, ctx: &Context, opened: &DatasetFiles) -> Option<DataRequest> {
        let files = opened.saver.changed_elsewhere();
        if files.is_empty() || files == self.ignored {
            return None;
        }
        let (is_open, request) =
            offer_to_reopen(ctx, opened, "Changed by another program", ["Load the changes", "Not now"], |ui| {
                files_ui(ui, &files);
                hint(ui, "Your own edits are saved.");
            });
        if !is_open {
            self.ignored = files;
        }
        request
    }

    fn lock_ui(&mut self, ctx: &Context, opened: &DatasetFiles) -> Option<DataRequest> {
        if self.is_dismissed {
            return None;
        }
        let text = "Only one window edits a dataset at a time. Close the other one and try again, or look at the \
            dataset here without editing it.";
        let (is_open, request) =
            offer_to_reopen(ctx, opened, "Open in another window", ["Try again", "Only look"], |ui| {
                drop(ui.label(text))
            });
        self.is_dismissed = !is_open;
        request
    }
}

/// Returns whether the dialog stays open, and the request if the user accepts.
fn offer_to_reopen(
    ctx: &Context,
    opened: &DatasetFiles,
    title: &str,
    [accept, decline]: [&str; 2],
    content: impl FnOnce(&mut Ui),
) -> (bool, Option<DataRequest>) {
    let mut request = None;
    let is_open = dialog(ctx, title, DIALOG_WIDTH, |ui| {
        content(ui);
        button_row(ui, |ui| {
            request = primary_button(ui, accept).clicked().then(|| super::reopen(opened));
            if ui.button(decline).clicked() || request.is_some() {
                ui.close();
            }
        });
    });
    (is_open, request)
}

fn files_ui(ui: &mut Ui, files: &[PathBuf]) {
    for file in files.iter().take(MOST_FILES_NAMED) {
        notice(ui, Level::Warning, file.display().to_string());
    }
    if files.len() > MOST_FILES_NAMED {
        ui.label(format!("and {} more", count(files.len() - MOST_FILES_NAMED)));
    }
}
