//! `lookonce propose`, and the library under it.

use std::fs;

use lookonce::dataset::{Class, Dataset, ImageEntry, LabelState, Object};
use lookonce::detect::tiling::Tiles;
use lookonce::geometry::{Point, Rect};
use lookonce::pretrained::Source;
use lookonce::propose::{Encoder, Examples, Proposer, Urgency};
use serde_json::{Value, json};

use super::driver::Folder;
use super::similar::{folder_of, networks, place, program};
use super::tiny_networks::{BLUE, GREEN, RED, corners};

fn two_photos() -> Folder {
    folder_of(&[&[(1, 1, RED), (3, 3, BLUE)], &[(2, 4, RED), (4, 1, BLUE), (1, 2, GREEN)]])
}

/// Labels the first photo's red object as a cat, in a file outside the dataset.
fn write_examples(folder: &Folder, name: &str, size: [u32; 2]) {
    let [x1, y1, x2, y2] = corners((1, 1, RED));
    let images = [json!({"id": 1, "file_name": "../../data/0.png", "width": size[0], "height": size[1]})];
    let annotations = [json!({"id": 1, "image_id": 1, "category_id": 7, "bbox": [x1, y1, x2 - x1, y2 - y1]})];
    let document = json!({"images": images, "annotations": annotations, "categories": [{"id": 7, "name": "cat"}]});
    fs::create_dir_all(folder.home().join("far/away")).unwrap();
    fs::write(folder.home().join("far/away").join(name), document.to_string()).unwrap();
}

/// The file, class and place of each result, or else what the program printed to stderr.
fn propose(folder: &Folder, arguments: &str) -> Result<Vec<String>, String> {
    let output = program(folder)
        .args(format!("propose data --out out.json --confidence 0.5 {arguments}").split_whitespace())
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let results: Vec<Value> = serde_json::from_slice(&fs::read(folder.home().join("out.json")).unwrap()).unwrap();
    let describe = |result: &Value| {
        let [x, y, width, height] = serde_json::from_value(result["bbox"].clone()).unwrap();
        let [file, class] = ["file_name", "category_name"].map(|key| result[key].as_str().unwrap_or("?"));
        format!("{file} {class} {:?}", place(&Rect::from_xywh(x, y, width, height)))
    };
    let mut found: Vec<_> = results.iter().map(describe).collect();
    found.sort();
    Ok(found)
}

#[test]
fn it_learns_from_examples_and_goes_by_name_for_the_other_classes() {
    let folder = two_photos();
    write_examples(&folder, "few.json", [400, 300]);
    assert_eq!(
        propose(&folder, "--examples far/away/few.json --seconds 0").unwrap(),
        ["0.png cat (1, 1)", "1.png cat (2, 4)"]
    );
    fs::write(folder.data().join("classes.txt"), "green\nblue\n").unwrap();
    assert_eq!(
        propose(&folder, "--by-name").unwrap(),
        ["0.png blue (3, 3)", "1.png blue (4, 1)", "1.png green (1, 2)"]
    );
    assert_eq!(propose(&folder, "").unwrap().len(), 3, "without labels it goes by the names");
    // The example's blue object has no label, so the name "blue" is known to mislead.
    let both = propose(&folder, "--examples far/away/few.json --seconds 0").unwrap();
    assert_eq!(both, ["0.png cat (1, 1)", "1.png cat (2, 4)", "1.png green (1, 2)"]);
}

#[test]
fn it_learns_from_the_datasets_own_labels_unless_told_to_go_by_name() {
    let folder = two_photos();
    fs::write(folder.data().join("classes.txt"), "green\n").unwrap();
    fs::write(folder.data().join("0.txt"), "0 0.2 0.2 0.2 0.2\n").unwrap();
    assert!(propose(&folder, "--seconds 0").unwrap().contains(&"1.png green (2, 4)".into()));
    assert_eq!(propose(&folder, "--by-name").unwrap(), ["1.png green (1, 2)"]);
}

