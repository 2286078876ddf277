//! Scoring detections against labels.
