//! Joining a dataset's COCO files into one list of images and one of classes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, outline_at};
use super::write::{Book, CocoWriter, Home, KnownCategory};
use crate::Result;
use crate::dataset::{Class, ClassIndex, ImageEntry, LabelState, OutlineSource, Shape};
use crate::formats::Format;
use crate::formats::contents::{Contents, Source, class_name, placeholder_name};
use crate::formats::discovery::locating::{Locator, add_unlisted};
use crate::formats::discovery::names::{file_name, folder_of, split_of_document, stem};
use crate::formats::syntax::json::Id;
use crate::formats::syntax::{Flaw, stated_size};

pub fn list(source: &Source) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut writer = CocoWriter::default();
    for (file, split) in choose_files(source, &mut contents.remarks)? {
        let text = Arc::new(source.read(&file)?);
        let mut document = Document::parse(&text).map_err(|flaw| source.error(&file, &text, flaw))?;
        let names: Vec<_> = document.images.iter().map(|(_, image)| image.name()).collect();
        let locator = Locator::new(source.root(), &file, &names);
        let paths: Vec<_> = names.iter().map(|name| locator.path(name)).collect();
        if repeats_earlier_files(&contents, &paths, &split) {
            contents.remarks.push(format!("{} labels the same images again and was left out", file.display()));
            continue;
        }
        let (categories, classes) = read_classes(&mut document, &mut contents);
        let label_file = Arc::<Path>::from(&*file);
        let shared = text.clone();
        let outlines = OutlineSource::new(move |object| outline_at(&shared, object.record? as usize));
        let mut ids = FxHashSet::default();
        for ((start, image), path) in std::mem::take(&mut document.images).into_iter().zip(paths) {
            if !ids.insert(image.id.clone()) {
                document.flaws.push(Flaw::new(
                    start,
                    format!("image id {} is used twice; its labels went to the first", image.id),
                ));
                continue;
            }
            let mut objects = document.objects.take(&image.id);
            for object in &mut objects {
                object.class = classes[object.class];
                if object.shape == Shape::BoxWithOutline {
                    object.outline = Some(outlines.clone());
                }
            }
            let size = stated_size(image.width.map(|side| side.0), image.height.map(|side| side.0));
            let (id, text_id) = match image.id {
                Id::Number(id) => (Some(id), None),
                Id::Text(id) => (None, Some(id)),
            };
            let state = LabelState::Labelled;
            contents.push(
                ImageEntry { path, id, text_id, size, split: split.clone(), state, objects, ..ImageEntry::default() },
                label_file.clone(),
            );
            writer.homes.push(Home { book: writer.books.len(), start: Some(start) });
        }
        for (id, objects) in document.objects.list.iter().filter(|(_, objects)| !objects.is_empty()) {
            let start = objects[0].record.unwrap_or_default() as usize;
            document
                .flaws
                .push(Flaw::new(start, format!("annotations are for image {id}, which the file does not list")));
        }
        contents.report(&file, &text, document.flaws);
        let last_image_id = ids.iter().filter_map(Id::number).max().unwrap_or(0);
        let (parts, image_folder) = (document.parts, locator.folder().to_owned());
        writer.books.push(Book { file, text: text.clone(), parts, image_folder, categories, last_image_id });
    }
    let homes: Vec<_> = writer.books.iter().map(|book| (&*book.file, &*book.image_folder)).collect();
    let unlisted = add_unlisted(source, &mut contents, &homes);
    writer.homes.extend(unlisted.into_iter().map(|book| Home { book, start: None }));
    Ok(Contents { writer: Some(Box::new(writer)), ..contents })
}

/// The files to read, each with its split. Those that overlap others come last.
fn choose_files(source: &Source, remarks: &mut Vec<String>) -> Result<Vec<(PathBuf, Option<Arc<str>>)>> {
    let mut files = source.documents(Format::Coco)?;
    let all = files.clone();
    files.retain(|file| {
        let boxes = file.with_file_name(file_name(file).replace("person_keypoints_", "instances_"));
        let is_second = boxes != *file && all.contains(&boxes);
        remarks.extend(is_second.then(|| format!("{} was left out; open that file to use it", file.display())));
        !is_second
    });
    let is_alone = files.len() == 1;
    let own_name = |file: &Path| stem(file).strip_prefix("instances_").filter(|_| !is_alone).map(Arc::from);
    let mut files: Vec<_> =
        files.into_iter().map(|file| (split_of_document(&file).or_else(|| own_name(&file)), file)).collect();
    if files.iter().any(|(split, _)| split.is_some() && split.as_deref() == source.only_split) {
        files.retain(|(split, _)| split.as_deref() == source.only_split);
    }
    files.sort_by_key(|(split, file)| (split_rank(split), folder_of(file).components().count()));
    Ok(files.into_iter().map(|(split, file)| (file, split)).collect())
}

fn split_rank(split: &Option<Arc<str>>) -> usize {
    ["train", "val", "test"].iter().position(|usual| Some(*usual) == split.as_deref()).unwrap_or(3)
}

/// Whether a file is a union or another version of earlier ones. An image in both train and test is a leak instead.
fn repeats_earlier_files(contents: &Contents, paths: &[PathBuf], split: &Option<Arc<str>>) -> bool {
    let rivals = contents.images.iter().filter(|image| split_rank(split) == 3 || image.split == *split);
    let rivals: FxHashSet<_> = rivals.map(|image| image.path.as_os_str()).collect();
    2 * paths.iter().filter(|path| rivals.contains(path.as_os_str())).count() > paths.len().min(rivals.len())
}

/// Adds a file's categories to the classes. Returns them, and the class of each of its used categories.
fn read_classes(document: &mut Document, contents: &mut Contents) -> (Vec<KnownCategory>, Vec<ClassIndex>) {
    let table = &mut contents.classes;
    let (mut known, mut by_id, mut claimed) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    let earlier = table.list.len();
    let mut declare = |class: Class, id: &Id, start: Option<usize>| {
        // Roboflow may give a class the name of its parent, so one name can stand for two classes.
        let first = table.find(&class.name).filter(|&first| first < earlier);
        let same = first.and_then(|first| {
            (first..earlier).find(|index| table.list[*index].name == class.name && !claimed.contains(index))
        });
        let class = same.unwrap_or_else(|| table.declare(Class { id: id.number(), ..class }));
        claimed.insert(class);
        known.push(KnownCategory { class, id: id.clone(), start });
        class
    };
    for (start, category) in &document.categories {
        let name = category
            .name
            .as_ref()
            .map_or_else(|| placeholder_name(&category.id), |name| class_name(&name.0).to_owned());
        let class = declare(Class { landmarks: category.template(), ..Class::named(name) }, &category.id, Some(*start));
        if by_id.insert(&category.id, class).is_some() {
            document
                .flaws
                .push(Flaw::new(*start, format!("category id {} is used twice; the last one counts", category.id)));
        }
    }
    let mut classes = Vec::new();
    for (id, _) in &document.used_categories.list {
        classes.push(by_id.get(id).copied().unwrap_or_else(|| {
            let place = document.parts.categories.as_ref().map_or(0, |list| list.start);
            document.flaws.push(Flaw::new(place, format!("category {id} is used but not listed")));
            declare(Class::named(placeholder_name(id)), id, None)
        }));
    }
    (known, classes)
}
