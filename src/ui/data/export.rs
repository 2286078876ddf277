//! The dialog that copies the dataset into another format.

use std::path::{Path, PathBuf};

use egui::{ComboBox, Context, TextEdit, Ui};

use super::{DIALOG_WIDTH, losses_ui};
use crate::Result;
use crate::dataset::query::{Filter, Status};
use crate::formats::{ExportPlan, Format};
use crate::report::unused_path;
use crate::ui::Icon;
use crate::ui::part::AppContext;
use crate::ui::widgets::{
    PathPicker, Pick, counted, dialog, dialog_buttons, hint, icon_button, notice, property, typed_path,
};
use crate::workspace::{Job, Level};

#[derive(Default)]
pub struct Export {
    is_open: bool,
    /// Made when the dialog is first drawn.
    form: Option<Form>,
    picker: PathPicker,
    last_format: Option<Format>,
    /// Each yields what to tell the user.
    running: Vec<Job<String>>,
}

struct Form {
    format: Format,
    folder: String,
    /// Whether the folder is the user's choice rather than our suggestion.
    is_folder_chosen: bool,
    /// Whether some photos have several classes, where the format allows one.
    has_mixed_photos: bool,
    planning: Option<Job<ExportPlan>>,
    plan: Option<Result<ExportPlan>>,
    /// The folder that was last checked against the plan, and the outcome.
    checked: Option<(String, Result<()>)>,
}

impl Export {
    pub fn open(&mut self) {
        (self.is_open, self.form) = (true, None);
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn ui(&mut self, ctx: &Context, app: &AppContext, own_format: Format) {
        let messages = &app.workspace.messages;
        self.running.retain(|job| {
            job.poll().map(|outcome| messages.or_report(outcome).map(|done| messages.note(done))).is_none()
        });
        if !self.is_open {
            self.form = None;
            return;
        }
        let first_choice = if own_format == Format::Coco { Format::Yolo } else { Format::Coco };
        let form = self.form.get_or_insert_with(|| Form::new(self.last_format.unwrap_or(first_choice), app));
        form.plan = Job::take_finished(&mut form.planning).or(form.plan.take());
        self.is_open = dialog(ctx, "Export a copy", DIALOG_WIDTH, |ui| {
            form.ui(ui, app, &mut self.picker);
            let is_ready = form.obstacle_ui(ui);
            if dialog_buttons(ui, "Export", is_ready)
                && let Some(Ok(plan)) = form.plan.take()
            {
                self.last_format = Some(form.format);
                let out = typed_path(&form.folder);
                let done = format!("Exported {} to {}", counted(plan.image_count(), "image"), out.display());
                self.running.push(
                    app.workspace
                        .jobs
                        .spawn_writing("Exporting", move |progress| plan.write(&out, progress).map(|()| done)),
                );
            }
        });
        if let Some(parent) = self.picker.poll(ctx, app) {
            let is_empty = std::fs::read_dir(&parent).map_or(true, |mut entries| entries.next().is_none());
            let folder = if is_empty { parent } else { free_folder(&parent, &app.dataset().root, form.format) };
            (form.folder, form.is_folder_chosen) = (folder.display().to_string(), true);
        }
    }
}

impl Form {
    fn new(format: Format, app: &AppContext) -> Self {
        let mut form = Self {
            format,
            folder: String::new(),
            is_folder_chosen: false,
            has_mixed_photos: false,
            planning: None,
            plan: None,
            checked: None,
        };
        form.follow_format(app);
        form
    }

    fn follow_format(&mut self, app: &AppContext) {
        let (dataset, format) = (app.dataset().clone(), self.format);
        if !self.is_folder_chosen {
            let beside = dataset.root.parent().unwrap_or(&dataset.root);
            self.folder = free_folder(beside, &dataset.root, format).display().to_string();
        }
        let mixed = Filter { status: Some(Status::SeveralClasses), ..Filter::default() };
        self.has_mixed_photos =
            format == Format::FlickrLogos32 && !mixed.apply(&dataset, 0..dataset.images.len(), |_| false).is_empty();
        (self.plan, self.checked) = (None, None);
        self.planning =
            Some(app.workspace.jobs.spawn_unlisted("Planning the export", move |_| ExportPlan::new(&dataset, format)));
    }

    /// Says what keeps the export from starting. Returns whether it can start.
    fn obstacle_ui(&mut self, ui: &mut Ui) -> bool {
        let Some(Ok(plan)) = self.plan.as_ref().filter(|_| !self.folder.trim().is_empty()) else { return false };
        self.checked.take_if(|(folder, _)| *folder != self.folder);
        let (_, outcome) =
            self.checked.get_or_insert_with(|| (self.folder.clone(), plan.check(&typed_path(&self.folder))));
        outcome.as_ref().inspect_err(|error| notice(ui, Level::Error, error.to_string())).is_ok()
    }

    fn ui(&mut self, ui: &mut Ui, app: &AppContext, picker: &mut PathPicker) {
        let before = self.format;
        property(ui, "Format", |ui| {
            ComboBox::from_id_salt("export format").width(160.0).selected_text(self.format.title()).show_ui(ui, |ui| {
                for format in Format::WRITABLE {
                    ui.selectable_value(&mut self.format, format, format.title());
                }
            })
        });
        if self.format != before {
            self.follow_format(app);
        }
        property(ui, "New folder", |ui| {
            self.is_folder_chosen |=
                ui.add(TextEdit::singleline(&mut self.folder).desired_width(ui.available_width() - 32.0)).changed();
            if icon_button(ui, Icon::FolderOpen, "Choose a folder").clicked() {
                picker.open(app, "Export to", Pick::Folder);
            }
        });
        ui.add_space(6.0);
        match &self.plan {
            None => drop(hint(ui, "Counting…")),
            Some(Err(error)) => notice(ui, Level::Error, error.to_string()),
            Some(Ok(plan)) => {
                let amount =
                    format!("{} with {}", counted(plan.image_count(), "image"), counted(plan.object_count(), "object"));
                notice(
                    ui,
                    Level::Info,
                    if plan.losses().next().is_none() { amount + ". Every label is kept." } else { amount },
                );
                losses_ui(ui, plan.losses());
                if self.has_mixed_photos {
                    hint(ui, "To see those photos, filter the image list by “Several classes”.");
                }
                if plan.lacks_splits() {
                    hint(ui, "To hold images out for validation, first use Edit → Split → Assign splits…");
                }
            }
        }
    }
}

/// A folder in `parent` that does not exist, named after the dataset and the format.
fn free_folder(parent: &Path, root: &Path, format: Format) -> PathBuf {
    let name = format!("{}-{format}", root.file_name().unwrap_or("dataset".as_ref()).display());
    unused_path(parent, &name, "")
}
