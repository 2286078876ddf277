//! Taking removed images out of the lists that make up a split, since trainers fail on a name that has no file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::dataset::{Dataset, ImageEntry};
use crate::formats::paths::stated_path;
use crate::formats::syntax::Patch;
use crate::formats::syntax::rows::{self, Row};

/// The images by name, with and without the extension.
pub struct Namesakes<'a>(FxHashMap<&'a OsStr, Vec<&'a ImageEntry>>);

impl<'a> Namesakes<'a> {
    pub fn of(dataset: &'a Dataset) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in &dataset.images {
            for name in [entry.path.file_name(), entry.path.file_stem()].into_iter().flatten() {
                by_name.entry(name).or_default().push(&**entry);
            }
        }
        Self(by_name)
    }

    /// Removes each row that fits a removed image better than any that stays.
    pub fn patch(&self, text: &str) -> Patch {
        let mut patch = Patch::default();
        for row in rows::lines(text).filter(|row| self.means_removed(*row)) {
            row.remove(&mut patch, text);
        }
        patch
    }

    /// A name may have spaces, or stand beside a class or a mark. A class may be called as an image is, less the extension.
    fn means_removed(&self, row: Row) -> bool {
        let fields = row.fields();
        let last = fields.last().filter(|field| crate::imaging::is_image_name(Path::new(field)));
        let stated: [PathBuf; 2] = [row.text, last.or(fields.first()).unwrap_or(&row.text)].map(stated_path);
        let Some((stated, images)) = stated.iter().find_map(|path| Some((path, self.0.get(path.file_name()?)?))) else {
            return false;
        };
        let shared_folders = |entry: &ImageEntry| {
            stated.iter().rev().zip(entry.path.iter().rev()).skip(1).take_while(|(a, b)| a == b).count()
        };
        images
            .iter()
            .max_by_key(|entry| (shared_folders(entry), !entry.is_removed()))
            .is_some_and(|entry| entry.is_removed())
    }
}
