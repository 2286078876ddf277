//! Carries renamed classes into the stored model, which is paired with the dataset by name.

use std::path::Path;
use std::sync::Arc;

use super::stored;
use crate::Result;
use crate::dataset::Class;
use crate::detect::model::Detector;
use crate::support::Progress;
use crate::workspace::Tick;

#[derive(Default)]
pub struct Renames {
    generation: u64,
    table: Arc<Vec<Class>>,
    /// Old and new names, the earliest first.
    pending: Vec<(String, String)>,
}

impl Renames {
    pub fn follow(&mut self, tick: &Tick) {
        let table = &tick.dataset.classes;
        // Another label file of the same folder has other classes, not renamed ones.
        let is_same_dataset = std::mem::replace(&mut self.generation, tick.generation) == tick.generation;
        let earlier = std::mem::replace(&mut self.table, table.clone());
        if is_same_dataset && !Arc::ptr_eq(&earlier, table) && earlier.len() == table.len() {
            let is_gone = |old: &Class| table.iter().all(|class| class.name != old.name);
            let renamed = earlier
                .iter()
                .zip(table.iter())
                .filter(|(old, new)| old.name != new.name && !new.is_removed() && is_gone(old));
            self.pending.extend(renamed.map(|(old, new)| (old.name.clone(), new.name.clone())));
        }
    }

    /// The work of rewriting the model of the dataset at `root`, if any is due. It gives the model, if that has changed.
    pub fn take(&mut self, root: &Path) -> Option<impl FnOnce() -> Result<Option<Arc<Detector>>> + use<>> {
        let (pending, root) = (std::mem::take(&mut self.pending), root.to_owned());
        (!pending.is_empty()).then_some(move || {
            let detector = stored::load(&root, &Progress::default())?;
            let Some(before) = detector.as_deref().and_then(Detector::model) else { return Ok(None) };
            let mut model = before.clone();
            for (old, new) in pending {
                model
                    .info
                    .classes
                    .iter_mut()
                    .filter(|class| class.name == old)
                    .for_each(|class| class.name = new.clone());
            }
            if model.info.classes == before.info.classes {
                return Ok(None);
            }
            stored::save(&model, &root, false)?;
            Ok(Some(Arc::new(Detector::new(model)?)))
        })
    }
}
