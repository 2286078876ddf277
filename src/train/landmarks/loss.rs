//! The gradient of how wrong the votes on one crop are.

use crate::dataset::{Landmark, Visibility};
use crate::detect::model::{Coding, Votes};
use crate::nn::Tensor;

/// Of the distance from the outcome to the landmark, as a share of the crop.
const DISTANCE_WEIGHT: f32 = 40.0;
/// Of the cross-entropy for being placed and for being visible.
const STATE_WEIGHT: f32 = 0.3;
/// Of the cross-entropy between the cells' shares and a bell around the landmark. It shows at once where to look.
const BELL_WEIGHT: f32 = 0.5;
/// Of how far each cell under the bell is off by itself, in cells.
const VOTE_WEIGHT: f32 = 0.5;
/// The bell's deviation, in cells.
const SPREAD: f32 = 0.6;
/// Within these distances the pull fades: as a share of the crop, and in cells.
const CLOSE: f32 = 0.003;
const CLOSE_VOTE: f32 = 0.2;
/// Most cells have less of a say than this, and lie as far under the bell.
const LEAST_SHARE: f32 = 1e-4;

/// `truth` is in shares of the crop from its centre, and may have fewer landmarks than the grid.
pub fn slopes(grid: &Tensor, truth: &[Landmark]) -> Tensor {
    let (votes, shape, each) = (Votes::count(grid), grid.shape(), 1.0 / truth.len() as f32);
    let mut all = Tensor::zeros(shape);
    for (slot, landmark) in truth.iter().enumerate() {
        let (outcome, wanted) = (votes.outcome(slot), [landmark.position.x as f32, landmark.position.y as f32]);
        let (pulls, placed) = (outcome_slopes(outcome, landmark), f32::from(landmark.is_placed()));
        let (across, down) = (bell(wanted[0], shape.width), bell(wanted[1], shape.height));
        let heights = down.iter().flat_map(|of_row| across.iter().map(move |of_column| of_row * of_column * placed));
        for (index, ((cell, slopes), height)) in grid.pixels().zip(all.pixels_mut()).zip(heights).enumerate() {
            let share = votes.shares[index * votes.landmarks + slot];
            if share + height < LEAST_SHARE {
                continue;
            }
            slopes[slot] = each * BELL_WEIGHT * (placed * share - height);
            for (part, (start, unit)) in Votes::scales(shape, index).into_iter().enumerate() {
                let channel = (part + 1) * votes.landmarks + slot;
                let vote = start + unit * cell[channel];
                let miss = wanted.get(part).map_or(0.0, |wanted| (vote - wanted) / unit);
                let own = VOTE_WEIGHT * height * (miss / CLOSE_VOTE).clamp(-1.0, 1.0);
                slopes[slot] += each * share * pulls[part] * (vote - outcome[part]);
                slopes[channel] = each * (share * pulls[part] * unit + own);
            }
        }
    }
    all
}

fn outcome_slopes([x, y, placed, visible]: [f32; 4], truth: &Landmark) -> [f32; 4] {
    let state = |logit: f32, is_so: bool| STATE_WEIGHT * (Coding::sigmoid(logit) - f32::from(is_so));
    if !truth.is_placed() {
        return [0.0, 0.0, state(placed, false), 0.0];
    }
    let (across, down) = (x - truth.position.x as f32, y - truth.position.y as f32);
    let pull = DISTANCE_WEIGHT / across.hypot(down).hypot(CLOSE);
    [pull * across, pull * down, state(placed, true), state(visible, truth.visibility == Visibility::Visible)]
}

/// Its height at each of `len` cells, which add up to 1. For a landmark outside the crop, it is at the edge.
fn bell(at: f32, len: usize) -> Vec<f32> {
    let centre = ((at + 0.5) * len as f32 - 0.5).clamp(0.0, len as f32 - 1.0);
    let height = |cell: usize| (-0.5 * ((cell as f32 - centre) / SPREAD).powi(2)).max(-15.0).exp();
    let total: f32 = (0..len).map(height).sum();
    (0..len).map(|cell| height(cell) / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Point;
    use crate::nn::Shape;

    #[test]
    fn following_the_slopes_leads_to_the_landmarks_and_their_states() {
        let hidden = Landmark { position: Point::new(-0.6, 0.1), visibility: Visibility::Hidden };
        let truth = [Landmark::visible(Point::new(0.21, -0.33)), hidden, Landmark::default()];
        let mut grid = Tensor::zeros(Shape::new(6, 8, 4 * Votes::PARTS));
        for step in 0..1000 {
            let (slopes, rate) = (slopes(&grid, &truth), 1.0 - step as f32 / 1000.0);
            for (value, slope) in grid.pixels_mut().flatten().zip(slopes.values()) {
                *value -= rate * slope;
            }
        }
        let outcomes = [0, 1, 2, 3].map(|slot| Votes::count(&grid).outcome(slot));
        for ([x, y, ..], wanted) in outcomes.iter().zip(&truth[..2]) {
            assert!(Point::new((*x).into(), (*y).into()).distance(wanted.position) < 0.01, "{outcomes:?}");
        }
        let states = outcomes.map(|[.., placed, visible]| (placed > 0.0, visible > 0.0));
        assert_eq!(states, [(true, true), (true, false), (false, false), (false, false)]);
    }
}
