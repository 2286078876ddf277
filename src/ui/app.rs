//! Runs each frame, and carries out what the parts ask for.

use std::time::Duration;

use egui::{Context, RawInput, Ui};

use super::context::Requests;
use super::input::{self, Trickle};
use super::parts::{Parts, window_ui};
use super::settings::SettingsFile;
use super::thumbnails::Thumbnails;
use super::{Action, AppContext, Command, Launch, Tab, chrome, theme};
use crate::detect::model::ModelSource;
use crate::formats::OpenOptions;
use crate::platform::{IS_BROWSER, Instant};
use crate::workspace::analysis::LoadRequest;
use crate::workspace::{Event, Jobs, Workspace, WorkspaceCommand};

/// A window is drawn once unseen, once as it appears, and again if the desktop gives it another size.
const OPENING_FRAMES: u64 = 3;

/// The whole window.
pub struct App {
    pub parts: Parts,
    pub workspace: Workspace,
    pub tab: Tab,
    thumbnails: Thumbnails,
    requests: Requests,
    settings: SettingsFile,
    trickle: Trickle,
    system_dialogs: bool,
    /// What the command line asked for that must wait for the labels.
    launch: Option<Launch>,
    /// How many frames have the cores to themselves: on a display the first ones are slow.
    opening_frames: u64,
}

impl App {
    pub fn new(ctx: &Context, launch: Launch) -> Self {
        theme::install(ctx);
        ctx.options_mut(|options| {
            options.zoom_with_keyboard = false;
            options.quit_shortcuts.clear();
        });
        let waker = ctx.clone();
        let jobs = Jobs::new(move |delay| waker.request_repaint_after(delay));
        let tab = match &launch {
            Launch { lesson: Some(_), .. } => Tab::Learn,
            Launch { dataset: Some(_), model: None, predictions: None, .. } => Tab::Label,
            _ => Tab::Inspect,
        };
        let mut app = Self {
            parts: Parts::new(ctx, &jobs),
            tab,
            thumbnails: Thumbnails::new(ctx.clone(), jobs.clone()),
            workspace: Workspace::new(jobs, launch.cache_folder.clone()),
            requests: Requests::default(),
            settings: SettingsFile::read(&launch.settings_folder),
            trickle: Trickle::default(),
            system_dialogs: launch.system_dialogs,
            launch: Some(launch.clone()),
            opening_frames: 0,
        };
        app.start(launch);
        app
    }

    fn start(&mut self, launch: Launch) {
        if let Some(source) = launch.pretrained {
            self.workspace.execute(WorkspaceCommand::OfferPretrained(source));
        }
        let stored = Vec::from_iter(self.parts.all().into_iter().map(|(name, _)| self.settings.get(name)));
        self.with_parts(|parts, app| {
            for ((_, part), settings) in parts.all().into_iter().zip(stored) {
                if let Some(settings) = settings {
                    part.restore(settings, app);
                }
            }
            if let Some(lesson) = launch.lesson {
                parts.learn.open_lesson(lesson);
            }
            if IS_BROWSER {
                return;
            }
            let is_bare = launch.dataset.is_none() && launch.model.is_none() && launch.lesson.is_none();
            let last = parts.files.last_dataset().filter(|_| is_bare);
            if last.is_some() {
                app.send(Command::OpenTab(Tab::Label));
            }
            let dataset = launch.dataset.or(last).unwrap_or_else(|| app.workspace.samples_folder());
            parts.files.open(app, &dataset, launch.options);
        });
    }

    /// Starts decoding the first image before there is a canvas, if the dataset is listed in next to no time.
    pub(super) fn preload(&mut self) {
        self.opening_frames = OPENING_FRAMES;
        self.workspace.wait_for_listing(Duration::from_millis(10));
        if let Some(image) = self.workspace.current() {
            self.parts.canvas.preload(self.workspace.photo(image));
        }
    }

