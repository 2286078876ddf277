//! The settings that are chosen from the labels unless the user takes them in hand.

use egui::{Button, ComboBox, Context, DragValue, Ui};

use super::change_settings;
use crate::detect::tiling::Tiles;
use crate::geometry::Size;
use crate::train::{Assignment, Backbone, Plan, Settings};
use crate::ui::AppContext;
use crate::ui::widgets::{self, PathPicker, Pick, property};
use crate::workspace::WorkspaceCommand;
use crate::workspace::training::Survey;

const INPUT_SIZES: [u32; 12] = [128, 192, 256, 320, 384, 416, 448, 512, 640, 768, 1024, 1280];
const TILE_SIDES: [u32; 8] = [256, 384, 512, 640, 768, 1024, 1536, 2048];
const STRIDES: [u32; 4] = [8, 16, 32, 64];

#[derive(Default)]
pub struct HandSettings {
    picker: PathPicker,
}

fn backbone_name(backbone: &Backbone) -> String {
    match backbone {
        Backbone::Auto => "Automatic".into(),
        Backbone::MobileNet => "MobileNetV3-small".into(),
        Backbone::LargeMobileNet => "MobileNetV3-large".into(),
        Backbone::ResNet => "ResNet-18".into(),
        Backbone::None => "None, from scratch".into(),
        Backbone::File(path) => path.file_name().unwrap_or_default().display().to_string(),
    }
}

impl HandSettings {
    pub fn update(&mut self, ctx: &Context, app: &AppContext) {
        if let Some(path) = self.picker.poll(ctx, app) {
            change_settings(app, |settings| settings.backbone = Backbone::File(path));
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, survey: &Survey) {
        let training = app.workspace.training();
        let (settings, plan) = (&training.settings, survey.fit().map(|fit| &fit.plan));
        ui.add_space(2.0);
        property(ui, "Backbone", |ui| self.backbone_ui(ui, app));
        property(ui, "Input size", |ui| input_ui(ui, app, plan));
        property(ui, "Tiles", |ui| tiles_ui(ui, app, plan));
        if let Some(plan) = plan {
            property(ui, "Grids", |ui| grids_ui(ui, app, plan));
        }
        let (mut assignment, mut mirror, mut seed) = (settings.assignment, settings.mirror, settings.seed);
        let rules = [(Assignment::Generous, "Generous"), (Assignment::Textbook, "Textbook")];
        property(ui, "Assignment", |ui| widgets::segmented(ui, &mut assignment, &rules));
        let rule = match assignment {
            Assignment::Generous => {
                "An object is learned by its own cell and the two nearest, with every anchor of about its size."
            }
            Assignment::Textbook => {
                "An object is learned only by the cell of its midpoint and the anchor most like it, which is slower."
            }
        };
        widgets::hint(ui, rule);
        property(ui, "Seed", |ui| ui.add(DragValue::new(&mut seed).speed(0.1)));
        ui.checkbox(&mut mirror, "Learn from mirror images too")
            .on_hover_text("Good for animals and vehicles, wrong for text and logos");
        if (assignment, mirror, seed) != (settings.assignment, settings.mirror, settings.seed) {
            change_settings(app, |settings| {
                (settings.assignment, settings.mirror, settings.seed) = (assignment, mirror, seed)
            });
        }
        let mut continues = training.continues;
        let checkbox = egui::Checkbox::new(&mut continues, "Go on from this dataset's model");
        if ui.add_enabled(training.model().is_some(), checkbox).on_hover_text("Instead of starting afresh").changed() {
            app.send(WorkspaceCommand::ContinueFromModel(continues));
        }
        ui.add_space(4.0);
        if ui.button("Back to the defaults").clicked() {
            change_settings(app, |settings| *settings = Settings { budget: settings.budget, ..Settings::default() });
        }
        if training.is_running() {
            widgets::hint(ui, "Changes apply from the next run.");
        }
    }

    fn backbone_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let chosen = &app.workspace.training().settings.backbone;
        let combo = ComboBox::from_id_salt("backbone").width(ui.available_width()).truncate();
        combo.selected_text(backbone_name(chosen)).show_ui(ui, |ui| {
            for (backbone, advice) in [
                (
                    Backbone::Auto,
                    "The large MobileNet if there is time to see each photo many times, or else the small",
                ),
                (Backbone::MobileNet, "Pretrained on ImageNet, and quick"),
                (Backbone::LargeMobileNet, "Pretrained on ImageNet; half as quick, and learns more from few photos"),
                (Backbone::ResNet, "Pretrained on ImageNet; several times slower, for long budgets"),
                (Backbone::None, "Needs no download, but far more images and time"),
            ] {
                if ui.selectable_label(*chosen == backbone, backbone_name(&backbone)).on_hover_text(advice).clicked() {
                    change_settings(app, |settings| settings.backbone = backbone);
                }
            }
            if ui.selectable_label(matches!(chosen, Backbone::File(_)), "From a file…").clicked() {
                self.picker.open(app, "Open timm's weights of a backbone", Pick::File(&["safetensors"]));
            }
        });
    }
}

