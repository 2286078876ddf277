//! Open Images: `ImageID,…,LabelName,…,XMin,XMax,YMin,YMax` in fractions, for far more images than anyone downloads.

use std::fs::File;
use std::io::{BufRead, BufReader};

use csv::StringRecord;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::toolkit::*;
use crate::formats::reading::NameResolver;
use crate::support::AtPath;

const TITLES: [&str; 6] = ["imageid", "labelname", "xmin", "ymin", "xmax", "ymax"];
/// A larger file is never in memory as a whole. That of the training set has over 2 GiB.
const LARGEST_READ_WHOLE: u64 = 32 << 20;

/// The images that have each id. Downloaders copy an image into the folder of each of its classes.
type ImagesById = FxHashMap<String, Vec<ImageIndex>>;

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("Open Images"), &["csv"], recognises, list).distinctive();

fn recognises(_: &Path, head: &str) -> bool {
    Table::find(head, TITLES).is_some()
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let files = input.documents()?;
    let around = input.survey.named.is_some().then(|| Survey::of_folder(input.root())).transpose()?;
    let (mut contents, mut by_id) = (Contents::default(), ImagesById::default());
    let first_file = Arc::<Path>::from(&*files[0]);
    for path in &around.as_ref().unwrap_or(input.survey).images {
        by_id.entry(stem(path).into_owned()).or_default().push(contents.push(unlabelled(path), first_file.clone()));
    }
    let mut found = Vec::new();
    for file in &files {
        read_file(input, file, &by_id, &mut contents, &mut found)?;
    }
    let names = class_names(input, &files, found.iter().filter_map(|(_, found)| found.class.as_deref()).collect())?;
    let mut resolver = NameResolver::default();
    for (image, mut found) in found {
        found.class = found.class.map(|code| names.get(&code).cloned().unwrap_or(code));
        resolver.add(&mut contents, image, found);
    }
    scale_to_pixels(input.root(), &mut contents);
    Ok(contents)
}

/// Adds the objects of the images that no earlier file has listed.
fn read_file(
    input: &ReaderInput,
    file: &Path,
    by_id: &ImagesById,
    contents: &mut Contents,
    found: &mut Vec<(ImageIndex, NamedObject)>,
) -> Result<()> {
    let (text, mut absent) = text_of(input, file, by_id)?;
    let lacks_header =
        || Error::file(input.root().join(file), "needs a header with ImageID, LabelName and XMin to YMax");
    let table = Table::find(&text, TITLES).ok_or_else(lacks_header)?;
    let [id, class, sides @ ..] = table.columns;
    let marks = ["confidence", "isgroupof", "istruncated"].map(|title| table.column(title));
    let (label_file, split, mut flaws) = (Arc::<Path>::from(file), split_of_document(file), Vec::new());
    for (start, record) in table.records() {
        let Some(images) = record.get(id).and_then(|id| by_id.get(id)) else {
            absent += 1;
            continue;
        };
        let object = read_box(&record, sides, marks);
        flaws.extend(object.as_ref().err().map(|message| Flaw::new(start, message)));
        for &image in images {
            let entry = &mut contents.images[image];
            if entry.state == LabelState::Unlabelled {
                (entry.state, contents.label_files[image]) = (LabelState::Unreadable, label_file.clone());
                entry.split = split.clone().or(entry.split.take());
                contents.has_labels = true;
            }
            if let (Ok(object), true) = (&object, contents.label_files[image] == label_file) {
                entry.state = LabelState::Labelled;
                found.push((image, NamedObject::new(record.get(class).unwrap_or_default(), start, object.clone())));
            }
        }
    }
    contents.report(file, &text, flaws);
    if absent > 0 {
        let message = format!("rows left out because their images are not here: {absent}");
        if by_id.is_empty() {
            contents.problems.push(Problem::new(ProblemKind::MissingImage, file, message));
        } else {
            contents.remarks.push(format!("{}: {message}", file.display()));
        }
    }
    Ok(())
}

/// A file's text. In a large one, the rows of absent images are blank and counted.
fn text_of(input: &ReaderInput, file: &Path, by_id: &ImagesById) -> Result<(String, usize)> {
    let path = input.root().join(file);
    let opened = File::open(&path).at(&path)?;
    if opened.metadata().at(&path)?.len() <= LARGEST_READ_WHOLE || !head(&path).starts_with("ImageID,") {
        return Ok((input.read(file)?, 0));
    }
    let (mut reader, mut text, mut absent, mut start) = (BufReader::new(opened), String::new(), 0, 0);
    while reader.read_line(&mut text).at(&path)? > 0 {
        let id = text[start..].split_once(',').map(|(id, _)| id.trim().trim_matches('"'));
        if start > 0 && id.is_some_and(|id| !by_id.contains_key(id)) {
            text.replace_range(start.., "\n");
            absent += 1;
        }
        start = text.len();
    }
    Ok((text, absent))
}

fn read_box(record: &StringRecord, sides: [usize; 4], marks: [Option<usize>; 3]) -> Result<Object, String> {
    let [x1, y1, x2, y2] = sides.map(|column| number(record.get(column).unwrap_or_default()));
    let sides = [x1?, y1?, x2?, y2?];
    let [confidence, group, truncated] = marks.map(|column| record.get(column?));
    if !sides.into_iter().all(is_fraction) {
        return Err("expected fractions of the image".to_owned());
    }
    if confidence.is_some_and(|stated| number(stated).is_ok_and(|confidence| confidence != 1.0)) {
        return Err("has a score, as predictions do".to_owned());
    }
    let flags = Flags { crowd: group.is_some_and(is_yes), truncated: truncated.is_some_and(is_yes), difficult: false };
    Ok(Object { flags, ..Object::boxed(0, corners(sides)?) })
}

/// The names of these codes, such as `/m/01yrx`, from the class descriptions near the label files.
fn class_names(input: &ReaderInput, files: &[PathBuf], codes: FxHashSet<&str>) -> Result<FxHashMap<String, String>> {
    let near = files.iter().flat_map(|file| ["", "..", "../metadata"].map(|way| tidied(&folder_of(file).join(way))));
    let beside = |folder: PathBuf| {
        Vec::from_iter(entries_of(&input.root().join(&folder)).map(|entry| folder.join(entry.file_name())))
    };
    let mut lists: Vec<_> = near.flat_map(beside).chain(input.survey.texts.iter().cloned()).collect();
    lists.retain(|file| {
        is_called(file, "classes.csv") || has_extension(file, &["csv"]) && stem(file).contains("class-descriptions")
    });
    lists.sort();
    lists.dedup();
    let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for list in lists {
        for (_, record) in table::records(&input.read(&list)?) {
            let (Some(code), Some(name)) = (record.get(0), record.get(1)) else { continue };
            if codes.contains(code) && !name.is_empty() && !names.contains_key(code) {
                // Two classes may have one description.
                let name = if taken.insert(name.to_owned()) { name.to_owned() } else { format!("{name} {code}") };
                names.insert(code.to_owned(), name);
            }
        }
    }
    Ok(names)
}

fn scale_to_pixels(root: &Path, contents: &mut Contents) {
    contents.images.par_iter_mut().filter(|image| image.is_labelled()).for_each(|image| {
        image.size = upright_size(&root.join(&image.path)).ok();
        let Some(size) = image.size else {
            image.objects.clear();
            image.state = LabelState::Unreadable;
            return;
        };
        let pixels_from_fractions = Transform::between(&Size::new(1.0, 1.0).into(), &size.into());
        for object in &mut image.objects {
            object.rect = object.rect.map(|rect| pixels_from_fractions.rect(&rect));
        }
    });
}
