//! A file per lesson.

mod anchors;
mod average_precision;
mod confusion;
mod convolution;
mod detector;
mod grid;
mod iou;
mod localisation;
mod nms;
mod windows;

use super::LESSONS;
use super::lesson::Outline;

pub const OUTLINES: [&Outline; LESSONS] = [
    &localisation::OUTLINE,
    &windows::OUTLINE,
    &convolution::OUTLINE,
    &grid::OUTLINE,
    &iou::OUTLINE,
    &nms::OUTLINE,
    &anchors::OUTLINE,
    &detector::OUTLINE,
    &confusion::OUTLINE,
    &average_precision::OUTLINE,
];
