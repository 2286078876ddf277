//! What steers neither weights, checkpoints nor anchors.

use lookonce::detect::anchors::shapes_of;
use lookonce::geometry::{PixelSize, Transform};
use lookonce::train::Examples;

use super::command_line::run;
use super::common::Blocks;

#[test]
fn a_test_split_is_not_held_out_in_place_of_a_validation_split() {
    for name in ["test", "Test", "test-dev2017", "night_test"] {
        let mut blocks = Blocks::new(60);
        blocks.set_split(40..60, name);
        let examples = Examples::of(&blocks.dataset, &Default::default()).unwrap();
        assert!(!examples.held_out.is_empty());
        let mut used = Vec::from_iter(examples.training.iter().chain(&examples.held_out).map(|one| one.path.clone()));
        let mut others = Vec::from_iter((0..40).map(|image| blocks.dataset.image_path(image)));
        used.sort();
        others.sort();
        assert_eq!(used, others, "{name}");
    }
}

#[test]
fn nothing_but_test_images_or_unfinished_ones_is_said() {
    let mut blocks = Blocks::new(3);
    let obstacle = |blocks: &Blocks| Examples::of(&blocks.dataset, &Default::default()).unwrap_err().to_string();
    blocks.set_split(0..3, "test");
    assert!(obstacle(&blocks).contains("only the test split has boxes"));
    blocks.change(0..3, |image| image.unfinished = true);
    assert!(obstacle(&blocks).contains("unfinished"));
}

#[test]
fn labels_made_for_another_size_are_not_learned() {
    let mut blocks = Blocks::new(3);
    blocks.change([1], |image| image.size = Some(PixelSize::new(128, 128)));
    let examples = Examples::of(&blocks.dataset, &Default::default()).unwrap();
    assert_eq!(examples.training.len() + examples.held_out.len(), 2);
    assert!(matches!(&examples.unreadable[..], [error] if error.to_string().contains("1.png: is 64×64")));
}

#[test]
fn anchors_ignore_test_images_unfinished_ones_and_wrong_sizes() {
    let mut blocks = Blocks::new(6);
    blocks.set_split(0..2, "test");
    blocks.change([2], |image| image.unfinished = true);
    assert_eq!(shapes_of(&blocks.dataset, |_| Transform::IDENTITY).len(), 3);
    blocks.change([3], |image| image.size = Some(PixelSize::new(128, 128)));
    let found = run(&blocks.saved(), "anchors blocks -k 1 --json").unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&found).unwrap()["boxes"], 2);
}
