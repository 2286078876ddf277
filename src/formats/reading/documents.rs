//! What the formats with one file for many images share, COCO aside.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Contents, Locator, NameResolver, NamedObject, ReaderInput, add_unlisted};
use crate::Result;
use crate::dataset::{Class, ImageEntry, ImageIndex, LabelState};
use crate::formats::paths::{file_name, folder_of, name_within, split_of_document};
use crate::formats::saving::{DocumentFile, Documents, ImagePlace};
use crate::formats::syntax::{Flaw, Parse, is_fraction};
use crate::geometry::{PixelSize, Size, Transform};
use crate::imaging::upright_size;

/// What one file says.
#[derive(Default)]
pub struct ParsedDocument<L = ()> {
    /// What a writer needs to remember of it.
    pub layout: L,
    /// The classes that it declares.
    pub classes: Vec<Class>,
    pub images: Vec<ListedImage>,
    pub flaws: Vec<Flaw>,
}

/// An image in a file. One that is listed several times has all the objects.
#[derive(Default)]
pub struct ListedImage {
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
    pub objects: Vec<NamedObject>,
}

impl ListedImage {
    pub fn take(&mut self, record: Parse<NamedObject>, flaws: &mut Vec<Flaw>) {
        match record {
            Ok(found) => self.objects.push(found),
            Err(flaw) => {
                self.has_skipped = true;
                flaws.push(flaw);
            }
        }
    }

    pub fn state(&self) -> LabelState {
        if self.has_skipped && self.objects.is_empty() {
            LabelState::Unreadable
        } else if self.is_unlabelled {
            LabelState::Unlabelled
        } else {
            LabelState::Labelled
        }
    }
}

/// Reads every file of a format. Where several list an image, the first that names a split counts.
pub fn read_documents<L: Default + Send>(
    input: &ReaderInput,
    parse: impl Fn(&Path, &str) -> Parse<ParsedDocument<L>> + Sync,
) -> Result<(Contents, Documents<L>)> {
    let mut files = input.documents()?;
    files.sort_by_cached_key(|file| split_of_document(file).is_none_or(|split| &*split == "trainval"));
    let read_file = |file: PathBuf| {
        let text = input.read(&file)?;
        let mut parsed = parse(&file, &text).map_err(|flaw| input.error(&file, &text, flaw))?;
        let (paths, image_folder) = locate(input.root(), &file, &parsed.images);
        if !input.format.is_writable() && is_in_fractions(&parsed) {
            scale_to_pixels(input.root(), &mut parsed, &paths);
        }
        let layout = std::mem::take(&mut parsed.layout);
        Ok((DocumentFile { file, text: Arc::new(text), image_folder, layout }, parsed, paths))
    };
    let (mut contents, mut documents, mut resolver) =
        (Contents::default(), Documents::default(), NameResolver::default());
    contents.classes.declare_noted(input.format, input.notes);
    let mut places: FxHashMap<_, ImageIndex> = FxHashMap::default();
    for outcome in files.into_par_iter().map(read_file).collect::<Vec<Result<_>>>() {
        let (document, parsed, paths) = outcome?;
        let (label_file, split) = (Arc::<Path>::from(&*document.file), split_of_document(&document.file));
        for class in parsed.classes {
            contents.classes.declare_if_new(class);
        }
        for (listed, path) in parsed.images.into_iter().zip(paths) {
            let image = *places.entry(path.into_os_string()).or_insert_with_key(|path| {
                documents.places.push(ImagePlace { document: documents.files.len(), spans: Vec::new() });
                let entry =
                    ImageEntry { path: path.into(), size: listed.size, state: listed.state(), ..ImageEntry::default() };
                contents.push(entry, label_file.clone())
            });
            if let Some(split) = listed.split.as_ref().or(split.as_ref()) {
                contents.assign_split(image, split);
            }
            if documents.places[image].document == documents.files.len() {
                documents.places[image].spans.push(listed.span);
                for found in listed.objects {
                    resolver.add(&mut contents, image, found);
                }
            }
        }
        contents.report(&document.file, &document.text, parsed.flaws);
        documents.files.push(document);
    }
    resolver.finish(&mut contents);
    add_unlisted(input, &mut contents, &mut documents);
    Ok((contents, documents))
}

/// Reads the documents of a format that is not written.
pub fn list_documents(input: &ReaderInput, parse: fn(&Path, &str) -> Parse<ParsedDocument>) -> Result<Contents> {
    Ok(read_documents(input, parse)?.0)
}

/// The path of each image, and the folder that the names of further ones should start from.
fn locate(root: &Path, file: &Path, images: &[ListedImage]) -> (Vec<PathBuf>, PathBuf) {
    let (mut subsets, mut first_subsets) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
    let mut names_repeat = false;
    for (index, image) in images.iter().enumerate() {
        let subset = image.subset.as_deref().filter(|subset| name_within(&image.name, subset).is_none());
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
fn is_in_fractions(parsed: &ParsedDocument<impl Sized>) -> bool {
    let rects = || parsed.images.iter().flat_map(|image| &image.objects).filter_map(|found| found.object.rect);
    let sides = || rects().flat_map(|rect| rect.sides());
    let is_plain = |found: &NamedObject| found.object.shape.is_box() && found.object.landmarks.is_empty();
    sides().all(is_fraction)
        && sides().any(|side| side.fract() != 0.0)
        && parsed.images.iter().flat_map(|image| &image.objects).all(is_plain)
}

fn scale_to_pixels(root: &Path, parsed: &mut ParsedDocument<impl Sized>, paths: &[PathBuf]) {
    let mut sizes = FxHashMap::default();
    for (image, path) in parsed.images.iter_mut().zip(paths) {
        let Some(start) = image.objects.first().and_then(|found| found.object.record) else { continue };
        // Fractions hold for the image as it is now, whatever size it had when they were written.
        image.size = sizes.entry(path).or_insert_with(|| upright_size(&root.join(path)).ok()).or(image.size);
        let Some(size) = image.size else {
            image.objects.clear();
            let flaw = Flaw::new(start as usize, "is in fractions of an image whose size is not known");
            image.take(Err(flaw), &mut parsed.flaws);
            continue;
        };
        let pixels_from_fractions = Transform::between(&Size::new(1.0, 1.0).into(), &size.into());
        for found in &mut image.objects {
            found.object.rect = found.object.rect.map(|rect| pixels_from_fractions.rect(&rect));
        }
    }
}
