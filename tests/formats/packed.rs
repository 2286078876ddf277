//! Zip files, and photos inside label files. Commands read both from the cache, so these tests give them their own.

use std::fs::File;
use std::io::Write;

use base64::Engine;
use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::command_line::run;
use super::common::*;

fn write_zip(folder: &Folder, name: &str, files: &[(&str, &[u8])]) {
    let mut zip = ZipWriter::new(File::create(folder.path(name)).unwrap());
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

fn write_zipped_pet(folder: &Folder, class: &str) {
    let xml = voc(&voc_object(class));
    write_zip(folder, "pets.zip", &[("pets/a.jpg", &picture(100, 50)), ("pets\\a.xml", xml.as_bytes())]);
}

fn own_files(folder: &Folder) -> Vec<String> {
    folder.files_under("").into_keys().filter(|name| !name.starts_with(".home")).collect()
}

#[test]
fn commands_read_a_zip_file_as_it_is_now_and_write_nothing_beside_it() {
    let folder = Folder::with(&[]);
    for class in ["cat", "elephant"] {
        write_zipped_pet(&folder, class);
        let (has_succeeded, text) = run(&folder, "check pets.zip");
        assert!(has_succeeded && text.contains(class) && text.contains("No problems"), "{text}");
    }
    assert_eq!(own_files(&folder), ["pets.zip"]);
    assert!(run(&folder, "check .").1.contains("outside the zip file pets.zip; open that"));
    write_zip(&folder, "found.zip", &[("a.txt", b"elephant 0.9 10 10 30 20\n")]);
    let (_, text) = run(&folder, "eval pets.zip --predictions found.zip");
    assert!(text.contains("1.000"), "{text}");
}

#[test]
fn a_zip_file_that_escapes_links_swells_or_is_damaged_is_refused_whole() {
    let folder = Folder::with(&[]);
    write_zip(&folder, "escape.zip", &[("a.txt", b"a"), ("../b.txt", b"b")]);
    let mut zip = ZipWriter::new(File::create(folder.path("link.zip")).unwrap());
    zip.add_symlink("images", "..", SimpleFileOptions::default()).unwrap();
    zip.finish().unwrap();
    for (name, stated) in [("huge.zip", 1u32 << 30), ("lying.zip", 10)] {
        write_zip(&folder, name, &[("a.txt", &[b'a'; 1000])]);
        let mut bytes = std::fs::read(folder.path(name)).unwrap();
        let size = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap() + 24;
        bytes[size..size + 4].copy_from_slice(&stated.to_le_bytes());
        folder.write(name, bytes);
    }
    folder.write("cut.zip", "PK\u{3}\u{4}");
    for (name, cause) in
        [("escape", "outside"), ("link", "is a link"), ("huge", "would grow"), ("lying", "a.txt"), ("cut", "")]
    {
        let (has_succeeded, text) = run(&folder, &format!("check {name}.zip"));
        assert!(!has_succeeded && text.contains("cannot be unpacked") && text.contains(cause), "{text}");
    }
    assert!(folder.files_under("").keys().all(|name| name.ends_with(".zip")));
}

#[test]
#[cfg(windows)]
fn a_zip_file_with_a_name_that_windows_reserves_is_refused() {
    let folder = Folder::with(&[]);
    for name in ["aux.jpg", "con/a.jpg", "at 10:30.jpg", "a.jpg."] {
        write_zip(&folder, "odd.zip", &[(name, &picture(100, 50))]);
        let (has_succeeded, text) = run(&folder, "check odd.zip");
        assert!(!has_succeeded && text.contains(&format!("Windows allows no file called {name:?}")), "{text}");
    }
}

#[test]
fn a_photo_that_is_only_in_its_labelme_file_is_checked_and_exported() {
    let data = base64::engine::general_purpose::STANDARD.encode(picture(100, 50));
    let shapes = json!([{"label": "cat", "points": [[10, 10], [30, 20]], "shape_type": "rectangle"}]);
    let file = json!({"shapes": shapes, "imagePath": "..\\far\\a.png", "imageData": data}).to_string();
    for others in [&[][..], &[("data/b.jpg", "")]] {
        let folder = Folder::with(&[&[("data/a.json", &*file)], others].concat());
        let before = own_files(&folder);
        let (_, text) = run(&folder, "check data");
        assert!(text.contains("No problems") && !text.contains("note") && own_files(&folder) == before, "{text}");
        assert!(run(&folder, "convert data --to yolo --out copy").0);
        assert_eq!(labels(&folder.open_at("copy").dataset), ["a cat 10 10 30 20"]);
    }
}

#[cfg(feature = "gui")]
#[test]
fn the_window_asks_before_it_unpacks_a_zip_file_and_never_into_an_existing_folder() {
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;
    use lookonce::ui::{App, Launch};

    let (folder, home) = (Folder::with(&[]), Folder::with(&[]));
    write_zipped_pet(&folder, "cat");
    for (button, root) in [
        ("Cancel", None),
        ("Unpack and open", Some("pets")),
        ("Open the existing folder", Some("pets")),
        ("Unpack and open", Some("pets-2")),
    ] {
        let launch = Launch { dataset: Some(folder.path("pets.zip")), ..Launch::contained_in(&home.path("")) };
        let mut harness = crate::shown::show(Harness::builder(), launch);
        let settle = |harness: &mut Harness<crate::shown::Shown>| {
            App::settle(|| {
                harness.step();
                harness.state().is_idle()
            })
        };
        settle(&mut harness);
        harness.get_by_label(button).click();
        settle(&mut harness);
        let dataset = harness.state().workspace.dataset();
        match root {
            Some(root) => assert!(dataset.root.ends_with(root) && labels(dataset) == ["a cat 10 10 30 20"]),
            None => assert_eq!(own_files(&folder), ["pets.zip"]),
        }
    }
}
