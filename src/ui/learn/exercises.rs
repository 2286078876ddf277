//! A lesson's task and question, which check themselves.

use egui::{Button, Label, RichText, Ui, vec2};
use serde::{Deserialize, Serialize};

use super::lesson::Question;
use super::notation;
use crate::ui::{Icon, theme};

/// How far the student has come with one lesson's exercises.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// The formula as it stood when the task was first done.
    pub working: Option<Vec<String>>,
    /// Each choice that was tried, in order, up to the right one.
    pub answers: Vec<String>,
}

impl Attempt {
    /// `None` until there is an answer.
    pub fn is_right(&self, question: &Question) -> Option<bool> {
        self.answers.last().map(|answer| answer == question.choices[question.answer])
    }

    /// How many of the two exercises are.
    pub fn solved(&self, question: &Question) -> usize {
        usize::from(self.working.is_some()) + usize::from(self.is_right(question) == Some(true))
    }

    pub fn answer(&mut self, question: &Question, choice: &str) {
        if self.is_right(question) != Some(true) {
            self.answers.retain(|answer| answer != choice);
            self.answers.push(choice.to_owned());
        }
    }

    pub fn task_ui(&self, ui: &mut Ui, task: &str, size: f32) {
        exercise_ui(ui, "Task", self.working.is_some().then_some(true), size, |ui| notation::paragraph(ui, task, size));
    }

    pub fn question_ui(&mut self, ui: &mut Ui, question: &Question, size: f32) {
        exercise_ui(ui, "Question", self.is_right(question), size, |ui| {
            ui.spacing_mut().item_spacing = vec2(size, size) * size / 30.0;
            ui.spacing_mut().button_padding = vec2(0.6, 0.25) * size;
            notation::paragraph(ui, question.text, size);
            ui.horizontal_wrapped(|ui| {
                for choice in question.choices {
                    let is_chosen = self.answers.last().is_some_and(|answer| answer == choice);
                    if ui.add(Button::new(RichText::new(*choice).size(size)).selected(is_chosen)).clicked() {
                        self.answer(question, choice);
                        ui.request_repaint();
                    }
                }
            });
            match self.is_right(question) {
                Some(true) => notation::paragraph(
                    ui,
                    &format!("*{}.* {}", question.choices[question.answer], question.reason),
                    size,
                ),
                Some(false) => notation::paragraph(ui, &format!("*Not that one.* {}", question.clue), size),
                None => {}
            }
        });
    }
}

/// Says whether an exercise is open, solved or answered wrongly.
pub fn mark_ui(ui: &mut Ui, name: &str, is_right: Option<bool>, size: f32) {
    let colors = theme::colors(ui);
    let (icon, color, state) = match is_right {
        None => (Icon::CircleDashed, colors.text_weak, "open"),
        Some(true) => (Icon::CircleCheck, colors.good, "solved"),
        Some(false) => (Icon::CircleX, colors.bad, "wrong"),
    };
    let mark = ui.add(Label::new(RichText::new(icon.unicode()).size(size + 2.0).color(color)));
    notation::describe(ui, mark.rect, format!("{name} {state}"));
}

fn exercise_ui(ui: &mut Ui, name: &str, is_right: Option<bool>, size: f32, content: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        mark_ui(ui, name, is_right, size);
        ui.vertical(content);
    });
}
