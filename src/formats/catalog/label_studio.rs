//! Label Studio's JSON and JSON-MIN exports: a list of tasks, with positions in percent.

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::Value;

use super::toolkit::*;

const CAPABILITIES: Capabilities = Capabilities { shapes: Shapes::ForBox, ..Capabilities::plain("Label Studio JSON") };

pub const FORMAT: Definition =
    Definition::new(CAPABILITIES, &["json"], recognises, |input| list_documents(input, parse));

fn recognises(_: &Path, head: &str) -> bool {
    opens_with(head, '[')
        && (has_key(head, "original_width", "") || has_key(head, "annotations", "[") && has_key(head, "data", "{"))
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let mut parsed = ParsedDocument::default();
    // A project with plain rectangles alone has one class, which it does not name.
    let has_classes = ["labels\"", "\"choices\"", "\"taxonomy\""].iter().any(|key| text.contains(key));
    let list = json::items(text, json::document_start(text), |start, task: Parse<Value>| {
        match task.and_then(|task| read_task(&task, start, has_classes, &mut parsed.flaws)) {
            Ok(listed) => parsed.images.push(listed),
            Err(flaw) => parsed.flaws.push(flaw),
        }
    })?;
    json::expect_end(text, list.end).map(|()| parsed)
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

fn read_task(task: &Value, start: usize, has_classes: bool, flaws: &mut Vec<Flaw>) -> Parse<ListedImage> {
    let data = task.get("data").unwrap_or(task);
    let address = data["image"].as_str().or_else(|| members(data).find_map(|(_, value)| value.as_str()));
    let address = address.ok_or_else(|| Flaw::new(start, "a task names no image"))?;
    let name = address.split_once("?d=").map_or(address, |(_, local)| local).split('?').next().unwrap_or_default();
    let mut listed =
        ListedImage { name: percent_decode_str(name).decode_utf8_lossy().into_owned(), ..ListedImage::default() };
    let is_done =
        |annotation: &&Value| !Switch::deserialize(&annotation["was_cancelled"]).is_ok_and(|cancelled| cancelled.0);
    let annotations: Vec<_> = items(&task["annotations"]).iter().filter(is_done).collect();
    if annotations.len() > 1 {
        let message = format!("a task has {} annotations; the boxes of all are shown", annotations.len());
        flaws.push(Flaw::new(start, message));
    }
    let full = annotations.iter().flat_map(|annotation| items(&annotation["result"]));
    let brief = members(task).flat_map(|(_, value)| items(value));
    let results: Vec<_> = full.chain(brief).filter(|result| result.get("original_width").is_some()).collect();
    for (result, class) in regions(&results) {
        listed.size = stated_size(number(&result["original_width"]), number(&result["original_height"]));
        let found = match (listed.size.and_then(|size| read_shape(result, size)), class) {
            (None, _) => Err("a region is not a rectangle, polygon or point".to_owned()),
            (Some(_), None) if has_classes => Err(format!("a region of {} has no class, and was skipped", listed.name)),
            (Some(object), class) => Ok(NamedObject::new(class.unwrap_or_default(), start, object)),
        };
        listed.take(found.map_err(|message| Flaw::new(start, message)), flaws);
    }
    listed.is_unlabelled = annotations.is_empty() && listed.objects.is_empty() && task.get("annotation_id").is_none();
    Ok(listed)
}

fn value_of(result: &Value) -> &Value {
    result.get("value").unwrap_or(result)
}

fn label(result: &Value) -> Option<&str> {
    members(value_of(result)).find(|(key, _)| key.ends_with("labels"))?.1[0].as_str()
}

/// The first of a region's choices, or the end of the first path through its taxonomy.
fn choice(result: &Value) -> Option<&str> {
    let value = value_of(result);
    value["choices"][0].as_str().or_else(|| items(&value["taxonomy"][0]).last()?.as_str())
}

/// A result for each region, with its class. A region's shape, labels and choices may each be a result of their own,
/// with the same id and the same shape again.
fn regions<'a>(results: &[&'a Value]) -> Vec<(&'a Value, Option<&'a str>)> {
    let region_of = |result: &Value| {
        let place = ["x", "y", "width", "height", "points"].map(|key| value_of(result)[key].to_string());
        (result["id"].to_string(), place)
    };
    let (mut taken, mut choices) = (FxHashSet::default(), FxHashMap::default());
    for result in results {
        if label(result).is_some() {
            taken.insert(region_of(result));
        } else if let Some(choice) = choice(result) {
            choices.entry(region_of(result)).or_insert(choice);
        }
    }
    let mut regions = Vec::new();
    for &result in results {
        let has_shape = ["x", "points", "rle"].iter().any(|key| value_of(result).get(key).is_some());
        if label(result).is_some() {
            regions.push((result, label(result)));
        } else if has_shape && taken.insert(region_of(result)) {
            regions.push((result, choices.get(&region_of(result)).copied()));
        }
    }
    regions
}

fn read_shape(result: &Value, size: PixelSize) -> Option<Object> {
    let value = value_of(result);
    let point = |x: &Value, y: &Value| {
        let pixels = |percent: &Value, side: u32| coordinate(number(percent)? * f64::from(side) / 100.0).ok();
        Some(Point::new(pixels(x, size.width)?, pixels(y, size.height)?))
    };
    let shaped = |geometry: Geometry, points: &[Point]| {
        let object = Object::boxed(0, Rect::enclosing(points.iter().copied())?);
        Some(Object { shape: Shape::new(geometry), ..object })
    };
    if let Some(points) = value["points"].as_array() {
        let points: Vec<_> = points.iter().map(|pair| point(&pair[0], &pair[1])).collect::<Option<_>>()?;
        return shaped(Geometry::of_polygons([points.clone()]), &points);
    }
    let origin = point(&value["x"], &value["y"])?;
    if value.get("keypointlabels").is_some() || value.get("width").is_some() && value.get("height").is_none() {
        return Some(Object { landmarks: vec![Landmark::visible(origin)], ..Object::default() });
    }
    let far = point(&value["width"], &value["height"])?;
    let (sin, cos) = number(&value["rotation"]).unwrap_or(0.0).to_radians().sin_cos();
    if sin == 0.0 {
        return Some(Object::boxed(0, Rect::from_xywh(origin.x, origin.y, far.x, far.y)));
    }
    let turned = |(x, y)| Point::new(origin.x + x * cos - y * sin, origin.y + x * sin + y * cos);
    let corners = [(0.0, 0.0), (far.x, 0.0), (far.x, far.y), (0.0, far.y)].map(turned);
    shaped(Geometry::OrientedBox(corners), &corners)
}
