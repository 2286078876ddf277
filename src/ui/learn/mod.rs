//! The Learn tab: ten lessons that call the same functions as the rest of the program.

mod controls;
mod course;
mod desk;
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
mod record;
mod stage;
mod tally;
mod vector;

use egui::{Context, Key, Modifiers, Rect, Ui};
use serde_json::Value;

use super::canvas::Canvas;
use super::plots::snapshot::Snapshot;
use super::{Action, AppContext, Icon, Menu, Part, Surround, Tab, TabUi, widgets};
use course::Course;
use lesson::Direction;
use lessons::ALL_LESSONS;
use loader::LessonLoader;
use presenting::{Poll, Presenting};
use record::{Record, RecordDialog};

/// How many lessons there are.
pub const LESSONS: usize = 10;

#[derive(Default)]
pub struct LearnTab {
    course: Course,
    record: Record,
    record_dialog: RecordDialog,
    loader: LessonLoader,
    presenting: Presenting,
    snapshot: Snapshot,
    /// What a saved picture shows.
    stage: Option<Rect>,
}

impl Part for LearnTab {
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>> {
        let click = |name, direction| Action::new(name, move |tab: &mut Self, _| tab.click(direction)).menu(Menu::Go);
        let go = |name, go: fn(&mut Course)| Action::new(name, move |tab: &mut Self, _| tab.go(go)).menu(Menu::Go);
        let rows = [
            click("Next step", Direction::On)
                .key(Key::ArrowRight)
                .key(Key::PageDown)
                .key(Key::ArrowDown)
                .key(Key::Space),
            click("Previous step", Direction::Back).key(Key::ArrowLeft).key(Key::PageUp).key(Key::ArrowUp),
            go("The lesson's first slide", |course| course.open_slide(0)).key(Key::Home),
            go("The lesson's exercises", |course| course.open_slide(usize::MAX)).key(Key::End),
            go("Next lesson", |course| _ = course.turn(Direction::On)).shortcut(Modifiers::SHIFT, Key::ArrowRight),
            go("Previous lesson", |course| _ = course.turn(Direction::Back)).shortcut(Modifiers::SHIFT, Key::ArrowLeft),
            Action::new("Reset the lesson's picture", |tab: &mut Self, _| tab.go(Course::reset))
                .icon(Icon::RotateCcw)
                .key(Key::R)
                .menu(Menu::Edit),
            Action::new("Present", |tab: &mut Self, _| tab.toggle_presenting())
                .icon(Icon::Presentation)
                .key(Key::F5)
                .menu(Menu::View)
                .checked(self.presenting.wanted),
            Action::new("Stop presenting", |tab: &mut Self, _| tab.toggle_presenting())
                .key(Key::Escape)
                .enabled(self.presenting.wanted),
            Action::new("Save the lesson's picture", |tab: &mut Self, app| tab.snapshot.take(app))
                .icon(Icon::ImageDown)
                .key(Key::S)
                .menu(Menu::File),
            Action::new("Save the lesson's picture in another folder…", |tab: &mut Self, app| {
                tab.snapshot.take_elsewhere(app)
            })
            .only_on_desktop(),
            Action::new("Your progress, to hand in…", |tab: &mut Self, _| tab.record_dialog.is_open = true)
                .icon(Icon::ListChecks)
                .menu(Menu::File)
                .enabled(!self.presenting.wanted),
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
            self.course.reset_all();
        }
        if self.record_dialog.update(ctx, app, &mut self.record) {
            self.course = Course::default();
        }
        self.record.place = self.course.place();
        if let Some(stage) = self.stage {
            let (number, title) = (self.course.place().0 + 1, self.course.info().short_title.to_lowercase());
            self.snapshot.update(ctx, app, stage, format!("lesson-{number:02}-{title}"));
        }
    }

    fn settings(&self) -> Value {
        serde_json::to_value(&self.record).unwrap_or_default()
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.record = serde_json::from_value(settings).unwrap_or_default();
        let (lesson, slide) = self.record.place;
        self.course.open_lesson(lesson);
        self.course.open_slide(slide);
    }
}

impl TabUi for LearnTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, _canvas: &mut Canvas) {
        if self.presenting.wanted { self.presenting_ui(ui, app) } else { self.desk_ui(ui, app) }
    }

    fn surround(&self) -> Surround {
        if self.presenting.wanted { Surround::Nothing } else { Surround::Bars }
    }
}

impl LearnTab {
    /// Opens a lesson at its first slide. Lessons count from 1.
    pub fn open_lesson(&mut self, number: usize) {
        self.go(|course| {
            course.open_lesson(number.saturating_sub(1));
            course.open_slide(0);
        });
    }

    /// The open lesson, from 1.
    pub fn lesson(&self) -> usize {
        self.course.place().0 + 1
    }

    /// Takes over the progress that another window has stored, and stays where it is.
    pub fn adopt_progress(&mut self, settings: Value) {
        self.record = serde_json::from_value(settings).unwrap_or_default();
    }

    fn go(&mut self, go: impl FnOnce(&mut Course)) {
        go(&mut self.course);
        self.presenting.poll = Poll::default();
    }

    fn click(&mut self, direction: Direction) {
        let is_polling = |tab: &Self| tab.presenting.wanted && tab.course.is_at_exercises();
        if is_polling(self) && self.presenting.poll.step(&self.course.info().question, direction) {
            return;
        }
        if self.course.click(direction) {
            self.presenting.poll = Poll::default();
            while is_polling(self)
                && direction == Direction::Back
                && self.presenting.poll.step(&self.course.info().question, Direction::On)
            {}
        }
    }

    fn toggle_presenting(&mut self) {
        (self.presenting.wanted, self.presenting.poll) = (!self.presenting.wanted, Poll::default());
    }

    /// The pictures and the formula.
    fn stage_ui(&mut self, ui: &mut Ui, area: Rect, app: &AppContext) {
        let (info, slide, is_at_exercises) = (self.course.info(), self.course.slide(), self.course.is_at_exercises());
        let ui = &mut stage::within(ui, area, info.short_title);
        self.stage = Some(area.expand(if self.presenting.wanted { 3.0 } else { 8.0 }));
        if self.course.lesson().is_none()
            && let Some(lesson) = self.loader.start_ui(ui, app, info)
        {
            self.course.start(lesson);
            ui.request_repaint();
        }
        let Some(lesson) = self.course.lesson() else { return };
        app.hint(slide.hint);
        let card = area.with_min_y(area.bottom() - notation::FORMULA_HEIGHT);
        lesson.stage_ui(ui, area.with_max_y((card.top() - 8.0).max(area.top() + 200.0)), slide, app);
        let formula = lesson.formula(slide);
        notation::formula_ui(ui, card, &formula);

        // A drag that only passes through the answer has not found it.
        if is_at_exercises && !ui.input(|input| input.pointer.any_down()) {
            let attempt =
                if self.presenting.wanted { &mut self.presenting.poll.attempt } else { self.record.attempt_mut(info) };
            if attempt.working.is_none() && lesson.is_task_done() {
                attempt.working = Some(formula);
                ui.request_repaint();
            }
        }
        if let Some(index) = lesson.wanted_slide().and_then(|wanted| info.slides.iter().position(|own| *own == wanted))
        {
            self.go(|course| course.open_slide(index));
            ui.request_repaint();
        }
    }
}
