//! FlickrLogos-32: photos in a folder per class, their boxes and masks under `classes/masks`, and lists of the splits.

mod masks;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::toolkit::*;

const NO_LOGO: &str = "no-logo";
const PHOTOS: &str = "classes/jpg";
const HEADER: &str = "x y width height";

struct Flickr32;

/// The class of every box on a photo.
fn class_of(photo: &Path) -> std::borrow::Cow<'_, str> {
    file_name(folder_of(photo))
}

/// Where a photo's boxes are, if its class's folder there is called `folder`.
fn boxes_file(photo: &Path, folder: &str) -> PathBuf {
    let classes = photo.ancestors().nth(3).unwrap_or(Path::new(""));
    classes.join("masks").join(folder).join(photo.file_name().unwrap_or_default()).with_added_extension("bboxes.txt")
}

/// The original set has `HP` among the photos and `hp` among the masks, and its readers count on that.
fn usual_boxes_file(photo: &Path) -> PathBuf {
    let class = class_of(photo);
    boxes_file(photo, if class == "HP" { "hp" } else { &class })
}

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    lists_classes: true,
    has_file_per_image: true,
    has_class_folders: true,
    has_whole_pixels: true,
    states_image_size: false,
    shapes: Shapes::Pictures,
    needs_splits: Splits::Any,
    reserved_folders: &[NO_LOGO],
    ..Capabilities::plain("FlickrLogos-32")
};

pub const FORMAT: Definition = Definition {
    image_folder,
    create,
    pictures: masks::create,
    ..Definition::new(CAPABILITIES, &["txt"], recognises, list)
};

fn recognises(path: &Path, head: &str) -> bool {
    file_name(path).ends_with(".bboxes.txt") || file_name(path).ends_with(".relpaths.txt") && head.contains(PHOTOS)
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let boxes = input.survey.texts.iter().filter(|file| file_name(file).ends_with(".bboxes.txt"));
    let mut contents = pair_photos(input, PHOTOS, &Vec::from_iter(boxes.cloned()))?;
    contents.writer = Some(Box::new(masks::MaskWriter::default()));
    read_splits(input, &mut contents)?;
    Ok(contents)
}

/// Lists the photos in the classes' folders under `photos`, each with its file among `boxes`.
pub(super) fn pair_photos(input: &ReaderInput, photos: &str, boxes: &[PathBuf]) -> Result<Contents> {
    let mut contents = Contents { reader: Some(Box::new(Flickr32)), ..Contents::default() };
    let mut unclaimed: FxHashMap<_, _> = boxes.iter().map(|file| (lowered(file), file.clone())).collect();
    let mask_folders: FxHashSet<_> = unclaimed.values().map(|file| class_of(file).into_owned()).collect();
    for photo in input.survey.images.iter().filter(|image| folder_of(folder_of(image)).ends_with(photos)) {
        let class = class_of(photo);
        let state = if class == NO_LOGO { LabelState::Labelled } else { LabelState::Unlabelled };
        if class != NO_LOGO {
            contents.classes.index_of(&class);
        }
        let usual = if mask_folders.contains(&*class) { boxes_file(photo, &class) } else { usual_boxes_file(photo) };
        let found = unclaimed.remove(&lowered(&usual));
        contents.has_labels |= found.is_some();
        contents
            .push(ImageEntry { path: photo.clone(), state, ..ImageEntry::default() }, found.unwrap_or(usual).into());
    }
    if contents.images.is_empty() {
        return Err(Error::file(input.root(), format!("has no photos under {photos}")));
    }
    contents.orphans.extend(unclaimed.into_values());
    contents.orphans.sort();
    Ok(contents)
}

fn image_folder(image: &ImageEntry, dataset: &Dataset) -> PathBuf {
    native_path(PHOTOS).join(image.objects.first().map_or(NO_LOGO, |object| &dataset.classes[object.class].name))
}

