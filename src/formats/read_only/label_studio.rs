//! Label Studio's JSON and JSON-MIN exports: a list of tasks, with positions in percent.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::dataset::{Landmark, Object, Outline, Shape};
use crate::formats::contents::{Contents, Source};
use crate::formats::documents::{self, Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::json::{self, Number, Switch, has_key, opens_with};
use crate::formats::syntax::{Flaw, Parse, coordinate, stated_size};
use crate::formats::{Format, LabelFormat};
use crate::geometry::{PixelSize, Point, Rect};

pub struct LabelStudio;

impl LabelFormat for LabelStudio {
    fn extensions(&self) -> &'static [&'static str] {
        &["json"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        opens_with(head, '[')
            && (has_key(head, "original_width", "") || has_key(head, "annotations", "[") && has_key(head, "data", "{"))
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        Ok(documents::read(source, Format::LabelStudio, |_, text| parse(text))?.0)
    }
}

fn parse(text: &str) -> Parse<Sheet> {
    let mut sheet = Sheet::default();
    let list = json::items(text, json::document_start(text), |start, task: Parse<Value>| {
        match task.and_then(|task| read_task(&task, start, &mut sheet.flaws)) {
            Ok(listed) => sheet.images.push(listed),
            Err(flaw) => sheet.flaws.push(flaw),
        }
    })?;
    json::expect_end(text, list.end).map(|()| sheet)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn number(value: &Value) -> Option<f64> {
    Number::deserialize(value).ok().map(|number| number.0)
}

fn read_task(task: &Value, start: usize, flaws: &mut Vec<Flaw>) -> Parse<Listed> {
    let data = task.get("data").unwrap_or(task);
    let address = data["image"].as_str().or_else(|| members(data).find_map(|(_, value)| value.as_str()));
    let address = address.ok_or_else(|| Flaw::new(start, "a task names no image"))?;
    let name = address.split_once("?d=").map_or(address, |(_, local)| local).split('?').next().unwrap_or_default();
    let mut listed = Listed { name: percent_decode_str(name).decode_utf8_lossy().into_owned(), ..Listed::default() };
    let is_done =
        |annotation: &&Value| !Switch::deserialize(&annotation["was_cancelled"]).is_ok_and(|cancelled| cancelled.0);
    let annotations: Vec<_> = items(&task["annotations"]).iter().filter(is_done).collect();
    if annotations.len() > 1 {
        flaws.push(Flaw::new(
            start,
            format!("a task has {} annotations; the boxes of all are shown", annotations.len()),
        ));
    }
    let full = annotations.iter().flat_map(|annotation| items(&annotation["result"]));
    let brief = members(task).flat_map(|(_, value)| items(value));
    for region in full.chain(brief).filter(|region| region.get("original_width").is_some()) {
        listed.size = stated_size(number(&region["original_width"]), number(&region["original_height"]));
        let value = region.get("value").unwrap_or(region);
        // A region's labels may also come as a result of their own, with the same shape again.
        let Some((_, labels)) = members(value).find(|(key, _)| key.ends_with("labels")) else { continue };
        let object = listed.size.and_then(|size| read_shape(value, size));
        let found = object.map(|object| Found::new(labels[0].as_str().unwrap_or_default(), start, object));
        listed.take(found.ok_or_else(|| Flaw::new(start, "a region is not a rectangle, polygon or point")), flaws);
    }
    listed.is_unlabelled = annotations.is_empty() && listed.objects.is_empty() && task.get("annotation_id").is_none();
    Ok(listed)
}

fn read_shape(value: &Value, size: PixelSize) -> Option<Object> {
    let point = |x: &Value, y: &Value| {
        let pixels = |percent: &Value, side: u32| coordinate(number(percent)? * f64::from(side) / 100.0).ok();
        Some(Point::new(pixels(x, size.width)?, pixels(y, size.height)?))
    };
    let outline = |points: Vec<Point>| {
        let object = Object::boxed(0, Rect::enclosing(points.iter().copied())?);
        Some(Object { shape: Shape::Outline, outline: Some(Outline::new([points], true).into()), ..object })
    };
    if let Some(points) = value["points"].as_array() {
        return outline(points.iter().map(|pair| point(&pair[0], &pair[1])).collect::<Option<_>>()?);
    }
    let origin = point(&value["x"], &value["y"])?;
    if value.get("keypointlabels").is_some() {
        return Some(Object { landmarks: vec![Landmark::visible(origin)], ..Object::default() });
    }
    let far = point(&value["width"], &value["height"])?;
    let (sin, cos) = number(&value["rotation"]).unwrap_or(0.0).to_radians().sin_cos();
    if sin == 0.0 {
        return Some(Object::boxed(0, Rect::from_xywh(origin.x, origin.y, far.x, far.y)));
    }
    let turned = |(x, y)| Point::new(origin.x + x * cos - y * sin, origin.y + x * sin + y * cos);
    outline([(0.0, 0.0), (far.x, 0.0), (far.x, far.y), (0.0, far.y)].map(turned).to_vec())
}
