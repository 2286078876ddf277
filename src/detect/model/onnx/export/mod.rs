//! Writes a native or Darknet model as ONNX, with Ultralytics' input, output and metadata.

mod boxes;
mod landmark_stage;

use std::path::Path;

use prost::Message;

use super::metadata::OWN_KEY;
use super::proto::{self, Attribute, Tensor, ValueInfo};
use crate::detect::model::{ClassCoding, Coding, Model, SizeCoding, SlotLayout};
use crate::detect::{Grid, ModelInfo};
use crate::nn::{Activation, Graph, Layer, Shape, Window};
use crate::support::write_atomically;
use crate::{Error, Result};

const OPERATOR_SET: i64 = 17;
/// Stands for the model's own name, which is that of a file of the user's.
const NAME: &str = "detector";
const INPUT: &str = "images";
const OUTPUT: &str = "output0";

impl Model {
    /// Writes the model as ONNX. It takes RGB from 0 to 1 as [1, 3, height, width], and gives a column for each box:
    /// midpoint, size, a score for each class, and x, y and visibility for each landmark.
    pub fn export_onnx(&self, path: &Path) -> Result<()> {
        let (size, layout) = (self.info.input.size, SlotLayout::of(&self.info));
        let (width, height) = (size.width as usize, size.height as usize);
        let (mut writer, mut input) = (Writer::default(), INPUT.to_owned());
        if self.info.input.mean != [0.0; 3] {
            input = writer.with_floats("Sub", INPUT, &[1, 3, 1, 1], &self.info.input.mean);
        }
        let outputs = writer.network(&self.graph, &input, height, width)?;
        let heads = self.info.grids.iter().zip(&self.codings).zip(&outputs);
        let decoded: Vec<String> =
            heads.map(|((grid, coding), (raw, _))| writer.decode(&self.info, grid, coding, raw)).collect();
        let boxes = self.info.grids.iter().map(|grid| grid.columns * grid.rows * grid.anchors.len()).sum();
        let (mut columns, dims) = (writer.concat(&decoded, 2), [1, 4 + layout.classes + 3 * layout.landmarks, boxes]);
        if self.box_voting {
            columns = writer.vote(&columns, dims, layout.classes);
        }
        if let Some(stage) = &self.landmark_stage {
            writer.refine(&self.info, stage, &input, &columns, dims)?;
        }
        let mut graph = proto::Graph { name: NAME.into(), ..writer.0 };
        if let Some(last) = graph.node.last_mut() {
            last.output = vec![OUTPUT.into()];
        }
        graph.input = vec![ValueInfo::of_floats(INPUT, &[1, 3, height, width])];
        graph.output = vec![ValueInfo::of_floats(OUTPUT, &dims)];
        let model = proto::Model {
            ir_version: 8,
            producer_name: "lookonce".into(),
            graph,
            opset_import: vec![proto::OperatorSet { domain: String::new(), version: OPERATOR_SET }],
            metadata_props: metadata(&self.info),
        };
        write_atomically(path, &model.encode_to_vec())
    }
}

fn metadata(info: &ModelInfo) -> Vec<proto::Entry> {
    // JSON's strings and lists are Python literals too, but its keys cannot be numbers.
    let by_class = |values: Vec<serde_json::Value>| {
        let entries: Vec<String> =
            values.iter().enumerate().map(|(class, value)| format!("{class}: {value}")).collect();
        format!("{{{}}}", entries.join(", "))
    };
    let (size, landmarks) = (info.input.size, info.landmarks());
    let stride = info.grids.iter().map(|grid| size.width as usize / grid.columns).max().unwrap_or(1);
    let own = ModelInfo { name: NAME.into(), ..info.clone() };
    let mut entries = vec![
        ("task", if landmarks > 0 { "pose" } else { "detect" }.to_owned()),
        ("names", by_class(info.classes.iter().map(|class| class.name.clone().into()).collect())),
        ("stride", stride.to_string()),
        ("batch", "1".into()),
        ("imgsz", format!("[{}, {}]", size.height, size.width)),
        (OWN_KEY, serde_json::json!(own).to_string()),
    ];
    if landmarks > 0 {
        entries.push(("kpt_shape", format!("[{landmarks}, 3]")));
        let names = info.classes.iter().map(|class| class.landmarks.names.clone().into());
        entries.push(("kpt_names", by_class(names.collect())));
    }
    entries.into_iter().map(|(key, value)| proto::Entry { key: key.into(), value }).collect()
}

/// Each method appends nodes and returns the name of their result.
#[derive(Default)]
struct Writer(proto::Graph);

