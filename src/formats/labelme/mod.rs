//! LabelMe and X-AnyLabeling: a JSON file beside each image.
//!
//! A rectangle and the points that share its `group_id` are one object, and each point's label names a landmark.
//! Polygons that share a label and a `group_id` are the pieces of one object.

mod embedded;
mod read;
mod write;

pub use embedded::is_embedded;

use std::path::{Path, PathBuf};

use super::contents::{Contents, Source};
use super::discovery::pairing::pair;
use super::sidecar::{Sidecars, create_all};
use super::syntax::json::{has_key, opens_with};
use super::{Format, LabelFormat, NewFile, Placement};
use crate::Result;
use crate::dataset::{Dataset, ImageEntry};

pub struct LabelMe;

impl LabelFormat for LabelMe {
    fn extensions(&self) -> &'static [&'static str] {
        &["json"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        opens_with(head, '{') && (has_key(head, "shapes", "[") || has_key(head, "imageData", "\""))
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        let mut contents = pair(source, Format::LabelMe, source.survey.with_extension(&["json"]).collect());
        embedded::add_images(source, &mut contents);
        Ok(Contents { reader: Some(Box::new(Self)), writer: Some(Box::new(Sidecars(Self))), ..contents })
    }

    fn image_folder(&self, image: &ImageEntry, _: &Dataset) -> PathBuf {
        image.split.as_deref().unwrap_or_default().into()
    }

    fn create(&self, dataset: &Dataset, _: Placement) -> Result<Vec<NewFile>> {
        create_all(self, dataset, |image| image.with_extension("json"))
    }
}
