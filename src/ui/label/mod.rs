//! The Label tab.

mod actions;
mod assistant;
mod class_dialogs;
mod class_finder;
mod class_list;
mod editor;
mod gallery;
mod gesture;
mod object_list;
mod painting;
mod picking;
mod problems;
mod splits;
mod statistics;
mod target;
mod template_editor;
mod toolbar;

use std::collections::BTreeSet;

use egui::{Context, Ui};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::canvas::{Canvas, PrimaryDrag};
use super::part::{AppContext, Part, Tab, TabUi};
use super::{actions::Action, widgets};
use crate::dataset::editing::objects::{self, ObjectAddress};
use crate::dataset::{ClassIndex, ImageIndex};
use crate::workspace::Workspace;
use assistant::Assistant;
use class_finder::ClassFinder;
use editor::Editor;
use gallery::Gallery;
use picking::ClassChoice;

#[derive(Default)]
pub struct LabelTab {
    view: View,
    classes: ClassChoice,
    editor: Editor,
    gallery: Gallery,
    statistics: statistics::Statistics,
    assistant: Assistant,
    finder: Option<ClassFinder>,
    dialog: Option<Box<dyn Dialog>>,
    generation: u64,
}

/// What the middle of the tab shows.
#[derive(Clone, Copy, Default, PartialEq)]
enum View {
    #[default]
    Image,
    Gallery,
    Statistics,
    Problems,
}

/// A modal dialog that ends, if at all, in an edit.
trait Dialog {
    /// Returns whether it stays open.
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool;
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    hides_names: bool,
    hides_crosshair: bool,
    /// The names of the classes that the user has given the digits to.
    digits: [Option<String>; 9],
}

impl LabelTab {
    /// Catches up with the workspace, so that no index held here outlives what it pointed at.
    pub(super) fn follow(&mut self, workspace: &Workspace) {
        if self.generation != workspace.generation() {
            let settings = self.kept_settings();
            *self = Self { generation: workspace.generation(), ..Self::default() };
            self.adopt(settings);
        }
        self.classes.follow(workspace.dataset());
        self.editor.follow(workspace, &mut self.classes);
    }

    fn kept_settings(&self) -> Settings {
        let Editor { hides_names, hides_crosshair, .. } = self.editor;
        Settings { hides_names, hides_crosshair, digits: self.classes.digits.clone() }
    }

    fn adopt(&mut self, Settings { hides_names, hides_crosshair, digits }: Settings) {
        (self.editor.hides_names, self.editor.hides_crosshair, self.classes.digits) =
            (hides_names, hides_crosshair, digits);
    }

    /// Shows an object on the canvas, selected.
    pub(super) fn select(&mut self, app: &AppContext, image: ImageIndex, object: usize) {
        self.view = View::Image;
        self.follow(app.workspace);
        if let Some(found) = app.dataset().images[image].objects.get(object) {
            self.classes.set_hidden(found.class, false);
            self.editor.select([object]);
        }
    }

    /// What the user has selected in the view on show.
    fn selection(&self, app: &AppContext) -> BTreeSet<ObjectAddress> {
        match self.view {
            View::Image => self.editor.chosen_addresses(),
            View::Gallery => self.gallery.selection(app),
            View::Statistics | View::Problems => BTreeSet::new(),
        }
    }

    /// Gives the class to what the user has selected, or else arms it for the next box.
    fn pick_class(&mut self, app: &AppContext, class: ClassIndex) {
        let selection = self.selection(app);
        if !selection.is_empty() {
            app.edit(objects::relabel(app.dataset(), &selection, class));
            self.editor.release();
        }
        if selection.is_empty() || self.view == View::Image {
            self.classes.arm(class);
        }
    }

    fn open(&mut self, dialog: impl Dialog + 'static) {
        self.dialog = Some(Box::new(dialog));
    }

    fn panel_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if self.view != View::Image {
            return self.class_list_ui(ui, app, ui.available_height());
        }
        let frame = egui::Frame::new().inner_margin(egui::Margin { top: 8, ..Default::default() });
        egui::Panel::bottom("assistant").frame(frame).show(ui, |ui| self.assistant_ui(ui, app));
        self.class_list_ui(ui, app, ui.available_height() * 0.45);
        self.object_list_ui(ui, app);
    }

    fn image_ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        canvas.show(ui, app, PrimaryDrag::Edits, |view, _| {
            if let Some(object) = self.editor.interact(view, app, &self.classes) {
                self.finder = Some(ClassFinder::for_first(object));
            }
            self.context_menu_ui(view, app);
        });
    }
}

impl Part for LabelTab {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        actions::all(self, app).into_iter().map(|action| action.only_in(Tab::Label)).collect()
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.editor.share_clipboard(ctx);
        self.assistant.poll(app);
        self.finder_ui(ctx, app);
        self.dialog.take_if(|dialog| !dialog.show(ctx, app));
    }

    fn settings(&self) -> Value {
        serde_json::to_value(self.kept_settings()).unwrap_or_default()
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.adopt(serde_json::from_value(settings).unwrap_or_default());
    }
}

impl TabUi for LabelTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("label", 264.0).show(ui, |ui| self.panel_ui(ui, app));
        widgets::toolbar(ui, "label tools", |ui| self.toolbar_ui(ui, app, canvas));
        match self.view {
            View::Image => self.image_ui(ui, app, canvas),
            View::Gallery => {
                drop(widgets::central_panel().show(ui, |ui| self.gallery.ui(ui, app, self.classes.armed())))
            }
            View::Statistics => {
                drop(widgets::central_panel().show(ui, |ui| self.statistics.ui(ui, app, self.classes.armed())))
            }
            View::Problems => drop(widgets::central_panel().show(ui, |ui| problems::ui(ui, app))),
        }
    }
}
