//! Hands presses, drags and clicks on the canvas to the tool. One gesture makes one edit, when it ends.

use egui::{Event, Modifiers, MouseWheelUnit};

use super::editor::Editor;
use super::picking::ClassChoice;
use super::target::Target;
use super::tools::{Tool, ToolKind};
use crate::dataset::editing::objects;
use crate::dataset::{Class, ClassIndex, Geometry, LandmarkTemplate, Object};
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
    /// What a press would take hold of.
    pub hovered: Option<Target>,
    /// What the open context menu is about.
    pub menu_target: Option<Target>,
}

pub struct Press {
    pub origin: Point,
    /// Where the pointer is now.
    pub pointer: Point,
    pub target: Option<Target>,
    pub modifiers: Modifiers,
    /// Whether this is its last frame.
    pub is_released: bool,
    is_drag: bool,
}

/// What the gesture would do if it ended now.
pub enum Draft {
    /// A new label, which is cut to the image if it is a plain box, and what to call the step.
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
        let mut corrected = proposal.object.clone();
        objects::set_rect(&mut corrected, rect);
        Self::Corrected(corrected, proposal.object.clone())
    }

    /// The same draft, with a shape for the label that it would add.
    pub fn with_geometry(mut self, geometry: Geometry) -> Self {
        if let Self::New(_, description) = &mut self
            && !matches!(geometry, Geometry::OrientedBox(_))
        {
            *description = "Draw outline";
        }
        if let Self::New(object, _) | Self::Unsure(object) | Self::Corrected(object, _) = &mut self {
            objects::set_geometry(object, geometry);
        }
        self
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

    /// Those that are held now, which may not be those of the press.
    pub fn modifiers(&self) -> Modifiers {
        self.view.response.ctx.input(|input| input.modifiers)
    }

    /// Whether a press that began in an earlier frame goes on, or is just ending.
    pub fn is_pressing(&self) -> bool {
        self.view.response.ctx.input(|egui::InputState { pointer, .. }| {
            !pointer.primary_pressed() && (pointer.primary_down() || pointer.primary_released())
        })
    }

    pub fn inside(&self, point: Point) -> Point {
        Rect::from(self.view.size).nearest(point)
    }

    /// The draft in which one of the image's objects is changed. `change` tells what to call the step.
    pub fn changed(&self, object: usize, change: impl FnOnce(&mut Object) -> &'static str) -> Draft {
        let mut objects = self.editor.entry.objects.clone();
        let description = change(&mut objects[object]);
        Draft::Changed(objects, description)
    }

    /// The nearest corner of a pixel of the image.
    pub fn snapped(&self, point: Point) -> Point {
        self.inside(Point::new(point.x.round(), point.y.round()))
    }

    /// Returns an object whose class has yet to be chosen.
    fn commit(&mut self, draft: &Draft, modifiers: Modifiers) -> Option<Object> {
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
                caught.extend(editor.selection.chosen_objects().iter().filter(|_| modifiers.shift));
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
        Self { tool: (kind.start)(), press: None, hovered: None, menu_target: None }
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
        if response.hovered() {
            self.tool.step(response.ctx.input(|input| input.events.iter().map(notches).sum()));
        }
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
                self.press =
                    Some(Press { origin: at, pointer: at, target, modifiers, is_released: false, is_drag: false });
            }
            if let Some(press) = &mut self.press {
                let distance = view.to_screen(press.origin).distance(position);
                press.is_drag |= distance >= if is_under_way { SAME_PLACE } else { DRAG_FROM };
                (press.pointer, press.is_released) = (at, pointer.primary_released() && !pointer.primary_down());
            }
            draft = match &self.press {
                Some(press) if press.is_drag => self.tool.drag(context, press),
                Some(press) if press.is_released => self.tool.click(context, press),
                _ => self.tool.preview(context, at),
            };
        }
        if let Some(Draft::New(object, _) | Draft::Unsure(object)) = &mut draft
            && object.shape.is_box()
        {
            object.rect = object.rect.map(|rect| rect.clipped(&view.size.into()));
        }
        let mut unclassed = self.tool.ended(context).and_then(|draft| context.commit(&draft, modifiers));
        if let Some(press) = self.press.take_if(|_| !pointer.primary_down()) {
            // A slip of the hand, or a drag wholly outside the image, makes a box without an area.
            draft.take_if(|draft| draft.new_object().and_then(|new| new.rect).is_some_and(|rect| rect.area() <= 0.0));
            if let Some(draft) = draft.as_ref().filter(|_| pointer.primary_released()) {
                unclassed = context.commit(draft, press.modifiers);
            }
            response.ctx.request_repaint();
        }
        context.paint(&*self.tool, target.as_ref().filter(|_| draft.is_none()), draft.as_ref());
        self.hovered = target;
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

/// Away from the user is larger. Two fingers on a touchpad go on panning.
fn notches(event: &Event) -> isize {
    match event {
        Event::MouseWheel { unit: MouseWheelUnit::Line | MouseWheelUnit::Page, delta, modifiers, .. }
            if !modifiers.command =>
        {
            delta.y.round() as isize
        }
        _ => 0,
    }
}
