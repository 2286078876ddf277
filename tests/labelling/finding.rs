use std::sync::Arc;

use egui::Key;
use lookonce::dataset::editing::splits::Deal;
use lookonce::dataset::query::{CropOrder, Distribution, Summary, crops};
use lookonce::dataset::{Class, Dataset, Edit, ImageEntry, LabelState, Object};
use lookonce::geometry::{PixelSize, Rect};

use super::driver::{Folder, Label, labels_of};

const CAT: Label = ("cat", [100, 100, 200, 200]);
const DOG: Label = ("dog", [250, 50, 350, 120]);

/// A hundred images with one box each, every tenth of a rare class.
fn hundred() -> Dataset {
    let image = |index: usize| ImageEntry {
        size: Some(PixelSize::new(240, 240)),
        state: LabelState::Labelled,
        objects: vec![Object::boxed(
            usize::from(index.is_multiple_of(10)),
            Rect::new(0.0, 100.0, 40.0, if index == 37 { 105.0 } else { 150.0 }),
        )],
        ..ImageEntry::default()
    };
    let classes = Arc::new(vec![Class::named("common"), Class::named("rare")]);
    Dataset { classes, images: (0..100).map(image).map(Arc::new).collect(), ..Dataset::default() }
}

#[test]
fn filters_narrow_the_list_and_the_keys_follow_it() {
    let folder = Folder::labelled([&[CAT], &[]]);
    let mut window = folder.open();
    assert_eq!(window.key(Key::N).current(), 2);
    window.press("Filter the images").press("Empty").key(Key::A).key(Key::A);
    assert!(window.current() == 1 && !window.shows("0.png"));
    window
        .press("Remove the filter Empty")
        .key(Key::A)
        .key(Key::Space)
        .key(Key::End)
        .press("Filter the images")
        .press("Reviewed");
    assert!(window.shows("0.png") && !window.shows("1.png"));
    window.press("Remove the filter Reviewed").press("Find an image").write("1.PN");
    assert!(window.shows("1.png") && !window.shows("0.png"));
}

#[test]
fn the_gallery_relabels_across_images_in_one_step() {
    let folder = Folder::labelled([&[CAT, DOG, ("cat", [0, 0, 50, 50])], &[CAT]]);
    let mut window = folder.open();
    window.key(Key::G).press("Crop 2").press("Crop 3").key(Key::Num3);
    assert_eq!(labels_of(window.dataset(), 0), [CAT, DOG, ("bird", [0, 0, 50, 50])]);
    assert_eq!(labels_of(window.dataset(), 1), [("bird", CAT.1)]);
    assert!(!window.shows("Crop 2") && window.ctrl(Key::Z).shows("Crop 3"));
}

#[test]
fn problems_are_listed_opened_and_fixed() {
    let folder = Folder::labelled([&[CAT, CAT], &[("dog", [350, 250, 450, 350])]]);
    std::fs::write(folder.data().join("2.png"), "not an image").unwrap();
    let mut window = folder.open();
    window.press("Problems (2)");
    assert!(window.shows("Duplicate boxes") && window.shows("Unreadable images"));
    window.press("Delete").press("Cut to the image");
    assert_eq!(
        (labels_of(window.dataset(), 0), labels_of(window.dataset(), 1)),
        (vec![CAT], vec![("dog", [350, 250, 400, 300])])
    );
    let row = window.app().workspace.checks().findings().unwrap().problems[0].to_string();
    assert_eq!(window.press(&row).current(), 2);
}

#[test]
fn splits_are_assigned_from_the_statistics_and_saved() {
    let folder = Folder::labelled([&[CAT], &[DOG]]);
    let mut window = folder.open();
    window.press("Statistics").press("Assign splits…").press("All to val").press("Assign");
    window.close();
    assert!(folder.read().images.iter().all(|image| image.split.as_deref() == Some("val")));
}

#[test]
fn dealt_splits_have_the_stated_sizes_and_their_share_of_a_rare_class() {
    let mut dataset = hundred();
    Deal::new(&dataset, &Vec::from_iter(0..100), [20, 10], &[]).edit(&dataset).apply(&mut dataset);
    let counts = ["train", "val", "test"].map(|split| {
        let members = dataset.images.iter().filter(|image| image.split.as_deref() == Some(split));
        (members.clone().count(), members.filter(|image| image.objects[0].class == 1).count())
    });
    assert_eq!(counts, [(70, 7), (20, 2), (10, 1)]);
}

#[test]
fn statistics_count_places_and_sizes_and_the_oddest_crop_comes_first() {
    let (mut dataset, all) = (hundred(), Vec::from_iter(0..100));
    let distribution = Distribution::of(&dataset, &all, Some(0));
    assert_eq!(
        (distribution.small_medium_large, distribution.positions[12][2], distribution.shapes[5][4]),
        ([1, 89, 0], 89, 89)
    );
    assert_eq!(crops(&dataset, &all, 0, CropOrder::Oddest)[0].0, (37, 0));
    let mut summary = Summary::default();
    summary.update(&dataset);
    Edit::objects("Clear", &dataset, 10, Vec::clear).apply(&mut dataset);
    summary.update(&dataset);
    assert_eq!((summary.objects, summary.empty, summary.objects_of(1)), (99, 1, 9));
}

#[test]
fn a_range_in_the_gallery_never_starts_at_a_crop_of_an_earlier_list() {
    let folder = Folder::labelled([&[CAT, ("cat", [0, 0, 50, 50]), ("cat", [60, 0, 90, 50])], &[]]);
    let mut window = folder.open();
    window.key(Key::G).press("Crop 3").key(Key::Num2);
    egui_kittest::kittest::Queryable::get_by_label(&window.harness, "Crop 1").click_modifiers(egui::Modifiers::SHIFT);
    window.settle();
    assert!(window.shows("1 selected"));
}

#[test]
fn the_gallery_says_where_crops_went_and_gives_way_to_a_clicked_image() {
    let folder = Folder::labelled([&[CAT], &[CAT]]);
    let mut window = folder.open();
    assert!(window.key(Key::G).press("Crop 1").key(Key::Num2).messages().contains("Relabel as dog"));
    assert!(window.press("1.png").shows("Canvas"));
}

#[test]
fn clicking_a_class_in_the_gallery_shows_it_and_relabels_nothing() {
    let folder = Folder::labelled([&[CAT, DOG], &[DOG]]);
    let mut window = folder.open();
    assert!(window.key(Key::G).press("Crop 1").press("dog").shows("Crop 2"));
    assert_eq!(window.labels(), [CAT, DOG]);
}

#[test]
fn images_with_several_classes_can_be_listed() {
    let folder = Folder::labelled([&[CAT, DOG], &[CAT, CAT]]);
    let mut window = folder.open();
    window.press("Filter the images").press("Several classes");
    assert_eq!(["0.png", "1.png", "2.png"].map(|name| window.shows(name)), [true, false, false]);
}

#[test]
fn an_export_points_to_the_photos_with_several_classes_and_remembers_its_format() {
    let folder = Folder::labelled([&[CAT, DOG], &[CAT]]);
    let mut window = folder.open();
    assert!(!window.ctrl(Key::E).shows("Several classes"));
    egui_kittest::kittest::Queryable::get_by_role(&window.harness, egui::Role::ComboBox).click();
    window.settle();
    assert!(window.press("FlickrLogos-32").shows("Several classes"));
    assert!(window.press("Export").ctrl(Key::E).shows("Several classes"));
}
