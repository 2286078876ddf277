//! What the formats with one file for many images share, COCO aside.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Format;
use super::contents::{Contents, Source};
use super::discovery::locating::{Locator, add_unlisted};
use super::discovery::names::split_of_document;
use super::gathering::{Found, Gatherer};
use super::syntax::{Flaw, Parse};
use crate::Result;
use crate::dataset::{Class, ImageEntry, ImageIndex, LabelState};
use crate::geometry::PixelSize;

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
    pub is_unlabelled: bool,
    pub objects: Vec<Found>,
}

impl Listed {
    pub fn take(&mut self, record: Parse<Found>, flaws: &mut Vec<Flaw>) {
        match record {
            Ok(found) => self.objects.push(found),
            Err(flaw) => flaws.push(flaw),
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
        let sheet = parse(&file, &text).map_err(|flaw| source.error(&file, &text, flaw))?;
        let names: Vec<_> = sheet.images.iter().map(|image| &image.name).collect();
        let locator = Locator::new(source.root(), &file, &names);
        let paths: Vec<_> = names.iter().map(|name| locator.path(name)).collect();
        Ok((
            Book {
                image_folder: locator.folder().to_owned(),
                header: sheet.header.clone(),
                file,
                text: Arc::new(text),
            },
            sheet,
            paths,
        ))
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
                let state = if listed.is_unlabelled { LabelState::Unlabelled } else { LabelState::Labelled };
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
