//! The files that describe a YOLO dataset: `data.yaml`, Darknet's `.data`, or only a list of names.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::YAML;
use super::layout::locate;
use super::rows::{MOST_CLASSES, MOST_LANDMARKS, Pose};
use crate::formats::catalog::toolkit::*;

const NAME_LISTS: [&str; 4] = ["classes.txt", "_darknet.labels", "labels.txt", "class_names.txt"];

#[derive(Default)]
pub struct Config {
    pub classes: Vec<Class>,
    pub pose: Option<Pose>,
    /// The file that lists the splits, which their paths start from.
    pub file: Option<PathBuf>,
    /// Its `path`.
    pub base: Option<String>,
    /// Each split's name with one of its folders or lists.
    pub splits: Vec<(String, String)>,
    /// The files that hold the class names, or their number.
    pub name_files: Vec<PathBuf>,
    /// Why the names cannot be written, if they cannot.
    pub fixed_names: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Yaml {
    names: Option<Names>,
    nc: Option<Number>,
    path: Option<String>,
    train: Value,
    val: Value,
    valid: Value,
    validation: Value,
    test: Value,
    kpt_shape: Option<[usize; 2]>,
    kpt_names: Value,
    flip_idx: Option<Vec<usize>>,
    has_visible: Option<bool>,
    classes: Value,
}

/// A list of names, a map to them from their numbers, or the file that lists them.
enum Names {
    Listed(Vec<String>),
    File(String),
}

struct NamesVisitor;

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamesVisitor)
    }
}

impl<'de> Visitor<'de> for NamesVisitor {
    type Value = Names;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("class names, as a list or by their numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Names, A::Error> {
        let mut names = Vec::new();
        while let Some(name) = items.next_element::<Option<String>>()? {
            names.push(name.unwrap_or_default());
        }
        Ok(Names::Listed(names))
    }

