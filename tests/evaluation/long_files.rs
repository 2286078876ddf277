use std::fs;

use lookonce::formats::{self, BoxLayout, OpenOptions};
use lookonce::support::Progress;
use tempfile::tempdir;

use super::write_pets;

/// Long lists are cut at guessed boundaries between items, and read on every core.
#[test]
fn a_long_list_is_read_in_order_whatever_in_it_looks_like_a_boundary() {
    const ITEMS: u32 = 40_000;
    let folder = tempdir().unwrap();
    let (truth, path) = write_pets(folder.path(), "dog");
    let dataset = formats::open(&truth, &OpenOptions::default(), &Progress::default()).unwrap().dataset;
    let fields = r#""image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4]"#;
    for decoy in ["0".to_owned(), r#""}, {}, {""#.to_owned(), format!(r#"[{{}}, {{{fields}, "score": -1}}]"#)] {
        let items: Vec<_> = (0..ITEMS).map(|at| format!(r#"{{"note": {decoy}, {fields}, "score": {at}}}"#)).collect();
        let text = format!("[{}]", items.join(",\n"));
        fs::write(&path, &text).unwrap();
        let read = formats::read_predictions(&path, &dataset, BoxLayout::default()).unwrap();
        assert!(read.detections[0].iter().map(|detection| detection.score).eq((0..ITEMS).map(f64::from)), "{decoy}");

        fs::write(&path, &text[..text.len() - 1]).unwrap();
        let error = formats::read_predictions(&path, &dataset, BoxLayout::default()).unwrap_err().to_string();
        assert!(error.contains("ends before") && error.contains(&ITEMS.to_string()), "{error}");
    }
}
