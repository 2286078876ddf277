//! Works out an ONNX model's layout, classes, grids and preprocessing from its metadata and shapes.

use std::path::Path;

use super::decode::Decoder;
use super::metadata::Metadata;
use super::{import, proto};
use crate::dataset::Class;
use crate::detect::model::beside::{ClassCount, classes_beside};
use crate::detect::model::{OutputLayout, Overrides, file_stem};
use crate::detect::{ChannelOrder, Fit, Grid, InputSpec, ModelInfo};
use crate::geometry::{PixelSize, Size};
use crate::{Error, Result};

/// The strides of the usual heads, the commonest first.
const PYRAMIDS: [&[u32]; 4] = [&[8, 16, 32], &[8, 16, 32, 64], &[4, 8, 16, 32], &[16, 32]];
const YOLOV5_ANCHORS_PER_CELL: usize = 3;
/// An end-to-end model has no more rows than this, and a raw one has more.
const MOST_FINAL_BOXES: usize = 1000;
/// What a model without names is taken to have, where its output does not tell.
const USUAL_CLASSES: usize = 80;

/// What a trial run showed.
pub struct Trial<'a> {
    pub size: PixelSize,
    pub dims: [usize; 3],
    pub output: &'a [f32],
}

pub fn describe(
    path: &Path,
    model: &proto::Model,
    trial: &Trial<'_>,
    overrides: &Overrides,
) -> Result<(ModelInfo, Decoder)> {
    let metadata = Metadata(&model.metadata_props);
    if let Some(task @ ("obb" | "classify")) = metadata.task() {
        return Err(Error::invalid(format!("its task is {task}; detect, pose and segment models are supported")));
    }
    let unknown = || {
        let message =
            "is no known layout of boxes (YOLOv5, YOLOv8, end-to-end or YOLOX); name one with --output-layout";
        Error::invalid(format!("its output, of shape {:?}, {message}", trial.dims))
    };
    if !matches!(trial.dims, [1, _, (1..)]) {
        return Err(unknown());
    }
    let (own, names) = (metadata.own(), overrides.classes.clone().or_else(|| metadata.names()));
    let [landmarks, landmark_values] = metadata.landmark_shape().unwrap_or([0, 3]);
    let per_landmarks = landmarks * landmark_values;
    let stated = overrides.layout.or(own.is_some().then_some(OutputLayout::Yolov8));
    let layout = stated
        .or_else(|| guess_layout(&metadata, trial, names.as_ref().map(Vec::len), per_landmarks))
        .ok_or_else(unknown)?;
    let [_, height, width] = trial.dims;
    let (boxes, values) = if layout == OutputLayout::Yolov8 { (width, height) } else { (height, width) };
    let spare = values.checked_sub(Decoder::leading_values(layout, 0) + per_landmarks).ok_or_else(unknown)?;

    let mut assumptions =
        Vec::from_iter(stated.is_none().then(|| format!("The output {:?} is read as {layout}.", trial.dims)));
    let mut classes = match names {
        Some(names) => names.into_iter().map(Class::named).collect(),
        None => classes_beside(
            path,
            if layout == OutputLayout::EndToEnd { ClassCount::Usual(USUAL_CLASSES) } else { ClassCount::Known(spare) },
            &mut assumptions,
        )?,
    };
    // A segmentation model's mask coefficients follow its classes.
    let has_masks = metadata.task() == Some("segment") && classes.len() < spare;
    if classes.is_empty() || !(layout == OutputLayout::EndToEnd || classes.len() == spare || has_masks) {
        return Err(Error::invalid(format!(
            "it has {} class names, but read as {layout} it has {spare} classes",
            classes.len()
        )));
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
            assumptions.extend((overrides.input(guess) == guess).then(|| reason.to_owned()));
            guess
        }
    };
    let mut info = ModelInfo { assumptions, ..ModelInfo::new(file_stem(path), classes, overrides.input(input)) };
    info.already_suppressed = layout == OutputLayout::EndToEnd;
    match own.filter(|own| {
        let is_sound = |grid: &Grid| grid.columns > 0 && grid.rows > 0 && grid.anchors.len() <= 255;
        (own.landmarks(), own.classes.len(), slots(&own.grids)) == (landmarks, info.classes.len(), boxes)
            && own.grids.len() <= 255
            && own.grids.iter().all(is_sound)
    }) {
        Some(own) => (info.classes, info.grids, info.trained_on) = (own.classes, own.grids, own.trained_on),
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

fn guess_layout(
    metadata: &Metadata<'_>,
    trial: &Trial<'_>,
    classes: Option<usize>,
    landmarks: usize,
) -> Option<OutputLayout> {
    let [_, height, width] = trial.dims;
    let fills_grids = |boxes: usize, per_cell: usize| {
        boxes.is_multiple_of(per_cell) && pyramid(trial.size, boxes / per_cell).is_some()
    };
    let fits = |layout, values: usize| {
        classes.is_some_and(|classes| Decoder::leading_values(layout, classes) + landmarks == values)
    };
    // The last box lies in the bottom right cell, so its decoded x is far from zero and a raw one is not.
    let is_raw = || trial.output[(height - 1) * width] < trial.size.width as f32 / 4.0;
    Some(match () {
        () if metadata.is_end_to_end() && width < height.max(7 + landmarks) => OutputLayout::EndToEnd,
        () if fills_grids(width, 1) && width > height => OutputLayout::Yolov8,
        () if fills_grids(height, 1) && width > 5 && is_raw() => OutputLayout::Yolox,
        () if fills_grids(height, 1) && width == 4 + classes.unwrap_or(USUAL_CLASSES) + landmarks => {
            OutputLayout::Yolov8Rows
        }
        () if fills_grids(height, 1) || fills_grids(height, YOLOV5_ANCHORS_PER_CELL) => OutputLayout::Yolov5,
        () if width == 6 + landmarks && height <= MOST_FINAL_BOXES => OutputLayout::EndToEnd,
        () if fits(OutputLayout::Yolov8, height) => OutputLayout::Yolov8,
        () if fits(OutputLayout::Yolov5, width) => OutputLayout::Yolov5,
        () => return None,
    })
}

/// The likeliest input, and how to tell the user of it.
fn guess_input(model: &proto::Model, layout: OutputLayout, size: PixelSize) -> (InputSpec, &'static str) {
    let usual = InputSpec::letterboxed(size);
    // YOLOX, even where it decodes its own boxes, has no metadata and starts by slicing its input.
    let first = model.graph.node.iter().find(|node| node.op_type != "Constant");
    let starts_like_yolox = model.metadata_props.is_empty() && first.is_some_and(|node| node.op_type == "Slice");
    let has_one_box_per_cell = import::constants(&model.graph).values().all(|tensor| anchor_constant(tensor).is_none());
    if layout == OutputLayout::Yolox || (starts_like_yolox && has_one_box_per_cell) {
        let input = InputSpec { fit: Fit::LetterboxTopLeft, channel_order: ChannelOrder::Bgr, scale: 1.0, ..usual };
        (input, "Images go in as YOLOX takes them: BGR from 0 to 255, at the top left.")
    } else {
        (usual, "Images go in as Ultralytics takes them: RGB from 0 to 1, centred on grey.")
    }
}

fn recover_grids(model: &proto::Model, size: PixelSize, boxes: usize) -> Option<Vec<Grid>> {
    pyramid(size, boxes).or_else(|| {
        let mut grids = pyramid(size, boxes / YOLOV5_ANCHORS_PER_CELL)?;
        let mut anchors: Vec<Vec<Size>> =
            import::constants(&model.graph).into_values().filter_map(anchor_constant).collect();
        anchors.sort_by(|a, b| a[0].area().total_cmp(&b[0].area()));
        anchors.dedup();
        let is_complete = anchors.len() == grids.len();
        grids.iter_mut().zip(anchors).for_each(|(grid, anchors)| grid.anchors = anchors);
        (is_complete && slots(&grids) == boxes).then_some(grids)
    })
}

/// YOLOv5 multiplies sizes by a constant of shape [1, 3, rows, columns, 2] that repeats each anchor over the cells.
fn anchor_constant(tensor: &proto::Tensor) -> Option<Vec<Size>> {
    let [1, 3, _, _, 2] = tensor.dims[..] else { return None };
    let values = tensor.floats().filter(|values| values.len() >= 6 && values.len().is_multiple_of(6))?;
    let anchor = |cells: &[f32]| {
        (cells[0] > 0.0 && cells.chunks(2).all(|cell| cell == &cells[..2]))
            .then(|| Size::new(cells[0].into(), cells[1].into()))
    };
    values.chunks(values.len() / YOLOV5_ANCHORS_PER_CELL).map(anchor).collect()
}
