//! Photos that another program replaces while the window is open.

use std::fs;

use egui::{Event, Key};
use lookonce::formats::{self, Format};
use lookonce::geometry::PixelSize;
use lookonce::ui::Launch;
use lookonce::ui::tab::Tab;
use serde_json::{Value, json};

use super::driver::{Folder, Label, Window};
use crate::models::common::small_model;

fn replace(folder: &Folder, name: &str, width: u32, height: u32) {
    image::RgbImage::from_pixel(width, height, image::Rgb([200, 40, 40])).save(folder.data().join(name)).unwrap();
}

fn return_to(window: &mut Window) {
    window.harness.event(Event::WindowFocused(true));
    window.settle();
}

#[test]
fn a_replaced_photo_is_shown_on_going_to_it_and_on_returning_to_the_window() {
    let folder = Folder::of_images(2);
    let mut window = folder.open();
    window.key(Key::D).key(Key::A);
    replace(&folder, "1.png", 200, 100);
    assert_eq!(window.key(Key::D).app().parts.canvas.image_size(), Some(PixelSize::new(200, 100)));
    replace(&folder, "1.png", 100, 300);
    return_to(&mut window);
    assert_eq!(window.app().parts.canvas.image_size(), Some(PixelSize::new(100, 300)));
}

#[test]
fn the_thumbnail_and_candidates_of_a_replaced_photo_are_made_again() {
    let folder = Folder::of_images(6);
    let mut window = Window::new(Launch { model: Some("builtin".into()), ..folder.launch() });
    let candidates = |window: &Window, image| {
        window.app().workspace.analysis().main.predictor().unwrap().candidates(image).unwrap().clone()
    };
    let has_tall_texture = |window: &Window| {
        let textures = window.harness.ctx.tex_manager();
        textures.read().allocated().any(|(_, texture)| texture.resolution[1] == 4 * texture.resolution[0])
    };
    let before = [4, 5].map(|image| candidates(&window, image));
    assert!(!has_tall_texture(&window));
    replace(&folder, "5.png", 100, 400);
    return_to(&mut window);
    assert!(has_tall_texture(&window));
    assert_eq!(
        [4, 5].map(|image| std::sync::Arc::ptr_eq(&candidates(&window, image), &before[image - 4])),
        [true, false]
    );
}

#[test]
fn a_replaced_photo_is_no_longer_shown_as_trained_on() {
    let (folder, mut model) = (Folder::of_images(1), small_model());
    let path = folder.home().join("model.safetensors");
    model.info.trained_on.add(&[&folder.data().join("0.png")]);
    model.save(&path).unwrap();
    let mut window = Window::new(Launch { model: Some(path.display().to_string()), ..folder.launch() });
    window.harness.state_mut().tab = Tab::Train;
    window.settle();
    assert!(window.shows("Trained on") && !window.shows("Never seen"));
    replace(&folder, "0.png", 200, 100);
    return_to(&mut window);
    assert!(window.shows("Never seen"));
}

const CAT: Label = ("cat", [100, 100, 200, 200]);
const IN_PIXELS: [Format; 4] = [Format::Coco, Format::Voc, Format::LabelMe, Format::Cvat];

/// Two images of 400×300, each with a cat.
fn cats_in(format: Format) -> Folder {
    let (folder, mut dataset) = (Folder::of_images(2), Folder::labelled([&[CAT], &[CAT]]).read());
    dataset.root = folder.data();
    dataset.images.truncate(2);
    formats::write_in_place(&dataset, format, &Default::default()).unwrap();
    folder
}

/// The size and the boxes of `1.png`, read from its label file without lookonce.
fn stated(folder: &Folder, format: Format) -> ([f64; 2], Vec<[f64; 4]>) {
    let text = |name| fs::read_to_string(folder.data().join(name)).unwrap();
    let numbers = |list: &Value| serde_json::from_value::<[f64; 4]>(list.clone()).unwrap();
    let size = |of: &Value, keys: [&str; 2]| keys.map(|key| of[key].as_f64().unwrap());
    match format {
        Format::Coco => {
            let file: Value = serde_json::from_str(&text("annotations.json")).unwrap();
            let image = &file["images"][1];
            let own = file["annotations"].as_array().unwrap().iter().filter(|found| found["image_id"] == image["id"]);
            let boxes = own.map(|found| numbers(&found["bbox"])).map(|[x, y, w, h]| [x, y, x + w, y + h]);
            (size(image, ["width", "height"]), boxes.collect())
        }
        Format::LabelMe => {
            let file: Value = serde_json::from_str(&text("1.json")).unwrap();
            let corners = |points: &Value| numbers(&json!([points[0][0], points[0][1], points[1][0], points[1][1]]));
            let boxes = file["shapes"].as_array().unwrap().iter().map(|shape| corners(&shape["points"]));
            (size(&file, ["imageWidth", "imageHeight"]), boxes.collect())
        }
        Format::Voc => {
            let text = text("1.xml");
            let file = roxmltree::Document::parse(&text).unwrap();
            let all = |name| file.descendants().filter(move |node| node.has_tag_name(name));
            let sides = |node: roxmltree::Node| -> Vec<f64> {
                node.children().filter_map(|side| side.text()?.parse().ok()).collect()
            };
            let size = sides(all("size").next().unwrap());
            ([size[0], size[1]], all("bndbox").map(|node| sides(node).try_into().unwrap()).collect())
        }
        _ => {
            let text = text("annotations.xml");
            let file = roxmltree::Document::parse(&text).unwrap();
            let image = file.descendants().find(|node| node.attribute("name") == Some("1.png")).unwrap();
            let number = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse().unwrap();
            let boxes = image.children().filter(|node| node.has_tag_name("box"));
            let boxes = boxes.map(|node| ["xtl", "ytl", "xbr", "ybr"].map(|name| number(node, name)));
            (["width", "height"].map(|name| number(image, name)), boxes.collect())
        }
    }
}

