//! Saving reaches no other dataset, locks no colleague out, and never makes a folder again that has gone.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use lookonce::formats::Format;
use lookonce::workspace::saving::SaveState;

use super::command_line::run;
use super::common::*;
use super::saving::Session;

const ROWS: &str = "0 0.5 0.5 0.2 0.2\n1 0.2 0.2 0.1 0.1\n";

/// `original` and `copy`, whose configurations and lists both state the original's absolute paths.
fn twins(config: &str, list: &str) -> Folder {
    let folder = Folder::with(&[]);
    let original = folder.path("original").display().to_string();
    for set in ["original", "copy"] {
        for image in ["a", "b"] {
            folder.write(&format!("{set}/images/{image}.jpg"), picture(100, 50));
            folder.write(&format!("{set}/labels/{image}.txt"), ROWS);
        }
        folder.write(&format!("{set}/{list}"), format!("{original}/images/a.jpg\n{original}/images/b.jpg\n"));
        let yaml = format!("path: {original}\ntrain: {original}/{list}\nval: images\nnames: [cat, dog]\n");
        folder.write(&format!("{set}/{config}"), yaml);
    }
    folder
}

#[test]
fn a_copy_uses_its_own_files() {
    for (config, list) in [("data.yaml", "train.txt"), ("cfg/data.yaml", "cfg/train.txt")] {
        let folder = twins(config, list);
        fs::remove_file(folder.path("copy/images/a.jpg")).unwrap();
        fs::remove_file(folder.path("copy/labels/a.txt")).unwrap();
        let (original, dataset) = (folder.files_under("original"), folder.open_at("copy").dataset);
        assert!(dataset.images.iter().all(|image| image.path.starts_with("images")), "{:?}", dataset.images);
        assert!(run(&folder, "classes copy --delete cat").0);
        assert_eq!(folder.files_under("original"), original);
        assert_eq!(folder.read("copy/labels/b.txt"), "1 0.2 0.2 0.1 0.1\n");
    }
}

#[test]
fn a_copy_of_a_coco_set_with_absolute_names_shows_its_own_images() {
    let folder = Folder::with(&[("original/images/a.jpg", ""), ("copy/images/a.jpg", "")]);
    let name = folder.path("original/images/a.jpg").display().to_string();
    folder.write("copy/annotations.json", coco("", "").replace("a.jpg", &name));
    let images = folder.open_at("copy").dataset.images;
    assert_eq!(Vec::from_iter(images.iter().map(|image| image.path.to_str().unwrap())), ["images/a.jpg"]);
}

#[test]
fn a_relative_path_that_exists_is_taken_as_written_and_changed_only_by_agreement() {
    let folder = twins("data.yaml", "train.txt");
    folder.write("copy/data.yaml", "train: images\nval: ../original/images\nnames: [cat, dog]\n");
    assert_eq!(folder.open_at("copy/data.yaml").dataset.images.len(), 4);
    let before = folder.files_under("");
    let (succeeded, said) = run(&folder, "classes copy --delete cat");
    assert!(!succeeded && said.contains("--allow") && said.contains("original/labels"), "{said}");
    assert_eq!(folder.files_under(""), before);
    assert!(run(&folder, "classes copy --delete cat --allow original").0);
    assert_eq!(folder.read("original/labels/a.txt"), "1 0.2 0.2 0.1 0.1\n");
}

#[test]
fn nothing_is_written_through_a_link_until_its_folder_is_agreed_to() {
    for (link, reached) in [("labels", "labels"), ("labels/a.txt", "labels"), (".lookonce", ".lookonce")] {
        let folder = twins("data.yaml", "train.txt");
        fs::create_dir(folder.path("original/.lookonce")).unwrap();
        let place = folder.path("copy").join(link);
        let _ = fs::remove_dir_all(&place).or_else(|_| fs::remove_file(&place));
        symlink(folder.path("original").join(link), &place).unwrap();
        let (before, opened) = (folder.files_under(""), folder.open_at("copy"));
        let mut session = Session::with(opened);
        let outside = vec![folder.path("original").join(reached).canonicalize().unwrap()];
        assert_eq!(session.draw(0), SaveState::Outside(outside.clone()));
        assert_eq!(folder.files_under(""), before);
        session.saver.allow(outside);
        assert_eq!(session.saver.flush(), SaveState::Saved);
        assert!(folder.read("copy/labels/a.txt").lines().count() == 3 && place.is_symlink());
    }
}

