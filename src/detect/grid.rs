//! The textbook coding of objects as cells, anchors and target vectors.
