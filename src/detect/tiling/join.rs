//! Comparing and joining the pieces of an object that seams have cut.

use super::Tile;
use crate::dataset::{DetectedShape, Detection, Geometry, Landmark};
use crate::geometry::{Mask, Point, Rect, polygon};

/// How much of `region` each of two detections covers, and how much both do. It goes by their shapes, if they have any.
pub(super) fn areas_within(a: &Detection, b: &Detection, region: &Rect) -> ([f64; 2], f64) {
    match (a.geometry(), b.geometry()) {
        (Some(Geometry::OrientedBox(a)), Some(Geometry::OrientedBox(b))) => {
            let [a, b] = [a, b].map(|corners| polygon::clip(corners, region).concat());
            ([&a, &b].map(|part| polygon::signed_area(part).abs()), polygon::shared_area(&a, &b))
        }
        (Some(Geometry::Mask(a)), Some(Geometry::Mask(b))) if a.area().min(b.area()) > 0.0 => {
            let [a, b] = [a, b].map(|mask| mask.clipped(region));
            ([a.area(), b.area()], a.shared_area(&b))
        }
        _ => {
            let [a, b] = [a, b].map(|detection| detection.rect.clipped(region));
            ([a.area(), b.area()], a.intersection_area(&b))
        }
    }
}

/// One detection from pieces in different tiles, the best first.
pub(super) fn joined(pieces: &[(&Tile, &Detection)]) -> Detection {
    let (tile, best) = pieces[0];
    // What a box says of the far side of a seam is a guess.
    let parts = pieces.iter().map(|(tile, piece)| piece.rect.clipped(&tile.region));
    let mut rect = parts.reduce(|a, b| a.hull(&b)).unwrap_or(best.rect);
    let geometry = match best.geometry() {
        Some(Geometry::OrientedBox(_)) => {
            let shown =
                |(tile, piece): &(&Tile, &Detection)| Some(polygon::clip(piece.corners()?, &tile.region).concat());
            let corners: Vec<Point> = pieces.iter().filter_map(shown).flatten().collect();
            let geometry = polygon::smallest_box(&corners).map(Geometry::OrientedBox);
            rect = geometry.as_ref().and_then(Geometry::extent).unwrap_or(rect);
            geometry
        }
        Some(_) => {
            let masks = pieces.iter().filter_map(|(_, piece)| Some(piece.shape.as_ref()?.mask()));
            Some(Geometry::Mask(Mask::from_spans(masks.flat_map(Mask::spans))))
        }
        None => None,
    };
    let shape =
        geometry.zip(best.shape.as_ref()).map(|(new, old)| DetectedShape::new(new, tile.image, old.has_own_box));
    let landmarks = best.landmarks.as_ref().map(|own| (0..own.len()).map(|index| landmark(pieces, index)).collect());
    Detection { rect, shape, landmarks, ..best.clone() }
}

/// From the tile that is surest of it, and then has it farthest from its edges: a point beyond a seam is put near that.
fn landmark(pieces: &[(&Tile, &Detection)], index: usize) -> Landmark {
    let rated = |(tile, piece): &(&Tile, &Detection)| {
        let landmark = *piece.landmarks.as_ref()?.get(index)?;
        let (Point { x, y }, Rect { x1, y1, x2, y2 }) = (landmark.position, tile.region);
        let depth = (x - x1).min(x2 - x).min(y - y1).min(y2 - y);
        Some(((landmark.is_placed() && depth >= 0.0, landmark.visibility as u8, depth), landmark))
    };
    let best = pieces.iter().filter_map(rated).reduce(|best, other| if other.0 > best.0 { other } else { best });
    best.map(|(_, landmark)| landmark).unwrap_or_default()
}