impl Writer {
    fn node(&mut self, operator: &str, inputs: &[&str], attribute: Vec<Attribute>) -> String {
        let name = format!("{operator}_{}", self.0.node.len());
        let node = proto::Node::new(operator, inputs.iter().map(|&input| input.into()).collect(), vec![name.clone()]);
        self.0.node.push(proto::Node { name: name.clone(), attribute, ..node });
        name
    }

    fn plain(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.node(operator, inputs, Vec::new())
    }

    fn constant(&mut self, tensor: Tensor) -> String {
        let name = format!("constant_{}", self.0.initializer.len());
        self.0.initializer.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    fn with_floats(&mut self, operator: &str, input: &str, dims: &[usize], values: &[f32]) -> String {
        let constant = self.constant(Tensor::of_floats(dims, values));
        self.plain(operator, &[input, &constant])
    }

    fn concat(&mut self, parts: &[impl AsRef<str>], axis: i64) -> String {
        self.node("Concat", &parts.iter().map(AsRef::as_ref).collect::<Vec<_>>(), vec![Attribute::int("axis", axis)])
    }

    fn reshape(&mut self, input: &str, dims: &[usize]) -> String {
        let dims = self.constant(Tensor::of_ints(dims));
        self.plain("Reshape", &[input, &dims])
    }

    /// Views the input as `before`, permutes its axes, and views the result as `after`.
    fn rearrange(&mut self, input: &str, before: &[usize], order: &[usize], after: &[usize]) -> String {
        let viewed = self.reshape(input, before);
        let permuted = self.node("Transpose", &[&viewed], vec![Attribute::ints("perm", order)]);
        self.reshape(&permuted, after)
    }

    fn slice(&mut self, input: &str, range: std::ops::Range<usize>) -> String {
        let [start, end, axis] = [range.start, range.end, 1].map(|value| self.constant(Tensor::of_ints(&[value])));
        self.plain("Slice", &[input, &start, &end, &axis])
    }

    /// The axis stays, with a length of 1.
    fn reduce(&mut self, operator: &str, input: &str, axis: usize) -> String {
        self.node(operator, &[input], vec![Attribute::ints("axes", &[axis])])
    }

    /// Returns each of the graph's outputs with its shape.
    fn network(&mut self, graph: &Graph, input: &str, height: usize, width: usize) -> Result<Vec<(String, Shape)>> {
        let (shapes, mut values) = (graph.shapes(height, width)?, vec![input.to_owned()]);
        for (node, &output) in graph.nodes().iter().zip(&shapes[1..]) {
            let inputs: Vec<&str> = node.inputs.iter().map(|&input| values[input].as_str()).collect();
            values.push(self.layer(&node.layer, &inputs, shapes[node.inputs[0]], output)?);
        }
        Ok(graph.outputs.iter().map(|&output| (values[output].clone(), shapes[output])).collect())
    }

    fn layer(&mut self, layer: &Layer, inputs: &[&str], input: Shape, output: Shape) -> Result<String> {
        Ok(match layer {
            Layer::Conv(conv) => {
                let weights = self.constant(Tensor::of_floats(&conv.planar_shape(), &conv.planar_weights()));
                let bias = self.constant(Tensor::of_floats(&[conv.outputs], conv.parameters.bias.pixel(0, 0)));
                let attributes = [window(&conv.window), vec![Attribute::int("group", conv.groups as i64)]].concat();
                let sums = self.node("Conv", &[inputs[0], &weights, &bias], attributes);
                self.activation(conv.activation, &sums)
            }
            Layer::Activation(activation) => self.activation(*activation, inputs[0]),
            Layer::MaxPool(pool) => self.node("MaxPool", inputs, window(pool)),
            Layer::GlobalAverage => self.plain("GlobalAveragePool", inputs),
            Layer::Upsample(factor) => {
                let scales = self.constant(Tensor::of_floats(&[4], &[1.0, 1.0, *factor as f32, *factor as f32]));
                let rules =
                    [("mode", "nearest"), ("coordinate_transformation_mode", "asymmetric"), ("nearest_mode", "floor")];
                let rules = rules.map(|(name, rule)| Attribute::text(name, rule));
                self.node("Resize", &[inputs[0], "", &scales], rules.into())
            }
            Layer::Add => self.plain("Add", inputs),
            Layer::Multiply => self.plain("Mul", inputs),
            Layer::Concat => self.concat(inputs, 1),
            &Layer::Slice { start, channels } => self.slice(inputs[0], start..start + channels),
            &Layer::Reorg(stride) => {
                let phases = [input.channels / (stride * stride), input.height, stride, input.width, stride];
                self.rearrange(inputs[0], &phases, &[2, 4, 0, 1, 3], &[1, output.channels, output.height, output.width])
            }
            Layer::Foreign(_) => return Err(Error::invalid("a foreign step cannot be exported")),
        })
    }

    fn activation(&mut self, activation: Activation, input: &str) -> String {
        let gate = match activation {
            Activation::Identity => return input.into(),
            Activation::Relu => return self.plain("Relu", &[input]),
            Activation::Leaky(slope) => {
                return self.node("LeakyRelu", &[input], vec![Attribute::float("alpha", slope)]);
            }
            Activation::Relu6 => {
                let [least, most] = [0.0, 6.0].map(|bound| self.constant(Tensor::of_floats(&[], &[bound])));
                return self.plain("Clip", &[input, &least, &most]);
            }
            Activation::Sigmoid => return self.plain("Sigmoid", &[input]),
            Activation::Tanh => return self.plain("Tanh", &[input]),
            Activation::HardSigmoid => {
                return self.node("HardSigmoid", &[input], vec![Attribute::float("alpha", 1.0 / 6.0)]);
            }
            Activation::HardSwish => return self.plain("HardSwish", &[input]),
            Activation::Silu => self.plain("Sigmoid", &[input]),
            Activation::Mish => {
                let softplus = self.plain("Softplus", &[input]);
                self.plain("Tanh", &[&softplus])
            }
        };
        self.plain("Mul", &[input, &gate])
    }

    /// The twin of [`Coding`]'s decoding, on all of a grid's slots at once.
    fn decode(&mut self, info: &ModelInfo, grid: &Grid, coding: &Coding, raw: &str) -> String {
        let (layout, cells) = (SlotLayout::of(info), grid.columns * grid.rows);
        let (boxes, cell) = (cells * grid.anchors.len(), grid.cell_size(info.input.size.into()));
        let entries = layout.entries();
        let raw = self.rearrange(raw, &[grid.anchors.len(), entries, cells], &[1, 0, 2], &[1, entries, boxes]);
        let mut table = |pair: &dyn Fn(usize) -> [f64; 2]| {
            let values: Vec<f32> = (0..2 * boxes).map(|index| pair(index % boxes)[index / boxes] as f32).collect();
            self.constant(Tensor::of_floats(&[1, 2, boxes], &values))
        };
        let anchors = table(&|slot| [grid.anchors[slot / cells].width, grid.anchors[slot / cells].height]);
        let middle = |index: usize, side: f64| (index as f64 + 0.5) * side;
        let centers =
            table(&|slot| [middle(slot % grid.columns, cell.width), middle(slot % cells / grid.columns, cell.height)]);
        let sigmoid_of = |writer: &mut Self, range| {
            let part = writer.slice(&raw, range);
            writer.plain("Sigmoid", &[&part])
        };

        let position = sigmoid_of(self, 0..2);
        let position = self.with_floats("Sub", &position, &[], &[0.5]);
        let reach = [cell.width, cell.height].map(|side| side as f32 * coding.midpoint_range);
        let offset = self.with_floats("Mul", &position, &[1, 2, 1], &reach);
        let factor = if coding.size == SizeCoding::Exponential {
            let logarithm = self.slice(&raw, 2..4);
            self.plain("Exp", &[&logarithm])
        } else {
            let half = sigmoid_of(self, 2..4);
            let root = self.plain("Add", &[&half, &half]);
            self.plain("Mul", &[&root, &root])
        };
        let objectness = sigmoid_of(self, SlotLayout::OBJECTNESS..SlotLayout::OBJECTNESS + 1);
        let classes = if coding.classes == ClassCoding::Softmax {
            let logits = self.slice(&raw, layout.class_range());
            self.node("Softmax", &[&logits], vec![Attribute::int("axis", 1)])
        } else {
            sigmoid_of(self, layout.class_range())
        };
        let products = [("Add", &offset, &centers), ("Mul", &factor, &anchors), ("Mul", &classes, &objectness)];
        let mut rows = products.map(|(operator, left, right)| self.plain(operator, &[left, right])).to_vec();
        for start in layout.landmark_range().step_by(SlotLayout::PER_LANDMARK) {
            let steps = self.slice(&raw, start..start + 2);
            let offset = self.plain("Mul", &[&steps, &anchors]);
            let [placed, visible] = [2, 3].map(|entry| sigmoid_of(self, start + entry..start + entry + 1));
            rows.extend([self.plain("Add", &[&offset, &centers]), self.plain("Min", &[&placed, &visible])]);
        }
        self.concat(&rows, 1)
    }
}

fn window(window: &Window) -> Vec<Attribute> {
    vec![
        Attribute::ints("kernel_shape", &window.size),
        Attribute::ints("strides", &window.stride),
        Attribute::ints("dilations", &window.dilation),
        Attribute::ints("pads", &[window.padding_before, window.padding_after].concat()),
    ]
}
