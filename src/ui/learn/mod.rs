//! The Learn tab: ten lessons that call the same functions as the rest of the program.

mod dragging;
mod exercises;
mod lesson;
mod lessons;
mod loader;
mod materials;
mod movable;
mod notation;
mod photo;
mod presenting;
mod ranking;
mod snapshot;
mod stage;

use egui::{Button, Context, Key, Modifiers, Panel, Rect, RichText, ScrollArea, Ui};

use super::canvas::Canvas;
use super::{Action, AppContext, Icon, Menu, Part, Surround, Tab, TabUi, theme, widgets};
use exercises::Attempt;
use lesson::{Lesson, LessonInfo, Start};
use lessons::ALL_LESSONS;
use loader::{LessonData, LessonLoader};
use presenting::Presenting;
use snapshot::Snapshot;

/// How many lessons there are.
pub const LESSONS: usize = 10;

const TEXT_WIDTH: f32 = 372.0;

#[derive(Default)]
pub struct LearnTab {
    current: usize,
    /// Each lesson is as the student left it.
    started: [Option<Box<dyn Lesson>>; LESSONS],
    attempts: [Attempt; LESSONS],
    loader: LessonLoader,
    presenting: Presenting,
    snapshot: Snapshot,
    stage: Option<Rect>,
}

impl Part for LearnTab {
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>> {
        let turn = |name, by| Action::new(name, move |tab: &mut Self, _| tab.turn(by)).menu(Menu::Go);
        let rows = [
            turn("Next lesson", 1).key(Key::ArrowRight).key(Key::PageDown).starts_group(),
            turn("Previous lesson", -1).key(Key::ArrowLeft).key(Key::PageUp),
            Action::new("Take a step in the lesson", |tab: &mut Self, _| {
                if let Some(lesson) = &mut tab.started[tab.current] {
                    lesson.step();
                }
            })
            .key(Key::Space),
            Action::new("Reset the lesson", |tab: &mut Self, _| tab.reset())
                .icon(Icon::RotateCcw)
                .key(Key::R)
                .menu(Menu::Edit),
            Action::new("Present", |tab: &mut Self, _| tab.presenting.wanted ^= true)
                .icon(Icon::Presentation)
                .key(Key::F5)
                .menu(Menu::View)
                .checked(self.presenting.wanted),
            Action::new("Stop presenting", |tab: &mut Self, _| tab.presenting.wanted = false)
                .key(Key::Escape)
                .enabled(self.presenting.wanted),
            Action::new("Save the lesson's picture", |tab: &mut Self, app| tab.snapshot.take(app))
                .icon(Icon::ImageDown)
                .shortcut(Modifiers::NONE, Key::S)
                .menu(Menu::File),
            Action::new("Save the lesson's picture in another folder…", |tab: &mut Self, app| {
                tab.snapshot.take_elsewhere(app)
            }),
        ];
        let lessons = (1..).zip(ALL_LESSONS).map(|(number, info)| {
            Action::new(format!("Lesson {number}: {}", info.title), move |tab: &mut Self, app| {
                tab.open_lesson(number);
                app.send(super::command::Command::OpenTab(Tab::Learn));
            })
            .icon(Tab::Learn.icon())
        });
        rows.into_iter().map(|row| row.only_in(Tab::Learn)).chain(lessons).collect()
    }

    fn status_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if let Some(path) = self.snapshot.last_saved.as_ref().filter(|_| app.tab == Tab::Learn) {
            let name = path.file_name().unwrap_or_default().display();
            ui.weak(widgets::icon_text(Icon::ImageDown, format!("Saved {name}")))
                .on_hover_text(path.display().to_string());
        }
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.presenting.wanted &= app.tab == Tab::Learn;
        self.presenting.update(ctx);
        if self.loader.forget_stale(app) {
            self.started = Default::default();
        }
        if let Some(stage) = self.stage {
            let name = format!("lesson-{:02}-{}", self.current + 1, self.info().short_title.to_lowercase());
            self.snapshot.update(ctx, app, stage, name);
        }
    }
}

impl TabUi for LearnTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, _canvas: &mut Canvas) {
        if !self.presenting.wanted {
            widgets::toolbar(ui, "lessons", |ui| self.toolbar_ui(ui, app));
        }
        let text = Panel::right("lesson text").frame(widgets::panel_frame().inner_margin(14)).resizable(false);
        text.exact_size(TEXT_WIDTH.max(ui.available_width() * 0.26)).show(ui, |ui| {
            ScrollArea::vertical().id_salt(self.current).auto_shrink(false).show(ui, |ui| self.text_ui(ui, app));
        });
        widgets::central_panel().show(ui, |ui| ui.push_id(self.current, |ui| self.stage_ui(ui, app)));
    }

    fn surround(&self) -> Surround {
        if self.presenting.wanted { Surround::Nothing } else { Surround::Bars }
    }
}

