//! Every object of one class side by side, where a wrong label stands out.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Align2, Color32, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo};

use super::painting::size_text;
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::query::{self, CropOrder};
use crate::dataset::{ClassIndex, ImageIndex};
use crate::geometry::{Rect, Size};
use crate::ui::{ActionId, AppContext, Command, Icon, canvas, theme, widgets};
use crate::workspace::{Derived, Pool};

/// The largest of these at which all the crops fit is used, or else the first.
const TILE_SIDES: [f32; 3] = [104.0, 150.0, 210.0];
/// A crop is this many times as large as its box, to show what is around it.
const CONTEXT: f64 = 1.25;

/// The dataset's revision, the listed images, the class and the order.
type Key = (u64, Arc<[ImageIndex]>, ClassIndex, CropOrder);
type Crop = (ObjectAddress, Rect);

#[derive(Default)]
pub struct Gallery {
    order: CropOrder,
    crops: Derived<Key, Vec<Crop>>,
    /// Positions in `crops`.
    selected: BTreeSet<usize>,
    /// Where a Shift+click's range starts.
    anchor: Option<usize>,
}

impl Gallery {
    /// Empty while the crops on show are those of an earlier state of the labels.
    pub fn selection(&self, app: &AppContext) -> BTreeSet<ObjectAddress> {
        let crops =
            self.crops.latest().filter(|_| self.crops.key().is_some_and(|key| key.0 == app.workspace.revision()));
        self.selected.iter().filter_map(|&tile| Some(crops?.get(tile)?.0)).collect()
    }

    pub fn has_selection(&self) -> bool {
        !self.selected.is_empty()
    }

    pub fn select_all(&mut self) {
        self.selected = (0..self.crops.latest().map_or(0, |crops| crops.len())).collect();
    }

    pub fn deselect(&mut self) {
        self.selected.clear();
        self.anchor = None;
    }

    pub fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if self.has_selection() {
            ui.strong(format!("{} selected", widgets::count(self.selected.len())));
            ui.add_space(4.0);
            app.on_click(widgets::primary_button(ui, "Relabel…"), ActionId::FindClass);
            app.on_click(ui.button("Delete"), ActionId::Delete);
            return;
        }
        let orders =
            [(CropOrder::AsListed, "As listed"), (CropOrder::Smallest, "Smallest"), (CropOrder::Oddest, "Oddest")];
        widgets::from_right(ui, |ui| widgets::segmented(ui, &mut self.order, &orders));
    }

    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, class: Option<ClassIndex>) {
        let empty_ui = |ui: &mut Ui, title, advice| widgets::empty_state(ui, Icon::LayoutGrid, title, advice, |_| ());
        let Some(class) = class else {
            return empty_ui(ui, "No labels yet", "The boxes you draw will be shown here side by side.");
        };
        app.hint("Click to select · Shift+click for a range · a digit or / relabels · double-click opens the image");
        if self.crops.collect() {
            self.deselect();
        }
        let order = self.order;
        let key = (app.workspace.revision(), app.listed.clone(), class, order);
        self.crops.start(app.jobs(), Pool::Interactive, key, || {
            let (dataset, images) = (app.dataset().clone(), app.listed.clone());
            move |_: &_| Ok(query::crops(&dataset, &images, class, order))
        });
        let Some((crops, class)) = self.crops.latest().cloned().zip(self.crops.key().map(|key| key.2)) else { return };
        if crops.is_empty() {
            return empty_ui(ui, "Nothing of this class", "No listed image has one. Pick another class on the right.");
        }
        let room = ui.available_size() + ui.spacing().item_spacing;
        let holds_all = |side: &f32| {
            let tiles = (room / (Vec2::splat(*side) + ui.spacing().item_spacing)).floor();
            (tiles.x * tiles.y) as usize >= crops.len()
        };
        let side = TILE_SIDES.into_iter().rfind(holds_all).unwrap_or(TILE_SIDES[0]);
        ui.push_id((class, order as u8), |ui| {
            widgets::tile_grid(ui, crops.len(), Vec2::splat(side), |ui, tile, size| {
                self.tile_ui(ui, app, class, tile, crops[tile], size)
            });
        });
    }

    fn tile_ui(&mut self, ui: &mut Ui, app: &AppContext, class: ClassIndex, tile: usize, crop: Crop, size: Vec2) {
        let (((image, object), rect), colors) = (crop, theme::colors(ui));
        let (place, response) = ui.allocate_exact_size(size, Sense::CLICK);
        let is_selected = self.selected.contains(&tile);
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, format!("Crop {}", tile + 1)));
        let side = rect.width().max(rect.height()).max(16.0) * CONTEXT;
        let region = Rect::from_center_size(rect.center(), Size::new(side * f64::from(size.x / size.y), side));
        let (painter, path) = (ui.painter(), app.dataset().image_path(image));
        if let Some(screen_from_image) = app.thumbnails.paint(ui, place, &path, Some(&region)) {
            let outline = canvas::to_egui(&screen_from_image.rect(&rect)).intersect(place);
            let color = theme::class_color(&app.dataset().classes, class);
            for stroke in [(3.0, theme::HALO.gamma_multiply(0.5)), (1.0, color)] {
                painter.rect_stroke(outline, 0, stroke, StrokeKind::Middle);
            }
        }
        if is_selected {
            painter.rect(place, 2, colors.accent_fill.gamma_multiply(0.25), (3.0, colors.accent), StrokeKind::Inside);
            let badge = place.left_top() + Vec2::splat(14.0);
            painter.circle_filled(badge, 9.0, colors.accent_fill);
            painter.text(badge, Align2::CENTER_CENTER, Icon::Check.unicode(), theme::bold(12.0), Color32::WHITE);
        } else if response.hovered() {
            painter.rect_stroke(place, 2, (1.5, colors.text), StrokeKind::Inside);
        }
        if response.clicked() && ui.input(|input| input.modifiers.shift) {
            let anchor = *self.anchor.get_or_insert(tile);
            self.selected.extend(anchor.min(tile)..=anchor.max(tile));
        } else if response.clicked() {
            self.selected = &self.selected ^ &[tile].into();
            self.anchor = Some(tile);
        }
        if response.double_clicked() {
            app.send(Command::SelectObject(image, object));
        }
        response.on_hover_text(format!("{}\n{}", app.dataset().images[image].path.display(), size_text(&rect)));
    }
}
