//! Turns presses, drags and clicks on the canvas into edits. One gesture makes one edit, when it ends.

use egui::{Modifiers, Pos2};

use super::editor::{Editor, Tool, open_slot};
use super::picking::ClassChoice;
use super::target::Target;
use crate::dataset::editing::objects;
use crate::dataset::{Landmark, Object, Visibility};
use crate::geometry::{Point, Rect};
use crate::ui::canvas::CanvasView;
use crate::ui::command::Command;
use crate::ui::part::AppContext;
use crate::workspace::proposals::{Proposal, SAME_OBJECT, to_tenths};

/// How far, in screen points, the pointer must go for a press to be a drag.
const DRAG_FROM: f32 = 4.0;
/// The same for the second of two clicks, which is often made on the move.
const REDRAW_FROM: f32 = 14.0;

#[derive(Clone, Default, PartialEq)]
pub enum Gesture {
    #[default]
    None,
    /// One corner of a box has been clicked.
    Corner(Point),
    Held(Box<Press>),
}

#[derive(Clone, PartialEq)]
pub struct Press {
    origin: Point,
    target: Option<Target>,
    modifiers: Modifiers,
    /// The corner that was clicked before this press.
    corner: Option<Point>,
    is_drag: bool,
}

/// What the gesture would do if it ended now.
pub enum Draft {
    /// A new label, and what to call the step.
    New(Object, &'static str),
    /// A new label in place of a proposal, which is the second.
    Corrected(Object, Object),
    /// All of the image's objects, some of them changed.
    Changed(Vec<Object>, &'static str),
    Marquee(Rect),
}

impl Draft {
    fn corrected(proposal: &Proposal, rect: Rect) -> Self {
        Self::Corrected(Object { rect: Some(rect), ..proposal.object.clone() }, proposal.object.clone())
    }

    /// The label that it would add.
    pub fn new_object(&self) -> Option<&Object> {
        match self {
            Self::New(object, _) | Self::Corrected(object, _) => Some(object),
            Self::Changed(..) | Self::Marquee(_) => None,
        }
    }
}

/// What one frame's pointer handling works with.
pub struct Scene<'a> {
    pub view: &'a CanvasView,
    pub app: &'a AppContext<'a>,
    pub choice: &'a ClassChoice,
    pub proposals: Vec<Proposal>,
}

impl Scene<'_> {
    fn inside(&self, point: Point) -> Point {
        let bounds = Rect::from(self.view.size);
        Point::new(point.x.clamp(0.0, bounds.x2), point.y.clamp(0.0, bounds.y2))
    }

    /// The nearest corner of a pixel of the image.
    pub fn snapped(&self, point: Point) -> Point {
        self.inside(Point::new(point.x.round(), point.y.round()))
    }

    fn between(&self, from: Point, to: Point) -> Rect {
        let (from, to) = (self.snapped(from), self.snapped(to));
        Rect::new(from.x, from.y, to.x, to.y)
    }

    /// A box drawn over a proposal corrects it, unless Ctrl is held.
    fn new_box(&self, from: Point, to: Point) -> Draft {
        let (rect, is_plain) = (self.between(from, to), self.view.response.ctx.input(|input| input.modifiers.command));
        let overlaps = self.proposals.iter().map(|proposal| (proposal, proposal.rect.iou(&rect)));
        match overlaps.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((proposal, iou)) if iou >= SAME_OBJECT && !is_plain => Draft::corrected(proposal, rect),
            _ => Draft::New(Object::boxed(self.choice.armed().unwrap_or(0), rect), "Draw box"),
        }
    }
}

impl Editor {
    /// Acts on the pointer and paints the labels. Returns an object that was made before there was any class for it.
    pub fn interact(&mut self, view: &CanvasView, app: &AppContext, choice: &ClassChoice) -> Option<Object> {
        if self.size.replace(view.size) != Some(view.size) {
            self.gesture = Gesture::None;
        }
        let scene = Scene { view, app, choice, proposals: self.proposals(app, choice) };
        let response = &view.response;
        let (pressed, released, is_down, position, modifiers) = response.ctx.input(|input| {
            let pointer = &input.pointer;
            (
                pointer.primary_pressed(),
                pointer.primary_released(),
                pointer.primary_down(),
                pointer.interact_pos(),
                input.modifiers,
            )
        });
        let target = response.hover_pos().and_then(|pointer| self.target_at(view, choice, &scene.proposals, pointer));
        if pressed
            && response.hovered()
            && !egui::Popup::is_any_open(&response.ctx)
            && let Some(position) = position
        {
            let corner = if let Gesture::Corner(corner) = self.gesture { Some(corner) } else { None };
            let target = target.clone().filter(|_| corner.is_none());
            self.gesture = Gesture::Held(Box::new(Press {
                origin: view.to_image(position),
                target,
                modifiers,
                corner,
                is_drag: false,
            }));
        }
        if response.secondary_clicked() {
            self.secondary_click(app, target.clone());
        }
        let mut draft = position.and_then(|position| self.draft(&scene, position));
        let mut unclassed = None;
        if !is_down && let Gesture::Held(press) = self.gesture.clone() {
            self.gesture = Gesture::None;
            if released && draft.is_none() && !press.is_drag {
                draft = self.click(&scene, &press);
            }
            match &draft {
                Some(found) if !found.new_object().is_none_or(is_sound) => draft = None,
                Some(Draft::New(object, _)) if released && choice.armed().is_none() => unclassed = Some(object.clone()),
                Some(draft) if released => self.commit(&scene, draft, &press),
                _ => {}
            }
            response.ctx.request_repaint();
        }
        self.paint(&scene, target.as_ref(), draft.as_ref());
        unclassed
    }

