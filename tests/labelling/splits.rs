//! Dealing out splits, and the near-duplicates that must not cross them.

use std::sync::Arc;

use egui::Key;
use image::{Rgb, RgbImage, imageops};
use lookonce::dataset::editing::splits::Deal;
use lookonce::dataset::problems::{LookAlikes, ProblemKind};
use lookonce::dataset::{Class, Dataset, ImageEntry, LabelState, Object};
use lookonce::geometry::Rect;

use super::driver::Folder;

/// An image for each list of classes.
fn showing(classes: impl IntoIterator<Item = Vec<usize>>) -> Dataset {
    let entry = |classes: Vec<usize>| {
        let objects = classes.into_iter().map(|class| Object::boxed(class, Rect::new(0.0, 0.0, 9.0, 9.0))).collect();
        Arc::new(ImageEntry { state: LabelState::Labelled, objects, ..ImageEntry::default() })
    };
    let images = classes.into_iter().map(entry).collect();
    Dataset {
        classes: Arc::new((0..40).map(|class| Class::named(class.to_string())).collect()),
        images,
        ..Dataset::default()
    }
}

fn deal_all(dataset: &Dataset, ties: &[[usize; 2]]) -> Deal {
    Deal::new(dataset, &Vec::from_iter(0..dataset.images.len()), [20, 10], ties)
}

#[test]
fn a_class_with_three_images_is_in_every_split() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..20 {
        // Class numbers from 10 on are rare, and share their images with the others.
        let rare = Vec::from_iter((10..40).flat_map(|class| [class; 3]));
        let mut dataset =
            showing((0..600).map(|at| rare.get(at).copied().into_iter().chain([random.usize(0..10), 0]).collect()));
        let deal = deal_all(&dataset, &[]);
        deal.edit(&dataset).apply(&mut dataset);
        for (class, stated) in deal.by_class.iter().enumerate() {
            let has_it = |image: &&Arc<ImageEntry>| image.objects.iter().any(|object| object.class == class);
            let counts = ["train", "val", "test"].map(|split| {
                dataset.images.iter().filter(has_it).filter(|image| image.split.as_deref() == Some(split)).count()
            });
            assert!(counts == *stated && !counts.contains(&0), "class {class}: {counts:?}");
        }
        assert!(
            deal.totals.iter().zip([420, 120, 60]).all(|(got, share)| got.abs_diff(share) <= 6),
            "{:?}",
            deal.totals
        );
    }
}

#[test]
fn tied_images_stay_together_and_follow_one_that_has_its_split() {
    let mut dataset = showing((0..100).map(|_| vec![0]));
    let ties: Vec<_> = (0..100).filter(|at| at % 5 > 0).map(|at| [at - 1, at]).collect();
    let deal = deal_all(&dataset, &ties);
    assert_eq!(deal.totals, [70, 20, 10]);
    deal.edit(&dataset).apply(&mut dataset);
    assert!(ties.iter().all(|&[a, b]| dataset.images[a].split == dataset.images[b].split));
    let before = dataset.clone();
    Deal::new(&dataset, &Vec::from_iter((0..100).step_by(5)), [50, 50], &ties).edit(&dataset).apply(&mut dataset);
    assert_eq!(dataset, before);
}

/// Soft blotches, which differ for each seed.
fn picture(seed: u64) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(seed);
    let coarse = RgbImage::from_fn(12, 9, |_, _| Rgb([random.u8(..200), random.u8(..200), random.u8(..200)]));
    imageops::resize(&coarse, 120, 90, imageops::Triangle)
}

/// Pictures 0 to 11, and after them a smaller and a brighter copy of picture 3.
fn with_copies() -> Folder {
    let folder = Folder::of_images(0);
    let smaller = imageops::resize(&picture(3), 80, 60, imageops::Triangle);
    for (number, pixels) in (0..12).map(picture).chain([smaller, imageops::brighten(&picture(3), 50)]).enumerate() {
        pixels.save(folder.data().join(format!("{number}.jpg"))).unwrap();
    }
    folder
}

#[test]
fn copies_are_found_and_are_leaks_across_splits() {
    let folder = with_copies();
    let mut dataset = folder.read();
    let look_alikes = LookAlikes::of(&dataset, &Default::default()).unwrap();
    let report = |dataset: &Dataset| {
        let mut problems = Vec::new();
        look_alikes.report(dataset, &mut problems);
        Vec::from_iter(
            problems.into_iter().map(|problem| (problem.kind, problem.twin.unwrap(), problem.image.unwrap())),
        )
    };
    let near = ProblemKind::NearDuplicate;
    assert_eq!(report(&dataset), [(near, 3, 12), (near, 3, 13), (near, 13, 12)]);
    for (image, split) in [(3, "test"), (12, "train")] {
        Arc::make_mut(&mut dataset.images[image]).split = Some(split.into());
    }
    Arc::make_mut(&mut dataset.images[13]).excluded = true;
    assert_eq!(report(&dataset), [(ProblemKind::Leak, 12, 3)]);
}

#[test]
fn the_window_shows_copies_side_by_side_and_deals_them_into_one_split() {
    let folder = with_copies();
    let mut window = folder.open();
    window.command("Assign splits").press("Assign");
    let split = |image: usize| window.dataset().images[image].split.clone().unwrap();
    assert!(split(3) == split(12) && split(3) == split(13));
    window.command("Problems").press("12.jpg: is a near-duplicate of 3.jpg");
    assert!(window.shows("120 × 90") && window.shows("80 × 60"));
    window.press("Excluded").key(Key::Escape).press("Exclude the copy");
    let excluded: Vec<_> = (0..14).filter(|&image| window.dataset().images[image].excluded).collect();
    assert_eq!((excluded, window.app().workspace.checks().count()), (vec![12, 13], 0));
}
