//! Pairs a model's classes with a dataset's by name.
