//! What an overlay draws on: an image's place on the screen.

use std::cell::{Cell, RefCell};

use egui::{Color32, Painter, Pos2, Response, Shape, Stroke, StrokeKind, pos2};

use super::tags::{self, Tag};
use crate::geometry::{PixelSize, Point, Rect, Transform, polygon};
use crate::ui::theme;

/// An image on screen. Overlays are functions that paint on it, each over those called before.
pub struct CanvasView {
    /// Clipped to the canvas.
    pub painter: Painter,
    /// The pointer's doings on the canvas.
    pub response: Response,
    pub screen_from_image: Transform,
    /// The upright size of the image.
    pub size: PixelSize,
    /// The size of the tags' type.
    pub tag_size: Cell<f32>,
    tags: RefCell<Vec<Tag>>,
}

/// How a box is outlined. Style, not only colour, tells kinds of box apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Solid,
    Dashed,
    Dotted,
}

impl CanvasView {
    /// Runs `overlays` over an image of `size` that covers `place`, and then lays out their tags on top.
    pub fn over<R>(
        painter: Painter,
        response: Response,
        place: egui::Rect,
        size: PixelSize,
        overlays: impl FnOnce(&Self) -> R,
    ) -> R {
        let screen_from_image = Transform::between(&size.into(), &from_egui(place));
        let view = Self {
            painter,
            response,
            screen_from_image,
            size,
            tag_size: theme::SMALL_SIZE.into(),
            tags: RefCell::default(),
        };
        let result = overlays(&view);
        tags::paint(&view.painter, view.tags.take(), view.tag_size.get(), view.response.hover_pos());
        result
    }

    pub fn to_screen(&self, point: Point) -> Pos2 {
        let point = self.screen_from_image.point(point);
        pos2(point.x as f32, point.y as f32)
    }

    pub fn rect_to_screen(&self, rect: &Rect) -> egui::Rect {
        to_egui(&self.screen_from_image.rect(rect))
    }

    pub fn to_image(&self, position: Pos2) -> Point {
        self.screen_from_image.inverse().point(Point::new(position.x.into(), position.y.into()))
    }

    /// The canvas in image pixels. It may reach past the image.
    pub fn visible(&self) -> Rect {
        self.screen_from_image.inverse().rect(&from_egui(self.painter.clip_rect()))
    }

    /// Screen points per image pixel.
    pub fn scale(&self) -> f64 {
        self.screen_from_image.scale_x
    }

    /// Where the pointer is, in image pixels, while it is over the canvas or dragging. It may be outside the image.
    pub fn pointer(&self) -> Option<Point> {
        self.response.interact_pointer_pos().or(self.response.hover_pos()).map(|position| self.to_image(position))
    }

    /// Outlines a box, with a dark edge that keeps it visible on any photo.
    pub fn outline(&self, rect: &Rect, stroke: impl Into<Stroke>, line: Line) {
        let (stroke, on_screen) = (stroke.into(), self.rect_to_screen(rect));
        let visible = self.painter.clip_rect().expand(8.0);
        if !visible.intersects(on_screen) {
            return;
        }
        // Dashes are counted along the whole outline, which is enormous when zoomed in.
        let rect = on_screen.intersect(visible);
        let corners = [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()];
        for stroke in self.with_halo(stroke) {
            match line {
                Line::Solid => drop(self.painter.rect_stroke(rect, 0, stroke, StrokeKind::Middle)),
                _ => self.stroke_path(&corners, stroke, line),
            }
        }
    }

    /// Draws a line through the points, with the same dark edge.
    pub fn path(&self, points: impl IntoIterator<Item = Point>, stroke: impl Into<Stroke>, line: Line) {
        let mut points: Vec<_> = points.into_iter().map(|point| self.to_screen(point)).collect();
        // Corners closer than this cannot be seen, and make the line ragged.
        points.dedup_by(|next, kept| next.distance_sq(*kept) < 0.5);
        let visible = self.painter.clip_rect().expand(8.0);
        let is_visible = |ends: &[Pos2; 2]| visible.intersects(egui::Rect::from_two_pos(ends[0], ends[1]));
        let edges: Vec<[Pos2; 2]> = points.array_windows().copied().filter(is_visible).collect();
        for stroke in self.with_halo(stroke.into()) {
            for run in edges.chunk_by(|first, second| first[1] == second[0]) {
                let points: Vec<_> = run.iter().map(|edge| edge[0]).chain([run[run.len() - 1][1]]).collect();
                self.stroke_path(&points, stroke, line);
            }
        }
    }

