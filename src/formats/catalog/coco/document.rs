//! Parsing one COCO file.

use std::fmt;
use std::ops::Range;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Groups;
use super::segmentation::{Segmentation, shape_at};
use crate::formats::catalog::toolkit::*;

/// Where a file's parts are in its text, and the ids that it uses.
#[derive(Default)]
pub struct Layout {
    pub whole: Range<usize>,
    pub images: Option<Range<usize>>,
    pub annotations: Option<Range<usize>>,
    pub categories: Option<Range<usize>>,
    pub last_annotation_id: i64,
    pub last_image_id: i64,
    pub known_categories: Vec<KnownCategory>,
}

pub struct KnownCategory {
    /// Among the classes that the files list.
    pub class: ClassIndex,
    pub id: Id,
    /// `None` if annotations use it but the file does not list it.
    pub start: Option<usize>,
}

#[derive(Default)]
pub struct Document<'a> {
    pub parts: Layout,
    pub images: Vec<(usize, Image<'a>)>,
    pub categories: Vec<(usize, Category<'a>)>,
    /// By image id. An object's class is a position in `used_categories`.
    pub objects: Groups<Object>,
    pub used_categories: Groups<()>,
    pub flaws: Vec<Flaw>,
}

#[derive(Deserialize)]
pub struct Image<'a> {
    pub id: Id,
    #[serde(borrow)]
    file_name: Option<Text<'a>>,
    /// Not an alias, because some files have both.
    filename: Option<Text<'a>>,
    coco_url: Option<Text<'a>>,
    pub width: Option<Number>,
    pub height: Option<Number>,
}

impl Image<'_> {
    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        let from_url = || self.coco_url.as_ref()?.0.rsplit('/').next();
        let stated = self.file_name.as_ref().or(self.filename.as_ref()).map(|name| &*name.0).or_else(from_url);
        stated.map_or_else(|| self.id.to_string().trim_matches('"').to_owned().into(), Into::into)
    }
}

#[derive(Deserialize)]
pub struct Category<'a> {
    pub id: Id,
    #[serde(borrow)]
    pub name: Option<Text<'a>>,
    #[serde(default)]
    keypoints: Value,
    #[serde(default)]
    skeleton: Value,
}

impl Category<'_> {
    pub fn template(&self) -> LandmarkTemplate {
        let names = Vec::<Text>::deserialize(&self.keypoints).unwrap_or_default();
        let edges = Vec::<(usize, usize)>::deserialize(&self.skeleton).unwrap_or_default();
        // COCO counts a skeleton's points from 1, but some tools count from 0.
        let first = usize::from(edges.iter().all(|&(a, b)| a.min(b) > 0));
        let edges =
            edges.into_iter().map(|(a, b)| (a - first, b - first)).filter(|&(a, b)| a.max(b) < names.len()).collect();
        LandmarkTemplate::with_sides(names.into_iter().map(|name| name.0.into_owned()).collect(), edges)
    }
}

#[derive(Deserialize)]
struct Stated {
    id: Option<Id>,
    image_id: Id,
    category_id: Id,
    bbox: Option<BoxNumbers>,
    area: Option<Number>,
    #[serde(default)]
    iscrowd: Switch,
    #[serde(default)]
    difficult: Switch,
    #[serde(default)]
    truncated: Switch,
    /// The box is only there because COCO's tools need one.
    #[serde(default)]
    points_only: Switch,
    /// The same goes for the `segmentation`.
    #[serde(default)]
    box_only: Switch,
    keypoints: Option<Vec<Option<Number>>>,
    #[serde(default)]
    segmentation: Segmentation,
    /// CVAT puts a box's rotation among these.
    attributes: Option<Box<Value>>,
    /// FiftyOne puts it here.
    rotation: Option<Box<Value>>,
    track_id: Option<Box<Value>>,
}

/// An annotation. It is made into an object while it is parsed, so that this too happens on every core.
#[derive(Deserialize)]
#[serde(try_from = "Stated")]
struct Annotation {
    id: Option<i64>,
    image: Id,
    category: Id,
    object: Object,
    /// The extent of its `segmentation`, if it has one, and if that can be understood.
    shape: Option<Option<Rect>>,
    has_negative_size: bool,
}

impl TryFrom<Stated> for Annotation {
    type Error = String;

    #[inline]
    fn try_from(stated: Stated) -> Result<Self, String> {
        let mut object = Object {
            rect: stated.bbox.filter(|_| !stated.points_only.0).map(BoxNumbers::rect).transpose()?.flatten(),
            landmarks: stated.keypoints.as_deref().map(landmarks).transpose()?.unwrap_or_default(),
            flags: Flags { difficult: stated.difficult.0, truncated: stated.truncated.0, crowd: stated.iscrowd.0 },
            area: stated.area.map(|area| area.0),
            track: stated
                .track_id
                .as_deref()
                .or_else(|| stated.attributes.as_ref()?.get(TRACK_ID))
                .and_then(track_in_json),
            ..Object::default()
        };
        // Another program may have drawn a polygon since, and left the mark.
        let is_box = |geometry: &Geometry| {
            let fills = |rect: Rect| (geometry.area() - rect.area()).abs() < 0.01;
            stated.box_only.0 && shapes::four_corners(geometry).is_some() && object.bounds().is_some_and(fills)
        };
        let shape = stated.segmentation.0.filter(|geometry| !is_box(geometry)).map(|geometry| geometry.extent());
        let rotation = stated.attributes.as_ref().and_then(|all| all.get("rotation")).or(stated.rotation.as_deref());
        if let Some(degrees) =
            rotation.and_then(|degrees| Number::deserialize(degrees).ok()).filter(|_| shape.is_none())
        {
            rotate(&mut object, degrees.0);
        }
        Ok(Self {
            has_negative_size: stated.bbox.is_some_and(BoxNumbers::has_negative_size),
            id: stated.id.and_then(|id| id.number()),
            image: stated.image_id,
            category: stated.category_id,
            object,
            shape,
        })
    }
}