#[test]
fn a_folder_that_was_renamed_is_not_made_again() {
    let xml = voc(&voc_object("cat"));
    for (renamed, image) in [("set", 0), ("set", 1), ("set/cats", 1), ("set/dogs", 2)] {
        let images =
            [("set/cats/a.jpg", ""), ("set/cats/a.xml", &*xml), ("set/cats/b.jpg", ""), ("set/dogs/c.jpg", "")];
        let folder = Folder::with(&images);
        let mut session = Session::with(folder.open_at("set"));
        fs::rename(folder.path(renamed), folder.path("moved")).unwrap();
        let state = session.draw(image);
        assert!(matches!(&state, SaveState::Failed(error) if error.to_string().contains("renamed")), "{state:?}");
        assert!(!folder.path(renamed).exists());
        fs::rename(folder.path("moved"), folder.path(renamed)).unwrap();
        assert_eq!(session.saver.flush(), SaveState::Saved);
        assert_eq!(labels(&folder.open_at("set").dataset), labels(&session.dataset));
    }
}

#[test]
fn the_backup_of_a_file_is_a_file_of_its_own() {
    let folder = pets(Format::Voc, 1);
    let before = folder.read("Annotations/0.xml");
    fs::hard_link(folder.path("Annotations/0.xml"), folder.path("twin")).unwrap();
    Session::of(&folder).draw(0);
    assert_eq!(folder.read("twin"), before);
    folder.write("twin", "overwritten in place");
    assert_eq!(folder.read(".lookonce/originals/Annotations/0.xml.original"), before);
}

#[test]
fn colleagues_can_take_turns_and_a_file_keeps_its_owner() {
    const TEAM: u32 = 5000;
    let folder = Folder::with(&[("set/a.jpg", ""), ("set/a.xml", &voc(&voc_object("cat")))]);
    for (path, mode) in [("", 0o755), ("set", 0o775), ("set/a.xml", 0o664)] {
        fs::set_permissions(folder.path(path), PermissionsExt::from_mode(mode)).unwrap();
        // Only the superuser can play several people.
        if chown(folder.path(path), Some(5001), Some(TEAM)).is_err() {
            return;
        }
    }
    fs::copy(env!("CARGO_BIN_EXE_lookonce"), folder.path("lookonce")).unwrap();
    for (user, group, change) in
        [(0, 0, "cat=elk"), (5002, TEAM, "elk=fox"), (5003, TEAM, "fox=a"), (5001, TEAM, "a=owl")]
    {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("./lookonce classes set --rename {change}")]);
        let output = command.current_dir(folder.path("")).uid(user).gid(group).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let file = fs::metadata(folder.path("set/a.xml")).unwrap();
        assert_eq!((file.uid(), file.gid(), file.mode() & 0o777, file.nlink()), (5001, TEAM, 0o664, 1));
    }
    assert_eq!(folder.read("set/a.xml"), voc(&voc_object("owl")));
}

#[test]
fn a_zip_file_is_not_edited_in_the_cache() {
    let folder = Folder::with(&[]);
    let mut zip = zip::ZipWriter::new(fs::File::create(folder.path("set.zip")).unwrap());
    for (name, content) in [("a.jpg", picture(100, 50)), ("a.xml", voc(&voc_object("cat")).into())] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, &content).unwrap();
    }
    zip.finish().unwrap();
    let (succeeded, said) = run(&folder, "classes set.zip --rename cat=elk");
    assert!(!succeeded && said.contains("zip"), "{said}");
    assert!(run(&folder, "check set.zip").1.contains("cat"));
}
