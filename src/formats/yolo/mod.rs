//! YOLO: a text file per image with a row per object, and the class names in a file of their own.

mod class_lists;
mod config;
mod create;
mod label_files;
mod layout;
mod names;
mod pose;
mod rows;

pub use rows::{class_number, fractions_to_rect, is_fraction, looks_like_row};

use std::path::Path;

use super::contents::{Contents, Source};
use super::discovery::names::{file_name, folder_of, has_extension};
use super::syntax::rows::rows;
use super::{LabelFormat, NewFile, Placement};
use crate::Result;
use crate::dataset::Dataset;

const YAML: &[&str] = &["yaml", "yml"];

pub struct Yolo;

impl LabelFormat for Yolo {
    fn extensions(&self) -> &'static [&'static str] {
        &["txt", "yaml", "yml", "names", "data"]
    }

    fn recognises(&self, path: &Path, head: &str) -> bool {
        let has_key = |key: &str| {
            let rests =
                head.split(['\n', '\r']).filter_map(|line| line.trim_start_matches(['{', '"', ' ']).strip_prefix(key));
            rests.into_iter().any(|rest| rest.trim_start_matches(['"', ' ']).starts_with([':', '=']))
        };
        match () {
            () if has_extension(path, YAML) => {
                has_key("names") || has_key("has_visible") || has_key("nc") && has_key("train")
            }
            () if has_extension(path, &["data"]) => has_key("names"),
            () if has_extension(path, &["names"]) => true,
            () => rows(head).take(8).any(rows::looks_like_row),
        }
    }

    fn suspects(&self, path: &Path) -> bool {
        let name = file_name(path).to_ascii_lowercase();
        name == "classes.txt"
            || name == "data.yaml"
            || name.ends_with(".txt") && folder_of(path).iter().any(|folder| folder == "labels")
    }

    fn stands_alone(&self, path: &Path) -> bool {
        has_extension(path, YAML)
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        layout::list(source)
    }

    fn create(&self, dataset: &Dataset, placement: Placement) -> Result<Vec<NewFile>> {
        create::create(dataset, placement)
    }
}
