//! The dialog that copies the dataset into another format.

use std::path::{Path, PathBuf};

use egui::{ComboBox, Context, TextEdit, Ui};

use super::export_part::ExportPart;
use super::{DIALOG_WIDTH, losses_ui};
use crate::Result;
use crate::dataset::problems::Problem;
use crate::dataset::query::{Filter, Status};
use crate::formats::{ExportOptions, ExportPlan, Format, ShapeChoice};
use crate::support::unused_path;
use crate::ui::widgets::{self, PathPicker, Pick, count, counted, dialog, dialog_buttons, hint, notice, property};
use crate::ui::{AppContext, Icon};
use crate::workspace::saving::SaveState;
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
    part: ExportPart,
    folder: String,
    /// Whether the folder is the user's choice rather than our suggestion.
    is_folder_chosen: bool,
    /// `None` if no unfinished image has anything to export.
    with_unfinished: Option<bool>,
    /// `None` if the dataset has only plain boxes.
    shapes: Option<ShapeChoice>,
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
        let messages = app.messages();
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
                let out = widgets::typed_path(&form.folder);
                let done = format!("Exported {} to {}", counted(plan.image_count(), "image"), out.display());
                let write = move |progress: &_| plan.write(&out, progress).map(|()| done);
                self.running.push(app.jobs().spawn_writing("Exporting", write));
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
        // A copy that rescues unsaved edits should hold them all.
        let is_rescue =
            app.workspace.files().is_some_and(|source| matches!(source.saver.state(), SaveState::Failed(_)));
        let has_unfinished =
            app.dataset().images.iter().any(|image| image.is_unfinished() && !image.objects.is_empty());
        let has_shapes = app.dataset().images.iter().flat_map(|image| &image.objects).any(|one| !one.shape.is_box());
        let mut form = Self {
            format,
            part: ExportPart::new(app, is_rescue),
            folder: String::new(),
            is_folder_chosen: false,
            with_unfinished: has_unfinished.then_some(is_rescue),
            shapes: has_shapes.then_some(ShapeChoice::Keep),
            has_mixed_photos: false,
            planning: None,
            plan: None,
            checked: None,
        };
        form.follow_format(app);
        form
    }

    fn follow_format(&mut self, app: &AppContext) {
        let (dataset, format) = (self.part.of(app), self.format);
        if !self.is_folder_chosen {
            let beside = dataset.root.parent().unwrap_or(&dataset.root);
            self.folder = free_folder(beside, &dataset.root, format).display().to_string();
        }
        let mixed = Filter { status: Some(Status::SeveralClasses), ..Filter::default() };
        self.has_mixed_photos = format.capabilities().has_class_folders
            && !mixed.apply(&dataset, 0..dataset.images.len(), |_| false).is_empty();
        (self.plan, self.checked) = (None, None);
        if let Some(shapes) = self.shapes.as_mut().filter(|shapes| !ShapeChoice::offered_by(format).contains(shapes)) {
            *shapes = ShapeChoice::Keep;
        }
        let options = ExportOptions {
            with_unfinished: self.with_unfinished == Some(true),
            shapes: self.shapes.unwrap_or_default(),
        };
        let plan = move |progress: &_| ExportPlan::with_options(&dataset, format, options, progress);
        self.planning = Some(app.jobs().spawn_unlisted("Planning the export", plan));
    }

    /// Says what keeps the export from starting. Returns whether it can start.
    fn obstacle_ui(&mut self, ui: &mut Ui) -> bool {
        let Some(Ok(plan)) = self.plan.as_ref().filter(|_| !self.folder.trim().is_empty()) else { return false };
        self.checked.take_if(|(folder, _)| *folder != self.folder);
        let (_, outcome) =
            self.checked.get_or_insert_with(|| (self.folder.clone(), plan.check(&widgets::typed_path(&self.folder))));
        outcome.as_ref().inspect_err(|error| notice(ui, Level::Error, error.to_string())).is_ok()
    }

    fn ui(&mut self, ui: &mut Ui, app: &AppContext, picker: &mut PathPicker) {
        let before = (self.format, self.shapes, self.part.clone());
        property(ui, "Format", |ui| {
            let combo = ComboBox::from_id_salt("export format").width(160.0);
            widgets::drop_down(ui, combo, &mut self.format, Format::exportable(), Format::title)
        });
        if let Some(shapes) = &mut self.shapes {
            property(ui, "Shapes", |ui| {
                let combo = ComboBox::from_id_salt("export shapes").width(160.0);
                let choices = ShapeChoice::offered_by(self.format).iter().copied();
                widgets::drop_down(ui, combo, shapes, choices, shape_title)
            });
        }
        self.part.ui(ui, app);
        if (self.format, self.shapes, self.part.clone()) != before {
            self.follow_format(app);
        }
        property(ui, "New folder", |ui| {
            self.is_folder_chosen |=
                ui.add(TextEdit::singleline(&mut self.folder).desired_width(ui.available_width() - 32.0)).changed();
            if widgets::icon_button(ui, Icon::FolderOpen, "Choose a folder").clicked() {
                picker.open(app, "Export to", Pick::Folder);
            }
        });
        let help = "Other tools will take whatever is not labelled in them for background.";
        if let Some(with_unfinished) = &mut self.with_unfinished
            && ui.checkbox(with_unfinished, "Include unfinished images").on_hover_text(help).changed()
        {
            self.follow_format(app);
        }
        ui.add_space(6.0);
        match &self.plan {
            None => drop(hint(ui, "Counting…")),
            Some(Err(error)) => notice(ui, Level::Error, error.to_string()),
            Some(Ok(plan)) => {
                let amount =
                    format!("{} with {}", counted(plan.image_count(), "image"), counted(plan.object_count(), "object"));
                let assurance = if plan.losses().next().is_none() { ". Every label is kept." } else { "" };
                let kind = plan.kind_of_rows().map(|kind| format!(", as {kind}")).unwrap_or_default();
                notice(ui, Level::Info, amount + &kind + assurance);
                losses_ui(ui, plan.losses());
                problems_ui(ui, app, plan);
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

fn shape_title(choice: ShapeChoice) -> &'static str {
    match choice {
        ShapeChoice::Keep => "As they are",
        ShapeChoice::Boxes => "Plain boxes",
        ShapeChoice::Polygons => "Polygons",
        ShapeChoice::Oriented => "Oriented boxes",
    }
}

/// Counts what `lookonce check` would list, and names the first few.
pub(super) fn problems_ui(ui: &mut Ui, app: &AppContext, plan: &ExportPlan) {
    const NAMED: usize = 3;
    // Only the workspace knows what went wrong in reading the label files. Both lists have each kind in one run.
    let known = app.workspace.checks().findings().map_or(&[][..], |findings| &findings.problems);
    let mut kinds: Vec<&[Problem]> = Vec::new();
    for problems in [plan.problems(), known].into_iter().flat_map(|all| all.chunk_by(|a, b| a.kind == b.kind)) {
        if !kinds.iter().any(|listed| listed[0].kind == problems[0].kind) {
            kinds.push(problems);
        }
    }
    if kinds.is_empty() {
        return;
    }
    let counts: Vec<_> =
        kinds.iter().map(|kind| format!("{} ({})", kind[0].kind.title().to_lowercase(), count(kind.len()))).collect();
    notice(ui, Level::Warning, format!("The dataset has problems: {}", counts.join(", ")));
    for problem in kinds.into_iter().flatten().take(NAMED) {
        hint(ui, problem.to_string());
    }
}

/// A folder in `parent` that does not exist, named after the dataset and the format.
fn free_folder(parent: &Path, root: &Path, format: Format) -> PathBuf {
    let name = format!("{}-{format}", root.file_name().unwrap_or("dataset".as_ref()).display());
    unused_path(parent, &name, "")
}
