//! Ranks, compares and [votes on](voting) boxes within an export. A box is a row: its midpoint, then its size.

use super::{Tensor, Writer};
use crate::detect::model::voting;

impl Writer {
    /// The twin of [`voting::vote`], on `columns` of extent `dims`.
    pub(super) fn vote(&mut self, columns: &str, dims @ [_, entries, count]: [usize; 3], classes: usize) -> String {
        let (rows, most) =
            (self.rearrange(columns, &dims, &[0, 2, 1], &[count, entries]), count.min(voting::MOST_VOTERS));
        let [boxes, scores] = [0..4, 4..4 + classes].map(|range| self.slice(&rows, range));
        let (best, order) = self.best_rows(&scores, count, most);
        let mut cut = self.constant(Tensor::of_floats(&[], &[voting::LEAST_SCORE]));
        if most == voting::MOST_VOTERS {
            let last = self.reduce("ReduceMin", &best, 0);
            cut = self.plain("Max", &[&last, &cut]);
        }
        let [voters, scores] = [&boxes, &scores].map(|all| self.plain("Gather", &[all, &order]));
        let margins = self.plain("Sub", &[&scores, &cut]);
        let margins = self.plain("Relu", &[&margins]);
        let across = self.rearrange(&margins, &[most, classes], &[1, 0], &[classes, most]);
        let agreements = self.plain("MatMul", &[&margins, &across]);

        let [shared, union] = self.overlaps((&voters, most), (&voters, most));
        let union = self.with_floats("Max", &union, &[], &[f32::MIN_POSITIVE]);
        let ious = self.plain("Div", &[&shared, &union]);
        let closeness = self.with_floats("Sub", &ious, &[], &[voting::LEAST_IOU]);
        let closeness = self.plain("Relu", &[&closeness]);
        let weights = self.plain("Mul", &[&closeness, &agreements]);

        let (sums, own) =
            (self.plain("MatMul", &[&weights, &voters]), self.with_floats("Mul", &voters, &[], &[voting::INERTIA]));
        let totals = self.with_floats("MatMul", &weights, &[most, 1], &vec![1.0; most]);
        let (sums, totals) =
            (self.plain("Add", &[&sums, &own]), self.with_floats("Add", &totals, &[], &[voting::INERTIA]));
        let (means, places) = (self.plain("Div", &[&sums, &totals]), self.reshape(&order, &[most, 1]));
        let parts = [self.plain("ScatterND", &[&boxes, &places, &means]), self.slice(&rows, 4..entries)];
        let rows = self.concat(&parts, 1);
        self.rearrange(&rows, &[1, count, entries], &[0, 2, 1], &dims)
    }

    /// Of `count` rows of scores, the `most` with the greatest: those scores, falling, and the rows' positions.
    pub(super) fn best_rows(&mut self, scores: &str, count: usize, most: usize) -> (String, String) {
        let greatest = self.reduce("ReduceMax", scores, 1);
        let (greatest, wanted) = (self.reshape(&greatest, &[count]), self.constant(Tensor::of_ints(&[most])));
        let best = self.plain("TopK", &[&greatest, &wanted]);
        let order = format!("{best}_positions");
        self.0.node.last_mut().expect("it was just added").output.push(order.clone());
        (best, order)
    }

    /// The areas of the intersection and the union, in a row for each of the first boxes and a column for each of the others.
    pub(super) fn overlaps(&mut self, (boxes, rows): (&str, usize), (others, columns): (&str, usize)) -> [String; 2] {
        let others = self.rearrange(others, &[1, columns, 4], &[0, 2, 1], &[1, 4, columns]);
        let [own, other] = [self.reshape(boxes, &[rows, 4, 1]), others].map(|boxes| {
            let (centres, sizes) = (self.slice(&boxes, 0..2), self.slice(&boxes, 2..4));
            let halves = self.with_floats("Mul", &sizes, &[], &[0.5]);
            let [start, end] = ["Sub", "Add"].map(|operator| self.plain(operator, &[&centres, &halves]));
            (start, end, self.area(&sizes))
        });
        let (start, end) = (self.plain("Max", &[&own.0, &other.0]), self.plain("Min", &[&own.1, &other.1]));
        let sides = self.plain("Sub", &[&end, &start]);
        let sides = self.plain("Relu", &[&sides]);
        let (shared, both) = (self.area(&sides), self.plain("Add", &[&own.2, &other.2]));
        let union = self.plain("Sub", &[&both, &shared]);
        [shared, union].map(|areas| self.reshape(&areas, &[rows, columns]))
    }

    fn area(&mut self, sides: &str) -> String {
        let [width, height] = [0..1, 1..2].map(|side| self.slice(sides, side));
        self.plain("Mul", &[&width, &height])
    }
}
