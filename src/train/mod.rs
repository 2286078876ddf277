//! Training a detector on a dataset.
