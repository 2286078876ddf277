//! Files that were edited both here and by another program.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::pictures::owner_of;
use crate::Result;
use crate::formats::saving::Store;
use crate::formats::storage::backups::SetAside;
use crate::formats::storage::{Content, read_bytes};

/// Of a change that is held back by a conflict, at most this many further files are set aside.
const MOST_SET_ASIDE: usize = 100;

/// Which of two versions of a file to go on with. The other is kept under `.lookonce/set-aside/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The one edited here.
    Mine,
    /// The one that another program left. The dataset must then be opened again.
    Theirs,
}

impl Store {
    /// Nothing more is written until these are settled.
    pub(crate) fn conflicts(&self) -> &BTreeSet<PathBuf> {
        &self.conflicts
    }

    pub(super) fn hold(&mut self, contents: BTreeMap<PathBuf, Content>) -> Result<()> {
        self.held.extend(contents.clone());
        let aside = SetAside::new(self.root());
        for (index, (file, content)) in contents.iter().enumerate() {
            if let Some(body) =
                content.body.as_ref().filter(|_| index < MOST_SET_ASIDE || self.conflicts.contains(file))
            {
                aside.keep(file, "mine", &body.parts().concat())?;
            }
        }
        Ok(())
    }

    pub(crate) fn settle(&mut self, version: Version) -> Result<()> {
        let (root, mut contents) = (&self.opened.dataset.root, self.held.clone());
        let aside = SetAside::new(root);
        if version == Version::Theirs {
            // A photo's boxes and masks are of one version.
            let theirs: BTreeSet<_> = self.conflicts.iter().map(|file| owner_of(file)).collect();
            contents.retain(|file, _| !theirs.contains(&owner_of(file)));
        }
        for file in self.conflicts.iter().filter(|_| version == Version::Mine) {
            if let Some(theirs) = read_bytes(&root.join(file))? {
                aside.keep(file, "theirs", &theirs)?;
            }
            self.baselines.accept_disk(file)?;
        }
        // Labels that go with other classes than the files have would get a wrong meaning.
        let is_about_classes =
            self.holds_class_change || self.class_lists().iter().any(|list| self.conflicts.contains(list));
        if version == Version::Theirs && self.keep_disputed_photos(is_about_classes)? {
            contents.retain(|file, _| !self.opened.image_lists.contains(file));
        }
        if version == Version::Mine || !is_about_classes {
            self.commit(contents)?;
        } else {
            self.untidy_classes = None;
        }
        (self.held, self.conflicts, self.holds_class_change) = Default::default();
        Ok(())
    }
}
