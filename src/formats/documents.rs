//! What the formats with one file for many images share, COCO aside.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Format;
use super::contents::{Contents, Source};
use super::discovery::locating::{Locator, add_unlisted};
use super::discovery::names::{file_name, folder_of, split_of_document};
use super::gathering::{Found, Gatherer};
use super::syntax::{Flaw, Parse};
use super::yolo::is_fraction;
use crate::Result;
use crate::dataset::{Class, ImageEntry, ImageIndex, LabelState};
use crate::geometry::{PixelSize, Size, Transform};
use crate::imaging::upright_size;

/// What one file says.
#[derive(Default)]
pub struct Sheet {
    /// The classes that it declares.
    pub classes: Vec<Class>,
    /// Where it declares them.
    pub header: Option<Range<usize>>,
    pub images: Vec<Listed>,
    pub flaws: Vec<Flaw>,
}

/// An image in a file. One that is listed several times has all the objects.
#[derive(Default)]
pub struct Listed {
    pub name: String,
    /// Where it is in the file, for a format that is written.
    pub span: Range<usize>,
    pub size: Option<PixelSize>,
    pub split: Option<Arc<str>>,
    /// The group within which its name is unique, in lower case. Each group may have a folder of that name.
    pub subset: Option<String>,
    pub is_unlabelled: bool,
    /// Whether a record of it could not be read, so that having no objects does not mean that it is empty.
    pub has_skipped: bool,
    pub objects: Vec<Found>,
}

impl Listed {
    pub fn take(&mut self, record: Parse<Found>, flaws: &mut Vec<Flaw>) {
        match record {
            Ok(found) => self.objects.push(found),
            Err(flaw) => {
                self.has_skipped = true;
                flaws.push(flaw);
            }
        }
    }

    fn state(&self) -> LabelState {
        if self.has_skipped && self.objects.is_empty() {
            LabelState::Unreadable
        } else if self.is_unlabelled {
            LabelState::Unlabelled
        } else {
            LabelState::Labelled
        }
    }
}

/// One file as it was opened.
pub struct Book {
    pub file: PathBuf,
    pub text: Arc<String>,
    /// The folder that its image names start from.
    pub image_folder: PathBuf,
    pub header: Option<Range<usize>>,
}

