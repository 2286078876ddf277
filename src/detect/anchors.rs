//! Anchor shapes from k-means over labelled boxes.
