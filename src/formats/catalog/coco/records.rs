//! The text of new images, categories and annotations.

use super::CAPABILITIES;
use crate::formats::catalog::toolkit::*;

pub fn image_text(dataset: &Dataset, image: ImageIndex, id: &Id, name: &str) -> String {
    let mut members = vec![("id", id.to_string()), ("file_name", quoted(name))];
    if let Some(size) = dataset.image_size(image) {
        members.extend([("width", size.width.to_string()), ("height", size.height.to_string())]);
    }
    object(&members)
}

pub fn category_text(class: &Class, id: &Id) -> String {
    let mut members = vec![("id", id.to_string()), ("name", quoted(&class.name)), ("supercategory", quoted(""))];
    if !class.landmarks.names.is_empty() {
        members.extend(template_members(&class.landmarks));
    }
    object(&members)
}

pub fn template_members(template: &LandmarkTemplate) -> [(&'static str, String); 2] {
    let edges = template.edges.iter().map(|(a, b)| format!("[{}, {}]", a + 1, b + 1));
    [("keypoints", list(template.names.iter().map(|name| quoted(name)))), ("skeleton", list(edges))]
}

pub fn annotation_text(annotated: &Object, class: &Class, id: i64, image: &Id, category: &Id) -> String {
    let (bounds, own_text) = (annotated.bounds().unwrap_or_default(), annotated.shape.text_in(CAPABILITIES.title));
    let foreign = own_text.is_none().then(|| annotated.geometry()).flatten();
    let area = annotated.area.filter(|_| annotated.record.is_some()).map(|stated| stated.to_string());
    let mut members = vec![
        ("id", id.to_string()),
        ("image_id", image.to_string()),
        ("category_id", category.to_string()),
        ("bbox", box_text(bounds)),
        ("area", area.unwrap_or_else(|| pixels(foreign.as_ref().map_or(bounds.area(), polygon_area)))),
    ];
    let switches = switches(annotated).into_iter().filter(|&(key, is_on)| is_on || key == "iscrowd");
    members.extend(switches.map(|(key, is_on)| (key, u8::from(is_on).to_string())));
    if !class.landmarks.names.is_empty() || !annotated.landmarks.is_empty() {
        members.extend(keypoint_members(annotated, class));
    }
    members.extend(own_text.or(foreign.as_ref().map(polygons_text)).map(|text| ("segmentation", text)));
    object(&members)
}

fn polygons_text(geometry: &Geometry) -> String {
    let numbers = |polygon: &[Point]| list(polygon.iter().flat_map(|point| [point.x, point.y]).map(pixels));
    list(geometry.polygons().into_iter().map(numbers))
}

fn polygon_area(geometry: &Geometry) -> f64 {
    let doubled = |points: &[Point]| -> f64 {
        points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a.x * b.y - b.x * a.y).sum()
    };
    geometry.polygons().into_iter().map(|polygon| doubled(polygon).abs() / 2.0).sum()
}

pub fn switches(object: &Object) -> [(&'static str, bool); 4] {
    let [difficult, truncated, (_, crowd)] = object.flags.named();
    [("iscrowd", crowd), difficult, truncated, ("points_only", object.rect.is_none())]
}

pub fn keypoint_members(object: &Object, class: &Class) -> [(&'static str, String); 2] {
    let triples = padded(object, class.landmarks.names.len()).map(|landmark| match landmark.is_placed() {
        true => {
            format!("{}, {}, {}", pixels(landmark.position.x), pixels(landmark.position.y), landmark.visibility as u8)
        }
        false => "0, 0, 0".to_owned(),
    });
    [("keypoints", list(triples)), ("num_keypoints", placed(object).count().to_string())]
}

pub fn box_text(rect: Rect) -> String {
    list([rect.x1, rect.y1, rect.width(), rect.height()].map(pixels))
}
