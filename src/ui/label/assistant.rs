//! The models' corner of the side panel: proposals, and learning while you label.

use std::time::Duration;

use egui::{Button, Slider, Ui};

use super::class_dialogs::AddClasses;
use super::tools::Need;
use super::{LabelTab, View};
use crate::dataset::ImageIndex;
use crate::detect::model::Detector;
use crate::platform::Instant;
use crate::ui::widgets::{self, counted};
use crate::ui::{ActionId, AppContext, Command, Icon, Tab, theme};
use crate::workspace::analysis::Predictor;
use crate::workspace::learning::{Interest, Searched};
use crate::workspace::proposals::Outlook;
use crate::workspace::{Job, Level, Pool, Same, WorkspaceCommand};

/// How many labelled images there must be before training is offered.
const FIRST_TRAINING_AT: usize = 5;

/// How many of the next images are encoded before the user gets to them.
const LOOK_AHEAD: usize = 4;

/// How long the model may look through the images before the least sure of those it has seen is taken.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Assistant {
    /// When the user asked for the least sure image, and from which image.
    asked: Option<(Instant, Option<ImageIndex>)>,
    seeking: Option<Job<Option<ImageIndex>>>,
    /// The model that was last asked to look through the images. Training may replace it meanwhile.
    resumed: Option<Same<Detector>>,
}

impl Assistant {
    pub fn seek_least_sure(&mut self, app: &AppContext) {
        self.asked = Some((Instant::now(), app.workspace.current()));
    }

    fn start_seeking(&mut self, app: &AppContext) {
        let others: Vec<_> =
            app.listed.iter().copied().filter(|&image| Some(image) != app.workspace.current()).collect();
        let outlook = Outlook::of(app.workspace, &others);
        let seek = move |_: &_| Ok(Pool::Interactive.run(|| outlook.least_sure()));
        self.seeking = Some(app.jobs().spawn_unlisted("Finding the least sure image", seek));
    }

    pub fn poll(&mut self, app: &AppContext) {
        // The search is asked for in one frame, and has begun in the next.
        let is_heard = app.workspace.learning().interest().is_some_and(|interest| interest.searched.is_some());
        let (tracking, is_detecting) = (app.workspace.tracking(), !is_heard || Outlook::is_growing(app.workspace));
        let is_tracked = tracking.has_found() && is_heard && !tracking.is_busy();
        // The frames around a correction are the likeliest to have changed, so they are waited for.
        let is_behind = app.workspace.current().is_some_and(|image| tracking.is_busy_at(image));
        let is_due = |since: &Instant| !is_detecting || is_tracked || since.elapsed() > PATIENCE && !is_behind;
        self.asked.take_if(|(_, from)| *from != app.workspace.current());
        if self.asked.take_if(|(since, _)| is_due(since)).is_some() {
            self.start_seeking(app);
        }
        match app.finished(&mut self.seeking) {
            Some(Some(image)) => app.send(WorkspaceCommand::GoTo(image)),
            Some(None) if is_detecting => app.messages().info("The model is still looking through the images."),
            Some(None) => app.messages().info("No other listed image is unlabelled."),
            None => {}
        }
    }
}

impl LabelTab {
    /// Has the models work on what the user is looking at, and on nothing while they are in another tab.
    pub(super) fn tell_interest(&mut self, app: &AppContext) {
        let Assistant { asked, seeking, resumed } = &mut self.assistant;
        let is_searching = self.view == View::Matches || asked.is_some() || seeking.is_some();
        let with_labelled = self.dialog.as_ref().and_then(|dialog| dialog.searches()).or(is_searching.then_some(false));
        let searched = with_labelled.map(|with_labelled| Searched { images: Same(app.listed.clone()), with_labelled });
        let after = app.listed.iter().copied().skip_while(|&image| Some(image) != app.workspace.current()).skip(1);
        let is_assisted = self.editor.tool.needs == Need::Learning || self.classes.is_auto;
        let interest = (app.tab == Tab::Label).then(|| Interest {
            upcoming: after.take(LOOK_AHEAD).collect(),
            searched,
            is_assisted,
        });
        if interest.as_ref() != app.workspace.learning().interest() {
            app.send(WorkspaceCommand::SetInterest(interest));
        }
        let is_apart = |predictor: &&Predictor| !(predictor.is_trained_here() && app.workspace.learning().is_on());
        let detector = app.analysis().main.predictor().filter(is_apart).and_then(Predictor::detector);
        let wanted = detector.filter(|_| with_labelled.is_some()).cloned().map(Same);
        if std::mem::replace(resumed, wanted) != *resumed && resumed.is_some() {
            app.send(WorkspaceCommand::Resume);
        }
    }

