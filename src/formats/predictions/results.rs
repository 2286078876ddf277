//! Reading COCO results: one JSON list of detections.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::numbering::{Hit, choose, hits};
use super::{ClassNames, ImageNames, Predictions, read_text};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{ClassIndex, Dataset, DetectedShape, Detection, Geometry, ImageIndex, Landmark};
use crate::formats::catalog::coco::segmentation::Segmentation;
use crate::formats::catalog::coco::{BoxNumbers, Groups};
use crate::formats::paths::stem;
use crate::formats::reading::{placeholder_name, problems_from, unambiguous};
use crate::formats::saving::image_ids;
use crate::formats::syntax::json::{self, Id, Number};
use crate::formats::syntax::{Flaw, Parse, coordinate};
use crate::geometry::{Mask, PixelSize, Point, Rect, Size, Transform};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Stated {
    image_id: Id,
    category_id: Id,
    bbox: Option<BoxNumbers>,
    score: Number,
    keypoints: Option<Vec<Number>>,
    segmentation: Option<Box<RawValue>>,
    /// An oriented box as Ultralytics states it: by its corners, and by its middle, size and angle in radians.
    poly: Option<Box<[Number; 8]>>,
    rbox: Option<Box<[Number; 5]>>,
    file_name: Option<Box<str>>,
    category_name: Option<Box<str>>,
}

