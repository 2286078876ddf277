//! Patching each image's label file, or making it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changes, Revision, Rewrite, Writer};
use crate::dataset::{Dataset, ImageEntry, ImageIndex, LabelState};
use crate::formats::paths::{folder_of, is_called};
use crate::formats::storage::{Baselines, in_parallel};
use crate::formats::syntax::{Flaw, Parse, Patch, PatchedText};
use crate::geometry::PixelSize;
use crate::{Error, Result};

/// A path relative to the dataset's root, and the text to put there.
pub type NewFile = (PathBuf, String);

/// The image that a label file is written for.
pub struct LabelTarget<'a> {
    dataset: &'a Dataset,
    image: ImageIndex,
    pub label_file: &'a Path,
}

impl LabelTarget<'_> {
    pub fn path(&self) -> &Path {
        &self.dataset.images[self.image].path
    }

    pub fn size(&self) -> Option<PixelSize> {
        self.dataset.image_size(self.image)
    }
}

pub trait SidecarWriter: Send + Sync {
    /// Where an image's labels go, unless the dataset keeps them elsewhere.
    fn label_file(&self, image: &Path) -> PathBuf;

    /// The file of an image without objects.
    fn blank(&self, target: &LabelTarget) -> String;

    fn patch(&self, text: &str, changes: &Changes, target: &LabelTarget) -> Parse<Patch>;
}

/// Saves a format by its files per image alone.
pub struct Sidecars<W>(pub W);

impl<W: SidecarWriter> Writer for Sidecars<W> {
    fn rewrite(&mut self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let mut images = revision.changed_since(revision.saved);
        images.retain(|&image| revision.opened.images[image].state != LabelState::Unreadable);
        let has_labels = |entry: &ImageEntry| entry.is_labelled() || !entry.objects.is_empty();
        images.retain(|&image| has_labels(&revision.saved.images[image]) || has_labels(&revision.now.images[image]));
        baselines.load(images.iter().map(|&image| &*revision.label_files[image]))?;
        let rewrite = |&image: &ImageIndex| {
            let label_file = &*revision.label_files[image];
            let target = LabelTarget { dataset: revision.now, image, label_file };
            let (opened, now) = (&revision.opened.images[image], &revision.now.images[image]);
            let patched = match baselines.of(label_file) {
                _ if !has_labels(now) => None,
                Some(text) => Some(patched(&self.0, text, &revision.changes(image), &target)?),
                None if now.state == opened.state && now.objects.is_empty() => None,
                None => Some(fresh(&self.0, &target)?),
            };
            Ok((label_file.to_owned(), patched))
        };
        in_parallel(&images, rewrite).into_iter().collect()
    }

    fn add_images(&mut self, dataset: &Dataset, label_files: &mut Vec<Arc<Path>>) {
        let pairs = dataset.images.iter().zip(&*label_files);
        let folders: FxHashMap<_, _> = pairs.map(|(image, file)| (folder_of(&image.path), file.clone())).collect();
        let mut taken: FxHashSet<_> = label_files.iter().map(|file| file.as_os_str().to_ascii_lowercase()).collect();
        for image in dataset.images[label_files.len()..].iter().map(|image| &image.path) {
            let usual = self.0.label_file(image);
            let folder = folder_of(folders.get(folder_of(image)).map_or(&*usual, |neighbour| &**neighbour));
            let mut file = folder.join(usual.file_name().unwrap_or_default());
            if !taken.insert(file.as_os_str().to_ascii_lowercase()) || is_called(&file, "classes.txt") {
                file.set_file_name(image.file_name().unwrap_or_default());
                file.add_extension(usual.extension().unwrap_or_default());
            }
            label_files.push(file.into());
        }
    }
}

fn patched(
    writer: &dyn SidecarWriter,
    text: Arc<String>,
    changes: &Changes,
    target: &LabelTarget,
) -> Result<PatchedText> {
    let blame = |flaw: Flaw| Error::file(target.dataset.root.join(target.label_file), flaw.message);
    let patch = writer.patch(&text, changes, target).map_err(blame)?;
    Ok(PatchedText::new(text, patch))
}

fn fresh(writer: &dyn SidecarWriter, target: &LabelTarget) -> Result<PatchedText> {
    let (classes, added) = (&target.dataset.classes, target.dataset.images[target.image].objects.iter().collect());
    patched(writer, Arc::new(writer.blank(target)), &Changes { classes, added, ..Changes::default() }, target)
}

/// A new label file for each image, at the place that `label_file` gives for it.
pub fn create_all(
    writer: &dyn SidecarWriter,
    dataset: &Dataset,
    label_file: impl Fn(&Path) -> PathBuf + Sync,
) -> Result<Vec<NewFile>> {
    let create = |image: ImageIndex| {
        let label_file = label_file(&dataset.images[image].path);
        let text = fresh(writer, &LabelTarget { dataset, image, label_file: &label_file })?.parts().collect();
        Ok((label_file, text))
    };
    (0..dataset.images.len()).into_par_iter().map(create).collect()
}
