//! The network engine: tensors, graphs, layers and their SIMD kernels.
