use std::fs;

use lookonce::detect::model::{Detector, Overrides};
use lookonce::detect::tiling::Tiling;
use lookonce::geometry::{PixelSize, Size};
use safetensors::SafeTensors;

use super::common::{Folder, assert_near, assert_refused, class_names, fixture, load, load_with, pattern, small_model};

/// The file with its metadata replaced by what `change` makes of it.
pub fn with_description(bytes: &[u8], change: impl FnOnce(&str) -> Option<String>) -> Vec<u8> {
    let (_, header) = SafeTensors::read_metadata(bytes).unwrap();
    let metadata =
        change(&header.metadata().as_ref().unwrap()["lookonce"]).map(|text| [("lookonce".into(), text)].into());
    safetensors::serialize(SafeTensors::deserialize(bytes).unwrap().tensors(), metadata).unwrap()
}

#[test]
fn a_saved_model_comes_back_whole() {
    let (folder, model) = (Folder::new(), small_model());
    model.save(&folder.path("small.safetensors")).unwrap();
    let (loaded, image) = (load(&folder.path("small.safetensors")), pattern(47, 31));
    assert_eq!(*loaded.info(), model.info);
    assert_eq!(loaded.detect(&image).unwrap(), Detector::new(model).unwrap().detect(&image).unwrap());
}

#[test]
fn a_file_of_each_version_opens_and_detects_as_it_did() {
    for version in [1, 2, 3] {
        let detector = load(&fixture(version));
        let info = detector.info();
        assert_eq!(class_names(&detector), ["Tom's \"cat\"", "Straße: {1}"]);
        assert_eq!(info.classes[0].landmarks.names, ["left eye", "right eye"]);
        assert_eq!((&info.classes[0].landmarks.mirror_pairs[..], info.input.mean), (&[(0, 1)][..], [0.4, 0.5, 0.6]));
        assert_eq!((info.grids[0].columns, info.grids[1].anchors[0]), (4, Size::new(20.0, 18.0)));
        assert_eq!(info.tiling, (version == 3).then_some(Tiling { side: 48, overlap: 0.25, levels: 2 }));
        let slots = detector.inspect(&pattern(32, 32)).unwrap();
        for (slot, corners, objectness, landmark_x) in GOLDEN {
            assert_near(slots[slot].rect, corners);
            assert!((slots[slot].objectness - objectness).abs() < 1e-4);
            assert!((slots[slot].landmarks[1].position.x - landmark_x).abs() < 0.01);
        }
    }
}

/// What the version that wrote the file gave for a slot of each grid.
const GOLDEN: [(usize, [f64; 4], f32, f64); 2] =
    [(13, [14.088, 5.613, 28.968, 12.909], 0.41196, 20.315), (34, [-11.274, 8.681, 19.099, 29.599], 0.21832, -1.01)];

#[test]
fn what_is_not_a_whole_model_of_a_known_version_is_refused_with_the_cause() {
    let folder = Folder::new();
    small_model().save(&folder.path("a.safetensors")).unwrap();
    let bytes = fs::read(folder.path("a.safetensors")).unwrap();
    let replaced = |old: &str, new: &str| with_description(&bytes, |text| Some(text.replacen(old, new, 1)));
    let not_numbers = [&bytes[..bytes.len() - 4], &f32::NAN.to_le_bytes()].concat();
    for (bytes, cause) in [
        (replaced("\"version\":2", "\"version\":5"), "newer lookonce"),
        (replaced("\"grids\"", r#""tiling":{"side":0,"overlap":0.2,"levels":1},"grids""#), "a tile's side"),
        (replaced("global_average", "attention"), "attention"),
        (replaced("\"groups\":2", "\"groups\":1"), "do not fit"),
        (with_description(&bytes, |_| None), "bare weights"),
        (bytes[..bytes.len() - 1].to_vec(), "damaged"),
        (not_numbers, "not numbers"),
        (Vec::new(), "damaged"),
    ] {
        assert_refused(&folder.write("b.safetensors", bytes), &["b.safetensors", cause]);
    }
    assert_refused(&folder.write("best.pt", "PK"), &["best.pt", "export the model as ONNX"]);
}

#[test]
fn another_input_size_changes_the_grids_unless_the_layers_cannot_take_it() {
    let folder = Folder::new();
    small_model().save(&folder.path("a.safetensors")).unwrap();
    let at = |width| {
        load_with(
            &folder.path("a.safetensors"),
            &Overrides { size: Some(PixelSize::new(width, 32)), ..Overrides::default() },
        )
    };
    let grid = at(64).unwrap().info().grids[0].clone();
    assert_eq!((grid.columns, grid.rows), (8, 4));
    assert!(at(40).err().unwrap().to_string().contains("reorg"));
}
