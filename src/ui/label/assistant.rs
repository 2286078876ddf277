//! The detector's corner of the side panel: training while you label, and its proposals.

use std::time::{Duration, Instant};

use egui::{Context, Slider, Ui};

use super::class_dialogs::AddClasses;
use super::{Dialog, LabelTab, actions};
use crate::dataset::{Edit, ImageIndex};
use crate::ui::command::Command;
use crate::ui::part::AppContext;
use crate::ui::widgets::{self, counted};
use crate::ui::{Icon, theme};
use crate::workspace::analysis::{Derived, Lane, Source};
use crate::workspace::proposals::Outlook;
use crate::workspace::{Job, Level};

/// How many labelled images there must be before training is offered.
const FIRST_TRAINING_AT: usize = 5;

/// How long the model may look through the images before the least sure of those it has seen is taken.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Assistant {
    /// When the user asked for the least sure image, and from which image.
    asked: Option<(Instant, Option<ImageIndex>)>,
    seeking: Option<Job<Option<ImageIndex>>>,
}

impl Assistant {
    pub fn seek_least_sure(&mut self, app: &AppContext) {
        run_on_every_image(app);
        self.asked = Some((Instant::now(), app.workspace.current()));
    }

    fn start_seeking(&mut self, app: &AppContext) {
        let others: Vec<_> =
            app.listed.iter().copied().filter(|&image| Some(image) != app.workspace.current()).collect();
        let outlook = Outlook::of(app.workspace, &others);
        let seek = move |_: &_| Ok(Lane::Interactive.run(|| outlook?.least_sure()));
        self.seeking = Some(app.workspace.jobs.spawn_unlisted("Finding the least sure image", seek));
    }

    pub fn poll(&mut self, app: &AppContext) {
        let is_detecting = app.workspace.analysis.main.source().is_some_and(Source::is_detecting);
        self.asked.take_if(|(_, from)| *from != app.workspace.current());
        if self.asked.take_if(|(since, _)| !is_detecting || since.elapsed() > PATIENCE).is_some() {
            self.start_seeking(app);
        }
        match Job::take_finished(&mut self.seeking).and_then(|found| app.workspace.messages.or_report(found)) {
            Some(Some(image)) => app.send(Command::GoTo(image)),
            Some(None) if is_detecting => app.workspace.messages.info("The model is still looking through the images."),
            Some(None) => app.workspace.messages.info("No other listed image is unlabelled."),
            None => {}
        }
    }
}

fn run_on_every_image(app: &AppContext) {
    app.change(|workspace| workspace.analysis.main.source_mut().into_iter().for_each(Source::resume));
}

impl LabelTab {
    pub(super) fn assistant_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let source = app.workspace.analysis.main.source();
        let controls = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let buttons = [(Icon::ListChecks, actions::ACCEPT_ABOVE), (Icon::Sparkles, actions::LEAST_SURE)];
            for (icon, action) in buttons.into_iter().filter(|_| source.is_some()) {
                if widgets::icon_button(ui, icon, action).clicked() {
                    app.send(Command::Run(action));
                }
            }
        };
        widgets::section_with(ui, "Proposals", controls, |ui| {
            if let Some(source) = source {
                self.proposals_ui(ui, app, source);
            }
            training_ui(ui, app, source.is_some());
        });
    }

    fn proposals_ui(&mut self, ui: &mut Ui, app: &AppContext, source: &Source) {
        let (pairing, state) = (source.pairing(), &app.workspace.proposals);
        let count = self.editor.proposals(app, &self.classes).len();
        ui.horizontal(|ui| {
            ui.add_enabled_ui(count > 0, |ui| {
                let text = if count > 0 { format!("Accept {count}  ↵") } else { "None here".to_owned() };
                let accept = if count > 0 { widgets::primary_button(ui, text) } else { ui.button(text) };
                for (button, action) in [(accept, actions::ACCEPT_ALL), (ui.button("Reject all"), actions::REJECT_ALL)]
                {
                    if button.accessible_name(action).clicked() {
                        app.send(Command::Run(action));
                    }
                }
            });
        });
        let (mut score, mut is_automatic) = (state.least_score(), state.fixed_score.is_none());
        ui.horizontal(|ui| {
            ui.weak("Score");
            ui.spacing_mut().interact_size = egui::vec2(40.0, 18.0);
            ui.spacing_mut().slider_width = (ui.available_width() - 112.0).max(40.0);
            let slider = Slider::new(&mut score, 0.05..=0.95).fixed_decimals(2).clamping(egui::SliderClamping::Edits);
            let slid = ui.name_inputs("Least score", |ui| ui.add(slider)).changed();
            let toggled = ui
                .checkbox(&mut is_automatic, "Auto")
                .on_hover_text("Follow the score that has saved you the most work so far")
                .changed();
            if toggled || slid {
                app.change(move |workspace| {
                    workspace.proposals.fixed_score = Some(score).filter(|_| !(toggled && is_automatic))
                });
            }
        });
        let unpaired = &pairing.names()[pairing.dataset_classes().min(pairing.names().len())..];
        if !unpaired.is_empty()
            && ui.link(format!("Add from {} of the model…", counted(unpaired.len(), "more class"))).clicked()
        {
            self.open(AddClasses { names: unpaired.join("\n") });
        }
        let unfinished = state.unfinished();
        if !unfinished.is_empty() {
            let link = ui.link(format!("{} left with open proposals", counted(unfinished.len(), "image")));
            if link.on_hover_text("They are not trained on until you accept or reject the rest").clicked() {
                app.send(Command::ListOnly("Open proposals".into(), unfinished.iter().copied().collect()));
            }
        }
    }
}

