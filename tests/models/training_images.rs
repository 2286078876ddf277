//! A model knows the images that it learned from, and its files do not reveal them.

use std::fs;
use std::path::PathBuf;

use lookonce::detect::TrainingImages;
use lookonce::detect::model::{Model, Overrides};

use super::common::{Folder, fixture, load, load_with, small_model};

/// Stands for a photo: only its bytes count.
fn photo(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

/// The model as it comes back from a native file and from an export, neither of which may hold the word "private".
fn shared(model: &Model, folder: &Folder) -> [PathBuf; 2] {
    let files = [folder.path("shared.safetensors"), folder.path("shared.onnx")];
    model.save(&files[0]).unwrap();
    model.export_onnx(&files[1]).unwrap();
    for file in &files {
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains("private"), "{file:?}");
    }
    files
}

#[test]
fn an_image_is_known_by_its_content_in_a_native_file_and_in_an_export() {
    for length in [0, 123, 65_536, 300_000] {
        let (folder, mut model) = (Folder::new(), small_model());
        model.info.trained_on.add(&[&folder.write("private/private-photo.jpg", photo(length))]);
        let renamed = folder.write("copy/0001.jpg", photo(length));
        let namesake = folder.write("other/private-photo.jpg", vec![9; length.max(1)]);
        for file in shared(&model, &folder) {
            let overrides = Overrides { classes: Some(vec!["a".into(), "b".into()]), ..Overrides::default() };
            let detector = load_with(&file, &overrides).unwrap();
            assert!(detector.info().was_trained_on(&renamed) && !detector.info().was_trained_on(&namesake));
        }
    }
}

#[test]
fn an_export_does_not_name_the_file_that_it_was_made_from() {
    let (folder, mut model) = (Folder::new(), small_model());
    model.info.name = "private-client".into();
    model.export_onnx(&folder.path("a.onnx")).unwrap();
    assert!(!String::from_utf8_lossy(&fs::read(folder.path("a.onnx")).unwrap()).contains("private"));
}

#[test]
fn uncompressed_images_that_differ_in_one_pixel_are_told_apart() {
    let (folder, mut images) = (Folder::new(), TrainingImages::default());
    for ending in ["bmp", "tif"] {
        let [learned, other] = [100, 101].map(|column| {
            let (mut image, path) = (image::RgbImage::new(400, 400), folder.path(&format!("{column}.{ending}")));
            image.put_pixel(column, 100, image::Rgb([255; 3]));
            image.save(&path).unwrap();
            path
        });
        images.add(&[&learned]);
        assert!(images.contains(&learned) && !images.contains(&other));
    }
}

#[test]
fn a_replaced_image_is_no_longer_one_that_was_learned() {
    let (folder, mut images) = (Folder::new(), TrainingImages::default());
    let path = folder.write("a.jpg", photo(500));
    images.add(&[&path]);
    folder.write("a.jpg", [1; 500]);
    fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(!images.contains(&path));
}

#[test]
fn what_is_made_from_a_file_of_version_1_knows_its_images_without_naming_them() {
    let folder = Folder::new();
    let (learned, longer) =
        (folder.write("private-photo.jpg", [0; 123]), folder.write("b/private-photo.jpg", [0; 124]));
    let mut model = load(&fixture(1)).model().unwrap().clone();
    assert!(model.info.was_trained_on(&learned) && !model.info.was_trained_on(&longer));
    model.info.trained_on.add(&[&folder.write("new.jpg", photo(300_000))]);
    let [native, _] = shared(&model, &folder);
    assert_eq!(load(&native).info(), load(&fixture(2)).info());
    for file in shared(load(&fixture(2)).model().unwrap(), &folder) {
        let known = [&learned, &folder.path("new.jpg"), &longer].map(|image| load(&file).info().was_trained_on(image));
        assert_eq!(known, [true, true, false]);
    }
}

#[test]
fn a_trained_model_and_its_export_leave_the_same_images_out_of_their_scores() {
    let folder = Folder::new();
    let run = |arguments: &str| {
        let mut command = crate::program::at_home(&folder.path(""));
        let output = command.args(arguments.split(' ')).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{said}");
        said
    };
    run("sample --out streets --images 4");
    run("train streets --backbone none --steps 1 --input-size 64 --out a.safetensors");
    run("export a.safetensors --out a.onnx");
    let notes = ["a.safetensors", "a.onnx"].map(|file| {
        assert!(!String::from_utf8_lossy(&fs::read(folder.path(file)).unwrap()).contains("scene-"));
        let said = run(&format!("eval streets --model {file}"));
        said.lines().find(|line| line.contains("learned") || line.contains("trained on")).expect(&said).to_owned()
    });
    assert_eq!(notes[0], notes[1]);
}
