//! The labels of a scene, with what hides what.

use tiny_skia::{Mask, Transform};

use super::SIZE;
use super::cast::Thing;
use crate::dataset::{Flags, Landmark, Object, Visibility};
use crate::geometry::{Point, Rect};

/// Silhouettes are compared at one sample for this many pixels each way.
const COARSENESS: u32 = 3;
/// An object of which less than this share shows, or lies in the picture, is left out of the scene.
const LEAST_VISIBLE: f64 = 0.4;

/// Labels `things`, which come nearest first, and removes those too hidden to be fair.
///
/// A box covers the whole object, hidden parts too, as far as the edge of the picture.
pub fn label(things: &mut Vec<Thing>) -> Vec<Object> {
    let (frame, columns) = (Rect::from(SIZE), SIZE.width / COARSENESS);
    let blank = || Mask::new(columns, SIZE.height / COARSENESS).expect("the size is not zero");
    let coarse = Transform::from_scale(1.0 / COARSENESS as f32, 1.0 / COARSENESS as f32);
    let (mut covered, mut objects) = (blank(), Vec::new());
    things.retain(|thing| {
        let Some(class) = thing.class else {
            thing.figure.fill_cover(&mut covered, coarse);
            return true;
        };
        let mut silhouette = blank();
        thing.figure.fill_silhouette(&mut silhouette, coarse);
        let (mut whole, mut showing) = (0_u32, 0_u32);
        for (&own, &cover) in silhouette.data().iter().zip(covered.data()) {
            whole += u32::from(own != 0);
            showing += u32::from(own & !cover != 0);
        }
        let inside = thing.bounds.intersection_area(&frame) / thing.bounds.area();
        if inside * f64::from(showing) <= LEAST_VISIBLE * f64::from(whole) {
            return false;
        }
        let landmarks = thing.figure.landmarks.iter().map(|&(x, y)| {
            if !(0.0..SIZE.width as f32).contains(&x) || !(0.0..SIZE.height as f32).contains(&y) {
                return Landmark::default();
            }
            let hidden = covered.data()[(y as u32 / COARSENESS * columns + x as u32 / COARSENESS) as usize] != 0;
            let visibility = if hidden { Visibility::Hidden } else { Visibility::Visible };
            Landmark { position: Point::new(tidy(x.into()), tidy(y.into())), visibility }
        });
        let Rect { x1, y1, x2, y2 } = thing.bounds.clipped(&frame);
        objects.push(Object {
            landmarks: landmarks.collect(),
            flags: Flags { truncated: inside < 0.99, ..Flags::default() },
            ..Object::boxed(class, Rect::new(tidy(x1), tidy(y1), tidy(x2), tidy(y2)))
        });
        thing.figure.fill_cover(&mut covered, coarse);
        true
    });
    objects
}

/// Quarter pixels are exact in binary and short in decimal, so every format keeps them.
fn tidy(coordinate: f64) -> f64 {
    (coordinate * 4.0).round() / 4.0
}
