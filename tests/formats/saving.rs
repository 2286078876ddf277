//! The background saver when the disk, another program or another window gets in the way.

use std::fs;
use std::sync::Arc;

use lookonce::dataset::{Dataset, Edit};
use lookonce::formats::{Format, Opened, Version};
use lookonce::workspace::saving::{SaveState, Saver};

use super::common::*;

pub struct Session {
    pub dataset: Dataset,
    pub saver: Saver,
}

impl Session {
    pub fn of(folder: &Folder) -> Self {
        Self::with(folder.open())
    }

    pub fn with(opened: Opened) -> Self {
        Self { dataset: opened.dataset, saver: Saver::start(opened.store, || {}) }
    }

    fn drawing(&self, image: usize) -> Edit {
        Edit::objects("Draw", &self.dataset, image, |objects| {
            objects.push(boxed(0, [3.0, 3.0, 8.0, 8.0 + objects.len() as f64]))
        })
    }

    pub fn draw(&mut self, image: usize) -> SaveState {
        self.drawing(image).apply(&mut self.dataset);
        self.saver.save(&self.dataset);
        self.saver.flush()
    }
}

fn set_aside(folder: &Folder) -> Vec<String> {
    folder.files_under(".lookonce/set-aside").into_values().collect()
}

#[test]
fn a_failed_save_is_shown_keeps_the_old_bytes_and_succeeds_later() {
    let folder = pets(Format::Voc, 1);
    let (file, before) = (folder.path("Annotations/0.xml"), folder.files());
    let writable = fs::metadata(&file).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&file, read_only).unwrap();
    let mut session = Session::of(&folder);
    assert!(matches!(session.draw(0), SaveState::Failed(error) if error.to_string().ends_with("0.xml: is read-only")));
    assert_eq!(folder.files(), before);
    fs::set_permissions(&file, writable).unwrap();
    assert_eq!(session.saver.flush(), SaveState::Saved);
    assert_eq!(folder.read("Annotations/0.xml").matches("<object>").count(), 4);
}

#[test]
fn edits_pile_up_in_memory_while_nothing_can_be_written() {
    let folder = pets(Format::Coco, 2);
    let (before, mut session) = (folder.files(), Session::of(&folder));
    // A folder in the journal's place fails every write, as a full disk does.
    fs::create_dir(folder.path(".lookonce/journal.jsonl")).unwrap();
    assert!(matches!([session.draw(0), session.draw(1)], [SaveState::Failed(_), SaveState::Failed(_)]));
    assert_eq!(folder.files(), before);
    fs::remove_dir(folder.path(".lookonce/journal.jsonl")).unwrap();
    drop(session.saver);
    assert_eq!(labels(&folder.open().dataset), labels(&session.dataset));
}

#[test]
fn a_file_changed_by_another_program_loses_neither_version() {
    for (format, file) in [(Format::LabelMe, "0.json"), (Format::Coco, "annotations.json"), (Format::Yolo, "data.yaml")]
    {
        for version in [Version::Mine, Version::Theirs] {
            let folder = pets(format, 2);
            let mut session = Session::of(&folder);
            let theirs = folder.read(file).replace("dog", "elk");
            folder.write(file, &theirs);
            assert_eq!(session.draw(0), SaveState::Conflict(vec![file.into()]));
            assert_eq!((folder.read(file), set_aside(&folder).is_empty()), (theirs.clone(), false));
            assert!(session.saver.check(&session.dataset, &session.drawing(1)).is_err());
            session.saver.settle(version);
            assert_eq!(session.saver.flush(), SaveState::Saved);
            if version == Version::Mine {
                assert_eq!(labels(&folder.open().dataset), labels(&session.dataset), "{format}");
                assert!(set_aside(&folder).contains(&theirs));
                assert_eq!(session.draw(0), SaveState::Saved);
                assert_eq!(labels(&folder.open().dataset), labels(&session.dataset), "{format}");
            } else {
                assert_eq!(folder.read(file), theirs);
            }
        }
    }
}