    /// Brings the parts up to date with the workspace.
    fn follow_workspace(&mut self) {
        for event in self.workspace.take_events() {
            match event {
                Event::DatasetReplaced => self.parts.replace_dataset(),
                _ if IS_BROWSER => {}
                Event::Opened => self.welcome_dataset(),
                Event::Refused(refusal, edit) => self.parts.files.dialogs.refused(refusal, edit),
            }
        }
        self.parts.dataset.browser.refresh(&self.workspace);
        self.parts.dataset.label.follow(&self.workspace);
    }

    /// Does what is due once a dataset's labels have been read.
    fn welcome_dataset(&mut self) {
        let wishes =
            self.launch.take().map(|launch| (launch.model, launch.overrides, launch.predictions, launch.scoring));
        let (model, overrides, predictions, scoring) = wishes.unwrap_or_default();
        self.with_parts(|parts, app| {
            let (files, main) = (app.workspace.files(), &app.analysis().main);
            let options = files.map(|files| files.options.clone()).unwrap_or_default();
            let is_samples = app.workspace.shows_samples();
            let builtin =
                (is_samples && main.predictor().is_none() && !main.is_loading()).then_some(ModelSource::Builtin);
            let model = model.and_then(|model| app.messages().or_report(model.parse())).or(builtin);
            let predictions = predictions.map(|path| LoadRequest::Predictions(path, options.box_layout));
            if let Some(request) = predictions.or(model.map(|model| LoadRequest::Model(model, overrides))) {
                app.send(WorkspaceCommand::LoadAtLaunch(request));
            }
            if let Some(split) = &options.split {
                parts.dataset.browser.list_split(app, split);
            }
            if scoring != Default::default()
                && let Some(scope) = app.messages().or_report(scoring.scope(app.dataset()))
            {
                let scope = parts.dataset.browser.adopt(scope);
                app.send(WorkspaceCommand::ScoreAtLaunch(scoring.into(), scope));
            }
        });
    }

    /// Lends the parts their context, and then carries out what they asked for. Returns whether they asked anything.
    fn with_parts(&mut self, act: impl FnOnce(&mut Parts, &AppContext)) -> bool {
        let app = AppContext {
            workspace: &self.workspace,
            thumbnails: &self.thumbnails,
            tab: self.tab,
            listed: self.parts.dataset.browser.listed.clone(),
            requests: &self.requests,
            system_dialogs: self.system_dialogs,
        };
        act(&mut self.parts, &app);
        self.parts.dataset.label.send_selection(&app);
        let commands = self.requests.commands.take();
        let asked = !commands.is_empty();
        for command in commands {
            self.execute(command);
        }
        asked
    }

    pub fn execute(&mut self, command: impl Into<Command>) {
        match command.into() {
            Command::Workspace(command) => self.workspace.execute(*command),
            Command::Run(id) => drop(self.with_parts(|parts, app| {
                match parts.actions(app).into_iter().find(|action| action.id == Some(id) && action.enabled) {
                    Some(action) => (action.run)(parts, app),
                    None => app.messages().info(format!("“{}” cannot be done now.", id.label())),
                }
            })),
            Command::Show(image) => {
                self.execute(WorkspaceCommand::GoTo(image));
                self.parts.dataset.label.show_image();
            }
            Command::Reveal(image, rect) => {
                self.execute(WorkspaceCommand::GoTo(image));
                self.parts.canvas.reveal(&self.workspace.photo(image), rect);
            }
            Command::SelectObject(image, object) => {
                self.execute(WorkspaceCommand::GoTo(image));
                self.tab = Tab::Label;
                self.with_parts(|parts, app| parts.dataset.label.select(app, image, object));
            }
            Command::ListOnly(title, images) => {
                if let Some(&first) = images.first() {
                    self.execute(WorkspaceCommand::GoTo(first));
                }
                self.parts.dataset.browser.list_only(title, images);
            }
            Command::OpenTab(tab) => self.tab = tab,
            Command::Open(path) => {
                self.tab = Tab::Label;
                self.with_parts(|parts, app| parts.files.open(app, &path, OpenOptions::default()));
            }
        }
        self.follow_workspace();
    }

