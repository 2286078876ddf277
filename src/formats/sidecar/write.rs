//! Patching each image's label file, or making it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::dataset::{Dataset, ImageIndex, LabelState};
use crate::formats::NewFile;
use crate::formats::revision::{Changes, Revision, Rewrite, Writer};
use crate::formats::storage::{Baselines, in_parallel};
use crate::formats::syntax::{Draft, Flaw, Parse, Patch};
use crate::geometry::PixelSize;
use crate::{Error, Result};

/// The image that a label file is written for.
pub struct Subject<'a> {
    dataset: &'a Dataset,
    image: ImageIndex,
    pub label_file: &'a Path,
}

impl Subject<'_> {
    pub fn path(&self) -> &Path {
        &self.dataset.images[self.image].path
    }

    pub fn size(&self) -> Option<PixelSize> {
        self.dataset.image_size(self.image)
    }
}

pub trait SidecarWriter: Send + Sync {
    /// The file of an image without objects.
    fn blank(&self, subject: &Subject) -> String;

    fn patch(&self, text: &str, changes: &Changes, subject: &Subject) -> Parse<Patch>;
}

/// Saves a format by its files per image alone.
pub struct Sidecars<W>(pub W);

impl<W: SidecarWriter> Writer for Sidecars<W> {
    fn rewrite(&self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let mut images = revision.changed_since(revision.saved);
        images.retain(|&image| revision.opened.images[image].state != LabelState::Unreadable);
        baselines.load(images.iter().map(|&image| &*revision.label_files[image]))?;
        let rewrite = |&image: &ImageIndex| {
            let label_file = &*revision.label_files[image];
            let subject = Subject { dataset: revision.now, image, label_file };
            let (opened, now) = (&revision.opened.images[image], &revision.now.images[image]);
            let draft = match baselines.of(label_file) {
                _ if now.state == LabelState::Unlabelled && now.objects.is_empty() => None,
                Some(text) => Some(draft(&self.0, text, &revision.changes(image), &subject)?),
                None if now.state == opened.state && now.objects.is_empty() => None,
                None => Some(fresh(&self.0, &subject)?),
            };
            Ok((label_file.to_owned(), draft))
        };
        in_parallel(&images, rewrite).into_iter().collect()
    }
}

fn draft(writer: &dyn SidecarWriter, text: Arc<String>, changes: &Changes, subject: &Subject) -> Result<Draft> {
    let blame = |flaw: Flaw| Error::file(subject.dataset.root.join(subject.label_file), flaw.message);
    let patch = writer.patch(&text, changes, subject).map_err(blame)?;
    Ok(Draft::new(text, patch))
}

fn fresh(writer: &dyn SidecarWriter, subject: &Subject) -> Result<Draft> {
    draft(writer, Arc::new(writer.blank(subject)), &Changes::all_new(subject.dataset, subject.image), subject)
}

/// A new label file for each image, at the place that `label_file` gives for it.
pub fn create_all(
    writer: &dyn SidecarWriter,
    dataset: &Dataset,
    label_file: impl Fn(&Path) -> PathBuf + Sync,
) -> Result<Vec<NewFile>> {
    let create = |image: ImageIndex| {
        let label_file = label_file(&dataset.images[image].path);
        let text = fresh(writer, &Subject { dataset, image, label_file: &label_file })?.parts().collect();
        Ok((label_file, text))
    };
    (0..dataset.images.len()).into_par_iter().map(create).collect()
}
