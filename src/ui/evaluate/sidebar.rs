//! What is scored and how, and the classes with their AP.

use std::sync::Arc;

use egui::{ComboBox, DragValue, Ui, vec2};

use crate::eval::{Protocol, Rules};
use crate::report::fraction_text;
use crate::ui::plots::precision_recall::chosen;
use crate::ui::scoring::{Scoring, model, thresholds};
use crate::ui::{Icon, plots, theme, widgets};
use crate::workspace::analysis::{Results, Scope, Side};
use crate::workspace::{Level, WorkspaceCommand};

pub fn ui(ui: &mut Ui, scoring: &Scoring) {
    model::header_ui(ui, scoring);
    if let Some(second) = scoring.analysis.compared.predictor() {
        ui.horizontal(|ui| {
            let stop = widgets::icon_button(ui, Icon::X, "Stop comparing");
            scoring.app.on_click(stop, WorkspaceCommand::Unload(Side::Compared));
            let first = scoring.analysis.main.predictor().and_then(|first| first.request.as_ref());
            if let Some((first, second)) = first.zip(second.request.as_ref())
                && widgets::icon_button(
                    ui,
                    Icon::ArrowUpDown,
                    "Swap them. Slices, crops and thresholds are the first's",
                )
                .clicked()
            {
                scoring.app.send(WorkspaceCommand::Load(Side::Main, second.clone()));
                scoring.app.send(WorkspaceCommand::Load(Side::Compared, first.clone()));
            }
            let name = egui::RichText::new(format!("against {}", second.name)).color(theme::colors(ui).warning);
            let help = "It has the same general thresholds, but not those that classes have of their own.";
            ui.add(egui::Label::new(name).truncate()).on_hover_text(help);
        });
    }
    thresholds::ui(ui, scoring);
    scoring.app.adjust(&scoring.settings.rules, WorkspaceCommand::SetRules, |rules| protocol_ui(ui, rules));
    scoring.app.adjust(&scoring.analysis.scope, WorkspaceCommand::SetScope, |scope| scope_ui(ui, scoring, scope));
    ui.separator();
    if let Some(results) = scoring.results() {
        classes_ui(ui, scoring, results);
    }
    ui.take_available_space();
}

fn protocol_ui(ui: &mut Ui, rules: &mut Rules) {
    widgets::property(ui, "Protocol", |ui| {
        let combo = ComboBox::from_id_salt("protocol").width(ui.available_width());
        widgets::drop_down(ui, combo, &mut rules.protocol, Protocol::ALL, |protocol| protocol.name())
    });
    if let Some(mut cap) = rules.detections_per_class() {
        widgets::property(ui, "Score at most", |ui| {
            if ui.add(DragValue::new(&mut cap).range(1..=30_000)).changed() {
                rules.cap = Some(cap);
            }
            ui.weak("a class").on_hover_text("The protocol's cap on detections per image and class");
        });
    }
    if rules.protocol == Protocol::CocoKeypoints {
        widgets::property(ui, "OKS sigma", |ui| {
            let mut is_usual = rules.sigmas.is_empty();
            let help = "COCO's for 17 landmarks, and otherwise 1 / their number";
            if ui.checkbox(&mut is_usual, "Usual").on_hover_text(help).changed() {
                rules.sigmas = if is_usual { Vec::new() } else { vec![0.05] };
            }
            if let Some(sigma) = rules.sigmas.first_mut() {
                ui.add(DragValue::new(sigma).range(0.001..=1.0).speed(0.001));
            }
        });
    }
}

fn scope_ui(ui: &mut Ui, scoring: &Scoring, scope: &mut Scope) {
    let results = scoring.analysis.main.results();
    if let Some(results) = results.filter(|results| results.splits.len() > 1) {
        widgets::property(ui, "Split", |ui| {
            let combo = ComboBox::from_id_salt("split").width(ui.available_width());
            let splits = [None].into_iter().chain(results.splits.iter().cloned().map(Some));
            widgets::drop_down(ui, combo, &mut scope.split, splits, |split| {
                split.as_deref().unwrap_or("All").to_owned()
            })
        });
    }
    if let Some(coverage) = results.map(|results| results.coverage) {
        if coverage.trained_left_out > 0 || scope.with_trained {
            ui.checkbox(&mut scope.with_trained, "Also the images it was trained on");
        }
        if let Some(note) = coverage.training_note().filter(|_| coverage.trained_scored > 0 || coverage.is_too_few()) {
            widgets::notice(ui, Level::Warning, note);
        }
        for note in coverage.gaps.notes() {
            widgets::hint(ui, note);
        }
    }
}

fn classes_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let classes: Vec<_> =
        [None].into_iter().chain(chosen(results.board.curves(), None).map(|(class, _)| Some(class))).collect();
    widgets::list(ui, &classes, |ui, &class| {
        let name = class.map_or("All classes", |class| &results.pairing.names()[class]);
        let (ap, trust) = (results.board.average_precision(class), scoring.trust(ui, results, class));
        let row = widgets::list_row(ui, name, theme::ROW_HEIGHT, scoring.attention.class == class, |ui| {
            widgets::swatch(ui, class.map_or(theme::colors(ui).text_weak, |class| scoring.class_color(class)));
            widgets::name_with(ui, name, |ui| {
                ui.add_sized([38.0, theme::ROW_HEIGHT], egui::Label::new(fraction_text(ap)).extend());
                let (_, track) = ui.allocate_space(vec2(60.0, 4.0));
                plots::paint_ap(ui, track, ap, trust.interval());
            });
        });
        let row = row.on_hover_text(format!("AP by {}\n{}", results.settings.rules.describe(), trust.sentence()));
        scoring.app.on_click(row, WorkspaceCommand::FocusOn(class));
    });
}
