//! Benchmarks of evaluation.
