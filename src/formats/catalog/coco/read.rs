//! Joining a dataset's COCO files into one list of images and one of classes.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, KnownCategory, Layout};
use crate::formats::catalog::toolkit::*;

pub fn list(input: &ReaderInput) -> Result<Contents> {
    let (mut contents, mut documents) = (Contents::default(), Documents::default());
    for (file, split) in choose_files(input, &mut contents.remarks)? {
        let text = Arc::new(input.read(&file)?);
        let mut document = Document::parse(&text).map_err(|flaw| input.error(&file, &text, flaw))?;
        let names: Vec<_> = document.images.iter().map(|(_, image)| image.name()).collect();
        let locator = Locator::new(input.root(), &file, &names);
        let paths: Vec<_> = names.iter().map(|name| locator.path(name)).collect();
        if repeats_earlier_files(&contents, &paths, &split) {
            contents.remarks.push(format!("{} labels the same images again and was left out", file.display()));
            continue;
        }
        let (categories, classes) = read_classes(&mut document, &mut contents);
        let label_file = Arc::<Path>::from(&*file);
        let mut ids = FxHashSet::default();
        for ((start, image), path) in std::mem::take(&mut document.images).into_iter().zip(paths) {
            if !ids.insert(image.id.clone()) {
                let message = format!("image id {} is used twice; its labels went to the first", image.id);
                document.flaws.push(Flaw::new(start, message));
                continue;
            }
            let mut objects = document.objects.take(&image.id);
            for object in &mut objects {
                object.class = classes[object.class];
            }
            let size = stated_size(image.width.map(|side| side.0), image.height.map(|side| side.0));
            let (id, text_id) = match image.id {
                Id::Number(id) => (Some(id), None),
                Id::Text(id) => (None, Some(id)),
            };
            let (state, split) = (LabelState::Labelled, split.clone());
            let entry = ImageEntry { path, id, text_id, size, split, state, objects, ..ImageEntry::default() };
            contents.push(entry, label_file.clone());
            let spans = vec![Range { start, end: start }];
            documents.places.push(ImagePlace { document: documents.files.len(), spans });
        }
        for (id, objects) in document.objects.list.iter().filter(|(_, objects)| !objects.is_empty()) {
            let start = objects[0].record.unwrap_or_default() as usize;
            let message = format!("annotations are for image {id}, which the file does not list");
            document.flaws.push(Flaw::new(start, message));
        }
        contents.report(&file, &text, document.flaws);
        let last_image_id = ids.iter().filter_map(Id::number).max().unwrap_or(0);
        let layout = Layout { last_image_id, known_categories: categories, ..document.parts };
        documents.files.push(DocumentFile {
            file,
            text: text.clone(),
            image_folder: locator.folder().to_owned(),
            layout,
        });
    }
    add_unlisted(input, &mut contents, &mut documents);
    Ok(Contents { writer: Some(Box::new(documents)), ..contents })
}

/// The files to read, each with its split. Those that overlap others come last.
fn choose_files(input: &ReaderInput, remarks: &mut Vec<String>) -> Result<Vec<(PathBuf, Option<Arc<str>>)>> {
    let mut files = input.documents()?;
    let all = files.clone();
    files.retain(|file| {
        let boxes = file.with_file_name(file_name(file).replace("person_keypoints_", "instances_"));
        let is_second = boxes != *file && all.contains(&boxes);
        if is_second {
            remarks.push(format!("{} was left out; open that file to use it", file.display()));
        }
        !is_second
    });
    let is_alone = files.len() == 1;
    let own_name = |file: &Path| stem(file).strip_prefix("instances_").filter(|_| !is_alone).map(Arc::from);
    let mut files: Vec<_> =
        files.into_iter().map(|file| (split_of_document(&file).or_else(|| own_name(&file)), file)).collect();
    if files.iter().any(|(split, _)| split.is_some() && split.as_deref() == input.only_split) {
        files.retain(|(split, _)| split.as_deref() == input.only_split);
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
        let stated = category.name.as_ref().map(|name| class_name(&name.0).to_owned());
        let name = stated.unwrap_or_else(|| placeholder_name(&category.id));
        let class = declare(Class { landmarks: category.template(), ..Class::named(name) }, &category.id, Some(*start));
        if by_id.insert(&category.id, class).is_some() {
            let message = format!("category id {} is used twice; the last one counts", category.id);
            document.flaws.push(Flaw::new(*start, message));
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
