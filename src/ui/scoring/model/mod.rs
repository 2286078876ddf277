//! Choosing a model or a predictions file, and seeing what was assumed about it.

mod classes;
mod overrides;

use std::path::PathBuf;

use egui::{ComboBox, Context, Key, RichText, ScrollArea, TextEdit, Ui};

use super::Scoring;
use crate::detect::model::{ModelSource, OutputLayout, Overrides};
use crate::formats::BoxLayout;
use crate::platform::IS_BROWSER;
use crate::ui::widgets::{self, PathPicker, Pick};
use crate::ui::{Action, ActionId, AppContext, Command, Icon, Menu, Tab, theme};
use crate::workspace::analysis::{LoadRequest, Predictor, Side};
use crate::workspace::{Level, WorkspaceCommand};
use overrides::OverridesForm;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialog {
    Open(Side),
    Settings,
}

#[derive(Default)]
pub struct ModelPanel {
    dialog: Option<Dialog>,
    /// Whether the dialog has yet to be drawn.
    is_new: bool,
    /// What the user has asked for, until it has loaded.
    awaited: Option<LoadRequest>,
    side: Side,
    picks_predictions: bool,
    picker: PathPicker,
    typed: String,
    box_layout: BoxLayout,
    /// For a model that cannot be opened until its layout is named.
    output_layout: Option<OutputLayout>,
    form: Option<OverridesForm>,
    class_filter: String,
    to_copy: Option<String>,
}

