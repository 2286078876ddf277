//! Naming the photos and label files that a dataset's folder holds but that were not read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Survey};
use crate::dataset::LabelState;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::formats::Format;
use crate::formats::paths::folder_of;

/// Keeps the reader of `format` from the files of other, distinctive formats that lie where its own would.
pub fn withhold_foreign(survey: &Survey, format: Format, contents: &mut Contents) {
    let foreign = survey.distinctive.iter().filter(|(_, own)| *own != format);
    let foreign: FxHashMap<_, _> = foreign.map(|(file, own)| (file.as_path(), own.title())).collect();
    if foreign.is_empty() {
        return;
    }
    contents.orphans.retain(|file| !foreign.contains_key(file.as_path()));
    let (mut has_own, mut has_foreign) = (false, false);
    for (image, file) in contents.images.iter_mut().zip(&contents.label_files) {
        if let Some(title) = foreign.get(&**file) {
            let message = format!("holds {title} labels, but the dataset is read as {}", format.title());
            contents.problems.push(Problem::new(ProblemKind::UnreadableLabels, &**file, message));
            (image.state, has_foreign) = (LabelState::Unreadable, true);
        } else {
            has_own = has_own || survey.root.join(file).is_file();
        }
    }
    contents.has_labels &= has_own || !has_foreign;
}

/// Adds what lies around the images that a `data.yaml` led to, in folders that the survey did not cover.
pub fn survey_image_folders(survey: &mut Survey, contents: &Contents) {
    let folders: FxHashSet<_> = contents.images.iter().map(|image| folder_of(&image.path).as_os_str()).collect();
    let is_uncovered = |folder: &&Path| survey.named.is_some() || folder.starts_with("..") || folder.has_root();
    let folders: BTreeSet<_> = folders.into_iter().map(Path::new).filter(is_uncovered).collect();
    let is_topmost = |folder: &&&Path| !folder.ancestors().skip(1).any(|above| folders.contains(above));
    for folder in folders.iter().filter(is_topmost) {
        let Ok(found) = Survey::of_folder(&survey.root.join(folder)) else { continue };
        survey.undecodable.extend(found.undecodable.iter().map(|file| folder.join(file)));
        survey.unreached.extend(found.unreached.into_iter().map(|(file, cause)| (folder.join(file), cause)));
    }
}

/// Reports photos that cannot be decoded, and whatever could not be looked at.
pub fn report_passed_over(survey: &Survey, contents: &mut Contents) {
    for (file, cause) in &survey.unreached {
        contents.problems.push(Problem::new(ProblemKind::UnreadableLabels, file, format!("was not read: {cause}")));
    }
    if survey.undecodable.is_empty() {
        return;
    }
    // A raw file beside its JPEG is the same photo, and one that a label file lists is examined like any other.
    let listed: FxHashSet<_> = contents.images.iter().map(|image| image.path.with_extension("")).collect();
    let mut counts = BTreeMap::<_, usize>::new();
    for file in &survey.undecodable {
        if survey.images.is_empty() && survey.named.is_none() || !listed.contains(&file.with_extension("")) {
            let format = file.extension().unwrap_or_default().to_string_lossy().to_uppercase();
            let message = format!("is a photo in {format}, which lookonce cannot decode; convert it to JPEG or PNG");
            contents.problems.push(Problem::new(ProblemKind::UnreadableImage, file, message));
            *counts.entry(format).or_default() += 1;
        }
    }
    if !counts.is_empty() {
        let counts = Vec::from_iter(counts.iter().map(|(format, count)| format!("{count} {format}"))).join(", ");
        contents.remarks.push(format!("left out the photos that lookonce cannot decode: {counts}"));
    }
}