fn landmarks(numbers: &[Option<Number>]) -> Result<Vec<Landmark>, String> {
    let (triples, []) = numbers.as_chunks::<3>() else {
        return Err("keypoints must come in threes: x, y, visibility".into());
    };
    let landmark = |triple: &[Option<Number>; 3]| {
        let [Some(x), Some(y), Some(visibility)] = triple else { return Ok(Landmark::default()) };
        Ok(Landmark {
            position: Point::new(coordinate(x.0)?, coordinate(y.0)?),
            visibility: Visibility::from_number(visibility.0),
        })
    };
    triples.iter().map(landmark).collect()
}

/// `[x, y, width, height]`, or `[]` for no box.
#[derive(Clone, Copy)]
pub struct BoxNumbers(Option<[f64; 4]>);

impl BoxNumbers {
    #[inline]
    pub fn rect(self) -> Result<Option<Rect>, String> {
        self.0.map(corner_and_size).transpose()
    }

    #[inline]
    pub fn has_negative_size(self) -> bool {
        self.0.is_some_and(|[_, _, width, height]| width < 0.0 || height < 0.0)
    }
}

impl<'de> Deserialize<'de> for BoxNumbers {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(None))
    }
}

impl<'de> Visitor<'de> for BoxNumbers {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a bbox of four numbers")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let (mut numbers, mut count) = ([0.0; 4], 0);
        while let Some(Number(number)) = items.next_element()? {
            numbers[count % 4] = number;
            count += 1;
        }
        match count {
            0 | 4 => Ok(Self((count == 4).then_some(numbers))),
            _ => Err(serde::de::Error::invalid_length(count, &self)),
        }
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a Arc<String>) -> Parse<Self> {
        let mut document = Self::default();
        let start = json::document_start(text);
        if json::byte_at(text, start) == Some(b'[') {
            return Err(Flaw::new(start, "is a list, as predictions are; COCO labels are an object with \"images\""));
        }
        let end = json::members(text, start, |key, start| {
            let Self { parts, images, categories, flaws, .. } = &mut document;
            let list = match &*key {
                "images" => parts.images.insert(collect(text, start, images, flaws)?).clone(),
                "categories" => parts.categories.insert(collect(text, start, categories, flaws)?).clone(),
                "annotations" => document.read_annotations(text, start)?,
                _ => return json::value_end(text, start),
            };
            Ok(list.end)
        })?;
        json::expect_end(text, end)?;
        document.parts.whole = start..end;
        match document.parts.images {
            Some(_) => Ok(document),
            None => Err(Flaw::new(start, "has no \"images\", so it is not a COCO file")),
        }
    }

    fn read_annotations(&mut self, text: &Arc<String>, start: usize) -> Parse<Range<usize>> {
        let shapes = Arc::new(ShapeFile { text: text.clone(), parse: shape_at });
        let (mut ids, mut objects, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let list = json::items(text, start, |start, annotation: Parse<Annotation>| {
            let Annotation { id, image, category, mut object, shape, has_negative_size } = match annotation {
                Ok(annotation) => annotation,
                Err(flaw) => {
                    return self.flaws.push(Flaw { message: format!("annotation skipped: {}", flaw.message), ..flaw });
                }
            };
            if has_negative_size {
                let message =
                    "a bbox has a negative width or height; it is shown flipped, but pycocotools never matches it";
                self.flaws.push(Flaw::new(start, message));
            }
            ids.extend(id.map(|id| (id, start as u32)));
            match shape {
                Some(Some(extent)) => {
                    object.shape = Shape::unparsed(shapes.clone(), start, extent);
                    object.rect = object.rect.or(Some(extent));
                }
                Some(None) => object.shape = shape_at(text, start).map(Shape::from).unwrap_or_default(),
                None => {}
            }
            if object.bounds().is_none() {
                return self.flaws.push(Flaw::new(start, "annotation skipped: it has no bbox"));
            }
            (object.class, object.record) = (self.used_categories.place(category), Some(start as u32));
            places.push(self.objects.place(image));
            objects.push(object);
        })?;
        self.objects.distribute(objects, &places);
        ids.sort_unstable();
        self.parts.last_annotation_id = ids.last().map_or(0, |(id, _)| *id).max(0);
        if let Some(pair) = ids.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("annotation id {} is used twice, so pycocotools will give other scores", pair[1].0);
            self.flaws.push(Flaw::new(pair[1].1 as usize, message));
        }
        if let Some((_, start)) = ids.iter().find(|(id, _)| *id == 0) {
            let message = "pycocotools never matches annotation id 0, so it will give other scores";
            self.flaws.push(Flaw::new(*start as usize, message));
        }
        Ok(self.parts.annotations.insert(list).clone())
    }
}

fn collect<'a, T: Deserialize<'a> + Send>(
    text: &'a str,
    start: usize,
    items: &mut Vec<(usize, T)>,
    flaws: &mut Vec<Flaw>,
) -> Parse<Range<usize>> {
    json::items(text, start, |start, item| match item {
        Ok(item) => items.push((start, item)),
        Err(flaw) => flaws.push(flaw),
    })
}
