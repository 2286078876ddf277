//! What a lesson is: some words, a picture to manipulate, a formula and two exercises.

use std::sync::Arc;

use egui::{Rect, Ui};

use super::materials::Materials;
use super::movable::MovableObjects;
use crate::ui::AppContext;

/// The part of a lesson that never changes.
pub struct LessonInfo {
    /// One word for the strip of lessons and for file names.
    pub short_title: &'static str,
    pub title: &'static str,
    /// In [notation](super::notation).
    pub paragraphs: &'static [&'static str],
    /// What the pointer and the space bar do.
    pub hint: &'static str,
    /// Something to bring about in the picture. [`Lesson::is_task_done`] checks it.
    pub task: &'static str,
    pub question: Question,
    pub start: Start,
}

pub struct Question {
    pub text: &'static str,
    pub choices: &'static [&'static str],
    /// A position in `choices`.
    pub answer: usize,
    pub reason: &'static str,
}

/// How a lesson begins, by what it needs.
pub enum Start {
    /// On one picture's objects, the sample's or the open dataset's. The sample's are ready long before its other pictures.
    OnePicture(fn(MovableObjects) -> Box<dyn Lesson>),
    /// On the sample or the open dataset. Gives `None` if the dataset lacks labels or predictions that it needs.
    AnyPictures(fn(&Arc<Materials>) -> Option<Box<dyn Lesson>>),
    /// On the sample only, which the window classifier knows.
    Sample(fn(&Arc<Materials>) -> Box<dyn Lesson>),
}

/// A lesson under way. Resetting it is starting it again.
pub trait Lesson {
    /// The sliders and buttons under the text.
    fn controls_ui(&mut self, ui: &mut Ui, app: &AppContext);

    /// The pictures, within `area`.
    fn stage_ui(&mut self, ui: &mut Ui, area: Rect, app: &AppContext);

    /// Up to three lines of [notation](super::notation) with the live numbers in them.
    fn formula(&self) -> Vec<String>;

    fn is_task_done(&self) -> bool;

    /// What the space bar does.
    fn step(&mut self) {}
}
