//! Drawings as lists of filled shapes, so that one description gives the pixels, the box and the silhouette.

use tiny_skia::{
    FillRule, GradientStop, LinearGradient, Mask, Paint, Path, PathBuilder, Pixmap, RadialGradient, Rect, Shader,
    SpreadMode, Transform,
};

use super::color::{Color, SHADE};
use super::light::Light;

pub type Xy = (f32, f32);

/// Things are drawn in metres, facing right, with y up and the origin on the ground under their middle.
#[derive(Default)]
pub struct Figure {
    shapes: Vec<Shape>,
    pub landmarks: Vec<Xy>,
}

struct Shape {
    path: Path,
    color: Color,
    fill: Fill,
    /// It hides what lies behind it, but is outside the box.
    is_carried: bool,
}

#[derive(Clone, Copy)]
enum Fill {
    Flat,
    /// An upright rectangle on whole pixels: crisp, and several times quicker.
    Block,
    /// Fades out from the middle.
    Halo,
    /// Runs into another colour, from the top of the picture down.
    Towards(Color),
}

impl Figure {
    fn push(&mut self, path: Option<Path>, color: Color, fill: Fill) {
        self.shapes.extend(path.map(|path| Shape { path, color, fill, is_carried: false }));
    }

    pub fn block(&mut self, color: Color, a: Xy, b: Xy) {
        self.push(rect(a, b).map(PathBuilder::from_rect), color, Fill::Block);
    }

    pub fn gradient(&mut self, top: Color, bottom: Color, a: Xy, b: Xy) {
        self.push(rect(a, b).map(PathBuilder::from_rect), top, Fill::Towards(bottom));
    }

    pub fn oval(&mut self, color: Color, center: Xy, radii: Xy) {
        self.push(oval(center, radii), color, Fill::Flat);
    }

    pub fn disc(&mut self, color: Color, center: Xy, radius: f32) {
        self.oval(color, center, (radius, radius));
    }

    pub fn halo(&mut self, color: Color, center: Xy, radii: Xy) {
        self.push(oval(center, radii), color, Fill::Halo);
    }

    /// The patch of shade under a thing.
    pub fn shadow(&mut self, half_width: f32, half_depth: f32) {
        self.oval(SHADE.faded(0.28), (0.0, 0.02), (half_width, half_depth));
    }

    pub fn ring(&mut self, color: Color, (x, y): Xy, radius: f32, width: f32) {
        let mut path = PathBuilder::new();
        path.push_circle(x, y, radius);
        path.push_circle(x, y, radius - width);
        self.push(path.finish(), color, Fill::Flat);
    }

    pub fn polygon(&mut self, color: Color, corners: &[Xy]) {
        let mut path = PathBuilder::new();
        path.move_to(corners[0].0, corners[0].1);
        for &(x, y) in &corners[1..] {
            path.line_to(x, y);
        }
        path.close();
        self.push(path.finish(), color, Fill::Flat);
    }

    /// A polygon whose corners, given as x, y and reach, are rounded off.
    pub fn rounded(&mut self, color: Color, corners: &[(f32, f32, f32)]) {
        let mut path = PathBuilder::new();
        for (index, &(x, y, reach)) in corners.iter().enumerate() {
            let [entry, exit] = [corners.len() - 1, 1].map(|step| {
                let (to_x, to_y, _) = corners[(index + step) % corners.len()];
                let share = (reach / (to_x - x).hypot(to_y - y)).min(0.5);
                (x + (to_x - x) * share, y + (to_y - y) * share)
            });
            if index == 0 {
                path.move_to(entry.0, entry.1)
            } else {
                path.line_to(entry.0, entry.1)
            }
            path.quad_to(x, y, exit.0, exit.1);
        }
        path.close();
        self.push(path.finish(), color, Fill::Flat);
    }

    /// A rectangle with rounded corners.
    pub fn slab(&mut self, color: Color, (x1, y1): Xy, (x2, y2): Xy, reach: f32) {
        self.rounded(color, &[(x1, y1, reach), (x2, y1, reach), (x2, y2, reach), (x1, y2, reach)]);
    }

    /// A stroke with round ends that narrows from one width to another.
    pub fn limb(&mut self, color: Color, from: Xy, to: Xy, (from_width, to_width): Xy) {
        let length = (to.0 - from.0).hypot(to.1 - from.1).max(1e-4);
        let (dx, dy) = ((to.0 - from.0) / length, (to.1 - from.1) / length);
        let mut path = PathBuilder::new();
        path.move_to(from.0 - dy * from_width / 2.0, from.1 + dx * from_width / 2.0);
        for ((x, y), radius) in [(to, to_width / 2.0), (from, -from_width / 2.0)] {
            let (side_x, side_y) = (-dy * radius, dx * radius);
            let (tip_x, tip_y) = (x + dx * radius * 4.0 / 3.0, y + dy * radius * 4.0 / 3.0);
            path.line_to(x + side_x, y + side_y);
            path.cubic_to(tip_x + side_x, tip_y + side_y, tip_x - side_x, tip_y - side_y, x - side_x, y - side_y);
        }
        path.close();
        self.push(path.finish(), color, Fill::Flat);
    }

