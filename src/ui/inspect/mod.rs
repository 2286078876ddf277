//! The Inspect tab: one image with its grid, anchors, labels and predictions, and why each box lived or died.

mod boxes;
mod cells;
mod image_grids;
mod image_tiles;
mod inspection;
mod mistakes;
mod overlays;
mod picking;
mod remedy;
mod stack;
mod suppression;

use egui::{Context, Key, Panel, Ui};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::canvas::{Canvas, PrimaryDrag};
use super::plots::picture::{self, Photographer};
use super::scoring::model::{self, ModelPanel};
use super::scoring::{scores, thresholds, tuning};
use super::{Action, ActionId, AppContext, Icon, Menu, Part, Tab, TabUi, widgets};
use crate::dataset::{ImageIndex, Origin};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::Subject;
use image_grids::{GridChoice, ImageGrids};
use inspection::{Inspection, LastTrace};
use mistakes::MistakeSearch;
use suppression::SuppressionView;

/// The search for a shared cell takes time that grows with the square of this.
const MOST_OWNERS: usize = 50;

#[derive(Default)]
pub struct InspectTab {
    layers: Layers,
    view: View,
    model: ModelPanel,
    grid_choice: GridChoice,
    suppression: SuppressionView,
    search: MistakeSearch,
    traces: [LastTrace; 3],
    photographer: Photographer,
    /// The cell under the pointer, and the one that was last clicked.
    hovered_cell: Option<Origin>,
    clicked_cell: Option<Origin>,
    /// The image and subject of the last frame.
    shown: Option<(ImageIndex, Option<Subject>)>,
    canvas_rect: Option<egui::Rect>,
}

/// Which overlays are on.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
struct Layers {
    labels: bool,
    predictions: bool,
    compared: bool,
    grid: bool,
    anchors: bool,
    landmarks: bool,
    objectness: bool,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            labels: true,
            predictions: true,
            compared: true,
            grid: true,
            anchors: true,
            landmarks: false,
            objectness: false,
        }
    }
}

type Switch = fn(&mut Layers) -> &mut bool;

