//! CVAT for images 1.1: one XML file.
//!
//! A box and a skeleton that share a `group_id` are one object.

mod read;
mod shapes;
mod write;

use std::path::Path;

use super::contents::{Contents, Source};
use super::syntax::xml;
use super::{Format, LabelFormat, NewFile, Placement, documents};
use crate::Result;
use crate::dataset::Dataset;

pub struct Cvat;

impl LabelFormat for Cvat {
    fn extensions(&self) -> &'static [&'static str] {
        &["xml"]
    }

    fn recognises(&self, _: &Path, head: &str) -> bool {
        xml::begins_with(head, "annotations")
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        let (contents, library) = documents::read(source, Format::Cvat, |_, text| read::parse(text))?;
        Ok(Contents { writer: Some(Box::new(write::CvatWriter(library))), ..contents })
    }

    fn create(&self, dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
        Ok(vec![("annotations.xml".into(), write::create(dataset, placement))])
    }
}