#[test]
fn it_says_what_it_cannot_learn_from() {
    let folder = two_photos();
    assert!(propose(&folder, "--by-name").unwrap_err().contains("no classes"));
    write_examples(&folder, "test.json", [400, 300]);
    assert!(propose(&folder, "--examples far/away/test.json").unwrap_err().contains("test split"));
    write_examples(&folder, "resized.json", [800, 600]);
    assert!(propose(&folder, "--examples far/away/resized.json --seconds 0").unwrap_err().contains("800×600"));
    write_examples(&folder, "few.json", [400, 300]);
    fs::write(folder.data().join("1.png"), "no picture").unwrap();
    assert_eq!(propose(&folder, "--examples far/away/few.json --seconds 0").unwrap(), ["0.png cat (1, 1)"]);
    let weights = networks(&folder).join("owlvit-base-patch32/model.safetensors");
    fs::write(&weights, &fs::read(&weights).unwrap()[..9000]).unwrap();
    assert!(propose(&folder, "--examples far/away/few.json --seconds 0").unwrap_err().contains("model.safetensors"));
}

#[test]
fn an_image_is_encoded_once_and_the_cache_keeps_to_its_bound() {
    let (folder, progress) = (folder_of(&[&[][..]; 6]), Default::default());
    let encoder = || Encoder::new(Source::Folder(networks(&folder)).fetch(&progress).unwrap(), folder.home()).unwrap();
    let paths: Vec<_> = (0..6).map(|index| folder.data().join(format!("{index}.png"))).collect();
    let cached =
        || Vec::from_iter(fs::read_dir(folder.home().join("encodings")).unwrap().map(|entry| entry.unwrap().path()));
    assert!(encoder().cached(&paths[0]).is_none());
    encoder().scene(&paths[0], Urgency::Now, &progress).unwrap();
    assert!(encoder().cached(&paths[0]).is_some() && encoder().cached(&paths[1]).is_none());

    let whole = fs::read(&cached()[0]).unwrap();
    for len in [0, 7, 100, whole.len() - 1] {
        fs::write(&cached()[0], &whole[..len]).unwrap();
        assert!(encoder().cached(&paths[0]).is_none());
    }
    let bounded = encoder().with_bound(3 * whole.len() as u64 + whole.len() as u64 / 2);
    bounded
        .scenes(&paths, Urgency::Later, &progress, |_, scene| assert_eq!(scene.unwrap().size(), (400, 300).into()))
        .unwrap();
    assert_eq!(cached().len(), 3);
}

#[test]
fn in_tiles_it_learns_from_a_box_in_one_and_finds_its_like_in_the_others() {
    let folder = folder_of(&[]);
    // Three tiles of 400, in each of which the small networks have boxes around the multiples of 80.
    let (rects, colours) =
        ([80.0, 320.0, 560.0, 880.0].map(|x| Rect::from_xywh(x - 40.0, 120.0, 80.0, 80.0)), [RED, RED, BLUE, RED]);
    let colour = |x: u32, y: u32| {
        rects.iter().position(|rect| rect.contains(Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)))
    };
    let photo = image::RgbImage::from_fn(1040, 400, |x, y| image::Rgb(colour(x, y).map_or([0; 3], |at| colours[at])));
    photo.save(folder.data().join("wide.png")).unwrap();
    let (size, objects) = (Some(photo.dimensions().into()), vec![Object::boxed(0, rects[3])]);
    let image = ImageEntry {
        path: "wide.png".into(),
        size,
        objects,
        unfinished: true,
        state: LabelState::Labelled,
        ..Default::default()
    };
    let dataset =
        Dataset { root: folder.data(), classes: vec![Class::named("cat")].into(), images: vec![image.into()] };

    let (progress, path) = (Default::default(), dataset.image_path(0));
    let encoder = Encoder::new(Source::Folder(networks(&folder)).fetch(&progress).unwrap(), folder.home()).unwrap();
    let (heads, _) = Examples::of(&dataset).in_tiles(Tiles::Side(400)).learn(&encoder, &progress).unwrap();
    let proposer = Proposer::new(heads, None, &dataset.classes);
    assert!(encoder.cached(proposer.request(&path)).is_none(), "tiles without labels are not needed for learning");
    let scene = encoder.scene(proposer.request(&path), Urgency::Now, &progress).unwrap();
    let findings = proposer.find(&scene, &path).unwrap();
    let sure = findings.detections.iter().filter(|found| found.score > 0.5);
    let mut found = Vec::from_iter(sure.map(|found| rects.iter().position(|rect| rect.iou(&found.rect) > 0.8)));
    found.sort();
    assert_eq!(found, [Some(0), Some(1), Some(3)], "{:?}", findings.detections);
    let (boxes, likeliest) = findings.boxes_at(rects[2].center());
    assert!(boxes[likeliest].iou(&rects[2]) > 0.8);
}
