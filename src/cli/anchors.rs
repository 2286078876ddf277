//! `lookonce anchors`

use serde_json::json;

use super::dataset_arguments::DatasetArguments;
use super::print_result;
use super::warnings::{leave_out_wrong_sizes, note_left_out};
use crate::detect::{InputSpec, anchors};
use crate::geometry::{PixelSize, Transform};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// How many anchors to find
    #[arg(short, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=64))]
    k: u8,
    /// Give the anchors in pixels of a square network input of this side, as `train --anchors` takes them,
    /// and not in pixels of the images
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    input_size: Option<u32>,
    /// Seeds the starting points of k-means
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut dataset = arguments.dataset.open()?.dataset;
    note_left_out(&dataset, "Images left out");
    let mut images = Vec::from_iter(0..dataset.images.len());
    images.retain(|&image| dataset.images[image].is_complete() && !dataset.images[image].is_test());
    leave_out_wrong_sizes(&dataset, &mut images)?;
    dataset.images = images.into_iter().map(|image| dataset.images[image].clone()).collect();
    let input = arguments.input_size.map(|side| InputSpec::letterboxed(PixelSize::new(side, side)));
    let shapes =
        anchors::shapes_of(&dataset, |size| input.map_or(Transform::IDENTITY, |input| input.network_from_image(size)));
    if shapes.is_empty() {
        return Err(Error::file(&arguments.dataset.path, "there are no labelled boxes to find anchors for"));
    }
    let found = anchors::find(&shapes, arguments.k.into(), arguments.seed);
    if found.shapes.len() < arguments.k.into() {
        eprintln!("warning: the boxes have too few different shapes for {} anchors", arguments.k);
    }
    let mut counts = vec![0_usize; found.shapes.len()];
    for (anchor, _) in shapes.iter().filter_map(|&shape| anchors::nearest(&found.shapes, shape)) {
        counts[anchor] += 1;
    }
    let rows = found.shapes.iter().zip(counts);

    if arguments.json {
        let rows: Vec<_> =
            rows.map(|(shape, boxes)| json!({"width": shape.width, "height": shape.height, "boxes": boxes})).collect();
        let (mean_iou, boxes, side) = (found.mean_iou, shapes.len(), arguments.input_size);
        return print_result(json!({"anchors": rows, "mean_iou": mean_iou, "boxes": boxes, "input_size": side}));
    }
    print_result(format!("{:>8} {:>8} {:>8}", "width", "height", "boxes"))?;
    for (shape, boxes) in rows {
        print_result(format!("{:>8.1} {:>8.1} {boxes:>8}", shape.width, shape.height))?;
    }
    print_result(format!("mean IoU {:.4}", found.mean_iou))?;
    let Some(side) = arguments.input_size else { return Ok(()) };
    let pairs: Vec<_> =
        found.shapes.iter().map(|shape| format!("{:.1},{:.1}", shape.width.max(1.0), shape.height.max(1.0))).collect();
    print_result(format!("to train with them: --input-size {side} --anchors {}", pairs.join(" ")))
}
