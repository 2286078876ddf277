//! Files of detections: COCO results, YOLO text with scores, and the text of the mAP tools.

mod columns;
mod numbering;
mod results;
mod text;
mod write;

pub use write::{check_results_path, write_coco_results};

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use self::results::Results;
use super::archive;
use super::paths::{file_name, stated_path, stem, with_slashes};
use super::reading::{BoxLayout, Survey};
use super::storage::read_bytes;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Class, ClassIndex, Dataset, Detection, ImageIndex};
use crate::support::has_extension;
use crate::support::text::decode;
use crate::{Error, Result};

/// Detections from a file, matched to a dataset.
#[derive(Clone, Debug, Default)]
pub struct Predictions {
    /// The dataset's classes, then those that only the predictions have.
    pub classes: Vec<Class>,
    /// For each image of the dataset, in the file's order.
    pub detections: Vec<Vec<Detection>>,
    /// What was read with doubt, or left out.
    pub problems: Vec<Problem>,
}

/// Reads a COCO results file, or a folder with a text file per image.
pub fn read_predictions(path: &Path, dataset: &Dataset, layout: BoxLayout) -> Result<Predictions> {
    Unmatched::read(path)?.match_to(dataset, layout)
}

/// As much of [`read_predictions`] as needs no dataset, and so can be done while that opens.
pub(crate) struct Unmatched<'a> {
    pub path: &'a Path,
    /// Where the predictions are, which differs for a zip file.
    place: PathBuf,
    /// `None` for text files, whose rows mean nothing without their images.
    results: Option<Results>,
}

impl<'a> Unmatched<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let mut place = path.to_owned();
        if archive::is_zip(path) {
            place = archive::cached_copy(path)?;
            if let [only] = &Vec::from_iter(Survey::of_folder(&place)?.with_extension(&["json"]))[..] {
                place.push(only);
            }
        }
        let is_text = place.is_dir() || has_extension(&place, &["txt"]);
        Ok(Self { path, results: (!is_text).then(|| Results::read(&place)).transpose()?, place })
    }

    pub fn match_to(self, dataset: &Dataset, layout: BoxLayout) -> Result<Predictions> {
        let Self { path, place, results } = self;
        let mut predictions = Predictions {
            classes: dataset.classes.to_vec(),
            detections: vec![Vec::new(); dataset.images.len()],
            problems: Vec::new(),
        };
        let strangers = match results {
            Some(results) => results.add_to(&mut predictions, path, dataset)?,
            None => text::read(&place, dataset, layout, &mut predictions)?,
        };
        if let Some(first) = strangers.first() {
            let message =
                format!("has predictions for {} images that are not in the dataset, such as {first}", strangers.len());
            if predictions.detections.iter().all(Vec::is_empty) {
                return Err(Error::file(path, message + ", and for none that are"));
            }
            predictions.problems.push(Problem::new(ProblemKind::OddRecord, path, message));
        }
        Ok(predictions)
    }
}

fn read_text(path: &Path) -> Result<String> {
    decode(path, read_bytes(path)?.ok_or_else(|| Error::file(path, "no such file"))?)
}

/// Finds images by their path, their file name or their stem.
struct ImageNames(FxHashMap<String, Option<ImageIndex>>);

impl ImageNames {
    fn new(dataset: &Dataset) -> Self {
        let mut names = FxHashMap::default();
        for (index, image) in dataset.images.iter().enumerate() {
            let folder_and_stem =
                image.path.iter().rev().nth(1).map(|folder| format!("{}/{}", folder.display(), stem(&image.path)));
            let own = [with_slashes(&image.path), file_name(&image.path).into_owned(), stem(&image.path).into_owned()];
            for name in own.into_iter().chain(folder_and_stem).chain(image.text_id.as_deref().map(str::to_owned)) {
                let known = names.entry(name).or_insert(Some(index));
                *known = known.filter(|&known| known == index);
            }
        }
        Self(names)
    }

    /// The image that the first known one of `names` means, or why that cannot be told.
    fn find(&self, names: &[&str]) -> Result<Option<ImageIndex>, String> {
        let Some((name, found)) = names.iter().find_map(|name| self.0.get_key_value(*name)) else { return Ok(None) };
        found.map(Some).ok_or_else(|| format!("several images are called {name}; choose one split with --split"))
    }

    fn find_stated(&self, name: &str) -> Result<Option<ImageIndex>, String> {
        // A path that names other folders is another image, unless it is a path on another machine.
        let path = stated_path(name);
        if path.has_root() || name.get(1..2) == Some(":") {
            self.find(&[name, &file_name(&path)])
        } else {
            self.find(&[name, &with_slashes(&path)])
        }
    }
}

/// Finds classes by name, whatever its case, and adds those that are new.
struct ClassNames(FxHashMap<String, ClassIndex>);

impl ClassNames {
    fn new(classes: &[Class]) -> Self {
        let lowered = classes.iter().enumerate().rev().map(|(index, class)| (class.name.to_lowercase(), index));
        let exact = classes.iter().enumerate().rev().map(|(index, class)| (class.name.clone(), index));
        Self(lowered.chain(exact).collect())
    }

    fn find(&self, name: &str) -> Option<ClassIndex> {
        self.0.get(name).or_else(|| self.0.get(&name.to_lowercase())).copied()
    }

    fn index_of(&mut self, name: &str, classes: &mut Vec<Class>) -> ClassIndex {
        self.find(name).unwrap_or_else(|| {
            self.0.insert(name.to_owned(), classes.len());
            classes.push(Class::named(name));
            classes.len() - 1
        })
    }
}
