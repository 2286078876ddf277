//! The files that lie beside a model and complete it: weights, cfg, class names.

use std::path::{Path, PathBuf};

use super::files::{file_stem, read_text};
use crate::dataset::Class;
use crate::support::{entries_of, has_extension};
use crate::{Error, Result};

/// What a model tells of its number of classes.
#[derive(Clone, Copy)]
pub enum ClassCount {
    Known(usize),
    /// Its output does not tell, so this holds only where no file does.
    Usual(usize),
}

fn files_in(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = entries_of(folder).map(|entry| entry.path()).collect();
    files.retain(|path| has_extension(path, endings) && path.is_file());
    files.sort();
    files
}

/// The model that a user means by naming its folder.
pub fn only_model_in(folder: &Path) -> Result<PathBuf> {
    match &files_in(folder, &["safetensors", "cfg", "onnx"])[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::file(folder, "this folder holds no .safetensors, .cfg or .onnx file")),
        several => {
            Err(Error::file(folder, format!("this folder holds {} models; open the one you mean", several.len())))
        }
    }
}

/// The file with this ending that has the model's own name, and the others in its folder.
fn with_ending(model: &Path, ending: &str) -> (Option<PathBuf>, Vec<PathBuf>) {
    let folder = model.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut files = files_in(folder, &[ending]);
    (files.iter().position(|path| path.file_stem() == model.file_stem()).map(|own| files.remove(own)), files)
}

/// A cfg's weights, or weights' cfg. Darknet trains `a.cfg` into `a_best.weights` and the like, so failing the same
/// name it is the only such file whose name differs by a suffix.
pub fn partner(model: &Path, ending: &str) -> Result<PathBuf> {
    let extends = |long: &Path, short: &Path| file_stem(long).starts_with(&format!("{}_", file_stem(short)));
    let (own, mut others) = with_ending(model, ending);
    others.retain(|other| if ending == "cfg" { extends(model, other) } else { extends(other, model) });
    match (own, &others[..]) {
        (Some(own), _) => Ok(own),
        (None, [only]) => Ok(only.clone()),
        (None, []) => {
            let name = model.with_extension(ending);
            Err(Error::file(model, format!("{} must lie beside it", name.file_name().unwrap_or_default().display())))
        }
        (None, several) => Err(Error::file(
            model,
            format!("{} .{ending} files could belong to it; open the one you mean", several.len()),
        )),
    }
}

/// The classes in the `.names` file of the model's own name, or else in the only one beside it that has as many.
/// Failing both they are numbered, and `assumptions` says so.
pub fn classes_beside(model: &Path, count: ClassCount, assumptions: &mut Vec<String>) -> Result<Vec<Class>> {
    let (own, others) = with_ending(model, "names");
    if let Some(own) = own {
        return match (read_names(&own)?, count) {
            (classes, ClassCount::Known(count)) if classes.len() != count => {
                Err(Error::file(own, format!("it lists {} names, but the model has {count} classes", classes.len())))
            }
            (classes, _) => Ok(classes),
        };
    }
    let (ClassCount::Known(count) | ClassCount::Usual(count)) = count;
    let lists = others.iter().filter_map(|path| Some((path, read_names(path).ok()?)));
    let mut fitting: Vec<_> = lists.filter(|(_, list)| list.len() == count).collect();
    fitting.dedup_by(|a, b| a.1 == b.1);
    if let [(path, classes)] = &fitting[..] {
        assumptions.push(format!("The class names are those in {}.", path.file_name().unwrap_or_default().display()));
        return Ok(classes.clone());
    }
    let name = format!("{}.names", file_stem(model));
    assumptions.push(format!("The classes are numbered, as the model has no names. List them in {name}, one a line."));
    Ok((0..count).map(|class| Class::named(class.to_string())).collect())
}

fn read_names(path: &Path) -> Result<Vec<Class>> {
    Ok(read_text(path)?.split(['\n', '\r']).map(str::trim).filter(|name| !name.is_empty()).map(Class::named).collect())
}
