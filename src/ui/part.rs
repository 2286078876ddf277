//! What the app asks of each part of the window, and what it gives in return.

use std::cell::RefCell;
use std::sync::Arc;

use egui::{Context, Ui};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Icon;
use super::actions::Action;
use super::canvas::Canvas;
use super::command::Command;
use super::thumbnails::Thumbnails;
use crate::dataset::{Dataset, Edit, ImageIndex};
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tab {
    Label,
    Inspect,
    Evaluate,
    Train,
    Learn,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Label, Self::Inspect, Self::Evaluate, Self::Train, Self::Learn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "Label",
            Self::Inspect => "Inspect",
            Self::Evaluate => "Evaluate",
            Self::Train => "Train",
            Self::Learn => "Learn",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Label => Icon::SquareDashedMousePointer,
            Self::Inspect => Icon::ScanSearch,
            Self::Evaluate => Icon::ChartLine,
            Self::Train => Icon::Brain,
            Self::Learn => Icon::GraduationCap,
        }
    }
}

/// A piece of the window with state of its own.
pub trait Part {
    /// Its rows of the table behind the keys, menus, palette and key sheet.
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// Called every frame, whichever tab is open: the place to poll jobs and show dialogs.
    fn update(&mut self, _ctx: &Context, _app: &AppContext) {}

    /// Its share of the status line, laid out from right to left.
    fn status_ui(&mut self, _ui: &mut Ui, _app: &AppContext) {}

    /// What it wants back through [`restore`](Self::restore) at the next launch. Asked often, so keep it small.
    fn settings(&self) -> Value {
        Value::Null
    }

    fn restore(&mut self, _settings: Value, _app: &AppContext) {}
}

/// A part that fills the window while its tab is open.
pub trait TabUi: Part {
    /// Adds its panels to `ui`, and then, if it shows the image, gives what is left to `canvas`.
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas);

    fn surround(&self) -> Surround {
        Surround::ImageList
    }
}

/// What the app draws around a tab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surround {
    /// The menu bar, the status line and the image list.
    ImageList,
    /// The menu bar and the status line.
    Bars,
    /// Nothing, for presenting.
    Nothing,
}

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

    pub fn send(&self, command: Command) {
        self.requests.commands.borrow_mut().push(command);
    }

    pub fn edit(&self, edit: Edit) {
        self.send(Command::Edit(edit));
    }

    /// Queues any other change: `app.change(|workspace| workspace.undo())`.
    pub fn change(&self, change: impl FnOnce(&mut Workspace) + 'static) {
        self.send(Command::Change(Box::new(change)));
    }

    /// Says in the status line, for this frame, what the mouse does now.
    pub fn hint(&self, text: impl Into<String>) {
        *self.requests.hint.borrow_mut() = text.into();
    }
}