    pub fn line(&mut self, color: Color, points: &[Xy], width: f32) {
        for ends in points.windows(2) {
            self.limb(color, ends[0], ends[1], (width, width));
        }
    }

    /// Draws another figure over this one.
    pub fn add(&mut self, other: Self) {
        self.shapes.extend(other.shapes);
    }

    /// Draws over this figure something that is no part of it, such as an umbrella.
    pub fn carry(&mut self, other: Self) {
        self.shapes.extend(other.shapes.into_iter().map(|shape| Shape { is_carried: true, ..shape }));
    }

    /// Its faint image in wet ground, if it stands on this row of pixels.
    pub fn reflection(&self, row: f32) -> Self {
        let faint = |shape: &Shape| Shape { path: shape.path.clone(), color: shape.color.faded(0.1), ..*shape };
        let upright = Self { shapes: self.solid().map(faint).collect(), landmarks: Vec::new() };
        upright.transformed(Transform::from_row(1.0, 0.0, 0.0, -0.7, 0.0, 1.7 * row))
    }

    pub fn transformed(self, transform: Transform) -> Self {
        let moved = |shape: Shape| Some(Shape { path: shape.path.transform(transform)?, ..shape });
        let landmarks = self.landmarks.into_iter().map(|(x, y)| {
            let mut point = tiny_skia::Point::from_xy(x, y);
            transform.map_point(&mut point);
            (point.x, point.y)
        });
        Self { landmarks: landmarks.collect(), shapes: self.shapes.into_iter().filter_map(moved).collect() }
    }

    /// All but its shadow and the light it throws.
    fn solid(&self) -> impl Iterator<Item = &Shape> {
        self.shapes.iter().filter(|shape| shape.color.alpha >= 1.0)
    }

    /// The thing itself.
    fn body(&self) -> impl Iterator<Item = &Path> {
        self.solid().filter(|shape| !shape.is_carried).map(|shape| &shape.path)
    }

    pub fn bounds(&self) -> crate::geometry::Rect {
        let rects = self.body().filter_map(Path::compute_tight_bounds).map(|rect| {
            crate::geometry::Rect::new(rect.left().into(), rect.top().into(), rect.right().into(), rect.bottom().into())
        });
        rects.reduce(|a, b| a.hull(&b)).unwrap_or_default()
    }

    pub fn fill_silhouette(&self, mask: &mut Mask, transform: Transform) {
        for path in self.body() {
            mask.fill_path(path, FillRule::EvenOdd, false, transform);
        }
    }

    /// Its silhouette with what it carries.
    pub fn fill_cover(&self, mask: &mut Mask, transform: Transform) {
        for shape in self.solid() {
            mask.fill_path(&shape.path, FillRule::EvenOdd, false, transform);
        }
    }

    /// Paints a figure that has been transformed into pixels.
    pub fn paint(&self, pixmap: &mut Pixmap, light: &Light, haze: f32) {
        for Shape { path, color, fill, .. } in &self.shapes {
            let area = path.bounds();
            if area.right() < 0.0 || area.left() > pixmap.width() as f32 || area.bottom() < 0.0 {
                continue;
            }
            let stops =
                |end| vec![GradientStop::new(0.0, light.on(*color, haze)), GradientStop::new(1.0, light.on(end, haze))];
            let (origin, down) = ((0.0, 0.0).into(), (0.0, 1.0).into());
            let shader = match fill {
                Fill::Flat | Fill::Block => Some(Shader::SolidColor(light.on(*color, haze))),
                Fill::Towards(end) => {
                    LinearGradient::new(origin, down, stops(*end), SpreadMode::Pad, from_unit_square(area))
                }
                Fill::Halo => {
                    let centered = from_unit_square(area).pre_translate(0.5, 0.5);
                    RadialGradient::new(origin, 0.0, origin, 0.5, stops(color.faded(0.0)), SpreadMode::Pad, centered)
                }
            };
            let Some(shader) = shader else { continue };
            let paint = Paint { shader, anti_alias: matches!(fill, Fill::Flat), ..Paint::default() };
            if matches!(fill, Fill::Block | Fill::Towards(_)) {
                let (left, top) = (area.left().round(), area.top().round());
                let far = (area.right().round().max(left + 1.0), area.bottom().round().max(top + 1.0));
                pixmap.fill_rect(rect((left, top), far).unwrap_or(area), &paint, Transform::identity(), None);
            } else {
                pixmap.fill_path(path, &paint, FillRule::EvenOdd, Transform::identity(), None);
            }
        }
    }
}

fn from_unit_square(area: Rect) -> Transform {
    Transform::from_row(area.width(), 0.0, 0.0, area.height(), area.left(), area.top())
}

fn rect(a: Xy, b: Xy) -> Option<Rect> {
    Rect::from_ltrb(a.0.min(b.0), a.1.min(b.1), a.0.max(b.0), a.1.max(b.1))
}

fn oval((x, y): Xy, (half_width, half_height): Xy) -> Option<Path> {
    PathBuilder::from_oval(rect((x - half_width, y - half_height), (x + half_width, y + half_height))?)
}
