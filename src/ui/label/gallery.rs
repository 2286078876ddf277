//! Every object of one class side by side, where a wrong label stands out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use egui::{Ui, Vec2};

use super::crop_grid::{CAPTION, Crop, CropGrid};
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::query::{self, CropOrder};
use crate::dataset::{ClassIndex, ImageIndex, Object};
use crate::geometry::Rect;
use crate::propose::least_alike_first;
use crate::support::Progress;
use crate::ui::{ActionId, AppContext, Command, Icon, widgets};
use crate::workspace::{Derived, Pool};

/// The largest of these at which all the crops fit is used, or else the first.
const TILE_SIDES: [f32; 3] = [104.0, 150.0, 210.0];

/// The dataset's revision, the listed images, the class and the order.
type Key = (u64, Arc<[ImageIndex]>, ClassIndex, Order);

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Plain(CropOrder),
    /// Those that look least like the rest first.
    Looks,
}

impl Default for Order {
    fn default() -> Self {
        Self::Plain(CropOrder::default())
    }
}

#[derive(Default)]
pub struct Gallery {
    order: Order,
    crops: Derived<Key, Vec<(ObjectAddress, Rect)>>,
    /// Whether a note on the sorting stands in place of the crops.
    is_waiting: bool,
    pub grid: CropGrid,
}

impl Gallery {
    /// Empty while the crops on show are those of an earlier state of the labels.
    pub fn selection(&self, app: &AppContext) -> BTreeSet<ObjectAddress> {
        let crops =
            self.crops.latest().filter(|_| self.crops.key().is_some_and(|key| key.0 == app.workspace.revision()));
        self.grid.selected.iter().filter_map(|&tile| Some(crops?.get(tile)?.0)).collect()
    }

    pub fn select_all(&mut self) {
        self.grid.selected =
            (0..self.crops.latest().filter(|_| !self.is_waiting).map_or(0, |crops| crops.len())).collect();
    }

    /// Stops sorting, which may take minutes, once nobody is looking.
    pub fn leave(&mut self) {
        self.crops.abandon();
    }

    pub fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if self.grid.has_selection() {
            ui.strong(format!("{} selected", widgets::count(self.grid.selected.len())));
            ui.add_space(4.0);
            app.on_click(widgets::primary_button(ui, "Relabel…"), ActionId::FindClass);
            app.on_click(ui.button("Delete"), ActionId::Delete);
            return;
        }
        let plain =
            [(CropOrder::AsListed, "As listed"), (CropOrder::Smallest, "Smallest"), (CropOrder::Oddest, "Oddest")];
        let looks = app.workspace.learning().is_on().then_some((Order::Looks, "Least alike"));
        let orders: Vec<_> = plain.into_iter().map(|(order, name)| (Order::Plain(order), name)).chain(looks).collect();
        widgets::from_right(ui, |ui| widgets::segmented(ui, &mut self.order, &orders));
    }

    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, class: Option<ClassIndex>) {
        let empty_ui = |ui: &mut Ui, title, advice| widgets::empty_state(ui, Icon::LayoutGrid, title, advice, |_| ());
        let Some(class) = class else {
            return empty_ui(ui, "No labels yet", "The boxes you draw will be shown here side by side.");
        };
        app.hint("Click to select · Shift+click for a range · a digit or / relabels · double-click opens the image");
        if self.crops.collect() {
            self.grid.deselect();
        }
        self.sort(app, class);
        let (done, total) = self.crops.progress().map_or((0, 0), Progress::counts);
        self.is_waiting = total > 0;
        if self.is_waiting {
            self.grid.deselect();
            ui.ctx().request_repaint_after(std::time::Duration::from_millis(300));
            let advice = format!(
                "{} of {}. Each is looked at only once.",
                widgets::count(done as usize),
                widgets::counted(total as usize, "image")
            );
            return widgets::waiting(ui, "Comparing how they look", &advice);
        }
        let Some((crops, &(_, _, class, order))) = self.crops.latest().cloned().zip(self.crops.key()) else { return };
        if crops.is_empty() {
            return empty_ui(ui, "Nothing of this class", "No listed image has one. Pick another class on the right.");
        }
        let room = ui.available_size() + ui.spacing().item_spacing;
        let holds_all = |side: &f32| {
            let tiles = (room / (Vec2::splat(*side) + CAPTION + ui.spacing().item_spacing)).floor();
            (tiles.x * tiles.y) as usize >= crops.len()
        };
        let side = TILE_SIDES.into_iter().rfind(holds_all).unwrap_or(TILE_SIDES[0]);
        let order = if let Order::Plain(order) = order { Some(order as u8) } else { None };
        ui.push_id((class, order), |ui| {
            widgets::tile_grid(ui, crops.len(), Vec2::splat(side) + CAPTION, |ui, tile, size| {
                let ((image, object), rect) = crops[tile];
                let geometry = app.dataset().images[image].objects.get(object).and_then(Object::geometry);
                if self
                    .grid
                    .tile_ui(ui, app, tile, Crop { image, rect, geometry, class, score: None }, size)
                    .double_clicked()
                {
                    app.send(Command::SelectObject(image, object));
                }
            });
        });
    }

    fn sort(&mut self, app: &AppContext, class: ClassIndex) {
        let encoder = app.workspace.pretrained().ready().cloned();
        if encoder.is_none() && self.order == Order::Looks {
            self.order = Order::default();
        }
        let key @ (.., order) = (app.workspace.revision(), app.listed.clone(), class, self.order);
        let is_sorted_alike = self.crops.key().is_some_and(|old| (old.2, old.3) == (class, order));
        let earlier = self.crops.latest().filter(|_| is_sorted_alike).cloned().unwrap_or_default();
        self.crops.abandon_unless(&key).start(app.jobs(), Pool::Own, key, || {
            let (dataset, images) = (app.dataset().clone(), app.listed.clone());
            move |progress: &_| {
                let mut crops = query::crops(
                    &dataset,
                    &images,
                    class,
                    if let Order::Plain(order) = order { order } else { CropOrder::AsListed },
                );
                let Some(encoder) = encoder.filter(|_| order == Order::Looks) else { return Ok(crops) };
                // Deleting or relabelling some leaves the rest in their order.
                let identity = |((image, _), rect): &(ObjectAddress, Rect)| (*image, rect.sides().map(f64::to_bits));
                let places: HashMap<_, _> = earlier.iter().map(identity).zip(0..).collect();
                if crops.iter().all(|crop| places.contains_key(&identity(crop))) {
                    crops.sort_by_key(|crop| places[&identity(crop)]);
                    return Ok(crops);
                }
                let boxes: Vec<_> =
                    crops.iter().map(|((image, _), rect)| (dataset.image_path(*image), *rect)).collect();
                Ok(least_alike_first(&encoder, &boxes, progress)?.into_iter().map(|position| crops[position]).collect())
            }
        });
    }
}
