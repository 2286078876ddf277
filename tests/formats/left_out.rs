//! Nothing is skipped in silence: photos and label files that are not read are counted and named.

use lookonce::dataset::problems::file_problems;
use lookonce::formats::OpenOptions;
use lookonce::support::Progress;

use super::command_line::run;
use super::common::*;

#[test]
fn photos_that_cannot_be_decoded_are_counted_by_every_command() {
    let yaml = "names: [cat]\ntrain: images\nval: images\n";
    let folder = Folder::with(&[("images/a.jpg", ""), ("labels/a.txt", "0 0.5 0.5 0.2 0.2"), ("data.yaml", yaml)]);
    for name in (0..30).map(|number| format!("{number}.HEIC")).chain(["b.avif".into(), "a.CR2".into()]) {
        folder.write(&format!("images/{name}"), "photo");
    }
    folder.write("found.json", "[]");
    for dataset in ["", "data.yaml"] {
        assert_eq!(problems(&folder.open_at(dataset)).len(), 31);
    }
    for arguments in ["check .", "convert data.yaml --to coco --dry-run", "eval . --predictions found.json"] {
        let (has_succeeded, text) = run(&folder, arguments);
        assert!(has_succeeded && text.contains("1 AVIF, 30 HEIC") && text.contains("b.avif"), "{arguments}: {text}");
    }
    let error = Folder::with(&[("a.heic", "photo")]).try_open("", &OpenOptions::default()).err().unwrap();
    assert!(error.to_string().contains("1 HEIC"), "{error}");
}

#[test]
fn a_folder_past_the_depth_limit_is_named() {
    let [within, past] = [32, 34].map(|depth| "d/".repeat(depth) + "a.jpg");
    let opened = Folder::with(&[(&within, ""), (&past, "")]).open();
    assert_eq!(opened.dataset.images.len(), 1);
    assert_eq!(problems(&opened), [format!("{}d: was not read: it is more than 32 folders deep", "d/".repeat(32))]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_photo_that_has_gone_is_named() {
    let folder = Folder::with(&[("a.jpg", "")]);
    std::os::unix::fs::symlink(folder.path("gone"), folder.path("b.jpg")).unwrap();
    assert_eq!(problems(&folder.open()), ["b.jpg: was not read: it is a link to nothing"]);
}

#[test]
fn an_image_past_the_pixel_limit_is_a_problem() {
    let mut png = picture(1, 1);
    png[16..24].copy_from_slice(&[20_000u32.to_be_bytes(), 16_000u32.to_be_bytes()].concat());
    let checksum = crc32fast::hash(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.to_be_bytes());
    let folder = Folder::with(&[]);
    folder.write("a.png", png);
    let found = file_problems(&folder.open().dataset, &Progress::default()).unwrap();
    assert_eq!(found[0].message, "is 20000×16000, over the limit of 300 megapixels");
}
