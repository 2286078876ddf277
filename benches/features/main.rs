//! `cargo bench`: the speed of each feature, at its usual size and ten times that.

mod datasets;
mod evaluation;
#[cfg(feature = "gui")]
mod labelling;
#[cfg(feature = "gui")]
mod lessons;
mod network;
mod pictures;
#[cfg(feature = "gui")]
mod window;

fn main() {
    divan::main();
}
