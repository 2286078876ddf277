//! A text file of detections per image: YOLO's `class x y width height [points] score` in fractions, or the mAP
//! tools' `class score left top right bottom` in pixels.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{ClassNames, ImageNames, Predictions, read_text};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, Detection, ImageIndex, Landmark};
use crate::formats::BoxLayout;
use crate::formats::contents::{placeholder_name, problems_from};
use crate::formats::discovery::Survey;
use crate::formats::discovery::names::{file_name, folder_of, stem};
use crate::formats::sidecar::size_of;
use crate::formats::syntax::Parse;
use crate::formats::syntax::rows::{Row, rows};
use crate::formats::yolo::{class_number, fractions_to_rect, looks_like_row};
use crate::geometry::{Point, Rect, Size};
use crate::{Error, Result};

/// A detection, with the name of its class unless that is a number.
type Named = (Option<String>, Detection);

/// Returns the images that the dataset lacks.
pub fn read(path: &Path, dataset: &Dataset, layout: BoxLayout, predictions: &mut Predictions) -> Result<Vec<String>> {
    let files: Vec<PathBuf> = match path.is_dir() {
        true => Survey::of_folder(path)?.with_extension(&["txt"]).map(|file| path.join(file)).collect(),
        false => vec![path.to_owned()],
    };
    if files.is_empty() {
        predictions.problems.push(Problem::new(
            ProblemKind::OddRecord,
            path,
            "holds no .txt files, so nothing was predicted",
        ));
    }
    let (images, mut strangers, mut matched) = (ImageNames::new(dataset), Vec::new(), Vec::new());
    for file in files.iter().filter(|file| !file.ends_with("classes.txt")) {
        let in_folder = format!("{}/{}", file_name(folder_of(file)), stem(file));
        match images.find(&[&in_folder, &stem(file)]).map_err(|message| Error::file(file, message))? {
            Some(image) => matched.push((file, image)),
            None => strangers.push(stem(file).into_owned()),
        }
    }
    let outcomes: Vec<_> = matched.par_iter().map(|&(file, image)| read_file(file, dataset, image, layout)).collect();
    let mut names = ClassNames::new(&predictions.classes);
    let mut seen = FxHashSet::default();
    for (&(file, image), outcome) in matched.iter().zip(outcomes) {
        if !seen.insert(image) {
            return Err(Error::file(file, "is a second file of predictions for its image; name one folder of them"));
        }
        let (detections, problems) = outcome?;
        predictions.problems.extend(problems);
        for (name, detection) in detections {
            let number = name
                .as_ref()
                .map_or(Some(detection.class), |name| name.parse().ok().filter(|_| names.find(name).is_none()));
            let class = match number {
                Some(number) if number < dataset.classes.len() => number,
                _ => {
                    names.index_of(&name.unwrap_or_else(|| placeholder_name(detection.class)), &mut predictions.classes)
                }
            };
            predictions.detections[image].push(Detection { class, ..detection });
        }
    }
    Ok(strangers)
}

fn read_file(
    file: &Path,
    dataset: &Dataset,
    image: ImageIndex,
    layout: BoxLayout,
) -> Result<(Vec<Named>, Vec<Problem>)> {
    let text = read_text(file)?;
    let size = std::cell::LazyCell::new(|| size_of(dataset, image));
    let is_yolo = rows(&text).take(8).all(looks_like_row);
    let read = |row: Row| match is_yolo {
        true => {
            let size = size.ok_or_else(|| row.flaw("is in fractions of an image whose size is not known"))?;
            read_fractions(row, dataset, size.into()).map(|detection| (None, detection))
        }
        false => read_pixels(row, layout),
    };
    let detections = rows(&text).map(read).collect::<Parse<_>>().map_err(|flaw| flaw.in_file(file, &text))?;
    let mut seen = FxHashSet::default();
    let repeat = rows(&text).find(|row| !seen.insert(row.text));
    let repeat = repeat.map(|row| row.flaw("repeats an earlier row; was the model run twice into this folder?"));
    Ok((detections, problems_from(file, &text, Vec::from_iter(repeat))))
}

fn read_pixels(row: Row, layout: BoxLayout) -> Parse<Named> {
    let fields = row.fields();
    let Some((name, numbers)) = fields.split_last_chunk::<5>().filter(|(name, _)| !name.is_empty()) else {
        return Err(row.flaw("expected `class score left top right bottom`"));
    };
    let numbers = row.numbers(numbers)?;
    let rect = layout.rect(row, [numbers[1], numbers[2], numbers[3], numbers[4]])?;
    Ok((Some(row.joined(name).to_owned()), Detection { score: numbers[0], rect, ..Detection::default() }))
}

fn read_fractions(row: Row, dataset: &Dataset, size: Size) -> Parse<Detection> {
    let numbers = row.numbers(&row.fields())?;
    if numbers.len() < 5 {
        return Err(row.flaw("expected `class x y width height score`"));
    }
    let (class, numbers) = (class_number(row, numbers[0])?, &numbers[1..]);
    let mut detection = Detection { class, rect: fractions_to_rect(row, numbers, size)?, ..Detection::default() };
    let point = |xy: &[f64]| Point::new(xy[0] * size.width, xy[1] * size.height);
    let count = dataset.classes.iter().map(|class| class.landmarks.names.len()).max().unwrap_or(0);
    // A track id may follow the score.
    let is_followed_by_score = |used: usize| (1..=2).contains(&numbers.len().saturating_sub(used));
    let per_landmark = [3, 2].into_iter().find(|each| count > 0 && is_followed_by_score(4 + count * each));
    let score = match per_landmark {
        Some(each) => {
            detection.landmarks =
                Some(numbers[4..4 + count * each].chunks(each).map(|xy| Landmark::visible(point(xy))).collect());
            numbers[4 + count * each]
        }
        None if numbers.len() == 5 || numbers.len() == 6 && numbers[5].fract() == 0.0 => numbers[4],
        None if numbers.len() % 2 == 1 => {
            detection.rect = Rect::enclosing(numbers.chunks_exact(2).map(point)).unwrap_or_default();
            numbers[numbers.len() - 1]
        }
        None => return Err(row.flaw("has no score; Ultralytics writes one with save_conf=True")),
    };
    Ok(Detection { score, ..detection })
}
