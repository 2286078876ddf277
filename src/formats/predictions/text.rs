//! A text file of detections per image: YOLO's `class x y width height [points] score` in fractions, or the mAP
//! tools' `class score left top right bottom` in pixels. Fractions come in other orders too.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::columns::{Columns, Evidence};
use super::{ClassNames, ImageNames, Predictions, read_text};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, DetectedShape, Detection, Geometry, ImageIndex, Landmark};
use crate::formats::catalog::yolo::{class_number, fractions_to_rect, looks_like_row};
use crate::formats::paths::{file_name, folder_of, is_called, stem};
use crate::formats::reading::{BoxLayout, Survey, placeholder_name, problems_from};
use crate::formats::syntax::rows::{Row, rows};
use crate::formats::syntax::{LineIndex, Parse, is_fraction, number};
use crate::geometry::{Point, Rect, Size};
use crate::{Error, Result};

/// The order of the columns is judged by about this many rows, taken from the tops of the files.
const ROWS_JUDGED: usize = 2000;
const ROWS_JUDGED_PER_FILE: usize = 50;

/// A detection, with the name of its class unless that is a number.
type Named = (Option<String>, Detection);

/// Returns the images that the dataset lacks.
pub fn read(path: &Path, dataset: &Dataset, layout: BoxLayout, predictions: &mut Predictions) -> Result<Vec<String>> {
    let files: Vec<PathBuf> = match path.is_dir() {
        true => Survey::of_folder(path)?.with_extension(&["txt"]).map(|file| path.join(file)).collect(),
        false => vec![path.to_owned()],
    };
    if files.is_empty() {
        let message = "holds no .txt files, so nothing was predicted";
        predictions.problems.push(Problem::new(ProblemKind::OddRecord, path, message));
    }
    let (images, mut strangers, mut matched) = (ImageNames::new(dataset), Vec::new(), Vec::new());
    for file in files.iter().filter(|file| !is_called(file, "classes.txt")) {
        let in_folder = format!("{}/{}", file_name(folder_of(file)), stem(file));
        match images.find(&[&in_folder, &stem(file)]).map_err(|message| Error::file(file, message))? {
            Some(image) => matched.push((file, image)),
            None => strangers.push(stem(file).into_owned()),
        }
    }
    let columns = match layout {
        BoxLayout::Yolo => Columns::YOLO,
        BoxLayout::ScoreFirst => Columns::SCORE_FIRST,
        BoxLayout::Corners | BoxLayout::Xywh => judge_columns(&matched, dataset, &mut predictions.problems)?,
    };
    let read = |&(file, image): &(&PathBuf, _)| read_file(file, dataset, image, layout, columns);
    let outcomes: Vec<_> = matched.par_iter().map(read).collect();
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
            let class = number.filter(|&number| number < dataset.classes.len()).unwrap_or_else(|| {
                names.index_of(&name.unwrap_or_else(|| placeholder_name(detection.class)), &mut predictions.classes)
            });
            predictions.detections[image].push(Detection { class, ..detection });
        }
    }
    Ok(strangers)
}

/// A row's class and the five numbers after it, if it has just those.
fn class_and_five(row: Row<'_>) -> Parse<(&str, [f64; 5])> {
    let fields = row.fields();
    let Some((name, numbers)) = fields.split_last_chunk::<5>().filter(|(name, _)| !name.is_empty()) else {
        return Err(row.flaw("expected `class score left top right bottom`"));
    };
    let numbers = row.numbers(numbers)?;
    Ok((row.joined(name), std::array::from_fn(|column| numbers[column])))
}

/// As [`class_and_five`], for a row with four fractions and, before or after them, a score.
fn class_and_fractions(row: Row<'_>) -> Option<(&str, [f64; 5])> {
    let (name, numbers) = class_and_five(row).ok()?;
    let has_more_numbers = name.contains([' ', '\t', ',', ';']) && is_yolo_row(row);
    let has_fractions = numbers.windows(4).any(|sides| sides.iter().all(|side| is_fraction(*side)));
    let is_whole_pixels = numbers[1..].iter().all(|side| side.fract() == 0.0) && !looks_like_row(row);
    (has_fractions && !has_more_numbers && !is_whole_pixels).then_some((name, numbers))
}

/// A predicted shape is not cut to the image, so some of its corners may lie too far out to pass for fractions.
fn is_yolo_row(row: Row<'_>) -> bool {
    const FEWEST_NUMBERS_OF_A_SHAPE: usize = 8;
    let is_shape = |numbers: Vec<f64>| {
        let fractions = numbers.iter().skip(1).filter(|number| is_fraction(**number)).count();
        numbers.len() >= FEWEST_NUMBERS_OF_A_SHAPE && 2 * fractions > numbers.len()
    };
    looks_like_row(row) || row.numbers(&row.fields()).is_ok_and(is_shape)
}

fn is_in_fractions(text: &str) -> bool {
    rows(text).take(8).all(|row| is_yolo_row(row) || class_and_fractions(row).is_some())
}

