//! A region's shape, and which of its attributes is its class. VIA has no field for that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::formats::catalog::toolkit::*;

/// What people call the attribute that holds the class, likeliest first.
const CLASS_WORDS: [&str; 6] = ["class", "label", "category", "type", "object", "name"];

#[derive(Deserialize)]
pub struct Region {
    #[serde(skip)]
    pub start: usize,
    pub shape_attributes: Value,
    #[serde(default)]
    pub region_attributes: Map<String, Value>,
}

/// The attribute that holds the classes in one file.
pub struct ClassSource<'a> {
    attribute: Option<String>,
    has_rivals: bool,
    /// A project's definitions of its attributes.
    declared: &'a Value,
}

/// The text or the option of an attribute, or its ticked options.
fn choices(value: &Value) -> Vec<String> {
    let mut choices = match value {
        Value::String(text) => vec![text.trim().to_owned()],
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::Object(options) => options.iter().filter(|(_, tick)| **tick == true).map(|(id, _)| id.clone()).collect(),
        _ => Vec::new(),
    };
    choices.retain(|choice| !choice.is_empty());
    choices.sort();
    choices
}

impl<'a> ClassSource<'a> {
    /// Takes an attribute by its name, or else the one that most regions have, with the fewest values.
    pub fn choose<'r>(regions: impl Iterator<Item = &'r Region>, declared: &'a Value) -> Self {
        let mut uses = BTreeMap::<&str, (usize, BTreeSet<_>)>::new();
        for (name, value) in regions.flat_map(|region| &region.region_attributes) {
            let is_flag = Flags::by_name(|flag| name.eq_ignore_ascii_case(flag)) != Flags::default();
            let choices = choices(value);
            if !is_flag && !choices.is_empty() {
                let (count, values) = uses.entry(name).or_default();
                *count += 1;
                values.insert(choices);
            }
        }
        let rank = |name: &str| CLASS_WORDS.iter().position(|word| name.to_lowercase().contains(word));
        let best = uses
            .iter()
            .min_by_key(|(name, (count, values))| (rank(name).is_none(), Reverse(*count), rank(name), values.len()));
        Self { attribute: best.map(|(name, _)| (*name).to_owned()), has_rivals: uses.len() > 1, declared }
    }

    pub fn remark(&self) -> Option<String> {
        let attribute = self.attribute.as_ref().filter(|_| self.has_rivals)?;
        Some(format!("the classes are those of the region attribute {attribute:?}"))
    }

    fn class_of(&self, region: &Region) -> String {
        let Some(attribute) = &self.attribute else { return "object".to_owned() };
        // An option that is only a number goes by its description.
        let described = |id: String| {
            let description = self.declared[attribute]["options"][&id].as_str();
            description.filter(|text| is_number(&id) && !text.trim().is_empty()).map_or(id, str::to_owned)
        };
        let choices = region.region_attributes.get(attribute).map(choices).unwrap_or_default();
        Vec::from_iter(choices.into_iter().map(described)).join(" + ")
    }
}

impl Region {
    pub fn object(&self, source: &ClassSource) -> Parse<NamedObject> {
        let mut object = self.drawn().map_err(|message| Flaw::new(self.start, message))?;
        object.flags = Flags::by_name(|flag| {
            let mut own = self.region_attributes.iter().filter(|(name, _)| name.eq_ignore_ascii_case(flag));
            own.any(|(_, value)| choices(value).iter().any(|choice| is_yes(choice)))
        });
        Ok(NamedObject::new(source.class_of(self), self.start, object))
    }

    fn drawn(&self) -> Result<Object, String> {
        let shape = &self.shape_attributes;
        let read = |value: &Value, key: &str| {
            coordinate(Number::deserialize(value).map_err(|_| format!("a region has no number for {key}"))?.0)
        };
        let field = |key: &str| read(&shape[key], key);
        let points = || {
            let [xs, ys] = ["all_points_x", "all_points_y"].map(|key| shape[key].as_array().map_or(&[][..], |all| all));
            if xs.len() != ys.len() || xs.len() < 2 {
                return Err("a region needs as many all_points_x as all_points_y, and two at least".to_owned());
            }
            let point = |(x, y)| Ok(Point::new(read(x, "all_points_x")?, read(y, "all_points_y")?));
            xs.iter().zip(ys).map(point).collect::<Result<Vec<_>, String>>()
        };
        let enclosed = |rect| Object { rect, shape: Shape::new(Geometry::Other), ..Object::default() };
        let center = || Ok::<_, String>(Point::new(field("cx")?, field("cy")?));
        let round = |rx: f64, ry: f64| {
            let radians = field("theta").unwrap_or(0.0);
            center().map(|center| enclosed(Some(shapes::ellipse_extent(center, [rx, ry], radians))))
        };
        match shape["name"].as_str().unwrap_or_default() {
            "rect" => {
                Ok(Object::boxed(0, corner_and_size([field("x")?, field("y")?, field("width")?, field("height")?])?))
            }
            "polygon" => Some(outlined(Geometry::of_polygons([points()?])))
                .filter(|object| object.rect.is_some())
                .ok_or_else(|| "a polygon has fewer than three points".to_owned()),
            "polyline" => Ok(enclosed(Rect::enclosing(points()?))),
            "circle" => round(field("r")?, field("r")?),
            "ellipse" => round(field("rx")?, field("ry")?),
            "point" => Ok(Object { landmarks: vec![Landmark::visible(center()?)], ..Object::default() }),
            other => Err(format!("a region has the unknown shape {other:?}")),
        }
    }
}
