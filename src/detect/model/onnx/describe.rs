//! Works out an ONNX model's layout, classes, grids and preprocessing from its metadata and shapes.

use std::path::Path;

use super::decode::Decoder;
use super::metadata::Metadata;
use super::{anchors, proto};
use crate::dataset::Class;
use crate::detect::model::companion_files::{ClassCount, classes_beside};
use crate::detect::model::files::file_stem;
use crate::detect::model::{OutputLayout, Overrides};
use crate::detect::{ChannelOrder, Fit, Grid, InputSpec, ModelInfo, Shapes};
use crate::geometry::PixelSize;
use crate::{Error, Result};

/// The strides of the usual heads, the commonest first.
const PYRAMIDS: [&[u32]; 4] = [&[8, 16, 32], &[8, 16, 32, 64], &[4, 8, 16, 32], &[16, 32]];
/// An end-to-end model has no more rows than this, and a raw one has more.
const MOST_FINAL_BOXES: usize = 1000;
/// What a model without names is taken to have, where its output does not tell.
const USUAL_CLASSES: usize = 80;
/// How many mask coefficients a box of a segmentation model has, unless the model tells otherwise.
const USUAL_MASKS: usize = 32;

/// What a trial run showed.
pub struct Trial<'a> {
    pub size: PixelSize,
    pub dims: [usize; 3],
    pub output: &'a [f32],
    /// How many pictures a second output holds, if it holds any.
    pub prototypes: Option<usize>,
}

