//! The dialog that shows two copies of one picture side by side, one pair after another.

use egui::{Context, Key, Label, Modifiers, RichText, Sense, StrokeKind, Ui, vec2};

use super::Dialog;
use crate::dataset::ImageIndex;
use crate::dataset::editing::images;
use crate::dataset::problems::Problem;
use crate::geometry::Rect;
use crate::ui::browser::removal;
use crate::ui::canvas::to_egui;
use crate::ui::widgets::{self, count, counted};
use crate::ui::{AppContext, Icon, theme};

pub struct Twins {
    /// Each original and its copy, as they were when the dialog opened.
    pairs: Vec<[ImageIndex; 2]>,
    shown: usize,
}

impl Twins {
    pub fn new(problems: &[Problem], shown: usize) -> Self {
        Self { pairs: problems.iter().filter_map(|problem| Some([problem.twin?, problem.image?])).collect(), shown }
    }
}

impl Dialog for Twins {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let Some(&pair) = self.pairs.get(self.shown) else { return false };
        widgets::dialog(ctx, "The same picture?", 820.0, |ui| {
            ui.columns_const(|columns: &mut [Ui; 2]| {
                for (ui, image) in columns.iter_mut().zip(pair) {
                    ui.push_id(image, |ui| side_ui(ui, app, image));
                }
            });
            widgets::button_row(ui, |ui| {
                let step = |ui: &mut Ui, icon: Icon, name: &str, key: Key, can_go: bool| {
                    let button = ui.add_enabled(can_go, |ui: &mut Ui| widgets::icon_button(ui, icon, name));
                    usize::from(
                        button.clicked() || can_go && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)),
                    )
                };
                self.shown += step(ui, Icon::ChevronRight, "Next pair (D)", Key::D, self.shown + 1 < self.pairs.len());
                self.shown -= step(ui, Icon::ChevronLeft, "Previous pair (A)", Key::A, self.shown > 0);
                ui.weak(format!("{} of {}", count(self.shown + 1), count(self.pairs.len())));
            });
        })
    }
}

fn side_ui(ui: &mut Ui, app: &AppContext, image: ImageIndex) {
    let (dataset, entry) = (app.dataset(), &app.dataset().images[image]);
    let (place, _) = ui.allocate_exact_size(vec2(ui.available_width(), 300.0), Sense::hover());
    // A whole-image crop is decoded at the size of its place, where a thumbnail would be blurred.
    let size = app.workspace.checks().look_alikes().and_then(|found| found.size_of(image)).or(entry.size);
    if !entry.is_removed()
        && let Some(screen_from_image) =
            app.thumbnails.paint(ui, place, &dataset.image_path(image), size.map(Rect::from).as_ref())
    {
        for (rect, class) in entry.objects.iter().filter_map(|object| Some((object.rect?, object.class))) {
            let stroke = (1.5, theme::class_color(&dataset.classes, class));
            ui.painter_at(place).rect_stroke(to_egui(&screen_from_image.rect(&rect)), 0, stroke, StrokeKind::Middle);
        }
    }
    ui.add(Label::new(RichText::new(entry.path.to_string_lossy()).strong()).truncate());
    let labels = if entry.is_labelled() { counted(entry.objects.len(), "object") } else { "unlabelled".to_owned() };
    let facts = [
        size.map(|size| format!("{} × {}", size.width, size.height)),
        Some(labels),
        entry.split.as_deref().map(str::to_owned),
    ];
    widgets::hint(
        ui,
        if entry.is_removed() {
            "Removed".to_owned()
        } else {
            Vec::from_iter(facts.into_iter().flatten()).join(" · ")
        },
    );
    ui.add_enabled_ui(!entry.is_removed(), |ui| {
        ui.horizontal(|ui| {
            if ui.checkbox(&mut entry.excluded.clone(), "Excluded").clicked() {
                app.edit(images::set_excluded(dataset, &[image], !entry.excluded));
            }
            app.on_click(ui.button("Remove"), removal(dataset, image));
        });
    });
}
