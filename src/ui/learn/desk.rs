//! The tab as a student has it at a desk: the strip of lessons, the stage, and the words beside it.

use egui::{Button, Panel, RichText, ScrollArea, Ui};

use super::lesson::{Direction, Start};
use super::lessons::ALL_LESSONS;
use super::loader::LessonData;
use super::record::EXERCISES;
use super::{LESSONS, LearnTab, notation};
use crate::platform::IS_BROWSER;
use crate::ui::{AppContext, Icon, theme, widgets};

const TEXT_WIDTH: f32 = 372.0;
const TEXT_SIZE: f32 = 14.5;

impl LearnTab {
    pub(super) fn desk_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        widgets::toolbar(ui, "lessons", |ui| self.toolbar_ui(ui, app));
        let text = Panel::right("lesson text").frame(widgets::panel_frame().inner_margin(14)).resizable(false);
        text.exact_size((ui.available_width() * 0.26).max(TEXT_WIDTH.min(ui.available_width() * 0.31))).show(
            ui,
            |ui| {
                widgets::footer("clicker").show_separator_line(false).show(ui, |ui| self.clicker_ui(ui));
                let scroll = ScrollArea::vertical().id_salt(self.course.place()).auto_shrink(false);
                scroll.show(ui, |ui| self.text_ui(ui, app));
            },
        );
        widgets::central_panel().show(ui, |ui| self.stage_ui(ui, ui.max_rect().shrink(4.0), app));
    }

    fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let is_roomy = ui.available_width() >= 1240.0;
        ui.spacing_mut().item_spacing.x = 0.0;
        for (index, info) in ALL_LESSONS.iter().enumerate() {
            let (on, is_complete) = (index == self.course.place().0, self.record.is_complete(info));
            let mark = if is_complete { Icon::Check.unicode().to_string() } else { (index + 1).to_string() };
            let name = if is_roomy || on { format!("{mark}  {}", info.short_title) } else { mark };
            if choice_ui(ui, name, on).on_hover_text(info.title).clicked() {
                self.course.open_lesson(index);
            }
        }
        widgets::from_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let present = ui.button(widgets::icon_text(Icon::Presentation, "Present"));
            if present.on_hover_text("Full screen, large type (F5)").clicked() {
                self.toggle_presenting();
                ui.request_repaint();
            }
            let solved = widgets::icon_text(Icon::ListChecks, format!("{} of {EXERCISES}", self.record.solved()));
            if ui.button(solved).on_hover_text("Your progress, and a page to hand in").clicked() {
                self.record_dialog.is_open = true;
                ui.request_repaint();
            }
            if widgets::icon_button(ui, Icon::ImageDown, "Save the picture (S)").clicked() {
                self.snapshot.take(app);
                ui.request_repaint();
            }
            let choices = [(LessonData::Sample, "Sample"), (LessonData::OpenDataset, "My images")];
            let mut data = self.loader.data;
            let has_choice = !IS_BROWSER && !matches!(self.course.info().start, Start::Sample(_));
            if has_choice && widgets::segmented(ui, &mut data, &choices) {
                self.loader.choose(data);
                self.course.reset_all();
            }
        });
    }

    fn text_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        ui.horizontal(|ui| {
            ui.weak(format!("Lesson {} of {LESSONS}", self.course.place().0 + 1));
            if widgets::from_right(ui, |ui| widgets::icon_button(ui, Icon::RotateCcw, "Reset the picture (R)"))
                .clicked()
            {
                self.course.reset();
            }
        });
        ui.add_space(-4.0);
        let info = self.course.info();
        ui.label(RichText::new(info.title).font(theme::bold(20.0)).strong());
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(0.0, 2.0);
            for (index, slide) in info.slides.iter().enumerate() {
                if choice_ui(ui, slide.heading, index == self.course.place().1).clicked() {
                    self.course.open_slide(index);
                    ui.request_repaint();
                }
            }
        });
        ui.separator();
        let slide = self.course.slide();
        if self.course.is_at_exercises() {
            let attempt = self.record.attempt_mut(info);
            widgets::card(ui, |ui| attempt.task_ui(ui, info.task(), TEXT_SIZE - 0.5));
            self.controls_ui(ui, app);
            widgets::card(ui, |ui| self.record.attempt_mut(info).question_ui(ui, &info.question, TEXT_SIZE - 0.5));
        } else {
            notation::paragraph(ui, slide.text, TEXT_SIZE);
            notation::paragraph(ui, slide.notes, TEXT_SIZE);
            self.controls_ui(ui, app);
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let slide = self.course.slide();
        if let Some(lesson) = self.course.lesson() {
            ui.add_space(6.0);
            ui.scope(|ui| lesson.controls_ui(ui, slide, app));
            ui.add_space(6.0);
        }
    }

    fn clicker_ui(&mut self, ui: &mut Ui) {
        let is_at_the_end = self.course.is_at_exercises() && self.course.place().0 + 1 == LESSONS;
        let next = match self.course.is_at_exercises() {
            _ if is_at_the_end => "Hand in…",
            true => "Next lesson",
            false => "Next",
        };
        let (on, back) = ui
            .horizontal(|ui| {
                let back = ui.button("Back").on_hover_text("←");
                (widgets::from_right(ui, |ui| widgets::primary_button(ui, next)), back)
            })
            .inner;
        if on.clicked() && is_at_the_end {
            self.record_dialog.is_open = true;
        } else if on.clicked() || back.clicked() {
            self.click(if on.clicked() { Direction::On } else { Direction::Back });
        }
    }
}

/// One of a row of lessons or slides, which is lit while it is `on`.
fn choice_ui(ui: &mut Ui, name: impl Into<String>, on: bool) -> egui::Response {
    let colors = theme::colors(ui);
    let text = RichText::new(name).color(if on { colors.text_strong } else { colors.text });
    let button = Button::new(text).frame_when_inactive(on).wrap_mode(egui::TextWrapMode::Extend);
    ui.add(if on { button.fill(colors.selected) } else { button })
}
