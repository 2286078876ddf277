//! Photos that exist only as the `imageData` of their label files. Each is read from a copy in the user's cache.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::formats::catalog::toolkit::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Embedded {
    image_path: Option<String>,
    image_data: String,
}

/// Gives the label files that have no image beside them the ones that they hold.
pub fn add_images(input: &ReaderInput, contents: &mut Contents) {
    if input.survey.images.is_empty() {
        let found: Vec<_> = contents.label_files.par_iter().map(|file| image_of(input, file, |_| false)).collect();
        for (image, path) in found.into_iter().enumerate() {
            if let Some(path) = reported(path, &contents.label_files[image], &mut contents.problems) {
                contents.images[image].path = path;
            }
        }
    } else if !contents.orphans.is_empty() {
        let names: FxHashSet<_> = input.survey.images.iter().filter_map(|image| image.file_name()).collect();
        let is_listed = |path: &Path| path.file_name().is_some_and(|name| names.contains(name));
        let orphans = std::mem::take(&mut contents.orphans);
        let found: Vec<_> = orphans.par_iter().map(|file| image_of(input, file, is_listed)).collect();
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
fn image_of(input: &ReaderInput, file: &Path, is_listed: impl Fn(&Path) -> bool) -> Result<Option<PathBuf>> {
    // A file that cannot be read is reported when its labels are.
    let text = input.read(file).unwrap_or_default();
    let Ok((embedded, _)) = json::value_at::<Embedded>(&text, json::document_start(&text)) else { return Ok(None) };
    let stated = tidied(&folder_of(file).join(stated_path(&embedded.image_path.unwrap_or_default())));
    if embedded.image_data.is_empty() || is_listed(&stated) {
        return Ok(None);
    }
    if input.root().join(&stated).is_file() && is_image_name(&stated) {
        return Ok(Some(stated));
    }
    // The data may be a `data:` URL, or broken into lines.
    let digits = embedded.image_data.rsplit(',').next().unwrap_or_default().replace(['\n', '\r', ' ', '='], "");
    let bytes = STANDARD_NO_PAD.decode(digits).map_err(|_| Error::invalid("it is not Base64"))?;
    let kind = image::guess_format(&bytes).map_err(|_| Error::invalid("it is not an image"))?;
    let name = if is_image_name(&stated) { stated } else { file.with_extension(kind.extensions_str()[0]) };
    let hash = Sha256::new().chain_update(file.as_os_str().as_encoded_bytes()).chain_update(&bytes).finalize();
    let copies = embedded_folder().ok_or_else(|| Error::invalid("there is no home folder to keep a copy in"))?;
    let copy = copies.join(hexadecimal(&hash[..12])).join(name.file_name().unwrap_or_default());
    if !copy.is_file() {
        write_atomically(&copy, &bytes)?;
    }
    Ok(Some(copy))
}
