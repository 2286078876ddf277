//! Saving a YOLO dataset, whose rows mean nothing without the lists that name their numbers.
//!
//! The two cannot change at once. So a name is listed before any row has its number, and stays until none has.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::names;
use super::rows::{Rows, class_number};
use crate::formats::catalog::toolkit::*;

pub struct YoloWriter {
    rows: Rows,
    /// Each with the text that it was opened with.
    lists: Vec<(PathBuf, Option<Arc<String>>)>,
    opened_names: Vec<String>,
    /// What the lists are to say.
    names: Vec<String>,
}

impl YoloWriter {
    pub fn new(rows: Rows, lists: Vec<(PathBuf, Option<Arc<String>>)>, classes: &[Class]) -> Self {
        let opened_names: Vec<_> = classes.iter().map(|class| class.name.clone()).collect();
        Self { rows, lists, names: opened_names.clone(), opened_names }
    }

    /// Every list, changed or not: rows would get another meaning if another program had changed one.
    fn rewrite_lists(&self, root: &Path) -> Result<Vec<Rewrite>> {
        let names = &self.names;
        let is_placeholder = |(class, name): (ClassIndex, &String)| *name == placeholder_name(class);
        let is_unchanged = names.starts_with(&self.opened_names)
            && names.iter().enumerate().skip(self.opened_names.len()).all(is_placeholder);
        let rewrite = |(file, text): (PathBuf, Option<Arc<String>>)| {
            if is_unchanged {
                return Ok((file, text.map(PatchedText::unchanged)));
            }
            let (text, names) = (text.unwrap_or_default(), Vec::from_iter(names.iter().map(String::as_str)));
            let patch = names::patch(&root.join(&file), &text, &names)?;
            Ok((file, Some(PatchedText::new(text, patch))))
        };
        self.lists.iter().cloned().map(rewrite).collect()
    }
}

impl Writer for YoloWriter {
    fn rewrite(&mut self, revision: &Revision, baselines: &mut Baselines) -> Result<Vec<Rewrite>> {
        let mut objects = revision.now.images.iter().flat_map(|image| &image.objects);
        self.rows.has_shapes = objects.any(|object| !object.shape.is_box());
        // Rows hold no names, so only an image whose own objects differ needs its file.
        let saved = Dataset { classes: revision.now.classes.clone(), ..revision.saved.clone() };
        let mut rewrites = Sidecars(self.rows).rewrite(&Revision { saved: &saved, ..*revision }, baselines)?;
        for (index, class) in revision.now.classes.iter().enumerate() {
            match self.names.get_mut(index) {
                Some(_) if class.is_removed() => {}
                Some(name) => name.clone_from(&class.name),
                None => self.names.push(class.last_name().to_owned()),
            }
        }
        for (file, text) in &self.lists {
            baselines.remember(file, text.clone());
        }
        rewrites.extend(self.rewrite_lists(&revision.now.root)?);
        Ok(rewrites)
    }

    fn add_images(&mut self, dataset: &Dataset, label_files: &mut Vec<Arc<Path>>) {
        Sidecars(self.rows).add_images(dataset, label_files);
    }

    fn class_lists(&self) -> Vec<PathBuf> {
        self.lists.iter().map(|(file, _)| file.clone()).collect()
    }

    fn tidy_class_lists(&mut self, dataset: &Dataset, label_files: &[Arc<Path>]) -> Result<Vec<Rewrite>> {
        let names = &mut self.names;
        let is_spare = |class: &ClassIndex| {
            dataset.classes.get(*class).is_none_or(|own| own.is_removed() && own.name != names[*class])
        };
        let spare: Vec<_> = (0..names.len()).filter(is_spare).collect();
        if let Some(used) = (!spare.is_empty()).then(|| numbers_in_use(&dataset.root, label_files)).flatten() {
            for class in spare.into_iter().rev().filter(|class| !used.contains(class)) {
                names[class] = Class::unused_name(class);
                if class + 1 == names.len() && class >= dataset.classes.len() {
                    names.pop();
                }
            }
        }
        self.rewrite_lists(&dataset.root)
    }
}

/// The class numbers in the files as they are now, even in those that have no image here or that a colleague has just
/// written. `None` if a file cannot be read.
fn numbers_in_use(root: &Path, label_files: &[Arc<Path>]) -> Option<FxHashSet<ClassIndex>> {
    let mut files: FxHashSet<&Path> = label_files.iter().map(|file| &**file).collect();
    let folders: FxHashSet<_> = files.iter().map(|file| folder_of(file)).collect();
    let is_among_labels = |file: &&Path| folders.contains(folder_of(file)) || file.iter().any(|part| part == "labels");
    let survey = Survey::of_folder(root).ok()?;
    files.extend(survey.with_extension(&["txt"]).map(PathBuf::as_path).filter(is_among_labels));
    let numbers = |file: &Path| {
        let text = decode(file, read_bytes(&root.join(file)).ok()?.unwrap_or_default()).ok()?;
        let number = |row: rows::Row| {
            let fields = row.fields();
            class_number(row, row.numbers(fields.get(..5)?).ok()?[0]).ok()
        };
        Some(rows::rows(&text).filter_map(number).collect::<Vec<_>>())
    };
    Some(files.into_par_iter().map(numbers).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}
