use std::fs;

use lookonce::detect::model::{Detector, LandmarkStage, Model, Slot};
use lookonce::geometry::{Point, Size};
use lookonce::nn::{Activation, Conv, Graph, Window};

use super::common::{Folder, assert_refused, assert_same_candidates, fixture, load, pattern, small_model};
use super::native::with_description;

/// The small model, with a stage of 3×3 cells and random weights for its two landmarks.
pub fn staged_model() -> Model {
    let (mut random, mut graph) = (fastrand::Rng::with_seed(3), Graph::new(3));
    let first = Conv::random(Window::valid(4).with_stride(4), 3, 6, 1, Activation::Relu, &mut random);
    let features = graph.push(first, &[Graph::INPUT]).unwrap();
    let votes = Conv::random(Window::same(3), 6, 10, 1, Activation::Identity, &mut random);
    graph.outputs = vec![graph.push(votes, &[features]).unwrap()];
    Model { landmark_stage: Some(LandmarkStage { graph, side: 12, reach: 1.5 }), ..small_model() }
}

fn slots(model: Model) -> Vec<Slot> {
    Detector::new(model).unwrap().inspect(&pattern(32, 32)).unwrap()
}

#[test]
fn the_stage_changes_landmarks_alone_and_puts_them_where_its_cells_vote() {
    let mut model = staged_model();
    let votes = &mut model.landmark_stage.as_mut().unwrap().graph.conv_mut(2).unwrap().parameters;
    *votes = votes.zeros_like();
    // Every cell sees the first landmark one cell to its right: a third of the crop, or half of the box.
    votes.bias.pixel_mut(0, 0)[2] = 1.0;
    // Boxes this large overlap their neighbours.
    model.info.grids[0].anchors.fill(Size::new(40.0, 40.0));
    let (plain, staged) = (slots(Model { landmark_stage: None, ..model.clone() }), slots(model));
    let is_own = |slot: &&Slot| {
        let wanted = [Point::new(slot.rect.x2, slot.rect.center().y), slot.rect.center()];
        slot.landmarks.iter().zip(wanted).all(|(found, wanted)| found.position.distance(wanted) < 1e-3)
    };
    let cropped = Vec::from_iter(staged.iter().filter(is_own));
    assert!((5..staged.len()).contains(&cropped.len()), "{} crops", cropped.len());
    for (plain, staged) in plain.iter().zip(&staged) {
        assert_eq!(*plain, Slot { landmarks: plain.landmarks.clone(), ..staged.clone() });
        let shares = |own: &&Slot| own.landmarks == staged.landmarks && own.rect.iou(&staged.rect) > 0.5;
        assert!(cropped.iter().any(shares) || staged.landmarks == plain.landmarks);
    }
}

#[test]
fn it_comes_back_from_a_file_and_from_an_export() {
    let (folder, model) = (Folder::new(), staged_model());
    model.save(&folder.path("a.safetensors")).unwrap();
    model.export_onnx(&folder.path("a.onnx")).unwrap();
    let detector = Detector::new(model).unwrap();
    for name in ["a.safetensors", "a.onnx"] {
        assert_same_candidates(&detector, &load(&folder.path(name)), &pattern(47, 31));
    }
}

#[test]
fn a_least_score_does_not_change_the_landmarks() {
    let detector = Detector::new(staged_model()).unwrap();
    let mut all = detector.detect(&pattern(47, 31)).unwrap();
    let mut scores = Vec::from_iter(all.iter().map(|candidate| candidate.score));
    scores.sort_by(f64::total_cmp);
    let least = scores[scores.len() * 3 / 4];
    all.retain(|candidate| candidate.score >= least);
    assert_eq!(detector.with_least_score(least).detect(&pattern(47, 31)).unwrap(), all);
}

#[test]
fn a_file_of_version_4_opens_and_detects_as_it_did() {
    let slots = load(&fixture(4)).inspect(&pattern(32, 32)).unwrap();
    for (slot, x, y) in [(13, 21.713, 9.244), (34, 4.521, 18.653)] {
        let found = slots[slot].landmarks[1].position;
        assert!(found.distance(Point::new(x, y)) < 0.01, "{found:?}");
    }
}

#[test]
fn a_stage_that_does_not_suit_its_model_is_refused() {
    let (folder, bytes) = (Folder::new(), fs::read(fixture(4)).unwrap());
    for (old, new, cause) in [
        ("\"side\":12", "\"side\":100000", "side"),
        ("\"side\":12", "\"side\":2", "cannot take"),
        ("\"reach\":1.5", "\"reach\":-1", "reach"),
        ("\"outputs\":[2]", "\"outputs\":[1]", "2 landmarks"),
        ("\"outputs\":[2]", "\"outputs\":[9]", "2 landmarks"),
    ] {
        let damaged = with_description(&bytes, |text| Some(text.replacen(old, new, 1)));
        assert_refused(&folder.write("b.safetensors", damaged), &[cause]);
    }
}
