//! Where the model is weakest, and scoring only those objects or only the listed images.

use std::sync::Arc;

use egui::{DragValue, RichText, Ui, vec2};

use crate::eval::Slice;
use crate::eval::intervals::FEWEST_IMAGES;
use crate::report::slices::SliceRow;
use crate::report::{fraction_text, gain_text, interval_text};
use crate::ui::scoring::Scoring;
use crate::ui::widgets::{Columns, cell};
use crate::ui::{Icon, plots, theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, Query, Results, Topic};

const WIDTHS: [f32; 9] = [28.0, 56.0, 76.0, 92.0, 60.0, 58.0, 140.0, 64.0, 150.0];

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let class = scoring.attention.class;
    let title = format!(
        "The weakest objects first{}",
        class.map(|class| format!(": {}", results.pairing.names()[class])).unwrap_or_default()
    );
    widgets::section(ui, &title, |ui| {
        widgets::hint(
            ui,
            "The lead is how far the same classes score over their average for all sizes, shapes or crowdings. Click a row for its objects.",
        );
        let quick = scoring.study(Topic::Slices { with_intervals: false }, results).finding;
        let Some(Finding::Slices(slices)) =
            scoring.settled(ui, Topic::Slices { with_intervals: true }, results).or(quick)
        else {
            return drop(widgets::hint(ui, "Scoring each kind of object…"));
        };
        let (columns, name) = (Columns::fitting(ui, &WIDTHS), results.settings.rules.ap_name(class.is_none()));
        columns.heading(ui, &["", "labels", &name, "95% interval", "lead", "recall", "", "precision", "range"]);
        ui.spacing_mut().item_spacing.y = 0.0;
        for row in slices.rows(class.map_or(0..results.pairing.dataset_classes(), |class| class..class + 1)) {
            ui.push_id(row.slice.to_string(), |ui| row_ui(ui, scoring, &columns, &row));
        }
    });
    widgets::section(ui, "Have every figure follow", |ui| following_ui(ui, scoring));
}

fn row_ui(ui: &mut Ui, scoring: &Scoring, columns: &Columns, row: &SliceRow) {
    let (query, name) = (Query::Objects(Some(row.slice)), row.slice.describe());
    let (response, places) = columns.row(ui, &name, scoring.attention.query.as_ref() == Some(&query));
    let is_on = scoring.settings.rules.slice == Some(row.slice);
    let toggle =
        cell(ui, places.first(), |ui| widgets::icon_toggle(ui, Icon::ListFilter, &format!("Score only {name}"), is_on));
    if toggle.is_some_and(|toggle| toggle.clicked()) {
        scoring.apply("Score a slice", |new| new.rules.slice = (!is_on).then_some(row.slice));
    }
    let (colors, is_sound) = (theme::colors(ui), row.counts.labels() >= FEWEST_IMAGES);
    let (plain, interval) = (if is_sound { colors.text } else { colors.text_weak }, row.interval.filter(|_| is_sound));
    let texts = [
        (1, widgets::count(row.counts.labels()), colors.text_weak),
        (2, fraction_text(Some(row.average_precision)), plain),
        (4, gain_text(Some(row.lead)), if row.lead <= -0.05 && is_sound { colors.bad } else { plain }),
        (5, fraction_text(row.counts.recall()), plain),
        (3, if is_sound { interval_text(interval) } else { "too few".to_owned() }, colors.text_weak),
        (7, fraction_text(row.counts.precision()), plain),
        (8, row.slice.range(), colors.text_weak),
    ];
    for (column, text, color) in texts {
        cell(ui, places.get(column), |ui| ui.label(RichText::new(text).size(12.0).color(color)));
    }
    if let Some(place) = places.get(6) {
        plots::paint_ap(ui, place.shrink2(vec2(10.0, 7.0)), Some(row.average_precision), interval);
    }
    if response.on_hover_text(format!("{}: {}", row.slice.range(), row.slice.aspect.unit())).clicked() {
        scoring.open_gallery(query);
    }
}

fn following_ui(ui: &mut Ui, scoring: &Scoring) {
    scoring.app.adjust(&scoring.settings.rules, WorkspaceCommand::SetRules, |rules| {
        widgets::property(ui, "Objects", |ui| {
            let name = |slice: Option<Slice>| slice.map_or("all objects".to_owned(), |slice| slice.describe());
            let choices = [None].into_iter().chain(Slice::PRESETS.map(|(_, slice)| Some(slice)));
            widgets::drop_down(
                ui,
                egui::ComboBox::from_id_salt("slice").width(170.0).height(300.0).truncate(),
                &mut rules.slice,
                choices,
                name,
            );
            if let Some(slice) = &mut rules.slice {
                range_ui(ui, slice);
            }
        });
    });
    let (listed, all) = (scoring.app.listed.len(), scoring.app.workspace.summary().images);
    let mut follows = scoring.analysis.scope.only.is_some();
    widgets::property(ui, "Images", |ui| {
        let text = format!("Only those in the image list: {} of {}", widgets::count(listed), widgets::count(all));
        if ui.checkbox(&mut follows, text).on_hover_text("Filter the list in the Label or Inspect tab").changed() {
            scoring.app.send(WorkspaceCommand::ScoreOnly(follows.then(Default::default)));
        }
    });
}

fn range_ui(ui: &mut Ui, Slice { aspect, least, most }: &mut Slice) {
    let (limit, speed) = (aspect.most(), if *aspect == crate::eval::Aspect::Size { 0.5 } else { 0.005 });
    ui.weak(format!("{} from", aspect.name())).on_hover_text(aspect.unit());
    let field =
        |value, range| DragValue::new(value).range(range).clamp_existing_to_range(false).speed(speed).max_decimals(2);
    let (low, high) = (*least, *most);
    ui.add(field(least, 0.0..=high)).accessible_name("Least");
    ui.weak("to");
    let shown = move |value: f64, _| if value >= limit && limit > 1.0 { "any".to_owned() } else { value.to_string() };
    ui.add(field(most, low..=limit).custom_formatter(shown)).accessible_name("Most");
}
