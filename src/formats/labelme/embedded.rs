//! Photos that exist only as the `imageData` of their label files. Each is read from a copy in the user's cache.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::dataset::ImageEntry;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::formats::contents::{Contents, Source};
use crate::formats::discovery::names::{folder_of, stated_path, tidied};
use crate::formats::discovery::pairing::unlabelled;
use crate::formats::syntax::json;
use crate::imaging::is_image_name;
use crate::support::{cache_folder, hexadecimal, write_atomically};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Embedded {
    image_path: Option<String>,
    image_data: String,
}

fn copies_folder() -> Option<PathBuf> {
    cache_folder().map(|cache| cache.join("embedded"))
}

/// Whether an image's path is that of a copy in the cache.
pub fn is_embedded(image: &Path) -> bool {
    image.is_absolute() && copies_folder().is_some_and(|copies| image.starts_with(copies))
}

/// Gives the label files that have no image beside them the ones that they hold.
pub fn add_images(source: &Source, contents: &mut Contents) {
    if source.survey.images.is_empty() {
        let found: Vec<_> = contents.label_files.par_iter().map(|file| image_of(source, file, |_| false)).collect();
        for (image, path) in found.into_iter().enumerate() {
            if let Some(path) = reported(path, &contents.label_files[image], &mut contents.problems) {
                contents.images[image].path = path;
            }
        }
    } else if !contents.orphans.is_empty() {
        let names: FxHashSet<_> = source.survey.images.iter().filter_map(|image| image.file_name()).collect();
        let is_listed = |path: &Path| path.file_name().is_some_and(|name| names.contains(name));
        let orphans = std::mem::take(&mut contents.orphans);
        let found: Vec<_> = orphans.par_iter().map(|file| image_of(source, file, is_listed)).collect();
        for (file, path) in orphans.into_iter().zip(found) {
            match reported(path, &file, &mut contents.problems) {
                Some(path) => {
                    contents.push(ImageEntry { path, ..unlabelled(&file) }, file.into());
                    contents.has_labels = true;
                }
                None => contents.orphans.push(file),
            }
        }
    }
}

fn reported(found: Result<Option<PathBuf>>, file: &Path, problems: &mut Vec<Problem>) -> Option<PathBuf> {
    found.unwrap_or_else(|error| {
        problems.push(Problem::new(ProblemKind::UnreadableImage, file, format!("its imageData was not read: {error}")));
        None
    })
}

/// Where the photo that a label file holds can be read. `None` if it holds none, or names one that `is_listed`.
fn image_of(source: &Source, file: &Path, is_listed: impl Fn(&Path) -> bool) -> Result<Option<PathBuf>> {
    // A file that cannot be read is reported when its labels are.
    let text = source.read(file).unwrap_or_default();
    let Ok((embedded, _)) = json::value_at::<Embedded>(&text, json::document_start(&text)) else { return Ok(None) };
    let stated = tidied(&folder_of(file).join(stated_path(&embedded.image_path.unwrap_or_default())));
    if embedded.image_data.is_empty() || is_listed(&stated) {
        return Ok(None);
    }
    if source.root().join(&stated).is_file() && is_image_name(&stated) {
        return Ok(Some(stated));
    }
    // The data may be a `data:` URL, or broken into lines.
    let digits = embedded.image_data.rsplit(',').next().unwrap_or_default().replace(['\n', '\r', ' ', '='], "");
    let bytes = STANDARD_NO_PAD.decode(digits).map_err(|_| Error::invalid("it is not Base64"))?;
    let kind = image::guess_format(&bytes).map_err(|_| Error::invalid("it is not an image"))?;
    let name = if is_image_name(&stated) { stated } else { file.with_extension(kind.extensions_str()[0]) };
    let hash = Sha256::new().chain_update(file.as_os_str().as_encoded_bytes()).chain_update(&bytes).finalize();
    let copies = copies_folder().ok_or_else(|| Error::invalid("there is no home folder to keep a copy in"))?;
    let copy = copies.join(hexadecimal(&hash[..12])).join(name.file_name().unwrap_or_default());
    if !copy.is_file() {
        write_atomically(&copy, &bytes)?;
    }
    Ok(Some(copy))
}
