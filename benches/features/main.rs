//! `cargo bench`: the speed of each feature, at its usual size and ten times that.

#[cfg(feature = "gui")]
mod collections;
#[cfg(feature = "gui")]
mod crowds;
mod datasets;
mod evaluation;
#[cfg(feature = "gui")]
mod labelling;
#[cfg(feature = "gui")]
mod lessons;
mod network;
mod pictures;
mod shapes;
#[cfg(feature = "gui")]
mod window;

/// As in the program itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    divan::main();
}
