//! Saving a YOLO dataset, where a change of classes reaches every file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::names;
use super::rows::{Rows, class_number, looks_like_row};
use crate::Result;
use crate::dataset::{Class, ClassIndex, Dataset};
use crate::formats::discovery::Survey;
use crate::formats::discovery::names::folder_of;
use crate::formats::revision::{Revision, Rewrite, Writer};
use crate::formats::sidecar::Sidecars;
use crate::formats::storage::Baselines;
use crate::formats::syntax::{Draft, Patch, rows};

pub struct YoloWriter {
    pub rows: Rows,
    /// Each with the text that it was opened with.
    pub name_files: Vec<(PathBuf, Option<Arc<String>>)>,
}

impl Writer for YoloWriter {
    fn rewrite(&self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        // Rows hold no names, so only an image whose own objects differ needs its file.
        let saved = Dataset { classes: revision.now.classes.clone(), ..revision.saved.clone() };
        let mut rewrites = Sidecars(self.rows).rewrite(&Revision { saved: &saved, ..*revision }, baselines)?;
        let mut names = names_of(&revision.now.classes);
        self.name_files.iter().for_each(|(file, text)| baselines.remember(file, text.clone()));
        if names == names_of(&revision.saved.classes) {
            // Rows would get another meaning if another program had changed the names.
            self.name_files.iter().for_each(|(file, _)| baselines.watch(file));
            return Ok(rewrites);
        }
        let is_renumbered = |classes: &[Class]| {
            (0..revision.opened.classes.len())
                .any(|index| classes.get(index).is_none_or(|class| class.record != Some(index as u32)))
        };
        if is_renumbered(&revision.now.classes) || is_renumbered(&revision.saved.classes) {
            rewrites.extend(renumber_strays(revision, baselines, &mut names)?);
        }
        for (file, text) in self.name_files.iter().cloned() {
            let draft = if names == names_of(&revision.opened.classes) {
                text.map(Draft::unchanged)
            } else {
                let text = text.unwrap_or_default();
                Some(Draft::new(text.clone(), names::patch(&revision.now.root.join(&file), &text, &names)?))
            };
            rewrites.push((file, draft));
        }
        Ok(rewrites)
    }
}

fn names_of(classes: &[Class]) -> Vec<&str> {
    classes.iter().map(|class| &*class.name).collect()
}

/// Keeps the meaning of label files that have no image in the dataset, such as those of a split it does not list.
/// A deleted class that they use keeps a place at the end of `names`.
fn renumber_strays<'a>(
    revision: &Revision<'a>,
    baselines: &mut Baselines,
    names: &mut Vec<&'a str>,
) -> Result<Vec<Rewrite>> {
    let mut places = places_after_merging(revision);
    let own: FxHashSet<&Path> = revision.label_files.iter().map(|file| &**file).collect();
    let folders: FxHashSet<_> = own.iter().map(|file| folder_of(file)).collect();
    let is_among_labels =
        |file: &Path| folders.contains(folder_of(file)) || file.iter().take(2).any(|part| part == "labels");
    let survey = Survey::of_folder(&revision.now.root)?;
    let mut rewrites = Vec::new();
    for file in survey.with_extension(&["txt"]).filter(|file| !own.contains(file.as_path()) && is_among_labels(file)) {
        let Some(text) = baselines.of_unread(file).ok().flatten() else { continue };
        let (mut patch, mut has_rows) = (Patch::default(), false);
        for row in rows::rows(&text).filter(|row| looks_like_row(*row)) {
            has_rows = true;
            let fields = row.fields();
            let class = row.numbers(&fields[..1]).and_then(|numbers| class_number(row, numbers[0]));
            let Some(class) = class.ok().filter(|&class| class < places.len()) else { continue };
            let place = *places[class].get_or_insert_with(|| {
                names.push(&revision.opened.classes[class].name);
                names.len() - 1
            });
            if place != class {
                patch.replace(row.span_of(fields[0]), place.to_string());
            }
        }
        rewrites.extend(has_rows.then(|| (file.clone(), Some(Draft::new(Arc::clone(&text), patch)))));
    }
    Ok(rewrites)
}

/// Where each class went. One that is gone follows its objects, if they all went to one other class.
fn places_after_merging(revision: &Revision) -> Vec<Option<ClassIndex>> {
    let places = revision.class_places();
    let mut heirs = vec![BTreeSet::new(); places.len()];
    for kept in (0..revision.now.images.len()).flat_map(|image| revision.changes(image).kept) {
        heirs[kept.before.class].insert(kept.after.class);
    }
    places
        .into_iter()
        .zip(heirs)
        .map(|(place, heirs)| place.or(heirs.first().copied().filter(|_| heirs.len() == 1)))
        .collect()
}
