use std::sync::Arc;

use lookonce::dataset::{Class, Detection};
use lookonce::support::Progress;
use lookonce::train::{Backbone, Budget, Checkpoint, Event, Settings, train};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::common::{Blocks, block, quick};

#[test]
fn a_short_run_learns_boxes_classes_and_landmarks() {
    let mut blocks = Blocks::new(80);
    blocks.set_split(60..80, "val");
    let (untaught, taught) = (blocks.train(&quick(1)).unwrap(), blocks.train(&quick(250)).unwrap());
    let [before, after] = [&untaught, &taught].map(|checkpoint| checkpoint.score.unwrap().ap50);
    assert!(before < 0.3 && after > 0.8, "AP50 went from {before} to {after}");

    let error_of = |seed: u64| {
        let (pixels, label) = block(seed);
        let candidates = taught.detector.detect(&pixels).unwrap();
        let Detection { landmarks, .. } = candidates.iter().max_by(|a, b| a.score.total_cmp(&b.score)).unwrap();
        let distances =
            landmarks.as_deref().unwrap().iter().zip(&label.landmarks).map(|(a, b)| a.position.distance(b.position));
        distances.sum::<f64>() / 2.0 / label.rect.unwrap().diagonal()
    };
    // Guessing the box's midpoint is off by 0.43 of its diagonal.
    let mean_error = (1000..1020).map(error_of).sum::<f64>() / 20.0;
    assert!(mean_error < 0.06, "{mean_error}");
}

#[test]
fn only_landmarks_get_a_second_stage_and_a_later_run_goes_on_from_it() {
    let mut blocks = Blocks::new(4);
    let weights = |checkpoint: &Checkpoint| {
        Some(checkpoint.model().landmark_stage.as_ref()?.graph.convs().next()?.1.planar_weights())
    };
    let first = blocks.train(&quick(2)).unwrap();
    let change = |start_from| {
        let later = weights(&blocks.train(&Settings { start_from, seed: 1, ..quick(1) }).unwrap()).unwrap();
        later.iter().zip(weights(&first).unwrap()).map(|(a, b)| (a - b).abs()).sum::<f32>()
    };
    assert!(change(Some(first.detector.clone())) < change(None) / 10.0);
    blocks.change(0..4, |image| image.objects[0].landmarks.clear());
    assert_eq!(weights(&blocks.train(&quick(1)).unwrap()), None);
}

#[test]
fn the_same_seed_and_steps_give_the_same_model() {
    let blocks = Blocks::new(6);
    let fingerprint = |seed| blocks.train(&Settings { seed, ..quick(5) }).unwrap().detector.fingerprint().to_owned();
    assert_eq!(fingerprint(3), fingerprint(3));
    assert_ne!(fingerprint(3), fingerprint(4));
}

#[test]
fn one_image_gives_a_model_but_no_score() {
    let mut blocks = Blocks::new(1);
    for split in ["train", "val"] {
        blocks.set_split([0], split);
        let best = blocks.train(&quick(3)).unwrap();
        assert_eq!((best.score, best.detector.info().classes.len()), (None, 1));
        assert!(best.detector.inspect(&block(0).0).unwrap().iter().all(|slot| slot.objectness.is_finite()));
    }
}

#[test]
fn a_class_with_one_box_is_learned_wherever_that_is_and_one_with_none_is_left_out() {
    let mut blocks = Blocks::new(30);
    Arc::make_mut(&mut blocks.dataset.classes).extend(["unused", "rare"].map(Class::named));
    let held_out = lookonce::train::Examples::of(&blocks.dataset, &Default::default()).unwrap().held_out.remove(0).path;
    let image = (0..30).find(|image| blocks.dataset.image_path(*image) == held_out);
    blocks.change(image, |image| (image.objects[0].class, image.objects[0].landmarks) = (3, Vec::new()));
    let detector = blocks.train(&quick(2)).unwrap().detector;
    assert_eq!(Vec::from_iter(detector.info().classes.iter().map(|class| &class.name)), ["red", "green", "rare"]);
    assert!(detector.info().was_trained_on(&held_out));
}

#[test]
fn no_boxes_is_a_clear_message() {
    let mut blocks = Blocks::new(3);
    blocks.unlabel([0, 1]);
    blocks.change([2], |image| image.objects.clear());
    assert!(blocks.train(&quick(2)).err().unwrap().to_string().contains("nothing to learn from"));
}

#[test]
fn a_backbone_whose_weights_are_not_numbers_is_a_clear_message() {
    let (blocks, bytes) = (Blocks::new(2), f32::NAN.to_le_bytes().repeat(16 * 27));
    let (path, stem) = (blocks.home().join("nan.safetensors"), TensorView::new(Dtype::F32, vec![16, 3, 3, 3], &bytes));
    safetensors::serialize_to_file([("conv_stem.weight", stem.unwrap())], None, &path).unwrap();
    let error = blocks.train(&Settings { backbone: Backbone::File(path), ..quick(2) }).err().unwrap().to_string();
    assert!(error.contains("nan.safetensors") && error.contains("not numbers"), "{error}");
}

#[test]
fn a_model_whose_loss_overflows_ends_in_a_message_or_in_weights_that_are_numbers() {
    let blocks = Blocks::new(4);
    let mut model = blocks.train(&quick(1)).unwrap().model().clone();
    for (_, conv) in model.graph.convs_mut() {
        conv.parameters.weights.pixels_mut().flatten().for_each(|weight| *weight *= 1e12);
    }
    let start_from = Some(Arc::new(lookonce::detect::model::Detector::new(model).unwrap()));
    match blocks.train(&Settings { start_from, ..quick(10) }) {
        Ok(best) => {
            assert!(best.model().graph.convs().all(|(_, conv)| conv.parameters.weights.values().all(f32::is_finite)))
        }
        Err(error) => assert!(error.to_string().contains("not a number"), "{error}"),
    }
}

#[test]
fn stopping_keeps_the_model_so_far() {
    let (blocks, progress) = (Blocks::new(4), Progress::default());
    let settings = Settings { budget: Budget::Seconds(3600.0), ..quick(0) };
    let stop_soon = |event: Event<'_>| {
        if let Event::Step { step: 4, .. } = event {
            progress.cancel();
        }
    };
    assert_eq!(train(&blocks.dataset, &settings, &progress, stop_soon).unwrap().step, 4);
}

#[test]
fn an_image_that_an_earlier_run_learned_is_never_scored_as_held_out() {
    let mut blocks = Blocks::new(10);
    blocks.set_split(8..10, "val");
    let first = blocks.train(&quick(2)).unwrap();
    blocks.set_split(0..3, "val");
    let second = blocks.train(&Settings { start_from: Some(first.detector), ..quick(2) }).unwrap();
    assert_eq!(second.score.unwrap().images, 2);
    let was_learned = |image| second.detector.info().was_trained_on(&blocks.dataset.image_path(image));
    assert_eq!([0, 5, 9].map(was_learned), [true, true, false]);
}
