//! Boxes side by side, each cut out of its photo, of which some are selected.

use std::collections::BTreeSet;

use egui::{Align2, Color32, Response, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo};

use super::painting::size_text;
use crate::dataset::{ClassIndex, Geometry, ImageIndex, Object};
use crate::geometry::{Rect, Size};
use crate::ui::browser::image_menu_ui;
use crate::ui::{ActionId, AppContext, Command, Icon, canvas, plots, theme};

/// A crop is this many times as large as its box, to show what is around it.
const CONTEXT: f64 = 1.25;
/// What a tile has below its picture, for the name of its image.
pub const CAPTION: Vec2 = Vec2::new(0.0, 15.0);

#[derive(Default)]
pub struct CropGrid {
    /// Positions in the grid.
    pub selected: BTreeSet<usize>,
    /// Where a Shift+click's range starts.
    anchor: Option<usize>,
}

pub struct Crop {
    pub image: ImageIndex,
    pub rect: Rect,
    /// Its polygons are drawn in place of the box.
    pub geometry: Option<Geometry>,
    pub class: ClassIndex,
    /// For a box that is only proposed.
    pub score: Option<f64>,
}

impl CropGrid {
    pub fn has_selection(&self) -> bool {
        !self.selected.is_empty()
    }

    pub fn deselect(&mut self) {
        *self = Self::default();
    }

    pub fn tile_ui(&mut self, ui: &mut Ui, app: &AppContext, tile: usize, crop: Crop, size: Vec2) -> Response {
        let (Crop { image, rect, geometry, class, score }, colors) = (crop, theme::colors(ui));
        let (whole, response) = ui.allocate_exact_size(size, Sense::CLICK);
        let (place, caption) = whole.split_top_bottom_at_y(whole.bottom() - CAPTION.y);
        let name = app.dataset().images[image].path.file_stem().unwrap_or_default().to_string_lossy();
        let text = plots::fitted(ui, name, theme::SMALL_SIZE, caption.width(), colors.text_weak);
        ui.painter().galley(caption.min + egui::vec2(1.0, 2.0), text, colors.text_weak);
        let is_selected = self.selected.contains(&tile);
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, format!("Crop {}", tile + 1)));
        let side = rect.longer_side().max(16.0) * CONTEXT;
        let region = Rect::from_center_size(rect.center(), Size::new(side * f64::from(place.aspect_ratio()), side));
        let (painter, path) = (ui.painter(), app.dataset().image_path(image));
        if let Some(screen_from_image) = app.thumbnails.paint(ui, place, &path, Some(&region)) {
            let outline = canvas::to_egui(&screen_from_image.rect(&rect)).intersect(place);
            let color = theme::class_color(&app.dataset().classes, class);
            let polygons = geometry.as_ref().map(Geometry::polygons).unwrap_or_default();
            for stroke in [(3.0, theme::HALO.gamma_multiply(0.5)), (1.0, color)] {
                if polygons.is_empty() {
                    painter.rect_stroke(outline, 0, stroke, StrokeKind::Middle);
                }
                for polygon in &polygons {
                    let points = polygon.iter().map(|&point| screen_from_image.point(point));
                    let points = points.map(|point| egui::pos2(point.x as f32, point.y as f32)).collect();
                    ui.painter_at(place).add(egui::Shape::closed_line(points, stroke));
                }
            }
        }
        if let Some(score) = score {
            let text = painter.layout_no_wrap(format!("{score:.2}"), theme::bold(11.0), Color32::WHITE);
            let ground = Align2::RIGHT_BOTTOM.anchor_size(place.right_bottom() - Vec2::splat(6.0), text.size());
            painter.rect_filled(ground.expand2(egui::vec2(3.0, 1.0)), 3, theme::DARK.canvas.gamma_multiply(0.85));
            painter.galley(ground.min, text, Color32::WHITE);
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
        } else if response.secondary_clicked() && !is_selected {
            (self.selected, self.anchor) = ([tile].into(), Some(tile));
        }
        response.context_menu(|ui| {
            let rows = match score {
                Some(_) => [("Accept", ActionId::AcceptAll), ("Reject", ActionId::RejectAll)],
                None => [("Relabel…", ActionId::FindClass), ("Delete", ActionId::Delete)],
            };
            for (text, action) in rows {
                app.on_click(ui.button(text), action);
            }
            ui.separator();
            app.on_click(ui.button("Open the image"), Command::Show(image));
            image_menu_ui(ui, app, image);
        });
        response.on_hover_text(format!(
            "{}\n{}",
            app.dataset().images[image].path.display(),
            size_text(&Object::boxed(0, rect))
        ))
    }
}
