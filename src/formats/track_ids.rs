//! How formats state which object of a video a label is of.

use serde::Deserialize;
use serde_json::Value;

use super::syntax::json::Number;
use super::syntax::number;

/// The key in JSON, and the attribute in CVAT. TAO and CVAT's exports to other formats have the same.
pub const TRACK_ID: &str = "track_id";

/// A track id is a whole number from 0. Other values, such as the −1 that means none, stay in the file unread.
pub fn track_in_text(text: &str) -> Option<u32> {
    whole(number(text.trim()).ok()?)
}

pub fn track_in_json(value: &Value) -> Option<u32> {
    whole(Number::deserialize(value).ok()?.0)
}

/// What a file is to say where an id was, or is to be.
pub fn track_text(track: Option<u32>) -> String {
    track.map_or(-1, i64::from).to_string()
}

fn whole(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&id| f64::from(id) == number)
}
