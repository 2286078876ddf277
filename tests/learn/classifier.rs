use lookonce::scenes;
use lookonce::train::classifier::{self, Classifier};

/// The share of the large objects in some unseen scenes that a window on their own box names rightly.
fn share_named(classifier: &Classifier) -> f64 {
    let (mut crops, mut classes) = (Vec::new(), Vec::new());
    for scene in (0..6).map(|index| scenes::scene(scenes::Series::easy(99), index)) {
        for object in scene.objects.iter().filter(|object| object.rect.unwrap().height() > 50.0) {
            crops.push(classifier::crop(&scene.pixels, &object.rect.unwrap()));
            classes.push(object.class);
        }
    }
    let guesses = classifier.classify(&crops);
    let right = guesses.iter().zip(&classes).filter(|(guess, class)| classifier::likeliest(guess) == **class);
    right.count() as f64 / classes.len() as f64
}

#[test]
fn the_embedded_classifier_knows_unseen_objects() {
    assert!(share_named(Classifier::builtin()) > 0.85);
}

#[test]
fn a_few_steps_of_training_beat_none() {
    let [before, after] = [0, 6].map(|steps| Classifier::train(4, steps).unwrap().accuracy);
    assert!(after > before + 0.1, "{before} → {after}");
}

#[test]
#[ignore = "rewrites assets/window-classifier.safetensors"]
fn remake_the_embedded_classifier() {
    let classifier = Classifier::train(900, 700).unwrap();
    assert!(share_named(&classifier) > 0.85 && classifier.accuracy > 0.85, "{}", classifier.accuracy);
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/window-classifier.safetensors"), classifier.to_bytes())
        .unwrap();
}
