//! The text files of the mAP tools: `class left top right bottom [difficult]`, a file per image.

use std::path::Path;

use rayon::prelude::*;

use crate::Result;
use crate::dataset::Object;
use crate::formats::contents::{Contents, Source};
use crate::formats::discovery::names::folder_of;
use crate::formats::discovery::pairing::{pair, recognised_folders};
use crate::formats::gathering::Found;
use crate::formats::sidecar::{Labels, SidecarReader};
use crate::formats::syntax::rows::{Row, is_number, rows};
use crate::formats::syntax::{Parse, corner_and_size, corners, number};
use crate::formats::yolo::is_fraction;
use crate::formats::{Format, LabelFormat};
use crate::geometry::{Rect, Size, Transform};
use crate::imaging::upright_size;

/// What the numbers of a row in a text file are. The last two concern only predictions in fractions of the image,
/// whose order is otherwise judged from the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum BoxLayout {
    /// Left, top, right, bottom
    #[default]
    #[value(alias = "xyxy")]
    Corners,
    /// Left, top, width, height
    Xywh,
    /// Predictions in fractions: centre x, centre y, width, height, score
    Yolo,
    /// Predictions in fractions: score, centre x, centre y, width, height
    ScoreFirst,
}

impl BoxLayout {
    /// A name for menus.
    pub fn title(self) -> &'static str {
        match self {
            Self::Corners => "Corners, or detected",
            Self::Xywh => "Left, top, width, height",
            Self::Yolo => "Fractions, score last",
            Self::ScoreFirst => "Fractions, score first",
        }
    }

    pub(in crate::formats) fn description(self) -> &'static str {
        match self {
            Self::Xywh => "text boxes were read as left, top, width, height",
            _ => "text boxes were read as left, top, right, bottom (--box-layout xywh reads width and height)",
        }
    }

    fn fits(self, [x1, y1, x2, y2]: [f64; 4]) -> bool {
        self == Self::Xywh || x1 <= x2 && y1 <= y2
    }

    pub(in crate::formats) fn rect(self, row: Row, numbers: [f64; 4]) -> Parse<Rect> {
        if !self.fits(numbers) {
            return Err(
                row.flaw("these cannot be corners; if they are left, top, width, height, use --box-layout xywh")
            );
        }
        (if self == Self::Xywh { corner_and_size(numbers) } else { corners(numbers) })
            .map_err(|message| row.flaw(message))
    }
}

pub struct TextBoxes;

/// A row's class, its four numbers, and whether it is difficult.
fn split(row: Row<'_>) -> Parse<(&str, [f64; 4], bool)> {
    let mut fields = row.fields();
    let is_difficult = fields.pop_if(|last| last.eq_ignore_ascii_case("difficult")).is_some();
    let Some((name, numbers)) = fields.split_last_chunk::<4>().filter(|(name, _)| !name.is_empty()) else {
        return Err(row.flaw("expected `class left top right bottom`"));
    };
    if name.len() > 1
        && name.last().is_some_and(|last| number(last).is_ok_and(|score| score <= 1.0 || score.fract() != 0.0))
    {
        return Err(row.flaw("has a score, as predictions do"));
    }
    let numbers = row.numbers(numbers)?;
    Ok((row.joined(name), [numbers[0], numbers[1], numbers[2], numbers[3]], is_difficult))
}

impl LabelFormat for TextBoxes {
    fn extensions(&self) -> &'static [&'static str] {
        &["txt"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        let is_label = |name: &str| !name.contains(' ') || !name.rsplit(' ').next().is_some_and(is_number);
        rows(head).take(4).any(|row| split(row).is_ok_and(|(name, ..)| is_label(name)))
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        let all: Vec<_> = source.survey.with_extension(&["txt"]).map(|file| file.as_path()).collect();
        let folders = recognised_folders(source, Format::Text, &all);
        let labels: Vec<_> =
            source.survey.with_extension(&["txt"]).filter(|file| folders.contains(folder_of(file))).collect();
        // One row that cannot be corners puts all the others in doubt.
        let misfit = labels.par_iter().find_map_first(|file| {
            let text = source.read(file).ok()?;
            let mut boxes = rows(&text).filter_map(|row| Some((row, split(row).ok()?.1)));
            let (row, numbers) = boxes.find(|(_, numbers)| !source.box_layout.fits(*numbers))?;
            Some(source.error(file, &text, source.box_layout.rect(row, numbers).err()?))
        });
        let mut contents = misfit.map_or_else(|| Ok(pair(source, Format::Text, labels)), Err)?;
        contents.remarks.push(source.box_layout.description().to_owned());
        Ok(Contents { reader: Some(Box::new(source.box_layout)), ..contents })
    }
}

impl SidecarReader for BoxLayout {
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels> {
        let mut labels = Labels::default();
        let sides = || rows(text).filter_map(|row| split(row).ok()).flat_map(|(_, numbers, _)| numbers);
        let is_in_fractions = sides().all(is_fraction) && sides().any(|side| side.fract() != 0.0);
        let mut scale = Size::new(1.0, 1.0);
        if let Some(first) = rows(text).next().filter(|_| is_in_fractions) {
            labels.size = upright_size(image).ok();
            match labels.size {
                Some(size) => scale = size.into(),
                None => labels
                    .doubts
                    .push(first.flaw("is in fractions of an image that cannot be read, which VOC's IoU misjudges")),
            }
        }
        let pixels_from_stated = Transform::between(&Size::new(1.0, 1.0).into(), &scale.into());
        let read = |row: Row| {
            let (class, numbers, is_difficult) = split(row)?;
            let mut object = Object::boxed(0, pixels_from_stated.rect(&self.rect(row, numbers)?));
            object.flags.difficult = is_difficult;
            Ok(Found::new(class, row.start, object))
        };
        rows(text).for_each(|row| labels.take(read(row)));
        Ok(labels)
    }
}
