//! Files that are not UTF-8, and YAML as its readers take it.

use encoding_rs::{GBK, WINDOWS_1252};
use lookonce::dataset::editing::classes;

use super::common::*;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn declared(encoding: &str, class: &str) -> String {
    format!("<?xml version='1.0' encoding='{encoding}'?>\n{}", voc(&voc_object(class)))
}

#[test]
fn a_file_is_read_and_saved_in_the_encoding_that_it_states() {
    let cases = [
        (utf16(&declared("UTF-16", "猫")), "猫", "狗", utf16(&declared("UTF-16", "狗"))),
        (GBK.encode(&declared("gb2312", "猫")).0.into(), "猫", "狗", GBK.encode(&declared("gb2312", "狗")).0.into()),
        (
            WINDOWS_1252.encode(&declared("ISO-8859-1", "vélo")).0.into(),
            "vélo",
            "€",
            declared("ISO-8859-1", "&#8364;").into(),
        ),
        (declared("utf-16", "猫").into(), "猫", "狗", declared("utf-16", "狗").into()),
    ];
    for (before, old, new, after) in cases {
        let folder = Folder::with(&[("a.jpg", "")]);
        folder.write("a.xml", &before);
        let mut opened = folder.open();
        assert_eq!(class_names(&opened.dataset), [old]);
        classes::rename(&opened.dataset, 0, new).apply(&mut opened.dataset);
        opened.store.record(&opened.dataset).unwrap();
        drop(opened);
        let mut recovered = folder.open();
        assert_eq!(class_names(&recovered.dataset), [new]);
        recovered.store.prepare().unwrap();
        assert_eq!(std::fs::read(folder.path("a.xml")).unwrap(), after);
        recovered.store.restore_originals().unwrap();
        assert_eq!(std::fs::read(folder.path("a.xml")).unwrap(), before);
    }
}

#[test]
fn utf16_names_and_rows_read_like_any_other() {
    let folder = Folder::with(&[("a.jpg", "")]);
    folder.write("classes.txt", utf16("cat\r\ndog\r\n"));
    folder.write("a.txt", utf16("1 0.5 0.5 0.2 0.2\r\n"));
    assert_eq!(labels(&folder.open().dataset), ["a dog 40 20 60 30"]);
}

#[test]
fn an_encoding_that_is_not_stated_is_not_guessed() {
    let folder = Folder::with(&[("a.jpg", "")]);
    folder.write("a.xml", WINDOWS_1252.encode(&voc(&voc_object("vélo"))).0);
    assert!(problems(&folder.open())[0].contains("a.xml:3: is not UTF-8"));
}

#[test]
fn of_a_repeated_yaml_key_the_last_counts_and_is_the_one_changed() {
    let yaml = "nc: 1\nnames: [old]\nval: images\nvalid: elsewhere\nnc: 1\nnames: [cat]\n";
    let folder = Folder::with(&[("data.yaml", yaml), ("images/a.jpg", ""), ("labels/a.txt", "0 0.5 0.5 0.2 0.2")]);
    let mut opened = folder.open();
    assert_eq!((labels(&opened.dataset), problems(&opened)), (vec!["a cat 40 20 60 30".to_owned()], Vec::new()));
    let edit = classes::add(&opened.dataset, ["dog"]);
    commit(&mut opened, edit);
    assert_eq!(folder.read("data.yaml"), yaml.replace("nc: 1", "nc: 2").replace("[cat]", "[\"cat\", \"dog\"]"));
}
