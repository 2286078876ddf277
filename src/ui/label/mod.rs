//! The Label tab.

mod accept_above;
mod actions;
mod assistant;
mod class_dialogs;
mod class_finder;
mod class_list;
mod clipboard;
mod crop_grid;
mod editor;
mod gallery;
mod gesture;
mod guessing;
mod matches;
mod object_list;
mod outlining;
mod painting;
mod picking;
mod player;
mod problems;
mod proposed_landmarks;
mod shape_actions;
mod shape_parts;
mod size_question;
mod splits;
mod statistics;
mod target;
mod template_editor;
mod toolbar;
mod tools;
mod twins;

pub(super) use assistant::unfinished_ui;

use std::collections::BTreeSet;

use egui::{Context, Ui};
use serde_json::Value;

use super::canvas::{Canvas, PrimaryDrag};
use super::{AppContext, Part, Tab, TabUi, actions::Action, widgets};
use crate::dataset::editing::objects::{self, ObjectAddress};
use crate::dataset::{ClassIndex, Edit, ImageIndex};
use crate::geometry::Rect;
use crate::workspace::{Selection, Workspace, WorkspaceCommand};
use assistant::Assistant;
use class_finder::ClassFinder;
use editor::Editor;
use gallery::Gallery;
use gesture::{Gesture, ToolContext};
use picking::ClassChoice;

#[derive(Default)]
pub struct LabelTab {
    view: View,
    classes: ClassChoice,
    editor: Editor,
    gesture: Gesture,
    clipboard: clipboard::Clipboard,
    guesses: guessing::Guesses,
    gallery: Gallery,
    matches: matches::Matches,
    statistics: statistics::Statistics,
    assistant: Assistant,
    /// The part of the image that was last on screen.
    visible: Rect,
    player: player::Player,
    finder: Option<ClassFinder>,
    dialog: Option<Box<dyn Dialog>>,
    /// Whether the user has been told that picking a class twice relabels the box just drawn.
    knows_second_pick: bool,
}

/// What the middle of the tab shows.
#[derive(Clone, Copy, Default, PartialEq)]
enum View {
    #[default]
    Image,
    Gallery,
    Matches,
    Statistics,
    Problems,
}

/// A modal dialog that ends, if at all, in an edit.
trait Dialog {
    /// Returns whether it stays open.
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool;

    /// Whether it needs the proposals of all listed images and, if so, whether of finished ones too.
    fn searches(&self) -> Option<bool> {
        None
    }
}

impl LabelTab {
    /// What goes on to the next dataset.
    pub(super) fn carried_over(self) -> Self {
        let mut next = Self { clipboard: self.clipboard, ..Self::default() };
        next.editor.preferences = self.editor.preferences;
        next
    }

    /// Catches up with the workspace, so that no index held here outlives what it pointed at.
    pub(super) fn follow(&mut self, workspace: &Workspace) {
        self.classes.follow(workspace.dataset());
        self.editor.follow(workspace, &mut self.classes, &mut self.gesture);
    }

    /// Asks for the selection that this frame has led to. That comes after its edits, so that undoing one finds the
    /// selection from before it.
    pub(super) fn send_selection(&self, app: &AppContext) {
        if self.editor.selection != app.workspace.selection() {
            app.send(WorkspaceCommand::Select(self.editor.selection.clone()));
        }
    }