    fn visit_str<E>(self, file: &str) -> Result<Names, E> {
        Ok(Names::File(file.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Names, A::Error> {
        let mut names = BTreeMap::new();
        while let Some((key, name)) = entries.next_entry::<String, Option<String>>()? {
            let number = key.parse().ok().filter(|&number: &usize| number < MOST_CLASSES);
            let number = number.ok_or_else(|| A::Error::custom(format!("{key:?} is not a class number")))?;
            names.insert(number, name.unwrap_or_default());
        }
        let count = names.last_key_value().map_or(0, |(last, _)| last + 1);
        let name = |number| names.remove(&number).unwrap_or_else(|| placeholder_name(number));
        Ok(Names::Listed((0..count).map(name).collect()))
    }
}

fn parse_yaml(path: &Path, text: &str) -> Result<Yaml> {
    // Of a key that is given twice, PyYAML and so every trainer takes the last.
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    serde_saphyr::from_str_with_options(&text[content_start(text)..], options).map_err(|error| {
        let message = error.without_snippet().to_string();
        Error::File { path: path.to_owned(), line: error.location().map(|place| place.line() as usize), message }
    })
}

/// The names in a `data.yaml`; `None` if it leaves them to another file.
pub fn yaml_names(path: &Path, text: &str) -> Result<Option<Vec<String>>> {
    Ok(match parse_yaml(path, text)?.names {
        Some(Names::File(_)) => None,
        Some(Names::Listed(names)) => Some(names),
        None => Some(Vec::new()),
    })
}

/// The names in a file with one on each line.
fn listed_names(text: &str) -> Vec<&str> {
    rows::lines(text).map(|row| row.text).collect()
}

impl Config {
    pub fn find(input: &ReaderInput) -> Result<Self> {
        let files = candidates(input);
        let is_yolo =
            |file: &&PathBuf| input.survey.named.is_some() || identify(input.root(), file) == Some(input.format);
        let of_kind = |extensions| files.iter().filter(move |file| has_extension(file, extensions)).filter(is_yolo);
        let lists = files.iter().filter(|file| has_extension(file, &["names"]) || is_name_list(file));
        let mut config = Self::default();
        if let Some(yaml) = of_kind(YAML).next() {
            config.read_yaml(input, yaml)?;
        } else if let Some(data) = of_kind(&["data"]).next() {
            config.read_data(input, data)?;
        }
        for other in of_kind(YAML).skip(1).take(16) {
            let names = input.read(other).and_then(|text| yaml_names(other, &text));
            if names.ok().flatten().is_some_and(|names| config.has_names(&names)) {
                config.name_files.push(other.clone());
            }
        }
        for list in lists {
            if config.name_files.contains(list) {
                continue;
            }
            let is_first = config.classes.is_empty();
            let text = if is_first { input.read(list)? } else { input.read(list).unwrap_or_default() };
            let names = listed_names(&text);
            if is_first {
                config.classes = names.iter().copied().map(Class::named).collect();
            }
            if config.has_names(&names) {
                config.name_files.push(list.clone());
            } else if config.file.is_none() && is_called(list, "classes.txt") {
                let is_prefix = names.iter().zip(&config.classes).all(|(name, class)| *name == class.name);
                if !is_prefix {
                    let message =
                        "numbers the classes differently from another list of this dataset; open one folder at a time";
                    return Err(Error::file(input.root().join(list), message));
                }
                config.classes.extend(names.iter().skip(config.classes.len()).copied().map(Class::named));
                config.name_files.push(list.clone());
            }
        }
        Ok(config)
    }

    fn has_names(&self, names: &[impl AsRef<str>]) -> bool {
        self.classes.iter().map(|class| &*class.name).eq(names.iter().map(|name| class_name(name.as_ref())))
    }

    fn read_yaml(&mut self, input: &ReaderInput, file: &Path) -> Result<()> {
        let path = input.root().join(file);
        let yaml = parse_yaml(&path, &input.read(file)?)?;
        if let (Some(has_visibility), Some(classes)) = (yaml.has_visible, yaml.classes.as_object()) {
            self.read_anylabeling_classes(classes, has_visibility);
            self.fixed_names = Some(format!("they are in {}, which only X-AnyLabeling writes", file.display()));
            return Ok(());
        }
        let names = match yaml.names {
            Some(Names::Listed(names)) => names,
            Some(Names::File(list)) => self.read_name_list(input, file, &list)?.ok_or_else(|| {
                let message = format!("names must be a list, such as [cat, dog], or a file; there is no file {list:?}");
                Error::file(&path, message)
            })?,
            None => (0..yaml.nc.map_or(0, |count| count.0 as usize).min(MOST_CLASSES)).map(placeholder_name).collect(),
        };
        self.classes = names.iter().map(|name| Class::named(class_name(name))).collect();
        if let Some([landmarks, numbers]) = yaml.kpt_shape {
            if !(1..=MOST_LANDMARKS).contains(&landmarks) || !(2..=3).contains(&numbers) {
                return Err(Error::file(path, format!("kpt_shape must be [1 to {MOST_LANDMARKS}, 2 or 3]")));
            }
            self.pose = Some(Pose { landmarks, has_visibility: numbers == 3 });
            let flips =
                yaml.flip_idx.filter(|flips| flips.len() == landmarks).unwrap_or_default().into_iter().enumerate();
            let mirror_pairs: Vec<_> = flips.filter(|&(a, b)| a < b && b < landmarks).collect();
            for (index, class) in self.classes.iter_mut().enumerate() {
                let stated = [&yaml.kpt_names[index.to_string()], &yaml.kpt_names[&class.name]];
                let names = stated.into_iter().find_map(|names| Vec::deserialize(names).ok());
                class.landmarks.names =
                    names.unwrap_or_else(|| (0..landmarks).map(|slot| class.landmarks.name(slot)).collect());
                let template = &mut class.landmarks;
                template.mirror_pairs.extend(mirror_pairs.iter().filter(|(_, b)| *b < template.names.len()));
            }
        }
        let val = [yaml.val, yaml.valid, yaml.validation].into_iter().find(|stated| !stated.is_null());
        for (split, stated) in [("train", yaml.train), ("val", val.unwrap_or_default()), ("test", yaml.test)] {
            let places =
                stated.as_array().map_or(std::slice::from_ref(&stated), Vec::as_slice).iter().filter_map(Value::as_str);
            self.splits
                .extend(places.filter(|place| !place.is_empty()).map(|place| (split.to_owned(), place.to_owned())));
        }
        (self.file, self.base) = (Some(file.to_owned()), yaml.path);
        self.name_files.push(file.to_owned());
        Ok(())
    }

    /// The names in the list that `file` points to, if that exists.
    fn read_name_list(&mut self, input: &ReaderInput, file: &Path, stated: &str) -> Result<Option<Vec<String>>> {
        let bases = [input.root().join(folder_of(file))];
        let found = locate(input.root(), &bases, &stated_path(stated)).filter(|list| list.is_file());
        let Some(list) = found.map(|list| relative_to(&list, input.root())) else { return Ok(None) };
        let (path, text) = (input.root().join(&list), input.read(&list)?);
        let names = match has_extension(&list, YAML) {
            true => yaml_names(&path, &text)?.ok_or_else(|| Error::file(path, "names must be a list here"))?,
            false => listed_names(&text).into_iter().map(str::to_owned).collect(),
        };
        // Renaming a class must not reach a file that other datasets use, such as Darknet's own `coco.names`.
        if list.starts_with("..") || list.has_root() {
            self.fixed_names = Some(format!("they are in {}, outside the dataset", list.display()));
        } else {
            self.name_files.push(list);
        }
        Ok(Some(names))
    }

    fn read_anylabeling_classes(&mut self, classes: &serde_json::Map<String, Value>, has_visibility: bool) {
        for (name, landmarks) in classes {
            let landmarks = LandmarkTemplate::with_sides(Vec::deserialize(landmarks).unwrap_or_default(), Vec::new());
            self.classes.push(Class { landmarks, ..Class::named(name) });
        }
        let landmarks = self.classes.iter().map(|class| class.landmarks.names.len()).max();
        self.pose = landmarks.filter(|&count| count > 0).map(|landmarks| Pose { landmarks, has_visibility });
    }

    fn read_data(&mut self, input: &ReaderInput, file: &Path) -> Result<()> {
        for (key, value) in rows::rows(&input.read(file)?).filter_map(|row| row.text.split_once('=')) {
            let split = usual_split_name(key.trim());
            if matches!(split, "train" | "val" | "test") {
                self.splits.push((split.to_owned(), value.trim().to_owned()));
            } else if key.trim() == "names" {
                let names = self.read_name_list(input, file, value)?;
                self.classes = names.into_iter().flatten().map(Class::named).collect();
            }
        }
        self.file = Some(file.to_owned());
        self.name_files.push(file.to_owned());
        Ok(())
    }
}

fn is_name_list(file: &Path) -> bool {
    NAME_LISTS.iter().any(|name| is_called(file, name))
}

/// The files that may describe the dataset, likeliest first. One split's folder finds them above itself.
fn candidates(input: &ReaderInput) -> Vec<PathBuf> {
    let is_candidate = |file: &&PathBuf| !has_extension(file, &["txt", "json", "xml"]) || is_name_list(file);
    let mut files: Vec<_> = input.survey.texts.iter().filter(is_candidate).cloned().collect();
    files.sort_by_key(|file| (folder_of(file).components().count(), !file_name(file).starts_with("data")));
    let mut above = PathBuf::new();
    for _ in input.root().ancestors().take(2).take_while(|folder| folder.file_name().is_some_and(is_part_folder)) {
        above.push("..");
        if files.is_empty() {
            let usual = ["data.yaml", "dataset.yaml", "obj.names", "classes.txt"].map(|name| above.join(name));
            files.extend(usual.into_iter().filter(|file| input.root().join(file).is_file()));
        }
    }
    files
}
