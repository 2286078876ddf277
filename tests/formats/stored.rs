//! What earlier versions stored must open, whole. The files under `stored/` are never changed, only added to.

use lookonce::formats::{Format, OpenOptions};

use crate::common::*;

/// A dataset whose last save, which renamed a class, was interrupted.
fn version_1() -> Folder {
    Folder::with(&[
        ("a.jpg", ""),
        ("b.jpg", ""),
        ("a.xml", &voc(&voc_object("kat"))),
        (".lookonce/notes.json", include_str!("stored/notes-1.json")),
        (".lookonce/journal.jsonl", include_str!("stored/journal-1.jsonl")),
    ])
}

#[test]
fn version_1_opens_whole() {
    let opened = version_1().open();
    assert_eq!((opened.format, labels(&opened.dataset)), (Format::Voc, vec!["a cat 10 10 30 20".to_owned()]));
    assert_eq!(class_names(&opened.dataset), ["zebra", "cat"]);
    let (class, image) = (&opened.dataset.classes[0], &opened.dataset.images[0]);
    assert_eq!((class.color, &class.landmarks.names[1]), (Some([10, 20, 30]), &"right_ear".to_owned()));
    assert_eq!((&class.landmarks.edges[..], &class.landmarks.mirror_pairs[..]), (&[(0, 1)][..], &[(0, 1)][..]));
    assert_eq!((image.reviewed, image.split.as_deref()), (true, Some("val")));
    assert_eq!(
        (opened.dataset.classes[1].digit, image.unfinished, opened.dataset.images[1].unfinished),
        (Some(7), false, true)
    );
}

#[test]
fn a_journal_reaches_only_the_datasets_own_label_files() {
    let folder = version_1();
    folder.write(".lookonce/journal.jsonl", folder.read(".lookonce/journal.jsonl").replace("a.xml", "other.sh"));
    folder.write("other.sh", folder.read("a.xml"));
    let before = folder.files();
    folder.open().store.prepare().unwrap();
    assert_eq!(folder.files(), before);
}

#[test]
fn a_journal_that_no_longer_fits_is_reported_and_kept() {
    let folder = version_1();
    folder.write("a.xml", voc(&voc_object("elk")));
    let mut opened = folder.open();
    assert!(problems(&opened)[0].contains("after an interrupted save"));
    opened.store.prepare().unwrap();
    assert_eq!((folder.read("a.xml"), folder.files_under(".lookonce/set-aside").len()), (voc(&voc_object("elk")), 1));
}

#[test]
fn notes_from_a_newer_version_are_refused_rather_than_overwritten() {
    let folder = Folder::with(&[("a.jpg", ""), (".lookonce/notes.json", r#"{"version": 2, "classes": 7}"#)]);
    assert!(folder.try_open("", &OpenOptions::default()).err().unwrap().to_string().contains("newer lookonce"));
}
