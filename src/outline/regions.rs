//! Which parts of an image to look at, since a mask has only 256 cells on a side.

use crate::geometry::{PixelSize, Point, Rect, Size};

/// An object is outlined well in a view that is up to this many times its size.
const MOST_RATIO: f64 = 12.0;
/// With cells of two pixels, labels gain nothing from a closer view. One who zooms in wants cells of one.
const LEAST_SIDE: f64 = 512.0;
const LEAST_ZOOMED_SIDE: f64 = 256.0;
/// A closer view must magnify this much to be worth its time.
const LEAST_GAIN: f64 = 1.5;
/// The share of a view's side, at each edge, that is only there to be seen around the objects.
const MARGIN: f64 = 0.1;

/// Few regions, each with the positions of the boxes that are large enough in it.
pub fn regions_for(boxes: &[Rect], image: PixelSize) -> Vec<(Rect, Vec<usize>)> {
    let widest = |at: usize| (boxes[at].longer_side() * MOST_RATIO).max(LEAST_SIDE);
    let (whole, mut regions) = (Rect::from(image), Vec::new());
    let (large, mut small): (Vec<_>, Vec<_>) =
        (0..boxes.len()).partition(|&at| widest(at) * LEAST_GAIN > whole.longer_side());
    if !large.is_empty() {
        regions.push((whole, large));
    }
    small.sort_by(|&a, &b| widest(b).total_cmp(&widest(a)));
    // The smallest box that is left sets the scale, and takes along its nearest neighbours for as long as they fit.
    while let Some(first) = small.pop() {
        let (side, mut hull, mut members) = (widest(first), boxes[first], vec![first]);
        let mut others = small.clone();
        others.sort_by(|&a, &b| hull.hull(&boxes[a]).longer_side().total_cmp(&hull.hull(&boxes[b]).longer_side()));
        for other in others {
            if hull.hull(&boxes[other]).longer_side() <= side * (1.0 - 2.0 * MARGIN) {
                hull = hull.hull(&boxes[other]);
                members.push(other);
            }
        }
        small.retain(|at| !members.contains(at));
        regions.push((placed(hull.center(), Size::new(side, side), &whole), members));
    }
    regions
}

/// The region to look at while `visible` is on screen, if not the whole image. It stays `held` for as long as that serves.
pub fn zoomed_region(visible: &Rect, held: Option<Rect>, image: PixelSize) -> Option<Rect> {
    let (whole, visible) = (Rect::from(image), visible.clipped(&image.into()));
    let [width, height] =
        [visible.width(), visible.height()].map(|side| (side / (1.0 - 2.0 * MARGIN)).max(LEAST_ZOOMED_SIDE));
    let wanted = placed(visible.center(), Size::new(width, height), &whole);
    let is_much_wider = |region: &Rect| region.area() >= wanted.area() * LEAST_GAIN.powi(2);
    let serves = |held: &Rect| held.hull(&visible) == *held && !is_much_wider(held);
    held.filter(serves).or(is_much_wider(&whole).then_some(wanted))
}

/// In whole pixels, and moved or cut to lie in the image.
fn placed(center: Point, size: Size, whole: &Rect) -> Rect {
    let (width, height) = (size.width.ceil().min(whole.x2), size.height.ceil().min(whole.y2));
    let start = |middle: f64, side: f64, end: f64| (middle - side / 2.0).round().min(end - side).max(0.0);
    Rect::from_xywh(start(center.x, width, whole.x2), start(center.y, height, whole.y2), width, height)
}
