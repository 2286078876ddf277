//! ONNX models in which the nodes matter, not only the output's shape.

use std::sync::Mutex;

use half::f16;
use image::{Rgb, RgbImage};
use lookonce::geometry::Size;

use super::common::{Folder, load};
use super::onnx_writer::{FLOAT, FLOAT16, INT64, Message, Table, cast, floats, node, tensor};

const NAMES: (&str, &str) = ("names", "['cat']");

fn grey(level: u8) -> RgbImage {
    RgbImage::from_pixel(64, 64, Rgb([level; 3]))
}

#[test]
fn half_floats_are_run_as_whole_ones_wherever_they_are() {
    let bits = |value: f32| f16::from_f32(value).to_bits();
    let raw = || tensor("weights", &[1, 3, 1, 1], FLOAT16).bytes(9, [bits(0.25).to_le_bytes(); 3].concat());
    let listed = (0..3).fold(tensor("weights", &[1, 3, 1, 1], FLOAT16), |list, _| list.int(5, bits(0.25).into()));
    let constant =
        node("Constant", &[], "weights").child(5, Message::default().bytes(1, "value").child(5, raw()).int(20, 4));
    let conv = |input, weights| node("Conv", &[input, weights], "features");
    let cases = [
        (FLOAT16, vec![raw()], vec![conv("images", "weights")]),
        (FLOAT16, vec![listed], vec![conv("images", "weights")]),
        (FLOAT16, vec![], vec![constant, conv("images", "weights")]),
        (FLOAT, vec![raw()], vec![cast("images", FLOAT16, "half"), conv("half", "weights")]),
        (FLOAT, vec![raw()], vec![cast("weights", FLOAT, "whole"), conv("images", "whole")]),
    ];
    for (input_type, constants, nodes) in cases {
        let table = Table::new([5, 84], &[NAMES]).with_column(0, &[9.0, 9.0, 4.0, 4.0, 0.0]);
        let table = Table { input_type, constants, nodes, adds_features: true, ..table };
        let candidates = load(&Folder::new().write("a.onnx", table.to_bytes())).detect(&grey(85)).unwrap();
        // The nearest 16-bit float to a third would give 0.24994.
        assert!((candidates[0].score - 0.25).abs() < 1e-5, "{}", candidates[0].score);
    }
}

#[test]
fn anchors_are_the_same_in_yolov5s_spelling_and_in_yolov7s() {
    for (base, factor) in [("doubled", 1.0), ("sigmoid", 4.0)] {
        let mut table = Table::new([252, 6], &[NAMES]);
        table.constants = vec![floats("two", &[], &[2.0])];
        table.nodes = vec![
            node("Relu", &["images"], "features"),
            node("Sigmoid", &["images"], "sigmoid"),
            node("Mul", &["sigmoid", "two"], "doubled"),
            node("Pow", &[base, "two"], "square"),
        ];
        for (name, stride) in [("fine", 8.0), ("middle", 16.0), ("coarse", 32.0)] {
            let sides = [1.0, 2.0, 2.0, 3.0, 4.0, 3.0].map(|cells| cells * stride * factor);
            table.constants.push(floats(name, &[1, 3, 1, 1, 2], &sides));
            table.nodes.push(node("Mul", &["square", name], &format!("{name} sizes")));
        }
        let detector = load(&Folder::new().write("a.onnx", table.to_bytes()));
        let firsts = Vec::from_iter(detector.info().grids.iter().map(|grid| grid.anchors[0]));
        assert_eq!(firsts, [Size::new(8.0, 16.0), Size::new(16.0, 32.0), Size::new(32.0, 64.0)]);
    }
}

#[test]
fn an_operator_that_fails_on_one_image_is_an_error_for_that_image_alone() {
    // A level picks one of two values, so any but the darkest lies outside them.
    let nodes = vec![
        node("Mul", &["images", "ten"], "scaled"),
        cast("scaled", INT64, "positions"),
        node("Gather", &["values", "positions"], "picked"),
        node("Conv", &["picked", "weights"], "features"),
    ];
    let constants = vec![
        floats("ten", &[], &[10.0]),
        floats("values", &[2], &[0.0, 1.0]),
        floats("weights", &[10, 3, 3, 3], &[0.1; 270]),
    ];
    let folder = Folder::new();
    let detector =
        load(&folder.write("a.onnx", Table { nodes, constants, ..Table::new([5, 84], &[NAMES]) }.to_bytes()));
    assert!(detector.detect(&grey(255)).is_err() && detector.inspect(&grey(255)).is_err());

    let paths = [0, 255, 1].map(|level| {
        let path = folder.path(&format!("{level}.png"));
        grey(level).save(&path).unwrap();
        path
    });
    let errors = Mutex::new([const { None }; 3]);
    detector.detect_files(&paths, &Default::default(), |at, found| errors.lock().unwrap()[at] = found.err()).unwrap();
    let [None, Some(error), None] = errors.into_inner().unwrap() else { panic!("only the white image fails") };
    assert!(error.to_string().contains("255.png") && error.to_string().contains("cannot be run"), "{error}");
}
