//! The parts of ONNX's protobuf schema that lookonce reads and writes.

use prost::Message;
use prost::bytes::Bytes;

use crate::nn::weights::{little_endian_bytes, little_endian_floats};

pub const FLOAT: i32 = 1;
const INT64: i32 = 7;

#[derive(Clone, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(message, required, tag = "7")]
    pub graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Entry>,
}

#[derive(Clone, Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Clone, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub f: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "4")]
    pub s: Option<Vec<u8>>,
    #[prost(message, optional, tag = "5")]
    pub t: Option<Tensor>,
    #[prost(message, optional, tag = "6")]
    pub g: Option<Graph>,
    #[prost(float, repeated, packed = "false", tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    pub ints: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = "9")]
    pub strings: Vec<Vec<u8>>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Clone, Message)]
pub struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32_data: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "bytes", optional, tag = "9")]
    pub raw_data: Option<Bytes>,
    #[prost(double, repeated, tag = "10")]
    pub double_data: Vec<f64>,
    #[prost(message, repeated, tag = "13")]
    pub external_data: Vec<Entry>,
}

#[derive(Clone, Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

#[derive(Clone, Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor_type: Option<TensorType>,
}

#[derive(Clone, Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub elem_type: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<TensorShape>,
}

#[derive(Clone, Message)]
pub struct TensorShape {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

#[derive(Clone, Message)]
pub struct Dimension {
    /// Absent if the caller may choose it.
    #[prost(int64, optional, tag = "1")]
    pub dim_value: Option<i64>,
}

pub fn lookup<'a>(entries: &'a [Entry], key: &str) -> Option<&'a str> {
    entries.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
}

impl Graph {
    /// Its weights and constants, and those of the graphs within it.
    pub fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        let mut tensors: Vec<&mut Tensor> = self.initializer.iter_mut().collect();
        for attribute in self.node.iter_mut().flat_map(|node| &mut node.attribute) {
            tensors.extend(&mut attribute.t);
            tensors.extend(attribute.g.iter_mut().flat_map(Self::tensors_mut));
        }
        tensors
    }
}

impl Node {
    pub fn new(operator: &str, input: Vec<String>, output: Vec<String>) -> Self {
        Self { op_type: operator.into(), input, output, ..Self::default() }
    }
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.attribute(name)?.i
    }

    pub fn float(&self, name: &str) -> Option<f32> {
        self.attribute(name)?.f
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.attribute(name)?.s.as_ref()?).ok()
    }

    /// The values it reads, those that the branches of an `If` or a `Loop` take from outside included.
    pub fn reads(&self) -> Vec<&str> {
        let inner = self.attribute.iter().flat_map(|attribute| &attribute.g).flat_map(|graph| &graph.node);
        self.input.iter().map(String::as_str).chain(inner.flat_map(Self::reads)).collect()
    }
}

impl Attribute {
    pub fn float(name: &str, value: f32) -> Self {
        Self { name: name.into(), f: Some(value), kind: 1, ..Self::default() }
    }

    pub fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), kind: 2, ..Self::default() }
    }

    pub fn text(name: &str, value: &str) -> Self {
        Self { name: name.into(), s: Some(value.into()), kind: 3, ..Self::default() }
    }

    pub fn ints(name: &str, values: &[usize]) -> Self {
        Self { name: name.into(), ints: signed(values), kind: 7, ..Self::default() }
    }
}

impl Tensor {
    pub fn of_floats(dims: &[usize], values: &[f32]) -> Self {
        let bytes = little_endian_bytes(values);
        Self { dims: signed(dims), data_type: FLOAT, raw_data: Some(bytes.into()), ..Self::default() }
    }

    pub fn of_ints(values: &[usize]) -> Self {
        Self { dims: signed(&[values.len()]), data_type: INT64, int64_data: signed(values), ..Self::default() }
    }

    pub fn floats(&self) -> Option<Vec<f32>> {
        (self.data_type == FLOAT)
            .then(|| self.raw_data.as_deref().map_or_else(|| self.float_data.clone(), little_endian_floats))
    }

    pub fn ints(&self) -> Option<Vec<i64>> {
        let from_bytes = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect();
        (self.data_type == INT64).then(|| self.raw_data.as_deref().map_or_else(|| self.int64_data.clone(), from_bytes))
    }
}

impl ValueInfo {
    pub fn of_floats(name: &str, dims: &[usize]) -> Self {
        let dim = signed(dims).into_iter().map(|len| Dimension { dim_value: Some(len) }).collect();
        let tensor_type = Some(TensorType { elem_type: FLOAT, shape: Some(TensorShape { dim }) });
        Self { name: name.into(), kind: Some(Type { tensor_type }) }
    }

    pub fn tensor_type(&self) -> Option<&TensorType> {
        self.kind.as_ref()?.tensor_type.as_ref()
    }

    /// The length of each axis, where the file fixes it.
    pub fn dims(&self) -> Vec<Option<i64>> {
        let shape = self.tensor_type().and_then(|kind| kind.shape.as_ref());
        shape.iter().flat_map(|shape| &shape.dim).map(|dim| dim.dim_value.filter(|&len| len > 0)).collect()
    }
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}
