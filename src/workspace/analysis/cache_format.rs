//! An image's candidates as the bytes of a file in the cache.
//!
//! A file is a run of `f64`s: the number of candidates, then for each its [`HEAD`], three for every landmark, and its shape.

use std::sync::Arc;

use crate::dataset::{DetectedShape, Detection, Geometry, Landmark, Origin, Visibility};
use crate::geometry::{Mask, Point, Rect};

/// Class, score, the four corners, grid (−1 if unknown), anchor, column, row, the number of landmarks, and how many numbers
/// the shape takes: none without one, and −1 if it is that of the candidate before.
const HEAD: usize = 12;

pub fn encode(candidates: &[Detection]) -> Vec<u8> {
    let mut numbers = vec![candidates.len() as f64];
    let mut last_shape = None;
    for Detection { class, score, rect, landmarks, origin, shape } in candidates {
        let is_repeat = shape.as_ref().zip(last_shape).is_some_and(|(shape, last)| Arc::ptr_eq(shape, last));
        last_shape = shape.as_ref();
        let shape = shape.as_deref().filter(|_| !is_repeat).map(encode_shape).unwrap_or_default();
        let landmarks = landmarks.as_deref().unwrap_or_default();
        numbers.extend([*class as f64, *score, rect.x1, rect.y1, rect.x2, rect.y2]);
        numbers.extend(origin.map_or([-1.0; 4], |o| [o.grid.into(), o.anchor.into(), o.column.into(), o.row.into()]));
        numbers.extend([landmarks.len() as f64, if is_repeat { -1.0 } else { shape.len() as f64 }]);
        numbers.extend(landmarks.iter().flat_map(|l| [l.position.x, l.position.y, f64::from(l.visibility as u8)]));
        numbers.extend(shape);
    }
    numbers.into_iter().flat_map(f64::to_le_bytes).collect()
}

/// The image's size and whether it is a mask. Then an oriented box's corners, or a number for each stretch of the mask.
fn encode_shape(DetectedShape { geometry, image_size, .. }: &DetectedShape) -> Vec<f64> {
    let is_mask = matches!(geometry, Geometry::Mask(_));
    let mut numbers = vec![image_size.width.into(), image_size.height.into(), is_mask.into()];
    numbers.extend(geometry.polygons().concat().iter().flat_map(|corner| [corner.x, corner.y]));
    if let Geometry::Mask(mask) = geometry {
        numbers
            .extend(mask.spans().map(|(x, rows)| (u64::from(x) << 32 | u64::from(rows.start << 16 | rows.end)) as f64));
    }
    numbers
}

fn decode_shape(numbers: &[f64]) -> Option<Arc<DetectedShape>> {
    let (&[width, height, is_mask], rest) = numbers.split_first_chunk()?;
    let geometry = if is_mask > 0.0 {
        let span = |packed: u64| ((packed >> 32) as u32, u32::from((packed >> 16) as u16)..u32::from(packed as u16));
        Geometry::Mask(Mask::from_spans(rest.iter().map(|&number| span(number as u64))))
    } else {
        Geometry::OrientedBox(rest.as_chunks().0.first_chunk()?.map(|[x, y]| Point::new(x, y)))
    };
    Some(DetectedShape::new(geometry, (width as u32, height as u32).into(), is_mask > 0.0))
}

pub fn decode(bytes: &[u8]) -> Option<Vec<Detection>> {
    let numbers: Vec<_> = bytes.as_chunks().0.iter().map(|number| f64::from_le_bytes(*number)).collect();
    let (count, mut rest) = numbers.split_first()?;
    let mut candidates = Vec::<Detection>::with_capacity((*count as usize).min(rest.len() / HEAD));
    while let Some((head, tail)) = rest.split_first_chunk::<HEAD>() {
        let [class, score, x1, y1, x2, y2, grid, anchor, column, row, landmarks, shape_len] = *head;
        let (points, shape);
        (points, rest) = tail.split_at_checked((3.0 * landmarks) as usize)?;
        (shape, rest) = rest.split_at_checked(shape_len as usize)?;
        let landmark = |[x, y, visibility]: &[f64; 3]| Landmark {
            position: Point::new(*x, *y),
            visibility: [Visibility::Absent, Visibility::Hidden, Visibility::Visible][(*visibility as usize).min(2)],
        };
        let origin = Origin { grid: grid as u8, anchor: anchor as u8, column: column as u16, row: row as u16 };
        candidates.push(Detection {
            class: class as usize,
            score,
            rect: Rect { x1, y1, x2, y2 },
            landmarks: (!points.is_empty()).then(|| points.as_chunks().0.iter().map(landmark).collect()),
            shape: if shape_len < 0.0 { candidates.last()?.shape.clone() } else { decode_shape(shape) },
            origin: (grid >= 0.0).then_some(origin),
        });
    }
    (rest.is_empty() && candidates.len() as f64 == *count).then_some(candidates)
}
