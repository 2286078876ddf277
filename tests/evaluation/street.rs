//! A larger, random dataset: objects with outlines and landmarks, and raw predictions of two models.

use std::fs;
use std::path::{Path, PathBuf};

use lookonce::geometry::Rect;
use serde_json::{Value, json};

pub const CLASSES: [&str; 3] = ["car", "bus stop", "dog"];

/// Writes `annotations.json`, and `first.json` and `second.json`, which is the worse. Returns the first path.
pub fn write_street(folder: &Path) -> PathBuf {
    let mut random = fastrand::Rng::with_seed(11);
    let (mut images, mut labels, mut found) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    // The ids fall, so that the order that breaks ties is not the dataset's.
    for (index, id) in (1..=24).rev().enumerate() {
        let name = format!("{}-{index:02}.png", if index % 3 == 0 { "night" } else { "day" });
        image::RgbImage::new(256, 192).save(folder.join(&name)).unwrap();
        images.push(json!({ "id": id, "file_name": name, "width": 256, "height": 192 }));
        for _ in 0..random.usize(1..5) {
            let [x, y, width, height] = [10..130, 10..70, 12..115, 12..115].map(|range| f64::from(random.u8(range)));
            let (class, rect) = (random.usize(1..=3), Rect::from_xywh(x, y, width, height));
            let mut label = entry(id, class, &rect);
            (label["id"], label["iscrowd"]) = (json!(labels.len() + 1), json!(u8::from(random.u8(..15) == 0)));
            labels.push(label);
            for (found, sloppiness) in found.iter_mut().zip([0.35, 0.8]) {
                for _ in 0..random.usize(..5) {
                    let error = sloppiness * random.f64();
                    let placed =
                        rect.translated(width * error * (random.f64() - 0.5), height * error * (random.f64() - 0.5));
                    let mut guess = entry(id, if random.u8(..5) == 0 { random.usize(1..=3) } else { class }, &placed);
                    guess["score"] = json!(((1.0 - error) * random.f64() * 50.0).ceil() / 50.0);
                    found.push(guess);
                }
            }
        }
    }
    let category = |(name, id): (&str, u32)| json!({ "id": id, "name": name, "keypoints": ["top", "middle"] });
    let categories = Vec::from_iter(CLASSES.into_iter().zip(1..).map(category));
    let truth = json!({ "images": images, "categories": categories, "annotations": labels });
    for (name, content) in [("annotations", truth), ("first", json!(found[0])), ("second", json!(found[1]))] {
        fs::write(folder.join(name).with_extension("json"), content.to_string()).unwrap();
    }
    folder.join("annotations.json")
}

/// Its outline is the diamond within its box.
fn entry(image: u32, class: usize, rect: &Rect) -> Value {
    let (Rect { x1, y1, x2, y2 }, middle) = (*rect, rect.center());
    json!({
        "image_id": image,
        "category_id": class,
        "bbox": [x1, y1, rect.width(), rect.height()],
        "segmentation": [[middle.x, y1, x2, middle.y, middle.x, y2, x1, middle.y]],
        "keypoints": [middle.x, y1, 2, middle.x, middle.y, 2],
    })
}
