//! Benchmarks of network.