fn training_ui(ui: &mut Ui, app: &AppContext, has_model: bool) {
    let (summary, training) = (app.workspace.summary(), &app.workspace.training);
    let examples = summary.labelled - summary.empty;
    let mut keeps_training = training.keep_training();
    if examples < FIRST_TRAINING_AT && !keeps_training {
        if !has_model {
            widgets::hint(
                ui,
                format!(
                    "Label {} and a detector can learn to propose the rest.",
                    counted(FIRST_TRAINING_AT - examples, "more image")
                ),
            );
            widgets::meter(
                ui,
                ui.available_width(),
                examples as f32 / FIRST_TRAINING_AT as f32,
                theme::colors(ui).accent,
            );
        }
        return;
    }
    if has_model || keeps_training {
        ui.checkbox(&mut keeps_training, "Keep training as I label");
        training.status().into_iter().for_each(|status| drop(widgets::hint(ui, status)));
    } else {
        widgets::hint(ui, format!("A detector can learn from your {} while you go on.", counted(examples, "image")));
        keeps_training = widgets::primary_button(ui, widgets::icon_text(Icon::Sparkles, "Train and propose"))
            .accessible_name("Train and propose")
            .clicked();
    }
    if keeps_training != training.keep_training() {
        app.change(move |workspace| workspace.training.set_keep_training(keeps_training));
    }
}

/// The dataset's and the model's revisions, the score, and whether labelled images are included.
type PlanKey = (u64, u64, f64, bool);

/// The dialog that accepts proposals on every listed image.
pub struct AcceptAbove {
    score: f64,
    on_labelled: bool,
    plan: Derived<PlanKey, Option<(Edit, usize)>>,
}

impl AcceptAbove {
    pub fn new(app: &AppContext) -> Self {
        run_on_every_image(app);
        Self { score: 0.8, on_labelled: false, plan: Derived::default() }
    }
}

impl Dialog for AcceptAbove {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let workspace = app.workspace;
        widgets::dialog(ctx, "Accept proposals across the dataset", 420.0, |ui| {
            widgets::slider(ui, "From a score of", &mut self.score, 0.05..=0.99);
            ui.checkbox(&mut self.on_labelled, "Also add to images that are labelled but not reviewed");
            let key @ (.., score, on_labelled) =
                (workspace.revision(), workspace.analysis.revision(), self.score, self.on_labelled);
            self.plan.follow(&workspace.jobs, Lane::Study, key, || {
                let outlook = Outlook::of(workspace, &app.listed);
                move |_: &_| Ok(outlook.map(|outlook| outlook.accept(score, on_labelled)))
            });
            let plan = self.plan.latest().and_then(|plan| Option::as_ref(plan));
            let (images, count) = plan.map_or((0, 0), |(edit, count)| (edit.changes.len(), *count));
            ui.strong(format!("{} on {}", counted(count, "proposal"), counted(images, "image")));
            widgets::hint(
                ui,
                "These images will count as labelled, even where the model has missed something. One undo takes it all back.",
            );
            let is_detecting = workspace.analysis.main.source().is_some_and(Source::is_detecting);
            if is_detecting {
                widgets::notice(ui, Level::Info, "The model is still looking through the images.");
            }
            // The model may have moved on since, but the labels and the settings must be those on show.
            let is_current =
                self.plan.key().is_some_and(|made| (made.0, made.2, made.3) == (key.0, score, on_labelled));
            if widgets::dialog_buttons(ui, "Accept", is_current && count > 0) {
                plan.into_iter().for_each(|(edit, _)| app.edit(edit.clone()));
            }
        })
    }
}
