//! `cargo bench`: the speed of each feature, at its usual size and ten times that.

mod datasets;
mod evaluation;
mod labelling;
mod network;
mod pictures;

fn main() {
    divan::main();
}
