//! Saving the formats with one file, a document, for many images.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Revision, Rewrite, Writer};
use crate::Result;
use crate::dataset::{Dataset, ImageIndex};
use crate::formats::storage::Baselines;
use crate::formats::syntax::{Parse, Patch, PatchedText};

/// A document as it was opened. `layout` is what its format remembers of it.
pub struct DocumentFile<L> {
    pub file: PathBuf,
    pub text: Arc<String>,
    /// The folder that its image names start from.
    pub image_folder: PathBuf,
    pub layout: L,
}

/// The document that lists an image, or that will once the image has labels.
pub struct ImagePlace {
    pub document: usize,
    /// The image's records there. Their ends are known only where the format needs them.
    pub spans: Vec<Range<usize>>,
}

/// The images of one document whose labels have changed, each with its records.
pub type ChangedImages<'a> = [(ImageIndex, &'a [Range<usize>])];

#[derive(Default)]
pub struct Documents<L> {
    pub files: Vec<DocumentFile<L>>,
    /// One for each image of the dataset.
    pub places: Vec<ImagePlace>,
}

impl<L> Documents<L> {
    /// The first of the documents whose names start from the nearest folder above an image.
    pub fn covering(&self) -> impl Fn(&Path) -> Option<usize> + use<L> {
        let folders = self.files.iter().enumerate().rev().map(|(index, file)| (file.image_folder.clone(), index));
        let by_folder: rustc_hash::FxHashMap<_, _> = folders.collect();
        move |image| image.ancestors().find_map(|folder| by_folder.get(folder).copied())
    }

    /// Gives the next image a place in a document that does not list it yet. Returns that file.
    pub fn reserve(&mut self, document: usize) -> Arc<Path> {
        self.places.push(ImagePlace { document, spans: Vec::new() });
        self.files[document].file.as_path().into()
    }
}

/// What a format's layout does to make its documents writable.
pub trait PatchDocument: Sized + Send {
    fn patch(document: &DocumentFile<Self>, images: &ChangedImages, revision: &Revision) -> Parse<Patch>;
}

impl<L: PatchDocument> Writer for Documents<L> {
    fn rewrite(&mut self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let mut changed = vec![Vec::new(); self.files.len()];
        for image in revision.changed_since(revision.opened) {
            changed[self.places[image].document].push((image, &self.places[image].spans[..]));
        }
        let rewrite = |(document, images): (&DocumentFile<L>, Vec<_>)| {
            let DocumentFile { file, text, .. } = document;
            baselines.remember(file, Some(text.clone()));
            let patch = L::patch(document, &images, revision).map_err(|flaw| flaw.in_file(file, text))?;
            Ok((file.clone(), Some(PatchedText::new(text.clone(), patch))))
        };
        self.files.iter().zip(changed).map(rewrite).collect()
    }

    fn add_images(&mut self, dataset: &Dataset, label_files: &mut Vec<Arc<Path>>) {
        let covering = self.covering();
        for image in &dataset.images[label_files.len()..] {
            label_files.push(self.reserve(covering(&image.path).unwrap_or(0)));
        }
    }
}