    /// The action table as it stands.
    pub fn actions(&mut self) -> Vec<Action<Parts>> {
        let mut actions = Vec::new();
        self.with_parts(|parts, app| actions = parts.actions(app));
        actions
    }

    /// Whether all background work has ended.
    pub fn is_idle(&self) -> bool {
        self.workspace.jobs().is_idle()
            && !self.workspace.is_opening()
            && !self.workspace.is_looking_for_photos()
            && self.thumbnails.is_idle()
            && self.parts.canvas.is_idle()
    }

    /// Calls `step`, which draws a frame and tells whether the app [is idle](Self::is_idle), until it stays so.
    ///
    /// # Panics
    /// After a minute. This is for tests: `App::settle(|| { harness.step(); harness.state().is_idle() })`.
    pub fn settle(mut step: impl FnMut() -> bool) {
        let (start, mut idle_frames) = (Instant::now(), 0);
        while idle_frames < 3 {
            idle_frames = if step() { idle_frames + 1 } else { 0 };
            assert!(start.elapsed() < Duration::from_secs(60), "background work did not end");
            if idle_frames == 0 {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
    }

    /// Runs the actions of the keys pressed. This comes before drawing, so that the same frame shows the outcome.
    fn answer_keys(&mut self, ctx: &Context) {
        let mut claimed = true;
        while std::mem::take(&mut claimed) {
            self.with_parts(|parts, app| {
                let actions = std::cell::LazyCell::new(|| parts.actions(app));
                let run = input::claim_key(ctx, |pressed| {
                    let answers = |action: &&Action<_>| {
                        action.enabled && action.is_offered_in(app.tab) && action.answers(pressed)
                    };
                    // A tab's own row wins over one that is offered everywhere.
                    let action = actions.iter().filter(answers).min_by_key(|action| action.tab.is_none())?;
                    Some(action.run.clone())
                });
                if let Some(run) = run {
                    run(parts, app);
                    claimed = true;
                }
            });
        }
    }

    fn keep_settings(&mut self) {
        for (name, part) in self.parts.all() {
            self.settings.set(name, part.settings());
        }
    }
}

impl eframe::App for App {
    fn raw_input_hook(&mut self, ctx: &Context, input: &mut RawInput) {
        self.trickle.admit(ctx, input);
    }

    fn logic(&mut self, ctx: &Context, _frame: &mut eframe::Frame) {
        if ctx.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            self.workspace.execute(WorkspaceCommand::LookForChangedPhotos);
            // Each link to a lesson may open another tab, and none must write over what was solved in the others.
            if let Some(progress) = self.settings.changed_elsewhere("learn") {
                self.parts.learn.adopt_progress(progress);
            }
        }
        self.workspace.poll();
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let is_opening = ui.cumulative_frame_nr() < self.opening_frames;
        if is_opening {
            ui.request_repaint();
        }
        self.parts.canvas.holds_back = is_opening;
        self.thumbnails.begin_frame(&self.workspace.photos().versions);
        self.follow_workspace();
        self.answer_keys(ui);
        self.with_parts(|parts, app| {
            for (_, part) in parts.all() {
                part.update(ui, app);
            }
        });
        self.workspace.follow_edits();
        if self.with_parts(|parts, app| window_ui(ui, parts, app)) {
            ui.request_repaint();
        }
        chrome::toasts_ui(ui, self.workspace.messages());
        self.thumbnails.end_frame(self.parts.canvas.is_waiting || is_opening);
        if !ui.input(|input| input.pointer.any_down()) {
            self.keep_settings();
            self.settings.write_behind(&self.workspace);
        }
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }

    fn on_exit(&mut self, _gl: Option<&eframe::glow::Context>) {
        self.workspace.close();
        self.keep_settings();
        self.settings.finish(&self.workspace);
    }
}
