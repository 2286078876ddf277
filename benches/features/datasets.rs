//! Benchmarks of datasets.
