//! Class numbers stay true whatever stops a save, and an interrupted save is never finished in secret.

use std::fs;

use lookonce::dataset::editing::{classes, objects, templates};
use lookonce::dataset::query::class_color;
use lookonce::dataset::{Dataset, Edit};
use lookonce::formats::{self, Format, OpenOptions};
use lookonce::workspace::saving::{Recovery, SaveState, Saver};

use super::command_line::run;
use super::common::*;
use super::saving::Session;

const ROW: &str = "0.5 0.5 0.2 0.2";

fn edit_for(dataset: &Dataset, step: &[&str]) -> Edit {
    let class = |name| classes::find(&dataset.classes, name).unwrap();
    match *step {
        ["rename", old, new] => classes::rename(dataset, class(old), new),
        ["merge", old, new] => classes::merge(dataset, class(old), class(new)),
        ["delete", old] => classes::delete(dataset, class(old)),
        ["relabel", old, new] => {
            let (mut edit, mut extended) = (classes::add(dataset, [new]), dataset.clone());
            edit.clone().apply(&mut extended);
            let places = (0..dataset.images.len())
                .flat_map(|image| (0..dataset.images[image].objects.len()).map(move |at| (image, at)));
            let wanted = places.filter(|&(image, at)| dataset.images[image].objects[at].class == class(old)).collect();
            edit.changes.extend(objects::relabel(&extended, &wanted, dataset.classes.len()).changes);
            edit
        }
        ["landmarks", name] => {
            let mut template = dataset.classes[class(name)].landmarks.clone();
            template.names.reverse();
            let origins: Vec<_> = (0..template.names.len()).rev().map(Some).collect();
            template.names.push("paw".into());
            templates::set_template(dataset, class(name), template, &origins)
        }
        ["shift"] => {
            let shift = |all: &mut Vec<_>| all.iter_mut().for_each(|object| objects::shift(object, 3.0, 0.0));
            let edits = (0..dataset.images.len()).map(|image| Edit::objects("", dataset, image, shift));
            Edit { description: String::new(), changes: edits.flat_map(|edit| edit.changes).collect() }
        }
        _ => panic!("{step:?}"),
    }
}

/// Takes `STEPS` on `DATASET` as the window would, going on after a failed save.
#[test]
#[ignore = "is the process that .ci/checks/accidents.py brings to harm"]
fn editor() {
    let (Some(folder), Ok(steps)) = (std::env::var_os("DATASET"), std::env::var("STEPS")) else { return };
    let opened = formats::open(folder.as_ref(), &OpenOptions::default(), &Default::default()).unwrap();
    let (saver, mut dataset, mut history) = (Saver::start(opened.store, || {}), opened.dataset, Vec::<Edit>::new());
    let mut states = Vec::new();
    for step in steps.split(", ") {
        match step {
            "undo" => drop(history.pop().unwrap().apply(&mut dataset)),
            "restore" => {
                saver.restore_originals();
                saver.flush();
                saver.take_restored().unwrap().unwrap();
                break;
            }
            "switch" => {
                let new = if opened.format == Format::Yolo { Format::Voc } else { Format::Yolo };
                formats::switch_format(&dataset, opened.format, new, &Default::default()).unwrap();
            }
            _ => {
                let edit = edit_for(&dataset, &Vec::from_iter(step.split(' ')));
                saver.check(&dataset, &edit).unwrap();
                history.push(edit.apply(&mut dataset));
            }
        }
        saver.save(&dataset);
        states.push(saver.flush());
    }
    assert!(states.iter().all(|state| *state == SaveState::Saved), "{states:?}");
}

fn zoo() -> Folder {
    Folder::with(&[
        ("data.yaml", "train: images\nnc: 3\nnames: [ant, cat, dog]\n"),
        ("images/a.jpg", ""),
        ("images/b.jpg", ""),
        ("labels/a.txt", &format!("0 {ROW}\n1 {ROW}\n")),
        ("labels/b.txt", &format!("1 {ROW}\n2 {ROW}\n")),
    ])
}

#[test]
fn a_removed_class_leaves_its_number_unused_and_a_copy_is_compact() {
    for (change, a) in [("--delete cat", format!("0 {ROW}\n")), ("--merge cat=ant", format!("0 {ROW}\n0 {ROW}\n"))] {
        let folder = zoo();
        assert!(run(&folder, &format!("classes . {change}")).0);
        assert_eq!(folder.read("data.yaml"), "train: images\nnc: 3\nnames: [\"ant\", \"unused_1\", \"dog\"]\n");
        assert!(folder.read("labels/a.txt") == a && folder.read("labels/b.txt").ends_with(&format!("2 {ROW}\n")));
        fs::remove_dir_all(folder.path(".lookonce")).unwrap();
        let (dataset, copy) = (folder.open().dataset, Folder::with(&[]));
        assert_eq!(dataset.live_classes(), [0, 2]);
        copy.export(&dataset, Format::Yolo);
        assert!(copy.read("data.yaml").ends_with("names:\n  0: ant\n  1: dog\n"));
        assert_eq!(labels(&copy.open().dataset), labels(&dataset));
    }
}

#[test]
fn the_other_classes_keep_their_digits_colours_and_ids_after_reopening() {
    for format in [Format::Coco, Format::Yolo, Format::Voc, Format::LabelMe, Format::Cvat] {
        let folder = pets(format, 2);
        let before = folder.open().dataset.classes;
        assert!(run(&folder, "classes . --delete cat").0 && run(&folder, "classes . --rename dog=cat").0);
        let mut opened = folder.open();
        let edit = classes::add(&opened.dataset, ["elk"]);
        commit(&mut opened, edit);
        let after = folder.open().dataset;
        assert_eq!(classes::by_digit(&after.classes)[..3], [None, Some(1), Some(2)], "{format}");
        assert_eq!((class_color(&after.classes, 1), after.classes[1].id), (class_color(&before, 1), before[1].id));
        assert_eq!(labels(&after), ["0 cat 50 5 90 45", "1 cat 50 5 90 45"]);
    }
}

