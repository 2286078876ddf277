//! Which slots learn which object.

use super::Assignment;
use crate::dataset::Origin;
use crate::detect::grid::Layout;
use crate::geometry::{Rect, Size};

/// An anchor fits a box if neither side is more than this many times too long or too short.
const MOST_SIDE_RATIO: f64 = 3.0;

/// Each slot that is to predict one of the boxes, with that box's position. No slot comes twice.
pub fn positives(layout: &Layout<'_>, rects: &[Rect], assignment: Assignment) -> Vec<(Origin, usize)> {
    // A slot that several boxes claim goes to the one that owns it, or else to the one it fits best.
    let mut claims: Vec<(Origin, f64, usize)> = Vec::new();
    for (index, rect) in rects.iter().enumerate() {
        let owner = layout.owner(rect);
        let neighbours = if assignment == Assignment::Generous { nearby_slots(layout, rect) } else { Vec::new() };
        for slot in owner.into_iter().chain(neighbours) {
            let anchor = layout.grids[usize::from(slot.grid)].anchors[usize::from(slot.anchor)];
            let fit = Rect::from_center_size(layout.cell_rect(slot).center(), anchor).iou(rect);
            claims.push((slot, fit + f64::from(Some(slot) == owner), index));
        }
    }
    let key = |slot: &Origin| (slot.grid, slot.row, slot.column, slot.anchor);
    claims.sort_by(|a, b| key(&a.0).cmp(&key(&b.0)).then(b.1.total_cmp(&a.1)));
    claims.dedup_by_key(|claim| claim.0);
    claims.into_iter().map(|(slot, _, index)| (slot, index)).collect()
}

/// In every grid, the anchors that fit, at the box's own cell and the nearer neighbour along each axis.
fn nearby_slots(layout: &Layout<'_>, rect: &Rect) -> Vec<Origin> {
    let (midpoint, mut slots) = (rect.center(), Vec::new());
    for (index, grid) in layout.grids.iter().enumerate() {
        let (column, row) = grid.cell_at(layout.input, midpoint);
        let center = grid.cell_rect(layout.input, column, row).center();
        let beside =
            column.checked_add_signed(if midpoint.x < center.x { -1 } else { 1 }).filter(|&x| x < grid.columns);
        let above = row.checked_add_signed(if midpoint.y < center.y { -1 } else { 1 }).filter(|&y| y < grid.rows);
        let cells = [Some((column, row)), beside.map(|x| (x, row)), above.map(|y| (column, y))];
        for (anchor, _) in grid.anchors.iter().enumerate().filter(|(_, anchor)| fits(**anchor, rect.size())) {
            slots.extend(cells.into_iter().flatten().map(|(column, row)| Origin::new(index, anchor, column, row)));
        }
    }
    slots
}

fn fits(anchor: Size, shape: Size) -> bool {
    let allowed = 1.0 / MOST_SIDE_RATIO..MOST_SIDE_RATIO;
    [shape.width / anchor.width, shape.height / anchor.height].iter().all(|ratio| allowed.contains(ratio))
}
