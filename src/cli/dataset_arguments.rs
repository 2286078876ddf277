//! The arguments that name a dataset.
