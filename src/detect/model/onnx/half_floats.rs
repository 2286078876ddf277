//! Turns a model of 16-bit floats into one of 32-bit floats.

use half::{bf16, f16};

use super::proto::{FLOAT, Graph, Tensor};

const FLOAT16: i32 = 10;
const BFLOAT16: i32 = 16;

/// Widens the graph's weights, casts, inputs and outputs, and those of the graphs within it.
pub fn widen(graph: &mut Graph) {
    for tensor in graph.tensors_mut() {
        widen_tensor(tensor);
    }
    for value in graph.input.iter_mut().chain(&mut graph.output) {
        if let Some(kind) = value.kind.as_mut().and_then(|kind| kind.tensor_type.as_mut())
            && is_half(kind.elem_type.into())
        {
            kind.elem_type = FLOAT;
        }
    }
    for attribute in graph.node.iter_mut().flat_map(|node| &mut node.attribute) {
        if ["to", "dtype"].contains(&attribute.name.as_str()) && attribute.i.is_some_and(is_half) {
            attribute.i = Some(FLOAT.into());
        }
        if let Some(inner) = &mut attribute.g {
            widen(inner);
        }
    }
}

fn is_half(data_type: i64) -> bool {
    [FLOAT16, BFLOAT16].map(i64::from).contains(&data_type)
}

fn widen_tensor(tensor: &mut Tensor) {
    let value: fn(u16) -> f32 = match tensor.data_type {
        FLOAT16 => |bits| f16::from_bits(bits).to_f32(),
        BFLOAT16 => |bits| bf16::from_bits(bits).to_f32(),
        _ => return,
    };
    let bits: Vec<u16> = match &tensor.raw_data {
        Some(bytes) => bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
        None => tensor.int32_data.drain(..).map(|bits| bits as u16).collect(),
    };
    tensor.raw_data = Some(bits.into_iter().flat_map(|bits| value(bits).to_le_bytes()).collect());
    tensor.data_type = FLOAT;
}