impl ModelPanel {
    pub fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        if IS_BROWSER {
            return Vec::new();
        }
        let analysis = app.analysis();
        let (predictor, has_second) = (analysis.main.predictor(), analysis.compared.predictor().is_some());
        let open = |dialog| {
            move |panel: &mut Self, _: &AppContext| {
                (panel.dialog, panel.form, panel.output_layout, panel.is_new) = (Some(dialog), None, None, true)
            }
        };
        let copy = |panel: &mut Self, app: &AppContext| {
            let files = app.workspace.files();
            panel.to_copy =
                files.and_then(|files| app.analysis().command_line(app.dataset(), &files.path, &files.options));
        };
        let starter = |_: &mut Self, app: &AppContext| {
            app.send(WorkspaceCommand::Load(Side::Main, LoadRequest::Model(ModelSource::Starter, Overrides::default())))
        };
        let unload = |_: &mut Self, app: &AppContext| app.send(WorkspaceCommand::Unload(Side::Main));
        let with_model = [
            Action::of(ActionId::ModelSettings, open(Dialog::Settings)).icon(Icon::Settings2),
            Action::of(ActionId::Compare, open(Dialog::Open(Side::Compared))).icon(Icon::GitCompareArrows),
            Action::new("Unload the model", unload),
        ];
        let mut rows = vec![
            Action::of(ActionId::OpenModel, open(Dialog::Open(Side::Main)))
                .icon(Icon::Box)
                .ctrl(Key::M)
                .menu(Menu::Model),
            Action::of(ActionId::StarterModel, starter).icon(Icon::Download),
        ];
        rows.extend(with_model.map(|row| row.enabled(predictor.is_some()).menu_if(predictor.is_some(), Menu::Model)));
        let can_copy = predictor.is_some_and(|predictor| predictor.request.is_some());
        rows.extend([
            Action::new("Stop comparing", |_, app| app.send(WorkspaceCommand::Unload(Side::Compared)))
                .enabled(has_second)
                .menu_if(has_second, Menu::Model),
            Action::of(ActionId::CopyCommand, copy)
                .icon(Icon::Terminal)
                .enabled(can_copy)
                .menu_if(can_copy, Menu::Model),
        ]);
        rows
    }

    pub fn update(&mut self, ctx: &Context, app: &AppContext) {
        if IS_BROWSER {
            return;
        }
        if let Some(command) = self.to_copy.take() {
            app.messages().info(format!("Copied: {command}"));
            ctx.copy_text(command);
        }
        if let Some(path) = self.picker.poll(ctx, app) {
            self.open(app, self.request(path));
        }
        if let Some(predictor) = app.analysis().main.predictor()
            && self.awaited.take_if(|awaited| predictor.request.as_ref() == Some(awaited)).is_some()
            && ![Tab::Inspect, Tab::Evaluate].contains(&app.tab)
        {
            app.messages()
                .info(format!("Loaded {}. Inspect shows its boxes, and Evaluate its scores.", predictor.name));
        }
        let is_open = match (self.dialog, app.analysis().main.predictor()) {
            (Some(Dialog::Open(side)), _) => {
                let title = if side == Side::Compared { "Compare with" } else { "Open a model or predictions" };
                widgets::dialog(ctx, title, 460.0, |ui| self.open_ui(ui, app, side))
            }
            (Some(Dialog::Settings), Some(predictor)) => {
                widgets::dialog(ctx, &predictor.name, 760.0, |ui| self.settings_ui(ui, app, predictor))
            }
            _ => false,
        };
        self.dialog = self.dialog.filter(|_| is_open);
    }

    fn open(&mut self, app: &AppContext, request: LoadRequest) {
        self.awaited = (self.side == Side::Main).then(|| request.clone());
        app.send(WorkspaceCommand::Load(self.side, request));
    }

    fn request(&self, path: PathBuf) -> LoadRequest {
        if self.picks_predictions {
            LoadRequest::Predictions(path, self.box_layout)
        } else {
            self.model_request(ModelSource::File(path))
        }
    }

    fn model_request(&self, model: ModelSource) -> LoadRequest {
        LoadRequest::Model(model, Overrides { layout: self.output_layout, ..Overrides::default() })
    }

    fn open_ui(&mut self, ui: &mut Ui, app: &AppContext, side: Side) {
        self.side = side;
        widgets::section(ui, "Your own model", |ui| self.own_model_ui(ui, app));
        widgets::section(ui, "Predictions made elsewhere", |ui| {
            widgets::hint(ui, "Raw or already suppressed: COCO results, or a text file for each image.");
            ui.horizontal(|ui| {
                self.browse_ui(ui, app, "COCO results…", Pick::File(&["json"]), true);
                self.browse_ui(ui, app, "Folder of text files…", Pick::Folder, true);
            });
            widgets::property(ui, "Text rows", |ui| {
                let layouts = <BoxLayout as clap::ValueEnum>::value_variants().iter().copied();
                widgets::drop_down(
                    ui,
                    ComboBox::from_id_salt("box layout"),
                    &mut self.box_layout,
                    layouts,
                    BoxLayout::title,
                )
            });
        });
        widgets::section(ui, "A model for everyday photos", |ui| {
            widgets::hint(
                ui,
                "Yolo-Fastest 1.1 knows people, animals, vehicles and household things. It is downloaded once, 1.4 MB.",
            );
            if ui.button(ActionId::StarterModel.label()).clicked() {
                self.open(app, LoadRequest::Model(ModelSource::Starter, Overrides::default()));
                ui.close();
            }
        });
    }

    fn own_model_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        widgets::hint(ui, "ONNX (YOLOv5, v8, 11, end-to-end, YOLOX), Darknet, or one trained here.");
        ui.horizontal(|ui| {
            self.browse_ui(ui, app, "Model file…", Pick::File(&ModelSource::EXTENSIONS), false);
            let field = TextEdit::singleline(&mut self.typed).hint_text("or a path, or hf:owner/repo/file");
            let field = ui.add(field.desired_width(270.0));
            if std::mem::take(&mut self.is_new) {
                field.request_focus();
            }
            let entered =
                field.accessible_name("Model path").lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let can_load = !self.typed.trim().is_empty();
            if (ui.add_enabled(can_load, egui::Button::new("Load")).clicked() || entered && can_load)
                && let Some(model) = app.messages().or_report(self.typed.trim().parse())
            {
                self.open(app, self.model_request(model));
                ui.close();
            }
        });
        overrides::layout_ui(ui, "ONNX layout", &mut self.output_layout);
    }

    fn browse_ui(&mut self, ui: &mut Ui, app: &AppContext, text: &str, pick: Pick, is_predictions: bool) {
        if ui.button(text).clicked() {
            self.picks_predictions = is_predictions;
            self.picker.open(app, if is_predictions { "Open predictions" } else { "Open a model" }, pick);
            ui.close();
        }
    }

    fn settings_ui(&mut self, ui: &mut Ui, app: &AppContext, predictor: &Predictor) {
        ui.columns_const(|[left, right]| {
            ScrollArea::vertical().id_salt("model").max_height(452.0).show(left, |ui| {
                ui.set_max_width(ui.available_width() - 14.0);
                match predictor.detector() {
                    Some(detector) => overrides::ui(ui, predictor, detector.info(), &mut self.form),
                    None => drop(widgets::hint(ui, "Predictions from a file are taken as final. If they are raw, drag the NMS slider.")),
                }
                if let Some(allowance) = predictor.allowance() {
                    let text = format!("To fit in memory, the plots use each image's best {allowance} candidates and all that the default NMS keeps.");
                    widgets::notice(ui, Level::Info, text);
                }
            });
            classes::ui(right, app, predictor, &mut self.class_filter);
        });
        widgets::button_row(ui, |ui| {
            if ui.button("Close").clicked() {
                ui.close();
            }
            overrides::buttons_ui(ui, app, predictor, &mut self.form);
        });
    }
}

