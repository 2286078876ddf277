//! The selection on the current image, and what can be done to it without the pointer.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::actions::Flag;
use super::gesture::Gesture;
use super::picking::ClassChoice;
use super::tools::ToolKind;
use crate::dataset::editing::objects::{self, ObjectAddress};
use crate::dataset::editing::{classes, shapes};
use crate::dataset::{Change, Edit, ImageEntry, ImageIndex, LabelState, Object};
use crate::geometry::{PixelSize, Rect};
use crate::outline::Form;
use crate::ui::{AppContext, widgets};
use crate::workspace::proposals::{Proposal, is_repeat};
use crate::workspace::{Selection, Workspace, WorkspaceCommand};

/// How far a duplicate lands from its original, as a share of the image's width.
const DUPLICATE_OFFSET: f64 = 0.015;

/// What is kept between launches.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub hides_names: bool,
    pub hides_crosshair: bool,
    /// Whether landmarks stay where they are when their box is moved.
    pub leaves_landmarks: bool,
    /// The answer to whether the pretrained networks may be used.
    pub uses_pretrained: Option<bool>,
    /// What the outline tool makes.
    pub outline_form: Form,
}

#[derive(Default)]
pub struct Editor {
    pub tool: &'static ToolKind,
    pub hides_labels: bool,
    pub preferences: Preferences,
    /// The workspace's, as this frame has changed it.
    pub selection: Selection,
    /// The object under the pointer in the list, until it has been painted.
    pub pointed_at: Cell<Option<usize>>,
    pub image: ImageIndex,
    pub entry: Arc<ImageEntry>,
    /// Known once the image has been drawn.
    pub size: Option<PixelSize>,
}

impl Editor {
    /// Catches up with the workspace, and ends a gesture whose objects are no longer there.
    pub fn follow(&mut self, workspace: &Workspace, choice: &mut ClassChoice, gesture: &mut Gesture) {
        let (image, entry) = (workspace.current().unwrap_or(0), workspace.current_entry().cloned().unwrap_or_default());
        let (is_changed, is_other) = (!Arc::ptr_eq(&entry, &self.entry), entry.path != self.entry.path);
        if is_other {
            *gesture = Gesture::new(self.tool);
        }
        self.size.take_if(|_| is_other);
        // Logo sets keep each class's photos in a folder of its name. A split's folder says nothing of trains.
        if (is_other || self.entry.state == LabelState::Pending)
            && let Some(folder) = entry.path.parent().and_then(|folder| folder.file_name())
            && entry.split.as_deref().is_none_or(|split| !folder.eq_ignore_ascii_case(split))
            && let Some(class) = classes::find(&workspace.dataset().classes, &folder.to_string_lossy())
        {
            choice.suggest(class);
        }
        // The unfinished mark may change in the middle of a drag, which must go on.
        if is_changed && (is_other || entry.objects != self.entry.objects) {
            gesture.cancel(self.tool);
            choice.is_just_picked = false;
            // What has just been drawn or pasted must not vanish into a hidden class.
            let added = entry.objects.iter().rev().take_while(|new| !is_other && self.entry.position(new.id).is_none());
            for object in added {
                choice.set_hidden(object.class, false);
            }
        }
        let is_shown = |object: &usize| !self.hides_labels && !choice.is_hidden(entry.objects[*object].class);
        self.selection = workspace.selection().filter_map(|object| Some(object).filter(is_shown));
        (self.image, self.entry) = (image, entry);
        gesture.tool.follow(self);
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.size.map(Rect::from)
    }

    pub fn select(&mut self, objects: impl IntoIterator<Item = usize>) {
        self.selection = Selection::chosen(objects);
    }

    /// Leaves the selection as if it had just been drawn, so that the next digit is for the next box.
    pub fn release(&mut self) {
        if !self.tool.keeps_choice {
            self.selection.release();
        }
    }

    pub fn is_selected(&self, object: usize) -> bool {
        self.selection.objects().contains(&object)
    }

    pub fn is_chosen(&self, object: usize) -> bool {
        self.selection.chosen_objects().contains(&object)
    }

    pub fn selected(&self) -> impl Iterator<Item = &Object> {
        self.selection.objects().iter().filter_map(|&object| self.entry.objects.get(object))
    }

    /// An object that was refused leaves its position in the selection, and does not count.
    pub fn has_selection(&self) -> bool {
        self.selected().next().is_some()
    }

    pub fn all_selected_have(&self, flag: Flag) -> bool {
        self.selected().all(|object| *flag(&mut object.flags.clone()))
    }

    /// The selected object, if there is just one.
    pub fn only_selected(&self) -> Option<(usize, &Object)> {
        self.selection.only().zip(self.selected().next())
    }

    pub fn addresses(&self, objects: &BTreeSet<usize>) -> BTreeSet<ObjectAddress> {
        objects.iter().map(|&object| (self.image, object)).collect()
    }

    /// The edit that gives the image these objects.
    pub fn replace(&mut self, app: &AppContext, description: impl Into<String>, objects: Vec<Object>) -> Edit {
        self.hides_labels = false;
        let mut edit = Edit::objects(description, app.dataset(), self.image, |old| *old = objects);
        if let [Change::Image(_, entry)] = &mut edit.changes[..] {
            Arc::make_mut(entry).size = entry.size.or(self.size);
        }
        edit
    }

    /// The image's objects after `change` has been at each selected one.
    pub fn with_selected(&self, mut change: impl FnMut(&mut Object)) -> Vec<Object> {
        let mut objects = self.entry.objects.clone();
        for &position in self.selection.objects().range(..objects.len()) {
            change(&mut objects[position]);
        }
        objects
    }

