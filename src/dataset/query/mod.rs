//! Filters and statistics over a dataset.