impl Stated {
    /// The size of its image is known only if it is a mask.
    #[cold]
    fn shape(&self) -> Result<(Geometry, PixelSize), String> {
        #[derive(Deserialize)]
        struct Runs {
            size: [u32; 2],
        }
        let point = |x: &Number, y: &Number| Ok::<_, String>(Point::new(coordinate(x.0)?, coordinate(y.0)?));
        let corners = match (self.poly.as_deref(), self.rbox.as_deref()) {
            (Some([x1, y1, x2, y2, x3, y3, x4, y4]), _) => {
                [point(x1, y1)?, point(x2, y2)?, point(x3, y3)?, point(x4, y4)?]
            }
            (_, Some([x, y, width, height, angle])) => {
                let size = Size::new(coordinate(width.0)?, coordinate(height.0)?);
                Rect::from_center_size(point(x, y)?, size).turned_corners(coordinate(angle.0)?.to_degrees())
            }
            (None, None) => {
                let text = self.segmentation.as_deref().map_or("null", RawValue::get);
                let geometry = serde_json::from_str::<Segmentation>(text).map_err(|error| error.to_string())?.0;
                if geometry == Some(Geometry::Other) {
                    return Err("a segmentation is neither polygons nor the runs of a mask".into());
                }
                let [height, width] = serde_json::from_str::<Runs>(text).map_or([0; 2], |runs| runs.size);
                return Ok((geometry.unwrap_or(Geometry::Mask(Mask::default())), PixelSize::new(width, height)));
            }
        };
        Ok((Geometry::OrientedBox(corners), PixelSize::default()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Stated")]
struct Parsed {
    image: Id,
    file_name: Option<Box<str>>,
    category: Id,
    detection: Detection,
    has_negative_size: bool,
}

impl TryFrom<Stated> for Parsed {
    type Error = String;

    // With a second caller, for items that hold NaN, a mere hint is passed over.
    #[inline(always)]
    fn try_from(stated: Stated) -> Result<Self, String> {
        let has_shape = stated.segmentation.is_some() || stated.poly.is_some() || stated.rbox.is_some();
        let shape = has_shape.then(|| stated.shape()).transpose()?;
        // The third number is a confidence. The COCO protocol scores a point whatever it is.
        let landmark = |[x, y, _]: &[Number; 3]| Ok(Landmark::visible(Point::new(coordinate(x.0)?, coordinate(y.0)?)));
        let landmarks =
            stated.keypoints.map(|numbers| numbers.as_chunks().0.iter().map(landmark).collect::<Result<_, String>>());
        let landmarks: Option<Arc<[_]>> = landmarks.transpose()?;
        let extent = || Rect::enclosing(landmarks.as_ref()?.iter().map(|landmark| landmark.position));
        let rect = stated.bbox.map(BoxNumbers::rect).transpose()?.flatten();
        let shape = shape.map(|(geometry, size)| DetectedShape::new(geometry, size, rect.is_some()));
        let of_shape = || Some(shape.as_ref()?.geometry.extent().unwrap_or_default());
        let rect = rect.or_else(of_shape).or_else(extent).ok_or("a detection has no bbox")?;
        Ok(Self {
            has_negative_size: stated.bbox.is_some_and(BoxNumbers::has_negative_size),
            image: stated.image_id,
            file_name: stated.file_name,
            category: stated.category_name.map_or(stated.category_id, Id::Text),
            detection: Detection { class: 0, score: stated.score.0, rect, shape, landmarks, ..Detection::default() },
        })
    }
}

/// Whether ids are enough to tell the dataset's images apart.
pub fn has_own_ids(dataset: &Dataset) -> bool {
    let mut ids = FxHashSet::default();
    dataset.images.iter().all(|image| image.text_id.is_some() || image.id.is_some_and(|id| ids.insert(id)))
}

/// Whether an id only repeats a file's name, as Ultralytics' do whatever ids the dataset has.
fn is_numbered_after(id: &Id, file_name: &str) -> bool {
    let number = file_name.rsplit_once('.').and_then(|(stem, _)| stem.parse::<i64>().ok());
    number.is_some() && number == id.number()
}

/// The detections of a file, before its ids have a meaning.
pub struct Results {
    /// By image id and file name. Their classes are positions in `categories`.
    by_image: Groups<Detection, (Id, Option<Box<str>>)>,
    categories: Groups<()>,
    problems: Vec<Problem>,
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut by_image, mut categories) = (Groups::default(), Groups::default());
        let text = read_text(path)?;
        let (mut first_flaw, mut inverted) = (None, Vec::new());
        let start = json::document_start(&text);
        if json::byte_at(&text, start) != Some(b'[') {
            return Err(Error::file(path, "is not a COCO results file, which is a JSON list of detections"));
        }
        let list = json::items(&text, start, |start, parsed: Parse<Parsed>| match parsed {
            Ok(Parsed { has_negative_size: true, .. }) => inverted.push(start),
            Ok(Parsed { image, file_name, category, mut detection, .. }) => {
                detection.class = categories.place(category);
                by_image.push((image, file_name), detection);
            }
            Err(flaw) => first_flaw = first_flaw.take().or(Some(flaw)),
        });
        let broken_syntax = list.and_then(|list| json::expect_end(&text, list.end)).err();
        if let Some(flaw) = broken_syntax.or(first_flaw) {
            return Err(flaw.in_file(path, &text));
        }
        let message = format!("detections with a negative width or height were left out: {}", inverted.len());
        let flaws = Vec::from_iter(inverted.first().map(|&start| Flaw::new(start, message)));
        Ok(Self { by_image, categories, problems: problems_from(path, &text, flaws) })
    }

    /// Returns the images that the dataset lacks.
    pub fn add_to(self, predictions: &mut Predictions, path: &Path, dataset: &Dataset) -> Result<Vec<String>> {
        let (keys, mut groups): (Vec<_>, Vec<_>) = self.by_image.list.into_iter().unzip();
        let prefers_ids = has_own_ids(dataset);
        let telling = |(id, file_name): (Id, Option<Box<str>>)| {
            file_name.filter(|name| !prefers_ids || is_numbered_after(&id, name)).map_or(id, Id::Text)
        };
        let ids: Vec<Id> = keys.into_iter().map(telling).collect();
        let images = find_images(&ids, dataset).map_err(|message| Error::file(path, message))?;
        predictions.problems.extend(self.problems);
        let scored =
            images.iter().zip(&groups).filter_map(|(image, found)| Some((&*dataset.images[(*image)?], &found[..])));
        let classes = find_classes(path, &self.categories, &hits(scored), predictions)?;
        groups.par_iter_mut().flatten_iter().for_each(|detection| detection.class = classes[detection.class]);
        let fit = |(detections, image): (&mut Vec<_>, &Option<_>)| {
            image.is_some_and(|at| fit_shapes(detections, dataset, at))
        };
        let resized = groups.par_iter_mut().zip(&images).map(fit).filter(|&is_resized| is_resized).count();
        if resized > 0 {
            let message = format!("has masks of another size than their image, which were scaled; images: {resized}");
            predictions.problems.push(Problem::new(ProblemKind::OddRecord, path, message));
        }
        let mut strangers = Vec::new();
        for ((id, mut detections), image) in ids.into_iter().zip(groups).zip(images) {
            match image.map(|image| &mut predictions.detections[image]) {
                Some(earlier) if earlier.is_empty() => *earlier = detections,
                Some(earlier) => earlier.append(&mut detections),
                None => strangers.push(id.to_string()),
            }
        }
        Ok(strangers)
    }
}

/// Tells the shapes the size of their image. Returns whether a mask was for another size.
fn fit_shapes(detections: &mut [Detection], dataset: &Dataset, image: ImageIndex) -> bool {
    let (size, mut is_resized) = (LazyCell::new(|| dataset.image_size(image)), false);
    for detection in detections {
        let Some(shape) = detection.shape.as_mut().and_then(Arc::get_mut) else { continue };
        let stated = Some(shape.image_size).filter(|stated| stated.width > 0 && stated.height > 0);
        shape.image_size = size.or(stated).unwrap_or(Mask::LARGEST);
        if let Some(stated) = stated.filter(|stated| *stated != shape.image_size) {
            shape.geometry = shape.geometry.transformed(&Transform::between(&stated.into(), &shape.image_size.into()));
            detection.rect = shape.geometry.extent().filter(|_| !shape.has_own_box).unwrap_or(detection.rect);
            is_resized = true;
        }
    }
    is_resized
}

fn find_classes(
    path: &Path,
    categories: &Groups<()>,
    hits: &[Hit],
    predictions: &mut Predictions,
) -> Result<Vec<ClassIndex>> {
    let Predictions { classes, problems, .. } = predictions;
    let has_ids = classes.iter().any(|class| class.id.is_some());
    let numbers: Vec<_> = categories.list.iter().map(|(id, _)| id.number()).collect();
    let (by_id, remark) = choose(classes, &numbers, hits);
    if let Some(remark) = remark {
        problems.push(Problem::new(ProblemKind::OddRecord, path, remark));
    }
    let mut names = ClassNames::new(classes);
    let find = |(id, _): &(Id, _)| match id {
        Id::Text(name) => Ok(names.index_of(name, classes)),
        Id::Number(id) => match by_id.get(id) {
            Some(&class) => Ok(class),
            None if has_ids => Ok(names.index_of(&placeholder_name(id), classes)),
            None => {
                let cause = format!("has category {id}, but the dataset has {} classes and no ids", by_id.len());
                Err(Error::file(path, cause + "; score against the COCO file that the ids come from"))
            }
        },
    };
    categories.list.iter().map(find).collect()
}

fn find_images(stated: &[Id], dataset: &Dataset) -> Result<Vec<Option<ImageIndex>>, String> {
    let numbered = |ids: &mut dyn Iterator<Item = Option<i64>>| {
        unambiguous(ids.zip(0..).filter_map(|(id, image)| Some((id?, image))))
    };
    let mut by_number = numbered(&mut dataset.images.iter().map(|image| image.id));
    if by_number.is_empty() {
        // Ultralytics takes a numeric file name for the id. Otherwise the ids are those of an export to COCO.
        by_number = numbered(&mut dataset.images.iter().map(|image| stem(&image.path).parse().ok()));
        let by_position = numbered(&mut image_ids(dataset).into_iter().map(Some));
        let ids = || stated.iter().filter_map(Id::number);
        let named = ids().filter(|id| by_number.contains_key(id)).count();
        // An id that is neither a name nor a position is the name of an image in another split.
        if named == 0 || named < ids().count() && ids().all(|id| by_position.contains_key(&id)) {
            by_number = by_position;
        }
    }
    let names = LazyCell::new(|| ImageNames::new(dataset));
    let find = |id: &Id| match id {
        Id::Text(name) => names.find_stated(name),
        Id::Number(id) => match by_number.get(id) {
            Some(None) => Err(format!("several images have id {id}; choose one split with --split")),
            found => Ok(found.copied().flatten()),
        },
    };
    stated.iter().map(find).collect()
}
