//! Images that show the same picture in different files.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Problem, ProblemKind};
use crate::Result;
use crate::dataset::{Dataset, ImageIndex, SplitRole, clips};
use crate::geometry::PixelSize;
use crate::imaging::likeness::{SAME_PICTURE, SAME_SCENE, Sketch, alike_pairs};
use crate::support::Progress;

/// Which of a dataset's images look alike. It stays true however their labels and splits are edited.
#[derive(Clone, Default)]
pub struct LookAlikes {
    /// `None` for an image that cannot be read.
    sketches: Vec<Option<Sketch>>,
    /// Pairs of images that show one scene, and so should be in one split.
    pub scenes: Vec<[ImageIndex; 2]>,
    /// Those of them that are copies of one picture.
    copies: Vec<[ImageIndex; 2]>,
}

impl LookAlikes {
    /// Reads every image.
    pub fn of(dataset: &Dataset, progress: &Progress) -> Result<Self> {
        Self::default().updated(dataset, &[], progress)
    }

    /// Reads only the images that are new, were unreadable or have `changed`.
    pub fn updated(&self, dataset: &Dataset, changed: &[ImageIndex], progress: &Progress) -> Result<Self> {
        let mut sketches = self.sketches.clone();
        sketches.resize(dataset.images.len(), None);
        for &image in changed {
            sketches[image] = None;
        }
        let unread: Vec<_> = sketches.iter_mut().enumerate().filter(|(_, sketch)| sketch.is_none()).collect();
        progress.begin("Comparing images", unread.len() as u64);
        unread.into_par_iter().try_for_each(|(image, sketch)| {
            *sketch = Sketch::of_file(&dataset.image_path(image)).ok();
            progress.advance(1)
        })?;
        let scenes = alike_pairs(&sketches, SAME_SCENE);
        let is_copy = |pair: &[ImageIndex; 2]| {
            let [Some(first), Some(second)] = pair.map(|image| &sketches[image]) else { return false };
            first.likeness(second) >= SAME_PICTURE
        };
        Ok(Self { copies: scenes.par_iter().copied().filter(is_copy).collect(), scenes, sketches })
    }

    /// That of an upright image, if it could be read.
    pub fn size_of(&self, image: ImageIndex) -> Option<PixelSize> {
        Some(self.sketches.get(image)?.as_ref()?.size)
    }

    /// Adds a problem for each pair of copies that `problems` does not name yet: a leak if they are in two splits.
    pub fn report(&self, dataset: &Dataset, problems: &mut Vec<Problem>) {
        let sorted = |a: ImageIndex, b: ImageIndex| [a.min(b), a.max(b)];
        let known: rustc_hash::FxHashSet<_> =
            problems.iter().filter_map(|problem| Some(sorted(problem.image?, problem.twin?))).collect();
        let mut clip_of = vec![None; dataset.images.len()];
        for (number, clip) in clips(dataset).iter().enumerate() {
            for frame in &clip.frames {
                clip_of[frame.image] = Some(number);
            }
        }
        let is_in_use = |image: &ImageIndex| !dataset.images[*image].is_removed() && !dataset.images[*image].excluded;
        for mut pair in self.copies.iter().copied().filter(|pair| pair.iter().all(is_in_use) && !known.contains(pair)) {
            let splits = pair.map(|image| dataset.images[image].split.as_deref());
            let is_leak = !splits.contains(&None) && splits[0] != splits[1];
            // The original is the one in train, and otherwise the one that it would cost more to lose.
            pair.sort_by_key(|&image| {
                let (entry, size) = (&dataset.images[image], self.size_of(image));
                Reverse((
                    is_leak && entry.split_role() == SplitRole::Training,
                    entry.objects.len(),
                    size.map(|size| size.width),
                ))
            });
            let [twin, image] = pair;
            let (name, [there, here]) =
                (dataset.images[twin].path.display(), pair.map(|image| &dataset.images[image].split));
            let (kind, message) = match here.as_ref().zip(there.as_ref()) {
                Some((here, there)) if is_leak => {
                    (ProblemKind::Leak, format!("is in {here}, and a near-duplicate of {name} in {there}"))
                }
                // It is no news that the frames of a video are alike.
                _ if clip_of[image].is_some() && clip_of[image] == clip_of[twin] => continue,
                _ => (ProblemKind::NearDuplicate, format!("is a near-duplicate of {name}")),
            };
            problems.push(Problem { twin: Some(twin), ..Problem::of_image(kind, dataset, image, message) });
        }
    }
}
