//! A model's candidates for the open dataset, and the scores that follow from them.