    /// Brings the canvas back in place of the gallery or another view.
    pub(super) fn show_image(&mut self) {
        self.view = View::Image;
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
            View::Image => self.editor.addresses(self.editor.selection.chosen_objects()),
            View::Gallery => self.gallery.selection(app),
            View::Matches | View::Statistics | View::Problems => BTreeSet::new(),
        }
    }

    /// Gives the class to what the user has selected, or else arms it for the next box.
    fn pick_class(&mut self, app: &AppContext, class: ClassIndex) {
        if let Selection::Fresh { objects, offer } = self.editor.selection.clone()
            && offer == Some(class)
        {
            self.editor.select(objects);
        }
        let selection = self.selection(app);
        if selection.is_empty() {
            return self.arm(app, class, &app.dataset().classes[class].name);
        }
        self.edit_selection(app, objects::relabel(app.dataset(), &selection, class));
        self.editor.release();
        if self.view == View::Image {
            self.classes.suggest(class);
        }
    }

    /// Arms a class, and offers it to the box just drawn: many draw first and name the class afterwards.
    fn arm(&mut self, app: &AppContext, class: ClassIndex, name: &str) {
        self.classes.arm(class);
        self.classes.is_just_picked = true;
        let differs = self.view == View::Image && self.editor.selected().any(|object| object.class != class);
        if let Selection::Fresh { offer, .. } = &mut self.editor.selection {
            *offer = differs.then_some(class);
        }
        if differs && !std::mem::replace(&mut self.knows_second_pick, true) {
            app.messages().note(format!("The next box will be {name}. Pick it again to relabel the last one."));
        }
    }

    /// Makes an edit to the selection. Crops leave the gallery when they change, so there it says what became of them.
    fn edit_selection(&self, app: &AppContext, edit: Edit) {
        if self.view == View::Gallery {
            let done = format!("Done: “{}”. Ctrl+Z takes it back.", edit.description);
            app.send(WorkspaceCommand::AnnouncedEdit(edit, done));
        } else {
            app.edit(edit);
        }
    }

    fn take_up(&mut self, kind: &'static tools::ToolKind) {
        (self.view, self.editor.tool, self.gesture) = (View::Image, kind, Gesture::new(kind));
        self.gesture.tool.take_up(&mut self.editor);
    }

    fn open(&mut self, dialog: impl Dialog + 'static) {
        self.dialog = Some(Box::new(dialog));
    }

    fn panel_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if self.view != View::Image {
            return self.class_list_ui(ui, app, ui.available_height());
        }
        widgets::footer("assistant").show(ui, |ui| self.assistant_ui(ui, app));
        if self.is_outlining() {
            self.outlining_ui(ui, app);
        }
        self.class_list_ui(ui, app, ui.available_height() * 0.45);
        size_question::ui(ui, app);
        self.object_list_ui(ui, app);
    }

    fn image_ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        self.player.ui(ui, app, canvas);
        canvas.wheel = self.editor.tool.wheel;
        canvas.show(ui, app, PrimaryDrag::Edits, |view, _| {
            if let Some(waiting) = self.finder.as_ref().and_then(ClassFinder::first_object) {
                painting::paint_unclassed(view, waiting);
            }
            if self.editor.size.replace(view.size) != Some(view.size) {
                self.gesture.cancel(self.editor.tool);
            }
            self.visible = view.visible();
            let (choice, proposals) = (&self.classes, self.editor.proposals(app, &self.classes));
            let mut context = ToolContext { view, app, choice, editor: &mut self.editor, proposals };
            if let Some(object) = self.gesture.interact(&mut context) {
                self.finder = Some(ClassFinder::for_unclassed(app, object));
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
        self.clipboard.share(ctx);
        self.assistant.poll(app);
        self.tell_interest(app);
        self.tell_focus(app);
        self.follow_guesses(app);
        self.editor.preferences.uses_pretrained = app.workspace.pretrained().answer();
        if !self.editor.tool.is_offered(app) {
            self.take_up(Default::default());
        }
        if self.view == View::Matches && !app.workspace.can_propose() {
            self.view = View::Image;
        }
        if self.view != View::Gallery || app.tab != Tab::Label {
            self.gallery.leave();
        }
        if self.view != View::Image || app.tab != Tab::Label {
            self.player.stop();
        }
        self.finder_ui(ctx, app);
        self.dialog.take_if(|dialog| !dialog.show(ctx, app));
    }

    fn settings(&self) -> Value {
        serde_json::to_value(self.editor.preferences).unwrap_or_default()
    }

    fn restore(&mut self, settings: Value, app: &AppContext) {
        self.editor.preferences = serde_json::from_value(settings).unwrap_or_default();
        if let Some(uses) = self.editor.preferences.uses_pretrained {
            app.send(WorkspaceCommand::UsePretrained(uses));
        }
    }
}

impl TabUi for LabelTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        widgets::side_panel("label", 264.0).show(ui, |ui| self.panel_ui(ui, app));
        widgets::toolbar(ui, "label tools", |ui| self.toolbar_ui(ui, app, canvas));
        let (panel, armed) = (widgets::central_panel(), self.classes.armed());
        match self.view {
            View::Image => self.image_ui(ui, app, canvas),
            View::Gallery => panel.show(ui, |ui| self.gallery.ui(ui, app, armed)).inner,
            View::Matches => panel.show(ui, |ui| self.matches.ui(ui, app, armed)).inner,
            View::Statistics => panel.show(ui, |ui| self.statistics.ui(ui, app, armed)).inner,
            View::Problems => {
                if let Some(twins) = panel.show(ui, |ui| problems::ui(ui, app)).inner {
                    self.open(twins);
                }
            }
        }
    }
}
