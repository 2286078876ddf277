//! A lesson's task and question, which check themselves.

use egui::{Button, Label, RichText, Ui};

use super::lesson::LessonInfo;
use super::notation::{self, TEXT_SIZE};
use crate::ui::{Icon, theme, widgets};

/// How far the student has come with one lesson's exercises.
#[derive(Clone, Copy, Default)]
pub struct Attempt {
    /// Stays true once the task has been done, so that the student can play on.
    pub task_done: bool,
    chosen: Option<usize>,
}

impl Attempt {
    pub fn is_complete(&self, info: &LessonInfo) -> bool {
        self.task_done && self.chosen == Some(info.question.answer)
    }

    pub fn ui(&mut self, ui: &mut Ui, info: &LessonInfo) {
        let question = &info.question;
        widgets::card(ui, |ui| {
            exercise_ui(ui, "Task", self.task_done.then_some(true), |ui| {
                notation::paragraph(ui, info.task, TEXT_SIZE - 1.0)
            });
            ui.separator();
            exercise_ui(ui, "Question", self.chosen.map(|chosen| chosen == question.answer), |ui| {
                notation::paragraph(ui, question.text, TEXT_SIZE - 1.0);
                ui.horizontal_wrapped(|ui| {
                    for (index, choice) in question.choices.iter().enumerate() {
                        if ui.add(Button::new(*choice).selected(self.chosen == Some(index))).clicked() {
                            self.chosen = Some(index);
                            ui.request_repaint();
                        }
                    }
                });
                if let Some(chosen) = self.chosen {
                    let otherwise = "Not that one. Try it in the picture.";
                    widgets::hint(ui, if chosen == question.answer { question.reason } else { otherwise });
                }
            });
        });
    }
}

fn exercise_ui(ui: &mut Ui, name: &str, is_right: Option<bool>, content: impl FnOnce(&mut Ui)) {
    let colors = theme::colors(ui);
    let (icon, color, state) = match is_right {
        None => (Icon::CircleDashed, colors.text_weak, "open"),
        Some(true) => (Icon::CircleCheck, colors.good, "solved"),
        Some(false) => (Icon::CircleX, colors.bad, "wrong"),
    };
    ui.horizontal_top(|ui| {
        let mark = ui.add(Label::new(RichText::new(icon.unicode()).size(16.0).color(color)));
        notation::describe(ui, mark.rect, format!("{name} {state}"));
        ui.vertical(content);
    });
}
