//! Training: through the library, the command line and the window.

mod command_line;
mod common;
mod examples;
mod learning;
mod left_out;
mod tiles;
#[cfg(feature = "gui")]
mod window;
