use std::path::Path;
use std::process::Output;

use lookonce::{formats, scenes};
use serde_json::{Value, json};

fn lookonce(home: &Path, arguments: &[&str]) -> Output {
    crate::program::at_home(home).args(arguments).output().unwrap()
}

#[test]
fn sample_writes_scenes_that_open_with_their_labels_and_never_over_other_files() {
    let home = tempfile::tempdir().unwrap();
    let arguments = ["sample", "--out", "streets", "--images", "3", "--seed", "6"];
    assert!(lookonce(home.path(), &arguments).status.success());
    let opened = formats::open(&home.path().join("streets"), &Default::default(), &Default::default()).unwrap();
    assert_eq!((opened.dataset.images.len(), opened.problems.len()), (3, 0));
    assert_eq!(opened.dataset.classes[scenes::CAR].landmarks, scenes::classes()[scenes::CAR].landmarks);
    let essence = |objects: &[lookonce::dataset::Object]| {
        Vec::from_iter(objects.iter().map(|o| (o.class, o.rect, o.landmarks.clone())))
    };
    assert_eq!(essence(&opened.dataset.images[2].objects), essence(&scenes::scene(6, 2).objects));

    let again = lookonce(home.path(), &arguments);
    assert!(!again.status.success() && String::from_utf8_lossy(&again.stderr).contains("not empty"));
}

#[test]
fn anchors_are_in_pixels_of_the_images_or_of_an_input() {
    let home = tempfile::tempdir().unwrap();
    let write = |shapes: &[[u32; 2]]| {
        let boxes = (1..)
            .zip(shapes)
            .map(|(id, [w, h])| json!({"id": id, "image_id": 1, "category_id": 1, "bbox": [0, 0, w, h]}));
        let images = [json!({"id": 1, "file_name": "a.jpg", "width": 640, "height": 480})];
        let file =
            json!({"images": images, "categories": [{"id": 1, "name": "a"}], "annotations": Vec::from_iter(boxes)});
        std::fs::write(home.path().join("labels.json"), file.to_string()).unwrap();
    };
    let anchors = |more: &[&str]| lookonce(home.path(), &[&["anchors", "labels.json", "-k", "2"], more].concat());
    write(&[[200, 100], [20, 60], [200, 100]]);
    let text = String::from_utf8(anchors(&["--input-size", "320"]).stdout).unwrap();
    assert!(text.contains("mean IoU 1.0000") && text.ends_with("--anchors 10.0,30.0 100.0,50.0\n"), "{text}");
    let found: Value = serde_json::from_slice(&anchors(&["--json"]).stdout).unwrap();
    assert_eq!(
        (found["anchors"][1]["width"].as_f64().unwrap().round(), &found["anchors"][1]["boxes"]),
        (200.0, &json!(2))
    );

    write(&[]);
    assert!(String::from_utf8_lossy(&anchors(&[]).stderr).contains("no labelled boxes"));
}

#[test]
fn detect_on_one_image_leaves_its_neighbours_alone() {
    let home = tempfile::tempdir().unwrap();
    let dataset = scenes::write_dataset(home.path(), 3, 1, &Default::default()).unwrap();
    let image = dataset.image_path(1);
    let output =
        lookonce(home.path(), &["detect", image.to_str().unwrap(), "--model", "builtin", "--out", "found.json"]);
    assert!(output.status.success());
    let found: Vec<Value> = serde_json::from_slice(&std::fs::read(home.path().join("found.json")).unwrap()).unwrap();
    assert!(!found.is_empty() && found.iter().all(|detection| detection["image_id"] == found[0]["image_id"]));
}
