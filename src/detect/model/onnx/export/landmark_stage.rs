//! The landmark stage within an export: the twin of [`Locator`](crate::detect::model::Locator).

use super::{Attribute, Tensor, Writer};
use crate::Result;
use crate::detect::ModelInfo;
use crate::detect::model::{LandmarkStage, Votes};
use crate::geometry::PixelSize;

/// The length of the axis that has an entry for each crop. It is written as −1.
const CROPS: usize = usize::MAX;

impl Writer {
    /// Gives the first stage's `columns`, of extent `dims`, the landmarks of `stage`.
    pub(super) fn refine(
        &mut self,
        info: &ModelInfo,
        stage: &LandmarkStage,
        input: &str,
        columns: &str,
        dims @ [_, entries, count]: [usize; 3],
    ) -> Result<String> {
        let (rows, end) = (self.rearrange(columns, &dims, &[0, 2, 1], &[count, entries]), 4 + info.classes.len());
        let [boxes, scores, rough] = [0..4, 4..end, end..entries].map(|range| self.slice(&rows, range));
        let (chosen, priorities) = self.choose(info, &boxes, &scores, count);
        let found = self.locate(info, stage, input, &chosen)?;

        let is_same = self.are_same(&boxes, &chosen, count);
        let nothing = self.constant(Tensor::of_floats(&[], &[0.0]));
        let claims = self.plain("Where", &[&is_same, &priorities, &nothing]);
        let crop = self.node("ArgMax", &[&claims], vec![Attribute::int("axis", 1), Attribute::int("keepdims", 0)]);
        let claim = self.reduce("ReduceMax", &claims, 1);
        let (has_crop, fine) = (self.plain("Greater", &[&claim, &nothing]), self.plain("Gather", &[&found, &crop]));
        let landmarks = self.plain("Where", &[&has_crop, &fine, &rough]);
        let rows = self.concat(&[boxes, scores, landmarks], 1);
        Ok(self.rearrange(&rows, &[1, count, entries], &[0, 2, 1], &dims))
    }

    /// The boxes that get a crop, and for each a number above 0 that is the greater the better it scores.
    fn choose(&mut self, info: &ModelInfo, boxes: &str, scores: &str, count: usize) -> (String, String) {
        let has_landmarks =
            Vec::from_iter(info.classes.iter().map(|class| f32::from(!class.landmarks.names.is_empty())));
        let scores = self.with_floats("Mul", scores, &[info.classes.len()], &has_landmarks);
        // Not every runtime's NMS sorts the boxes first.
        let most = count.min(LandmarkStage::MOST_BOXES);
        let (scores, order) = self.best_rows(&scores, count, most);
        let ranked = self.plain("Gather", &[boxes, &order]);
        // The best always passes, so that the stage never runs on an empty batch.
        let lift = Vec::from_iter((0..most).map(|rank| f32::from(rank == 0)));
        let scores = self.with_floats("Add", &scores, &[1, 1, most], &lift);
        let batched = self.reshape(&ranked, &[1, most, 4]);
        let limit = self.constant(Tensor::of_ints(&[LandmarkStage::MOST_CROPS]));
        let [iou, least] = [LandmarkStage::SAME_OBJECT, LandmarkStage::LEAST_SCORE]
            .map(|threshold| self.constant(Tensor::of_floats(&[1], &[threshold])));
        let inputs = [&batched, &scores, &limit, &iou, &least].map(String::as_str);
        let kept = self.node("NonMaxSuppression", &inputs, vec![Attribute::int("center_point_box", 1)]);
        let ranks = self.slice(&kept, 2..3);
        let ranks = self.reshape(&ranks, &[CROPS]);
        let falling = self.constant(Tensor::of_floats(&[most], &Vec::from_iter((1..=most).rev().map(|n| n as f32))));
        (self.plain("Gather", &[&ranked, &ranks]), self.plain("Gather", &[&falling, &ranks]))
    }

    /// A row for each of `boxes`, with x, y and visibility for each landmark.
    fn locate(&mut self, info: &ModelInfo, stage: &LandmarkStage, input: &str, boxes: &str) -> Result<String> {
        let (side, landmarks, PixelSize { width, height }) = (stage.side, info.landmarks(), info.input.size);
        let boxes = self.reshape(boxes, &[CROPS, 4, 1]);
        let (centres, sizes) = (self.slice(&boxes, 0..2), self.slice(&boxes, 2..4));
        let sizes = self.with_floats("Mul", &sizes, &[], &[stage.reach as f32]);
        let in_input = |writer: &mut Self, in_crop: &str| {
            let offsets = writer.plain("Mul", &[in_crop, &sizes]);
            writer.plain("Add", &[&offsets, &centres])
        };

        let pixels = 0..side * side;
        let indices = pixels.clone().map(|pixel| pixel % side).chain(pixels.map(|pixel| pixel / side));
        let places = Vec::from_iter(indices.map(|index| LandmarkStage::place(index, side)));
        let places = self.constant(Tensor::of_floats(&[1, 2, side * side], &places));
        let places = in_input(self, &places);
        let places = self.with_floats("Mul", &places, &[2, 1], &[2.0 / width as f32, 2.0 / height as f32]);
        let places = self.with_floats("Sub", &places, &[], &[1.0]);
        // All crops are sampled as one tall picture, so that the input need not be repeated.
        let places = self.rearrange(&places, &[CROPS, 2, side * side], &[0, 2, 1], &[1, CROPS, side, 2]);
        let crops = self.plain("GridSample", &[input, &places]);
        let crops = self.rearrange(&crops, &[3, CROPS, side * side], &[1, 0, 2], &[CROPS, 3, side, side]);

        let (votes, grid) = self.network(&stage.graph, &crops, side, side)?.remove(0);
        let votes = self.reshape(&votes, &[CROPS, Votes::PARTS, landmarks, grid.pixels()]);
        let (weights, values) = (self.slice(&votes, 0..1), self.slice(&votes, 1..Votes::PARTS));
        let shares = self.node("Softmax", &[&weights], vec![Attribute::int("axis", 3)]);
        let scales = (0..4).flat_map(|part| (0..grid.pixels()).map(move |cell| Votes::scales(grid, cell)[part]));
        let (starts, units): (Vec<f32>, Vec<f32>) = scales.unzip();
        let values = self.with_floats("Mul", &values, &[4, 1, grid.pixels()], &units);
        let values = self.with_floats("Add", &values, &[4, 1, grid.pixels()], &starts);
        let (weighted, cells) = (self.plain("Mul", &[&values, &shares]), self.constant(Tensor::of_ints(&[3])));
        let means = self.node("ReduceSum", &[&weighted, &cells], vec![Attribute::int("keepdims", 0)]);
        let (positions, states) = (self.slice(&means, 0..2), self.slice(&means, 2..4));
        let lesser = self.reduce("ReduceMin", &states, 1);
        let parts = [in_input(self, &positions), self.plain("Sigmoid", &[&lesser])];
        let parts = self.concat(&parts, 1);
        Ok(self.rearrange(&parts, &[CROPS, 3, landmarks], &[0, 2, 1], &[CROPS, 3 * landmarks]))
    }

    /// For each of `count` boxes and each chosen one, whether they are of the same object.
    fn are_same(&mut self, boxes: &str, chosen: &str, count: usize) -> String {
        let [shared, union] = self.overlaps((boxes, count), (chosen, CROPS));
        let least = self.with_floats("Mul", &union, &[], &[LandmarkStage::SAME_OBJECT]);
        self.plain("Greater", &[&shared, &least])
    }
}
