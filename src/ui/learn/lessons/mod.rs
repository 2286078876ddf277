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
use super::lesson::LessonInfo;

pub const ALL_LESSONS: [&LessonInfo; LESSONS] = [
    &localisation::INFO,
    &windows::INFO,
    &convolution::INFO,
    &grid::INFO,
    &iou::INFO,
    &nms::INFO,
    &anchors::INFO,
    &detector::INFO,
    &confusion::INFO,
    &average_precision::INFO,
];
