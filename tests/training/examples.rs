//! Which images are learned from, and which held out.

use lookonce::dataset::Dataset;
use lookonce::train::{Example, Examples};

use super::common::Blocks;

fn numbers(examples: &[Example]) -> Vec<usize> {
    examples.iter().map(|example| example.path.file_stem().unwrap().to_str().unwrap().parse().unwrap()).collect()
}

fn examples(dataset: &Dataset) -> Examples {
    Examples::of(dataset, &Default::default()).unwrap()
}

#[test]
fn adding_images_moves_none_across_the_split() {
    let mut blocks = Blocks::new(120);
    let all = numbers(&examples(&blocks.dataset).held_out);
    assert!((6..=20).contains(&all.len()), "{all:?}");
    for labelled in [90, 50, 20] {
        blocks.unlabel(labelled..120);
        let some = examples(&blocks.dataset);
        assert_eq!(numbers(&some.held_out), Vec::from_iter(all.iter().copied().filter(|image| *image < labelled)));
        assert_eq!((some.training.len() + some.held_out.len(), some.unlabelled), (labelled, 120 - labelled));
    }
}

#[test]
fn the_datasets_own_validation_split_is_held_out_and_its_test_split_left_alone() {
    let mut blocks = Blocks::new(8);
    blocks.set_split(4..6, "Valid");
    blocks.set_split(6..8, "test");
    let split = examples(&blocks.dataset);
    assert_eq!((numbers(&split.training), numbers(&split.held_out)), (vec![0, 1, 2, 3], vec![4, 5]));
}

#[test]
fn a_confirmed_empty_image_is_learned_and_an_unreadable_one_is_named() {
    let mut blocks = Blocks::new(5);
    blocks.set_split([4], "val");
    blocks.change([2], |image| image.objects.clear());
    std::fs::write(blocks.dataset.image_path(3), "not a picture").unwrap();
    let split = examples(&blocks.dataset);
    assert_eq!(numbers(&split.training), [0, 1, 2]);
    assert!(matches!(&split.unreadable[..], [error] if error.to_string().contains("3.png")));
}
