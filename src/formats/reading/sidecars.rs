//! Reading each image's label file.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, NameResolver, NamedObject, identify, problems_from};
use crate::Result;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{ImageEntry, ImageIndex, LabelState};
use crate::formats::Format;
use crate::formats::paths::{folder_of, stated_path, tidied};
use crate::formats::storage::Files;
use crate::formats::syntax::rows::Row;
use crate::formats::syntax::{Flaw, Parse};
use crate::geometry::PixelSize;
use crate::support::Progress;

/// How many files are held in memory between reading them and gathering their classes.
const BATCH: usize = 2048;

/// What one label file says.
#[derive(Default)]
pub struct Labels {
    pub size: Option<PixelSize>,
    /// The image that the file says it is for.
    pub image_name: Option<String>,
    pub objects: Vec<NamedObject>,
    /// Records that could not be read. They stay in the file.
    pub skipped: Vec<Flaw>,
    /// Records that were read, but deserve a look.
    pub doubts: Vec<Flaw>,
    /// The objects are shown, but must not be edited, trained on or scored.
    pub is_unusable: bool,
}

impl Labels {
    /// Those of a file with an object on each row.
    pub fn of_rows<'a>(rows: impl Iterator<Item = Row<'a>>, read: impl Fn(Row<'a>) -> Parse<NamedObject>) -> Self {
        let mut labels = Self::default();
        for row in rows {
            labels.take(read(row));
        }
        labels
    }

    pub fn take(&mut self, record: Parse<NamedObject>) {
        match record {
            Ok(found) => self.objects.push(found),
            Err(flaw) => self.skipped.push(flaw),
        }
    }
}

pub trait SidecarReader: Send + Sync {
    /// Reads the label file of the image at `image`. An error means that none of it can be trusted.
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels>;

    /// Gives the objects of a label file the masks that are kept in pictures. Returns what is wrong with those.
    fn add_masks(&self, _files: &Files, _label_file: &Path, _labels: &mut Labels) -> Vec<Problem> {
        Vec::new()
    }

    /// Settles what only the files together can tell.
    fn finish(&self, _images: &mut [ImageEntry]) {}
}

/// The second phase of opening: reads each image's label file.
pub fn read_sidecars(
    reader: &dyn SidecarReader,
    format: Format,
    files: &Files,
    contents: &mut Contents,
    progress: &Progress,
) -> Result<()> {
    progress.begin("Reading labels", contents.images.len() as u64);
    adopt_orphans(reader, format, files, contents);
    let mut resolver = NameResolver::default();
    for first in (0..contents.images.len()).step_by(BATCH) {
        let batch = first..contents.images.len().min(first + BATCH);
        let read = |image: ImageIndex| read_one(reader, files, &contents.label_files[image], &contents.images[image]);
        let outcomes: Vec<_> = batch.clone().into_par_iter().map(read).collect();
        progress.advance(batch.len() as u64)?;
        for (image, outcome) in batch.zip(outcomes) {
            let entry = &mut contents.images[image];
            let Some((state, labels, problems)) = outcome else {
                // Being in a split says nothing of what is in a photo, as being in FlickrLogos' `no-logo` does.
                if entry.is_labelled() && format.capabilities().fits_any_folder() {
                    (entry.state, entry.listed_without_file) = (LabelState::Unlabelled, true);
                }
                continue;
            };
            (entry.state, entry.size) = (state, labels.size);
            entry.objects.reserve_exact(labels.objects.len());
            contents.problems.extend(problems.into_iter().map(|problem| Problem { image: Some(image), ..problem }));
            for found in labels.objects {
                resolver.add(contents, image, found);
            }
        }
    }
    resolver.finish(contents);
    reader.finish(&mut contents.images);
    Ok(())
}

/// `None` if the image has no label file.
fn read_one(
    reader: &dyn SidecarReader,
    files: &Files,
    file: &Path,
    image: &ImageEntry,
) -> Option<(LabelState, Labels, Vec<Problem>)> {
    if image.state == LabelState::Unreadable {
        return None;
    }
    let parse = |text: String| {
        let labels = reader.parse(&text, &files.root().join(&image.path));
        Ok((labels.map_err(|flaw| flaw.in_file(file, &text))?, text))
    };
    Some(match files.read(file).transpose()?.and_then(parse) {
        Ok((mut labels, text)) => {
            let of_masks = reader.add_masks(files, file, &mut labels);
            let is_lost = labels.is_unusable || labels.objects.is_empty() && !labels.skipped.is_empty();
            let flaws = labels.skipped.drain(..).chain(labels.doubts.drain(..)).collect();
            let problems = [problems_from(file, &text, flaws), of_masks].concat();
            (if is_lost { LabelState::Unreadable } else { LabelState::Labelled }, labels, problems)
        }
        Err(error) => {
            let problem = Problem::from_error(ProblemKind::UnreadableLabels, file, error);
            (LabelState::Unreadable, Labels::default(), vec![problem])
        }
    })
}

/// Gives each label file that is not named after an image to the image that it names, and reports the rest.
fn adopt_orphans(reader: &dyn SidecarReader, format: Format, files: &Files, contents: &mut Contents) {
    let orphans = std::mem::take(&mut contents.orphans);
    let named = |file: PathBuf| {
        identify(files.root(), &file).filter(|&found| found == format)?;
        let labels = files.read(&file).ok().flatten().and_then(|text| reader.parse(&text, Path::new("")).ok());
        Some((labels.and_then(|labels| labels.image_name).map(|name| stated_path(&name)), file))
    };
    let orphans: Vec<_> = orphans.into_par_iter().filter_map(named).collect();
    let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
    if orphans.iter().any(|(name, _)| name.is_some()) {
        let images = contents.images.iter().enumerate();
        for (index, image) in images {
            by_name.entry(image.path.file_name()).or_default().push(index);
        }
    }
    let mut adopted = FxHashSet::default();
    for (name, file) in orphans {
        let image = name.and_then(|name| match by_name.get(&name.file_name())?[..] {
            [only] => Some(only),
            ref several => several
                .iter()
                .copied()
                .find(|&image| contents.images[image].path == tidied(&folder_of(&file).join(&name))),
        });
        match image.filter(|&image| !files.root().join(&contents.label_files[image]).exists() && adopted.insert(image))
        {
            Some(image) => contents.label_files[image] = file.into(),
            None => contents.problems.push(Problem {
                is_orphan: true,
                ..Problem::new(ProblemKind::MissingImage, file, "has labels but no image")
            }),
        }
    }
}
