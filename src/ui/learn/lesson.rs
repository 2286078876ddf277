//! What a lesson is: a series of slides, each with some words, a picture to manipulate and a formula.

use std::sync::Arc;

use egui::{Rect, Ui};

use super::materials::Materials;
use super::movable::MovableObjects;
use crate::ui::AppContext;

/// The part of a lesson that never changes. Its words are in [notation](super::notation), and hold no figure that
/// depends on the pictures or the model: those belong in the formula.
pub struct LessonInfo {
    /// One word for the strip of lessons and for file names. Progress is stored under it, so it must not change.
    pub short_title: &'static str,
    pub title: &'static str,
    /// The last is that of the exercises. Its text is the task: something to bring about in the picture.
    pub slides: &'static [Slide],
    pub question: Question,
    pub start: Start,
}

impl LessonInfo {
    pub fn task(&self) -> &'static str {
        self.slides[self.slides.len() - 1].text
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slide {
    pub heading: &'static str,
    /// With the heading, about two lines of a projector.
    pub text: &'static str,
    /// What the lecturer would add. It is left out while presenting.
    pub notes: &'static str,
    /// What the pointer does.
    pub hint: &'static str,
}

impl Slide {
    pub const fn exercises(task: &'static str, hint: &'static str) -> Self {
        Self { heading: "Exercises", text: task, notes: "", hint }
    }
}

pub struct Question {
    pub text: &'static str,
    pub choices: &'static [&'static str],
    /// A position in `choices`.
    pub answer: usize,
    /// Shown after the right answer.
    pub reason: &'static str,
    /// Shown after a wrong one.
    pub clue: &'static str,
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

/// A clicker's two buttons.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    On,
    Back,
}

impl Direction {
    /// Moves `value` to the next of the rising `stops` this way, and tells whether there was one.
    pub fn advance<T: PartialOrd>(self, value: &mut T, stops: impl IntoIterator<Item = T>) -> bool {
        let mut stops = stops.into_iter();
        let next = match self {
            Self::On => stops.find(|stop| *stop > *value),
            Self::Back => stops.take_while(|stop| *stop < *value).last(),
        };
        let Some(next) = next else { return false };
        *value = next;
        true
    }
}

/// A lesson under way. Resetting it is starting it again.
pub trait Lesson {
    /// Sets things up for the slide's first step.
    fn enter(&mut self, slide: Slide);

    /// Takes a step within the slide. Returns false if it has no more that way.
    fn step(&mut self, _slide: Slide, _direction: Direction) -> bool {
        false
    }

    /// Goes on to the slide's last step, for a clicker that comes to it backwards.
    fn finish(&mut self, slide: Slide) {
        while self.step(slide, Direction::On) {}
    }

    /// The slide's [controls](super::controls). While presenting they share one row, which holds three.
    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, app: &AppContext);

    /// The pictures, within `area`.
    fn stage_ui(&mut self, ui: &mut Ui, area: Rect, slide: Slide, app: &AppContext);

    /// A slide that the student has just asked for on the stage.
    fn wanted_slide(&mut self) -> Option<Slide> {
        None
    }

    /// Up to two lines of [notation](super::notation) with the live numbers in them.
    fn formula(&self, slide: Slide) -> Vec<String>;

    /// Asked only on the slide of the exercises, and never during a drag.
    fn is_task_done(&self) -> bool;
}
