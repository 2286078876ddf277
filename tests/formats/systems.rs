//! What differs between systems: slashes, drives, case, long paths, and files that another program has open.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use lookonce::formats::{Format, Opened};

use super::common::*;

const CAT: &str = r#"{"id": 1, "name": "cat"}"#;
const BOX: &str = r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [10, 10, 20, 10]}"#;

fn coco_of(image: &str) -> String {
    coco(CAT, BOX).replace(r#""a.jpg""#, &serde_json::to_string(image).unwrap())
}

fn paths(opened: &Opened) -> Vec<String> {
    let text = |path: &Path| path.to_str().unwrap().replace(MAIN_SEPARATOR, "|");
    opened.dataset.images.iter().map(|image| text(&image.path)).collect()
}

fn draw(opened: &mut Opened, image: usize) {
    change(opened, image, |objects| objects.push(boxed(0, [1.0, 2.0, 30.0, 40.0])));
}

#[test]
fn no_format_gets_a_backslash() {
    for format in Format::WRITABLE {
        let folder = pets(format, 2);
        let first = folder.open().dataset.image_path(0);
        fs::copy(&first, first.with_file_name("9.png")).unwrap();
        let mut opened = folder.open();
        for image in 0..opened.dataset.images.len() {
            change(&mut opened, image, |objects| objects.truncate(1));
        }
        assert!(paths(&opened).iter().all(|path| !path.contains(['/', '\\'])), "{format}");
        let texts =
            folder.files_under("").into_iter().filter(|(name, _)| !name.contains(".png") || name.ends_with("txt"));
        for (name, text) in texts {
            assert!(!text.contains('\\'), "{format}: {name}: {text}");
        }
    }
}

#[test]
fn an_image_in_a_folder_is_saved_with_slashes() {
    let folder = Folder::with(&[("a.jpg", ""), ("zoo/b.jpg", ""), ("labels.json", &coco_of("a.jpg"))]);
    draw(&mut folder.open(), 1);
    assert!(folder.read("labels.json").contains(r#""zoo/b.jpg""#));
}

#[test]
fn absolute_names_of_any_system_lead_to_the_datasets_own_images() {
    let original = Folder::with(&[("zoo/cats/a.jpg", "")]);
    let here = original.path("zoo/cats/a.jpg");
    for stated in [r"D:\work\zoo\cats\a.jpg", "/home/me/zoo/cats/a.jpg", r"zoo\cats\a.jpg", here.to_str().unwrap()] {
        let copy = Folder::with(&[("zoo/cats/a.jpg", ""), ("labels.json", &coco_of(stated))]);
        assert_eq!(paths(&copy.open()), ["zoo|cats|a.jpg"], "{stated}");
    }
}

#[test]
fn images_come_in_one_order_on_every_system() {
    let folder = Folder::with(&[("a2/1.jpg", ""), ("a/1.jpg", "")]);
    assert_eq!(paths(&folder.open()), ["a|1.jpg", "a2|1.jpg"]);
}

#[test]
#[cfg_attr(target_os = "linux", ignore = "needs a disk that ignores case")]
fn an_image_that_is_named_in_another_case_is_listed_once() {
    let coco = Folder::with(&[("zoo/a.jpg", ""), ("labels.json", &coco_of("Zoo/A.JPG"))]);
    let mut opened = coco.open();
    assert_eq!(paths(&opened), ["zoo|a.jpg"]);
    draw(&mut opened, 0);
    assert_eq!(labels(&coco.open().dataset).len(), 2);

    let yolo = Folder::with(&[
        ("data.yaml", "train: Images/Day\nval: night.txt\nnames: [cat]\n"),
        ("night.txt", "images/Night/B.JPG\n"),
        ("images/day/a.jpg", ""),
        ("images/night/b.jpg", ""),
        ("labels/day/a.txt", "0 0.2 0.3 0.2 0.2\n"),
    ]);
    let opened = yolo.open();
    assert_eq!(paths(&opened), ["images|day|a.jpg", "images|night|b.jpg"]);
    let splits = Vec::from_iter(opened.dataset.images.iter().map(|image| image.split.as_deref()));
    assert_eq!(splits, [Some("train"), Some("val")]);
}

#[test]
fn a_file_with_a_long_path_is_inside_its_dataset() {
    let deep = "a folder with a long name/".repeat(12);
    let folder = Folder::with(&[(&format!("{deep}a.jpg"), ""), (&format!("{deep}a.xml"), &voc(&voc_object("cat")))]);
    draw(&mut folder.open(), 0);
    assert_eq!(labels(&folder.open().dataset).len(), 2);
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::Duration;

    use super::*;

    /// Opens the labels as a virus scanner or a spreadsheet does: others may read them, and no more.
    fn hold(folder: &Folder) -> fs::File {
        const SHARE_READ: u32 = 1;
        fs::File::options().read(true).share_mode(SHARE_READ).open(folder.path("annotations.json")).unwrap()
    }

    #[test]
    fn a_save_waits_for_a_file_that_is_held_for_a_moment() {
        let folder = pets(Format::Coco, 1);
        let (mut opened, held) = (folder.open(), hold(&folder));
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(300));
            drop(held);
        });
        draw(&mut opened, 0);
        assert_eq!(folder.read("annotations.json").matches("bbox").count(), 4);
    }

    #[test]
    fn a_file_that_stays_held_is_named_and_saved_later() {
        let folder = pets(Format::Coco, 1);
        let (before, mut opened, held) = (folder.files(), folder.open(), hold(&folder));
        lookonce::dataset::Edit::objects("Clear", &opened.dataset, 0, Vec::clear).apply(&mut opened.dataset);
        assert!(opened.store.save(&opened.dataset).unwrap_err().to_string().contains("annotations.json"));
        assert_eq!(folder.files(), before);
        drop(held);
        opened.store.save(&opened.dataset).unwrap();
        assert!(!folder.read("annotations.json").contains("bbox"));
    }
}
