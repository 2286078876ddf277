use lookonce::detect::model::{Detector, Model, Slot};
use lookonce::geometry::{PixelSize, Size};

use super::common::{Folder, assert_near, assert_same_candidates, load, pattern, small_model};

/// The small model at another input size, with boxes that overlap their neighbours.
fn voting_model(side: u32) -> Model {
    let mut model = Model { box_voting: true, ..small_model() };
    model.info.input.size = PixelSize::new(side, side);
    for grid in &mut model.info.grids {
        grid.anchors.fill(Size::new(40.0, 30.0));
    }
    Detector::new(model).unwrap().model().unwrap().clone()
}

#[test]
fn a_box_moves_to_the_weighted_mean_of_those_that_overlap_it_and_nothing_else_changes() {
    let slots = |box_voting| {
        Detector::new(Model { box_voting, ..voting_model(32) }).unwrap().inspect(&pattern(32, 32)).unwrap()
    };
    let (plain, voted) = (slots(false), slots(true));
    let margin =
        |slot: &Slot, class: usize| f64::from(slot.objectness * slot.class_probabilities[class] - 0.01).max(0.0);
    for (own, voted) in plain.iter().zip(&voted) {
        let weight = |other: &Slot| {
            let agreement: f64 = (0..2).map(|class| margin(own, class) * margin(other, class)).sum();
            agreement * (own.rect.iou(&other.rect) - 0.4).max(0.0)
        };
        let mean = |edge: usize| {
            let of = |slot: &Slot| [slot.rect.x1, slot.rect.y1, slot.rect.x2, slot.rect.y2][edge];
            let sum: f64 = plain.iter().map(|other| weight(other) * of(other)).sum();
            (sum + 1e-6 * of(own)) / (plain.iter().map(weight).sum::<f64>() + 1e-6)
        };
        assert_near(voted.rect, [0, 1, 2, 3].map(mean));
        assert_eq!(*voted, Slot { rect: voted.rect, ..own.clone() });
    }
    assert!(plain.iter().zip(&voted).filter(|(plain, voted)| plain.rect.iou(&voted.rect) < 0.95).count() > 10);
}

#[test]
fn it_comes_back_from_a_file_and_from_an_export_with_few_slots_or_more_than_vote() {
    for side in [32, 160] {
        let (folder, model) = (Folder::new(), voting_model(side));
        model.save(&folder.path("a.safetensors")).unwrap();
        model.export_onnx(&folder.path("a.onnx")).unwrap();
        let detector = Detector::new(model).unwrap();
        assert_eq!(detector.inspect(&pattern(32, 32)).unwrap().len() > 512, side > 32);
        for name in ["a.safetensors", "a.onnx"] {
            assert_same_candidates(&detector, &load(&folder.path(name)), &pattern(side, side - 5));
        }
    }
}

#[test]
fn a_least_score_does_not_change_the_boxes() {
    let detector = Detector::new(voting_model(32)).unwrap();
    let mut all = detector.detect(&pattern(47, 31)).unwrap();
    let least = 0.9 * all.iter().map(|candidate| candidate.score).fold(0.0, f64::max);
    all.retain(|candidate| candidate.score >= least);
    assert_eq!(detector.with_least_score(least).detect(&pattern(47, 31)).unwrap(), all);
}
