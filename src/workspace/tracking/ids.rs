//! Gives track ids. To accept a tracked box, or to draw over it, is to say that it is the object it was followed from.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Tracking;
use crate::dataset::{Change, Dataset, Edit, ImageEntry, ImageIndex, ObjectId};
use crate::track::{Source, Tracked, take_labelled};

impl Tracking {
    /// Adds to an edit the ids of the objects that it adds, and of the labels that those were followed from.
    /// `shown` is the image on screen with what was proposed there.
    pub(in crate::workspace) fn give_ids(&self, dataset: &Dataset, edit: &mut Edit, shown: (ImageIndex, &[Tracked])) {
        let mut ids = None;
        for change in &mut edit.changes {
            let Change::Image(image, entry) = change else { continue };
            let found = if *image == shown.0 { shown.1 } else { self.found(*image).map_or(&[][..], |all| all) };
            for (position, object) in take_labelled(&mut found.to_vec(), &entry.objects) {
                if entry.objects[position].id == ObjectId::NONE && entry.objects[position].class == object.class {
                    let id = ids.get_or_insert_with(|| Ids::new(self, dataset)).of(object.source);
                    give(entry, position, id);
                }
            }
        }
        let mut changed: BTreeMap<ImageIndex, Arc<ImageEntry>> = BTreeMap::new();
        let is_in_edit =
            |image| edit.changes.iter().any(|change| matches!(change, Change::Image(at, _) if *at == image));
        for ((image, object), id) in ids.into_iter().flat_map(|ids| ids.given) {
            if let Some(position) = dataset.images[image].position(object).filter(|_| !is_in_edit(image)) {
                give(changed.entry(image).or_insert_with(|| dataset.images[image].clone()), position, id);
            }
        }
        changed.retain(|&image, entry| !Arc::ptr_eq(entry, &dataset.images[image]));
        edit.changes.extend(changed.into_iter().map(|(image, entry)| Change::Image(image, entry)));
    }
}

/// An object keeps the id that it has, and no two of an image get the same.
fn give(entry: &mut Arc<ImageEntry>, position: usize, id: u32) {
    if entry.objects[position].track.is_none() && entry.objects.iter().all(|object| object.track != Some(id)) {
        Arc::make_mut(entry).objects[position].track = Some(id);
    }
}

/// Finds one id for all the labels that tracking has linked.
struct Ids<'a> {
    dataset: &'a Dataset,
    linked: HashMap<Source, Vec<Source>>,
    given: HashMap<Source, u32>,
    /// The highest id in use, once a new one has been needed.
    highest: Option<u32>,
}

impl<'a> Ids<'a> {
    fn new(tracking: &Tracking, dataset: &'a Dataset) -> Self {
        let mut linked: HashMap<_, Vec<_>> = HashMap::new();
        for &[earlier, later] in tracking.done.values().flat_map(|(_, links)| links) {
            linked.entry(earlier).or_default().push(later);
            linked.entry(later).or_default().push(earlier);
        }
        Self { dataset, linked, given: HashMap::new(), highest: None }
    }

    fn stated(&self, (image, object): Source) -> Option<u32> {
        self.dataset.images[image].objects.iter().find(|label| label.id == object)?.track
    }

    fn of(&mut self, source: Source) -> u32 {
        if let Some(&id) = self.given.get(&source) {
            return id;
        }
        let mut chain = vec![source];
        for at in 0.. {
            let Some(label) = chain.get(at) else { break };
            let further = self.linked.remove(label).unwrap_or_default();
            chain.extend(further);
        }
        let id = chain.iter().find_map(|&label| self.stated(label)).unwrap_or_else(|| self.fresh());
        self.given.extend(chain.into_iter().map(|label| (label, id)));
        id
    }

    fn fresh(&mut self) -> u32 {
        *self.highest.insert(self.highest.map_or_else(|| self.dataset.unused_track(), |id| id.saturating_add(1)))
    }
}