    pub(super) fn assistant_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let can_propose = app.workspace.can_propose();
        let controls = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let buttons = [(Icon::ListChecks, ActionId::AcceptAbove), (Icon::Sparkles, ActionId::LeastSure)];
            for (icon, action) in buttons.into_iter().filter(|_| can_propose) {
                app.on_click(widgets::icon_button(ui, icon, action.label()), action);
            }
        };
        widgets::section_with(ui, "Proposals", controls, |ui| {
            // The panel grows upwards, so what comes and goes stands above the buttons.
            unfinished_ui(ui, app);
            // A video's frames are tracked without the pretrained networks.
            let is_in_clip = super::player::clip_on_screen(app).is_some();
            let is_busy = !(is_in_clip && app.workspace.pretrained().is_asking()) && pretrained_ui(ui, app);
            let (examples, is_learning) = (app.workspace.summary().examples(), app.workspace.learning().is_on());
            let awaits_classes = is_learning && app.dataset().classes.is_empty();
            if examples < 2 && is_in_clip {
                widgets::hint(ui, "Label a few frames, and the rest are tracked. U goes to the least sure.");
            } else if can_propose && awaits_classes {
                widgets::hint(ui, "Draw one box, or name your classes, and the rest are proposed.");
            } else if can_propose && is_learning && examples < FIRST_TRAINING_AT {
                widgets::hint(ui, "Q boxes an object with one click. B shows the matches in all images.");
            }
            if can_propose && !awaits_classes {
                self.proposals_ui(ui, app);
            }
            // An unanswered question must not stand in the way of training.
            if !is_busy || examples >= FIRST_TRAINING_AT {
                training_ui(ui, app, is_learning || app.analysis().main.predictor().is_some());
            }
        });
    }

    fn proposals_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let (predictor, learning, state) =
            (app.analysis().main.predictor(), app.workspace.learning(), app.workspace.proposals());
        let count = self.editor.proposals(app, &self.classes).len();
        let image = self.editor.image;
        let is_detecting = |predictor: &Predictor| {
            predictor.detector().is_some()
                && predictor.candidates(image).is_none()
                && predictor.failure(image).is_none()
        };
        let is_looking =
            predictor.is_some_and(is_detecting) || learning.is_looking() || app.workspace.tracking().is_busy_at(image);
        ui.horizontal(|ui| {
            let run =
                |button: egui::Response, action: ActionId| app.on_click(button.accessible_name(action.label()), action);
            if count > 0 {
                run(widgets::primary_button(ui, format!("Accept {count}  ↵")), ActionId::AcceptAll);
                run(ui.add(Button::new("Reject").shortcut_text("X")), ActionId::RejectAll);
            } else if self.player.is_playing() {
                ui.weak("Playing");
            } else {
                ui.weak(if is_looking { "Looking…" } else { "None here" });
            }
            if let Some(score) = state.next_score(image, &self.editor.entry) {
                let advice = format!("Show the next proposal, which scores {score:.2} (M)");
                let button = match count {
                    0 => ui.add(Button::new("Show a guess").shortcut_text("M")).on_hover_text(advice),
                    _ => widgets::icon_button(ui, Icon::Plus, &advice),
                };
                run(button, ActionId::OneMoreProposal);
            }
        });
        let (mut score, mut is_automatic) = (state.least_score(), state.fixed_score.is_none());
        ui.horizontal(|ui| {
            ui.weak("Score");
            ui.spacing_mut().interact_size = egui::vec2(40.0, 18.0);
            ui.spacing_mut().button_padding.y = 1.0;
            ui.spacing_mut().slider_width = (ui.available_width() - 120.0).max(40.0);
            let slider = Slider::new(&mut score, 0.05..=0.95).fixed_decimals(2).clamping(egui::SliderClamping::Edits);
            let slid = ui.name_inputs("Least score", |ui| ui.add(slider)).changed();
            let help = "Follow the score that has saved you the most work so far";
            let toggled = ui.checkbox(&mut is_automatic, "Adapt").on_hover_text(help).changed();
            if toggled || slid {
                app.send(WorkspaceCommand::SetLeastScore(Some(score).filter(|_| !(toggled && is_automatic))));
            }
        });
        let unpaired = predictor.map_or(&[][..], |predictor| predictor.pairing().only_in_model());
        if !unpaired.is_empty()
            && ui.link(format!("The model knows {}…", counted(unpaired.len(), "more class"))).clicked()
        {
            self.open(AddClasses { names: unpaired.join("\n") });
        }
    }
}

