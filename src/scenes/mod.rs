//! Generated street scenes with their labels.
