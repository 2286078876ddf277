//! What a student has solved. It is kept as the tab's entry in the settings, and saved as a page to hand in.

mod page;

use std::collections::BTreeMap;

use egui::{Context, Grid, TextEdit, Ui};
use serde::{Deserialize, Serialize};

use super::LESSONS;
use super::exercises::{self, Attempt};
use super::lesson::LessonInfo;
use super::lessons::ALL_LESSONS;
use crate::formats::safe_name;
use crate::ui::widgets::{self, PageSaver};
use crate::ui::{AppContext, Icon, theme};

/// A task and a question in each lesson.
pub const EXERCISES: usize = 2 * LESSONS;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    name: String,
    /// The lesson and slide to go on from, counted from 0.
    pub place: (usize, usize),
    /// By the lesson's short title.
    attempts: BTreeMap<String, Attempt>,
}

impl Record {
    pub fn attempt(&self, info: &LessonInfo) -> &Attempt {
        static NONE: Attempt = Attempt { working: None, answers: Vec::new() };
        self.attempts.get(info.short_title).unwrap_or(&NONE)
    }

    pub fn attempt_mut(&mut self, info: &LessonInfo) -> &mut Attempt {
        self.attempts.entry(info.short_title.to_owned()).or_default()
    }

    pub fn is_complete(&self, info: &LessonInfo) -> bool {
        self.attempt(info).solved(&info.question) == EXERCISES / LESSONS
    }

    pub fn solved(&self) -> usize {
        ALL_LESSONS.iter().map(|info| self.attempt(info).solved(&info.question)).sum()
    }

    /// With the student's name in it, so that a class's pages do not overwrite each other.
    fn file_name(&self) -> String {
        safe_name(format!("lookonce-lessons {}", self.name).trim()) + ".html"
    }

    fn table_ui(&self, ui: &mut Ui) {
        Grid::new("exercises").min_row_height(20.0).spacing([24.0, 3.0]).show(ui, |ui| {
            for heading in ["Lesson", "Task", "Question"] {
                ui.weak(heading);
            }
            ui.end_row();
            for (number, info) in (1..).zip(ALL_LESSONS) {
                let attempt = self.attempt(info);
                ui.label(format!("{number}. {}", info.title));
                let marks =
                    [("Task", attempt.working.as_ref().map(|_| true)), ("Question", attempt.is_right(&info.question))];
                for (name, is_right) in marks {
                    exercises::mark_ui(ui, &format!("{name} {number}"), is_right, theme::BODY_SIZE);
                }
                ui.end_row();
            }
        });
    }
}

/// Shows the record, saves it as a page, and clears it.
#[derive(Default)]
pub struct RecordDialog {
    pub is_open: bool,
    asks_to_clear: bool,
    saver: PageSaver,
}

impl RecordDialog {
    /// Returns whether the record was cleared.
    pub fn update(&mut self, ctx: &Context, app: &AppContext, record: &mut Record) -> bool {
        self.saver.update(ctx, app);
        let mut clears = false;
        if self.asks_to_clear {
            self.asks_to_clear = widgets::dialog(ctx, "Start afresh?", 380.0, |ui| {
                ui.label("Your name, your answers and the tasks that you have done will be forgotten.");
                clears = widgets::dialog_buttons(ui, "Forget them", true);
            });
        } else if self.is_open {
            self.is_open = widgets::dialog(ctx, "Your progress", 380.0, |ui| self.ui(ui, app, record));
        }
        if clears {
            *record = Record::default();
        }
        clears
    }

    fn ui(&mut self, ui: &mut Ui, app: &AppContext, record: &mut Record) {
        record.table_ui(ui);
        widgets::hint(ui, format!("{} of {EXERCISES} exercises solved. They are kept for next time.", record.solved()));
        ui.add_space(4.0);
        let field = TextEdit::singleline(&mut record.name).hint_text("For the page").char_limit(100);
        widgets::property(ui, "Your name", |ui| {
            ui.add(field.desired_width(f32::INFINITY)).accessible_name("Your name")
        });
        widgets::button_row(ui, |ui| {
            if widgets::primary_button(ui, widgets::icon_text(Icon::FileCheck, "Save a page to hand in…")).clicked() {
                self.saver.save(app, &record.file_name(), page::html(record));
                ui.close();
            }
            self.asks_to_clear = ui.button("Start afresh…").clicked();
        });
    }
}
