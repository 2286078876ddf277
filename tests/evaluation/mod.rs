//! NMS, class pairing, scoring and what is built on them.

#[cfg(feature = "gui")]
mod agreement;
mod background;
mod command_line;
mod decisions;
mod explaining;
#[cfg(feature = "gui")]
mod first_screen;
mod left_out;
mod long_files;
mod nms;
mod pairing;
#[cfg(feature = "gui")]
mod questions;
mod scale;
mod scoring;
mod slices;
mod street;
mod trust;
#[cfg(feature = "gui")]
mod window;

use std::fs;
use std::path::{Path, PathBuf};

use lookonce::dataset::{Detection, Object};
use lookonce::geometry::Rect;
use serde_json::json;

/// A box 100 pixels square. Two that are `d` apart have an IoU of (100 − d) / (100 + d).
fn square(x: f64) -> Rect {
    Rect::from_xywh(x, 0.0, 100.0, 100.0)
}

fn label(class: usize, x: f64) -> Object {
    Object::boxed(class, square(x))
}

fn guess(class: usize, x: f64, score: f64) -> Detection {
    Detection { class, score, rect: square(x), ..Detection::default() }
}

/// Boxes on a coarse lattice with few distinct scores, so that overlaps and ties are common.
fn crowd_of_guesses(random: &mut fastrand::Rng, count: usize) -> Vec<Detection> {
    (0..count)
        .map(|_| guess(random.usize(..3), 10.0 * f64::from(random.u8(..30)), f64::from(random.u8(1..20)) / 20.0))
        .collect()
}

/// Writes a COCO dataset of two images and raw predictions for it, and returns the paths of the two files.
///
/// The first image has two cats so close that the default NMS removes one, and a dog that is taken for a cat.
/// The second has a dog, which is found.
fn write_pets(folder: &Path, dog: &str) -> (PathBuf, PathBuf) {
    let placed = |x: f64| [x, 50.0, 100.0, 100.0];
    let labels = [(1, 7, 20.0), (1, 7, 45.0), (1, 9, 280.0), (2, 9, 100.0)];
    let labels = labels
        .map(|(image, class, x)| json!({ "id": x as u32, "image_id": image, "category_id": class, "bbox": placed(x) }));
    let guesses = [(1, 7, 20.0, 0.9), (1, 7, 45.0, 0.8), (1, 7, 280.0, 0.6), (2, 9, 100.0, 0.7)];
    let guesses = guesses.map(|(image, class, x, score)| json!({ "image_id": image, "category_id": class, "bbox": placed(x), "score": score }));
    let images = [1, 2].map(|id| {
        image::RgbImage::from_pixel(400, 200, image::Rgb([90; 3])).save(folder.join(format!("{id}.png"))).unwrap();
        json!({ "id": id, "file_name": format!("{id}.png"), "width": 400, "height": 200 })
    });
    let categories = json!([{ "id": 7, "name": "cat" }, { "id": 9, "name": dog }]);
    let (truth, predictions) = (folder.join("annotations.json"), folder.join("found.json"));
    fs::write(&truth, json!({ "images": images, "categories": categories, "annotations": labels }).to_string())
        .unwrap();
    fs::write(&predictions, json!(guesses).to_string()).unwrap();
    (truth, predictions)
}

/// Writes a Darknet model that sees a cat with a score of about 0.9 in each cell of a 2×2 grid, whatever the image.
fn write_model(folder: &Path) -> PathBuf {
    let cfg = "[net]\nwidth=32\nheight=32\nchannels=3\n[maxpool]\nsize=16\nstride=16\n\
        [convolutional]\nfilters=7\nsize=1\nstride=1\nactivation=linear\n[yolo]\nmask=0\nanchors=8,16\nclasses=2\nnum=1\n";
    let header = [0, 2, 0, 0, 0].map(i32::to_le_bytes);
    let numbers = [0.0, 0.0, 0.0, 0.0, 3.0, 3.0, -3.0].into_iter().chain([0.0; 21]).map(f32::to_le_bytes);
    fs::write(folder.join("model.weights"), header.into_iter().chain(numbers).flatten().collect::<Vec<_>>()).unwrap();
    fs::write(folder.join("model.names"), "Cat\nwolf\n").unwrap();
    fs::write(folder.join("model.cfg"), cfg).unwrap();
    folder.join("model.cfg")
}
