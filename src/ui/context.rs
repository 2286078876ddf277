//! What the app lends each part of the window.

use std::cell::RefCell;
use std::sync::Arc;

use super::command::Command;
use super::tab::Tab;
use super::thumbnails::Thumbnails;
use crate::dataset::{Dataset, Edit, ImageIndex};
use crate::workspace::{Workspace, WorkspaceCommand};

/// Read access to the workspace, and the queue through which it is changed.
pub struct AppContext<'a> {
    pub workspace: &'a Workspace,
    pub thumbnails: &'a Thumbnails,
    /// The open tab.
    pub tab: Tab,
    /// The images that pass the list's filters, in its order.
    pub listed: Arc<[ImageIndex]>,
    pub(super) requests: &'a Requests,
    pub(super) system_dialogs: bool,
}

/// What the parts have asked for during a frame.
#[derive(Default)]
pub(super) struct Requests {
    pub commands: RefCell<Vec<Command>>,
    pub hint: RefCell<String>,
}

impl<'a> AppContext<'a> {
    pub fn dataset(&self) -> &'a Dataset {
        self.workspace.dataset()
    }

    pub fn send(&self, command: impl Into<Command>) {
        self.requests.commands.borrow_mut().push(command.into());
    }

    pub fn edit(&self, edit: Edit) {
        self.send(WorkspaceCommand::Edit(edit));
    }

    /// Lets controls change a copy of a value, and sends `command` with the copy if they do.
    pub fn adjust<T: Clone + PartialEq>(
        &self,
        value: &T,
        command: fn(T) -> WorkspaceCommand,
        controls: impl FnOnce(&mut T),
    ) {
        let mut copy = value.clone();
        controls(&mut copy);
        if copy != *value {
            self.send(command(copy));
        }
    }

    /// Says in the status line, for this frame, what the mouse does now.
    pub fn hint(&self, text: impl Into<String>) {
        *self.requests.hint.borrow_mut() = text.into();
    }
}
