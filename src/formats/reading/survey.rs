//! One walk over a folder, and the formats that its files are in.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf, is_separator};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::formats::paths::{
    NOTES_FOLDER, boxes_file_of_mask, folder_of, is_called, is_litter, is_part_folder, lowered,
};
use crate::formats::{Format, archive};
use crate::imaging::is_image_name;
use crate::support::text::encoding_of;
use crate::support::{AtPath, has_extension};
use crate::{Error, Result};

/// Phones' and newer formats, and cameras' raw files.
const UNDECODABLE_EXTENSIONS: &[&str] = &[
    "heic", "heif", "hif", "avif", "jxl", "jp2", "j2k", "jpf", "jpx", "jxr", "mpo", "psd", "exr", "hdr", "tga", "pbm",
    "pgm", "ppm", "pnm", "pfm", "qoi", "dcm", "3fr", "arw", "cr2", "cr3", "crw", "dng", "iiq", "nef", "nrw", "orf",
    "pef", "raf", "raw", "rw2", "rwl", "sr2", "srw", "x3f",
];
const MOST_FILES: usize = 10_000_000;
const DEEPEST_FOLDER: usize = 32;
/// How much of a file is read to tell its format.
const HEAD_BYTES: u64 = 32 << 10;
/// Of many files of one kind in one folder, this many are looked at.
const SAMPLES_PER_FOLDER: usize = 24;
const MOST_SAMPLES_PER_KIND: usize = 400;

/// The files under a root, relative to it and in natural order.
#[derive(Default)]
pub struct Survey {
    pub root: PathBuf,
    pub images: Vec<PathBuf>,
    /// Whatever could be a label file.
    pub texts: Vec<PathBuf>,
    /// The files in distinctive formats, once they have been taken out of `texts`.
    pub distinctive: Vec<(PathBuf, Format)>,
    /// Photos in formats that cannot be decoded.
    pub undecodable: Vec<PathBuf>,
    pub zip_files: Vec<PathBuf>,
    /// The folders and files that could not be looked at, each with the cause.
    pub unreached: Vec<(PathBuf, String)>,
    /// The one file that the user named, in which case nothing was walked.
    pub named: Option<PathBuf>,
}

impl Survey {
    pub fn of_file(root: &Path, file: PathBuf) -> Self {
        Self { root: root.to_owned(), texts: vec![file.clone()], named: Some(file), ..Self::default() }
    }

    pub fn of_folder(root: &Path) -> Result<Self> {
        Self::walk(root, |_| true)
    }

    /// Surveys a folder above `parts`, entering only the folders that look like other parts of their dataset.
    pub fn around(root: &Path, parts: &[PathBuf]) -> Result<Self> {
        Self::walk(root, |name| is_part_folder(name) || parts.iter().any(|part| part.starts_with(root.join(name))))
    }

