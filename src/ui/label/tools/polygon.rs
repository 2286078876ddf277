//! Draws polygons: a vertex for each click, or a stretch of them for a drag.

use super::boxes::over_proposals;
use super::oriented::is_held;
use super::select::Select;
use super::*;
use crate::dataset::Geometry;
use crate::dataset::editing::{objects, shapes};
use crate::geometry::polygon;
use crate::ui::canvas::Line;
use crate::ui::label::shape_parts::ShapePart;
use crate::ui::label::target::GRIP;
use crate::ui::theme;

pub const KIND: ToolKind = ToolKind {
    name: "Polygon tool",
    icon: Icon::Pentagon,
    keys: &[Key::L],
    shows_handles: true,
    keeps_choice: false,
    needs: Need::Nothing,
    wheel: Wheel::Zooms,
    start: || Box::<Polygons>::default(),
};

/// How far, in screen points, the vertices of a stroke may stray from it.
const STROKE_TOLERANCE: f64 = 1.2;

/// What the polygon is for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    NewObject,
    /// The selected object's shape, in place of the one that it has.
    Outline,
    /// One more piece of the selected object.
    Piece,
}

#[derive(Default)]
struct Polygons {
    purpose: Purpose,
    vertices: Vec<Point>,
    /// Where the pointer has been in this drag.
    stroke: Vec<Point>,
    /// Set by the key that closes it.
    is_to_close: bool,
    select: Select,
}

/// Takes up the tool, to draw the selected object's outline or another piece of it.
pub fn draw_on_selection(tab: &mut LabelTab, purpose: Purpose) {
    tab.take_up(&KIND);
    tab.gesture.tool = Box::new(Polygons { purpose, ..Polygons::default() });
}

impl Tool for Polygons {
    fn hover(&mut self, context: &ToolContext) {
        let (view, subject) = (context.view, self.subject(context));
        let class = subject.map_or(context.armed(), |object| context.editor.entry.objects[object].class);
        let next =
            view.pointer().map(|pointer| self.closing_vertex(context, pointer).unwrap_or(context.inside(pointer)));
        let points = self.vertices.iter().chain(&self.stroke).copied().chain(next);
        view.path(points, (2.0, theme::class_color(context.classes(), class)), Line::Solid);
        for (index, &vertex) in self.vertices.iter().enumerate() {
            let radius = if index > 0 { 2.5 } else { 4.0 + 2.0 * f32::from(next == Some(vertex)) };
            view.painter.circle(view.to_screen(vertex), radius, egui::Color32::WHITE, (1.0, egui::Color32::BLACK));
        }
    }

    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        context.target_at(pointer, Reach::Selection).filter(|_| !self.is_under_way())
    }

    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        let hint = match self.purpose {
            _ if !self.vertices.is_empty() => {
                "Click the first vertex, or press Enter, to close · Backspace takes one back · Esc cancels"
            }
            Purpose::Outline => "Click or drag around the selected object · Esc cancels",
            Purpose::Piece => "Click or drag around another piece of the selected object · Esc cancels",
            Purpose::NewObject if is_held(context, target) => return self.select.hint(context, target),
            Purpose::NewObject => {
                "Click each vertex, or drag around the object · Shift+click begins a piece of the selected one"
            }
        };
        (CursorIcon::Crosshair, hint)
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        if matches!(press.target, Some(Target::ShapePart(_, ShapePart::Edge(_)))) && press.modifiers.is_none() {
            return self.select.click(context, press);
        }
        let is_last = |last: &Point| last.distance(press.origin) * context.view.scale() < 3.0;
        if self.closing_vertex(context, press.origin).is_some() || self.vertices.last().is_some_and(is_last) {
            return self.close(context);
        }
        self.add(context, press, &[press.origin]);
        None
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        if is_held(context, press.target.as_ref()) && press.modifiers.is_none() {
            return self.select.drag(context, press);
        }
        self.stroke.extend(self.stroke.is_empty().then_some(context.inside(press.origin)));
        self.stroke.push(context.inside(press.pointer));
        if !press.is_released {
            return None;
        }
        let stroke = polygon::simplify_line(&std::mem::take(&mut self.stroke), STROKE_TOLERANCE / context.view.scale());
        self.add(context, press, &stroke);
        // A hand that draws a loop lets go less exactly than one that clicks.
        let gap = self.vertices.first()?.distance(context.inside(press.pointer)) * context.view.scale();
        if gap > 2.0 * f64::from(GRIP) || self.vertices.len() < 4 {
            return None;
        }
        self.vertices.pop();
        self.close(context)
    }

    fn is_under_way(&self) -> bool {
        self.purpose != Purpose::NewObject || !self.vertices.is_empty() || !self.stroke.is_empty()
    }

    fn ended(&mut self, context: &mut ToolContext) -> Option<Draft> {
        std::mem::take(&mut self.is_to_close).then(|| self.close(context))?
    }

    fn actions(&self, _: &LabelTab, _: &AppContext, is_in_use: bool) -> Vec<Action> {
        let on_tool = |run: fn(&mut Self)| {
            move |tab: &mut LabelTab, _: &AppContext| {
                if let Some(tool) = tab.gesture.tool_mut() {
                    run(tool);
                }
            }
        };
        // At other times their keys belong to other rows.
        if !is_in_use || self.vertices.is_empty() {
            return Vec::new();
        }
        vec![
            Action::new("Close the polygon", on_tool(|tool| tool.is_to_close = true))
                .key(Key::Enter)
                .enabled(self.vertices.len() >= 3),
            Action::new("Take back the last vertex", on_tool(|tool| _ = tool.vertices.pop())).key(Key::Backspace),
        ]
    }

    fn take_up(&self, editor: &mut Editor) {
        editor.release();
    }
}

impl Polygons {
    /// The object that the polygon is for, unless that is a new one.
    fn subject(&self, context: &ToolContext) -> Option<usize> {
        context.editor.only_selected().filter(|_| self.purpose != Purpose::NewObject).map(|(object, _)| object)
    }

    /// The first vertex, if a click here would close the polygon on it.
    fn closing_vertex(&self, context: &ToolContext, pointer: Point) -> Option<Point> {
        let is_near = |first: &Point| first.distance(pointer) * context.view.scale() <= f64::from(GRIP);
        self.vertices.first().copied().filter(|first| self.vertices.len() >= 3 && is_near(first))
    }

    fn add(&mut self, context: &ToolContext, press: &Press, points: &[Point]) {
        if self.vertices.is_empty()
            && self.purpose == Purpose::NewObject
            && press.modifiers.shift
            && context.editor.only_selected().is_some_and(|(_, object)| shapes::has_pieces(object))
        {
            self.purpose = Purpose::Piece;
        }
        self.vertices.extend(points.iter().map(|&point| context.inside(point).to_tenths()));
        self.vertices.dedup();
    }

    /// Ends the polygon, unless it does not enclose anything yet.
    fn close(&mut self, context: &ToolContext) -> Option<Draft> {
        let geometry = Geometry::of_polygons([self.vertices.clone()]);
        let extent = geometry
            .extent()
            .filter(|_| geometry.to_oriented_box().is_some_and(|corners| polygon::signed_area(&corners) >= 1.0))?;
        let (subject, Self { purpose, vertices, .. }) = (self.subject(context), std::mem::take(self));
        let Some(object) = subject else { return Some(over_proposals(context, extent).with_geometry(geometry)) };
        Some(context.changed(object, |object| {
            if purpose == Purpose::Piece {
                shapes::add_piece(object, vertices);
                return "Add piece";
            }
            objects::set_geometry(object, geometry);
            "Draw outline"
        }))
    }
}
