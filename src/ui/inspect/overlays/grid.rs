//! The tiles and the grid, its anchors and its objectness.

use egui::{Color32, Mesh};

use crate::dataset::{Object, Origin};
use crate::detect::model::Slot;
use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::image_grids::ImageGrids;
use crate::ui::inspect::image_tiles::ImageTiles;
use crate::ui::scoring::score_text;
use crate::ui::theme;

const ANCHOR: Color32 = Color32::from_rgb(255, 236, 160);
const HEAT: Color32 = Color32::from_rgb(255, 176, 32);

const TILE: Color32 = Color32::from_rgb(120, 220, 255);
/// Lines that are closer than this on screen would only grey the tile.
const LEAST_CELL: f32 = 4.0;

/// The finest tiles and the one on show, or what each tile saw of the explained box.
pub fn tiles(view: &CanvasView, tiles: &ImageTiles) {
    let Some(current) = tiles.tile() else { return };
    if let Some(group) = &tiles.group {
        for sighting in &group.sightings {
            view.outline(&tiles.tiles[sighting.tile].region, (1.0, TILE.gamma_multiply(0.8)), Line::Solid);
            if group.sightings.len() > 1 {
                view.outline(&sighting.rect, (1.2, TILE), Line::Dotted);
            }
            let seen = if sighting.is_cut { "a piece" } else { "whole" };
            let text = format!("tile {}: {seen}, {}", sighting.tile + 1, score_text(sighting.score));
            view.dark_tag(&tiles.tiles[sighting.tile].region, text, TILE);
        }
    } else {
        for tile in tiles.tiles.iter().filter(|tile| tile.level == 0) {
            view.outline(&tile.region, (1.0, TILE.gamma_multiply(0.45)), Line::Solid);
        }
    }
    view.outline(&current.region, (2.0, TILE), Line::Solid);
}

/// The lines of the grid on show, light with a dark side so that they show on any photo.
pub fn lines(view: &CanvasView, grids: &ImageGrids) {
    let (grid, extent) = (&grids.grids[grids.head], view.rect_to_screen(&grids.extent()));
    if grids.tile.is_some() && extent.width() < LEAST_CELL * grid.columns as f32 {
        return;
    }
    let image = view.rect_to_screen(&view.size.into()).intersect(extent);
    let painter = view.painter.with_clip_rect(image);
    let strength = (extent.width() / grid.columns as f32 / 40.0).clamp(0.5, 1.0);
    for (shift, color) in [(1.0, Color32::from_black_alpha(60)), (0.0, Color32::from_white_alpha(80))] {
        let stroke = (1.0, color.gamma_multiply(strength));
        for column in 1..grid.columns {
            let x = extent.lerp_inside([column as f32 / grid.columns as f32, 0.0]).x;
            painter.vline(x + shift, image.y_range(), stroke);
        }
        for row in 1..grid.rows {
            painter.hline(image.x_range(), extent.lerp_inside([0.0, row as f32 / grid.rows as f32]).y + shift, stroke);
        }
    }
}

/// Dims the image, and lights each cell of the grid on show by the highest objectness among its anchors.
pub fn objectness(view: &CanvasView, grids: &ImageGrids, slots: &[Slot]) {
    let image = Rect::from(view.size);
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(view.rect_to_screen(&image), Color32::from_black_alpha(110));
    let cell_of = |slot: &Slot| slot.origin.map(|origin| Origin { anchor: 0, ..origin });
    for anchors in slots.chunk_by(|a, b| cell_of(a) == cell_of(b)) {
        let highest = anchors.iter().map(|slot| slot.objectness).fold(0.0, f32::max);
        if let Some(cell) = cell_of(&anchors[0]).filter(|cell| usize::from(cell.grid) == grids.head && highest > 0.01) {
            let place = view.rect_to_screen(&grids.cell_rect(cell).clipped(&image));
            mesh.add_colored_rect(place, HEAT.gamma_multiply(0.65 * highest.min(1.0).sqrt()));
        }
    }
    view.painter.add(mesh);
}

/// Each object of the grid on show: its midpoint, the cell that holds it and, if asked for, the anchor that owns it.
pub fn owners(view: &CanvasView, grids: &ImageGrids, objects: &[Object], with_anchors: bool) {
    for (object, owner) in objects.iter().zip(&grids.owners) {
        if let (Some(owner), Some(bounds)) =
            (owner.filter(|owner| usize::from(owner.grid) == grids.head), object.bounds())
        {
            view.fill(&grids.cell_rect(owner).clipped(&view.size.into()), ANCHOR.gamma_multiply(0.2));
            if let Some(anchor) = grids.anchor_rect(owner).filter(|_| with_anchors) {
                view.outline(&anchor.clipped(&view.size.into()), (1.0, ANCHOR.gamma_multiply(0.6)), Line::Dotted);
            }
            view.painter.circle(view.to_screen(bounds.center()), 2.5, ANCHOR, (1.0, theme::HALO));
        }
    }
}

/// One cell, and if asked for all its anchors.
pub fn cell(view: &CanvasView, grids: &ImageGrids, cell: Origin, with_anchors: bool) {
    view.outline(&grids.cell_rect(cell), (1.2, ANCHOR), Line::Solid);
    for slot in grids.slots_of(cell).filter(|_| with_anchors) {
        anchor(view, grids, slot, true);
    }
}

pub fn anchor(view: &CanvasView, grids: &ImageGrids, slot: Origin, with_name: bool) {
    if let Some(anchor) = grids.anchor_rect(slot) {
        view.outline(&anchor, (1.2, ANCHOR), Line::Dotted);
        if with_name {
            view.dark_tag(&anchor, format!("anchor {}", u16::from(slot.anchor) + 1), ANCHOR);
        }
    }
}
