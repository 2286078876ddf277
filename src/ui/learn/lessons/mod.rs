//! A folder per lesson, in which `words` has its slides and exercises.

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
    &localisation::words::INFO,
    &windows::words::INFO,
    &convolution::words::INFO,
    &grid::words::INFO,
    &iou::words::INFO,
    &nms::words::INFO,
    &anchors::words::INFO,
    &detector::words::INFO,
    &confusion::words::INFO,
    &average_precision::words::INFO,
];