#[test]
fn a_name_stays_listed_while_any_file_uses_its_number() {
    let folder = zoo();
    let mut opened = folder.open();
    folder.write("labels/from_a_colleague.txt", format!("1 {ROW}\n"));
    let (list, edit) = (folder.read("data.yaml"), classes::delete(&opened.dataset, 1));
    commit(&mut opened, edit);
    assert_eq!((folder.read("data.yaml"), folder.read("labels/from_a_colleague.txt")), (list, format!("1 {ROW}\n")));
    assert_eq!(folder.open().dataset.live_classes(), [0, 2]);
}

#[test]
fn classes_and_yolo_landmarks_cannot_change_places() {
    let folder = Folder::with(&[
        ("data.yaml", "kpt_shape: [2, 2]\nnames: [ant, cat]\n"),
        ("a.jpg", ""),
        ("a.txt", &format!("0 {ROW} 0.4 0.4 0.6 0.6\n")),
    ]);
    let mut opened = folder.open();
    let swap = class_edit(&opened.dataset, |classes| classes.reverse());
    for edit in [&swap, &edit_for(&opened.dataset, &["landmarks", "ant"])] {
        assert!(opened.store.rules().check(&opened.dataset, edit).is_err());
    }
    swap.apply(&mut opened.dataset);
    assert!(opened.store.save(&opened.dataset).is_err());
}

#[test]
fn mistakes_in_naming_classes_change_nothing() {
    let folder = zoo();
    let before = folder.files_under("");
    for (change, cause) in [
        ("--delete elk", "there are ant, cat"),
        ("--rename ant=Cat", "--merge"),
        ("--merge ant=ant", "itself"),
        ("--rename ant=", "two names"),
    ] {
        let (succeeded, said) = run(&folder, &format!("classes . {change}"));
        assert!(!succeeded && said.contains(cause), "{said}");
    }
    assert_eq!(folder.files_under(""), before);
    assert!(run(&folder, "classes . --rename ant=a=b").0 && run(&folder, "classes . --rename a=b=bee").0);
    assert_eq!(class_names(&folder.open().dataset), ["bee", "cat", "dog"]);
}

/// A dataset whose cats were being deleted when the program ended.
fn interrupted() -> Folder {
    interrupt(zoo())
}

fn interrupt(folder: Folder) -> Folder {
    let mut opened = folder.open();
    classes::delete(&opened.dataset, 1).apply(&mut opened.dataset);
    opened.store.record(&opened.dataset).unwrap();
    folder
}

#[test]
fn an_interrupted_save_is_reported_and_then_finished() {
    let folder = interrupted();
    let (_, said) = run(&folder, "check . --json");
    assert!(said.contains("interrupted-save") && said.contains("\"boxes\": 2"), "{said}");
    let (succeeded, said) = run(&folder, "classes . --delete cat");
    assert!(succeeded && said.contains("finished an interrupted save"), "{said}");
    assert!(folder.read("labels/b.txt") == format!("2 {ROW}\n") && folder.read("data.yaml").contains("unused_1"));
    assert!(!run(&folder, "check .").1.contains("interrupted"));
}

#[test]
fn an_interrupted_save_is_not_replayed_over_restored_files() {
    for (recovery, boxes) in [(Recovery::Discard, 4), (Recovery::Finish, 2)] {
        let folder = zoo();
        let (file, backup) = (folder.path("labels/a.txt"), folder.read("labels/a.txt"));
        let date = fs::metadata(&file).unwrap().modified().unwrap();
        // The clock of a file system moves in steps.
        let tick = || std::thread::sleep(std::time::Duration::from_millis(30));
        tick();
        let folder = interrupt(folder);
        tick();
        folder.write("labels/a.txt", backup);
        fs::File::options().write(true).open(&file).unwrap().set_modified(date).unwrap();
        let before = folder.files();
        assert_eq!(labels(&folder.open().dataset).len(), 4);
        assert!(run(&folder, "check .").1.contains("interrupted save"));
        assert!(!run(&folder, "classes . --rename ant=bee").0);
        let session = Session::of(&folder);
        assert!(matches!(session.saver.flush(), SaveState::Interrupted(_)));
        assert!(session.saver.check(&session.dataset, &classes::add(&session.dataset, ["elk"])).is_err());
        assert_eq!(folder.files(), before);
        session.saver.recover(recovery);
        assert_eq!(session.saver.flush(), SaveState::Saved);
        let reopened = folder.open();
        assert_eq!((labels(&reopened.dataset).len(), problems(&reopened)), (boxes, Vec::new()));
    }
}

#[test]
fn boxes_that_come_back_without_their_class_are_reported() {
    let folder = zoo();
    let backup = folder.read("labels/b.txt");
    assert!(run(&folder, "classes . --delete cat").0 && !run(&folder, "check . --json").1.contains("deleted-class"));
    folder.write("labels/b.txt", backup);
    assert_eq!(run(&folder, "check . --json").1.matches("deleted-class").count(), 1);
    assert!(run(&folder, "classes . --rename unused_1=cat").0);
    assert!(!run(&folder, "check . --json").1.contains("deleted-class"));
}
