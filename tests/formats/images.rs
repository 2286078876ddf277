//! Saving when images are removed, or labelled for the first time.

use lookonce::dataset::editing::images;
use lookonce::dataset::problems::file_problems;
use lookonce::formats::{ExportPlan, Format};
use lookonce::support::Progress;

use super::common::*;

const FORMATS: [Format; 5] = [Format::Coco, Format::Yolo, Format::Voc, Format::LabelMe, Format::Cvat];

#[test]
fn an_image_that_the_folder_did_not_have_is_refused() {
    let folder = pets(Format::Yolo, 2);
    let (before, mut opened) = (folder.files(), folder.open());
    opened.dataset.images.push(opened.dataset.images[0].clone());
    assert!(opened.store.save(&opened.dataset).unwrap_err().to_string().contains("cannot add images"));
    assert_eq!(folder.files(), before);
}

#[test]
fn a_removed_image_leaves_the_files_until_that_is_undone() {
    for format in FORMATS {
        let folder = pets(format, 3);
        let (before, mut opened) = (folder.files(), folder.open());
        let edit = images::remove(&opened.dataset, &[1]);
        let undo = commit(&mut opened, edit);
        let reopened = folder.open();
        assert_eq!((labels(&reopened.dataset), problems(&reopened)), (labels(&opened.dataset), vec![]), "{format}");
        assert_eq!((reopened.dataset.labelled().count(), labels(&opened.dataset).len()), (2, 6), "{format}");
        assert!(!opened.dataset.image_path(1).exists());
        commit(&mut opened, undo);
        assert_eq!(folder.files(), before, "{format}");
    }
}

#[test]
fn problems_and_exports_pass_over_a_removed_image() {
    let folder = pets(Format::Coco, 2);
    let mut dataset = folder.open().dataset;
    images::remove(&dataset, &[0]).apply(&mut dataset);
    std::fs::remove_file(dataset.image_path(0)).unwrap();
    assert_eq!(file_problems(&dataset, &Progress::default()).unwrap(), []);
    let plan = ExportPlan::new(&dataset, Format::Voc).unwrap();
    assert_eq!((plan.image_count(), plan.losses().count()), (1, 0));
}

#[test]
fn flickr_logos_lets_an_image_go_and_come_back() {
    let folder = pets(Format::FlickrLogos32, 2);
    let (before, mut opened) = (folder.files(), folder.open());
    let removing = images::remove(&opened.dataset, &[0]);
    let undo = commit(&mut opened, removing);
    let reopened = folder.open();
    assert_eq!((labels(&reopened.dataset), problems(&reopened)), (labels(&opened.dataset), vec![]));
    assert_eq!(reopened.dataset.images.len(), opened.dataset.images.len() - 1);
    commit(&mut opened, undo);
    assert_eq!(folder.files(), before);
}

#[test]
fn a_new_image_of_a_cvat_subset_is_named_within_it() {
    let text = r#"<annotations><image id="0" name="1.jpg" subset="Train"/><image id="5" name="1.jpg" subset="Test"/></annotations>"#;
    let photos = ["images/Train/1.jpg", "images/Test/1.jpg", "images/Train/2.jpg"].map(|name| (name, ""));
    let folder = Folder::with(&[&photos[..], &[("annotations.xml", text)]].concat());
    let mut opened = folder.open();
    change_classes(&mut opened, |classes| classes.push(lookonce::dataset::Class::named("cat")));
    change(&mut opened, 2, |objects| objects.push(boxed(0, [5.0, 5.0, 25.0, 15.0])));
    assert!(folder.read("annotations.xml").contains(r#"<image id="6" name="2.jpg" subset="Train""#));
    assert!(folder.open().dataset.images[2].path.ends_with("Train/2.jpg"));
}