    fn draft(&mut self, scene: &Scene, position: Pos2) -> Option<Draft> {
        let pointer = scene.view.to_image(position);
        let press = match &mut self.gesture {
            Gesture::None => return None,
            Gesture::Corner(corner) => return Some(scene.new_box(*corner, pointer)),
            Gesture::Held(press) => press,
        };
        let distance = scene.view.to_screen(press.origin).distance(position);
        press.is_drag |= distance >= if press.corner.is_some() { REDRAW_FROM } else { DRAG_FROM };
        let Press { origin, target, modifiers, corner, is_drag } = *press.clone();
        if !is_drag {
            return corner.map(|corner| scene.new_box(corner, pointer));
        }
        let (dx, dy) = ((pointer.x - origin.x).round(), (pointer.y - origin.y).round());
        let marquee = Draft::Marquee(Rect::new(origin.x, origin.y, pointer.x, pointer.y));
        let changed = |object: usize, description, change: &dyn Fn(&mut Object)| {
            let mut objects = self.entry.objects.clone();
            change(&mut objects[object]);
            Draft::Changed(objects, description)
        };
        Some(match (target, self.tool) {
            (Some(Target::Landmark { object, slot }), _) => changed(object, "Move landmark", &|object| {
                object.landmarks[slot].position = to_tenths(scene.inside(pointer));
            }),
            (_, Tool::Landmarks) => return self.with_landmark(scene, pointer, modifiers),
            _ if modifiers.shift => marquee,
            (_, Tool::Box) if modifiers.command => scene.new_box(origin, pointer),
            (Some(Target::Handle(object, handle)), _) => changed(object, "Resize box", &|object| {
                let rect = object.rect.map(|rect| handle.dragged(&rect, scene.snapped(pointer)));
                rect.into_iter().filter(|rect| rect.area() > 0.0).for_each(|rect| objects::set_rect(object, rect));
            }),
            (Some(Target::ProposalHandle(proposal, handle)), tool) => {
                // Redrawing a proposal also starts at its corner. Whichever box is more like it is the one meant.
                let (moved, redrawn) =
                    (handle.dragged(&proposal.rect, scene.snapped(pointer)), scene.between(origin, pointer));
                let is_redrawn =
                    tool == Tool::Box && handle.is_corner() && redrawn.iou(&proposal.rect) > moved.iou(&proposal.rect);
                Draft::corrected(&proposal, if is_redrawn { redrawn } else { moved })
            }
            (Some(Target::Proposal(Proposal { object: proposed, rect, .. })), Tool::Select) => {
                let mut object = proposed.clone();
                let (dx, dy) = objects::shift_within(&rect, &scene.view.size.into(), dx, dy);
                objects::shift(&mut object, dx, dy);
                Draft::Corrected(object, proposed)
            }
            (Some(Target::Object(object)), tool)
                if tool == Tool::Select || self.is_chosen && self.selection.contains(&object) =>
            {
                if !self.selection.contains(&object) {
                    self.select([object]);
                }
                Draft::Changed(self.shifted(dx, dy), "Move")
            }
            (_, Tool::Select) => marquee,
            (_, Tool::Box) => scene.new_box(origin, pointer),
        })
    }

    /// The object and slot that a click of the landmark tool fills: the next of the selected object, or else the first
    /// of a box under the pointer that has no points yet.
    pub fn landmark_destination(&self, scene: &Scene, point: Point) -> Option<(usize, usize)> {
        let stack = self.stack_at(scene.view, scene.choice, scene.view.to_screen(point));
        let has_template =
            |object: usize| !scene.app.dataset().classes[self.entry.objects[object].class].landmarks.names.is_empty();
        let has_points = |object: usize| self.entry.objects[object].landmarks.iter().any(Landmark::is_placed);
        let is_under = |object: usize| stack.iter().any(|&(under, _)| under == object);
        // Joints may lie outside their box, so an object that is begun or chosen takes a click anywhere.
        let selected = self.next_landmark(scene.app).filter(|&(object, _)| {
            is_under(object) || has_template(object) && (self.is_chosen || has_points(object) || stack.is_empty())
        });
        let is_waiting = |&&(object, _): &&(usize, f64)| !has_points(object) || !has_template(object);
        let mut waiting: Vec<_> = stack.iter().filter(is_waiting).map(|&(object, _)| object).collect();
        waiting.sort_by_key(|&object| !has_template(object));
        selected.or_else(|| {
            waiting
                .into_iter()
                .find_map(|object| Some((object, open_slot(scene.app, &self.entry.objects[object], &[])?)))
        })
    }

