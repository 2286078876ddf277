//! Moves as much of an ONNX graph as possible into our own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::fallback::Fallback;
use super::proto::{self, Node};
use crate::detect::model::MOST_INPUT_SIDE;
use crate::nn::{Activation, Conv, Foreign, Graph, Layer, Parameters, Shape, Tensor, ValueId, Window};
use crate::{Error, Result};

/// A convolution with fewer weights is not worth bringing its input back into our layout.
const FEWEST_FETCHED_WEIGHTS: i64 = 256;

/// Our graph, whose outputs are what the fallback needs to compute the model's `output`.
///
/// If the model has just one more output, of pictures, those come last. A segmentation model makes its masks of them.
pub fn import(model: &proto::Model, input: (&str, Shape), output: &str) -> Result<(Graph, Fallback, Vec<Shape>)> {
    let mut importer = Importer {
        model,
        graph: Graph::new(3),
        shapes: vec![input.1],
        values: HashMap::from([(input.0, Graph::INPUT)]),
        constants: constants(&model.graph),
    };
    // What follows NMS has an entry for each box that is kept, and so no one shape.
    let mut varying = HashSet::new();
    for node in model.graph.node.iter().filter(|node| ["", "ai.onnx"].contains(&node.domain.as_str())) {
        if node.op_type == "NonMaxSuppression" || node.input.iter().any(|input| varying.contains(input)) {
            varying.extend(node.output.iter().filter(|output| !output.is_empty()));
            continue;
        }
        if node.op_type == "Conv" && importer.focus(node).is_none() {
            importer.fetch_input(node)?;
        }
        // What cannot be imported is left to the fallback.
        if let Some(values) = importer.node(node) {
            importer.values.extend(node.output.iter().map(String::as_str).zip(values));
        }
    }
    importer.values.remove(output);
    let tail = Fallback::new(model, output, &importer.values, &importer.shapes)?;
    importer.graph.outputs.clone_from(&tail.inputs);
    if let [_, pictures] = &model.graph.output[..]
        && pictures.dims().len() == 4
    {
        let pictures = importer.fetch(&pictures.name)?;
        importer.graph.outputs.extend(pictures);
    }
    Ok((importer.graph, tail, importer.shapes))
}

/// The tensors whose values the file states.
pub fn constants(graph: &proto::Graph) -> HashMap<&str, &proto::Tensor> {
    let mut constants: HashMap<_, _> = graph.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect();
    for node in &graph.node {
        let input = node.input.first().and_then(|name| constants.get(name.as_str()).copied());
        let tensor = match node.op_type.as_str() {
            "Constant" => node.attribute("value").and_then(|value| value.t.as_ref()),
            "Identity" => input,
            "Cast" if casts_to_float(node) => input.filter(|tensor| tensor.data_type == proto::FLOAT),
            _ => None,
        };
        constants.extend(node.output.first().map(String::as_str).zip(tensor));
    }
    constants
}

fn casts_to_float(cast: &Node) -> bool {
    cast.int("to") == Some(proto::FLOAT.into())
}

struct Importer<'a> {
    model: &'a proto::Model,
    graph: Graph,
    shapes: Vec<Shape>,
    /// The ONNX values that our graph computes.
    values: HashMap<&'a str, ValueId>,
    constants: HashMap<&'a str, &'a proto::Tensor>,
}

impl<'a> Importer<'a> {
    fn value(&self, node: &Node, index: usize) -> Option<ValueId> {
        self.values.get(node.input.get(index)?.as_str()).copied()
    }

