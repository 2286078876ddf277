use lookonce::dataset::{Class, Detection, Flags, Object};
use lookonce::detect::nms::{Method, NmsSettings, Rival};
use lookonce::detect::pairing::Pairing;
use lookonce::eval::{Case, Protocol, Rules, Scoreboard};
use lookonce::report::Settings;
use lookonce::report::diagnosis::{Diagnosis, Trace, recovering_tolerance};
use lookonce::report::nms_audit::NmsAudit;
use lookonce::report::sweep::{self, BestAp, Sweep};
use lookonce::support::Progress;

use super::{crowd_of_guesses, guess, label};

fn pairing() -> Pairing {
    let classes = [Class::named("cat"), Class::named("dog")];
    Pairing::by_name(&classes, &classes)
}

fn diagnose(objects: &[Object], detections: &[Detection], settings: &Settings) -> Diagnosis {
    *Trace::new(Case { objects, detections }, &pairing(), settings).diagnoses.last().unwrap()
}

/// Two cats whose boxes have an IoU of 0.6.
fn neighbours() -> ([Object; 2], [Detection; 2]) {
    ([label(0, 0.0), label(0, 25.0)], [guess(0, 0.0, 0.9), guess(0, 25.0, 0.8)])
}

#[test]
fn every_way_of_missing_a_label_is_told_apart() {
    let reason = |detections: &[Detection]| diagnose(&[label(0, 0.0)], detections, &Settings::default()).name();
    assert_eq!(reason(&[guess(0, 0.0, 0.9)]), "Found");
    assert_eq!(reason(&[guess(0, 500.0, 0.9), guess(1, 0.0, 0.1)]), "No candidate");
    assert_eq!(reason(&[guess(0, 0.0, 0.1)]), "Score too low");
    assert_eq!(reason(&[guess(1, 0.0, 0.9), guess(0, 0.0, 0.1)]), "Wrong class");
    assert_eq!(reason(&[guess(0, 60.0, 0.9)]), "Poor overlap");
    assert_eq!(reason(&[guess(0, 40.0, 0.9), guess(0, 15.0, 0.8)]), "Worse box won");

    let mut settings = Settings::default();
    assert_eq!(diagnose(&neighbours().0, &neighbours().1, &settings).name(), "Suppressed");
    settings.nms.agnostic = true;
    assert_eq!(diagnose(&[label(0, 0.0)], &[guess(1, 0.0, 0.9), guess(0, 5.0, 0.8)], &settings).name(), "Wrong class");
    assert_eq!(diagnose(&neighbours().0, &[guess(0, 5.0, 0.9)], &settings).name(), "Box taken");
    settings.nms.max_detections = 1;
    assert_eq!(
        diagnose(&[label(0, 0.0)], &[guess(0, 500.0, 0.9), guess(0, 0.0, 0.8)], &settings).name(),
        "Over the limit"
    );
}

#[test]
fn a_suppressed_label_names_the_suppressor_and_the_threshold_that_brings_it_back() {
    let ((objects, detections), settings) = (neighbours(), Settings::default());
    let Diagnosis::Suppressed(attempt, rival) = diagnose(&objects, &detections, &settings) else { panic!() };
    assert_eq!((attempt.candidate, rival), (1, Rival { candidate: 0, overlap: 0.6 }));
    assert_eq!(
        recovering_tolerance(Case { objects: &objects, detections: &detections }, 1, &pairing(), &settings),
        Some(0.6)
    );
}

#[test]
fn the_recovering_threshold_allows_for_a_box_that_it_frees() {
    // From 0.6 the last box is free of the first, but from 0.54 so is the second, which overlaps it by 0.905.
    let detections = [guess(0, 0.0, 0.9), guess(0, 30.0, 0.85), guess(0, 25.0, 0.8)];
    let objects = [label(0, 0.0), label(0, 32.0), label(0, 24.0)];
    let raw = Case { objects: &objects, detections: &detections };
    assert_eq!(recovering_tolerance(raw, 2, &pairing(), &Settings::default()), Some(0.91));
}

#[test]
fn soft_nms_that_lowers_a_score_under_the_confidence_counts_as_suppression() {
    let ((objects, detections), mut settings) = (neighbours(), Settings { confidence: 0.5, ..Settings::default() });
    settings.nms.method = Method::SoftLinear;
    assert_eq!(diagnose(&objects, &detections, &settings).name(), "Suppressed");
    settings.confidence = 0.3;
    assert_eq!(diagnose(&objects, &detections, &settings).name(), "Found");
}

