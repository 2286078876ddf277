//! What was read from a model or assumed about it, and the user's corrections.

use clap::ValueEnum;
use egui::{ComboBox, DragValue, TextEdit, Ui};

use crate::detect::ModelInfo;
use crate::detect::model::{MOST_INPUT_SIDE, OutputLayout, Overrides};
use crate::detect::tiling::{Tiles, Tiling};
use crate::ui::{AppContext, widgets};
use crate::workspace::analysis::{LoadRequest, Predictor, Side};
use crate::workspace::{Level, WorkspaceCommand};

/// Corrections that have not been applied yet.
pub struct OverridesForm {
    overrides: Overrides,
    names: String,
}

pub fn ui(ui: &mut Ui, predictor: &Predictor, info: &ModelInfo, form: &mut Option<OverridesForm>) {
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
        for assumption in &info.assumptions {
            widgets::notice(ui, Level::Info, assumption);
        }
    });
    let Some(LoadRequest::Model(_, applied)) = &predictor.request else { return };
    let form = form.get_or_insert_with(|| OverridesForm {
        overrides: applied.clone(),
        names: applied.classes.clone().unwrap_or_default().join(", "),
    });
    widgets::section(ui, "How an image goes in", |ui| {
        let (overrides, input) = (&mut form.overrides, info.input);
        choice_ui(ui, "Fit", &mut overrides.fit, Some(input.fit), |fit| flag_value(fit).replace('-', " "));
        choice_ui(ui, "Channels", &mut overrides.channel_order, Some(input.channel_order), |order| {
            flag_value(order).to_uppercase()
        });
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
        widgets::property(ui, "Tiles", |ui| tiles_ui(ui, overrides, info));
    });
    widgets::section(ui, "What comes out", |ui| {
        if predictor.detector().is_some_and(|detector| detector.model().is_none()) {
            layout_ui(ui, "Layout", &mut form.overrides.layout);
        }
        widgets::property(ui, "Class names", |ui| {
            ui.add(TextEdit::singleline(&mut form.names).hint_text("as the model has them").desired_width(220.0))
        });
        let names: Vec<_> =
            form.names.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
        form.overrides.classes = Some(names).filter(|names| !names.is_empty());
    });
}

fn tiles_ui(ui: &mut Ui, overrides: &mut Overrides, info: &ModelInfo) {
    let tiling = overrides.tiling(info.tiling, overrides.size.unwrap_or(info.input.size)).unwrap_or(info.tiling);
    let mut is_on = tiling.is_some();
    if widgets::segmented(ui, &mut is_on, &[(false, "Off"), (true, "On")]) {
        (overrides.tiles, overrides.tile_overlap) = (Some(if is_on { Tiles::Auto } else { Tiles::Off }), None);
    }
    let Some(Tiling { mut side, overlap, .. }) = tiling else {
        return drop(ui.weak("for small objects"));
    };
    let response = ui.add(DragValue::new(&mut side).range(Tiling::SIDES).speed(4).suffix(" px"));
    if response.accessible_name("Tile size").on_hover_text("A tile's side, in pixels of the photo").changed() {
        overrides.tiles = Some(Tiles::Side(side));
    }
    let percent = |share: &f64| (share * 100.0).round();
    let (mut shown, range) = (percent(&overlap), percent(Tiling::OVERLAPS.start())..=percent(Tiling::OVERLAPS.end()));
    let response = ui.add(DragValue::new(&mut shown).range(range).max_decimals(0).suffix("% overlap"));
    if response.accessible_name("Tile overlap").changed() {
        overrides.tile_overlap = Some(shown.round() / 100.0);
    }
}

/// The buttons that load the model again, with the corrections or without any. They are laid out from the right.
pub fn buttons_ui(ui: &mut Ui, app: &AppContext, predictor: &Predictor, form: &mut Option<OverridesForm>) {
    let (Some(LoadRequest::Model(model, applied)), Some(form)) = (&predictor.request, form) else { return };
    let applies =
        ui.add_enabled_ui(form.overrides != *applied, |ui| widgets::primary_button(ui, "Apply")).inner.clicked();
    let can_reset = [applied, &form.overrides] != [&Overrides::default(); 2];
    let resets =
        ui.add_enabled(can_reset, egui::Button::new("Reset")).on_hover_text("Back to what was detected").clicked();
    if resets {
        *form = OverridesForm { overrides: Overrides::default(), names: String::new() };
    }
    if (applies || resets) && form.overrides != *applied {
        app.send(WorkspaceCommand::Load(Side::Main, LoadRequest::Model(model.clone(), form.overrides.clone())));
    }
}

pub fn layout_ui(ui: &mut Ui, title: &str, chosen: &mut Option<OutputLayout>) {
    choice_ui(ui, title, chosen, None, |layout| layout.to_string());
}

fn flag_value(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Where what is `in_force` is not known, making no choice is offered as well.
fn choice_ui<T: ValueEnum + PartialEq + Copy>(
    ui: &mut Ui,
    title: &str,
    chosen: &mut Option<T>,
    in_force: Option<T>,
    name: fn(T) -> String,
) {
    let (mut shown, name) = (chosen.or(in_force), |value: Option<T>| value.map_or("as detected".to_owned(), name));
    let choices = in_force.is_none().then_some(None).into_iter().chain(T::value_variants().iter().copied().map(Some));
    widgets::property(ui, title, |ui| widgets::drop_down(ui, ComboBox::from_id_salt(title), &mut shown, choices, name));
    if shown != chosen.or(in_force) {
        *chosen = shown;
    }
}
