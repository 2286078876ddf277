//! The top of the panel: what there is to learn from, the budget, and the button.

use std::ops::RangeInclusive;

use egui::{Button, DragValue, RichText, Sense, Ui, vec2};

use super::change_settings;
use crate::dataset::ImageIndex;
use crate::train::Budget;
use crate::ui::widgets::{self, count, counted, icon_text};
use crate::ui::{AppContext, Command, Icon, theme};
use crate::workspace::training::Survey;
use crate::workspace::{Level, WorkspaceCommand};

pub const SECONDS: RangeInclusive<f64> = 5.0..=86_400.0;
const USUAL_BUDGETS: [(Budget, &str); 4] = [
    (Budget::Seconds(20.0), "20 s"),
    (Budget::Seconds(60.0), "1 min"),
    (Budget::Seconds(180.0), "3 min"),
    (Budget::Seconds(600.0), "10 min"),
];
const BUTTON_HEIGHT: f32 = 30.0;

/// Returns whether the user wants a run to start.
pub fn ui(ui: &mut Ui, app: &AppContext, survey: &Survey) -> bool {
    let training = app.workspace.training();
    counts_ui(ui, app, survey);
    ui.add_enabled_ui(!training.is_running(), |ui| budget_ui(ui, app));
    let starts = if training.is_running() {
        running_ui(ui, app);
        false
    } else {
        let text = RichText::new(icon_text(Icon::Play, "Train")).font(theme::bold(13.5)).color(egui::Color32::WHITE);
        let button =
            |ui: &mut Ui| wide_button(ui, Button::new(text).fill(theme::colors(ui).accent_fill), "Start training");
        ui.add_enabled_ui(survey.obstacle().is_none(), button).inner
    };
    let mut keeps = training.keep_training();
    let advice = "Short rounds in the background, whatever the time above, each going on from the last. \
        The open image and unfinished ones are left out.";
    if ui.checkbox(&mut keeps, "Keep training as I label").on_hover_text(advice).changed() {
        app.send(WorkspaceCommand::KeepTraining(keeps));
    }
    if let Some(obstacle) = survey.obstacle().filter(|_| app.workspace.summary().objects > 0) {
        widgets::notice(ui, Level::Warning, format!("Cannot train: {obstacle}."));
    }
    if let Some(unreadable @ [first, ..]) = survey.census().map(|census| census.unreadable()) {
        let text = format!("{} left out. The first: {first}", counted(unreadable.len(), "image"));
        widgets::notice(ui, Level::Warning, text);
    }
    ui.add_space(2.0);
    starts
}

fn wide_button(ui: &mut Ui, button: Button<'_>, name: &str) -> bool {
    ui.add_sized(vec2(ui.available_width(), BUTTON_HEIGHT), button).accessible_name(name).clicked()
}

fn counts_ui(ui: &mut Ui, app: &AppContext, survey: &Survey) {
    let images = &app.dataset().images;
    let census = survey.census();
    let (training, held_out) = census.map_or((&[][..], &[][..]), |census| (&census.training, &census.held_out));
    let is_counted = census.is_some() || survey.obstacle().is_some();
    let figure = |ui: &mut Ui, name: &str, number: usize, advice: &str, list: &dyn Fn() -> Vec<ImageIndex>| {
        let response = widgets::stat(ui, name, if is_counted { count(number) } else { "…".into() });
        let response = ui.interact(response.rect, ui.scope_id().with(name), Sense::click());
        let response = response.accessible_name(format!("{number} {name}"));
        if response.on_hover_text(format!("{advice} Click to list them.")).clicked() && number > 0 {
            app.send(Command::ListOnly(format!("Images {name}"), list()));
        }
    };
    ui.columns_const(|[first, second, third]| {
        figure(first, "to learn from", training.len(), "Labelled images, and those confirmed empty.", &|| {
            training.to_vec()
        });
        let advice = "Never trained on, and used for the scores: the dataset's validation split, \
            or else a tenth of the images, chosen by name.";
        figure(second, "held out", held_out.len(), advice, &|| held_out.to_vec());
        let unlabelled = || (0..images.len()).filter(|&image| !images[image].is_labelled()).collect();
        let number = app.workspace.summary().images - app.workspace.summary().labelled;
        figure(third, "unlabelled", number, "Left out, since nobody has said what is in them.", &unlabelled);
    });
    crate::ui::label::unfinished_ui(ui, app);
    if let Some(census) = census.filter(|census| census.untouched > 0) {
        widgets::hint(ui, format!("Left alone for a final test: {}.", counted(census.untouched, "image")));
    }
    if let Some(tiling) = survey.fit().and_then(|fit| fit.plan.tiling) {
        widgets::hint(ui, format!("The photos are learned in {tiling}."));
    }
    ui.add_space(2.0);
}

fn budget_ui(ui: &mut Ui, app: &AppContext) {
    let before = app.workspace.training().settings.budget;
    let mut budget = before;
    ui.horizontal(|ui| {
        widgets::segmented(ui, &mut budget, &USUAL_BUDGETS);
        widgets::from_right(ui, |ui| {
            let field = match &mut budget {
                Budget::Seconds(seconds) => DragValue::new(seconds).range(SECONDS).max_decimals(0).suffix(" s"),
                Budget::Steps(steps) => DragValue::new(steps).range(1..=u32::MAX).suffix(" steps"),
            };
            ui.add(field).accessible_name("Time budget").on_hover_text("How long to train. Longer keeps paying.");
        });
    });
    if budget != before {
        change_settings(app, |settings| settings.budget = budget);
    }
}

/// The stop button, which fills up as the budget is spent.
fn running_ui(ui: &mut Ui, app: &AppContext) {
    let progress = app.workspace.training().progress();
    let is_stopping = progress.is_some_and(|progress| progress.is_cancelled());
    let text = if is_stopping { "Stopping…".into() } else { icon_text(Icon::Square, "Stop and keep the best") };
    let top_left = ui.cursor().min;
    if wide_button(ui, Button::new(text), "Stop and keep the best") {
        app.send(WorkspaceCommand::StopTraining);
    }
    let fraction = progress.and_then(|progress| progress.fraction()).unwrap_or(0.0) as f32;
    let size = vec2(ui.available_width() * fraction, 3.0);
    let bar = egui::Rect::from_min_size(top_left + vec2(0.0, BUTTON_HEIGHT - 3.0), size);
    ui.painter().rect_filled(bar, 2, theme::colors(ui).accent);
}
