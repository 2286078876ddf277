//! Small datasets on disk, and ways to compare them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lookonce::dataset::editing::classes;
use lookonce::dataset::editing::objects::set_geometry;
use lookonce::dataset::{Change, Class, Dataset, Edit, Geometry, ImageEntry, LabelState, Object};
use lookonce::formats::{self, Format, OpenOptions, Opened};
use lookonce::geometry::{PixelSize, Point, Rect};
use lookonce::support::Progress;
use tempfile::TempDir;

pub const SIZE: PixelSize = PixelSize::new(100, 50);

pub struct Folder(TempDir);

impl Folder {
    /// A folder with these files. One with an image's name gets a 100×50 picture unless it is given content.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::inside(std::env::temp_dir());
        for (name, text) in files {
            if text.is_empty() && lookonce::imaging::is_image_name(Path::new(name)) {
                folder.write(name, picture(SIZE.width, SIZE.height));
            } else {
                folder.write(name, text);
            }
        }
        folder
    }

    /// An empty folder on the disk that `parent` is on.
    pub fn inside(parent: impl AsRef<Path>) -> Self {
        Self(tempfile::tempdir_in(parent).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn try_open(&self, name: &str, options: &OpenOptions) -> lookonce::Result<Opened> {
        formats::open(&self.path(name), options, &Progress::default())
    }

    pub fn open_at(&self, name: &str) -> Opened {
        self.try_open(name, &OpenOptions::default()).unwrap()
    }

    pub fn open(&self) -> Opened {
        self.open_at("")
    }

    /// Every file but lookonce's own.
    pub fn files(&self) -> BTreeMap<String, String> {
        self.files_under("").into_iter().filter(|(name, _)| !name.contains(".lookonce/")).collect()
    }

    /// As [`files`](Self::files), with the very bytes of pictures too.
    pub fn bytes(&self) -> BTreeMap<String, Vec<u8>> {
        self.files().into_keys().map(|name| (name.clone(), fs::read(self.path(&name)).unwrap())).collect()
    }

    pub fn files_under(&self, inner: &str) -> BTreeMap<String, String> {
        let files =
            walkdir::WalkDir::new(self.path(inner)).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let named = |path: &Path| path.strip_prefix(self.path(inner)).unwrap().to_string_lossy().replace('\\', "/");
        files
            .map(|entry| (named(entry.path()), String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned()))
            .collect()
    }

    pub fn export(&self, dataset: &Dataset, format: Format) {
        formats::export(dataset, format, &self.path(""), &Progress::default()).unwrap();
    }
}

/// PNG bytes, whatever the file is called.
pub fn picture(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(width, height).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn boxed(class: usize, [x1, y1, x2, y2]: [f64; 4]) -> Object {
    Object::boxed(class, Rect::new(x1, y1, x2, y2))
}

/// A dataset in memory, with images `0.png`, `1.png` and so on in a new folder.
pub fn dataset_of(classes: Vec<Class>, images: Vec<Vec<Object>>) -> (Folder, Dataset) {
    let folder = Folder::with(&[]);
    let entry = |(index, objects)| {
        let name = format!("{index}.png");
        folder.write(&name, picture(SIZE.width, SIZE.height));
        Arc::new(ImageEntry { path: name.into(), state: LabelState::Labelled, objects, ..ImageEntry::default() })
    };
    let images = images.into_iter().enumerate().map(entry).collect();
    let dataset = Dataset { root: folder.path(""), classes: Arc::new(classes), images };
    (folder, dataset)
}

/// Two cats and a dog on each image, exported.
pub fn pets(format: Format, images: usize) -> Folder {
    let objects =
        vec![boxed(0, [1.0, 2.0, 30.0, 40.0]), boxed(1, [50.0, 5.0, 90.0, 45.0]), boxed(0, [10.0, 10.0, 20.0, 20.0])];
    let (_source, dataset) = dataset_of(vec![Class::named("cat"), Class::named("dog")], vec![objects; images]);
    let folder = Folder::with(&[]);
    folder.export(&dataset, format);
    folder
}

/// Every object as `image class box [flags] [landmarks]`, sorted.
pub fn labels(dataset: &Dataset) -> Vec<String> {
    let number = |value: f64| ((value * 1000.0).round() / 1000.0 + 0.0).to_string();
    let line = |image: &ImageEntry, object: &Object| {
        let mut words =
            vec![image.path.file_stem().unwrap().display().to_string(), dataset.classes[object.class].name.clone()];
        words.extend(object.rect.iter().flat_map(|rect| [rect.x1, rect.y1, rect.x2, rect.y2]).map(number));
        let flags = [
            ("difficult", object.flags.difficult),
            ("truncated", object.flags.truncated),
            ("crowd", object.flags.crowd),
        ];
        words.extend(flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| (*name).to_owned()));
        for (slot, landmark) in object.landmarks.iter().enumerate().filter(|(_, landmark)| landmark.is_placed()) {
            words.push(format!(
                "{slot}:{},{},{}",
                number(landmark.position.x),
                number(landmark.position.y),
                landmark.visibility as u8
            ));
        }
        words.join(" ")
    };
    let mut lines: Vec<_> =
        dataset.images.iter().flat_map(|image| image.objects.iter().map(|object| line(image, object))).collect();
    lines.sort();
    lines
}

pub fn class_names(dataset: &Dataset) -> Vec<&str> {
    dataset.classes.iter().map(|class| &*class.name).collect()
}

pub fn problems(opened: &Opened) -> Vec<String> {
    opened.problems.iter().map(|problem| problem.to_string().replace('\\', "/")).collect()
}

/// Makes an edit that the format allows, saves it, and returns its inverse.
pub fn commit(opened: &mut Opened, edit: Edit) -> Edit {
    opened.store.rules().check(&opened.dataset, &edit).unwrap();
    let inverse = edit.apply(&mut opened.dataset);
    opened.store.save(&opened.dataset).unwrap();
    inverse
}

pub fn change(opened: &mut Opened, image: usize, change: impl FnOnce(&mut Vec<Object>)) -> Edit {
    let edit = Edit::objects("Change", &opened.dataset, image, change);
    commit(opened, edit)
}

pub fn class_edit(dataset: &Dataset, change: impl FnOnce(&mut Vec<Class>)) -> Edit {
    let mut classes = dataset.classes.to_vec();
    change(&mut classes);
    Edit { description: "Change classes".into(), changes: vec![Change::Classes(Arc::new(classes))] }
}

pub fn change_classes(opened: &mut Opened, change: impl FnOnce(&mut Vec<Class>)) -> Edit {
    let edit = class_edit(&opened.dataset, change);
    commit(opened, edit)
}

/// The edit that takes a class away, with its objects or into another class.
pub fn class_removal(dataset: &Dataset, class: usize, heir: Option<usize>) -> Edit {
    heir.map_or_else(|| classes::delete(dataset, class), |heir| classes::merge(dataset, class, heir))
}

pub fn voc(objects: &str) -> String {
    format!("<annotation>\n  <size><width>100</width><height>50</height></size>\n{objects}</annotation>\n")
}

pub fn voc_object(name: &str) -> String {
    format!(
        "  <object><name>{name}</name><bndbox><xmin>10</xmin><ymin>10</ymin><xmax>30</xmax><ymax>20</ymax></bndbox></object>\n"
    )
}

/// A COCO file with one image, `a.jpg`, whose id is 7.
pub fn coco(categories: &str, annotations: &str) -> String {
    let images = r#"[{"id": 7, "file_name": "a.jpg", "width": 100, "height": 50}]"#;
    format!("{{\"images\": {images},\n\"categories\": [{categories}],\n\"annotations\": [{annotations}]}}")
}

pub fn polygons(pieces: &[&[[f64; 2]]]) -> Geometry {
    Geometry::Polygons(pieces.iter().map(|piece| piece.iter().map(|&[x, y]| Point::new(x, y)).collect()).collect())
}

/// A box of this width and height around a centre, turned clockwise.
pub fn turned([x, y, width, height]: [f64; 4], degrees: f64) -> Geometry {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let corner = |[u, v]: [f64; 2]| {
        let (dx, dy) = (u * width / 2.0, v * height / 2.0);
        Point::new(x + dx * cos - dy * sin, y + dx * sin + dy * cos)
    };
    Geometry::OrientedBox([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner))
}

pub fn outlined(class: usize, geometry: Geometry) -> Object {
    let mut object = Object { class, ..Object::default() };
    set_geometry(&mut object, geometry);
    object
}
