//! Landmark templates: the presets, and changing a class's without scrambling its points.

use super::classes::{edit_class, with_objects};
use super::objects::placed;
use crate::dataset::{ClassIndex, Dataset, Edit, LandmarkTemplate};

/// The presets with their titles.
pub fn presets() -> [(&'static str, LandmarkTemplate); 3] {
    let template = |names: &str, edges: &[(usize, usize)], mirror_pairs: &[(usize, usize)]| LandmarkTemplate {
        names: names.split_whitespace().map(str::to_owned).collect(),
        edges: edges.to_vec(),
        mirror_pairs: mirror_pairs.to_vec(),
    };
    let body = "nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow \
                left_wrist right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle";
    let legs = [(15, 13), (13, 11), (16, 14), (14, 12), (11, 12), (5, 11), (6, 12)];
    let arms = [(5, 6), (5, 7), (6, 8), (7, 9), (8, 10)];
    let head = [(1, 2), (0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 6)];
    let sides: Vec<_> = (1..17).step_by(2).map(|left| (left, left + 1)).collect();
    let face = "left_eye right_eye nose left_mouth right_mouth";
    let corners = "top_left top_right bottom_right bottom_left";
    [
        ("COCO 17", template(body, &[&legs[..], &arms, &head].concat(), &sides)),
        ("Face 5", template(face, &[(0, 2), (1, 2), (2, 3), (2, 4), (3, 4)], &[(0, 1), (3, 4)])),
        ("Four corners", template(corners, &[(0, 1), (1, 2), (2, 3), (3, 0)], &[(0, 1), (2, 3)])),
    ]
}

/// Gives a class a new template. `origins` tells, for each of its slots, which old slot's points move there.
///
/// Points of the other old slots are removed, as is an object that then has neither a box nor a point.
pub fn set_template(
    dataset: &Dataset,
    class: ClassIndex,
    template: LandmarkTemplate,
    origins: &[Option<usize>],
) -> Edit {
    let description = format!("Change the landmarks of {}", dataset.classes[class].name);
    let edit = edit_class(dataset, class, description, |class| class.landmarks = template);
    with_objects(edit, dataset, class, |entry| {
        entry.objects.retain_mut(|object| {
            if object.class != class || object.landmarks.is_empty() {
                return true;
            }
            let had_extent = object.bounds().is_some();
            let point = |origin: &Option<usize>| origin.and_then(|slot| object.landmarks.get(slot)).copied();
            object.landmarks = origins.iter().map(|origin| point(origin).unwrap_or_default()).collect();
            object.bounds().is_some() || !had_extent
        });
    })
}

/// How many points the objects of a class have in each slot.
#[doc(hidden)]
pub fn points_by_slot(dataset: &Dataset, class: ClassIndex) -> Vec<usize> {
    let mut counts = vec![0; dataset.classes[class].landmarks.names.len()];
    for object in dataset.images.iter().flat_map(|entry| &entry.objects).filter(|object| object.class == class) {
        for (slot, _) in placed(object) {
            counts.resize(counts.len().max(slot + 1), 0);
            counts[slot] += 1;
        }
    }
    counts
}
