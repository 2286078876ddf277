//! COCO: one JSON file for a whole dataset, or one for each split.

mod create;
mod document;
mod groups;
mod read;
mod records;
mod write;

pub use create::{category_ids, image_ids};
pub use document::BoxNumbers;
pub use groups::Groups;

use std::path::Path;

use super::contents::{Contents, Source};
use super::discovery::names::file_name;
use super::syntax::json::{has_key, opens_with};
use super::{LabelFormat, NewFile, Placement};
use crate::Result;
use crate::dataset::Dataset;

pub struct Coco;

impl LabelFormat for Coco {
    fn extensions(&self) -> &'static [&'static str] {
        &["json"]
    }

    fn recognises(&self, path: &Path, head: &str) -> bool {
        let has_list = |key| has_key(head, key, "[");
        let lists_images = has_list("images") && (has_key(head, "file_name", "") || has_list("annotations"));
        let lists_labels =
            has_list("annotations") && ["image_id", "segmentation"].iter().any(|key| has_key(head, key, ""));
        let is_cut_off = !head.trim_end().ends_with('}') && (has_list("categories") || has_list("licenses"));
        let is_other_task = ["captions_", "panoptic_", "stuff_"].iter().any(|task| file_name(path).starts_with(task));
        opens_with(head, '{')
            && (lists_images || lists_labels || is_cut_off || has_key(head, "coco_url", ""))
            && !is_other_task
    }

    fn suspects(&self, path: &Path) -> bool {
        let name = file_name(path);
        name == "annotations.json"
            || name.ends_with(".coco.json")
            || name.starts_with("instances_") && !name.contains("result")
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        read::list(source)
    }

    fn create(&self, dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
        Ok(create::create(dataset, placement))
    }
}
