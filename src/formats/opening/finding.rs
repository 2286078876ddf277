//! From the path that the user gave to the dataset's root and its format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Listing, OpenOptions};
use crate::dataset::ImageIndex;
use crate::dataset::problems::{Problem, ProblemKind};
use crate::formats::notes::Notes;
use crate::formats::paths::{folder_of, is_embedded, is_kind_folder, is_part_folder};
use crate::formats::reading::{Contents, ReaderInput, Survey, identify, left_out, uploads};
use crate::formats::saving::{Revision, Rewrite, Writer};
use crate::formats::storage::Baselines;
use crate::formats::{Format, archive};
use crate::imaging::is_image_name;
use crate::support::{AtPath, canonical, has_extension};
use crate::{Error, Result};

/// How far above one of its folders a dataset's root is looked for.
const MOST_LEVELS_UP: usize = 3;

/// Why the unpacked copy of a zip file cannot be edited.
const IN_ZIP_FILE: &str = "the dataset is in a zip file; unpack it to edit it";

/// Stands in for the writer of such a copy.
struct ZipWriter;

impl Writer for ZipWriter {
    fn rewrite(&mut self, _: &Revision, _: &mut Baselines) -> Result<Vec<Rewrite>> {
        Err(Error::invalid(IN_ZIP_FILE))
    }

    fn add_images(&mut self, _: &crate::dataset::Dataset, _: &mut Vec<std::sync::Arc<Path>>) {}
}

pub fn find(path: &Path, options: &OpenOptions, only_split: Option<&str>) -> Result<Listing> {
    if fs::metadata(path).at(path)?.is_dir() {
        return find_in_folder(&canonical(path).at(path)?, options, only_split);
    }
    if archive::is_zip(path) {
        let copy = archive::cached_copy(path)?;
        return find(&copy, options, only_split).map_err(|error| match error {
            Error::File { path: inner, line, message } => {
                let inside = inner.strip_prefix(canonical(&copy).unwrap_or(copy));
                let path = inside.map_or(inner.clone(), |inside| path.iter().chain(inside).collect());
                Error::File { path, line, message }
            }
            other => other,
        });
    }
    let absolute = std::path::absolute(path).at(path)?;
    let folder = canonical(folder_of(&absolute)).at(path)?;
    let name = Path::new(absolute.file_name().unwrap_or_default());
    if is_image_name(name) {
        return find_in_folder(&folder, options, only_split);
    }
    let identified = options.format.or_else(|| identify(&folder, name));
    let format = identified.or(Format::by_extension(name).next());
    let format = format.ok_or_else(|| Error::file(path, "is neither an image nor a label file"))?;
    let has_image = || crate::imaging::EXTENSIONS.iter().any(|extension| absolute.with_extension(extension).exists());
    let (definition, is_per_image) = (format.definition(), format.capabilities().has_file_per_image);
    let is_whole = !is_per_image || has_extension(name, definition.index_extensions);
    if !is_whole || (!definition.is_never_per_image || identified.is_none()) && has_image() {
        let listing = find_in_folder(&folder, &OpenOptions { format: identified, ..options.clone() }, only_split)?;
        let is_known = identified.is_some() || listing.contents.has_labels;
        return if is_known { Ok(listing) } else { Err(Error::file(path, "is in none of the known label formats")) };
    }
    let is_in_own_folder = folder.file_name().is_some_and(|name| is_kind_folder(name) && name != "data");
    let root = folder.parent().filter(|_| is_in_own_folder && !is_per_image).unwrap_or(&folder);
    let (notes, _) = Notes::load(root)?;
    if notes.superseded == Some(format) && options.format.is_none() {
        let mut listing = find_in_folder(root, options, only_split)?;
        let remark =
            format!("labelling went on in {} (--format {format} reads the old labels)", listing.format.title());
        listing.contents.remarks.push(remark);
        return Ok(listing);
    }
    let file = folder.strip_prefix(root).unwrap_or(Path::new("")).join(name);
    choose_format(Survey::of_file(root, file), &OpenOptions { format: Some(format), ..options.clone() }, only_split)
}

fn find_in_folder(folder: &Path, options: &OpenOptions, only_split: Option<&str>) -> Result<Listing> {
    let survey = Survey::of_folder(folder)?;
    let (has_images, zip_file) = (!survey.images.is_empty(), survey.zip_files.first().cloned());
    let here = choose_format(survey, options, only_split);
    let format_here = here.as_ref().ok().filter(|here| here.contents.has_labels).map(|here| here.format);
    let is_settled = here.as_ref().is_ok_and(|here| here.notes.format.is_some());
    if !is_settled && (!has_images || format_here.is_none()) {
        let options = OpenOptions { format: options.format.or(format_here), ..options.clone() };
        if let Some(whole) = find_above(folder, has_images, &options, only_split)? {
            return Ok(whole);
        }
    }
    let here = here?;
    if here.contents.images.is_empty() && !is_settled {
        let message = match (zip_file, here.contents.problems.first()) {
            (Some(zip), _) => {
                format!("holds no images and no labels outside the zip file {}; open that", zip.display())
            }
            (None, Some(problem)) => {
                let remarks: String = here.contents.remarks.iter().map(|remark| format!("; {remark}")).collect();
                format!("holds no images and no labels that can be read ({problem}){remarks}")
            }
            (None, None) => "holds no images and no labels".to_owned(),
        };
        return Err(Error::file(folder, message));
    }
    Ok(here)
}