    /// The edit that adds objects, which it selects.
    pub fn add(&mut self, app: &AppContext, description: impl Into<String>, new: Vec<Object>) -> Edit {
        let objects = [self.entry.objects.clone(), new].concat();
        self.selection = Selection::fresh(self.entry.objects.len()..objects.len());
        self.replace(app, description, objects)
    }

    /// The edit that adds what was drawn or accepted. One box alone is selected, ready to be corrected.
    pub fn add_boxes(&mut self, app: &AppContext, description: impl Into<String>, new: Vec<Object>) -> Edit {
        let (mut all, is_one) = (self.entry.objects.clone(), new.len() == 1);
        for object in new {
            let position = objects::add_box(&mut all, object, &app.dataset().classes);
            self.selection = Selection::fresh(is_one.then_some(position));
        }
        self.replace(app, description, all)
    }

    pub fn delete(&mut self, app: &AppContext) {
        // A deleted label must not come back as a proposal.
        let edit = objects::delete(app.dataset(), &self.addresses(self.selection.objects()));
        app.send(WorkspaceCommand::RejectingEdit(edit, self.selected().cloned().collect()));
        self.select([]);
    }

    /// The image's objects with the selection moved, but not out of the image.
    pub fn shifted(&self, dx: f64, dy: f64) -> Vec<Object> {
        let limits = objects::extent(self.selected()).zip(self.bounds());
        let (dx, dy) = limits.map_or((dx, dy), |(extent, bounds)| objects::shift_within(&extent, &bounds, dx, dy));
        self.with_selected(|object| match object.rect {
            Some(_) if self.preferences.leaves_landmarks => objects::shift_box(object, dx, dy),
            _ => objects::shift(object, dx, dy),
        })
    }

    pub fn nudge(&mut self, app: &AppContext, dx: f64, dy: f64) {
        app.send(WorkspaceCommand::RepeatedEdit(self.replace(app, "Nudge", self.shifted(dx, dy))));
    }

    /// Moves the right and bottom edges of the selected boxes.
    pub fn stretch(&mut self, app: &AppContext, dx: f64, dy: f64) {
        let objects = self.with_selected(|object| {
            let Some(bounds) = self.bounds() else { return };
            shapes::resize(object, |Rect { x1, y1, x2, y2 }, _| {
                let (x2, y2) = ((x2 + dx).min(bounds.x2.max(x2)), (y2 + dy).min(bounds.y2.max(y2)));
                Rect::new(x1, y1, x2.max(x1 + 1.0), y2.max(y1 + 1.0))
            });
        });
        app.send(WorkspaceCommand::RepeatedEdit(self.replace(app, "Resize box", objects)));
    }

    /// Selects the next or the previous object that is on show.
    pub fn step_selection(&mut self, choice: &ClassChoice, forwards: bool) {
        let mut shown = self.shown(choice);
        if !forwards {
            shown.reverse();
        }
        let next = shown.iter().position(|&object| self.is_selected(object)).map_or(0, |at| (at + 1) % shown.len());
        self.select(shown.get(next).copied());
    }

    /// The objects that are not hidden.
    pub fn shown(&self, choice: &ClassChoice) -> Vec<usize> {
        let objects = &self.entry.objects;
        (0..objects.len()).filter(|&at| !self.hides_labels && !choice.is_hidden(objects[at].class)).collect()
    }

    /// Copies those objects of another image that this one does not have yet.
    pub fn copy_from(&mut self, app: &AppContext, image: ImageIndex) {
        let is_new = |object: &&Object| !self.entry.objects.iter().any(|old| is_repeat(object, old));
        let originals = app.dataset().images[image].objects.iter().filter(is_new).cloned().collect();
        self.add_copies(app, "Copy from the previous image", originals);
    }

    /// Adds copies, moved aside if they would lie exactly on other objects.
    pub fn add_copies(&mut self, app: &AppContext, description: &str, mut originals: Vec<Object>) {
        let Some(bounds) = self.bounds() else { return };
        let offset = (bounds.width() * DUPLICATE_OFFSET).ceil();
        let extent = objects::extent(&originals).unwrap_or_default();
        let towards = |room_ahead: f64| if room_ahead >= offset { offset } else { -offset };
        let (dx, dy) = (towards(bounds.x2 - extent.x2), towards(bounds.y2 - extent.y2));
        let is_covered =
            |new: &Object| new.bounds().is_some() && self.entry.objects.iter().any(|old| old.bounds() == new.bounds());
        while originals.iter().any(is_covered) && extent.diagonal() < f64::from(u32::MAX) {
            for object in &mut originals {
                objects::shift(object, dx, dy);
            }
        }
        let copies: Vec<_> = originals.iter().filter_map(|object| objects::copy_within(object, &bounds)).collect();
        if copies.is_empty() {
            return app.messages().info("There is nothing to add to this image.");
        }
        app.edit(self.add(app, description, copies));
        self.select(self.selection.objects().clone());
    }

    /// The proposals on show.
    pub fn proposals(&self, app: &AppContext, choice: &ClassChoice) -> Vec<Proposal> {
        let Some(bounds) = self.bounds().filter(|_| !self.hides_labels) else { return Vec::new() };
        let mut proposals = app.workspace.proposals().on(self.image, &self.entry, &bounds);
        proposals.retain(|proposal| {
            proposal.object.class < app.dataset().classes.len() && !choice.is_hidden(proposal.object.class)
        });
        proposals
    }

    pub fn accept_all(&mut self, app: &AppContext, choice: &ClassChoice) {
        let objects: Vec<_> = self.proposals(app, choice).into_iter().map(|proposal| proposal.object).collect();
        app.edit(self.add_boxes(app, format!("Accept {}", widgets::counted(objects.len(), "proposal")), objects));
    }
}