/// Where an image is listed, or would be.
pub struct Home {
    pub book: usize,
    pub spans: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Library {
    pub books: Vec<Book>,
    pub homes: Vec<Home>,
}

/// Reads every file of a format. Where several list an image, the first that names a split counts.
pub fn read(
    source: &Source,
    format: Format,
    parse: impl Fn(&Path, &str) -> Parse<Sheet> + Sync,
) -> Result<(Contents, Library)> {
    let mut files = source.documents(format)?;
    files.sort_by_cached_key(|file| split_of_document(file).is_none_or(|split| &*split == "trainval"));
    let read_file = |file: PathBuf| {
        let text = source.read(&file)?;
        let mut sheet = parse(&file, &text).map_err(|flaw| source.error(&file, &text, flaw))?;
        let (paths, image_folder) = locate(source.root(), &file, &sheet.images);
        if !format.is_writable() && is_in_fractions(&sheet) {
            scale_to_pixels(source.root(), &mut sheet, &paths);
        }
        Ok((Book { image_folder, header: sheet.header.clone(), file, text: Arc::new(text) }, sheet, paths))
    };
    let (mut contents, mut library, mut gatherer) = (Contents::default(), Library::default(), Gatherer::default());
    if !format.lists_classes() {
        source.notes.declare_classes(&mut contents.classes);
    }
    let mut places: FxHashMap<_, ImageIndex> = FxHashMap::default();
    for outcome in files.into_par_iter().map(read_file).collect::<Vec<Result<_>>>() {
        let (book, sheet, paths) = outcome?;
        let (label_file, split) = (Arc::<Path>::from(&*book.file), split_of_document(&book.file));
        for class in sheet.classes {
            if contents.classes.find(&class.name).is_none() {
                contents.classes.declare(class);
            }
        }
        for (listed, path) in sheet.images.into_iter().zip(paths) {
            let image = *places.entry(path.into_os_string()).or_insert_with_key(|path| {
                let state = listed.state();
                library.homes.push(Home { book: library.books.len(), spans: Vec::new() });
                contents.push(
                    ImageEntry { path: path.into(), size: listed.size, state, ..ImageEntry::default() },
                    label_file.clone(),
                )
            });
            if let Some(split) = listed.split.as_ref().or(split.as_ref()) {
                contents.assign_split(image, split);
            }
            if library.homes[image].book == library.books.len() {
                library.homes[image].spans.push(listed.span);
                listed.objects.into_iter().for_each(|found| gatherer.add(&mut contents, image, found));
            }
        }
        contents.report(&book.file, &book.text, sheet.flaws);
        library.books.push(book);
    }
    gatherer.finish(&mut contents);
    let homes: Vec<_> = library.books.iter().map(|book| (&*book.file, &*book.image_folder)).collect();
    let unlisted = add_unlisted(source, &mut contents, &homes);
    library.homes.extend(unlisted.into_iter().map(|book| Home { book, spans: Vec::new() }));
    Ok((contents, library))
}

/// The path of each image, and the folder that the names of further ones should start from.
fn locate(root: &Path, file: &Path, images: &[Listed]) -> (Vec<PathBuf>, PathBuf) {
    let (mut subsets, mut first_subsets) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
    let mut names_repeat = false;
    for (index, image) in images.iter().enumerate() {
        let is_in_name = |subset: &&str| image.name.to_lowercase().starts_with(&format!("{subset}/"));
        let subset = image.subset.as_deref().filter(|subset| !is_in_name(subset));
        subsets.entry(subset).or_default().push(index);
        if subset.is_some() {
            names_repeat |= *first_subsets.entry(&image.name).or_insert(subset) != subset;
        }
    }
    let (mut paths, mut image_folder) = (vec![PathBuf::new(); images.len()], None);
    for (subset, members) in &subsets {
        let names: Vec<_> = members.iter().map(|&index| &images[index].name).collect();
        let locator = match subset {
            Some(subset) => Locator::in_subset(root, file, &names, subset, names_repeat),
            None => Locator::new(root, file, &names),
        };
        for (&index, name) in members.iter().zip(names) {
            paths[index] = locator.path(name);
        }
        let folder = locator.folder();
        let is_one_of_several =
            subsets.len() > 1 && subset.is_some_and(|subset| file_name(folder).to_lowercase() == subset);
        image_folder.get_or_insert_with(|| if is_one_of_several { folder_of(folder) } else { folder }.to_owned());
    }
    (paths, image_folder.unwrap_or_else(|| folder_of(file).to_owned()))
}

/// Whether every box is so small that its numbers must be fractions of the image.
fn is_in_fractions(sheet: &Sheet) -> bool {
    let rects = || sheet.images.iter().flat_map(|image| &image.objects).filter_map(|found| found.object.rect);
    let sides = || rects().flat_map(|rect| [rect.x1, rect.y1, rect.x2, rect.y2]);
    let is_plain = |found: &Found| found.object.outline.is_none() && found.object.landmarks.is_empty();
    sides().all(is_fraction)
        && sides().any(|side| side.fract() != 0.0)
        && sheet.images.iter().flat_map(|image| &image.objects).all(is_plain)
}

fn scale_to_pixels(root: &Path, sheet: &mut Sheet, paths: &[PathBuf]) {
    let mut sizes = FxHashMap::default();
    for (image, path) in sheet.images.iter_mut().zip(paths) {
        let Some(start) = image.objects.first().and_then(|found| found.object.record) else { continue };
        // Fractions hold for the image as it is now, whatever size it had when they were written.
        image.size = sizes.entry(path).or_insert_with(|| upright_size(&root.join(path)).ok()).or(image.size);
        let Some(size) = image.size else {
            image.objects.clear();
            let flaw = Flaw::new(start as usize, "is in fractions of an image whose size is not known");
            image.take(Err(flaw), &mut sheet.flaws);
            continue;
        };
        let pixels_from_fractions = Transform::between(&Size::new(1.0, 1.0).into(), &size.into());
        for found in &mut image.objects {
            found.object.rect = found.object.rect.map(|rect| pixels_from_fractions.rect(&rect));
        }
    }
}
