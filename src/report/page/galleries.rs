//! Choosing the errors that the page shows pictures of.

use super::crops::Tile;
use crate::dataset::{ImageIndex, Object};
use crate::eval::errors::ErrorKind;
use crate::eval::suspects::Suspect;
use crate::report::misses::Reason;
use crate::report::{Evaluation, Figures};
use crate::support::text::escape;

const PER_GALLERY: usize = 12;

pub(super) struct Gallery {
    pub title: String,
    pub caption: &'static str,
    pub tiles: Vec<Tile>,
}

impl Evaluation<'_> {
    /// The suspect labels, and then for each kind of error the most confident false positives or the largest misses.
    pub(super) fn galleries(&self, figures: &Figures) -> Vec<Gallery> {
        let Some(errors) = &figures.errors else { return Vec::new() };
        let tiles = figures.suspects.iter().map(|&Suspect { case, label, detection, .. }| Tile {
            image: case,
            label,
            detection,
        });
        let suspects = Gallery {
            title: "Labels worth a second look".to_owned(),
            caption: "Where the model confidently disagrees, in images that are not marked as reviewed",
            tiles: tiles.take(PER_GALLERY).collect(),
        };
        let mut worst = ErrorKind::ALL.map(|_| Vec::<(f64, Tile)>::new());
        for mistake in &errors.mistakes {
            let [label, detection] = [mistake.label, mistake.detection].map(|at| at.map(|at| at as usize));
            let tile = Tile { image: self.images[mistake.case as usize], label, detection };
            let (worst, gravity) = (&mut worst[mistake.kind as usize], self.gravity(&tile));
            if worst.get(PER_GALLERY - 1).is_none_or(|(least, _)| gravity > *least) {
                worst.insert(worst.partition_point(|(other, _)| *other >= gravity), (gravity, tile));
                worst.truncate(PER_GALLERY);
            }
        }
        let of_kind = |(kind, worst): (ErrorKind, Vec<(f64, Tile)>)| Gallery {
            title: format!("Worst errors: {}", kind.name().to_lowercase()),
            caption: kind.explanation(),
            tiles: worst.into_iter().map(|(_, tile)| tile).collect(),
        };
        let errors = ErrorKind::ALL.into_iter().zip(worst).map(of_kind);
        [suspects].into_iter().chain(errors).chain(self.label_galleries(figures)).collect()
    }

    /// The largest of the labels that are missed for each reason, and of those that only one model finds.
    fn label_galleries(&self, figures: &Figures) -> Vec<Gallery> {
        let gallery = |title: String, caption, labels: &[(ImageIndex, usize)]| {
            let tile = |&(image, label): &_| Tile { image, label: Some(label), detection: None };
            let mut tiles: Vec<_> = labels.iter().map(tile).collect();
            tiles.sort_by_cached_key(|tile| crate::eval::ranking::key(self.gravity(tile)));
            tiles.truncate(PER_GALLERY / 2);
            Gallery { title, caption, tiles }
        };
        let mut galleries = Vec::new();
        for reason in Reason::ALL {
            let misses = figures.misses.iter().flat_map(|misses| &misses.0).filter(|miss| miss.reason == reason);
            let labels: Vec<_> = misses.map(|miss| (self.images[miss.case], miss.label)).collect();
            galleries.push(gallery(format!("Missed: {}", reason.name().to_lowercase()), reason.explanation(), &labels));
        }
        if let Some(other) = &figures.compared {
            for (name, labels) in [self.source, &other.source].into_iter().zip(&other.comparison.only_found) {
                galleries.push(gallery(format!("Found only by {}", escape(name)), "The largest of them", labels));
            }
        }
        galleries
    }

    fn gravity(&self, tile: &Tile) -> f64 {
        match self.parts(tile) {
            (_, _, Some(detection)) => detection.score,
            (_, object, None) => object.and_then(Object::bounds).map_or(0.0, |rect| rect.area()),
        }
    }
}
