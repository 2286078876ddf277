//! The ways in for a newcomer, offered above the sample's images.

use egui::{Context, Frame, Margin, RichText, Ui, vec2};
use serde_json::Value;

use super::widgets::{self, PathPicker, Pick};
use super::{Action, ActionId, AppContext, Command, Icon, Menu, Part, Tab, theme};
use crate::platform::IS_BROWSER;

struct Way {
    /// Where it leads.
    tab: Tab,
    title: &'static str,
    detail: &'static str,
    first_step: fn() -> Command,
    /// Offered under it once it has been taken.
    next_steps: &'static [(&'static str, ActionId)],
}

const WAYS: [Way; 3] = [
    Way {
        tab: Tab::Label,
        title: "Label my photos",
        detail: "Open a folder, draw a box",
        first_step: || ActionId::OpenFolder.into(),
        next_steps: &[],
    },
    Way {
        tab: Tab::Inspect,
        title: "Inspect a model",
        detail: "See why it gets a box wrong",
        first_step: || ActionId::NextMistake.into(),
        next_steps: &[
            ("Its next mistake", ActionId::NextMistake),
            ("Try another model…", ActionId::OpenModel),
            ("Use my own photos…", ActionId::InspectFolder),
            ("Try my own photo…", ActionId::TryPhoto),
        ],
    },
    Way {
        tab: Tab::Learn,
        title: "Learn how it works",
        detail: "Ten hands-on lessons",
        first_step: || Command::OpenTab(Tab::Learn),
        next_steps: &[],
    },
];

#[derive(Default)]
pub struct Start {
    /// Closed by hand, or by opening a dataset of one's own.
    is_closed: bool,
    taken: Option<Tab>,
    picker: PathPicker,
}

impl Start {
    /// Offers the ways whose tabs, and the steps whose actions, this build has.
    pub(super) fn ui<P>(&mut self, ui: &mut Ui, app: &AppContext, actions: &[Action<P>]) {
        if self.is_closed || app.tab != Tab::Inspect || !app.workspace.shows_samples() {
            return;
        }
        let colors = theme::colors(ui);
        let frame = Frame::new().fill(colors.raised).stroke((1.0, colors.border)).corner_radius(theme::RADIUS + 2);
        frame.inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.horizontal(|ui| {
                ui.add_space(6.0);
                ui.label(RichText::new("Start here").font(theme::bold(12.5)).color(colors.text_strong));
                let close = |ui: &mut Ui| widgets::icon_button(ui, Icon::X, "Close. The Help menu brings it back");
                self.is_closed |= widgets::from_right(ui, close).clicked();
            });
            for way in WAYS.iter().filter(|way| Tab::OFFERED.contains(&way.tab)) {
                if way_ui(ui, way).clicked() {
                    self.taken = Some(way.tab);
                    app.send((way.first_step)());
                }
                if self.taken == Some(way.tab) {
                    next_steps_ui(ui, app, way, actions);
                }
            }
        });
        ui.add_space(2.0);
    }
}

fn way_ui(ui: &mut Ui, way: &Way) -> egui::Response {
    let colors = theme::colors(ui);
    let row = widgets::list_row(ui, way.title, 42.0, false, |ui| {
        ui.spacing_mut().item_spacing = vec2(7.0, 0.0);
        let (badge, _) = ui.allocate_exact_size(vec2(26.0, 26.0), egui::Sense::hover());
        ui.painter().rect_filled(badge, theme::RADIUS + 2, colors.accent_fill);
        widgets::paint_icon(ui, badge, way.tab.icon(), egui::Color32::WHITE);
        ui.vertical(|ui| {
            ui.add_space(5.0);
            ui.label(RichText::new(way.title).font(theme::bold(theme::BODY_SIZE)).color(colors.text_strong));
            ui.label(RichText::new(way.detail).size(theme::SMALL_SIZE).weak());
        });
    });
    row.on_hover_cursor(egui::CursorIcon::PointingHand)
}

fn next_steps_ui<P>(ui: &mut Ui, app: &AppContext, way: &Way, actions: &[Action<P>]) {
    for &(text, id) in way.next_steps.iter().filter(|(_, id)| actions.iter().any(|action| action.id == Some(*id))) {
        let indented = Frame::new().inner_margin(Margin { left: 39, bottom: 3, ..Margin::ZERO });
        app.on_click(indented.show(ui, |ui| ui.link(RichText::new(text).size(12.0))).inner, id);
    }
}

impl Part for Start {
    fn actions(&self, _app: &AppContext) -> Vec<Action<Self>> {
        let offer = |start: &mut Self, app: &AppContext| {
            start.is_closed = false;
            app.send(if IS_BROWSER { Command::OpenTab(Tab::Inspect) } else { ActionId::OpenSamples.into() });
        };
        let pick = |start: &mut Self, app: &AppContext| start.picker.open(app, "Open a folder", Pick::Folder);
        vec![
            Action::new("Start here", offer).icon(Icon::Signpost).menu(Menu::Help),
            Action::of(ActionId::InspectFolder, pick),
        ]
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        if let Some(folder) = self.picker.poll(ctx, app) {
            app.send(Command::Open(folder));
            app.send(Command::OpenTab(Tab::Inspect));
        }
        self.is_closed |=
            app.workspace.files().is_some() && !app.workspace.is_opening() && !app.workspace.shows_samples();
    }

    fn settings(&self) -> Value {
        serde_json::json!({ "is_closed": self.is_closed })
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.is_closed = settings["is_closed"] == true;
    }
}