/// The model's name, and whatever stands between it and complete scores.
pub fn header_ui(ui: &mut Ui, scoring: &Scoring) {
    let Some(predictor) = scoring.analysis.main.predictor() else { return };
    let icon = if predictor.detector().is_some() { Icon::Box } else { Icon::FileText };
    widgets::title_row(ui, widgets::icon_text(icon, &predictor.name), |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let buttons = [(Icon::Settings2, ActionId::ModelSettings), (Icon::FolderOpen, ActionId::OpenModel)];
        let copy = predictor.request.as_ref().map(|_| (Icon::Terminal, ActionId::CopyCommand));
        for (icon, action) in buttons.into_iter().chain(copy).filter(|(_, action)| action.is_possible()) {
            scoring.app.on_click(widgets::icon_button(ui, icon, action.label()), action);
        }
    });
    if let Some(note) = predictor.unpaired_note() {
        let unpaired = predictor.pairing().only_in_dataset().len();
        let verb = if unpaired == 1 { "has" } else { "have" };
        let text = format!("{unpaired} of the dataset's classes {verb} no partner: pair…");
        let text = RichText::new(widgets::icon_text(Icon::TriangleAlert, text)).size(12.0);
        scoring
            .app
            .on_click(ui.link(text.color(theme::colors(ui).warning)).on_hover_text(note), ActionId::ModelSettings);
    }
    if scoring.results().is_some() {
        resume_ui(ui, scoring);
    }
}

/// Offers to go on where the model has not seen every labelled image.
pub fn resume_ui(ui: &mut Ui, scoring: &Scoring) {
    let waiting = scoring.analysis.main.results().map_or(0, |results| results.coverage.waiting);
    let is_stopped = scoring.analysis.main.predictor().is_some_and(Predictor::is_stopped);
    if waiting > 0 && is_stopped {
        let link = ui.link(format!("Run it on the other {}", widgets::counted(waiting, "image")));
        scoring.app.on_click(link, WorkspaceCommand::Resume);
    }
}

pub fn empty_ui(ui: &mut Ui, scoring: &Scoring) {
    if scoring.analysis.main.is_loading() || !ActionId::OpenModel.is_possible() {
        return widgets::waiting(ui, "Loading", "The predictions will appear in a moment.");
    }
    let advice = "Open one to see its predictions, why each lived or died, and its scores. The starter model knows everyday things.";
    widgets::empty_state(ui, Icon::Box, "No model yet", advice, |ui| {
        scoring.app.on_click(widgets::primary_button(ui, ActionId::StarterModel.label()), ActionId::StarterModel);
        scoring.app.on_click(ui.button(ActionId::OpenModel.label()), ActionId::OpenModel);
        scoring.app.on_click(ui.button("Train one on these labels"), Command::OpenTab(Tab::Train));
    });
}
