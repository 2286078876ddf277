//! Telling `class x y width height` and pairs for landmarks, as face and plate detectors have, from a polygon. Without
//! a `kpt_shape` no file says which a row is.

use super::rows::Pose;
use crate::formats::catalog::toolkit::*;

const FILES_JUDGED: usize = 48;
const ROWS_JUDGED_PER_FILE: usize = 20;
/// With one or two landmarks a row is too like a triangle or an oriented box to be judged alone.
const LEAST_SHORT_ROWS: usize = 8;

/// Whether a pair is the `-1 -1` that stands for a landmark which is not there. No polygon has such a corner.
pub fn is_absent_mark(pair: &[f64]) -> bool {
    pair == [-1.0, -1.0]
}

/// The landmarks that a sample of the rows have, if they clearly are no polygons.
pub fn infer(input: &ReaderInput, label_files: &[Arc<Path>]) -> Option<Pose> {
    let mut long_rows = Vec::new();
    let files: Vec<_> = label_files.iter().step_by(label_files.len().div_ceil(FILES_JUDGED * 16).max(1)).collect();
    let texts = files.into_iter().filter_map(|file| input.read(file).ok()).filter(|text| !text.is_empty());
    for text in texts.take(FILES_JUDGED) {
        let numbers = rows(&text).take(ROWS_JUDGED_PER_FILE).filter_map(|row| row.numbers(row.fields().get(1..)?).ok());
        long_rows.extend(numbers.filter(|numbers| numbers.len() > 5));
    }
    let length = long_rows.first()?.len();
    let has_visibility = long_rows.iter().all(|row| Pose::guess(&row[4..]).is_some());
    if length % 2 == 1 || has_visibility || long_rows.iter().any(|row| row.len() != length) {
        return None;
    }
    let landmarks = (length - 4) / 2;
    let share =
        |test: fn(&[f64]) -> bool| long_rows.iter().filter(|row| test(row)).count() as f64 / long_rows.len() as f64;
    let is_marked = share(|row| row[4..].chunks(2).any(is_absent_mark)) > 0.0;
    let is_shaped =
        share(has_points_in_box) >= 0.9 && share(|row| has_stray_second_corner(row) || crosses_itself(row)) >= 0.5;
    (is_marked || is_shaped && (landmarks > 2 || long_rows.len() >= LEAST_SHORT_ROWS))
        .then_some(Pose { landmarks, has_visibility: false })
}

fn points(row: &[f64]) -> impl Iterator<Item = Point> {
    row[4..].chunks(2).filter(|pair| *pair != [0.0, 0.0]).map(|pair| Point::new(pair[0], pair[1]))
}

fn grown(center: Point, size: Size) -> Rect {
    Rect::from_center_size(center, Size::new(1.25 * size.width, 1.25 * size.height))
}

fn has_points_in_box(row: &[f64]) -> bool {
    let rect = grown(Point::new(row[0], row[1]), Size::new(row[2], row[3]));
    points(row).all(|point| rect.contains(point))
}

/// Whether the width and height, taken for a polygon's second corner, would lie away from all its other corners.
fn has_stray_second_corner(row: &[f64]) -> bool {
    let (center, corner) = (Point::new(row[0], row[1]), Point::new(row[2], row[3]));
    match Rect::enclosing(points(row).chain([center])).filter(|_| row.len() > 8) {
        Some(others) => center.distance(corner) > others.diagonal(),
        None => !grown(center, Size::new(row[2], row[3])).contains(corner),
    }
}

/// Whether one of the first sides would cross another, if the row were a polygon.
fn crosses_itself(row: &[f64]) -> bool {
    let corners: Vec<_> = row.chunks(2).map(|pair| Point::new(pair[0], pair[1])).collect();
    let sides = || corners.iter().zip(corners.iter().cycle().skip(1));
    let turn = |a: &Point, b: &Point, c: &Point| (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
    let parts = |(a, b), (c, d)| turn(a, b, c) * turn(a, b, d) < 0.0;
    sides().take(8).any(|one| sides().any(|other| parts(one, other) && parts(other, one)))
}