/// A link to the images that are left out of training as unfinished, if there are any.
pub fn unfinished_ui(ui: &mut Ui, app: &AppContext) {
    // The image being worked on is not left yet.
    let open = app.tab == Tab::Label && app.workspace.current_entry().is_some_and(|entry| entry.is_unfinished());
    let count = app.workspace.summary().unfinished - usize::from(open);
    if count > 0 && ui.link(format!("Not trained on: {}", counted(count, "unfinished image"))).clicked() {
        let images = &app.dataset().images;
        let unfinished = (0..images.len()).filter(|&image| images[image].is_unfinished());
        app.send(Command::ListOnly("Left unfinished".into(), unfinished.collect()));
    }
}

/// Asks whether the pretrained networks may be downloaded, and tells how that goes. Returns whether it shows anything.
fn pretrained_ui(ui: &mut Ui, app: &AppContext) -> bool {
    let pretrained = app.workspace.pretrained();
    let [yes, no] = if pretrained.is_asking() {
        ui.label("Draw one box, and lookonce finds the rest.");
        let (cost, yes) = match pretrained.megabytes() {
            0 => ("The pretrained models for that are on this machine.".to_owned(), "Turn on"),
            size => (format!("That takes pretrained models: {size} MB, once, from Hugging Face."), "Download"),
        };
        widgets::hint(ui, cost + " Your images stay here.");
        [yes, "No thanks"]
    } else if let Some(error) = pretrained.failure() {
        widgets::notice(ui, Level::Warning, "The pretrained models are not to be had. All else works without them.");
        widgets::hint(ui, error.to_string());
        ["Try again", "Do without"]
    } else {
        let is_coming = pretrained.is_on() && pretrained.megabytes() > 0;
        return is_coming.then(|| widgets::hint(ui, "Downloading. You can go on labelling meanwhile.")).is_some();
    };
    ui.horizontal(|ui| {
        app.on_click(widgets::primary_button(ui, yes), WorkspaceCommand::UsePretrained(true));
        let later = "Model › Find similar objects turns it on later";
        app.on_click(ui.button(no).on_hover_text(later), WorkspaceCommand::UsePretrained(false));
    });
    // The buttons below have nothing to do with the download.
    ui.separator();
    true
}

fn training_ui(ui: &mut Ui, app: &AppContext, has_model: bool) {
    let (summary, training) = (app.workspace.summary(), app.workspace.training());
    let examples = summary.examples();
    let mut keeps_training = training.keep_training();
    if examples < FIRST_TRAINING_AT && !keeps_training {
        if !has_model {
            let missing = counted(FIRST_TRAINING_AT - examples, "more image");
            widgets::hint(ui, format!("Label {missing} and a detector can learn to propose the rest."));
            let share = examples as f32 / FIRST_TRAINING_AT as f32;
            widgets::meter(ui, ui.available_width(), share, theme::colors(ui).accent);
        }
        return;
    }
    if has_model || keeps_training {
        ui.checkbox(&mut keeps_training, "Keep training as I label");
        if let Some(status) = training.status() {
            widgets::hint(ui, status)
                .on_hover_text("Training leaves out the open image, unfinished ones, and those held out to score it");
        }
    } else {
        widgets::hint(ui, format!("A detector can learn from your {} while you go on.", counted(examples, "image")));
        keeps_training = widgets::primary_button(ui, widgets::icon_text(Icon::Sparkles, "Train and propose"))
            .accessible_name("Train and propose")
            .clicked();
    }
    if keeps_training != training.keep_training() {
        app.send(WorkspaceCommand::KeepTraining(keeps_training));
    }
}