const SWITCHES: [(&str, Icon, Key, Switch); 6] = [
    ("Labels", Icon::Square, Key::L, |layers| &mut layers.labels),
    ("Predictions", Icon::SquareDashed, Key::P, |layers| &mut layers.predictions),
    ("Compared", Icon::GitCompareArrows, Key::C, |layers| &mut layers.compared),
    ("Grid", Icon::Grid3x3, Key::G, |layers| &mut layers.grid),
    ("Anchors", Icon::Anchor, Key::B, |layers| &mut layers.anchors),
    ("Landmarks", Icon::Waypoints, Key::K, |layers| &mut layers.landmarks),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum View {
    #[default]
    Scores,
    Boxes,
    Suppression,
    Tuning,
}

impl InspectTab {
    /// A new image starts afresh, and a newly chosen box brings up its explanation and its grid.
    fn follow_subject(&mut self, inspection: &Inspection, grids: Option<&ImageGrids>) {
        let shown = inspection.app.workspace.current().map(|image| (image, inspection.subject()));
        let before = std::mem::replace(&mut self.shown, shown);
        if before == shown {
            return;
        }
        self.suppression.stop();
        if before.map(|(image, _)| image) != shown.map(|(image, _)| image) {
            self.clicked_cell = None;
        }
        if inspection.subject().is_some() && self.view != View::Suppression {
            self.view = View::Boxes;
        }
        if let Some(cell) = grids.and_then(|grids| subject_cell(inspection, grids)) {
            self.grid_choice.head = Some(cell.grid.into());
        }
    }

    fn side_ui(&mut self, ui: &mut Ui, inspection: &Inspection, grids: Option<&ImageGrids>) {
        if inspection.analysis.main.predictor().is_none() {
            if inspection.subject().is_some() {
                boxes::ui(ui, inspection, grids);
            }
            return model::empty_ui(ui, inspection);
        }
        model::header_ui(ui, inspection);
        thresholds::ui(ui, inspection);
        let views = [
            (View::Scores, "Scores"),
            (View::Boxes, "Boxes"),
            (View::Suppression, "NMS"),
            (View::Tuning, "Best thresholds"),
        ];
        if widgets::segmented(ui, &mut self.view, &views) && self.view != View::Boxes {
            inspection.select(None);
        }
        match self.view {
            View::Scores => scores::ui(ui, inspection),
            View::Boxes => boxes::ui(ui, inspection, grids),
            View::Suppression => self.suppression.ui(ui, inspection),
            View::Tuning => tuning::ui(ui, inspection),
        }
    }

    fn toolbar_ui(&mut self, ui: &mut Ui, inspection: &Inspection, canvas: &mut Canvas) {
        let model_classes = inspection.analysis.main.predictor().into_iter().flat_map(|predictor| &predictor.classes);
        let has_landmarks =
            inspection.app.dataset().classes.iter().chain(model_classes).any(|class| !class.landmarks.names.is_empty());
        ui.spacing_mut().item_spacing.x = 3.0;
        let has_second = inspection.analysis.compared.predictor().is_some();
        let is_narrow = ui.available_width() < if has_second && has_landmarks { 740.0 } else { 640.0 };
        let is_offered = |name: &str| (has_landmarks || name != "Landmarks") && (has_second || name != "Compared");
        for (name, icon, _, switch) in SWITCHES.into_iter().filter(|(name, ..)| is_offered(name)) {
            let on = switch(&mut self.layers);
            if is_narrow {
                *on ^= widgets::icon_toggle(ui, icon, name, *on).clicked();
            } else {
                widgets::chip(ui, on, icon, name);
            }
        }
        canvas.controls_ui(ui);
    }

    /// The cell that the strip describes.
    fn cell_in_view(&self, inspection: &Inspection, grids: &ImageGrids) -> Origin {
        // A cell that several objects share shows best what anchors are for.
        let sharers = |cell: &Origin| grids.slots_of(*cell).filter(|slot| grids.owners.contains(&Some(*slot))).count();
        let shared =
            grids.owners.iter().take(MOST_OWNERS).copied().filter(|owner| owner.iter().any(|cell| sharers(cell) > 1));
        let owners = shared.chain(grids.owners.iter().copied());
        let choices = [self.hovered_cell, subject_cell(inspection, grids), self.clicked_cell].into_iter().chain(owners);
        let in_grid = |cell: &Origin| {
            let grid = &grids.grids[grids.head];
            usize::from(cell.grid) == grids.head
                && usize::from(cell.column) < grid.columns
                && usize::from(cell.row) < grid.rows
        };
        choices.flatten().find(in_grid).unwrap_or_else(|| grids.cell_at(grids.extent().center()))
    }

    fn strip_ui(&mut self, ui: &mut Ui, inspection: &Inspection, grids: Option<&ImageGrids>) {
        let cell = grids.map(|grids| (grids, self.cell_in_view(inspection, grids)));
        cells::header_ui(ui, inspection, &mut self.grid_choice, cell, &mut self.layers.objectness);
        if let Some(((grids, cell), entry)) = cell.zip(inspection.app.workspace.current_entry()) {
            let slots = self.grid_choice.slots(inspection);
            cells::table_ui(ui, inspection, grids, cell, &entry.objects, slots.as_ref().map(|slots| slots.as_slice()));
        }
    }
}

/// The cell and anchor that own the selected label, or that the selected candidate came from.
fn subject_cell(inspection: &Inspection, grids: &ImageGrids) -> Option<Origin> {
    match inspection.subject()? {
        Subject::Label(label) => grids.owners[label],
        subject => {
            let traced = inspection.traced()?;
            traced.candidate(traced.find(subject)?).origin.filter(|cell| grids.holds(cell))
        }
    }
}

impl Part for InspectTab {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let mut layers = self.layers;
        let objectness: (_, _, _, Switch) = ("Objectness", Icon::Flame, Key::H, |layers| &mut layers.objectness);
        let switches = SWITCHES.into_iter().chain([objectness]).map(|(name, _, key, switch)| {
            let action = Action::new(format!("Show {}", name.to_lowercase()), move |tab: &mut Self, _| {
                *switch(&mut tab.layers) ^= true
            });
            action.key(key).checked(*switch(&mut layers)).submenu(Menu::View, "Overlays").only_in(Tab::Inspect)
        });
        let deselect = Action::new("Stop explaining the box", |_, app| app.send(WorkspaceCommand::Explain(None)));
        let photograph = Action::new("Save the canvas as a picture…", |tab: &mut Self, _| {
            tab.photographer.save_soon(tab.canvas_rect, "canvas")
        });
        let deselect = deselect.key(Key::Escape).enabled(app.analysis().attention.subject.is_some());
        let photograph = photograph.icon(Icon::ImageDown).menu(Menu::File).enabled(self.canvas_rect.is_some());
        let mistake = Action::of(ActionId::NextMistake, |tab: &mut Self, _| tab.search = MistakeSearch::Next);
        let has_model = app.analysis().main.predictor().is_some() || app.analysis().main.is_loading();
        let mistake = mistake.icon(Icon::ScanSearch).key(Key::M).menu(Menu::Go).enabled(has_model);
        let own = [deselect, photograph, mistake].map(|action| action.only_in(Tab::Inspect));
        let model = self.model.actions(app).into_iter().map(|action| action.lift(|tab: &mut Self| &mut tab.model));
        model.chain(switches).chain(own).collect()
    }

    fn update(&mut self, ctx: &Context, app: &AppContext) {
        self.photographer.update(ctx, app);
        self.model.update(ctx, app);
    }

    fn settings(&self) -> Value {
        serde_json::json!({ "layers": self.layers })
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.layers = Layers::deserialize(&settings["layers"]).unwrap_or_default();
    }
}

