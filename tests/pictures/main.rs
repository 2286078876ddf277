//! Decoding, resizing, anchors, the grid rule and the sample scenes.

mod anchors;
mod decoding;
mod grid;
mod resizing;
mod scenes;
