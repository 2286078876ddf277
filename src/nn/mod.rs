//! The network engine: tensors, graphs, layers and their SIMD kernels.
//!
//! A [`Graph`] describes a network and owns its weights. A [`Network`] is a graph packed and fused for inference;
//! a [`Differentiable`] is one prepared for a training step.
//!
//! ```
//! use lookonce::nn::{Activation, Conv, Graph, Network, Shape, Tensor, Window};
//!
//! let mut graph = Graph::new(3);
//! let conv = Conv::random(Window::valid(5), 3, 16, 1, Activation::Relu, &mut fastrand::Rng::with_seed(1));
//! graph.outputs = vec![graph.push(conv, &[Graph::INPUT])?];
//! let outputs = Network::new(&graph).run(Tensor::zeros(Shape::new(14, 14, 3)));
//! assert_eq!(outputs[0].shape(), Shape::new(10, 10, 16));
//! # Ok::<(), lookonce::Error>(())
//! ```

pub mod least_squares;
pub mod transformer;
pub mod weights;

mod buffer;
mod differentiable;
mod graph;
#[allow(unsafe_code)]
mod kernels;
mod layers;
mod matrix;
mod network;
mod plan;
mod tensor;
mod window;

pub use differentiable::{Differentiable, Gradients, Tape};
pub use graph::{Graph, Node, ValueId};
pub(crate) use kernels::{add_scaled, dot, scale, scale_levels, with_wide_vectors};
pub use layers::{Activation, Conv, Foreign, Layer, Parameters};
pub use matrix::orthogonalised;
pub use network::Network;
pub use tensor::{Shape, Tensor};
pub use window::Window;
