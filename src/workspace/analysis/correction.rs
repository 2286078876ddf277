//! Correcting a label by the prediction that disagrees with it.

use super::Exhibit;
use crate::dataset::editing::objects;
use crate::dataset::{Dataset, Detection, Edit, Geometry, Object};
use crate::workspace::proposals::{bounds_of, detected};

const OBJECTS_JUDGED: usize = 1000;

/// A way to make the labels agree with the model.
pub struct Correction {
    /// What it would do: "Relabel it as dog".
    pub offer: String,
    pub edit: Edit,
}

impl Exhibit {
    /// `None` where there is nothing to take over. A gallery may trail an edit by a moment, so also where the label
    /// has changed since: the edit must not fall on whichever label has taken its place.
    pub fn correction(&self, dataset: &Dataset) -> Option<Correction> {
        let (entry, found) = (&dataset.images[self.image], self.detection.as_ref()?);
        let (classes, name) = (&dataset.classes, &dataset.classes.get(found.class)?.name);
        // A dataset of plain boxes is to stay one.
        let has_shapes = dataset
            .images
            .iter()
            .flat_map(|image| &image.objects)
            .take(OBJECTS_JUDGED)
            .any(|object| !object.shape.is_box());
        let shape = found.shape.clone().filter(|_| has_shapes);
        let new = detected(&Detection { shape, landmarks: None, ..found.clone() }, &bounds_of(entry))?;
        let (rect, geometry) = (new.rect?, new.geometry());
        if entry.objects.iter().any(|object| (object.class, object.rect) == (new.class, new.rect)) {
            return None;
        }
        let correction = |offer: String, description: String, change: &dyn Fn(&mut Vec<Object>)| {
            Some(Correction { offer, edit: Edit::objects(description, dataset, self.image, change) })
        };
        let Some((label, class, bounds)) = self.label else {
            let add = |all: &mut Vec<Object>| all.push(new.clone());
            return correction(format!("Add it as a label of {name}"), format!("Add {name}"), &add);
        };
        let object =
            entry.objects.get(label).filter(|object| (object.class, object.bounds()) == (class, Some(bounds)))?;
        if class == found.class {
            let reshape = |all: &mut Vec<Object>| match &geometry {
                Some(geometry) => objects::set_geometry(&mut all[label], geometry.clone()),
                None => objects::set_rect(&mut all[label], rect),
            };
            object.rect?;
            correction(
                format!("Give the label the predicted {}", geometry.as_ref().map_or("box", Geometry::noun)),
                format!("Move the box of {name}"),
                &reshape,
            )
        } else {
            let relabel = |all: &mut Vec<Object>| objects::set_class(&mut all[label], classes, found.class);
            correction(format!("Relabel it as {name}"), format!("Relabel {} as {name}", classes[class].name), &relabel)
        }
    }
}
