//! What exporters write about a model beside its graph.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::proto::{Entry, lookup};
use crate::detect::ModelInfo;

/// Holds our own exports' [`ModelInfo`] as JSON.
pub const OWN_KEY: &str = "lookonce";

pub struct Metadata<'a>(pub &'a [Entry]);

impl Metadata<'_> {
    /// Ultralytics writes Python literals, which YAML's flow style reads.
    fn literal<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_saphyr::from_str(lookup(self.0, key)?).ok()
    }

    pub fn own(&self) -> Option<ModelInfo> {
        serde_json::from_str(lookup(self.0, OWN_KEY)?).ok()
    }

    pub fn task(&self) -> Option<&str> {
        lookup(self.0, "task")
    }

    pub fn names(&self) -> Option<Vec<String>> {
        let numbered = self.literal::<BTreeMap<usize, String>>("names").map(|names| names.into_values().collect());
        numbered.or_else(|| self.literal("names"))
    }

    /// The input's height and width.
    pub fn image_size(&self) -> Option<[u32; 2]> {
        self.literal("imgsz")
    }

    /// How many landmarks a box has, and how many numbers each.
    pub fn landmark_shape(&self) -> Option<[usize; 2]> {
        self.literal::<[u16; 2]>("kpt_shape")
            .filter(|[_, values]| [2, 3].contains(values))
            .map(|shape| shape.map(usize::from))
    }

    pub fn landmark_names(&self) -> BTreeMap<usize, Vec<String>> {
        self.literal("kpt_names").unwrap_or_default()
    }

    /// Older exports do not state their head, but their description starts with the architecture's name.
    pub fn is_rt_detr(&self) -> bool {
        let architecture = || lookup(self.0, "description")?.split("trained on").next();
        let name = lookup(self.0, "head").or_else(architecture).unwrap_or_default();
        name.to_lowercase().replace('-', "").contains("rtdetr")
    }

    pub fn is_end_to_end(&self) -> bool {
        lookup(self.0, "end2end") == Some("True")
            || lookup(self.0, "args").is_some_and(|args| args.contains("'nms': True"))
    }
}