    fn constant(&self, node: &Node, index: usize) -> Option<&'a proto::Tensor> {
        self.constants.get(node.input.get(index)?.as_str()).copied()
    }

    fn has_input(node: &Node, index: usize) -> bool {
        node.input.get(index).is_some_and(|name| !name.is_empty())
    }

    /// A list that later operator sets moved from an attribute to an input.
    fn ints(&self, node: &Node, name: &str, index: usize) -> Option<Vec<i64>> {
        node.attribute(name).map(|attribute| attribute.ints.clone()).or_else(|| self.constant(node, index)?.ints())
    }

    fn push(&mut self, layer: impl Into<Layer>, inputs: &[ValueId]) -> Option<ValueId> {
        let value = self.graph.push(layer, inputs).ok()?;
        self.shapes =
            self.graph.shapes(self.shapes[0].height, self.shapes[0].width).inspect_err(|_| self.graph.pop()).ok()?;
        Some(value)
    }

    /// Lets the convolutions after an operator that we lack, such as attention, still be ours.
    fn fetch_input(&mut self, node: &'a Node) -> Result<()> {
        let is_large = |weights: &proto::Tensor| {
            weights.dims.len() == 4
                && weights.dims.iter().fold(1, |count: i64, &len| count.saturating_mul(len)) >= FEWEST_FETCHED_WEIGHTS
        };
        if self.constant(node, 1).is_some_and(is_large) {
            self.fetch(&node.input[0])?;
        }
        Ok(())
    }

    /// Brings a value into our graph, if it is not there yet and is a stack of pictures.
    fn fetch(&mut self, name: &'a str) -> Result<Option<ValueId>> {
        if let Some(&value) = self.values.get(name) {
            return Ok(Some(value));
        }
        let fallback = Fallback::new(self.model, name, &self.values, &self.shapes)?;
        if let Ok((dims @ [1, channels, height, width], _)) = fallback.probe(&self.shapes) {
            let (output, inputs) = (Shape::new(height, width, channels), fallback.inputs.clone());
            let compute = move |inputs: &[&Tensor]| match fallback.run(inputs)? {
                (found, planes) if found == dims => Ok(Tensor::from_planes(output, &planes)),
                (found, _) => {
                    Err(Error::invalid(format!("a value in the model changed its shape from {dims:?} to {found:?}")))
                }
            };
            let value = self.push(Layer::Foreign(Foreign { output, compute: Arc::new(compute) }), &inputs);
            self.values.extend(value.map(|value| (name, value)));
        }
        Ok(self.values.get(name).copied())
    }

    /// YOLOX starts by stacking the four phases of every second pixel as channels. A convolution of that stack is one
    /// of the image itself, with twice the size and stride.
    fn focus(&mut self, node: &'a Node) -> Option<()> {
        let stack = self
            .maker(node.input.first()?)
            .filter(|stack| stack.op_type == "Concat" && stack.int("axis") == Some(1))?;
        let phases: Vec<[usize; 2]> = stack.input.iter().map(|part| self.phase(part)).collect::<Option<_>>()?;
        let stacked =
            self.conv(node, 3 * phases.len()).filter(|conv| conv.groups == 1 && conv.window.dilation == [1; 2])?;
        let (own, image) = (stacked.window, self.shapes[Graph::INPUT]);
        if image.height % 2 + image.width % 2 > 0 {
            return None;
        }
        let [size, stride, padding_before, padding_after] =
            [own.size, own.stride, own.padding_before, own.padding_after].map(|pair| pair.map(|len| 2 * len));
        let window = Window { size, stride, padding_before, padding_after, ..own };
        let mut weights = Tensor::zeros(Shape::new(window.taps(), 3, stacked.outputs));
        for (index, row) in stacked.parameters.weights.pixels().enumerate() {
            let (tap, [y, x]) = (index / stacked.inputs, phases[index % stacked.inputs / 3]);
            let tap = (tap / own.size[1] * 2 + y) * size[1] + tap % own.size[1] * 2 + x;
            for (sum, weight) in weights.pixel_mut(tap, index % 3).iter_mut().zip(row) {
                *sum += weight;
            }
        }
        let parameters = Parameters { weights, bias: stacked.parameters.bias };
        let value = self.push(Conv { window, inputs: 3, parameters, ..stacked }, &[Graph::INPUT])?;
        self.values.insert(node.output.first()?, value);
        Some(())
    }

    /// Where two slices of every second row and column of the image start, if that is what a value is.
    fn phase(&self, value: &str) -> Option<[usize; 2]> {
        let (mut starts, mut slice) = ([None; 2], self.maker(value)?);
        for is_outer in [true, false] {
            let [start, end, axis, step] =
                [1, 2, 3, 4].map(|index| self.constant(slice, index).and_then(proto::Tensor::ints));
            let ("Slice", &[start @ (0 | 1)], &[end], &[axis @ (2 | 3)], &[2]) =
                (slice.op_type.as_str(), &start?[..], &end?[..], &axis?[..], &step?[..])
            else {
                return None;
            };
            starts[axis as usize - 2] = (end >= MOST_INPUT_SIDE.into()).then_some(start as usize);
            if is_outer {
                slice = self.maker(&slice.input[0])?;
            }
        }
        (self.value(slice, 0)? == Graph::INPUT).then_some([starts[0]?, starts[1]?])
    }

    fn maker(&self, value: &str) -> Option<&'a Node> {
        self.model.graph.node.iter().find(|node| node.output.iter().any(|output| output == value))
    }

    fn node(&mut self, node: &Node) -> Option<Vec<ValueId>> {
        let input = self.value(node, 0)?;
        let on_channels = |default: i64| [1, -3].contains(&node.int("axis").unwrap_or(default));
        let value = match node.op_type.as_str() {
            "Identity" => input,
            "Cast" if casts_to_float(node) => input,
            "Conv" => self.push(self.conv(node, self.graph.channels(input))?, &[input])?,
            "BatchNormalization" => self.push(self.batch_norm(node, input)?, &[input])?,
            "MaxPool" if node.int("ceil_mode").unwrap_or(0) == 0 && node.output.len() == 1 => {
                self.push(Layer::MaxPool(window(node, pair(&node.attribute("kernel_shape")?.ints)?)?), &[input])?
            }
            "GlobalAveragePool" => self.push(Layer::GlobalAverage, &[input])?,
            "Resize" => self.push(Layer::Upsample(self.upsampling(node, input)?), &[input])?,
            "Add" => self.push(Layer::Add, &[input, self.value(node, 1)?])?,
            "Mul" => self.product(input, self.value(node, 1)?)?,
            "Concat" if on_channels(0) => {
                let inputs: Option<Vec<_>> = (0..node.input.len()).map(|index| self.value(node, index)).collect();
                self.push(Layer::Concat, &inputs?)?
            }
            "Split" if on_channels(0) => return self.split(node, input),
            "Slice" => self.push(self.slice(node, input)?, &[input])?,
            _ => self.push(Layer::Activation(self.activation(node)?), &[input])?,
        };
        Some(vec![value])
    }

    fn conv(&self, node: &Node, inputs: usize) -> Option<Conv> {
        let weights = self.constant(node, 1)?;
        let (window, groups) =
            (window(node, pair(weights.dims.get(2..)?)?)?, node.int("group").unwrap_or(1).try_into().ok()?);
        let bias = match Self::has_input(node, 2) {
            true => self.constant(node, 2)?.floats()?,
            false => vec![0.0; u16::try_from(weights.dims[0]).ok()?.into()],
        };
        Conv::from_planar(window, inputs, groups, &weights.floats()?, &bias)
    }

    fn batch_norm(&self, node: &Node, input: ValueId) -> Option<Conv> {
        let channels = self.graph.channels(input);
        let part = |index| self.constant(node, index)?.floats().filter(|values| values.len() == channels);
        let mut conv =
            Conv::from_planar(Window::valid(1), channels, channels, &vec![1.0; channels], &vec![0.0; channels])?;
        conv.fold_batch_norm([&part(1)?, &part(2)?, &part(3)?, &part(4)?], node.float("epsilon").unwrap_or(1e-5));
        Some(conv)
    }

    fn activation(&self, node: &Node) -> Option<Activation> {
        let bound = |name: &str, index| node.float(name).or_else(|| self.constant(node, index)?.floats()?.pop());
        Some(match node.op_type.as_str() {
            "Relu" => Activation::Relu,
            "LeakyRelu" => Activation::Leaky(node.float("alpha").unwrap_or(0.01)),
            "Clip" if (bound("min", 1)?, bound("max", 2)?) == (0.0, 6.0) => Activation::Relu6,
            "Sigmoid" => Activation::Sigmoid,
            "Tanh" => Activation::Tanh,
            "Mish" => Activation::Mish,
            "HardSwish" => Activation::HardSwish,
            "HardSigmoid"
                if (node.float("alpha")? * 6.0 - 1.0).abs() < 1e-5 && node.float("beta").unwrap_or(0.5) == 0.5 =>
            {
                Activation::HardSigmoid
            }
            _ => return None,
        })
    }

    /// Exporters spell SiLU and hard swish as a value times a gate of itself.
    fn product(&mut self, left: ValueId, right: ValueId) -> Option<ValueId> {
        let gating = |(value, gate): (ValueId, ValueId)| {
            let gate = self.graph.nodes().get(gate.checked_sub(1)?).filter(|gate| gate.inputs == [value])?;
            match gate.layer {
                Layer::Activation(Activation::Sigmoid) => Some((value, Activation::Silu)),
                Layer::Activation(Activation::HardSigmoid) => Some((value, Activation::HardSwish)),
                _ => None,
            }
        };
        match [(left, right), (right, left)].into_iter().find_map(gating) {
            Some((value, activation)) => self.push(Layer::Activation(activation), &[value]),
            None => self.push(Layer::Multiply, &[left, right]).or_else(|| self.push(Layer::Multiply, &[right, left])),
        }
    }

    fn upsampling(&self, node: &Node, input: ValueId) -> Option<usize> {
        let rule = (
            node.text("coordinate_transformation_mode").unwrap_or("half_pixel"),
            node.text("nearest_mode").unwrap_or("round"),
        );
        let repeats_pixels =
            matches!(rule, ("asymmetric", "floor")) || (rule.0 == "half_pixel" && rule.1.starts_with("round"));
        let scales = match self.constant(node, 3).and_then(proto::Tensor::ints) {
            Some(sizes) => {
                let Shape { height, width, channels } = self.shapes[input];
                sizes.iter().zip([1, channels, height, width]).map(|(&to, from)| to as f32 / from as f32).collect()
            }
            None => self.constant(node, 2)?.floats()?,
        };
        let [1.0, 1.0, down, across] = scales[..] else { return None };
        let is_nearest = node.text("mode").unwrap_or("nearest") == "nearest" && repeats_pixels;
        (is_nearest && down == across && down.fract() == 0.0).then_some(down as usize)
    }

    fn split(&mut self, node: &Node, input: ValueId) -> Option<Vec<ValueId>> {
        let (all, parts) = (self.graph.channels(input), node.output.len().max(1));
        let equal =
            || (!Self::has_input(node, 1) && all.is_multiple_of(parts)).then(|| vec![(all / parts) as i64; parts]);
        let (sizes, mut end) = (self.ints(node, "split", 1).or_else(equal)?, 0_usize);
        let part = |channels: i64| {
            let (start, channels) = (end, usize::try_from(channels).ok()?);
            end = end.saturating_add(channels);
            self.push(Layer::Slice { start, channels }, &[input])
        };
        sizes.into_iter().map(part).collect()
    }

    fn slice(&self, node: &Node, input: ValueId) -> Option<Layer> {
        let is_plain =
            self.ints(node, "axes", 3)? == [1] && (!Self::has_input(node, 4) || self.ints(node, "steps", 4)? == [1]);
        let all = self.graph.channels(input) as i64;
        let edge = |name: &str, index| {
            let edge = self.ints(node, name, index)?.pop()?;
            usize::try_from(if edge < 0 { edge + all } else { edge.min(all) }).ok()
        };
        let start = edge("starts", 1).filter(|_| is_plain)?;
        Some(Layer::Slice { start, channels: edge("ends", 2)?.checked_sub(start)? })
    }
}

fn pair(values: &[i64]) -> Option<[usize; 2]> {
    let &[first, second] = values else { return None };
    Some([first.try_into().ok()?, second.try_into().ok()?])
}

fn window(node: &Node, size: [usize; 2]) -> Option<Window> {
    let steps = |name: &str| node.attribute(name).map_or(Some([1; 2]), |attribute| pair(&attribute.ints));
    let (before, after) = node.attribute("pads").map_or(&[0; 4][..], |pads| &pads.ints).split_at_checked(2)?;
    let (padding_before, padding_after) = (pair(before)?, pair(after)?);
    let window =
        Window { size, stride: steps("strides")?, dilation: steps("dilations")?, padding_before, padding_after };
    ["NOTSET", "VALID"].contains(&node.text("auto_pad").unwrap_or("NOTSET")).then_some(window)
}
