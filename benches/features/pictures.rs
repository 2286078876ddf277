//! Benchmarks of pictures.
