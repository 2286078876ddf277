//! What the formats with a label file per image share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{ClassTable, Contents, problems_from};
use super::discovery::identify;
use super::discovery::names::{folder_of, stated_path, tidied};
use super::revision::{Changes, Revision, Rewrite, Writer};
use super::storage::{Baselines, Files, in_parallel};
use super::syntax::{Draft, Flaw, Parse, Patch};
use super::{Format, NewFile};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, ImageEntry, ImageIndex, LabelState, Landmark, Object};
use crate::geometry::PixelSize;
use crate::support::Progress;
use crate::{Error, Result};

/// How many files are held in memory between reading them and gathering their classes.
const BATCH: usize = 2048;

/// What one label file says.
#[derive(Default)]
pub struct Labels {
    pub size: Option<PixelSize>,
    /// The image that the file says it is for.
    pub image_name: Option<String>,
    pub objects: Vec<Found>,
    /// Records that could not be read. They stay in the file.
    pub skipped: Vec<Flaw>,
    /// Records that were read, but deserve a look.
    pub doubts: Vec<Flaw>,
    /// The objects are shown, but must not be edited, trained on or scored.
    pub is_unusable: bool,
}

impl Labels {
    pub fn take(&mut self, record: Parse<Found>) {
        match record {
            Ok(found) => self.objects.push(found),
            Err(flaw) => self.skipped.push(flaw),
        }
    }
}

/// An object whose class, and perhaps whose landmarks, are still known by name.
#[derive(Default)]
pub struct Found {
    /// `None` if the object's class is a number already.
    pub class: Option<String>,
    pub object: Object,
    /// The name of each of the object's landmarks, if the file names them.
    pub landmark_names: Vec<String>,
}

impl Found {
    pub fn new(class: impl Into<String>, start: usize, object: Object) -> Self {
        Self { class: Some(class.into()), object: Object { record: Some(start as u32), ..object }, ..Self::default() }
    }
}

/// Gives found objects their classes, and puts named landmarks in one order per class.
#[derive(Default)]
pub struct Gatherer {
    named: Vec<(ImageIndex, usize, Vec<String>)>,
}

impl Gatherer {
    pub fn add(&mut self, contents: &mut Contents, image: ImageIndex, found: Found) {
        let Found { class, mut object, landmark_names } = found;
        if class.as_ref().is_some_and(|name| name.trim().is_empty()) {
            let problem =
                Problem::new(ProblemKind::OddRecord, &*contents.label_files[image], "an object has no class name");
            contents.problems.push(Problem {
                image: Some(image),
                object: Some(contents.images[image].objects.len()),
                ..problem
            });
        }
        match class {
            Some(name) => object.class = contents.classes.index_of(&name),
            None => contents.classes.reach(object.class),
        }
        let objects = &mut contents.images[image].objects;
        if !landmark_names.is_empty() {
            self.named.push((image, objects.len(), landmark_names));
        }
        objects.push(object);
    }

    pub fn finish(mut self, contents: &mut Contents) {
        // The fullest objects go first, so that they set the order and the others only fill gaps.
        self.named.sort_by_key(|(_, _, names)| std::cmp::Reverse(names.len()));
        let mut slots = Slots::default();
        for (image, index, names) in self.named {
            let object = &mut contents.images[image].objects[index];
            let order: Vec<_> = names.iter().map(|name| slots.of(&mut contents.classes, object.class, name)).collect();
            let mut landmarks = vec![Landmark::default(); order.iter().max().map_or(0, |last| last + 1)];
            order.iter().zip(&object.landmarks).for_each(|(&slot, landmark)| landmarks[slot] = *landmark);
            object.landmarks = landmarks;
            if !order.is_sorted() {
                let class = &contents.classes.list[object.class].name;
                let message = format!("lists the landmarks of a {class} in another order; they were placed by name");
                let problem = Problem::new(ProblemKind::LandmarkOrder, &*contents.label_files[image], message);
                contents.problems.push(Problem { image: Some(image), object: Some(index), ..problem });
            }
        }
    }
}

#[derive(Default)]
struct Slots(FxHashMap<usize, FxHashMap<String, usize>>);

impl Slots {
    fn of(&mut self, classes: &mut ClassTable, class: usize, name: &str) -> usize {
        let names = &mut classes.list[class].landmarks.names;
        let slots = self.0.entry(class).or_insert_with(|| names.iter().cloned().zip(0..).collect());
        slots.get(name).copied().unwrap_or_else(|| {
            slots.insert(name.to_owned(), names.len());
            names.push(name.to_owned());
            names.len() - 1
        })
    }
}

pub trait SidecarReader: Send + Sync {
    /// Reads the label file of the image at `image`. An error means that none of it can be trusted.
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels>;
}

/// The second phase of opening: reads each image's label file.
pub fn read_all(
    reader: &dyn SidecarReader,
    format: Format,
    files: &Files,
    contents: &mut Contents,
    progress: &Progress,
) -> Result<()> {
    progress.begin("Reading labels", contents.images.len() as u64);
    adopt_orphans(reader, format, files, contents);
    let mut gatherer = Gatherer::default();
    for first in (0..contents.images.len()).step_by(BATCH) {
        let batch = first..contents.images.len().min(first + BATCH);
        let read = |image: ImageIndex| read_one(reader, files, &contents.label_files[image], &contents.images[image]);
        let outcomes: Vec<_> = batch.clone().into_par_iter().map(read).collect();
        progress.advance(batch.len() as u64)?;
        for (image, outcome) in batch.zip(outcomes) {
            let Some((state, labels, problems)) = outcome else { continue };
            let entry = &mut contents.images[image];
            (entry.state, entry.size) = (state, labels.size);
            entry.objects.reserve_exact(labels.objects.len());
            contents.problems.extend(problems.into_iter().map(|problem| Problem { image: Some(image), ..problem }));
            labels.objects.into_iter().for_each(|found| gatherer.add(contents, image, found));
        }
    }
    gatherer.finish(contents);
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
            let is_lost = labels.is_unusable || labels.objects.is_empty() && !labels.skipped.is_empty();
            let flaws = labels.skipped.drain(..).chain(labels.doubts.drain(..)).collect();
            let problems = problems_from(file, &text, flaws);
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
        images.for_each(|(index, image)| by_name.entry(image.path.file_name()).or_default().push(index));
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
            None => contents.problems.push(Problem::new(ProblemKind::MissingImage, file, "has labels but no image")),
        }
    }
}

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
        size_of(self.dataset, self.image)
    }
}

/// The size that the labels state, or else the image's own.
pub fn size_of(dataset: &Dataset, image: ImageIndex) -> Option<PixelSize> {
    dataset.images[image].size.or_else(|| crate::imaging::upright_size(&dataset.image_path(image)).ok())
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
