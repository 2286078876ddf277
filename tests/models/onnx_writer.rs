//! Writes the smallest ONNX files that have a detector's input and output, by the field numbers of onnx.proto.

use prost::encoding::{bytes, int64};

pub const FLOAT: usize = 1;
pub const INT64: usize = 7;
pub const FLOAT16: usize = 10;

#[derive(Clone, Default)]
pub struct Message(Vec<u8>);

impl Message {
    pub fn int(mut self, field: u32, value: usize) -> Self {
        int64::encode(field, &(value as i64), &mut self.0);
        self
    }

    pub fn bytes(mut self, field: u32, value: impl AsRef<[u8]>) -> Self {
        bytes::encode(field, &value.as_ref().to_vec(), &mut self.0);
        self
    }

    pub fn child(self, field: u32, child: Self) -> Self {
        self.bytes(field, child.0)
    }
}

pub fn node(operator: &str, inputs: &[&str], output: &str) -> Message {
    inputs.iter().fold(Message::default(), |node, input| node.bytes(1, input)).bytes(2, output).bytes(4, operator)
}

pub fn cast(input: &str, data_type: usize, output: &str) -> Message {
    node("Cast", &[input], output).child(5, Message::default().bytes(1, "to").int(3, data_type).int(20, 2))
}

/// It has no values yet.
pub fn tensor(name: &str, dims: &[usize], data_type: usize) -> Message {
    dims.iter().fold(Message::default(), |tensor, &len| tensor.int(1, len)).int(2, data_type).bytes(8, name)
}

pub fn floats(name: &str, dims: &[usize], values: &[f32]) -> Message {
    tensor(name, dims, FLOAT).bytes(9, Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())))
}

/// An input or output. A length of 0 is the caller's to choose.
fn value(name: &str, dims: [usize; 4], data_type: usize) -> Message {
    let new = Message::default;
    let dim = |len: usize| if len == 0 { new().bytes(2, "any") } else { new().int(1, len) };
    let shape = dims.iter().fold(new(), |shape, &len| shape.child(1, dim(len)));
    new().bytes(1, name).child(2, new().child(1, new().int(1, data_type).child(2, shape)))
}

/// A model of a 64×64 input whose output is a fixed table.
pub struct Table {
    pub dims: [usize; 2],
    pub values: Vec<f32>,
    pub metadata: Vec<(&'static str, &'static str)>,
    /// They make `features` of `images`.
    pub nodes: Vec<Message>,
    pub constants: Vec<Message>,
    /// Whether the mean of the features is added to the table. Otherwise the image has no effect.
    pub adds_features: bool,
    pub input_type: usize,
    /// The stated shape of a second output.
    pub second_output: Option<[usize; 4]>,
    /// 0 for a side that the caller chooses.
    pub input: [usize; 4],
    /// The name of a file that holds the table.
    pub external: Option<&'static str>,
}

impl Table {
    pub fn new(dims: [usize; 2], metadata: &[(&'static str, &'static str)]) -> Self {
        let (values, metadata) = (vec![0.0; dims[0] * dims[1]], metadata.to_vec());
        Self {
            dims,
            values,
            metadata,
            nodes: vec![node("Relu", &["images"], "features")],
            constants: Vec::new(),
            adds_features: false,
            input_type: FLOAT,
            second_output: None,
            input: [1, 3, 64, 64],
            external: None,
        }
    }

    pub fn with_row(mut self, row: usize, values: &[f32]) -> Self {
        self.values[row * self.dims[1]..][..values.len()].copy_from_slice(values);
        self
    }

    pub fn with_column(mut self, column: usize, values: &[f32]) -> Self {
        self.values[column..].iter_mut().step_by(self.dims[1]).zip(values).for_each(|(cell, value)| *cell = *value);
        self
    }

    pub fn table_bytes(&self) -> Vec<u8> {
        self.values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let new = Message::default;
        let entry = |key: &str, value: &str| new().bytes(1, key).bytes(2, value);
        let table = tensor("table", &[1, self.dims[0], self.dims[1]], FLOAT);
        let table = match self.external {
            Some(file) => table.child(13, entry("location", file)).int(14, 1),
            None => table.bytes(9, self.table_bytes()),
        };
        let graph = self.nodes.iter().fold(new(), |graph, node| graph.child(1, node.clone()));
        let graph = self.constants.iter().fold(graph, |graph, constant| graph.child(5, constant.clone()));
        let mut graph = graph
            .child(
                1,
                node("ReduceMean", &["features"], "mean").child(5, new().bytes(1, "keepdims").int(3, 0).int(20, 2)),
            )
            .child(1, node("Sub", &["mean", "mean"], "zero"))
            .child(1, node("Add", &["table", if self.adds_features { "mean" } else { "zero" }], "output0"))
            .child(5, table)
            .child(11, value("images", self.input, self.input_type))
            .child(12, new().bytes(1, "output0"));
        if let Some(dims) = self.second_output {
            graph = graph.child(12, value("features", dims, FLOAT));
        }
        let model = new().int(1, 8).child(7, graph).child(8, new().bytes(1, "").int(2, 13));
        self.metadata.iter().fold(model, |model, (key, value)| model.child(14, entry(key, value))).0
    }
}
