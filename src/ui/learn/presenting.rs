//! Presenting: one slide fills the screen, in type that reads from the back row.

use egui::{Align, CentralPanel, Context, Frame, Layout, Margin, Panel, RichText, Ui, Vec2, vec2};

use super::exercises::Attempt;
use super::lesson::{Direction, Question};
use super::{LearnTab, notation};
use crate::platform::window;
use crate::ui::{AppContext, Icon, theme, widgets};

/// The room, in points, that a slide is laid out for. The smallest type, 13 points, is then 3% of the screen's height.
const SLIDE_SIZE: Vec2 = vec2(768.0, 432.0);
const TEXT_SIZE: f32 = 17.0;
const QUESTION_SIZE: f32 = 24.0;
/// Two lines, so that the stage keeps its place from slide to slide.
const LEAST_TEXT_HEIGHT: f32 = 46.0;

#[derive(Default)]
pub struct Presenting {
    pub wanted: bool,
    /// The user's own zoom, while ours replaces it.
    zoom_before: Option<f32>,
    pub poll: Poll,
}

/// The exercises as they are put to a class. Its answers are nobody's progress, and are not kept.
#[derive(Default)]
pub struct Poll {
    phase: Phase,
    pub attempt: Attempt,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Phase {
    #[default]
    Task,
    Question,
    Answer,
}

impl Presenting {
    pub fn update(&mut self, ctx: &Context) {
        if self.wanted != self.zoom_before.is_some() {
            window::set_fullscreen(ctx, self.wanted);
            match self.zoom_before.take() {
                Some(zoom) => ctx.set_zoom_factor(zoom),
                None => self.zoom_before = Some(ctx.zoom_factor()),
            }
        }
        // The window takes some frames to reach its new size, so the zoom follows it.
        let zoom = ctx.zoom_factor() * (ctx.content_rect().size() / SLIDE_SIZE).min_elem();
        if self.wanted && (zoom - ctx.zoom_factor()).abs() > 0.02 {
            ctx.set_zoom_factor(zoom);
        }
    }
}

impl Poll {
    /// Returns false if there is no more to show that way.
    pub fn step(&mut self, question: &Question, direction: Direction) -> bool {
        if !direction.advance(&mut self.phase, [Phase::Task, Phase::Question, Phase::Answer]) {
            return false;
        }
        self.attempt.answers.clear();
        if self.phase == Phase::Answer {
            self.attempt.answer(question, question.choices[question.answer]);
        }
        true
    }
}

impl LearnTab {
    pub(super) fn presenting_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let (info, slide, is_at_exercises) = (self.course.info(), self.course.slide(), self.course.is_at_exercises());
        let is_asking = is_at_exercises && self.presenting.poll.phase != Phase::Task;
        let bar = Panel::bottom("slide controls").frame(Frame::new().inner_margin(Margin::symmetric(10, 0)));
        let mut clicked = None;
        bar.exact_size(30.0).resizable(false).show_separator_line(false).show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                ui.spacing_mut().button_padding.x = 5.0;
                let (lesson, index) = self.course.place();
                ui.label(
                    RichText::new(format!("{} {}", lesson + 1, info.short_title)).font(theme::bold(13.0)).strong(),
                );
                ui.weak(format!("{}/{}", index + 1, info.slides.len()));
                if let Some(lesson) = self.course.lesson().filter(|_| !is_asking) {
                    ui.add_space(6.0);
                    ui.push_id(slide.text, |ui| lesson.controls_ui(ui, slide, app));
                }
                clicked = widgets::from_right(ui, |ui| self.presenter_buttons_ui(ui));
            })
        });
        let frame = Frame::new().inner_margin(Margin { left: 10, right: 10, top: 6, bottom: 0 });
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            let (area, attempt) = (ui.max_rect(), &mut self.presenting.poll.attempt);
            if is_asking {
                let room = egui::UiBuilder::new().max_rect(area.shrink2(vec2(50.0, area.height() * 0.17)));
                attempt.question_ui(
                    &mut ui.new_child(room.layout(Layout::top_down(Align::Min))),
                    &info.question,
                    QUESTION_SIZE,
                );
                self.stage = Some(area);
                return;
            }
            if is_at_exercises {
                attempt.task_ui(ui, &format!("*Task.* {}", info.task()), TEXT_SIZE);
            } else {
                notation::headed_paragraph(ui, slide.heading, slide.text, TEXT_SIZE);
            }
            let top = ui.cursor().top().max(area.top() + LEAST_TEXT_HEIGHT + ui.spacing().item_spacing.y);
            self.stage_ui(ui, area.with_min_y(top), app);
        });
        if let Some(direction) = clicked {
            self.click(direction);
            ui.request_repaint();
        }
    }

    fn presenter_buttons_ui(&mut self, ui: &mut Ui) -> Option<Direction> {
        ui.spacing_mut().item_spacing.x = 0.0;
        if widgets::icon_button(ui, Icon::Minimize, "Stop presenting (Esc)").clicked() {
            self.presenting.wanted = false;
            ui.request_repaint();
        }
        let on = widgets::icon_button(ui, Icon::ChevronRight, "Next (→)").clicked();
        let back = widgets::icon_button(ui, Icon::ChevronLeft, "Back (←)").clicked();
        on.then_some(Direction::On).or(back.then_some(Direction::Back))
    }
}