fn create(dataset: &Dataset, _: Placement) -> Result<Vec<NewFile>> {
    let mut files = create_all(&Flickr32, dataset, usual_boxes_file)?;
    files.retain(|(file, _)| class_of(file) != NO_LOGO);
    let mut lists: BTreeMap<String, String> = BTreeMap::new();
    for image in &dataset.images {
        let (class, name) = (class_of(&image.path), file_name(&image.path));
        let mut sets = vec!["all".to_owned()];
        if let Some(split) = image.split.as_deref() {
            sets.push(format!("{split}set"));
            sets.extend(matches!(split, "train" | "val").then(|| "trainvalset".to_owned()));
            let kind = if class == NO_LOGO { "nologos" } else { "logosonly" };
            sets.extend(matches!(split, "val" | "test").then(|| format!("{split}set-{kind}")));
        }
        let forms = [
            ("txt", format!("{class},{name}")),
            ("spaces.txt", format!("{class} {name}")),
            ("relpaths.txt", with_slashes(&image.path)),
            ("filenames.txt", name.into_owned()),
        ];
        for (set, (extension, line)) in sets.iter().flat_map(|set| forms.iter().map(move |form| (set, form))) {
            lists.entry(format!("{set}.{extension}")).or_default().extend([line, "\n"]);
        }
    }
    files.extend(lists.into_iter().map(|(name, text)| (name.into(), text)));
    Ok(files)
}

/// Each of a split's four lists ends its lines with a photo's name, so any of them will do.
fn read_splits(input: &ReaderInput, contents: &mut Contents) -> Result<()> {
    let photos = contents.images.iter().enumerate();
    let by_name: FxHashMap<_, _> =
        photos.map(|(index, image)| (file_name(&image.path).trim().to_owned(), index)).collect();
    let mut done = FxHashSet::default();
    for list in input.survey.with_extension(&["txt"]) {
        let name = file_name(list);
        let set = name.split('.').next().filter(|set| set.ends_with("set")).and_then(split_in);
        if set.is_some() || name.starts_with("all.") {
            contents.image_lists.push(list.clone());
        }
        let Some(split) = set.filter(|split| done.insert(*split)).map(Arc::from) else { continue };
        for row in rows::lines(&input.read(list)?) {
            let mut endings =
                row.text.match_indices([',', ' ', '\t', ';', '/', '\\']).map(|(at, _)| &row.text[at + 1..]);
            if let Some(&image) = by_name.get(row.text).or_else(|| endings.find_map(|name| by_name.get(name))) {
                contents.assign_split(image, &split);
            }
        }
    }
    Ok(())
}

impl SidecarReader for Flickr32 {
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels> {
        let read = |row: Row| {
            let numbers =
                row.numbers(&row.fields())?.try_into().map_err(|_| row.flaw(format!("expected `{HEADER}`")))?;
            let rect = corner_and_size(numbers).map_err(|message| row.flaw(message))?;
            Ok(NamedObject::new(class_of(image), row.start, Object::boxed(0, rect)))
        };
        Ok(Labels::of_rows(rows::rows(text).skip_while(|row| row.text.starts_with(['x', 'X'])), read))
    }

    fn add_masks(&self, files: &Files, label_file: &Path, labels: &mut Labels) -> Vec<Problem> {
        masks::read(files, label_file, labels)
    }
}

impl SidecarWriter for Flickr32 {
    fn label_file(&self, photo: &Path) -> PathBuf {
        usual_boxes_file(photo)
    }

    fn blank(&self, _: &LabelTarget) -> String {
        format!("{HEADER}\n")
    }

    fn patch(&self, text: &str, changes: &Changes, target: &LabelTarget) -> Parse<Patch> {
        let mut patch = Patch::default();
        for &start in &changes.removed {
            Row::at(text, start).remove(&mut patch, text);
        }
        let size = std::cell::LazyCell::new(|| target.size());
        let row_text = |object: &Object| {
            // Filling a polygon in, or cutting a shape to the photo, moves its sides.
            let moved = |shape: Geometry| shape.to_mask((*size)?).extent().filter(|new| Some(*new) != shape.extent());
            let rect = object.geometry().and_then(moved).or(object.bounds()).unwrap_or_default().rounded();
            // The format's readers expect whole numbers.
            [rect.x1, rect.y1, rect.width(), rect.height()].map(|value| decimal(value, 0)).join(" ")
        };
        for kept in changes.kept.iter().filter(|kept| kept.is_moved() || kept.is_reshaped()) {
            patch.replace(Row::at(text, kept.start).span(), row_text(kept.after));
        }
        rows::append(&mut patch, text, changes.added.iter().map(|object| row_text(object)));
        Ok(patch)
    }
}
