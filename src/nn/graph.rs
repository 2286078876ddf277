use super::{Conv, Layer, Shape};
use crate::{Error, Result};

/// A graph's input (0) or the output of its node before that number.
pub type ValueId = usize;

/// A layer and the values it reads.
#[derive(Clone, Debug)]
pub struct Node {
    pub layer: Layer,
    pub inputs: Vec<ValueId>,
}

/// A fully convolutional network: it fixes channels, not the size of the image.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    channels: Vec<usize>,
    /// The values that a run returns, in order.
    pub outputs: Vec<ValueId>,
}

impl Graph {
    pub const INPUT: ValueId = 0;
    const MOST_LAYERS: usize = 10_000;
    pub const MOST_CHANNELS: usize = 65_536;
    /// The most values that one layer may yield for one image: a vector for each pixel of the largest input, padded.
    pub const MOST_VALUES: usize = 4098 * 4098 * 16;

    pub fn new(input_channels: usize) -> Self {
        Self { nodes: Vec::new(), channels: vec![input_channels], outputs: Vec::new() }
    }

    /// Appends a layer and returns its output, unless it cannot take these inputs.
    pub fn push(&mut self, layer: impl Into<Layer>, inputs: &[ValueId]) -> Result<ValueId> {
        let layer = layer.into();
        if self.nodes.len() == Self::MOST_LAYERS {
            return Err(Error::invalid(format!("the network has more than {} layers", Self::MOST_LAYERS)));
        }
        let given: Option<Vec<usize>> = inputs.iter().map(|&input| self.channels.get(input).copied()).collect();
        let given = given.ok_or_else(|| Error::invalid(format!("this {} reads a later layer", layer.name())))?;
        let channels = layer.output_channels(&given).filter(|channels| (1..=Self::MOST_CHANNELS).contains(channels));
        self.channels.push(channels.ok_or_else(|| {
            Error::invalid(format!("the settings of this {} do not suit inputs of {given:?} channels", layer.name()))
        })?);
        self.nodes.push(Node { layer, inputs: inputs.to_vec() });
        Ok(self.nodes.len())
    }

    /// Takes back the last layer.
    pub fn pop(&mut self) {
        self.nodes.pop();
        self.channels.truncate(self.nodes.len() + 1);
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn channels(&self, value: ValueId) -> usize {
        self.channels[value]
    }

    /// The convolution that yields this value, if one does.
    pub fn conv_mut(&mut self, value: ValueId) -> Option<&mut Conv> {
        match &mut self.nodes.get_mut(value.checked_sub(1)?)?.layer {
            Layer::Conv(conv) => Some(conv),
            _ => None,
        }
    }

    /// Each convolution with the value it yields.
    pub fn convs(&self) -> impl Iterator<Item = (ValueId, &Conv)> {
        (1..).zip(&self.nodes).filter_map(|(value, node)| match &node.layer {
            Layer::Conv(conv) => Some((value, conv)),
            _ => None,
        })
    }

    pub fn convs_mut(&mut self) -> impl Iterator<Item = (ValueId, &mut Conv)> {
        (1..).zip(&mut self.nodes).filter_map(|(value, node)| match &mut node.layer {
            Layer::Conv(conv) => Some((value, conv)),
            _ => None,
        })
    }

    /// The shape of every value for an input of this size, or the layer that the size does not suit.
    ///
    /// Running a graph on a size that this refuses panics.
    pub fn shapes(&self, height: usize, width: usize) -> Result<Vec<Shape>> {
        let mut shapes = vec![Shape::new(height, width, self.channels[Self::INPUT])];
        for (value, node) in (1..).zip(&self.nodes) {
            let inputs: Vec<Shape> = node.inputs.iter().map(|&input| shapes[input]).collect();
            let is_within_limit = |shape: &Shape| {
                let sides = [shape.height, shape.width].map(|side| side.saturating_add(2));
                sides[0].saturating_mul(sides[1]).saturating_mul(shape.channels.max(16)) <= Self::MOST_VALUES
            };
            let shape =
                inputs.iter().all(is_within_limit).then(|| node.layer.output_shape(&inputs, self.channels[value]));
            if shape.is_none_or(|shape| shape.is_some_and(|shape| !is_within_limit(&shape))) {
                let advice = "use a smaller input, and tiles for large images";
                return Err(Error::invalid(format!("layer {value} yields over 1 GiB for one image; {advice}")));
            }
            shapes.push(shape.flatten().ok_or_else(|| {
                let sizes: Vec<String> = inputs.iter().map(Shape::to_string).collect();
                Error::invalid(format!("layer {value} ({}) cannot take {}", node.layer.name(), sizes.join(" and ")))
            })?);
        }
        Ok(shapes)
    }

    /// The multiplications that the convolutions take, done plainly, for an input of this size.
    pub fn multiplications(&self, height: usize, width: usize) -> Result<usize> {
        let shapes = self.shapes(height, width)?;
        Ok(self.convs().map(|(value, conv)| shapes[value].pixels() * conv.outputs * conv.fan_in()).sum())
    }
}