#[test]
fn a_label_file_that_appears_meanwhile_is_a_conflict_too() {
    let folder = pets(Format::LabelMe, 1);
    folder.write("1.png", picture(9, 9));
    let mut session = Session::of(&folder);
    folder.write("1.json", r#"{"shapes": []}"#);
    assert_eq!(session.draw(1), SaveState::Conflict(vec!["1.json".into()]));
}

#[test]
fn looking_finds_others_changes_but_not_our_own() {
    let folder = pets(Format::LabelMe, 3);
    let mut session = Session::of(&folder);
    session.draw(0);
    folder.write("1.json", folder.read("1.json").replace("dog", "elk"));
    session.saver.look_for_changes();
    session.saver.flush();
    assert_eq!(session.saver.changed_elsewhere(), [std::path::PathBuf::from("1.json")]);
}

#[test]
fn a_second_window_may_only_look_until_the_first_closes() {
    let folder = pets(Format::Voc, 1);
    let (first, second) = (Session::of(&folder), Session::of(&folder));
    assert_eq!(second.saver.flush(), SaveState::Locked);
    assert!(second.saver.check(&second.dataset, &second.drawing(0)).is_err());
    drop(first);
    assert_eq!(Session::of(&folder).draw(0), SaveState::Saved);
}

#[test]
fn originals_come_back_after_several_sessions() {
    let folder = pets(Format::LabelMe, 2);
    folder.write("2.png", picture(9, 9));
    let before = folder.files();
    for image in [0, 0, 2] {
        Session::of(&folder).draw(image);
    }
    let session = Session::of(&folder);
    session.saver.restore_originals();
    session.saver.flush();
    assert_eq!((session.saver.take_restored(), folder.files(), set_aside(&folder).len()), (Some(Ok(2)), before, 2));
}

#[test]
fn an_edit_to_a_large_file_is_safe_before_the_file_is_written() {
    let folder = pets(Format::Coco, 3);
    let text =
        folder.read("annotations.json").replace("\"info\": {}", &format!("\"info\": \"{}\"", "x".repeat(5 << 20)));
    folder.write("annotations.json", &text);
    let mut opened = folder.open();
    let deletion = Edit::objects("Delete", &opened.dataset, 1, |objects| drop(objects.remove(0)));
    let undo = commit(&mut opened, deletion);
    let written = folder.read("annotations.json");
    undo.apply(&mut opened.dataset);
    opened.store.record(&opened.dataset).unwrap();
    opened.store.write_pending(false, &|| false).unwrap();
    assert!(folder.read("annotations.json") == written && folder.read(".lookonce/journal.jsonl").len() < 1000);
    assert_eq!(labels(&folder.open().dataset), labels(&opened.dataset));
    drop(opened);
    drop(Session::of(&folder));
    assert!(folder.read("annotations.json") == text && !folder.path(".lookonce/journal.jsonl").exists());
}

#[test]
fn marks_splits_and_colours_are_saved_without_touching_the_labels() {
    let folder = pets(Format::Voc, 2);
    let (before, mut opened) = (folder.files(), folder.open());
    let image = Arc::make_mut(&mut opened.dataset.images[1]);
    (image.reviewed, image.split) = (true, Some("val".into()));
    change_classes(&mut opened, |classes| classes[1].color = Some([1, 2, 3]));
    assert_eq!((folder.files(), folder.open().dataset), (before, opened.dataset));
}

#[test]
fn restored_labels_are_not_unfinished() {
    let folder = pets(Format::Voc, 2);
    let mut opened = folder.open();
    let image = std::sync::Arc::make_mut(&mut opened.dataset.images[0]);
    (image.objects, image.unfinished) = (Vec::new(), true);
    opened.store.save(&opened.dataset).unwrap();
    assert!(folder.open().dataset.images[0].unfinished);
    opened.store.restore_originals().unwrap();
    let image = &folder.open().dataset.images[0];
    assert!(image.is_complete() && !image.objects.is_empty());
}