#[test]
fn the_audit_lists_lost_objects_and_duplicates() {
    let (objects, detections) = neighbours();
    let twice = [guess(0, 900.0, 0.01), guess(0, -20.0, 0.9), guess(0, 20.0, 0.8)];
    let raw =
        [Case { objects: &objects, detections: &detections }, Case { objects: &objects[..1], detections: &twice }];
    let audit = NmsAudit::of(&raw, &pairing(), &Settings::default());
    assert_eq!(audit.lost.iter().map(|lost| (lost.case, lost.label, lost.candidate)).collect::<Vec<_>>(), [(0, 1, 1)]);
    assert_eq!(
        audit.duplicates.iter().map(|twin| (twin.case, twin.label, twin.candidate)).collect::<Vec<_>>(),
        [(1, 0, 2)]
    );
}

#[test]
fn the_sweep_finds_each_class_its_own_best_threshold() {
    let objects = [label(0, 0.0), label(0, 25.0), label(1, 0.0), label(1, 500.0)];
    let detections =
        [guess(0, 0.0, 0.9), guess(0, 25.0, 0.8), guess(1, 0.0, 0.9), guess(1, 50.0, 0.8), guess(1, 500.0, 0.7)];
    let raw = [Case { objects: &objects, detections: &detections }];
    let sweep = Sweep::of(&raw, &pairing(), &Settings::default(), &Progress::default()).unwrap();
    assert_eq!(sweep.best_ap(Some(0)), Some(BestAp { nms: 0.6, ap: 1.0 }));
    assert_eq!(sweep.best_ap(Some(1)), Some(BestAp { nms: 0.3, ap: 1.0 }));
    let best = sweep.best_f1(None).unwrap();
    assert_eq!((best.nms, best.confidence, best.f1), (0.6, 0.7, 8.0 / 9.0));
}

#[test]
fn the_sweep_equals_scoring_afresh_at_every_threshold() {
    let mut random = fastrand::Rng::with_seed(3);
    // The model's third class has no partner, but takes up room and, if NMS is agnostic, suppresses.
    let classes = ["cat", "dog", "fox"].map(Class::named);
    let pairing = Pairing::by_name(&classes, &classes[..2]);
    for method in Method::ALL.into_iter().cycle().take(60) {
        let max_detections = [0, 5, 20, 300, 300][random.usize(..5)];
        let class_iou = random.bool().then_some((1, 0.33)).into_iter().collect();
        let nms = NmsSettings { method, agnostic: random.bool(), max_detections, class_iou, ..NmsSettings::default() };
        let rules = Rules { cap: random.bool().then_some(4), ..Protocol::ALL[random.usize(..3)].into() };
        let mut image = |_| {
            let object = |guess: &Detection| {
                let flags = Flags { crowd: guess.score < 0.1, difficult: guess.score > 0.9, ..Flags::default() };
                Object { flags, ..Object::boxed(guess.class % 2, guess.rect) }
            };
            (crowd_of_guesses(&mut random, 8).iter().map(object).collect::<Vec<_>>(), crowd_of_guesses(&mut random, 40))
        };
        let images: Vec<_> = (0..4).map(&mut image).collect();
        let raw: Vec<_> = images.iter().map(|(objects, detections)| Case { objects, detections }).collect();
        let rules = Rules { slice: ["touching", ""][random.usize(..2)].parse().ok(), ..rules };
        let class_confidence = random.bool().then_some((0, 0.42)).into_iter().collect();
        let settings = Settings { nms, rules, class_confidence, ..Settings::default() };
        let sweep = Sweep::of(&raw, &pairing, &settings, &Progress::default()).unwrap();

        for (step, class) in (0..sweep::STEPS).flat_map(|step| [None, Some(0), Some(1)].map(|class| (step, class))) {
            // Together the classes keep their own thresholds, and alone each is tried without.
            let mut trial = settings.clone();
            trial.nms = trial.nms.with_general_tolerance(sweep::threshold(step));
            if class.is_some() {
                (trial.nms.class_iou, trial.class_confidence) = Default::default();
            }
            let kept: Vec<_> = raw.iter().map(|case| trial.survivors(case.detections, &pairing).1).collect();
            let cases: Vec<_> = raw.iter().zip(&kept).map(|(raw, detections)| Case { detections, ..*raw }).collect();
            let board = Scoreboard::of(&cases, 3, &trial.rules);
            let [swept, afresh] = [sweep.average_precision(class, step), board.average_precision(class)];
            assert!((swept.unwrap_or(-1.0) - afresh.unwrap_or(-1.0)).abs() < 1e-12, "{swept:?}, {afresh:?}: {trial:?}");
            for confidence in 0..sweep::STEPS {
                trial.confidence = sweep::threshold(confidence);
                let f1 = board.counts(class.map_or(0..2, |class| class..class + 1), &trial).f1();
                assert_eq!(sweep.f1(class, step, confidence), f1, "{trial:?}");
            }
        }
    }
}
