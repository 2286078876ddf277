//! Where a save may write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::formats::saving::Store;
use crate::formats::storage::{backups, folder, journal};
use crate::{Error, Result};

impl Store {
    /// Lets saving change files in or under a folder that lies outside the dataset's own.
    pub fn allow(&mut self, folder: &Path) {
        self.allowed.push(folder::real_path(&std::path::absolute(folder).unwrap_or_default()));
    }

    /// The outside folders for want of which the last save failed.
    pub fn not_allowed(&self) -> &BTreeSet<PathBuf> {
        &self.not_allowed
    }

    /// Fails if writing these files would reach a folder that the user has not agreed to.
    pub(super) fn check_allowed(&mut self, files: &[&Path]) -> Result<()> {
        let own = [journal::path(), backups::originals()];
        let files: Vec<_> = files.iter().copied().chain(own.iter().map(PathBuf::as_path)).collect();
        self.not_allowed = folder::outside(self.root(), &files);
        self.not_allowed.retain(|folder| !self.allowed.iter().any(|allowed| folder.starts_with(allowed)));
        match self.not_allowed.first() {
            Some(folder) => Err(Error::file(folder, "is outside the dataset's folder, so nothing was written")),
            None => Ok(()),
        }
    }

    /// Fails if one of these files belongs in a folder that was there, and is no more. Making it again would hide that.
    pub(super) fn check_folders(&self, files: &[&Path]) -> Result<()> {
        let is_missing = |folder: &&Path| !self.root().join(folder).is_dir();
        for folder in folder::folders_of(files) {
            let Some(missing) = folder.ancestors().take_while(is_missing).last() else { continue };
            let has_image = self.opened.dataset.images.iter().any(|image| image.path.starts_with(missing));
            if has_image || self.baselines.has_file_in(missing) {
                return Err(folder::gone(&self.root().join(missing)));
            }
        }
        Ok(())
    }
}
