//! Boxes and points that follow the pointer, in whole pixels of the picture. Each has a name for screen readers.

use egui::{Color32, CursorIcon, Role, Sense, Ui, Vec2, WidgetInfo};

use crate::dataset::Object;
use crate::geometry::{Point, Rect, Size};
use crate::ui::canvas::CanvasView;

const GRIP: f32 = 18.0;
const LEAST_SIDE: f64 = 4.0;

/// Where `held` has been dragged to, while `grip` is being dragged. It stays in the part of the picture on show.
fn dragged(ui: &Ui, view: &CanvasView, name: &str, grip: egui::Rect, held: Point) -> Option<Point> {
    let frame = view.response.rect;
    let response = ui.interact(grip.intersect(frame), ui.scope_id().with(name), Sense::drag());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let response = response.on_hover_cursor(CursorIcon::Grab);
    if response.drag_started() {
        ui.data_mut(|data| data.insert_temp(response.id, held));
    }
    let (start, moved) = (ui.data(|data| data.get_temp::<Point>(response.id))?, response.total_drag_delta()?);
    let (low, high) = (view.to_image(frame.min), view.to_image(frame.max));
    let follow = |start: f64, moved: f32, low: f64, high: f64| {
        start + (f64::from(moved) / view.scale()).min(high - start).max(low - start).round()
    };
    Some(Point::new(follow(start.x, moved.x, low.x, high.x), follow(start.y, moved.y, low.y, high.y)))
}

/// Lets a point be dragged. Returns whether it is.
pub fn point(ui: &Ui, view: &CanvasView, name: &str, point: &mut Point) -> bool {
    let grip = egui::Rect::from_center_size(view.to_screen(*point), Vec2::splat(GRIP));
    let Some(moved) = dragged(ui, view, name, grip, *point) else { return false };
    *point = moved;
    true
}

/// Lets a box be moved.
pub fn body(ui: &Ui, view: &CanvasView, name: &str, rect: &mut Rect) -> bool {
    let (middle, grip) = (rect.center(), view.rect_to_screen(rect).expand(3.0));
    let Some(to) = dragged(ui, view, name, grip, middle) else { return false };
    *rect = rect.translated(to.x - middle.x, to.y - middle.y);
    true
}

/// Lets an object be moved, with its landmarks.
pub fn object(ui: &Ui, view: &CanvasView, name: &str, object: &mut Object) -> bool {
    let Some(rect) = &mut object.rect else { return false };
    let before = *rect;
    let is_dragged = body(ui, view, name, rect);
    for landmark in &mut object.landmarks {
        landmark.position =
            Point::new(landmark.position.x + rect.x1 - before.x1, landmark.position.y + rect.y1 - before.y1);
    }
    is_dragged
}

/// Draws a handle at each corner of a box, and lets it be dragged. Call it after [`body`], to lie on top.
pub fn corners(ui: &Ui, view: &CanvasView, name: &str, rect: &mut Rect, color: Color32) {
    let with_end = |is_high: bool, to: f64, low: f64, high: f64| {
        if is_high { (low, to.max(low + LEAST_SIDE)) } else { (to.min(high - LEAST_SIDE), high) }
    };
    for (index, place) in ["top left", "top right", "bottom left", "bottom right"].into_iter().enumerate() {
        let (right, bottom) = (index % 2 == 1, index >= 2);
        let mut corner = Point::new(if right { rect.x2 } else { rect.x1 }, if bottom { rect.y2 } else { rect.y1 });
        if point(ui, view, &format!("{name}, {place}"), &mut corner) {
            (rect.x1, rect.x2) = with_end(right, corner.x, rect.x1, rect.x2);
            (rect.y1, rect.y2) = with_end(bottom, corner.y, rect.y1, rect.y2);
        }
        handle(view, corner, color);
    }
}

/// Draws a handle at the bottom right of a shape centred on `middle`, and lets it reshape it.
pub fn shape(ui: &Ui, view: &CanvasView, name: &str, middle: Point, shape: &mut Size, color: Color32) -> bool {
    let mut corner = Point::new(middle.x + shape.width / 2.0, middle.y + shape.height / 2.0);
    let is_dragged = point(ui, view, name, &mut corner);
    if is_dragged {
        *shape =
            Size::new((2.0 * (corner.x - middle.x)).max(LEAST_SIDE), (2.0 * (corner.y - middle.y)).max(LEAST_SIDE));
    }
    handle(view, corner, color);
    is_dragged
}

fn handle(view: &CanvasView, position: Point, color: Color32) {
    let place = egui::Rect::from_center_size(view.to_screen(position), Vec2::splat(9.0));
    view.painter.rect(place, 2, color, (1.5, Color32::BLACK), egui::StrokeKind::Outside);
}
