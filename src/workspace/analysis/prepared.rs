//! What does not depend on the sliders, worked out once in the background so that scores can keep up with them.

use std::sync::Arc;

use rayon::prelude::*;

use super::Candidates;
use crate::Result;
use crate::dataset::{Dataset, ImageEntry, ImageIndex};
use crate::detect::nms::{Method, NmsSettings, SurvivorTable};
use crate::detect::pairing::Pairing;
use crate::eval::{Case, ImageScore, Overlaps, Rules};
use crate::report::Settings;
use crate::support::Progress;

/// Each takes about 60 bytes here. With more, no shortcut would bring scoring near a frame's time.
const MOST_CANDIDATES: usize = 2_000_000;

/// Each image's overlaps, and what NMS keeps of it at every threshold.
pub struct Prepared {
    pairing: Arc<Pairing>,
    settings: Settings,
    images: Vec<Option<Arc<PreparedImage>>>,
}

struct PreparedImage {
    entry: Arc<ImageEntry>,
    candidates: Candidates,
    overlaps: Overlaps,
    survivors: Option<SurvivorTable>,
}

impl PreparedImage {
    fn is_of(&self, entry: &Arc<ImageEntry>, candidates: &Candidates) -> bool {
        Arc::ptr_eq(&self.entry, entry) && Arc::ptr_eq(&self.candidates, candidates)
    }
}

impl Prepared {
    /// Only what it depends on is left of the settings. `None` if it would be of no use: Soft-NMS gives other scores
    /// at every threshold.
    pub(super) fn terms(Settings { nms, rules, .. }: &Settings) -> Option<Settings> {
        let nms = NmsSettings { method: nms.method, agnostic: nms.agnostic, ..NmsSettings::default() };
        let rules = Rules { sigmas: rules.sigmas.clone(), ..rules.protocol.into() };
        (!nms.method.is_soft()).then(|| Settings { nms, rules, ..Settings::default() })
    }

    /// `settings` must be [`terms`](Self::terms). Images that are as in `earlier` are taken from it.
    pub(super) fn new(
        dataset: &Dataset,
        candidates: &[Option<Candidates>],
        (pairing, settings): (Arc<Pairing>, Settings),
        earlier: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self> {
        let earlier = earlier.filter(|earlier| (&earlier.pairing, &earlier.settings) == (&pairing, &settings));
        let prepare = |(image, entry): (ImageIndex, &Arc<ImageEntry>)| {
            progress.check()?;
            let Some(candidates) = candidates[image].as_ref().filter(|_| entry.is_scorable()) else { return Ok(None) };
            let known = earlier.and_then(|earlier| earlier.images.get(image)?.clone());
            Ok(known.filter(|known| known.is_of(entry, candidates)).or_else(|| {
                let mut detections = candidates.to_vec();
                pairing.apply(&mut detections);
                let overlaps =
                    Overlaps::new(Case { objects: &entry.objects, detections: &detections }, &settings.rules);
                let survivors = SurvivorTable::new(&detections, &settings.nms);
                Some(Arc::new(PreparedImage {
                    entry: entry.clone(),
                    candidates: candidates.clone(),
                    overlaps,
                    survivors,
                }))
            }))
        };
        let fits = candidates.iter().flatten().map(|own| own.len()).sum::<usize>() <= MOST_CANDIDATES;
        let entries = if fits { &dataset.images[..] } else { &[] };
        let images = entries.par_iter().enumerate().map(prepare).collect::<Result<_>>()?;
        Ok(Self { pairing, settings, images })
    }

    /// `None` if the settings are not among those that it has prepared for.
    pub(super) fn shortcut<'a>(&'a self, pairing: &Pairing, settings: &'a Settings) -> Option<Shortcut<'a>> {
        let columns = match settings.nms.method {
            Method::Off => None,
            _ => Some(SurvivorTable::columns(&self.settings.nms, &settings.nms, pairing.names().len())?),
        };
        let suits = *self.pairing == *pairing && Overlaps::suit(&self.settings.rules, &settings.rules);
        suits.then_some(Shortcut { prepared: self, settings, columns })
    }
}

/// Scores images as [`Settings::score`] does.
pub(super) struct Shortcut<'a> {
    prepared: &'a Prepared,
    settings: &'a Settings,
    /// Each class's column of the survivors' tables, unless NMS is off.
    columns: Option<Vec<u8>>,
}

impl Shortcut<'_> {
    /// `None` if the image has changed since it was prepared.
    pub fn score(
        &self,
        image: ImageIndex,
        entry: &Arc<ImageEntry>,
        candidates: &Candidates,
    ) -> Option<(Vec<u32>, ImageScore)> {
        let own = self.prepared.images.get(image)?.as_ref().filter(|own| own.is_of(entry, candidates))?;
        let kept = match &self.columns {
            Some(columns) => {
                own.survivors.as_ref()?.kept(|at| columns[own.overlaps.class(at)], self.settings.nms.limit())
            }
            None => (0..candidates.len() as u32).collect(),
        };
        let score = own.overlaps.score(&entry.objects, candidates, &kept, &self.settings.rules);
        Some((kept, score))
    }
}
