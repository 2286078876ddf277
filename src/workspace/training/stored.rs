//! The dataset's own model, kept in its `.lookonce/` folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::detect::model::{Detector, Model, ModelSource};
use crate::formats::{NOTES_FOLDER, write_inside};
use crate::support::unused_path;
use crate::support::{AtPath, Progress};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CopyFormat {
    #[default]
    Native,
    Onnx,
}

pub fn file(root: &Path) -> PathBuf {
    root.join(NOTES_FOLDER).join("model.safetensors")
}

pub fn load(root: &Path, progress: &Progress) -> Result<Option<Arc<Detector>>> {
    let found = Some(file(root)).filter(|file| file.is_file());
    found.map(|file| Detector::load(&ModelSource::File(file), progress).map(Arc::new)).transpose()
}

/// With `keeps_previous`, a hasty run does not cost the result of a long one.
pub fn save(model: &Model, root: &Path, keeps_previous: bool) -> Result<PathBuf> {
    let file = file(root);
    let write = |path: &Path, bytes: &[u8]| write_inside(root, path.strip_prefix(root).unwrap_or(path), bytes);
    if keeps_previous && file.is_file() {
        // What cannot be loaded may be a later version's, and must outlast the next run too.
        let kept = match load(root, &Progress::default()) {
            Ok(_) => file.with_file_name("previous-model.safetensors"),
            Err(_) => unused_path(&root.join(NOTES_FOLDER), "unreadable-model", ".safetensors"),
        };
        write(&kept, &fs::read(&file).at(&file)?)?;
    }
    write(&file, &model.to_bytes()).map(|()| file)
}

/// Makes these renames, in their order, in the stored model. Returns the model if that has changed it.
pub fn rename_classes(root: &Path, renames: &[(String, String)]) -> Result<Option<Arc<Detector>>> {
    let detector = if renames.is_empty() { None } else { load(root, &Progress::default())? };
    let Some(before) = detector.as_deref().and_then(Detector::model) else { return Ok(None) };
    let mut model = before.clone();
    for (old, new) in renames {
        for class in model.info.classes.iter_mut().filter(|class| class.name == *old) {
            class.name.clone_from(new);
        }
    }
    if model.info.classes == before.info.classes {
        return Ok(None);
    }
    save(&model, root, false)?;
    Ok(Some(Arc::new(Detector::new(model)?)))
}

/// Writes a trained model to `path`, and names it after that file.
pub fn write_copy(detector: &Detector, path: &Path, format: CopyFormat) -> Result<()> {
    let mut model = detector.model().ok_or_else(|| Error::invalid("this is already an ONNX model"))?.clone();
    model.info.name = path.file_stem().unwrap_or_default().display().to_string();
    match format {
        CopyFormat::Native => model.save(path),
        CopyFormat::Onnx => model.export_onnx(path),
    }
}
