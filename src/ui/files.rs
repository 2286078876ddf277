//! Opening datasets, coming back to them, and the state of saving.

use std::path::{Path, PathBuf};

use egui::{Button, Context, Key, RichText, Ui, ViewportCommand};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::adding::Adding;
use super::data::{DataDialogs, DataRequest};
use super::unpacking::Unpacking;
use super::video::VideoOpening;
use super::widgets::{self, PathPicker, Pick};
use super::{Action, ActionId, AppContext, Command, Icon, Menu, Part, Tab, theme};
use crate::detect::model::ModelSource;
use crate::formats::{OpenOptions, archive};
use crate::support::has_extension;
use crate::video;
use crate::workspace::analysis::{LoadRequest, Side};
use crate::workspace::saving::SaveState;
use crate::workspace::{Workspace, WorkspaceCommand};

const MOST_RECENT: usize = 10;

#[derive(Default)]
pub struct Files {
    pub(super) dialogs: DataDialogs,
    picker: PathPicker,
    adding: Adding,
    unpacking: Unpacking,
    video: VideoOpening,
    /// Latest first.
    recent: Vec<Recent>,
    wants_to_quit: bool,
    may_quit: bool,
    title: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Recent {
    path: PathBuf,
    /// The image file that was last on screen.
    image: PathBuf,
}

impl Files {
    /// Opens a dataset where the user left it, after asking about any edits that could not be saved.
    pub(super) fn open(&mut self, app: &AppContext, path: &Path, options: OpenOptions) {
        if archive::has_zip_name(path) {
            self.unpacking.start(app, path, options);
        } else if video::is_video_name(path) {
            self.video.start(app, path);
        } else {
            self.open_unpacked(app, path, options);
        }
    }

    fn open_unpacked(&mut self, app: &AppContext, path: &Path, options: OpenOptions) {
        match save_state(app.workspace) {
            Some(state) if state.has_unsaved_edits() => {
                self.dialogs.confirm_leaving(DataRequest::Reopen(path.to_owned(), options));
            }
            _ => self.open_now(app, path.to_owned(), options),
        }
    }

    fn open_now(&self, app: &AppContext, path: PathBuf, options: OpenOptions) {
        let absolute = std::path::absolute(&path).unwrap_or_default();
        let is_same = |recent: &&Recent| recent.path == absolute || recent.image.starts_with(&absolute);
        let resume_at = self.recent.iter().find(is_same).map(|recent| recent.image.clone());
        app.send(WorkspaceCommand::Open(path, options, resume_at));
    }

    /// The dataset that was last open, if it is still there.
    pub(super) fn last_dataset(&self) -> Option<PathBuf> {
        self.recent.first().map(|recent| recent.path.clone()).filter(|path| path.exists())
    }

    /// The open dataset's name.
    pub(super) fn title(&self) -> &str {
        &self.title
    }

    fn follow(&mut self, ctx: &Context, workspace: &Workspace) {
        let title = workspace.dataset().root.file_name().unwrap_or_default().to_string_lossy();
        if self.title != title {
            self.title = title.into_owned();
            let separator = if self.title.is_empty() { "" } else { " – " };
            ctx.send_viewport_cmd(ViewportCommand::Title(format!("{}{separator}lookonce", self.title)));
        }
        let Some((files, image)) = workspace.files().zip(workspace.current()) else { return };
        let latest = Recent { path: files.path.clone(), image: workspace.dataset().image_path(image) };
        // JSON has no way to spell a path that is not Unicode.
        let can_be_kept =
            latest.path.to_str().and(latest.image.to_str()).is_some() && latest.path != workspace.samples_folder();
        if can_be_kept && self.recent.first() != Some(&latest) {
            self.recent.retain(|recent| recent.path != latest.path);
            self.recent.insert(0, latest);
            self.recent.truncate(MOST_RECENT);
        }
    }

    fn take_drops(&mut self, ctx: &Context, app: &AppContext) {
        widgets::drop_advice(ctx, "Drop a dataset, a video or a model to open it, or photos to add them");
        let dropped =
            ctx.input(|input| Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned())));
        let Some(path) = dropped.first().cloned() else { return };
        // A dialog may hold an edit, which must not reach another dataset.
        if ctx.memory(|memory| memory.top_modal_layer().is_some()) {
            return app.messages().info("Close the dialog first, then drop it again.");
        }
        if has_extension(&path, &ModelSource::EXTENSIONS) {
            let request = LoadRequest::Model(ModelSource::File(path), Default::default());
            app.send(WorkspaceCommand::Load(Side::Main, request));
        } else if !self.adding.take_drop(app, &dropped) {
            app.send(Command::Open(path));
        }
    }

    fn watch_quitting(&mut self, ctx: &Context, app: &AppContext) {
        let is_asked = ctx.input(|input| input.viewport().close_requested());
        if self.may_quit || !(std::mem::take(&mut self.wants_to_quit) || is_asked) {
            return;
        }
        if app.jobs().is_writing() {
            self.wants_to_quit = true;
            app.messages().info("Quitting as soon as the files are written.");
        } else if save_state(app.workspace).is_none_or(|state| !state.has_unsaved_edits()) {
            return self.quit(ctx);
        } else {
            self.dialogs.confirm_quit();
        }
        ctx.send_viewport_cmd(ViewportCommand::CancelClose);
    }

    fn quit(&mut self, ctx: &Context) {
        self.may_quit = true;
        ctx.send_viewport_cmd(ViewportCommand::Close);
    }

    /// What the window shows while no dataset is open.
    pub(super) fn welcome_ui(&self, ui: &mut Ui, app: &AppContext) {
        if app.workspace.is_opening() {
            return drop(ui.centered_and_justified(|ui| ui.weak("Opening…")));
        }
        let advice = "A folder of images, with or without labels in COCO, YOLO, Pascal VOC, LabelMe or another format. \
                      You can also drop it on this window.";
        widgets::empty_state(ui, Icon::FolderOpen, "Open a dataset", advice, |ui| {
            app.on_click(widgets::primary_button(ui, ActionId::OpenFolder.label()), ActionId::OpenFolder);
            app.on_click(ui.button(ActionId::OpenSamples.label()), ActionId::OpenSamples);
            ui.add_space(8.0);
            for Recent { path, .. } in self.recent.iter().take(5) {
                app.on_click(ui.link(short_name(path)), Command::Open(path.clone()));
            }
        });
    }
}