    fn with_landmark(&mut self, scene: &Scene, point: Point, modifiers: Modifiers) -> Option<Draft> {
        let visibility = if modifiers.shift { Visibility::Hidden } else { Visibility::Visible };
        let landmark = Landmark { position: to_tenths(scene.inside(point)), visibility };
        let Some((object, slot)) = self.landmark_destination(scene, point) else {
            let mut object = Object { class: scene.choice.armed().unwrap_or(0), ..Object::default() };
            objects::set_landmark(&mut object, self.first_landmark(), landmark);
            return Some(Draft::New(object, "Place landmark"));
        };
        if self.only_selected().is_none_or(|(selected, _)| selected != object) {
            self.select([object]);
            self.release();
        }
        Some(Draft::Changed(
            self.with_selected(|object| objects::set_landmark(object, slot, landmark)),
            "Place landmark",
        ))
    }

    /// The slot that a new object's first click fills: slots can be skipped before anything is selected.
    pub fn first_landmark(&self) -> usize {
        if self.selection.is_empty() { self.skipped.len() } else { 0 }
    }

    fn click(&mut self, scene: &Scene, press: &Press) -> Option<Draft> {
        let Press { origin, modifiers, .. } = *press;
        match (&press.target, self.tool) {
            (_, Tool::Landmarks) => return self.with_landmark(scene, origin, modifiers),
            (_, Tool::Box) if modifiers.command => self.gesture = Gesture::Corner(origin),
            (Some(Target::Proposal(proposal) | Target::ProposalHandle(proposal, _)), _) => {
                return Some(Draft::New(proposal.object.clone(), "Accept proposal"));
            }
            (Some(target), _) => {
                // Another click in the same place reaches the next box underneath.
                let stack = self.stack_at(scene.view, scene.choice, scene.view.to_screen(origin));
                let chosen = self.only_selected().filter(|_| self.is_chosen).map(|(object, _)| object);
                let depth = stack.iter().position(|&(object, _)| Some(object) == chosen);
                let top = stack.first().map(|&(object, _)| object).or(target.object());
                match (target, depth) {
                    _ if modifiers.shift || modifiers.command => self.toggle(top?),
                    (Target::Object(_), Some(depth))
                        if self.last_click.is_some_and(|last| is_same_place(scene, last, origin)) =>
                    {
                        self.select([stack[(depth + 1) % stack.len()].0]);
                    }
                    (Target::Object(_), _) => self.select(top),
                    _ => self.select(target.object()),
                }
                self.last_click = Some(origin);
            }
            (None, Tool::Box) if !self.is_chosen && Rect::from(scene.view.size).contains(origin) => {
                self.gesture = Gesture::Corner(origin)
            }
            (None, _) => self.select([]),
        }
        None
    }

    fn secondary_click(&mut self, app: &AppContext, target: Option<Target>) {
        self.menu_target = None;
        if std::mem::take(&mut self.gesture) != Gesture::None {
            return;
        }
        if let Some(proposal) = target.as_ref().and_then(Target::proposal) {
            let rejected = vec![proposal.object.clone()];
            app.change(|workspace| workspace.reject(rejected));
        } else if let Some(object) = target.as_ref().and_then(Target::object) {
            if !self.is_chosen || !self.selection.contains(&object) {
                self.select([object]);
            }
            self.menu_target = target;
        }
    }

    fn commit(&mut self, scene: &Scene, draft: &Draft, press: &Press) {
        let app = scene.app;
        match draft {
            Draft::New(object, description) => {
                let skipped = (0..object.landmarks.len()).filter(|&slot| !object.landmarks[slot].is_placed()).collect();
                app.edit(self.add_boxes(app, *description, vec![object.clone()]));
                self.skipped = skipped;
            }
            Draft::Corrected(object, proposed) => {
                let edit = self.add_boxes(app, "Correct proposal", vec![object.clone()]);
                app.send(Command::RejectingEdit(edit, vec![proposed.clone()]));
            }
            Draft::Changed(objects, description) => app.edit(self.replace(app, *description, objects.clone())),
            Draft::Marquee(area) => {
                let is_caught = |object: &Object| object.bounds().is_some_and(|rect| area.contains(rect.center()));
                let caught =
                    self.shown(scene.choice).filter(|(_, object)| is_caught(object)).map(|(position, _)| position);
                let kept = self.selection.iter().copied().filter(|_| press.modifiers.shift && self.is_chosen);
                self.select(caught.chain(kept).collect::<Vec<_>>());
            }
        }
    }
}

/// A slip of the hand, or a drag wholly outside the image, makes a box without an area.
fn is_sound(object: &Object) -> bool {
    object.rect.is_none_or(|rect| rect.area() > 0.0)
}

fn is_same_place(scene: &Scene, first: Point, second: Point) -> bool {
    scene.view.to_screen(first).distance(scene.view.to_screen(second)) < REDRAW_FROM
}