    /// The dark edge and then the line. Both have the gaps, or on a light photo a dashed line would look solid.
    fn with_halo(&self, stroke: Stroke) -> [Stroke; 2] {
        // Whole pixels keep the colour from running into its edge.
        let pixel = self.painter.pixels_per_point().recip();
        let stroke = Stroke::new((stroke.width / pixel).round().max(1.0) * pixel, stroke.color);
        let halo_color = theme::HALO.gamma_multiply(0.65).gamma_multiply_u8(stroke.color.a());
        [Stroke::new(stroke.width + 2.0 * pixel, halo_color), stroke]
    }

    fn stroke_path(&self, points: &[Pos2], stroke: Stroke, line: Line) {
        match line {
            Line::Solid => drop(self.painter.line(points.to_vec(), stroke)),
            Line::Dashed => self.painter.extend(Shape::dashed_line(points, stroke, 7.0, 4.0)),
            Line::Dotted => self.painter.extend(Shape::dashed_line(points, stroke, 2.0, 3.0)),
        }
    }

    pub fn fill(&self, rect: &Rect, color: Color32) {
        self.painter.rect_filled(self.rect_to_screen(rect), 0, color);
    }

    /// Tints what the polygons cover, a row of the screen at a time, since egui fills only convex ones.
    pub fn fill_polygons(&self, polygons: &[Vec<Point>], color: Color32) {
        let edges = polygons.iter().flat_map(|polygon| polygon::edges(polygon));
        let edges = Vec::from_iter(edges.map(|(start, end)| (self.to_screen(start), self.to_screen(end))));
        let (mut mesh, canvas) = (egui::Mesh::default(), self.painter.clip_rect());
        for top in (canvas.top() as i32..canvas.bottom().ceil() as i32).map(|row| row as f32) {
            let crossed = edges.iter().filter(|(a, b)| (a.y > top + 0.5) != (b.y > top + 0.5));
            let mut crossings = Vec::from_iter(crossed.map(|(a, b)| egui::remap(top + 0.5, a.y..=b.y, a.x..=b.x)));
            crossings.sort_by(f32::total_cmp);
            for &[left, right] in crossings.as_chunks().0 {
                mesh.add_colored_rect(egui::Rect::from_x_y_ranges(left..=right, top..=top + 1.0), color);
            }
        }
        self.painter.add(mesh);
    }

    /// Names a box with a tag filled in its colour. Tags keep clear of each other, and one that finds no room shows
    /// only while its box is under the pointer. Earlier tags get room first.
    pub fn tag(&self, rect: &Rect, text: impl Into<String>, color: Color32) {
        self.push_tag(rect, text.into(), color, theme::text_on(color));
    }

    /// A [`tag`](Self::tag) with coloured text on a dark ground, for what is not a label.
    pub fn dark_tag(&self, rect: &Rect, text: impl Into<String>, color: Color32) {
        self.push_tag(rect, text.into(), theme::DARK.canvas.gamma_multiply(0.88), color);
    }

    fn push_tag(&self, rect: &Rect, text: String, fill: Color32, text_color: Color32) {
        self.tags.borrow_mut().push(Tag { owner: self.rect_to_screen(rect), text, fill, text_color });
    }
}

pub fn to_egui(rect: &Rect) -> egui::Rect {
    egui::Rect::from_min_max(pos2(rect.x1 as f32, rect.y1 as f32), pos2(rect.x2 as f32, rect.y2 as f32))
}

pub fn from_egui(rect: egui::Rect) -> Rect {
    Rect::new(rect.min.x.into(), rect.min.y.into(), rect.max.x.into(), rect.max.y.into())
}
