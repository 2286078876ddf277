//! Names for an export's files, which stay inside its folder and apart from each other on any system.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::dataset::{Dataset, ImageEntry};
use crate::formats::Format;
use crate::formats::paths::stem;
use crate::imaging::is_image_name;
use crate::support::windows::{is_device, is_forbidden};

/// Leaves room within the usual limit of 255 bytes for a number and the longest extension.
const LONGEST_NAME: usize = 200;

/// Gives out names that differ even where case is ignored.
pub struct Namer(FxHashMap<String, usize>);

impl Namer {
    pub fn without(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|name| ((*name).to_owned(), 1)).collect())
    }

    pub fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while let Some(uses) = self.0.get_mut(&name.to_lowercase()) {
            *uses += 1;
            name = format!("{wanted}-{uses}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }
}

/// One part of a path, whatever `name` holds.
pub fn safe(name: &str) -> String {
    let name = name[..name.floor_char_boundary(LONGEST_NAME)].replace(is_forbidden, "_");
    let name = name.trim_matches(|c: char| c == '.' || c.is_whitespace());
    if name.is_empty() || is_device(name) { format!("_{name}") } else { name.to_owned() }
}

/// As [`safe`], for a name that also goes into lists which are split at spaces or commas, and into glob patterns.
pub fn word(name: &str) -> String {
    safe(name).replace(|c: char| c.is_whitespace() || ",;#[]".contains(c), "_")
}

/// The dataset with its images where the format wants them under `out`.
pub fn placed(dataset: &Dataset, format: Format, out: &Path) -> Dataset {
    let mut namer = Namer::without(&["classes"]);
    let mut under_own_name = |image: &Arc<ImageEntry>| {
        let name =
            if format.capabilities().has_class_folders { word(&stem(&image.path)) } else { safe(&stem(&image.path)) };
        (format.definition().image_folder)(image, dataset).join(namer.unique(&name))
    };
    let places = match format.capabilities().has_sequence_folders {
        true => super::frames::places(dataset),
        false => dataset.images.iter().map(&mut under_own_name).collect(),
    };
    let moved = |(image, place): (&Arc<ImageEntry>, PathBuf)| {
        let extension = image.path.extension().filter(|_| is_image_name(&image.path)).unwrap_or("jpg".as_ref());
        Arc::new(ImageEntry { path: place.with_added_extension(extension), ..ImageEntry::clone(image) })
    };
    let images = dataset.images.iter().zip(places).map(moved).collect();
    Dataset { root: out.to_owned(), classes: dataset.classes.clone(), images }
}
