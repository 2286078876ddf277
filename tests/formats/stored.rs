//! What earlier versions stored must open, whole. The files under `stored/` are never changed, only added to.

use lookonce::formats::{Format, OpenOptions};

use super::common::*;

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
fn version_1_originals_are_restored() {
    let folder = version_1();
    folder.write("b.xml", voc(""));
    folder.write(".lookonce/originals/a.xml.original", voc(&voc_object("elk")));
    folder.write(".lookonce/originals/b.xml.absent", "");
    folder.write(".lookonce/set-aside/1/a.xml.theirs", "earlier");
    folder.open().store.finish_interrupted_save().unwrap();
    assert_eq!(folder.open().store.restore_originals(), Ok(2));
    assert_eq!((folder.read("a.xml"), folder.path("b.xml").exists()), (voc(&voc_object("elk")), false));
    let set_aside = Vec::from_iter(folder.files_under(".lookonce/set-aside").into_keys());
    assert_eq!(set_aside, ["1/a.xml.theirs", "2/a.xml.mine", "2/b.xml.mine"]);
}

#[test]
fn a_version_1_journal_is_finished_on_request_since_it_cannot_tell_of_a_restored_backup() {
    let folder = version_1();
    let mut opened = folder.open();
    assert!(problems(&opened)[0].contains("interrupted save is pending") && opened.store.prepare().is_err());
    opened.store.finish_interrupted_save().unwrap();
    assert_eq!((folder.read("a.xml"), problems(&folder.open())), (voc(&voc_object("cat")), Vec::new()));
}

#[test]
fn version_1_notes_lose_nothing_when_they_are_written_again() {
    let folder = version_1();
    std::fs::remove_file(folder.path(".lookonce/journal.jsonl")).unwrap();
    folder.write(".lookonce/notes.json", include_str!("stored/notes-1.json").replace("\"cat\"", "\"kat\""));
    change_classes(&mut folder.open(), |classes| classes[1].name = "cat".into());
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let mut expected = json(include_str!("stored/notes-1.json"));
    expected["version"] = 3.into();
    assert_eq!(json(&folder.read(".lookonce/notes.json")), expected);
}

#[test]
fn version_2_opens_whole() {
    let folder = Folder::with(&[
        ("a.jpg", ""),
        ("b.jpg", ""),
        (".lookonce/notes.json", include_str!("stored/notes-2.json")),
        (".lookonce/journal.jsonl", include_str!("stored/journal-2.jsonl")),
        ("a.xml", &voc(&voc_object("kat"))),
    ]);
    // The files are new, and so not those that the journal was written for.
    folder.open().store.finish_interrupted_save().unwrap();
    let dataset = folder.open().dataset;
    assert_eq!((class_names(&dataset), dataset.live_classes()), (vec!["unused_0", "cat", "elk"], vec![1, 2]));
    assert_eq!(labels(&dataset), ["a cat 10 10 30 20", "b elk 10 10 30 20"]);
}

#[test]
fn files_from_a_newer_version_are_refused_rather_than_overwritten() {
    for name in [".lookonce/notes.json", ".lookonce/journal.jsonl"] {
        let folder = version_1();
        let dataset = folder.open().dataset;
        folder.write(name, r#"{"version": 99, "classes": 7, "files": "otherwise"}"#);
        let before = folder.files_under("");
        let opening = ["", "a.xml"].map(|path| folder.try_open(path, &OpenOptions::default()).err().unwrap());
        let switching = lookonce::formats::switch_format(&dataset, Format::Voc, Format::Coco, &Default::default());
        for error in opening.into_iter().chain([switching.unwrap_err()]) {
            assert!(error.to_string().contains("newer lookonce"), "{error}");
        }
        assert_eq!(folder.files_under(""), before);
    }
}

#[test]
fn an_inner_folder_does_not_get_round_a_newer_version() {
    let folder = pets(Format::Voc, 1);
    folder.write(".lookonce/notes.json", r#"{"version": 99}"#);
    let error = folder.try_open("JPEGImages", &OpenOptions::default()).err().unwrap();
    assert!(error.to_string().contains("newer lookonce"), "{error}");
}

#[test]
fn version_3_notes_keep_an_image_excluded() {
    let notes = include_str!("stored/notes-3.json");
    let folder = Folder::with(&[("a.jpg", ""), ("a.xml", &voc(&voc_object("cat"))), (".lookonce/notes.json", notes)]);
    let image = &folder.open().dataset.images[0];
    assert_eq!((image.excluded, image.is_scorable(), image.split.as_deref()), (true, false, Some("val")));
}
