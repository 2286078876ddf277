//! Benchmarks of labelling.