/// The dataset that `part` holds only the images or only the labels of.
fn find_above(
    part: &Path,
    has_images: bool,
    options: &OpenOptions,
    only_split: Option<&str>,
) -> Result<Option<Listing>> {
    let is_part = |folder: &Path| folder.file_name().is_some_and(is_part_folder);
    let steps = part.ancestors().skip(1).zip(part.ancestors()).take(MOST_LEVELS_UP).enumerate();
    // A folder with any name may sit inside a part, as a class does in `classes/jpg/`.
    let roots = steps.take_while(|(level, (root, below))| is_part(below) || *level == 0 && is_part(root));
    let mut found = None;
    for (_, (root, _)) in roots {
        // Labelling the part as a dataset of its own would hide the labels that it already has.
        if root.join(Notes::path()).is_file() {
            Notes::load(root)?;
        }
        let Ok(mut whole) =
            Survey::around(root, &[part.into()]).and_then(|survey| choose_format(survey, options, only_split))
        else {
            continue;
        };
        whole.part = part.strip_prefix(root).ok().map(Path::to_owned);
        let Contents { images, label_files, has_labels, .. } = &whole.contents;
        let mut inside = (0..images.len()).filter(|&image| whole.is_in_part(image));
        let is_complete = |image: ImageIndex| match has_images {
            true => {
                images[image].is_labelled()
                    || whole.contents.reader.is_some() && root.join(&label_files[image]).exists()
            }
            // A photo that is kept inside its label file is in no other part.
            false => !is_embedded(&images[image].path) && root.join(&images[image].path).exists(),
        };
        // A folder of lists, such as `ImageSets`, has neither images nor labels to match.
        let is_bare = !has_images && inside.clone().next().is_none();
        if *has_labels && (is_bare || inside.any(is_complete)) || whole.notes.format.is_some() && !images.is_empty() {
            whole.contents.remarks.push(format!("{} is part of the dataset at {}", part.display(), root.display()));
            found = Some(whole);
            if !is_part(root) {
                break;
            }
        }
    }
    Ok(found)
}

/// Lists the survey in the format that was asked for, or else the first one that labels any of its images.
fn choose_format(mut survey: Survey, options: &OpenOptions, only_split: Option<&str>) -> Result<Listing> {
    let (notes, files) = Notes::load(&survey.root)?;
    for file in files.unwritten() {
        survey.include(file);
    }
    survey.set_distinctive_apart();
    let mut found = if survey.named.is_some() { BTreeSet::new() } else { survey.formats() };
    // A format that was chosen for the folder may have no file in it yet.
    let is_present = |format: &Format| {
        found.contains(format)
            || format.capabilities().fits_any_folder() && (found.is_empty() || notes.superseded.is_some())
    };
    let chosen = options.format.or(notes.format.filter(is_present));
    let only_split = only_split.filter(|_| !notes.assigns_splits());
    let mut candidates =
        chosen.map_or_else(|| Vec::from_iter(found.iter().copied()), |format| vec![format]).into_iter();
    let mut format = candidates.next().unwrap_or(Format::FOR_NEW_LABELS);
    let list = |format: Format| {
        let (survey, files, notes, box_layout) = (&survey, &files, &notes, options.box_layout);
        let input = ReaderInput { format, survey, files, notes, box_layout, only_split };
        let mut contents = (format.definition().list)(&input)?;
        uploads::adopt_orphans(input.root(), &mut contents);
        left_out::withhold_foreign(survey, format, &mut contents);
        Ok::<_, Error>(contents)
    };
    let mut contents = list(format)?;
    for other in candidates {
        if contents.has_labels {
            break;
        }
        if let Some(better) = list(other).ok().filter(|better| better.has_labels) {
            // A class list or an empty file is enough to suggest a format.
            if other.definition().is_distinctive {
                found.remove(&format);
            }
            (format, contents) = (other, better);
        }
    }
    if !contents.has_labels && found.is_empty() && survey.distinctive.is_empty() && notes.format.is_none() {
        let message = "is in none of the known label formats, so it was not read";
        contents
            .problems
            .extend(survey.possible_labels().map(|file| Problem::new(ProblemKind::UnreadableLabels, file, message)));
    }
    if !contents.has_labels {
        for zip in &survey.zip_files {
            let message = "was not read: a zip file is read only when it is opened by itself";
            contents.problems.push(Problem::new(ProblemKind::UnreadableLabels, zip, message));
        }
    }
    if !format.definition().index_extensions.is_empty() {
        left_out::survey_image_folders(&mut survey, &contents);
    }
    left_out::report_passed_over(&survey, &mut contents);
    if archive::is_cached(&survey.root) {
        contents.writer = Some(Box::new(ZipWriter));
        contents.limits.fixed_names = Some(IN_ZIP_FILE.to_owned());
    }
    let alternatives: Vec<_> = found.into_iter().filter(|&other| other != format).collect();
    if !alternatives.is_empty() && (options.format.is_none() || !contents.has_labels) {
        let others: Vec<_> = alternatives.iter().map(|other| format!("{} (--format {other})", other.title())).collect();
        contents.remarks.push(format!("read as {}; the folder also holds {}", format.title(), others.join(" and ")));
    }
    Ok(Listing { root: survey.root, format, alternatives, contents, files, notes, part: None })
}