fn input_ui(ui: &mut Ui, app: &AppContext, plan: Option<&Plan>) {
    let before = app.workspace.training().settings.input_size;
    let text = match (before, plan) {
        (Some(size), _) => format!("{size} px"),
        (None, Some(plan)) => format!("Automatic: {} px", plan.input_size),
        (None, None) => "Automatic".into(),
    };
    let mut chosen = before;
    ComboBox::from_id_salt("input size").width(ui.available_width()).selected_text(text).show_ui(ui, |ui| {
        ui.selectable_value(&mut chosen, None, "Automatic, with grids and anchors");
        for size in INPUT_SIZES {
            ui.selectable_value(&mut chosen, Some(size), format!("{size} px"));
        }
    });
    if chosen != before {
        change_settings(app, |settings| resize(settings, chosen));
    }
}

fn tiles_ui(ui: &mut Ui, app: &AppContext, plan: Option<&Plan>) {
    let before = app.workspace.training().settings.tiles;
    let name = |tiles: Tiles| match (tiles, plan.filter(|_| before == Tiles::Auto).map(|plan| plan.tiling)) {
        (Tiles::Auto, Some(Some(tiling))) => format!("Automatic: {} px", tiling.side),
        (Tiles::Auto, Some(None)) => "Automatic: none".to_owned(),
        (Tiles::Auto, None) => "Automatic".to_owned(),
        (Tiles::Off, _) => "None".to_owned(),
        (Tiles::Side(side), _) => format!("{side} px"),
    };
    let (mut chosen, choices) = (before, [Tiles::Auto, Tiles::Off].into_iter().chain(TILE_SIDES.map(Tiles::Side)));
    widgets::drop_down(ui, ComboBox::from_id_salt("tiles").width(ui.available_width()), &mut chosen, choices, name);
    if chosen != before {
        // Anchors that were set by hand are for objects of another size in the input.
        change_settings(app, |settings| (settings.tiles, settings.anchors) = (chosen, Vec::new()));
    }
}

/// Grids keep their strides and anchors their share of the input. With an automatic size they are automatic too.
fn resize(settings: &mut Settings, size: Option<u32>) {
    let Some((old, new)) = std::mem::replace(&mut settings.input_size, size).zip(size) else {
        (settings.grids, settings.anchors) = Default::default();
        return;
    };
    let strides = settings.grids.iter().map(|side| old / side);
    settings.grids = strides.filter(|stride| new.is_multiple_of(*stride)).map(|stride| new / stride).collect();
    let scaled = |side: f64| (side * f64::from(new) / f64::from(old)).max(1.0);
    for anchor in &mut settings.anchors {
        *anchor = Size::new(scaled(anchor.width), scaled(anchor.height));
    }
}

fn grids_ui(ui: &mut Ui, app: &AppContext, plan: &Plan) {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 5.0;
    let (input_size, in_use) = (plan.input_size, Vec::from_iter(plan.grids.iter().map(|grid| grid.columns as u32)));
    for stride in STRIDES.into_iter().filter(|stride| input_size.is_multiple_of(*stride)) {
        let side = input_size / stride;
        let is_on = in_use.contains(&side);
        let button = ui.add(Button::new(format!("{side}×{side}")).selected(is_on));
        let grids: Vec<u32> =
            in_use.iter().copied().filter(|other| *other != side).chain((!is_on).then_some(side)).collect();
        if button.on_hover_text(format!("Cells of {stride} px")).clicked() && !grids.is_empty() {
            change_settings(app, |settings| {
                if settings.anchors.len() < grids.len() {
                    settings.anchors.clear();
                }
                (settings.grids, settings.input_size) = (grids, Some(input_size));
            });
        }
    }
}
