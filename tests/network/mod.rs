//! The engine, the model loaders and the trainer.

mod gradients;
mod kernels;
mod reference;
mod transformer;
