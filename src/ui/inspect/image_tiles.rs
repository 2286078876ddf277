//! The tiles of the image on screen, and how a box came from them.

use std::sync::Arc;

use super::Inspection;
use crate::dataset::Object;
use crate::detect::model::Detector;
use crate::detect::tiling::{Group, Merged, ObjectSizes, Tile, Way};
use crate::geometry::{PixelSize, Point, Rect};
use crate::imaging::{self, Picture};
use crate::ui::scoring::score_text;
use crate::ui::widgets::counted;
use crate::workspace::analysis::Subject;
use crate::workspace::{Derived, Photo, Pool, Same};

#[derive(Default)]
pub struct ImageTiles {
    /// Empty unless the model runs this image in several.
    pub tiles: Vec<Tile>,
    /// The one that the grid lies over: that of the explained box, or else the one that was last pointed at.
    pub current: usize,
    /// The sightings of the explained box, once they are known.
    pub group: Option<Group>,
    /// What there is to say of the tiles, or of the lack of them.
    pub note: Option<String>,
    pointer: Option<Point>,
    picture: Derived<Photo, Picture>,
    merged: Derived<(Same<Detector>, Photo), Merged>,
}

impl ImageTiles {
    pub fn point_at(&mut self, pointer: Option<Point>) {
        self.pointer = pointer.or(self.pointer);
    }

    pub fn tile(&self) -> Option<Tile> {
        self.tiles.get(self.current).copied()
    }

    pub fn follow(&mut self, inspection: &Inspection, size: PixelSize, objects: &[Object]) {
        let detector = inspection.analysis.detector();
        let tiles = detector.and_then(|detector| detector.tiles(size).ok()).filter(|tiles| tiles.len() > 1);
        let Some(((detector, tiles), tiling)) = detector.zip(tiles).zip(detector.and_then(|own| own.info().tiling))
        else {
            let note = detector.and_then(|detector| advice(detector, size, objects));
            *self = Self { note, ..Self::default() };
            return;
        };
        let (subject, first) = (inspection.subject(), objects.first().and_then(Object::bounds));
        self.group = match subject {
            Some(Subject::Candidate(_, rect)) => self.group_of(inspection, detector, &rect),
            _ => None,
        };
        let place = match subject {
            Some(Subject::Candidate(_, rect)) => Some(rect),
            Some(Subject::Label(label)) => objects[label].bounds(),
            None => self.pointer.and_then(|pointer| Rect::enclosing([pointer])).or(first),
        };
        let nearest = || place.map_or(0, |place| Tile::best_for(&tiles, &place.clipped(&size.into())));
        self.current = self.group.as_ref().map_or_else(nearest, |group| group.sightings[0].tile);
        self.note = Some(match (&self.group, subject) {
            (Some(group), _) => story(group),
            (None, Some(Subject::Candidate(..)))
                if self.merged.making().is_some() || self.picture.making().is_some() =>
            {
                "Looking at what each tile saw…".to_owned()
            }
            _ => {
                let fine = tiles.iter().filter(|tile| tile.level == 0).count();
                let coarse =
                    if fine < tiles.len() { format!(", and {} larger", tiles.len() - fine) } else { String::new() };
                format!(
                    "The model runs in {fine} {tiling}{coarse}. Click a prediction to see how the tiles' boxes were merged."
                )
            }
        });
        self.tiles = tiles;
    }

    /// The image on screen, once it is decoded. It is kept, since every tile that is pointed at needs it.
    pub fn picture(&mut self, inspection: &Inspection) -> Option<(Photo, Arc<Picture>)> {
        let photo = inspection.app.workspace.photo(inspection.app.workspace.current()?);
        let picture = self.picture.follow(inspection.app.jobs(), Pool::OnScreen, photo.clone(), || {
            let path = photo.path.clone();
            move |_| imaging::load(&path)
        });
        picture.latest().filter(|_| picture.key() == Some(&photo)).map(|picture| (photo, picture.clone()))
    }

    /// Candidates are stored without their history, so the first question about one runs the tiles again.
    fn group_of(&mut self, inspection: &Inspection, detector: &Arc<Detector>, rect: &Rect) -> Option<Group> {
        let (photo, picture) = self.picture(inspection)?;
        let key = (Same(detector.clone()), photo);
        let merged =
            self.merged.abandon_unless(&key).follow(inspection.app.jobs(), Pool::OnScreen, key.clone(), || {
                let detector = detector.clone();
                move |progress: &_| detector.merge_tiles(&picture.pixels, progress)
            });
        let merged = merged.latest().filter(|_| merged.key() == Some(&key))?;
        // Another number of cores may round a box differently.
        let position = merged.candidates.iter().map(|own| own.rect.iou(rect)).enumerate();
        let (position, _) =
            position.filter(|(_, iou)| *iou > 0.99).reduce(|best, own| if own.1 > best.1 { own } else { best })?;
        Some(merged.groups[merged.sources[position] as usize].clone())
    }
}

fn advice(detector: &Detector, size: PixelSize, objects: &[Object]) -> Option<String> {
    let sizes = ObjectSizes::new(objects.iter().filter_map(|object| Some((object.class, object.rect?, size))));
    let advice = "These objects are too small for the model once the photo is shrunk. Turn on Tiles in Model › Model settings and classes.";
    detector.info().lacks_tiles(&sizes).then(|| advice.to_owned())
}

fn story(Group { way, sightings }: &Group) -> String {
    let (used, dropped) = sightings.split_at(if let Way::Joined(pieces) = way { *pieces } else { 1 });
    let tiles = Vec::from_iter(used.iter().map(|sighting| (sighting.tile + 1).to_string())).join(", ");
    let mut story = match way {
        Way::Whole if dropped.is_empty() => format!("Only tile {tiles} found it, and saw all of it."),
        Way::Whole => format!("Tile {tiles} saw all of it, so its box is kept."),
        Way::Joined(_) => format!("No tile saw all of it, so the pieces in tiles {tiles} were joined."),
        Way::Cut => format!("It reaches a seam of tile {tiles}, but no other tile found more of it."),
    };
    let pieces = dropped.iter().filter(|sighting| sighting.is_cut).count();
    let kinds = [(dropped.len() - pieces, "duplicate"), (pieces, "piece")].into_iter().filter(|(count, _)| *count > 0);
    let kinds = Vec::from_iter(kinds.map(|(count, noun)| counted(count, noun)));
    if !kinds.is_empty() {
        story += &format!(" Dropped before NMS: {} from other tiles.", kinds.join(" and "));
    }
    if let Some(best) = dropped.iter().find(|other| other.score > used[0].score) {
        story += &format!(" It has the best score among them, tile {}'s {}.", best.tile + 1, score_text(best.score));
    }
    story
}
