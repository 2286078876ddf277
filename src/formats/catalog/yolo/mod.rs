//! YOLO: a text file per image with a row per object, and the class names in a file of their own.

mod class_lists;
mod config;
mod create;
mod label_files;
mod layout;
mod names;
mod outlines;
mod pose;
mod rows;

pub use rows::{class_number, fractions_to_rect, looks_like_row};

use super::toolkit::*;

const YAML: &[&str] = &["yaml", "yml"];

const CAPABILITIES: Capabilities = Capabilities {
    is_writable: true,
    lists_classes: true,
    has_file_per_image: true,
    is_in_fractions: true,
    states_image_size: false,
    landmarks: Landmarks::InRow,
    shapes: Shapes::Rows,
    needs_splits: Splits::TrainAndVal,
    // Its tools find a label file by replacing the last of these in its image's path.
    reserved_folders: &["images", "jpegimages"],
    ..Capabilities::plain("YOLO")
};

pub const FORMAT: Definition = Definition {
    suspects,
    index_extensions: YAML,
    create: create::create,
    ..Definition::new(CAPABILITIES, &["txt", "yaml", "yml", "names", "data"], recognises, layout::list)
};

fn recognises(path: &Path, head: &str) -> bool {
    let has_key = |key: &str| {
        let rests =
            head.split(['\n', '\r']).filter_map(|line| line.trim_start_matches(['{', '"', ' ']).strip_prefix(key));
        rests.into_iter().any(|rest| rest.trim_start_matches(['"', ' ']).starts_with([':', '=']))
    };
    if has_extension(path, YAML) {
        has_key("names") || has_key("has_visible") || has_key("nc") && has_key("train")
    } else if has_extension(path, &["data"]) {
        has_key("names")
    } else {
        has_extension(path, &["names"]) || rows(head).take(8).any(rows::looks_like_row)
    }
}

fn suspects(path: &Path) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    name == "classes.txt"
        || name == "data.yaml"
        || name.ends_with(".txt") && folder_of(path).iter().any(|folder| folder == "labels")
}
