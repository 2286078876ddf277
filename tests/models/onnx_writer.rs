//! Writes the smallest ONNX files that have a detector's input and output, by the field numbers of onnx.proto.

use prost::encoding::{bytes, int64};

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn int(mut self, field: u32, value: usize) -> Self {
        int64::encode(field, &(value as i64), &mut self.0);
        self
    }

    fn bytes(mut self, field: u32, value: impl AsRef<[u8]>) -> Self {
        bytes::encode(field, &value.as_ref().to_vec(), &mut self.0);
        self
    }

    fn child(self, field: u32, child: Self) -> Self {
        self.bytes(field, child.0)
    }
}

/// A model of a 64×64 input whose output is a fixed table, whatever the image.
pub struct Table {
    pub dims: [usize; 2],
    pub values: Vec<f32>,
    pub metadata: Vec<(&'static str, &'static str)>,
    pub first_operator: &'static str,
    /// 0 for a side that the caller chooses.
    pub input: [usize; 4],
    /// The name of a file that holds the table.
    pub external: Option<&'static str>,
}

impl Table {
    pub fn new(dims: [usize; 2], metadata: &[(&'static str, &'static str)]) -> Self {
        let (values, metadata) = (vec![0.0; dims[0] * dims[1]], metadata.to_vec());
        Self { dims, values, metadata, first_operator: "Relu", input: [1, 3, 64, 64], external: None }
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
        let node = |operator: &str, inputs: &[&str], output: &str| {
            inputs.iter().fold(new(), |node, input| node.bytes(1, input)).bytes(2, output).bytes(4, operator)
        };
        let table = new().int(1, 1).int(1, self.dims[0]).int(1, self.dims[1]).int(2, 1).bytes(8, "table");
        let table = match self.external {
            Some(file) => table.child(13, entry("location", file)).int(14, 1),
            None => table.bytes(9, self.table_bytes()),
        };
        let dim = |len: usize| if len == 0 { new().bytes(2, "any") } else { new().int(1, len) };
        let shape = self.input.iter().fold(new(), |shape, &len| shape.child(1, dim(len)));
        let graph = new()
            .child(1, node(self.first_operator, &["images"], "features"))
            .child(
                1,
                node("ReduceMean", &["features"], "mean").child(5, new().bytes(1, "keepdims").int(3, 0).int(20, 2)),
            )
            .child(1, node("Sub", &["mean", "mean"], "zero"))
            .child(1, node("Add", &["table", "zero"], "output0"))
            .child(5, table)
            .child(11, new().bytes(1, "images").child(2, new().child(1, new().int(1, 1).child(2, shape))))
            .child(12, new().bytes(1, "output0"));
        let model = new().int(1, 8).child(7, graph).child(8, new().bytes(1, "").int(2, 13));
        self.metadata.iter().fold(model, |model, (key, value)| model.child(14, entry(key, value))).0
    }
}
