//! The masks of a segmentation model. Each is a weighted sum of a few coarse pictures that all boxes share.

use crate::geometry::{Mask, PixelSize, Point, Rect, Transform};
use crate::nn::Tensor;

/// One image's coarse pictures, a channel each.
pub(super) struct Prototypes<'a> {
    pictures: &'a Tensor,
    /// To where whole numbers are the middles of the pictures' pixels.
    coarse_from_image: Transform,
    /// The part of the pictures that is read. What lies on the padding around the image says nothing of it.
    used: Rect,
    image: PixelSize,
}

impl<'a> Prototypes<'a> {
    /// The pictures cover the network's whole `input`, of which the image takes `placement`.
    pub fn new(pictures: &'a Tensor, input: PixelSize, placement: &Rect, image: PixelSize) -> Self {
        let covered = Rect::from_xywh(-0.5, -0.5, pictures.shape().width as f64, pictures.shape().height as f64);
        let placed = Transform::between(&input.into(), &covered).rect(placement);
        // It ends at the middles of the pixels, halves or quarters that the padding leaves whole, as in Ultralytics.
        let is_on_grid = |step: &f64| placed.sides().iter().all(|side| ((side + 0.5) / step).fract() == 0.0);
        let margin = [1.0, 0.5].into_iter().find(is_on_grid).unwrap_or(0.25) / 2.0;
        let middles = Rect::new(0.0, 0.0, covered.x2 - 0.5, covered.y2 - 0.5);
        let used =
            Rect::new(placed.x1 + margin, placed.y1 + margin, placed.x2 - margin, placed.y2 - margin).clipped(&middles);
        Self { pictures, coarse_from_image: Transform::between(&image.into(), &placed), used, image }
    }

    /// The pixels within `rect` where the sum, enlarged bilinearly, is positive.
    ///
    /// Down a column of pixels the sum is linear between the coarse rows, so only its zeros need to be found.
    pub fn mask(&self, weights: &[f32], rect: &Rect) -> Mask {
        let [left, top, right, bottom] = rect.clipped(&self.image.into()).sides().map(|side| side.ceil() as u32);
        if left >= right || top >= bottom {
            return Mask::default();
        }
        let coarse = |x: u32, y: u32| {
            let middle = Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5);
            self.used.nearest(self.coarse_from_image.point(middle))
        };
        let (first, end) = (coarse(left, top), coarse(right - 1, bottom - 1));
        let (columns, rows) = (first.x as usize..=end.x.ceil() as usize, first.y as usize..=end.y.ceil() as usize);
        let sums_down = |x: usize| Vec::from_iter(rows.clone().map(|y| dot(self.pictures.pixel(y, x), weights)));
        let sums: Vec<Vec<f32>> = columns.clone().map(sums_down).collect();

        let image_from_coarse = self.coarse_from_image.inverse();
        let first_row_past = |offset: f64| match *rows.start() as f64 + offset {
            y if y <= first.y => top,
            y if y > end.y => bottom,
            y => ((image_from_coarse.point(Point::new(0.0, y)).y - 0.5).ceil() as u32).clamp(top, bottom),
        };
        let (mut spans, mut line) = (Vec::new(), Vec::new());
        for x in left..right {
            let along = coarse(x, top).x - *columns.start() as f64;
            let (before, after, share) = (&sums[along as usize], &sums[along.ceil() as usize], along.fract() as f32);
            line.clear();
            line.extend(before.iter().zip(after).map(|(before, after)| before + (after - before) * share));
            let mut start = (line[0] > 0.0).then_some(top);
            for (row, &[above, below]) in line.array_windows().enumerate() {
                if (above > 0.0) != (below > 0.0) {
                    let edge = first_row_past(row as f64 + f64::from(above / (above - below)));
                    match start.take() {
                        Some(start) => spans.push((x, start..edge)),
                        None => start = Some(edge),
                    }
                }
            }
            spans.extend(start.map(|start| (x, start..bottom)));
        }
        Mask::from_spans(spans)
    }
}

/// Keeps several running sums, so that the compiler may use vectors.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let add = |sums: [f32; 8], (a, b): (&[f32; 8], &[f32; 8])| std::array::from_fn(|at| sums[at] + a[at] * b[at]);
    let sums = a_chunks.iter().zip(b_chunks).fold([0.0; 8], add);
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