fn judge_columns(files: &[(&PathBuf, ImageIndex)], dataset: &Dataset, problems: &mut Vec<Problem>) -> Result<Columns> {
    let (mut evidence, mut first, mut rows_seen) = (Vec::new(), None, 0);
    for &(file, image) in files {
        let text = read_text(file)?;
        let tops = || rows(&text).take(ROWS_JUDGED_PER_FILE);
        if let Some(size) = is_in_fractions(&text).then(|| dataset.image_size(image)).flatten() {
            for (row, (_, numbers)) in tops().filter_map(|row| Some((row, class_and_fractions(row)?))) {
                evidence.push(Evidence { numbers, size: size.into(), labels: &dataset.images[image].objects });
                first.get_or_insert_with(|| (file, LineIndex::new(text.as_bytes()).line_at(row.start)));
            }
        }
        rows_seen += tops().count();
        if rows_seen >= ROWS_JUDGED {
            break;
        }
    }
    let Some((file, line)) = first else { return Ok(Columns::YOLO) };
    let Some(columns) = Columns::proved_by(&evidence) else {
        let (yolo, score_first) = (Columns::YOLO, Columns::SCORE_FIRST);
        let choice = format!("{yolo} (--box-layout yolo) or {score_first} (--box-layout score-first)");
        return Err(Error::line(file, line, format!("could be {choice}, and no row tells which")));
    };
    if columns != Columns::YOLO {
        let message =
            format!("was read as {columns}, which fits the images better than YOLO's order (--box-layout yolo)");
        problems.push(Problem { line: Some(line), ..Problem::new(ProblemKind::OddRecord, file, message) });
    }
    Ok(columns)
}

fn read_file(
    file: &Path,
    dataset: &Dataset,
    image: ImageIndex,
    layout: BoxLayout,
    columns: Columns,
) -> Result<(Vec<Named>, Vec<Problem>)> {
    let text = read_text(file)?;
    let size = std::cell::LazyCell::new(|| dataset.image_size(image));
    // Rows with class names and no image size are for text labels, which are then in the same fractions.
    let has_fractions = is_in_fractions(&text) && (size.is_some() || rows(&text).take(1).all(is_yolo_row));
    let read = |row: Row| {
        if !has_fractions {
            let (name, [score, sides @ ..]) = class_and_five(row)?;
            if layout == BoxLayout::Xywh {
                check_size(row, &sides)?;
            }
            let detection = Detection { score, rect: layout.rect(row, sides)?, ..Detection::default() };
            return Ok((Some(name.to_owned()), detection));
        }
        let size = size.ok_or_else(|| row.flaw("is in fractions of an image whose size is not known"))?.into();
        let Some((name, numbers)) = class_and_fractions(row) else {
            return read_yolo_row(row, dataset, size).map(|detection| (None, detection));
        };
        if let Some(sides) = columns.sized_sides(&numbers) {
            check_size(row, sides)?;
        }
        let misfit = || match numbers.iter().find(|number| !is_fraction(**number)) {
            Some(number) => row.flaw(format!("reaches far outside the image: {number} is not a fraction of it")),
            None => row.flaw(format!("is not {columns} in fractions")),
        };
        let (score, rect) = columns.read(numbers, size).ok_or_else(misfit)?;
        let class = number(name).ok().map(|class| class_number(row, class)).transpose()?;
        let detection = Detection { class: class.unwrap_or(0), score, rect, ..Detection::default() };
        Ok((class.is_none().then(|| name.to_owned()), detection))
    };
    let detections = rows(&text).map(read).collect::<Parse<_>>().map_err(|flaw| flaw.in_file(file, &text))?;
    let mut seen = FxHashSet::default();
    let repeat = rows(&text).find(|row| !seen.insert(row.text));
    let repeat = repeat.map(|row| row.flaw("repeats an earlier row; was the model run twice into this folder?"));
    Ok((detections, problems_from(file, &text, Vec::from_iter(repeat))))
}

/// Checks numbers that begin with a place and a size.
fn check_size(row: Row, sides: &[f64]) -> Parse<()> {
    if sides[2] < 0.0 || sides[3] < 0.0 { Err(row.flaw("has a negative width or height")) } else { Ok(()) }
}

/// A row that may have landmarks, a polygon or a track id.
fn read_yolo_row(row: Row, dataset: &Dataset, size: Size) -> Parse<Detection> {
    let numbers = row.numbers(&row.fields())?;
    if numbers.len() < 5 {
        return Err(row.flaw("expected `class x y width height score`"));
    }
    let (class, numbers) = (class_number(row, numbers[0])?, &numbers[1..]);
    let mut detection = Detection { class, ..Detection::default() };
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
            let points: Vec<_> = numbers.chunks_exact(2).map(point).collect();
            // A traced mask is seldom just four points, and then it is as good as the oriented box.
            let geometry =
                points.try_into().map_or_else(|points| Geometry::of_polygons([points]), Geometry::OrientedBox);
            detection.shape = Some(DetectedShape::new(geometry, (size.width as u32, size.height as u32).into(), false));
            numbers[numbers.len() - 1]
        }
        None => return Err(row.flaw("has no score; Ultralytics writes one with save_conf=True")),
    };
    if detection.shape.is_none() || !is_yolo_row(row) {
        detection.rect = fractions_to_rect(row, numbers, size)?;
        check_size(row, numbers)?;
    }
    Ok(Detection { score, ..detection })
}