    fn walk(root: &Path, enters: impl Fn(&OsStr) -> bool) -> Result<Self> {
        std::fs::read_dir(root).at(root)?;
        let mut survey = Self { root: root.to_owned(), ..Self::default() };
        let walk = WalkDir::new(root).follow_links(true).min_depth(1).max_depth(DEEPEST_FOLDER + 1).into_iter();
        let walk = walk.filter_entry(|entry| {
            let name = entry.file_name();
            !is_litter(name) && (entry.depth() > 1 || !entry.file_type().is_dir() || enters(name))
        });
        let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let mut count = 0;
        for entry in walk {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    if let Some((path, cause)) = cause_of(&error) {
                        survey.unreached.push((relative(path), cause));
                    }
                    continue;
                }
            };
            if entry.file_type().is_dir() && entry.depth() > DEEPEST_FOLDER {
                let cause = format!("it is more than {DEEPEST_FOLDER} folders deep");
                survey.unreached.push((relative(entry.path()), cause));
            }
            if !entry.file_type().is_file() {
                continue;
            }
            count += 1;
            if count > MOST_FILES {
                return Err(Error::file(root, format!("holds more than {MOST_FILES} files; open a folder inside it")));
            }
            let name = Path::new(entry.file_name());
            let list = match name {
                _ if has_extension(name, &["png"]) && boxes_file_of_mask(entry.path()).is_some() => continue,
                _ if is_image_name(name) => &mut survey.images,
                _ if is_label_name(name) => &mut survey.texts,
                _ if has_extension(name, UNDECODABLE_EXTENSIONS) => &mut survey.undecodable,
                _ if archive::has_zip_name(name) => &mut survey.zip_files,
                _ => continue,
            };
            list.push(relative(entry.path()));
        }
        sort_naturally(&mut survey.undecodable);
        sort_naturally(&mut survey.zip_files);
        survey.unreached.sort();
        rayon::join(|| sort_naturally(&mut survey.images), || sort_naturally(&mut survey.texts));
        Ok(survey)
    }

    /// Takes in a file that a save had not yet made when it was interrupted.
    pub fn include(&mut self, file: &Path) {
        if self.named.is_none() && !file.starts_with(NOTES_FOLDER) && is_label_name(file) {
            self.texts.push(file.to_owned());
        }
    }

    /// Where the system ignores case, a stated path may spell a surveyed image differently. It is given the file's own
    /// spelling, or the image would be listed twice.
    pub fn respell<'a>(&self, stated: impl Iterator<Item = &'a mut PathBuf>) {
        let surveyed: FxHashSet<_> = self.images.iter().map(|image| image.as_os_str()).collect();
        let spellings = LazyCell::new(|| FxHashMap::from_iter(self.images.iter().map(|image| (lowered(image), image))));
        for path in stated.filter(|path| !surveyed.contains(path.as_os_str())) {
            if let Some(own) = spellings.get(&lowered(path)).filter(|_| self.root.join(&*path).is_file()) {
                path.clone_from(own);
            }
        }
    }

    pub fn with_extension<'a>(&'a self, extensions: &'a [&str]) -> impl Iterator<Item = &'a PathBuf> {
        self.texts.iter().filter(|file| has_extension(file, extensions))
    }

    /// The formats that a sample of the files are in, in order of preference.
    pub fn formats(&self) -> BTreeSet<Format> {
        let mut formats: BTreeSet<_> =
            self.samples().par_iter().filter_map(|file| identify(&self.root, file)).collect();
        formats.extend(self.distinctive.iter().map(|(_, format)| format));
        formats
    }

    /// Takes the files in distinctive formats out of `texts`.
    pub fn set_distinctive_apart(&mut self) {
        let format_of = |file: &Path| recognise(&self.root, file, &head(&self.root.join(file)));
        let is_distinctive = |format: &Format| format.definition().is_distinctive;
        let kind = |file: &Path| (folder_of(file).to_owned(), file.extension().map(OsStr::to_owned));
        let sampled = |file: &&PathBuf| Some((kind(file), format_of(file).filter(is_distinctive)?));
        let usual: FxHashMap<_, _> = self.samples().par_iter().filter_map(sampled).collect();
        if usual.is_empty() {
            return;
        }
        let near =
            self.texts.par_iter().filter(|file| usual.contains_key(&kind(file)) && !is_called(file, "classes.txt"));
        let judged: Vec<_> = near.map(|file| (file, format_of(file))).collect();
        // An empty or damaged file is in the format of the files around it, unless those are in several.
        let others = judged.iter().filter(|(file, format)| format.is_some_and(|format| format != usual[&kind(file)]));
        let mixed: FxHashSet<_> = others.map(|(file, _)| kind(file)).collect();
        let presumed = |file: &Path| {
            Some(usual[&kind(file)])
                .filter(|format| format.capabilities().has_file_per_image && !mixed.contains(&kind(file)))
        };
        let own = |(file, format): (&PathBuf, Option<Format>)| {
            Some((file.clone(), format.or_else(|| presumed(file)).filter(is_distinctive)?))
        };
        self.distinctive = judged.into_iter().filter_map(own).collect();
        let files: FxHashSet<_> = self.distinctive.iter().map(|(file, _)| file).collect();
        self.texts.retain(|file| !files.contains(file));
    }

    fn samples(&self) -> Vec<&PathBuf> {
        let stems = self.image_stems();
        let mut per_folder: FxHashMap<_, usize> = FxHashMap::default();
        let mut per_kind: FxHashMap<_, usize> = FxHashMap::default();
        let mut samples = Vec::new();
        for file in &self.texts {
            let kind = (file.extension(), file.file_stem().is_some_and(|stem| stems.contains(stem)));
            let in_folder = per_folder.entry((folder_of(file).as_os_str(), kind)).or_default();
            *in_folder += 1;
            // Later files are sampled ever more thinly, in case the first ones are all empty.
            if *in_folder <= SAMPLES_PER_FOLDER || in_folder.is_power_of_two() {
                let of_kind = per_kind.entry(kind).or_default();
                *of_kind += 1;
                if *of_kind <= MOST_SAMPLES_PER_KIND || *in_folder == 1 {
                    samples.push(file);
                }
            }
        }
        samples
    }

    /// Every file in a distinctive format, or in one whose files each describe many images.
    pub fn documents(&self, format: Format) -> Vec<PathBuf> {
        if let Some(file) = &self.named {
            return vec![file.clone()];
        }
        if format.definition().is_distinctive {
            return self.distinctive.iter().filter(|(_, own)| *own == format).map(|(file, _)| file.clone()).collect();
        }
        let candidates: Vec<_> = self.with_extension(format.definition().extensions).collect();
        candidates.into_par_iter().filter(|file| identify(&self.root, file) == Some(format)).cloned().collect()
    }

    /// A few files that could have been meant as labels.
    pub fn possible_labels(&self) -> impl Iterator<Item = &PathBuf> {
        let stems = if self.texts.is_empty() { FxHashSet::default() } else { self.image_stems() };
        let is_possible = move |file: &&PathBuf| {
            has_extension(file, &["json", "xml", "csv", "tsv"])
                || file.file_stem().is_some_and(|stem| stems.contains(stem))
        };
        self.texts.iter().filter(is_possible).take(3)
    }

    fn image_stems(&self) -> FxHashSet<&OsStr> {
        self.images.iter().filter_map(|image| image.file_stem()).collect()
    }
}

