//! COCO: one JSON file for a whole dataset, or one for each split.

mod create;
mod document;
mod groups;
mod read;
mod records;
pub mod segmentation;
mod write;

pub use document::BoxNumbers;
pub use groups::Groups;
pub use records::box_text;

use super::toolkit::*;

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    lists_classes: true,
    flags: Capabilities::ALL_FLAGS,
    landmarks: Landmarks::ByTemplate,
    shapes: Shapes::WithBox,
    ..Capabilities::plain("COCO")
};

pub const FORMAT: Definition = Definition {
    suspects,
    is_never_per_image: true,
    create: |dataset, placement| Ok(create::create(dataset, placement)),
    ..Definition::new(CAPABILITIES, &["json"], recognises, read::list)
};

fn recognises(path: &Path, head: &str) -> bool {
    let has_list = |key| has_key(head, key, "[");
    let lists_images = has_list("images") && (has_key(head, "file_name", "") || has_list("annotations"));
    let lists_labels = has_list("annotations") && ["image_id", "segmentation"].iter().any(|key| has_key(head, key, ""));
    let is_cut_off = !head.trim_end().ends_with('}') && (has_list("categories") || has_list("licenses"));
    let is_other_task = ["captions_", "panoptic_", "stuff_"].iter().any(|task| file_name(path).starts_with(task));
    opens_with(head, '{')
        && (lists_images || lists_labels || is_cut_off || has_key(head, "coco_url", ""))
        && !is_other_task
}

fn suspects(path: &Path) -> bool {
    let name = file_name(path);
    name == "annotations.json"
        || name.ends_with(".coco.json")
        || name.starts_with("instances_") && !name.contains("result")
}
