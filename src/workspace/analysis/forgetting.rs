//! Dropping the candidates of photos that have changed on disk.

use super::Slot;
use crate::dataset::ImageIndex;

impl Slot {
    /// Has a model look at these images again. A run that is under way starts anew, since it may have read them.
    pub fn forget(&mut self, images: &[ImageIndex]) {
        let Some(mut old) = self.source.take_if(|source| source.detector().is_some()) else { return };
        let (map, pass_is_due) = (old.class_map().clone(), !old.is_stopped());
        let (mut candidates, trained) = (std::mem::take(&mut old.candidates), std::mem::take(&mut old.trained));
        for &image in images {
            if let Some(stale) = candidates.get_mut(image) {
                *stale = None;
            }
        }
        self.source = old.afresh();
        if let Some(source) = &mut self.source {
            (source.candidates, source.trained, source.pass_is_due) = (candidates, trained, pass_is_due);
            source.set_class_map(map);
        }
    }
}
