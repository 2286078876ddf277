//! Which labels the model has learned, and whether enough have changed since to train again.

use std::sync::Arc;

use crate::dataset::{ImageEntry, ImageIndex};
use crate::workspace::open_dataset::Tick;

/// A round is due when one labelled image in this many is new or changed.
const ONE_IN: usize = 10;
const MOST_AWAITED: usize = 25;

#[derive(Default)]
pub struct Learned {
    /// Each image as it was when it was last offered to a run.
    images: Vec<Option<Arc<ImageEntry>>>,
    /// The revision and open image that were last looked at, and how many more images had to change then.
    verdict: Option<((u64, Option<ImageIndex>), usize)>,
}

impl Learned {
    /// What a run that starts now will have learned. The `open` image, which it skips, counts as before, so browsing changes nothing.
    pub fn after(&self, tick: &Tick, open: Option<ImageIndex>) -> Self {
        let entry = |(image, entry): (ImageIndex, &Arc<ImageEntry>)| {
            if open == Some(image) { self.entry(image).cloned() } else { Some(entry.clone()) }
        };
        let images = tick.dataset.images.iter().enumerate().map(entry).collect();
        Self { images, verdict: None }
    }

    pub fn is_outdated(&mut self, tick: &Tick) -> bool {
        let moment = (tick.revision, tick.current);
        if self.verdict.is_none_or(|(judged, _)| judged != moment) {
            self.verdict = Some((moment, self.count_awaited(tick)));
        }
        self.awaited() == 0
    }

    /// How many more images must change before the next round.
    pub fn awaited(&self) -> usize {
        self.verdict.map_or(1, |(_, awaited)| awaited)
    }

    fn entry(&self, image: ImageIndex) -> Option<&Arc<ImageEntry>> {
        self.images.get(image)?.as_ref()
    }

    fn count_awaited(&self, tick: &Tick) -> usize {
        let (mut labelled, mut changed, mut has_object) = (0, 0, false);
        for (image, entry) in
            tick.dataset.labelled().filter(|&(image, entry)| entry.is_complete() && Some(image) != tick.current)
        {
            let is_same = |old: &Arc<ImageEntry>| {
                Arc::ptr_eq(old, entry)
                    || (old.is_complete() && old.objects == entry.objects && old.split == entry.split)
            };
            labelled += 1;
            changed += usize::from(!self.entry(image).is_some_and(is_same));
            has_object |= entry.objects.iter().any(|object| !object.flags.crowd);
        }
        if has_object { (labelled / ONE_IN).clamp(1, MOST_AWAITED).saturating_sub(changed) } else { 1 }
    }
}
