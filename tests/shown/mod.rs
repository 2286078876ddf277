//! The whole window in a test harness.
//!
//! egui_kittest can run an eframe app itself, but only with features that make the tests compile eframe and all that
//! depends on it a second time.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use egui::{Ui, UiBuilder};
use egui_kittest::{Harness, HarnessBuilder};
use lookonce::ui::{App, Launch};

/// The app, which exists from the harness's first frame on.
pub struct Shown(Option<App>);

/// Opens the window at 1280×720.
pub fn show(builder: HarnessBuilder<Shown>, launch: Launch) -> Harness<'static, Shown> {
    let (made, mut frame) = (Rc::new(Cell::new(None)), eframe::Frame::_new_kittest());
    let taken = made.clone();
    let draw = move |ui: &mut Ui, shown: &mut Shown| {
        let app = shown.0.get_or_insert_with(|| taken.take().unwrap());
        // The harness leaves a margin, which the real window has not.
        let mut whole =
            Ui::new(ui.ctx().clone(), egui::Id::unique("window"), UiBuilder::new().max_rect(ui.content_rect()));
        eframe::App::logic(app, &whole, &mut frame);
        eframe::App::ui(app, &mut whole, &mut frame);
    };
    let builder =
        builder.with_size((1280.0, 720.0)).with_context_setup(move |ctx| made.set(Some(App::new(ctx, launch))));
    builder.build_ui_state(draw, Shown(None))
}

impl Deref for Shown {
    type Target = App;

    fn deref(&self) -> &App {
        self.0.as_ref().unwrap()
    }
}

impl DerefMut for Shown {
    fn deref_mut(&mut self) -> &mut App {
        self.0.as_mut().unwrap()
    }
}
