//! What the app lends each part of the window.

use std::cell::RefCell;
use std::sync::Arc;

use egui::Response;

use super::command::Command;
use super::tab::Tab;
use super::thumbnails::Thumbnails;
use crate::dataset::{Dataset, Edit, ImageIndex};
use crate::workspace::analysis::Analysis;
use crate::workspace::{Job, Jobs, Messages, Workspace, WorkspaceCommand};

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

    pub fn jobs(&self) -> &'a Jobs {
        self.workspace.jobs()
    }

    pub fn messages(&self) -> &'a Messages {
        self.workspace.messages()
    }

    pub fn analysis(&self) -> &'a Analysis {
        self.workspace.analysis()
    }

    pub fn send(&self, command: impl Into<Command>) {
        self.requests.commands.borrow_mut().push(command.into());
    }

    /// Makes a control stand for a command.
    pub fn on_click(&self, control: Response, command: impl Into<Command>) {
        if control.clicked() {
            self.send(command);
        }
    }

    /// The value of a job that has just finished. If it has failed, the user is told.
    pub fn finished<T: Send + 'static>(&self, job: &mut Option<Job<T>>) -> Option<T> {
        self.messages().or_report(Job::take_finished(job)?)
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
