//! The text of new images, categories and annotations.

use super::CAPABILITIES;
use super::segmentation::segmentation_text;
use crate::formats::catalog::toolkit::*;

/// Marks a `segmentation` that is only the corners of the box.
pub const BOX_ONLY: &str = "box_only";
const OBJECTS_JUDGED: usize = 10_000;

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

/// `ids` are the annotation's own, its image's and its category's.
pub fn annotation_text(annotated: &Object, class: &Class, mut geometry: GeometryText, ids: (i64, &Id, &Id)) -> String {
    if let Some(stated) = annotated.area.filter(|_| annotated.record.is_some()) {
        geometry.area = stated.to_string();
    }
    let mut members = vec![
        ("id", ids.0.to_string()),
        ("image_id", ids.1.to_string()),
        ("category_id", ids.2.to_string()),
        ("bbox", geometry.bbox),
        ("area", geometry.area),
    ];
    let switches = switches(annotated).into_iter().chain(geometry.marks);
    let switches = switches.filter(|&(key, is_on)| is_on || key == "iscrowd");
    members.extend(switches.map(|(key, is_on)| (key, u8::from(is_on).to_string())));
    if !class.landmarks.names.is_empty() || !annotated.landmarks.is_empty() {
        members.extend(keypoint_members(annotated, class));
    }
    members.extend(annotated.track.map(|track| (TRACK_ID, track.to_string())));
    members.extend(geometry.segmentation.map(|text| ("segmentation", text)));
    object(&members)
}

/// The members of an annotation that must agree with each other.
pub struct GeometryText {
    pub bbox: String,
    pub area: String,
    pub segmentation: Option<String>,
    /// What the `segmentation` stands for, where that is not a polygon.
    pub marks: [(&'static str, bool); 2],
}

/// Whether the dataset seems to be for segmentation. Its tools then stop at an annotation that has none.
pub fn has_shapes(dataset: &Dataset) -> bool {
    dataset.images.iter().flat_map(|image| &image.objects).take(OBJECTS_JUDGED).any(|object| !object.shape.is_box())
}

impl GeometryText {
    /// With `needs_segmentation`, a plain box gives its corners, as it does when pycocotools loads results.
    pub fn of(object: &Object, dataset: &Dataset, image: ImageIndex, needs_segmentation: bool) -> Self {
        let (mut bounds, shape) = (object.bounds().unwrap_or_default(), object.shape.parsed());
        let mut area = bounds.area();
        let of_polygons = |geometry: &Geometry| segmentation_text(geometry, PixelSize::default(), false);
        let segmentation = match shape.as_ref().map(|shape| (&shape.geometry, shape.text_in(CAPABILITIES.title))) {
            None => needs_segmentation.then(|| of_polygons(&Geometry::OrientedBox(bounds.turned_corners(0.0)))),
            Some((Geometry::Other, text)) => text.map(str::to_owned),
            Some((Geometry::Mask(mask), None)) => {
                // pycocotools compares masks only if they have the size of the image.
                let size = dataset.image_size(image).unwrap_or(PixelSize::new(bounds.x2 as u32, bounds.y2 as u32));
                let inside = Geometry::Mask(mask.clipped(&size.into()));
                area = inside.area();
                bounds = inside.extent().filter(|_| area < mask.area()).unwrap_or(bounds);
                Some(segmentation_text(&inside, size, object.flags.crowd))
            }
            Some((geometry, text)) => {
                area = geometry.area();
                Some(text.map_or_else(|| of_polygons(geometry), str::to_owned))
            }
        };
        let is_oriented = shape.as_ref().is_some_and(|shape| matches!(shape.geometry, Geometry::OrientedBox(_)));
        let marks = [(ORIENTED, is_oriented), (BOX_ONLY, shape.is_none() && segmentation.is_some())];
        Self { bbox: box_text(bounds), area: pixels(area), segmentation, marks }
    }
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
