//! How far labelling has come, and what the labels look like as a whole.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Align, Layout, RichText, ScrollArea, Sense, Ui, Vec2, vec2};

use crate::dataset::query::{BINS, Distribution};
use crate::dataset::{ClassIndex, ImageIndex};
use crate::ui::widgets::{self, count};
use crate::ui::{ActionId, AppContext, theme};
use crate::workspace::{Derived, Pool};

/// The dataset's revision, the listed images and the class.
type Key = (u64, Arc<[ImageIndex]>, Option<ClassIndex>);

#[derive(Default)]
pub struct Statistics {
    of_one_class: bool,
    distribution: Derived<Key, Distribution>,
}

impl Statistics {
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, armed: Option<ClassIndex>) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            widgets::card(ui, |ui| progress_ui(ui, app));
            ui.columns_const(|[left, right]| {
                widgets::card(left, |ui| splits_ui(ui, app));
                widgets::card(left, |ui| classes_ui(ui, app));
                widgets::card(right, |ui| self.boxes_ui(ui, app, armed));
            });
        });
    }

    fn boxes_ui(&mut self, ui: &mut Ui, app: &AppContext, armed: Option<ClassIndex>) {
        let class = armed.filter(|_| self.of_one_class);
        let key = (app.workspace.revision(), app.listed.clone(), class);
        self.distribution.follow(app.jobs(), Pool::Study, key, || {
            let (dataset, images) = (app.dataset().clone(), app.listed.clone());
            move |_: &_| Ok(Distribution::of(&dataset, &images, class))
        });
        let distribution = self.distribution.latest().cloned().unwrap_or_default();
        let controls = |ui: &mut Ui| {
            widgets::segmented(ui, &mut self.of_one_class, &[(false, "All"), (true, "Picked class")]);
        };
        widgets::section_with(ui, "Boxes", controls, |ui| {
            let most = distribution.small_medium_large.into_iter().max().unwrap_or(0);
            for (name, boxes) in
                ["Under 32 px", "32 to 96 px", "Over 96 px"].into_iter().zip(distribution.small_medium_large)
            {
                bar_ui(ui, name, boxes, most, theme::colors(ui).accent);
            }
            ui.add_space(6.0);
            ui.columns_const(|[left, right]| {
                heatmap_ui(left, &distribution.positions, "Midpoints", "Where in the image they lie");
                heatmap_ui(right, &distribution.shapes, "Shapes", "Width → and height ↓, up to the whole image");
            });
        });
    }
}

fn progress_ui(ui: &mut Ui, app: &AppContext) {
    let (summary, images) = (app.workspace.summary(), app.workspace.summary().images);
    let figures = [
        ("images", images),
        ("labelled", summary.labelled),
        ("of them empty", summary.empty),
        ("reviewed", summary.reviewed),
        ("objects", summary.objects),
        ("classes", app.dataset().live_classes().len()),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (name, figure)) in columns.iter_mut().zip(figures) {
            widgets::stat(ui, name, count(figure));
        }
    });
    widgets::meter(ui, ui.available_width(), summary.labelled as f32 / images.max(1) as f32, theme::colors(ui).good);
}

fn splits_ui(ui: &mut Ui, app: &AppContext) {
    let (splits, images) = (&app.workspace.summary().images_by_split, app.workspace.summary().images);
    let controls = |ui: &mut Ui| app.on_click(ui.button(ActionId::AssignSplits.label()), ActionId::AssignSplits);
    widgets::section_with(ui, "Splits", controls, |ui| {
        for (split, &members) in splits {
            bar_ui(ui, split, members, images, theme::colors(ui).accent);
        }
        let unassigned = images - splits.values().sum::<usize>();
        if unassigned > 0 {
            bar_ui(ui, "No split", unassigned, images, theme::colors(ui).text_weak);
        }
    });
}

fn classes_ui(ui: &mut Ui, app: &AppContext) {
    let (classes, summary) = (&app.dataset().classes, app.workspace.summary());
    let mut order = app.dataset().live_classes();
    order.sort_by_key(|&class| Reverse(summary.objects_of(class)));
    widgets::section(ui, "Objects by class", |ui| {
        if order.is_empty() {
            widgets::hint(ui, "There are no classes yet.");
        }
        for &class in &order {
            let (name, color) = (&classes[class].name, theme::class_color(classes, class));
            bar_ui(ui, name, summary.objects_of(class), summary.objects_of(order[0]), color);
        }
    });
}

fn bar_ui(ui: &mut Ui, name: &str, value: usize, most: usize, color: egui::Color32) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
    if ui.is_rect_visible(row) {
        let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(row).layout(Layout::left_to_right(Align::Center)));
        ui.spacing_mut().interact_size.y = row.height();
        widgets::property(&mut ui, name, |ui| {
            widgets::meter(ui, (ui.available_width() - 56.0).max(10.0), value as f32 / most.max(1) as f32, color);
            widgets::from_right(ui, |ui| ui.label(RichText::new(count(value)).size(12.0)));
        });
    }
}

fn heatmap_ui(ui: &mut Ui, counts: &[[u32; BINS]; BINS], title: &str, caption: &str) {
    ui.label(title);
    let (place, response) = ui.allocate_exact_size(Vec2::splat(ui.available_width().min(320.0)), Sense::hover());
    let (colors, most) = (theme::colors(ui), counts.as_flattened().iter().copied().max().unwrap_or(0).max(1));
    let (mut mesh, cell) = (egui::Mesh::default(), place.size() / BINS as f32);
    for (index, &boxes) in counts.as_flattened().iter().enumerate() {
        let rect =
            egui::Rect::from_min_size(place.min + cell * vec2((index % BINS) as f32, (index / BINS) as f32), cell);
        mesh.add_colored_rect(rect, colors.canvas.lerp_to_gamma(colors.accent, (boxes as f32 / most as f32).sqrt()));
        if response.hover_pos().is_some_and(|pointer| rect.contains(pointer)) {
            response.clone().on_hover_text_at_pointer(widgets::counted(boxes as usize, "box"));
        }
    }
    ui.painter().add(mesh);
    ui.with_layout(Layout::top_down(Align::LEFT), |ui| widgets::hint(ui, caption));
}
