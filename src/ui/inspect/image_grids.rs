//! The grids laid over the image: the model's, or without one the user's own.

use std::sync::Arc;

use super::Inspection;
use super::image_tiles::ImageTiles;
use crate::dataset::{Object, Origin};
use crate::detect::grid::Layout;
use crate::detect::model::{Detector, Slot};
use crate::detect::tiling::Tile;
use crate::detect::{Grid, anchors};
use crate::geometry::{PixelSize, Point, Rect, Size, Transform};
use crate::imaging;
use crate::workspace::{Derived, Photo, Pool, Same};

/// The input that the user's own grid is taken to lie over.
const OWN_INPUT: Size = Size::new(416.0, 416.0);

/// What is remembered between frames.
pub struct GridChoice {
    pub own_side: usize,
    pub own_anchors: usize,
    /// The grid on show. `None` is the one that owns most of the image's objects.
    pub head: Option<usize>,
    pub tiles: ImageTiles,
    anchors: Derived<(u64, usize), Vec<Size>>,
    slots: Derived<(Same<Detector>, Photo, Option<Tile>), Vec<Slot>>,
}

impl Default for GridChoice {
    fn default() -> Self {
        let (head, tiles, anchors, slots) = Default::default();
        Self { own_side: 7, own_anchors: 3, head, tiles, anchors, slots }
    }
}

impl GridChoice {
    /// The grids over an image of this size, or over one of its tiles. `None` for a model that does not reveal any.
    pub fn over(&mut self, inspection: &Inspection, size: PixelSize, objects: &[Object]) -> Option<ImageGrids> {
        self.tiles.follow(inspection, size, objects);
        let tile = self.tiles.tile().unwrap_or(Tile::whole(size));
        let (grids, input, network_from_image) = match inspection.analysis.detector().map(|detector| detector.info()) {
            Some(info) => (info.grids.clone(), info.input.size.into(), tile.network_from_image(&info.input)),
            None => (vec![Grid::square(self.own_side, self.own_anchors(inspection))], OWN_INPUT, stretched(size)),
        };
        let number = (!tile.is_whole()).then_some(self.tiles.current + 1);
        let mut grids = ImageGrids { grids, input, network_from_image, head: 0, owners: Vec::new(), tile: number };
        let owner = |object: &Object| {
            let is_shown = |rect: &Rect| tile.is_whole() || tile.region.contains(rect.center()) && tile.suits(rect);
            grids
                .layout()
                .owner(&network_from_image.rect(&object.bounds().filter(|rect| !object.flags.crowd && is_shown(rect))?))
        };
        grids.owners = objects.iter().map(owner).collect();
        let owned =
            |grid: &usize| grids.owners.iter().flatten().filter(|owner| usize::from(owner.grid) == *grid).count();
        let busiest =
            (0..grids.grids.len()).max_by_key(|grid| (owned(grid), usize::MAX - grids.grids[*grid].columns))?;
        grids.head = self.head.filter(|head| *head < grids.grids.len()).unwrap_or(busiest);
        Some(grids)
    }

    fn own_anchors(&mut self, inspection: &Inspection) -> Vec<Size> {
        let (app, count) = (inspection.app, self.own_anchors);
        let found = self.anchors.follow(app.jobs(), Pool::Study, (app.workspace.revision(), count), || {
            let dataset = app.dataset().clone();
            move |_| Ok(anchors::find(&anchors::shapes_of(&dataset, stretched), count, 0).shapes)
        });
        found.latest().map(|anchors| anchors.to_vec()).unwrap_or_default()
    }