/// What a walk could not look at and why, unless nothing was lost by that.
fn cause_of(error: &walkdir::Error) -> Option<(&Path, String)> {
    let (path, kind) = (error.path()?, error.io_error()?.kind());
    if path.file_name().is_some_and(is_litter) {
        return None;
    }
    match kind {
        ErrorKind::NotFound => {
            let could_matter = is_image_name(path) || is_label_name(path) || path.extension().is_none();
            (could_matter && path.is_symlink()).then(|| (path, "it is a link to nothing".to_owned()))
        }
        _ => Some((path, kind.to_string())),
    }
}

/// How a file begins, without leading space.
pub fn head(path: &Path) -> String {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    // A file that cannot be read is judged by its name, and whoever reads it then reports the cause.
    let _ = File::open(path).and_then(|opened| opened.take(HEAD_BYTES).read_to_end(&mut head));
    encoding_of(&head).decode(&head).0.trim_start().to_owned()
}

/// The format of one file, judged by its name and how it begins.
pub fn identify(root: &Path, file: &Path) -> Option<Format> {
    if file.file_name().is_some_and(is_litter) {
        return None;
    }
    let recognised = recognise(root, file, &head(&root.join(file)));
    recognised.or_else(|| Format::by_extension(file).find(|format| (format.definition().suspects)(file)))
}

fn recognise(root: &Path, file: &Path, head: &str) -> Option<Format> {
    let first = |is_distinctive: bool, path: &Path| {
        let mut formats =
            Format::by_extension(file).filter(|format| format.definition().is_distinctive == is_distinctive);
        formats.find(|format| (format.definition().recognises)(path, head))
    };
    first(true, &root.join(file)).or_else(|| first(false, file))
}

/// Sorts as a file manager does: `2.jpg` before `10.jpg`, whatever the case.
fn sort_naturally(paths: &mut [PathBuf]) {
    // A key per path is many times quicker than a comparison that parses numbers.
    paths.sort_by_cached_key(|path| {
        let bytes = path.as_os_str().as_encoded_bytes();
        let mut key = Vec::with_capacity(2 * bytes.len() + 8);
        for run in bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                key.extend([b'0', digits.len() as u8]);
                key.extend(digits);
            } else {
                // Images come in the same order, and so get the same ids, on every system.
                key.extend(
                    run.iter().map(|&byte| if is_separator(byte.into()) { b'/' } else { byte.to_ascii_lowercase() }),
                );
            }
        }
        key.push(0);
        key.extend(bytes);
        key
    });
}

/// Roboflow's Darknet exports list their classes in `_darknet.labels`.
fn is_label_name(file: &Path) -> bool {
    Format::by_extension(file).next().is_some() || has_extension(file, &["labels"])
}
