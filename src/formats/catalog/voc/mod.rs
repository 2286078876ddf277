//! Pascal VOC: an XML file per image, and lists of splits in `ImageSets/Main`.

mod geometry;

use std::collections::BTreeMap;

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::toolkit::*;

const LISTS: &str = "ImageSets/Main";

struct Voc;

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    has_file_per_image: true,
    flags: Flags { crowd: false, ..Capabilities::ALL_FLAGS },
    shapes: Shapes::Corners,
    ..Capabilities::plain("Pascal VOC")
};

pub const FORMAT: Definition = Definition {
    create,
    image_folder: |_, _| "JPEGImages".into(),
    ..Definition::new(CAPABILITIES, &["xml"], recognises, list)
};

fn recognises(_: &Path, head: &str) -> bool {
    xml::begins_with(head, "annotation")
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = pair(input, input.survey.with_extension(&["xml"]).collect());
    read_splits(input, &mut contents)?;
    Ok(Contents { reader: Some(Box::new(Voc)), writer: Some(Box::new(Sidecars(Voc))), ..contents })
}

fn create(dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
    if placement == Placement::InPlace {
        return create_all(&Voc, dataset, |image| Voc.label_file(image));
    }
    let mut files = create_all(&Voc, dataset, |image| Path::new("Annotations").join(format!("{}.xml", stem(image))))?;
    let mut lists: BTreeMap<&str, String> = BTreeMap::new();
    for image in &dataset.images {
        *lists.entry(image.split.as_deref().unwrap_or("default")).or_default() += &format!("{}\n", stem(&image.path));
    }
    files.extend(lists.into_iter().map(|(split, list)| (native_path(LISTS).join(format!("{split}.txt")), list)));
    Ok(files)
}

fn read_splits(input: &ReaderInput, contents: &mut Contents) -> Result<()> {
    // `cat_train.txt` says which images show a cat; it is no split.
    let is_split = |list: &&PathBuf| stem(list).rsplit_once('_').and_then(|(_, last)| split_in(last)).is_none();
    let is_list = |list: &&PathBuf| folder_of(list).ends_with(LISTS) || folder_of(list).ends_with("ImageSets");
    let mut lists: Vec<_> = input.survey.with_extension(&["txt"]).filter(is_list).filter(is_split).collect();
    let is_any_list = |list: &&PathBuf| list.iter().any(|folder| folder == "ImageSets");
    contents.image_lists.extend(input.survey.with_extension(&["txt"]).filter(is_any_list).cloned());
    if lists.is_empty() {
        return Ok(());
    }
    lists.sort_by_key(|list| split_in(&stem(list)).is_none());
    let mut by_stem: FxHashMap<String, Vec<_>> = FxHashMap::default();
    for (index, image) in contents.images.iter().enumerate() {
        by_stem.entry(stem(&image.path).trim().to_owned()).or_default().push(index);
    }
    for list in lists {
        let split = Arc::from(usual_split_name(&stem(list)));
        let home = list.ancestors().find(|folder| folder.ends_with("ImageSets")).map_or(Path::new(""), folder_of);
        for row in rows::lines(&input.read(list)?) {
            let stated = stated_path(row.text);
            let images = by_stem.get(&*file_name(&stated)).or_else(|| by_stem.get(&*stem(&stated)));
            let is_at_home = |&image: &usize| contents.images[image].path.starts_with(home);
            let mut images: Vec<_> = images.into_iter().flatten().copied().filter(is_at_home).collect();
            // The masks in `SegmentationClass` are named after their photos, but are no images without objects.
            let is_photo = |&image: &usize| {
                folder_of(&contents.images[image].path).ends_with("JPEGImages")
                    || input.root().join(&contents.label_files[image]).exists()
            };
            if images.len() > 1 && images.iter().any(is_photo) {
                images.retain(is_photo);
            }
            for image in images {
                contents.images[image].state = LabelState::Labelled;
                if &*split != "default" {
                    contents.assign_split(image, &split);
                }
            }
        }
    }
    Ok(())
}

/// As in ImageNet VID.
const TRACK: &str = "trackid";

impl SidecarReader for Voc {
    fn parse(&self, text: &str, _: &Path) -> Parse<Labels> {
        let text = xml::parsable(text);
        let document = xml::parse(&text)?;
        let root = xml::root(&document, "annotation")?;
        let side = |name| number(&xml::child_text(xml::child(root, "size")?, name)?).ok();
        let size = stated_size(side("width"), side("height"));
        let mut labels = Labels { size, image_name: xml::child_text(root, "filename"), ..Labels::default() };
        for node in xml::children(root, "object") {
            labels.take(read_object(node));
        }
        Ok(labels)
    }
}

fn read_object(node: Node) -> Parse<NamedObject> {
    let flag = |name| xml::child_text(node, name).is_some_and(|text| is_yes(&text));
    let track = xml::child_text(node, TRACK).and_then(|text| track_in_text(&text));
    let object = Object { flags: Flags { crowd: false, ..Flags::by_name(flag) }, track, ..geometry::read(node)? };
    Ok(NamedObject::new(xml::child_text(node, "name").unwrap_or_default(), node.range().start, object))
}

