//! `check`, `convert` and a new user's mistakes.

use lookonce::formats::Format;

use super::common::*;

/// Whether the command succeeded, and all that it printed.
pub fn run(folder: &Folder, arguments: &str) -> (bool, String) {
    let mut command = crate::program::at_home(&folder.path(".home"));
    command.current_dir(folder.path(""));
    let output = command.args(arguments.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let folder = pets(Format::Coco, 2);
    let before = folder.files();
    let mut cases = vec![
        ("chek .", "similar subcommand exists: 'check'"),
        ("convert . --to yolo --out images --dry-run", "images: is not empty"),
        ("convert . --to yolo --out annotations.json", "is a file"),
        ("detect . --model builtin --out annotations.json", "is no results file"),
    ];
    if cfg!(feature = "gui") {
        cases.extend([("photos", "photos: no such file or folder"), (". --fit stretch", "--fit needs --model")]);
    }
    for (arguments, cause) in cases {
        let (has_succeeded, text) = run(&folder, arguments);
        assert!(!has_succeeded && text.contains(cause), "{arguments}: {text}");
    }
    assert_eq!(folder.files(), before);
}

#[test]
fn what_may_surprise_is_said() {
    let folder = pets(Format::Coco, 2);
    for (arguments, words) in [
        ("check . --format VOC", "also holds COCO"),
        ("convert . --to YOLO --dry-run", "both train and val, as there is no val split: 2\nWould write 2 images"),
        ("convert . --to voc --out copy", "copy is inside the dataset"),
    ] {
        let (has_succeeded, text) = run(&folder, arguments);
        assert!(has_succeeded && text.contains(words), "{arguments}: {text}");
    }
}
