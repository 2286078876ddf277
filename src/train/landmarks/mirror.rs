//! Finds which landmarks trade places in a mirror image, where a template does not say.

use crate::dataset::Landmark;
use crate::geometry::Point;

/// Fewer pairs come about by chance.
const FEWEST_PAIRS: usize = 6;
const MOST_LANDMARKS: usize = 200;
/// How many objects are tried.
const MOST_SHAPES: usize = 24;
/// How far the axis may lean.
const MOST_DEGREES: i32 = 16;
/// How far the mirrored landmarks may be from their partners, on average and at most, as shares of the shape's radius.
const MEAN_MISS: f64 = 0.06;
const MOST_MISS: f64 = 0.15;

type Pairs = Vec<(usize, usize)>;

/// The pairs of the object that is most nearly its own mirror image, as a face from the front is. `None` if none is.
pub fn pairs<'a>(objects: impl Iterator<Item = &'a [Landmark]>) -> Option<Pairs> {
    let is_suitable = |own: &&[Landmark]| {
        (2 * FEWEST_PAIRS..=MOST_LANDMARKS).contains(&own.len()) && own.iter().all(Landmark::is_placed)
    };
    let tries = objects.filter(is_suitable).take(MOST_SHAPES).flat_map(|landmarks| {
        let each = (-MOST_DEGREES..=MOST_DEGREES).step_by(2);
        each.filter_map(|degrees| matched(&normalised(landmarks, degrees.into())))
    });
    tries.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pairs)| pairs)
}

/// Around the origin, with a radius of 1, and turned.
fn normalised(landmarks: &[Landmark], degrees: f64) -> Vec<Point> {
    let mean =
        |of: &dyn Fn(Point) -> f64| landmarks.iter().map(|own| of(own.position)).sum::<f64>() / landmarks.len() as f64;
    let centre = Point::new(mean(&|point| point.x), mean(&|point| point.y));
    let radius = mean(&|point| point.distance(centre).powi(2)).sqrt();
    let turned = landmarks.iter().map(|own| own.position.turned(centre, degrees));
    turned.map(|point| Point::new((point.x - centre.x) / radius, (point.y - centre.y) / radius)).collect()
}

/// Pairs each point with its mirror image, which may be itself, the closest first. Also returns the mean miss.
fn matched(shape: &[Point]) -> Option<(f64, Pairs)> {
    let mut close = Vec::new();
    for (first, a) in shape.iter().enumerate() {
        let misses = (first..)
            .zip(&shape[first..])
            .map(|(second, b)| ((a.x + b.x).powi(2) + (a.y - b.y).powi(2), first, second));
        close.extend(misses.filter(|(square, ..)| *square < MOST_MISS * MOST_MISS));
    }
    close.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut misses, mut pairs) = (vec![None; shape.len()], Vec::new());
    for (square, first, second) in close {
        if misses[first].is_none() && misses[second].is_none() {
            (misses[first], misses[second]) = (Some(square.sqrt()), Some(square.sqrt()));
            pairs.extend((first != second).then_some((first, second)));
        }
    }
    let mean = misses.into_iter().sum::<Option<f64>>()? / shape.len() as f64;
    (mean < MEAN_MISS && pairs.len() >= FEWEST_PAIRS).then_some((mean, pairs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_symmetric_object_among_lopsided_ones_gives_the_pairs() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || Point::new(10.0 + 90.0 * random.f64(), 200.0 * random.f64());
        let right = [(); 7].map(|()| point());
        let symmetric =
            right.iter().copied().chain([Point::new(0.0, 80.0)]).chain(right.map(|p| Point::new(-p.x, p.y)));
        let leaning = Vec::from_iter(symmetric.map(|p| Landmark::visible(p.turned(Point::new(5.0, 5.0), 9.0))));
        let lopsided = [(); 20].map(|()| [(); 15].map(|()| Landmark::visible(point())));
        let lopsided = || lopsided.iter().map(|own| &own[..]);
        assert_eq!(pairs(lopsided()), None);
        let mut found = pairs(lopsided().chain([&leaning[..]])).unwrap();
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter((0..7).map(|slot| (slot, slot + 8))));
    }
}
