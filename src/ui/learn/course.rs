//! The way through the lessons: steps within slides, and slides within lessons.

use super::LESSONS;
use super::lesson::{Direction, Lesson, LessonInfo, Slide};
use super::lessons::ALL_LESSONS;

#[derive(Default)]
pub struct Course {
    current: usize,
    /// The slide that each lesson was left on.
    slides: [usize; LESSONS],
    /// Each lesson is as the student left it.
    started: [Option<Box<dyn Lesson>>; LESSONS],
}

impl Course {
    /// The lesson and its slide, counted from 0.
    pub fn place(&self) -> (usize, usize) {
        (self.current, self.slides[self.current])
    }

    pub fn info(&self) -> &'static LessonInfo {
        ALL_LESSONS[self.current]
    }

    pub fn slide(&self) -> Slide {
        self.info().slides[self.slides[self.current]]
    }

    pub fn is_at_exercises(&self) -> bool {
        self.slides[self.current] + 1 == self.info().slides.len()
    }

    /// `None` until it has been [started](Self::start).
    pub fn lesson(&mut self) -> Option<&mut Box<dyn Lesson>> {
        self.started[self.current].as_mut()
    }

    pub fn start(&mut self, mut lesson: Box<dyn Lesson>) {
        lesson.enter(self.slide());
        self.started[self.current] = Some(lesson);
    }

    pub fn reset(&mut self) {
        self.started[self.current] = None;
    }

    pub fn reset_all(&mut self) {
        self.started = Default::default();
    }

    /// Opens a lesson as it was left.
    pub fn open_lesson(&mut self, index: usize) {
        self.current = index.min(LESSONS - 1);
    }

    /// Opens a slide of this lesson at its first step, or the last slide if there are fewer.
    pub fn open_slide(&mut self, index: usize) {
        self.slides[self.current] = index.min(self.info().slides.len() - 1);
        let slide = self.slide();
        if let Some(lesson) = self.lesson() {
            lesson.enter(slide);
        }
    }

    /// Turns to the next lesson that way, and tells whether there was one.
    pub fn turn(&mut self, direction: Direction) -> bool {
        direction.advance(&mut self.current, 0..LESSONS)
    }

    /// Goes to the next step, or else the next slide, or else the next lesson. Returns false at either end of the course.
    pub fn click(&mut self, direction: Direction) -> bool {
        let (slide, (_, mut index)) = (self.slide(), self.place());
        if self.lesson().is_some_and(|lesson| lesson.step(slide, direction)) {
            return true;
        }
        if !direction.advance(&mut index, 0..self.info().slides.len()) {
            if !self.turn(direction) {
                return false;
            }
            index = if direction == Direction::On { 0 } else { usize::MAX };
        }
        self.open_slide(index);
        let slide = self.slide();
        if let Some(lesson) = self.lesson().filter(|_| direction == Direction::Back) {
            lesson.finish(slide);
        }
        true
    }
}
