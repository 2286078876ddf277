//! Darknet models: a `.cfg`, with its `.weights` and `.names` beside it.

mod cfg;
mod weights;

use std::path::Path;

use self::cfg::Section;
use self::weights::Weights;
use super::companion_files::{ClassCount, classes_beside};
use super::files::{file_stem, read_text};
use super::{ClassCoding, Coding, Model, SizeCoding, check_input_size};
use crate::detect::{Fit, Grid, InputSpec, ModelInfo};
use crate::geometry::{PixelSize, Size};
use crate::nn::{Activation, Conv, Graph, Layer, Shape, ValueId, Window};
use crate::support::AtPath;
use crate::{Error, Result};

/// As in OpenCV's reader, whose results are the reference. AlexeyAB's Darknet has 1e-5, which moves boxes by a tenth
/// of a pixel.
const BATCH_NORM_EPSILON: f32 = 1e-6;
const UNSUPPORTED_IN_CONVOLUTIONS: [&str; 8] =
    ["xnor", "binary", "flipped", "antialiasing", "share_index", "dontload", "dontloadscales", "coordconv"];

pub fn load(path: &Path, weights: &Path) -> Result<Model> {
    let text = read_text(path)?;
    let sections = cfg::sections(path, &text)?;
    let Some((net, layers)) = sections.split_first().filter(|(net, _)| ["net", "network"].contains(&&*net.name)) else {
        return Err(Error::file(path, "a Darknet cfg starts with a [net] section"));
    };
    let input = input_spec(net)?;
    let info = ModelInfo::new(file_stem(path), Vec::new(), input);
    let model = Model { info, graph: Graph::new(3), codings: Vec::new(), box_voting: false, landmark_stage: None };
    let mut builder = Builder { model, weights: Weights::open(weights.to_owned())?, values: Vec::new(), classes: None };
    for section in layers {
        // Errors from the graph name no file; they are about this section.
        let value = builder.layer(section).map_err(|error| match error {
            Error::Invalid(message) => section.error(message),
            located => located,
        })?;
        builder.values.push(value);
    }
    let Builder { mut model, weights, classes, .. } = builder;
    let classes =
        classes.ok_or_else(|| Error::file(path, "there is no [yolo] or [region] layer, so this is no detector"))?;
    weights.finish()?;
    model.info.classes = classes_beside(path, ClassCount::Known(classes), &mut model.info.assumptions)?;
    model.fit_grids().at(path)?;
    Ok(model)
}

fn input_spec(net: &Section<'_>) -> Result<InputSpec> {
    let size = PixelSize::new(net.get("width", 0)?, net.get("height", 0)?);
    check_input_size(size.width, size.height).map_err(|error| net.error(error))?;
    if net.count("channels", 3)? != 3 {
        return Err(net.error("only channels=3 is supported"));
    }
    let fit = if net.count("letter_box", 0)? > 0 { Fit::LetterboxCentered } else { Fit::Stretch };
    Ok(InputSpec { fit, padding: 128, ..InputSpec::letterboxed(size) })
}

struct Builder {
    model: Model,
    weights: Weights,
    /// The output of each Darknet layer so far.
    values: Vec<ValueId>,
    classes: Option<usize>,
}

impl Builder {
    fn layer(&mut self, section: &Section<'_>) -> Result<ValueId> {
        let previous = self.values.last().copied().unwrap_or(Graph::INPUT);
        let (layer, inputs) = match section.name.as_str() {
            "convolutional" | "conv" => (self.convolution(section, previous)?.into(), vec![previous]),
            "maxpool" | "max" => (max_pool(section, self.shape(previous)?)?, vec![previous]),
            "avgpool" | "avg" => (Layer::GlobalAverage, vec![previous]),
            "upsample" if section.get("scale", 1.0)? == 1.0 => {
                (Layer::Upsample(section.count("stride", 2)?), vec![previous])
            }
            "reorg" => {
                section.refuse(&["reverse", "flatten", "extra"])?;
                (Layer::Reorg(section.count("stride", 1)?), vec![previous])
            }
            "shortcut" | "scale_channels" | "sam" => return self.combination(section, previous),
            "route" => return self.route(section),
            "yolo" | "region" => return self.head(section, previous).map(|()| previous),
            "dropout" => return Ok(previous),
            _ => return Err(section.error("layers of this kind are not supported")),
        };
        self.model.graph.push(layer, &inputs)
    }

