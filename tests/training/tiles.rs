//! Small objects in large photos.

use lookonce::dataset::{Class, Object};
use lookonce::detect::nms;
use lookonce::detect::tiling::Tiles;
use lookonce::geometry::{PixelSize, Rect};
use lookonce::train::{Example, Examples, Plan, Settings};

use super::command_line::{output, run};
use super::common::{Blocks, quick};

/// One photo with an object of each side, each of a class of its own.
fn examples(width: u32, sides: &[f64]) -> Examples {
    let object = |(class, &side): (usize, &f64)| Object::boxed(class, Rect::from_xywh(5.0, 5.0, side, side));
    let (size, objects) = (PixelSize::new(width, width * 2 / 3), sides.iter().enumerate().map(object).collect());
    Examples {
        classes: sides.iter().map(|side| Class::named(side.to_string())).collect(),
        training: vec![Example { path: "photo.jpg".into(), size, objects }],
        held_out: Vec::new(),
        unlabelled: 0,
        unreadable: Vec::new(),
    }
}

#[test]
fn tiles_are_chosen_only_where_shrinking_would_lose_the_objects() {
    let plan = |width, sides: &[f64]| Plan::new(&examples(width, sides), &Settings::default()).unwrap();
    for (width, sides) in [(640, &[6.0, 20.0]), (1920, &[40.0, 300.0]), (6000, &[300.0, 2000.0])] {
        assert_eq!(plan(width, sides).tiling, None, "{sides:?} in {width}");
    }
    let small = plan(6000, &[20.0]);
    let tiling = small.tiling.unwrap();
    assert_eq!((tiling.side, tiling.levels), (small.input_size, 1), "they keep every pixel");

    let mixed = plan(6000, &[56.0, 200.0, 2500.0]);
    let tiling = mixed.tiling.unwrap();
    assert_eq!((tiling.side, tiling.levels), (2 * mixed.input_size, 3));
    assert!(f64::from(tiling.side) * tiling.overlap > 200.0, "some tile holds the middle one whole");
}

#[test]
fn a_class_that_comes_out_too_small_is_named() {
    let examples = examples(6000, &[20.0, 900.0]);
    let hopeless =
        |tiles| Plan::new(&examples, &Settings { tiles, ..Settings::default() }).unwrap().hopeless_classes(&examples);
    assert_eq!((hopeless(Tiles::Off), hopeless(Tiles::Auto)), (vec!["20"], vec![]));
}

#[test]
fn the_largest_input_is_refused_only_for_objects_too_large_to_learn_at_it() {
    let at =
        |size, side| Plan::new(&examples(6000, &[side]), &Settings { input_size: Some(size), ..Settings::default() });
    assert_eq!(at(4096, 30.0).unwrap().tiling, None);
    assert!(at(4096, 3000.0).unwrap_err().to_string().contains("use 3072 or less"));
    assert!(at(3072, 3000.0).is_ok());
}

#[test]
fn blocks_of_20_px_are_learned_in_photos_of_2000() {
    let mut blocks = Blocks::in_large_photos(4);
    blocks.set_split(0..3, "train");
    blocks.set_split([3], "val");
    let detector = blocks.train(&Settings { input_size: Some(128), ..quick(150) }).unwrap().detector;
    assert_eq!(detector.info().tiling.map(|tiling| tiling.side), Some(128));
    let photo = lookonce::imaging::load(&blocks.dataset.image_path(3)).unwrap();
    let mut kept = nms::survivors(&detector.detect(&photo.pixels).unwrap(), &detector.info().default_nms());
    kept.retain(|found| found.score > 0.3);
    let objects = &blocks.dataset.images[3].objects;
    assert!(kept.len() <= objects.len() + 4, "{} boxes", kept.len());
    for object in objects {
        let found =
            kept.iter().find(|found| found.class == object.class && found.rect.iou(&object.rect.unwrap()) > 0.5);
        let corner = found.expect("it is found").landmarks.as_ref().unwrap()[0].position;
        assert!(corner.distance(object.landmarks[0].position) < 8.0);
    }
}

#[test]
fn the_commands_say_when_tiles_are_used_and_when_they_should_be() {
    let blocks = Blocks::in_large_photos(1).saved();
    let train = "train blocks --out a.safetensors --backbone none --steps 1 --input-size 64";
    let says =
        |arguments: &str, text: &str| String::from_utf8(output(&blocks, arguments).stderr).unwrap().contains(text);
    assert!(says(train, "learned in tiles of 64 px"));
    assert!(says(&format!("{train} --tiles off"), "will mostly be missed: red, green"));
    for command in ["detect blocks --out a.json", "eval blocks"] {
        assert!(says(&format!("{command} --model a.safetensors"), "try --tiles"), "{command}");
        assert!(!says(&format!("{command} --model a.safetensors --tiles 900"), "try --tiles"));
    }
    assert!(run(&blocks, &format!("{train} --tile-overlap 0.8")).unwrap_err().contains("0.05 to 0.5"));
}