impl LearnTab {
    /// Lessons count from 1.
    pub fn open_lesson(&mut self, number: usize) {
        self.current = number.clamp(1, LESSONS) - 1;
    }

    fn info(&self) -> &'static LessonInfo {
        ALL_LESSONS[self.current]
    }

    fn turn(&mut self, by: isize) {
        self.open_lesson((self.current + 1).saturating_add_signed(by));
    }

    fn reset(&mut self) {
        (self.started[self.current], self.attempts[self.current]) = (None, Attempt::default());
    }

    fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let (colors, is_roomy) = (theme::colors(ui), ui.available_width() >= 1200.0);
        ui.spacing_mut().item_spacing.x = 0.0;
        for (index, info) in ALL_LESSONS.iter().enumerate() {
            let (on, is_complete) = (index == self.current, self.attempts[index].is_complete(info));
            let mark = if is_complete { Icon::Check.unicode().to_string() } else { (index + 1).to_string() };
            let name = if is_roomy || on { format!("{mark}  {}", info.short_title) } else { mark };
            let button = Button::new(RichText::new(name).color(if on { colors.text_strong } else { colors.text }))
                .frame_when_inactive(on);
            if ui.add(if on { button.fill(colors.selected) } else { button }).on_hover_text(info.title).clicked() {
                self.current = index;
            }
        }
        widgets::from_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let present = ui.button(widgets::icon_text(Icon::Presentation, "Present"));
            if present.on_hover_text("Full screen, large type (F5)").clicked() {
                self.presenting.wanted = true;
                ui.request_repaint();
            }
            if widgets::icon_button(ui, Icon::ImageDown, "Save the picture (S)").clicked() {
                self.snapshot.take(app);
                ui.request_repaint();
            }
            let choices = [(LessonData::Sample, "Sample"), (LessonData::OpenDataset, "Open dataset")];
            let mut data = self.loader.data;
            if !matches!(self.info().start, Start::Sample(_)) && widgets::segmented(ui, &mut data, &choices) {
                self.loader.choose(data);
                self.started = Default::default();
            }
        });
    }

    fn text_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let info = self.info();
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("Lesson {} of {LESSONS}", self.current + 1)).weak());
            widgets::from_right(ui, |ui| self.navigation_ui(ui));
        });
        ui.add_space(-4.0);
        ui.label(RichText::new(info.title).font(theme::bold(20.0)).strong());
        for text in info.paragraphs {
            notation::paragraph(ui, text, notation::TEXT_SIZE);
        }
        ui.add_space(8.0);
        if let Some(lesson) = &mut self.started[self.current] {
            ui.scope(|ui| lesson.controls_ui(ui, app));
            ui.add_space(8.0);
            self.attempts[self.current].ui(ui, info);
            // There is no status line to say it then.
            if self.presenting.wanted {
                ui.add_space(4.0);
                widgets::hint(ui, info.hint);
            }
        }
    }

    fn navigation_ui(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 2.0;
        let before = (self.current, self.presenting.wanted);
        if self.presenting.wanted && widgets::icon_button(ui, Icon::Minimize, "Stop presenting (Esc)").clicked() {
            self.presenting.wanted = false;
        }
        for (icon, name, by) in [(Icon::ChevronRight, "Next lesson", 1), (Icon::ChevronLeft, "Previous lesson", -1)] {
            let exists = self.current.checked_add_signed(by).is_some_and(|index| index < LESSONS);
            if ui.add_enabled_ui(exists, |ui| widgets::icon_button(ui, icon, name)).inner.clicked() {
                self.turn(by);
            }
        }
        if widgets::icon_button(ui, Icon::RotateCcw, "Reset the lesson (R)").clicked() {
            self.reset();
        }
        if before != (self.current, self.presenting.wanted) {
            ui.request_repaint();
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let area = ui.max_rect().shrink(4.0);
        self.stage = Some(area.expand(8.0));
        if self.started[self.current].is_none() {
            self.started[self.current] = self.loader.start_ui(ui, app, ALL_LESSONS[self.current]);
            if self.started[self.current].is_some() {
                ui.request_repaint();
            }
        }
        let Some(lesson) = &mut self.started[self.current] else { return };
        app.hint(ALL_LESSONS[self.current].hint);
        let formula = area.with_min_y(area.bottom() - notation::FORMULA_HEIGHT);
        lesson.stage_ui(ui, area.with_max_y((formula.top() - 12.0).max(area.top() + 200.0)), app);
        notation::formula_ui(ui, formula, &lesson.formula());
        let attempt = &mut self.attempts[self.current];
        if !attempt.task_done && lesson.is_task_done() {
            attempt.task_done = true;
            ui.request_repaint();
        }
    }
}