impl TabUi for InspectTab {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        let inspection = &Inspection::new(app, &mut self.traces);
        let entry = app.workspace.current_entry();
        let size = entry.and_then(|entry| entry.size.or(canvas.image_size()));
        let grids = entry.zip(size).and_then(|(entry, size)| self.grid_choice.over(inspection, size, &entry.objects));
        self.search.advance(inspection);
        self.follow_subject(inspection, grids.as_ref());
        widgets::side_panel("inspect", 360.0).min_size(340.0).show(ui, |ui| {
            self.side_ui(ui, inspection, grids.as_ref());
            ui.take_available_space();
        });
        widgets::toolbar(ui, "overlays", |ui| self.toolbar_ui(ui, inspection, canvas));
        if entry.is_some() && (self.layers.grid || self.layers.anchors || self.layers.objectness) {
            let frame = widgets::panel_frame().inner_margin(egui::Margin::symmetric(10, 6));
            let strip = Panel::bottom("cell").frame(frame).exact_size(cells::height(&self.grid_choice, inspection));
            strip.resizable(false).show(ui, |ui| self.strip_ui(ui, inspection, grids.as_ref()));
        }
        let hovered_before = self.hovered_cell.take();
        self.canvas_rect = canvas.show(ui, app, PrimaryDrag::Pans, |view, image| {
            self.paint(view, inspection, image);
            let rect = view.painter.clip_rect().intersect(view.rect_to_screen(&view.size.into()).expand(14.0));
            picture::offer_rect(&view.response, rect.shrink(6.0), "canvas");
            rect
        });
        if self.hovered_cell != hovered_before || size != entry.and_then(|entry| entry.size.or(canvas.image_size())) {
            ui.request_repaint();
        }
    }
}
