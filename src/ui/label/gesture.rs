//! Hands presses, drags and clicks on the canvas to the tool. One gesture makes one edit, when it ends.

use egui::Modifiers;

use super::editor::Editor;
use super::picking::ClassChoice;
use super::target::Target;
use super::tools::{Tool, ToolKind};
use crate::dataset::{Class, ClassIndex, LandmarkTemplate, Object};
use crate::geometry::{Point, Rect};
use crate::ui::AppContext;
use crate::ui::canvas::CanvasView;
use crate::workspace::WorkspaceCommand;
use crate::workspace::proposals::Proposal;

/// How far, in screen points, the pointer must go for a press to be a drag.
const DRAG_FROM: f32 = 4.0;
/// The same for a further click, which is often made on the move.
pub const SAME_PLACE: f32 = 14.0;

/// What the user has begun on the canvas.
pub struct Gesture {
    pub tool: Box<dyn Tool>,
    press: Option<Press>,
    /// What the open context menu is about.
    pub menu_target: Option<Target>,
}

pub struct Press {
    pub origin: Point,
    /// Where the pointer is now.
    pub pointer: Point,
    pub target: Option<Target>,
    pub modifiers: Modifiers,
    is_drag: bool,
}

/// What the gesture would do if it ended now.
pub enum Draft {
    /// A new label, whose box is cut to the image, and what to call the step.
    New(Object, &'static str),
    /// A new label whose class the user must be asked for.
    Unsure(Object),
    /// A new label in place of a proposal, which is the second.
    Corrected(Object, Object),
    /// All of the image's objects, some of them changed.
    Changed(Vec<Object>, &'static str),
    Marquee(Rect),
}

impl Draft {
    pub fn corrected(proposal: &Proposal, rect: Rect) -> Self {
        Self::Corrected(Object { rect: Some(rect), ..proposal.object.clone() }, proposal.object.clone())
    }

    /// The label that it would add.
    pub fn new_object(&self) -> Option<&Object> {
        if let Self::New(object, _) | Self::Unsure(object) | Self::Corrected(object, _) = self {
            Some(object)
        } else {
            None
        }
    }
}

/// What one frame's pointer handling works with.
pub struct ToolContext<'a> {
    pub view: &'a CanvasView,
    pub app: &'a AppContext<'a>,
    pub choice: &'a ClassChoice,
    pub editor: &'a mut Editor,
    pub proposals: Vec<Proposal>,
}

impl ToolContext<'_> {
    pub fn classes(&self) -> &[Class] {
        &self.app.dataset().classes
    }

    /// The class of a new object. While there is none, the user is asked once the object is drawn.
    pub fn armed(&self) -> ClassIndex {
        self.choice.armed().unwrap_or(0)
    }

    pub fn template_of(&self, object: usize) -> &LandmarkTemplate {
        &self.classes()[self.editor.entry.objects[object].class].landmarks
    }

    pub fn inside(&self, point: Point) -> Point {
        Point::new(point.x.clamp(0.0, self.view.size.width.into()), point.y.clamp(0.0, self.view.size.height.into()))
    }

    /// The nearest corner of a pixel of the image.
    pub fn snapped(&self, point: Point) -> Point {
        self.inside(Point::new(point.x.round(), point.y.round()))
    }

    /// Returns an object whose class has yet to be chosen.
    fn commit(&mut self, draft: &Draft, press: &Press) -> Option<Object> {
        let (app, editor) = (self.app, &mut *self.editor);
        match draft {
            Draft::New(object, _) if self.choice.armed().is_none() => return Some(object.clone()),
            Draft::Unsure(object) => return Some(object.clone()),
            Draft::New(object, description) => app.edit(editor.add_boxes(app, *description, vec![object.clone()])),
            Draft::Corrected(object, proposed) => {
                let edit = editor.add_boxes(app, "Correct proposal", vec![object.clone()]);
                app.send(WorkspaceCommand::RejectingEdit(edit, vec![proposed.clone()]));
            }
            Draft::Changed(objects, description) => app.edit(editor.replace(app, *description, objects.clone())),
            Draft::Marquee(area) => {
                let mut caught = editor.shown(self.choice);
                caught.retain(|&at| editor.entry.objects[at].bounds().is_some_and(|rect| area.contains(rect.center())));
                caught.extend(editor.selection.chosen_objects().iter().filter(|_| press.modifiers.shift));
                editor.select(caught);
            }
        }
        None
    }
}

