//! Model files: Darknet, our own and ONNX, and downloading them. The tests make the files that they read.

mod box_voting;
pub mod common;
mod darknet;
mod downloads;
mod fuzzing;
mod landmark_stage;
mod native;
mod onnx;
mod onnx_graphs;
mod onnx_writer;
mod preprocessing;
mod tiles;
mod training_images;
