//! Decoding, resizing, anchors, the grid rule and the sample scenes.

mod anchors;
mod command_line;
mod decoding;
mod grid;
mod resizing;
mod scenes;
