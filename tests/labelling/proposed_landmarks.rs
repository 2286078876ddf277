use std::fs;

use egui::{Key, Modifiers};
use lookonce::dataset::Landmark;
use lookonce::geometry::Point;
use serde_json::json;

use super::driver::{At, Folder, Window, record, with};

/// On each image, the top left corner of a box of 100×100 and a bright spot within it.
const OBJECTS: [(At, At); 6] = [
    ((20, 20), (45, 45)),
    ((140, 20), (215, 50)),
    ((260, 20), (310, 95)),
    ((20, 160), (50, 230)),
    ((140, 160), (190, 200)),
    ((260, 160), (330, 230)),
];

/// The first image has all but the last of the objects labelled, each with its spot as its one landmark.
fn spots() -> Folder {
    let folder = Folder::labelled([&[], &[]]);
    let pixels = image::RgbImage::from_fn(400, 300, |x, y| {
        let is_spot = OBJECTS.iter().any(|(_, spot)| (x as i32 - spot.0).abs().max((y as i32 - spot.1).abs()) < 6);
        image::Rgb([if is_spot { 240 } else { 70 }; 3])
    });
    pixels.save(folder.data().join("0.png")).unwrap();
    let path = folder.data().join("annotations.json");
    let mut document: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    document["categories"][0]["keypoints"] = json!(["spot", "corner"]);
    let label = |(&((x, y), spot), id): (&(At, At), i32)| {
        let label = with(record(0, ("cat", [x, y, x + 100, y + 100])), "id", id);
        with(label, "keypoints", json!([spot.0, spot.1, 2, x + 10, y + 10, 2]))
    };
    document["annotations"] = OBJECTS[..5].iter().zip(1..).map(label).collect();
    fs::write(path, document.to_string()).unwrap();
    folder
}

fn proposed(window: &Window) -> Option<Vec<Landmark>> {
    window.app().workspace.placing().proposed_for(window.objects().last()?).map(Vec::from)
}

#[test]
fn a_drawn_box_gets_learned_landmarks_which_are_stored_only_once_accepted() {
    let folder = spots();
    let mut window = folder.open();
    window.key(Key::Num1).drag((260, 160), (360, 260));
    let offered = proposed(&window).unwrap();
    // The usual place of the spot is 33 pixels away.
    assert!(offered[0].position.distance(Point::new(330.0, 230.0)) < 8.0, "{offered:?}");
    let is_stored = |window: &Window| window.objects()[5].landmarks.iter().any(Landmark::is_placed);
    assert!(!is_stored(window.key(Key::Enter)));
    assert_eq!(proposed(window.key(Key::Escape)), None);
    assert!(!is_stored(window.keys(Modifiers::SHIFT, Key::Enter)));

    window.click((350, 170)).keys(Modifiers::SHIFT, Key::Enter);
    assert_eq!((&window.objects()[5].landmarks, proposed(&window)), (&offered, None));
    assert!(!is_stored(window.ctrl(Key::Z)));

    let Point { x, y } = proposed(&window).unwrap()[0].position;
    let corner = proposed(&window).unwrap()[1];
    window.drag((x as i32, y as i32), (280, 250));
    window.close();
    let saved = &folder.read().images[0].objects[5].landmarks;
    assert_eq!(saved[..], [Landmark::visible(Point::new(280.0, 250.0)), corner]);
}

#[test]
fn before_anything_is_learned_the_landmarks_lie_as_they_usually_do() {
    let dataset = spots().read();
    let usual =
        lookonce::train::landmarks::usual_landmarks(&dataset, 0, &lookonce::geometry::Rect::new(0.0, 0.0, 200.0, 50.0));
    for (found, (x, y)) in usual.iter().zip([(92.0, 24.0), (20.0, 5.0)]) {
        assert!(found.is_placed() && found.position.distance(Point::new(x, y)) < 1e-6, "{usual:?}");
    }
    assert_eq!(usual.len(), 2);
}