fn save_state(workspace: &Workspace) -> Option<SaveState> {
    workspace.files().map(|files| files.saver.state())
}

/// The end of a path: enough to tell one `data.yaml` from another.
fn short_name(path: &Path) -> String {
    path.iter().skip(path.iter().count().saturating_sub(3)).collect::<PathBuf>().display().to_string()
}

impl Part for Files {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let is_open = app.workspace.files().is_some();
        let pick = |title, pick| move |files: &mut Self, app: &AppContext| files.picker.open(app, title, pick);
        let label_files = Pick::File(&["json", "yaml", "yml", "xml", "csv", "txt", "zip"]);
        let samples = |files: &mut Self, app: &AppContext| {
            files.open(app, &app.workspace.samples_folder(), OpenOptions::default());
            app.send(Command::OpenTab(Tab::Inspect));
        };
        let opening = [
            Action::of(ActionId::OpenFolder, pick("Open a folder", Pick::Folder))
                .icon(Icon::FolderOpen)
                .ctrl(Key::O)
                .ctrl(Key::U),
            Action::new("Open a label file…", pick("Open a label file", label_files)).icon(Icon::FileText),
            Action::new("Open a video…", pick("Open a video", Pick::File(&video::EXTENSIONS))).icon(Icon::Film),
            Action::of(ActionId::OpenSamples, samples).icon(Icon::Images),
        ];
        let recent = self.recent.iter().map(|Recent { path, .. }| {
            let path = path.clone();
            Action::new(short_name(&path), move |_, app| app.send(Command::Open(path.clone())))
                .submenu(Menu::File, "Open recent")
        });
        let save = |_: &mut Self, app: &AppContext| {
            if let Some(files) = app.workspace.files() {
                files.saver.save_now();
            }
            app.messages().info("Every edit is saved as you make it.");
        };
        let on_dataset = [
            Action::new("Save now", save).icon(Icon::Save).ctrl(Key::S).starts_group(),
            Action::of(ActionId::Export, |files: &mut Self, _| files.dialogs.open_export())
                .icon(Icon::Share)
                .ctrl(Key::E),
            Action::new("Label format…", |files: &mut Self, _| files.dialogs.open_format_choice()),
            Action::of(ActionId::RestoreOriginals, |files: &mut Self, app| files.dialogs.open_restore(app))
                .icon(Icon::RotateCcw)
                .drastic(),
        ];
        let quit = Action::of(ActionId::Quit, |files: &mut Self, _| files.wants_to_quit = true)
            .ctrl(Key::Q)
            .drastic()
            .starts_group();
        let rows =
            opening.into_iter().chain(recent).chain(on_dataset.map(|action| action.enabled(is_open))).chain([quit]);
        rows.map(|action| action.menu(Menu::File)).collect()
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.follow(ctx, app.workspace);
        self.take_drops(ctx, app);
        self.adding.ui(ctx, app);
        self.watch_quitting(ctx, app);
        if let Some(path) = self.picker.poll(ctx, app) {
            app.send(Command::Open(path));
        }
        if let Some((folder, options)) = self.unpacking.ui(ctx, app) {
            self.open_unpacked(app, &folder, options);
        }
        if let Some(dataset) = self.video.ui(ctx, app) {
            self.open_unpacked(app, &dataset, OpenOptions::default());
        }
        let Some(files) = app.workspace.files().filter(|_| !app.workspace.is_opening()) else { return };
        match self.dialogs.ui(ctx, app, files) {
            Some(DataRequest::Reopen(path, options)) => self.open_now(app, path, options),
            Some(DataRequest::Quit) => self.quit(ctx),
            None => {}
        }
    }

    fn status_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let Some(files) = app.workspace.files() else { return };
        let (colors, state) = (theme::colors(ui), files.saver.state());
        let (icon, text, color) = match state {
            SaveState::Saved => (Icon::Check, "Saved", colors.text_weak),
            SaveState::Saving => (Icon::Ellipsis, "Saving", colors.text_weak),
            SaveState::Failed(_) | SaveState::Conflict(_) | SaveState::Outside(_) => {
                (Icon::TriangleAlert, "Not saved", colors.bad)
            }
            SaveState::Interrupted(_) => (Icon::TriangleAlert, "Interrupted save", colors.warning),
            SaveState::Locked => (Icon::Lock, "Only looking", colors.warning),
        };
        let text = RichText::new(widgets::icon_text(icon, format!("{text} · {}", files.format.title()))).color(color);
        let button = ui.add(Button::new(text).frame_when_inactive(false));
        if button.on_hover_text(app.dataset().root.to_string_lossy()).clicked() {
            match state {
                SaveState::Saved | SaveState::Saving => self.dialogs.open_format_choice(),
                _ => self.dialogs.open_trouble(),
            }
        }
    }

    fn settings(&self) -> Value {
        serde_json::json!({ "recent": self.recent })
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.recent = settings.get("recent").and_then(|recent| Vec::deserialize(recent).ok()).unwrap_or_default();
    }
}
