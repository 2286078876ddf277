//! What was read from a model or assumed about it, and the user's corrections.

use clap::ValueEnum;
use egui::{ComboBox, DragValue, TextEdit, Ui};

use crate::detect::ModelInfo;
use crate::detect::model::{MOST_INPUT_SIDE, Overrides};
use crate::ui::part::AppContext;
use crate::ui::widgets;
use crate::workspace::Level;
use crate::workspace::analysis::{Request, Source};

/// Corrections that have not been applied yet.
pub struct Draft {
    overrides: Overrides,
    names: String,
}

pub fn ui(ui: &mut Ui, app: &AppContext, source: &Source, info: &ModelInfo, draft: &mut Option<Draft>) {
    widgets::section(ui, "The model", |ui| {
        let grids: Vec<_> = info.grids.iter().map(|grid| format!("{}×{}", grid.columns, grid.rows)).collect();
        let anchors: usize = info.grids.iter().map(|grid| grid.anchors.len()).sum();
        widgets::property(ui, "Classes", |ui| ui.label(info.classes.len().to_string()));
        widgets::property(ui, "Grids", |ui| {
            ui.label(if grids.is_empty() { "not revealed".to_owned() } else { grids.join(", ") })
        });
        widgets::property(ui, "Anchors", |ui| {
            ui.label(if anchors == 0 { "none".to_owned() } else { anchors.to_string() })
        });
        info.assumptions.iter().for_each(|assumption| widgets::notice(ui, Level::Info, assumption));
    });
    let Some(Request::Model(model, applied)) = &source.request else { return };
    let draft = draft.get_or_insert_with(|| Draft {
        overrides: applied.clone(),
        names: applied.classes.clone().unwrap_or_default().join(", "),
    });
    widgets::section(ui, "How an image goes in", |ui| {
        let (overrides, input) = (&mut draft.overrides, info.input);
        choice_ui(ui, "Fit", &mut overrides.fit, Some(input.fit));
        choice_ui(ui, "Channels", &mut overrides.channel_order, Some(input.channel_order));
        widgets::property(ui, "Values", |ui| {
            let mut scale = overrides.scale.unwrap_or(input.scale);
            if widgets::segmented(ui, &mut scale, &[(1.0 / 255.0, "0 to 1"), (1.0, "0 to 255")]) {
                overrides.scale = Some(scale);
            }
        });
        widgets::property(ui, "Size", |ui| {
            let mut size = overrides.size.unwrap_or(input.size);
            let side = |ui: &mut Ui, side: &mut u32| ui.add(DragValue::new(side).range(1..=MOST_INPUT_SIDE)).changed();
            if [side(ui, &mut size.width), side(ui, &mut size.height)].contains(&true) {
                overrides.size = Some(size);
            }
        });
    });
    widgets::section(ui, "What comes out", |ui| {
        if source.detector().is_some_and(|detector| detector.model().is_none()) {
            choice_ui(ui, "Layout", &mut draft.overrides.layout, None);
        }
        widgets::property(ui, "Class names", |ui| {
            ui.add(TextEdit::singleline(&mut draft.names).hint_text("as the model has them").desired_width(220.0))
        });
        let names: Vec<_> =
            draft.names.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
        draft.overrides.classes = Some(names).filter(|names| !names.is_empty());
    });
    ui.horizontal(|ui| {
        let applies =
            ui.add_enabled_ui(draft.overrides != *applied, |ui| widgets::primary_button(ui, "Apply")).inner.clicked();
        let resets = ui.add_enabled(*applied != Overrides::default(), egui::Button::new("Reset")).clicked();
        if resets {
            *draft = Draft { overrides: Overrides::default(), names: String::new() };
        }
        if applies || resets {
            super::load(app, false, Request::Model(model.clone(), draft.overrides.clone()));
        }
    });
}

/// The choices go by their names on the command line.
pub fn choice_ui<T: ValueEnum + PartialEq + Copy>(
    ui: &mut Ui,
    title: &str,
    chosen: &mut Option<T>,
    in_force: Option<T>,
) {
    let name = |value: Option<T>| {
        value
            .and_then(|value| value.to_possible_value())
            .map_or("as detected".into(), |value| value.get_name().replace('-', " "))
    };
    widgets::property(ui, title, |ui| {
        ComboBox::from_id_salt(title).selected_text(name(chosen.or(in_force))).show_ui(ui, |ui| {
            T::value_variants()
                .iter()
                .for_each(|value| drop(ui.selectable_value(chosen, Some(*value), name(Some(*value)))));
        })
    });
}
