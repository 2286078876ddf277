//! The parts of the window, and where each goes.

use egui::{Context, Ui};

use super::browser::Browser;
use super::canvas::Canvas;
use super::chrome::{self, Chrome};
use super::evaluate::EvaluateTab;
use super::files::Files;
use super::inspect::InspectTab;
use super::label::LabelTab;
use super::learn::LearnTab;
use super::site::Site;
use super::start::Start;
use super::train::TrainTab;
use super::{Action, AppContext, Menu, Part, Surround, Tab, TabUi};
use crate::platform::IS_BROWSER;
use crate::workspace::Jobs;

pub struct Parts {
    pub(super) files: Files,
    pub(super) site: Site,
    chrome: Chrome,
    start: Start,
    pub canvas: Canvas,
    pub dataset: DatasetParts,
    pub inspect: InspectTab,
    pub evaluate: EvaluateTab,
    pub learn: LearnTab,
}

/// The parts that refer to the open dataset's images, classes and objects. Opening another replaces them whole.
#[derive(Default)]
pub struct DatasetParts {
    pub browser: Browser,
    pub label: LabelTab,
    pub train: TrainTab,
}

impl Parts {
    pub(super) fn new(ctx: &Context, jobs: &Jobs) -> Self {
        Self {
            files: Files::default(),
            site: Site::default(),
            chrome: Chrome::default(),
            start: Start::default(),
            canvas: Canvas::new(ctx.clone(), jobs.clone()),
            dataset: DatasetParts::default(),
            inspect: InspectTab::default(),
            evaluate: EvaluateTab::default(),
            learn: LearnTab::default(),
        }
    }

    pub(super) fn replace_dataset(&mut self) {
        let DatasetParts { label, train, .. } = std::mem::take(&mut self.dataset);
        self.dataset =
            DatasetParts { browser: Browser::default(), label: label.carried_over(), train: train.carried_over() };
        self.files.dialogs.start_afresh();
    }

    /// Each part that this platform has, with the name of its entry in the settings file.
    pub(super) fn all(&mut self) -> Vec<(&'static str, &mut dyn Part)> {
        let all: [(_, Option<&mut dyn Part>); _] = [
            ("files", if IS_BROWSER { Some(&mut self.site) } else { Some(&mut self.files) }),
            ("window", Some(&mut self.chrome)),
            ("start", Some(&mut self.start)),
            ("images", Some(&mut self.dataset.browser)),
            ("canvas", Some(&mut self.canvas)),
            ("label", if IS_BROWSER { None } else { Some(&mut self.dataset.label) }),
            ("inspect", Some(&mut self.inspect)),
            ("evaluate", Some(&mut self.evaluate)),
            ("train", if IS_BROWSER { None } else { Some(&mut self.dataset.train) }),
            ("learn", Some(&mut self.learn)),
        ];
        all.into_iter().filter_map(|(name, part)| Some((name, part?))).collect()
    }

    /// The action table, in the order of the menus.
    pub(super) fn actions(&mut self, app: &AppContext) -> Vec<Action<Self>> {
        fn rows<P: Part + 'static>(
            parts: &mut Parts,
            app: &AppContext,
            part: fn(&mut Parts) -> &mut P,
        ) -> Vec<Action<Parts>> {
            let mut rows: Vec<_> = part(parts).actions(app).into_iter().map(|action| action.lift(part)).collect();
            rows.retain(|row| row.is_possible);
            for menu in Menu::ALL {
                if let Some(first) = rows.iter_mut().find(|row| row.menu == Some(menu)) {
                    first.starts_group = true;
                }
            }
            rows
        }
        let tables = [
            if IS_BROWSER {
                rows(self, app, |parts| &mut parts.site)
            } else {
                rows(self, app, |parts| &mut parts.files)
            },
            rows(self, app, |parts| &mut parts.chrome),
            rows(self, app, |parts| &mut parts.start),
            rows(self, app, |parts| &mut parts.dataset.browser),
            rows(self, app, |parts| &mut parts.canvas),
            if IS_BROWSER { Vec::new() } else { rows(self, app, |parts| &mut parts.dataset.label) },
            rows(self, app, |parts| &mut parts.inspect),
            rows(self, app, |parts| &mut parts.evaluate),
            if IS_BROWSER { Vec::new() } else { rows(self, app, |parts| &mut parts.dataset.train) },
            rows(self, app, |parts| &mut parts.learn),
        ];
        tables.into_iter().flatten().collect()
    }

    fn tab(&mut self, tab: Tab) -> (&mut dyn TabUi, &mut Canvas) {
        let content: &mut dyn TabUi = match tab {
            Tab::Label | Tab::Train if IS_BROWSER => &mut self.inspect,
            Tab::Label => &mut self.dataset.label,
            Tab::Inspect => &mut self.inspect,
            Tab::Evaluate => &mut self.evaluate,
            Tab::Train => &mut self.dataset.train,
            Tab::Learn => &mut self.learn,
        };
        (content, &mut self.canvas)
    }
}

pub(super) fn window_ui(ui: &mut Ui, parts: &mut Parts, app: &AppContext) {
    let surround = parts.tab(app.tab).0.surround();
    let actions = parts.actions(app);
    let mut chosen = None;
    let last_hint = app.requests.hint.take();
    if surround != Surround::Nothing {
        chosen = chrome::top_bar_ui(ui, app, &actions, parts.files.title());
        chrome::status_line_ui(ui, app.jobs(), &last_hint, |ui| {
            for (_, part) in parts.all() {
                part.status_ui(ui, app);
            }
        });
    }
    let lacks_dataset = app.workspace.current().is_none() && app.tab != Tab::Learn;
    if surround == Surround::ImageList && !lacks_dataset {
        parts.dataset.browser.ui(ui, app, |ui| parts.start.ui(ui, app, &actions));
    }
    parts.canvas.upcoming = parts.dataset.browser.upcoming(app.workspace);
    parts.canvas.is_waiting = false;
    if lacks_dataset && IS_BROWSER {
        parts.site.waiting_ui(ui);
    } else if lacks_dataset {
        parts.files.welcome_ui(ui, app);
    } else {
        let (content, canvas) = parts.tab(app.tab);
        ui.push_id(app.tab, |ui| content.ui(ui, app, canvas));
    }
    if let Some(row) = parts.chrome.dialogs_ui(ui, &actions, app.tab).or(chosen) {
        (actions[row].run)(parts, app);
        ui.request_repaint();
    }
    parts.site.link((app.tab == Tab::Learn).then(|| parts.learn.lesson()));
    if *app.requests.hint.borrow() != last_hint {
        ui.request_repaint();
    }
}