    fn shape(&self, value: ValueId) -> Result<Shape> {
        let size = self.model.info.input.size;
        Ok(self.model.graph.shapes(size.height as usize, size.width as usize)?[value])
    }

    /// The layers that a key lists, by number or, if negative, counting back.
    fn earlier(&self, section: &Section<'_>, key: &str) -> Result<Vec<ValueId>> {
        let resolve = |index: isize| {
            let position = if index < 0 { self.values.len().checked_add_signed(index) } else { Some(index as usize) };
            let value = position.and_then(|position| self.values.get(position).copied());
            value.ok_or_else(|| section.error(format!("{key}={index} is not an earlier layer")))
        };
        section.list(key)?.into_iter().map(resolve).collect()
    }

    fn convolution(&mut self, section: &Section<'_>, input: ValueId) -> Result<Conv> {
        section.refuse(&UNSUPPORTED_IN_CONVOLUTIONS)?;
        let size = section.count("size", 1)?;
        let dilation = if size == 1 { 1 } else { section.count("dilation", 1)? };
        let padding = dilation * if section.count("pad", 0)? > 0 { size / 2 } else { section.count("padding", 0)? };
        let window = Window {
            size: [size; 2],
            stride: strides(section)?,
            dilation: [dilation; 2],
            padding_before: [padding; 2],
            padding_after: [padding; 2],
        };
        let (inputs, outputs) = (self.model.graph.channels(input), section.count("filters", 1)?);
        let groups = section.count("groups", 1)?.max(1);
        let is_normalised = section.count("batch_normalize", 0)? > 0 || section.count("cbn", 0)? > 0;
        let mut take = |count: usize| self.weights.take(count, self.values.len());
        let (shift, norm) = (take(outputs)?, take(if is_normalised { 3 * outputs } else { 0 })?);
        let weights = take((inputs / groups * outputs).saturating_mul(window.taps()))?;
        let bias = if is_normalised { &vec![0.0; outputs] } else { &shift };
        let mut conv = Conv::from_planar(window, inputs, groups, &weights, bias).ok_or_else(|| {
            section.error(format!("its size, stride, filters or groups do not suit {inputs} channels"))
        })?;
        if let [scale, mean, variance] = norm.chunks(outputs).collect::<Vec<_>>()[..] {
            conv.fold_batch_norm([scale, &shift, mean, variance], BATCH_NORM_EPSILON);
        }
        Ok(conv.with_activation(activation(section, "logistic")?))
    }

    fn combination(&mut self, section: &Section<'_>, previous: ValueId) -> Result<ValueId> {
        section.refuse(&["weights_type", "scale_wh"])?;
        let layer = if section.name == "shortcut" { Layer::Add } else { Layer::Multiply };
        let inputs = [self.earlier(section, "from")?, vec![previous]].concat();
        let value = self.model.graph.push(layer, &inputs)?;
        match activation(section, "linear")? {
            Activation::Identity => Ok(value),
            activation => self.model.graph.push(Layer::Activation(activation), &[value]),
        }
    }

    fn route(&mut self, section: &Section<'_>) -> Result<ValueId> {
        let (groups, group) = (section.count("groups", 1)?, section.count("group_id", 0)?);
        let mut parts = self.earlier(section, "layers")?;
        for part in parts.iter_mut().filter(|_| groups > 1) {
            let channels = self.model.graph.channels(*part) / groups;
            *part = self.model.graph.push(Layer::Slice { start: group * channels, channels }, &[*part])?;
        }
        if let [only] = parts[..] { Ok(only) } else { self.model.graph.push(Layer::Concat, &parts) }
    }

