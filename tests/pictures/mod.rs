//! Decoding, resizing, anchors, the grid rule, shapes and the sample scenes.

mod anchors;
mod command_line;
mod decoding;
mod grid;
mod resizing;
mod scenes;
mod shapes;