impl SidecarWriter for Voc {
    fn label_file(&self, image: &Path) -> PathBuf {
        image.with_extension("xml")
    }

    fn blank(&self, target: &LabelTarget) -> String {
        let mut lines =
            vec![field("folder", file_name(folder_of(target.path()))), field("filename", file_name(target.path()))];
        if let Some(size) = target.size() {
            let sides = vec![field("width", size.width), field("height", size.height), field("depth", 3)];
            lines.extend(element("size", "", sides));
        }
        lines.push(field("segmented", 0));
        element("annotation", "", lines).join("\n") + "\n"
    }

    fn patch(&self, text: &str, changes: &Changes, _: &LabelTarget) -> Parse<Patch> {
        if let Some(patch) = plain_renaming(text, changes).filter(|_| changes.new_size.is_none()) {
            return Ok(patch);
        }
        let text = xml::parsable(text);
        let document = xml::parse(&text)?;
        let root = document.root_element();
        let nodes: FxHashMap<_, _> = xml::children(root, "object").map(|node| (node.range().start, node)).collect();
        let mut patch = Patch::default();
        let mut objects = changes.kept.iter().map(|kept| kept.after).chain(changes.added.iter().copied());
        // roLabelImg needs every object to say which kind of box it has.
        let has_types = nodes.values().any(|node| xml::child(*node, "robndbox").is_some())
            || objects.any(|object| object.shape.is(|geometry| shapes::box_and_turn(geometry).is_some()));
        for node in changes.removed.iter().filter_map(|start| nodes.get(start)) {
            xml::remove(&mut patch, *node);
        }
        for kept in &changes.kept {
            let node = nodes.get(&kept.start).ok_or_else(|| xml::flaw(root, "an object has gone"))?;
            change_object(&mut patch, *node, kept);
        }
        for (name, side) in changes.new_sides(["width", "height"]) {
            if let Some(field) = xml::child(root, "size").and_then(|size| xml::child(size, name)) {
                xml::set_text(&mut patch, field, &side);
            }
        }
        let added =
            changes.added.iter().flat_map(|object| object_lines(object, &changes.classes[object.class], has_types));
        xml::append(&mut patch, root, &added.collect::<Vec<_>>());
        Ok(patch)
    }
}

/// The patch for changes that are only new names, if each object begins with its `<name>` as nearly all do.
/// Renaming a class reaches every file, and parsing them would be most of the wait.
fn plain_renaming(text: &str, changes: &Changes) -> Option<Patch> {
    let is_otherwise_same = |kept: &Kept| {
        !kept.is_moved()
            && !kept.is_reshaped()
            && (kept.before.flags, kept.before.track) == (kept.after.flags, kept.after.track)
    };
    if !changes.added.is_empty() || !changes.removed.is_empty() || !changes.kept.iter().all(is_otherwise_same) {
        return None;
    }
    let mut patch = Patch::default();
    for kept in changes.kept.iter().filter(|kept| kept.is_renamed()) {
        let rest = text[kept.start..].strip_prefix("<object>")?.trim_ascii_start().strip_prefix("<name>")?;
        let (start, length) =
            (text.len() - rest.len(), rest.find('<').filter(|&end| rest[end..].starts_with("</name>"))?);
        patch.replace(start..start + length, xml::escaped(&kept.class.name));
    }
    Some(patch)
}

fn change_object(patch: &mut Patch, node: Node, kept: &Kept) {
    let (before, after) = (kept.before.flags, kept.after.flags);
    let fields = [
        ("name", kept.is_renamed(), kept.class.name.clone()),
        ("truncated", before.truncated != after.truncated, u8::from(after.truncated).to_string()),
        ("difficult", before.difficult != after.difficult, u8::from(after.difficult).to_string()),
        (TRACK, kept.new_track().is_some(), track_text(kept.after.track)),
    ];
    let mut missing = Vec::new();
    for (name, _, text) in fields.into_iter().filter(|(_, has_changed, _)| *has_changed) {
        match xml::child(node, name) {
            Some(field) => xml::set_text(patch, field, &text),
            None => missing.push(field(name, text)),
        }
    }
    if kept.is_moved() || kept.is_reshaped() {
        missing.extend(geometry::change(patch, node, kept));
    }
    xml::append(patch, node, &missing);
}

fn object_lines(object: &Object, class: &Class, has_type: bool) -> Vec<String> {
    let mut lines = vec![field("name", &class.name), field("pose", "Unspecified")];
    let Flags { truncated, difficult, .. } = object.flags;
    lines.extend([field("truncated", u8::from(truncated)), field("difficult", u8::from(difficult))]);
    lines.extend(object.track.map(|track| field(TRACK, track)));
    lines.extend(geometry::lines(object, has_type));
    element("object", "", lines)
}