    /// What every cell and anchor predicts for the image on screen, once the model has been asked.
    pub fn slots(&mut self, inspection: &Inspection) -> Option<Arc<Vec<Slot>>> {
        let (detector, image) = (inspection.analysis.detector()?, inspection.app.workspace.current()?);
        // The boxes come first.
        inspection.analysis.main.predictor()?.candidates(image)?;
        let photo = inspection.app.workspace.photo(image);
        let tile = self.tiles.tile();
        let picture = if tile.is_some() { Some(self.tiles.picture(inspection)?.1) } else { None };
        let key = || (Same(detector.clone()), photo.clone(), tile);
        let slots = self.slots.follow(inspection.app.jobs(), Pool::OnScreen, key(), || {
            let (Same(detector), photo, tile) = key();
            move |_| match picture.zip(tile) {
                Some((picture, tile)) => detector.inspect_tile(&picture.pixels, &tile),
                None => detector.inspect(&imaging::load(&photo.path)?.pixels),
            }
        });
        slots.latest().filter(|_| slots.key() == Some(&key())).cloned()
    }
}

fn stretched(size: PixelSize) -> Transform {
    Transform::between(&size.into(), &OWN_INPUT.into())
}

/// The grids over one image. Its methods take and give pixels of that image.
pub struct ImageGrids {
    pub grids: Vec<Grid>,
    /// The grid on show.
    pub head: usize,
    /// The cell and anchor of each of the image's objects.
    pub owners: Vec<Option<Origin>>,
    /// The number, from 1, of the tile that they lie over.
    pub tile: Option<usize>,
    input: Size,
    network_from_image: Transform,
}

impl ImageGrids {
    fn layout(&self) -> Layout<'_> {
        Layout { input: self.input, grids: &self.grids }
    }

    pub fn grid_of(&self, slot: Origin) -> &Grid {
        &self.grids[usize::from(slot.grid)]
    }

    /// The whole of the network's input, which passes the edges of a letterboxed image.
    pub fn extent(&self) -> Rect {
        self.network_from_image.inverse().rect(&self.input.into())
    }

    /// The first slot of the cell, in the grid on show, that holds a point.
    pub fn cell_at(&self, point: Point) -> Origin {
        let (column, row) = self.grids[self.head].cell_at(self.input, self.network_from_image.point(point));
        Origin { grid: self.head as u8, anchor: 0, column: column as u16, row: row as u16 }
    }

    pub fn cell_rect(&self, slot: Origin) -> Rect {
        self.network_from_image.inverse().rect(&self.layout().cell_rect(slot))
    }

    /// The slot's anchor, centred on its cell. `None` in an anchor-free grid.
    pub fn anchor_rect(&self, slot: Origin) -> Option<Rect> {
        let anchor = *self.grid_of(slot).anchors.get(usize::from(slot.anchor))?;
        Some(Rect::from_center_size(self.cell_rect(slot).center(), self.network_from_image.inverse().size(anchor)))
    }

    /// Every slot of the same cell.
    pub fn slots_of(&self, cell: Origin) -> impl Iterator<Item = Origin> + use<> {
        (0..self.grid_of(cell).slots_per_cell()).map(move |anchor| Origin { anchor: anchor as u8, ..cell })
    }

    /// The IoU of a box's shape with each anchor of a grid.
    pub fn anchor_ious(&self, grid: usize, rect: &Rect) -> impl Iterator<Item = f64> {
        self.grids[grid].anchor_ious(self.network_from_image.size(rect.size()))
    }

    /// "13×13 grid, column 4, row 7, anchor 2", counting from 1.
    pub fn describe(&self, slot: Origin, with_anchor: bool) -> String {
        let grid = self.grid_of(slot);
        let has_anchor = with_anchor && !grid.anchors.is_empty();
        let anchor = if has_anchor { format!(", anchor {}", u16::from(slot.anchor) + 1) } else { String::new() };
        let tile = self.tile.map(|number| format!("tile {number}, ")).unwrap_or_default();
        format!("{tile}{}×{} grid, column {}, row {}{anchor}", grid.columns, grid.rows, slot.column + 1, slot.row + 1)
    }

    /// Whether a candidate's origin lies in these grids. That of an earlier model's may not.
    pub fn holds(&self, slot: &Origin) -> bool {
        usize::from(slot.grid) < self.grids.len()
    }
}
