//! All tests are one program, so that what they share is compiled once.

mod evaluation;
mod formats;
mod labelling;
mod learn;
mod models;
mod network;
mod pictures;
mod program;
#[cfg(feature = "gui")]
mod shown;
mod training;
