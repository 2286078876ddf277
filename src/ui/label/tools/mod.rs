//! What the pointer does on the canvas: a file per tool, and a row in [`TOOLS`].

mod boxes;
mod click;
mod landmarks;
mod oriented;
mod outline;
mod polygon;
mod select;

use egui::{CursorIcon, Key, Pos2, Ui};

use super::LabelTab;
use super::actions::Action;
use super::editor::Editor;
use super::gesture::{Draft, Press, ToolContext};
use super::target::{Reach, Target};
use crate::dataset::{Class, Object};
use crate::geometry::{Point, Rect};
use crate::ui::canvas::Wheel;
use crate::ui::{AppContext, Icon};

pub use outline::KIND as OUTLINE_TOOL;
pub use polygon::{Purpose, draw_on_selection};

/// In the toolbar's order.
pub const TOOLS: &[&ToolKind] =
    &[&select::KIND, &boxes::KIND, &oriented::KIND, &polygon::KIND, &click::KIND, &outline::KIND, &landmarks::KIND];

/// What is the same for every use of a tool.
pub struct ToolKind {
    pub name: &'static str,
    pub icon: Icon,
    pub keys: &'static [Key],
    /// Whether the selected box has handles.
    pub shows_handles: bool,
    /// Whether a relabelled object stays chosen. If not, the next digit is for the next object.
    pub keeps_choice: bool,
    pub needs: Need,
    pub wheel: Wheel,
    /// The tool with nothing begun. Esc and going to another image start it anew.
    pub start: fn() -> Box<dyn Tool>,
}

/// What a tool is not offered without.
#[derive(PartialEq)]
pub enum Need {
    Nothing,
    /// The networks for proposals are in use.
    Learning,
    /// The network for outlines can be had.
    Sam,
}

impl ToolKind {
    pub fn is_offered(&self, app: &AppContext) -> bool {
        match self.needs {
            Need::Nothing => true,
            Need::Learning => app.workspace.learning().is_on(),
            Need::Sam => app.workspace.sam().is_offered(),
        }
    }
}

impl Default for &ToolKind {
    fn default() -> Self {
        &boxes::KIND
    }
}

/// A tool in use. It returns drafts, which are painted while the button is down and become one edit when it is let go.
pub trait Tool: std::any::Any {
    /// Called first on every frame.
    fn hover(&mut self, _context: &ToolContext) {}

    /// What a press here would take hold of.
    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        context.target_at(pointer, Reach::Everything)
    }

    /// The cursor, and the hint in the status line.
    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str);

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft>;

    /// Called on every frame of a drag.
    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft>;

    /// Whether it waits for further clicks. A right-click, Esc or an edit then starts it anew.
    fn is_under_way(&self) -> bool {
        false
    }

    /// The edit that a key has asked for, or a job has made ready, since the last frame. It is made at once.
    fn ended(&mut self, _context: &mut ToolContext) -> Option<Draft> {
        None
    }

    /// Goes to a larger guess or, by a negative number, to a smaller one. For a tool whose wheel steps.
    fn step(&mut self, _steps: isize) {}

    /// What to show between clicks.
    fn preview(&self, _context: &ToolContext, _pointer: Point) -> Option<Draft> {
        None
    }

    /// Paints beneath the labels, while the pointer is on the canvas.
    fn paint(&self, _context: &ToolContext, _pointer: Point, _target: Option<&Target>, _draft: Option<&Draft>) {}

    /// Its controls in the toolbar, for the armed class.
    fn toolbar_ui(&self, _ui: &mut Ui, _app: &AppContext, _armed: Option<&Class>) {}

    /// Its own rows of the action table. They reach the tool through `tab.gesture.tool_mut()`.
    fn actions(&self, _tab: &LabelTab, _app: &AppContext, _is_in_use: bool) -> Vec<Action> {
        Vec::new()
    }

    /// Called when the user takes up the tool.
    fn take_up(&self, _editor: &mut Editor) {}

    /// Called whenever the selection or the labels may have changed.
    fn follow(&mut self, _editor: &Editor) {}
}