pub fn describe(
    path: &Path,
    model: &proto::Model,
    trial: &Trial<'_>,
    overrides: &Overrides,
) -> Result<(ModelInfo, Decoder)> {
    let metadata = Metadata(&model.metadata_props);
    if metadata.task() == Some("classify") {
        return Err(Error::invalid("its task is classify; detect, pose, segment and obb models are supported"));
    }
    let unknown = || {
        let message =
            "is no known layout of boxes (YOLOv5, YOLOv8, end-to-end, YOLOX or RT-DETR); name one with --output-layout";
        Error::invalid(format!("its output, of shape {:?}, {message}", trial.dims))
    };
    if !matches!(trial.dims, [1, _, (1..)]) {
        return Err(unknown());
    }
    let (own, names) = (metadata.own(), overrides.classes.clone().or_else(|| metadata.names()));
    let [landmarks, landmark_values] = metadata.landmark_shape().unwrap_or([0, 3]);
    let is_oriented = metadata.task() == Some("obb");
    let after_classes = landmarks * landmark_values + usize::from(is_oriented);
    let masks = trial.prototypes.or((metadata.task() == Some("segment")).then_some(USUAL_MASKS));
    let stated = overrides.layout.or(own.is_some().then_some(OutputLayout::Yolov8));
    let layout = stated
        .or_else(|| guess_layout(&metadata, trial, names.as_ref().map(Vec::len), after_classes + masks.unwrap_or(0)))
        .ok_or_else(unknown)?;
    let [_, height, width] = trial.dims;
    let (boxes, values) = if layout == OutputLayout::Yolov8 { (width, height) } else { (height, width) };
    let spare = values.checked_sub(Decoder::leading_values(layout, 0) + after_classes).ok_or_else(unknown)?;
    // A segmentation model's mask coefficients follow its classes.
    let class_count = match (metadata.names().map(|names| names.len()), masks) {
        (Some(named), Some(_)) if named <= spare => named,
        // YOLOv5 states no task, and its masks' output may have been cut off.
        (Some(named), None) if named + USUAL_MASKS == spare => named,
        (None, Some(masks)) if masks < spare => spare - masks,
        _ => spare,
    };

    let mut assumptions =
        Vec::from_iter(stated.is_none().then(|| format!("The output {:?} is read as {layout}.", trial.dims)));
    let count =
        if layout.has_class_number() { ClassCount::Usual(USUAL_CLASSES) } else { ClassCount::Known(class_count) };
    let mut classes = match names {
        Some(names) => names.into_iter().map(Class::named).collect(),
        None => classes_beside(path, count, &mut assumptions)?,
    };
    if classes.is_empty() || !(layout.has_class_number() || classes.len() == class_count) {
        let message =
            format!("it has {} class names, but read as {layout} it has {class_count} classes", classes.len());
        return Err(Error::invalid(message));
    }
    let mut landmark_names = metadata.landmark_names();
    for (index, class) in classes.iter_mut().enumerate() {
        let names = landmark_names.remove(&index).filter(|names| names.len() == landmarks);
        class.landmarks.names = names.unwrap_or_else(|| (1..=landmarks).map(|point| point.to_string()).collect());
    }

    let input = match &own {
        Some(own) => InputSpec { mean: [0.0; 3], size: trial.size, ..own.input },
        None => {
            let (guess, reason) = guess_input(model, layout, trial.size);
            if overrides.input(guess) == guess {
                assumptions.push(reason.to_owned());
            }
            guess
        }
    };
    let mut info = ModelInfo { assumptions, ..ModelInfo::new(file_stem(path), classes, overrides.input(input)) };
    info.already_suppressed = layout == OutputLayout::EndToEnd || layout.is_rt_detr();
    let trailing = values - Decoder::leading_values(layout, info.classes.len());
    info.shapes = match trial.prototypes {
        _ if is_oriented && trailing == 1 => Some(Shapes::OrientedBoxes),
        _ if is_oriented => return Err(unknown()),
        Some(count) if count == trailing && landmarks == 0 => Some(Shapes::Masks),
        _ => None,
    };
    if masks.is_some() && info.shapes.is_none() {
        info.assumptions
            .push("No output holds the pictures that its masks are made of, so it gives boxes only.".into());
    }
    if is_oriented && info.input.fit == Fit::Stretch {
        return Err(Error::invalid("its oriented boxes would be skewed by stretching the image; letterbox it"));
    }
    info.tiling = overrides.tiling(own.as_ref().and_then(|own| own.tiling), trial.size)?;
    if let Some(own) = &own {
        info.trained_on = own.trained_on.clone();
    }
    match own.filter(|own| {
        let is_sound = |grid: &Grid| grid.columns > 0 && grid.rows > 0 && grid.anchors.len() <= 255;
        (own.landmarks(), own.classes.len(), slots(&own.grids)) == (landmarks, info.classes.len(), boxes)
            && own.grids.len() <= 255
            && own.grids.iter().all(is_sound)
    }) {
        Some(own) => (info.classes, info.grids) = (own.classes, own.grids),
        None if info.already_suppressed => {}
        None => info.grids = recover_grids(model, trial.size, boxes).unwrap_or_default(),
    }
    if layout == OutputLayout::Yolox && info.grids.is_empty() {
        return Err(unknown());
    }
    overrides.rename_classes(&mut info)?;
    let decoder = Decoder::new(layout, landmark_values, &info);
    Ok((info, decoder))
}

fn slots(grids: &[Grid]) -> usize {
    let slots = |grid: &Grid| grid.columns.saturating_mul(grid.rows).saturating_mul(grid.slots_per_cell());
    grids.iter().map(slots).fold(0, usize::saturating_add)
}

/// The anchor-free grids that have this many cells in all.
fn pyramid(size: PixelSize, cells: usize) -> Option<Vec<Grid>> {
    let grid = |&stride: &u32| Grid {
        columns: size.width.div_ceil(stride) as usize,
        rows: size.height.div_ceil(stride) as usize,
        anchors: Vec::new(),
    };
    PYRAMIDS.iter().map(|strides| strides.iter().map(grid).collect::<Vec<_>>()).find(|grids| slots(grids) == cells)
}