#[test]
fn a_box_is_saved_with_the_size_that_its_photo_has_and_older_boxes_keep_their_pixels() {
    for (format, is_resized_first) in IN_PIXELS.into_iter().flat_map(|format| [(format, false), (format, true)]) {
        let folder = cats_in(format);
        if is_resized_first {
            replace(&folder, "1.png", 800, 600);
        }
        let mut window = folder.open();
        replace(&folder, "1.png", 800, 600);
        assert!(window.key(Key::D).shows("The photo is 800×600, but its labels say 400×300"));
        assert!(window.drag((400, 300), (700, 500)).messages().contains("now state the photo's size"));
        window.close();
        let boxes = vec![[100.0, 100.0, 200.0, 200.0], [400.0, 300.0, 700.0, 500.0]];
        assert_eq!(stated(&folder, format), ([800.0, 600.0], boxes), "{format:?}");
    }
}

#[test]
fn labels_for_another_size_are_scaled_or_kept_as_the_user_says() {
    let choices = [("No, scale them", [50.0, 50.0, 100.0, 101.0]), ("Yes, keep them", [100.0, 100.0, 200.0, 200.0])];
    for format in IN_PIXELS {
        let folder = cats_in(format);
        let before = stated(&folder, format);
        replace(&folder, "1.png", 200, 151);
        let mut window = folder.open();
        window.key(Key::D);
        for (choice, expected) in choices {
            assert!(!window.press(choice).shows("its labels say"));
            window.app().workspace.files().unwrap().saver.flush();
            assert_eq!(stated(&folder, format), ([200.0, 151.0], vec![expected]), "{format:?}");
            window.ctrl(Key::Z);
        }
        window.close();
        assert_eq!(stated(&folder, format), before, "{format:?}");
    }
}

#[test]
fn yolo_labels_follow_a_resized_photo_and_keep_their_text() {
    let (folder, rows) = (Folder::of_images(2), "0 0.3750 0.50 0.250 0.3333333333\n0 0.1 0.1 0.3 0.1 0.2 0.3\n");
    fs::write(folder.data().join("classes.txt"), "cat\n").unwrap();
    fs::write(folder.data().join("1.txt"), rows).unwrap();
    let mut window = folder.open();
    replace(&folder, "1.png", 800, 600);
    assert_eq!(window.key(Key::D).labels(), [("cat", [200, 200, 400, 400]), ("cat", [80, 60, 240, 180])]);
    assert!(!folder.data().join(".lookonce/notes.json").exists(), "looking writes nothing");
    window.drag((400, 30), (600, 150)).drag((700, 500), (780, 580));
    replace(&folder, "1.png", 200, 300);
    return_to(&mut window);
    assert_eq!(window.ctrl(Key::Z).labels()[2], ("cat", [100, 15, 150, 75]));
    window.drag((150, 240), (190, 270));
    window.close();
    let saved = fs::read_to_string(folder.data().join("1.txt")).unwrap();
    assert_eq!(saved, format!("{rows}0 0.625 0.15 0.25 0.2\n0 0.85 0.85 0.2 0.1\n"));
}

#[test]
fn labelme_loses_its_copy_of_a_photo_that_was_replaced() {
    let folder = cats_in(Format::LabelMe);
    let path = folder.data().join("1.json");
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace(r#""imageData": null"#, r#""imageData": "b2xk""#)).unwrap();
    replace(&folder, "1.png", 800, 600);
    let mut window = folder.open();
    window.key(Key::D).drag((400, 300), (700, 500));
    window.close();
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["imageData"], Value::Null);
}
