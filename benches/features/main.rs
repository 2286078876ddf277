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

/// As in the program itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    divan::main();
}