    fn head(&mut self, section: &Section<'_>, input: ValueId) -> Result<()> {
        section.refuse(&["tree", "background"])?;
        let classes = section.count("classes", 20)?;
        if *self.classes.get_or_insert(classes) != classes {
            return Err(section.error("its number of classes differs from the earlier head's"));
        }
        let sides: Vec<f64> = section.list("anchors")?;
        if sides.is_empty() || !sides.len().is_multiple_of(2) {
            return Err(section.error("needs anchors, as pairs of a width and a height"));
        }
        let mut anchors: Vec<Size> = sides.chunks_exact(2).map(|pair| Size::new(pair[0], pair[1])).collect();
        let mask: Vec<usize> = section.list("mask")?;
        if mask.is_empty() || section.name == "region" {
            anchors.truncate(section.count("num", anchors.len())?);
        } else {
            let chosen: Option<_> = mask.iter().map(|&index| anchors.get(index).copied()).collect();
            anchors = chosen.ok_or_else(|| section.error("the mask names an anchor that is not listed"))?;
        }
        let cells = self.shape(input)?;
        let Model { info, graph, codings, .. } = &mut self.model;
        let mut coding = Coding { midpoint_range: 1.0, size: SizeCoding::Exponential, classes: ClassCoding::Sigmoid };
        // As in Darknet, each kind of head ignores the other's options.
        if section.name == "region" {
            if section.count("softmax", 0)? > 0 {
                coding.classes = ClassCoding::Softmax;
            }
            // Its anchors are measured in cells.
            let network = Size::from(info.input.size);
            for anchor in &mut anchors {
                anchor.width *= network.width / cells.width as f64;
                anchor.height *= network.height / cells.height as f64;
            }
        } else {
            coding.midpoint_range = section.get("scale_x_y", 1.0)?;
            if section.count("new_coords", 0)? > 0 {
                // The sigmoid that such a head expects before it is applied when decoding instead.
                let conv = graph.conv_mut(input).filter(|conv| conv.activation == Activation::Sigmoid);
                conv.ok_or_else(|| section.error("new_coords needs a logistic convolution before it"))?.activation =
                    Activation::Identity;
                coding.size = SizeCoding::Squared;
            }
        }
        graph.outputs.push(input);
        info.grids.push(Grid::square(0, anchors));
        codings.push(coding);
        Ok(())
    }
}

/// Down and across.
fn strides(section: &Section<'_>) -> Result<[usize; 2]> {
    let both = section.count("stride", 1)?;
    Ok([section.count("stride_y", both)?, section.count("stride_x", both)?])
}

fn max_pool(section: &Section<'_>, input: Shape) -> Result<Layer> {
    section.refuse(&["maxpool_depth", "maxpool_zero_nonmax", "antialiasing"])?;
    let (size, stride) = (section.count("size", section.count("stride", 1)?)?, strides(section)?);
    // Windows that tile the input never reach the default padding, and without it the pooling can be fused.
    let tiles_input = size == 2 && stride == [2; 2] && input.height.is_multiple_of(2) && input.width.is_multiple_of(2);
    let padding = section.count("padding", if tiles_input { 0 } else { size.saturating_sub(1) })?;
    let (padding_before, padding_after) = ([padding / 2; 2], [padding - padding / 2; 2]);
    Ok(Layer::MaxPool(Window { stride, padding_before, padding_after, ..Window::valid(size) }))
}

fn activation(section: &Section<'_>, default: &str) -> Result<Activation> {
    Ok(match section.get("activation", default.to_owned())?.to_lowercase().as_str() {
        "linear" => Activation::Identity,
        "relu" => Activation::Relu,
        "relu6" => Activation::Relu6,
        "leaky" => Activation::Leaky(0.1),
        "logistic" => Activation::Sigmoid,
        "tanh" => Activation::Tanh,
        "swish" | "silu" => Activation::Silu,
        "mish" => Activation::Mish,
        other => return Err(section.error(format!("the activation {other} is not supported"))),
    })
}