/// A box has `trailing` numbers for its landmarks, angle or mask.
fn guess_layout(
    metadata: &Metadata<'_>,
    trial: &Trial<'_>,
    classes: Option<usize>,
    trailing: usize,
) -> Option<OutputLayout> {
    let [_, height, width] = trial.dims;
    let fills_grids = |boxes: usize, per_cell: usize| {
        boxes.is_multiple_of(per_cell) && pyramid(trial.size, boxes / per_cell).is_some()
    };
    let fits = |layout, values: usize| {
        classes.is_some_and(|classes| Decoder::leading_values(layout, classes) + trailing == values)
    };
    // The last box lies in the bottom right cell, so its decoded x is far from zero and a raw one is not.
    let is_raw = || trial.output[(height - 1) * width] < trial.size.width as f32 / 4.0;
    let rows = || trial.output.chunks_exact(width);
    // RT-DETR's boxes come out of a sigmoid, where the others' are in pixels.
    let has_fractions = || {
        let numbers = || rows().flat_map(|row| &row[..4]);
        numbers().all(|number| (0.0..=1.0).contains(number)) && numbers().any(|&number| number > 0.0)
    };
    // With two classes its layouts have the same shape, but a score is not a whole number.
    let rt_detr = || match width == 6 && rows().all(|row| row[5].fract() == 0.0) {
        true => OutputLayout::RtDetrEndToEnd,
        false => OutputLayout::RtDetr,
    };
    Some(match () {
        () if metadata.is_rt_detr() && (width == 6 || fits(OutputLayout::RtDetr, width)) => rt_detr(),
        () if metadata.is_end_to_end() && width < height.max(7 + trailing) => OutputLayout::EndToEnd,
        () if fills_grids(width, 1) && width > height => OutputLayout::Yolov8,
        () if fills_grids(height, 1) && width > 5 && is_raw() => OutputLayout::Yolox,
        () if fills_grids(height, 1) && width == 4 + classes.unwrap_or(USUAL_CLASSES) + trailing => {
            OutputLayout::Yolov8Rows
        }
        () if fills_grids(height, 1) || fills_grids(height, anchors::PER_CELL) => OutputLayout::Yolov5,
        () if width > 4 && height <= MOST_FINAL_BOXES && has_fractions() => rt_detr(),
        () if width == 6 + trailing && height <= MOST_FINAL_BOXES => OutputLayout::EndToEnd,
        () if fits(OutputLayout::Yolov8, height) => OutputLayout::Yolov8,
        () if fits(OutputLayout::Yolov5, width) => OutputLayout::Yolov5,
        () => return None,
    })
}

/// The likeliest input, and how to tell the user of it.
fn guess_input(model: &proto::Model, layout: OutputLayout, size: PixelSize) -> (InputSpec, &'static str) {
    let usual = InputSpec::letterboxed(size);
    // YOLOX, even where it decodes its own boxes, has no metadata and starts by slicing its input.
    let first = model.graph.node.iter().find(|node| !["Constant", "Cast"].contains(&node.op_type.as_str()));
    let starts_like_yolox = model.metadata_props.is_empty() && first.is_some_and(|node| node.op_type == "Slice");
    if layout.is_rt_detr() {
        (InputSpec { fit: Fit::Stretch, ..usual }, "Images go in as RT-DETR takes them: RGB from 0 to 1, stretched.")
    } else if layout == OutputLayout::Yolox || (starts_like_yolox && anchors::find(&model.graph).is_empty()) {
        let input = InputSpec { fit: Fit::LetterboxTopLeft, channel_order: ChannelOrder::Bgr, scale: 1.0, ..usual };
        (input, "Images go in as YOLOX takes them: BGR from 0 to 255, at the top left.")
    } else {
        (usual, "Images go in as Ultralytics takes them: RGB from 0 to 1, centred on grey.")
    }
}

fn recover_grids(model: &proto::Model, size: PixelSize, boxes: usize) -> Option<Vec<Grid>> {
    pyramid(size, boxes).or_else(|| {
        let mut grids = pyramid(size, boxes / anchors::PER_CELL)?;
        let anchors = anchors::find(&model.graph);
        let is_complete = anchors.len() == grids.len();
        for (grid, anchors) in grids.iter_mut().zip(anchors) {
            grid.anchors = anchors;
        }
        (is_complete && slots(&grids) == boxes).then_some(grids)
    })
}