impl Default for Gesture {
    fn default() -> Self {
        Self::new(Default::default())
    }
}

impl Gesture {
    pub fn new(kind: &ToolKind) -> Self {
        Self { tool: (kind.start)(), press: None, menu_target: None }
    }

    /// The tool in use, if it is a `T`.
    pub fn tool_mut<T: Tool>(&mut self) -> Option<&mut T> {
        (&mut *self.tool as &mut dyn std::any::Any).downcast_mut()
    }

    /// Gives up what is under way, and tells whether anything was.
    pub fn cancel(&mut self, kind: &ToolKind) -> bool {
        let is_under_way = self.tool.is_under_way();
        if is_under_way {
            self.tool = (kind.start)();
        }
        self.press.take().is_some() || is_under_way
    }

    /// Acts on the pointer and paints the labels. Returns an object whose class has yet to be chosen.
    pub fn interact(&mut self, context: &mut ToolContext) -> Option<Object> {
        let (view, response) = (context.view, &context.view.response);
        let (pointer, modifiers) = response.ctx.input(|input| (input.pointer.clone(), input.modifiers));
        self.tool.hover(context);
        let target = response.hover_pos().and_then(|position| self.tool.target(context, position));
        if response.secondary_clicked() {
            self.secondary_click(context, target.clone());
        }
        let mut draft = None;
        if let Some(position) = pointer.interact_pos() {
            let (at, is_under_way) = (view.to_image(position), self.tool.is_under_way());
            if pointer.primary_pressed() && response.hovered() && !egui::Popup::is_any_open(&response.ctx) {
                let target = target.clone().filter(|_| !is_under_way);
                self.press = Some(Press { origin: at, pointer: at, target, modifiers, is_drag: false });
            }
            if let Some(press) = &mut self.press {
                let distance = view.to_screen(press.origin).distance(position);
                press.is_drag |= distance >= if is_under_way { SAME_PLACE } else { DRAG_FROM };
                press.pointer = at;
            }
            draft = match &self.press {
                Some(press) if press.is_drag => self.tool.drag(context, press),
                Some(press) if pointer.primary_released() && !pointer.primary_down() => self.tool.click(context, press),
                _ => self.tool.preview(context, at),
            };
        }
        if let Some(Draft::New(Object { rect: Some(rect), .. }, _) | Draft::Unsure(Object { rect: Some(rect), .. })) =
            &mut draft
        {
            *rect = rect.clipped(&view.size.into());
        }
        let mut unclassed = None;
        if let Some(press) = self.press.take_if(|_| !pointer.primary_down()) {
            // A slip of the hand, or a drag wholly outside the image, makes a box without an area.
            draft.take_if(|draft| draft.new_object().and_then(|new| new.rect).is_some_and(|rect| rect.area() <= 0.0));
            if let Some(draft) = draft.as_ref().filter(|_| pointer.primary_released()) {
                unclassed = context.commit(draft, &press);
            }
            response.ctx.request_repaint();
        }
        context.paint(&*self.tool, target.as_ref().filter(|_| draft.is_none()), draft.as_ref());
        unclassed
    }

    fn secondary_click(&mut self, context: &mut ToolContext, target: Option<Target>) {
        self.menu_target = None;
        if self.cancel(context.editor.tool) {
            return;
        }
        if let Some(proposal) = target.as_ref().and_then(Target::proposal) {
            let rejected = vec![proposal.object.clone()];
            context.app.send(WorkspaceCommand::Reject(rejected));
        } else if let Some(object) = target.as_ref().and_then(Target::object) {
            if !context.editor.is_chosen(object) {
                context.editor.select([object]);
            }
            self.menu_target = target;
        }
    }
}
