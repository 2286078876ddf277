use lookonce::dataset::{Detection, Flags, Object};
use lookonce::eval::coco::Summary;
use lookonce::eval::errors::ErrorBreakdown;
use lookonce::eval::{Case, Counts, Protocol, Rules, Scoreboard, Slice};
use lookonce::geometry::Rect;
use lookonce::report::Settings;
use lookonce::report::slices::Slices;
use lookonce::support::Progress;

use super::{guess, label};

fn within(slice: &str, protocol: Protocol) -> Rules {
    Rules { slice: Some(slice.parse().unwrap()), ..protocol.into() }
}

#[test]
fn the_headline_and_the_sizes_are_those_of_the_coco_summary() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut any = || {
        let [x, y, width, height] = [0..4, 0..4, 1..8, 1..8].map(|range| 16.0 * f64::from(random.u8(range)));
        Detection {
            class: random.usize(..2),
            score: f64::from(random.u8(1..20)) / 20.0,
            rect: Rect::from_xywh(x, y, width, height),
            ..Detection::default()
        }
    };
    let object = |like: Detection| Object {
        flags: Flags { crowd: like.score < 0.15, difficult: like.score > 0.9, ..Flags::default() },
        ..Object::boxed(like.class, like.rect)
    };
    let images: Vec<(Vec<_>, Vec<_>)> =
        (0..60).map(|_| ((0..8).map(|_| object(any())).collect(), (0..40).map(|_| any()).collect())).collect();
    let cases: Vec<_> = images.iter().map(|(objects, detections)| Case { objects, detections }).collect();
    let rules = Rules { cap: Some(15), ..Protocol::Coco.into() };
    for (name, expected) in
        Summary::of(&cases, 2, &rules).figures.iter().filter(|(name, _)| name == "AP" || name.starts_with("AP_"))
    {
        let rules = Rules { slice: Summary::slice_of(name), ..rules.clone() };
        for ap in [
            Scoreboard::of(&cases, 2, &rules).mean_average_precision(),
            Summary::of(&cases, 2, &rules).average_precision(),
        ] {
            assert!((ap.unwrap() - expected.unwrap()).abs() < 1e-12, "{name}: {ap:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_detection_is_as_crowded_as_the_label_that_it_is_on() {
    let objects = [label(0, 0.0), label(0, 40.0), label(0, 500.0)];
    let detections = [guess(0, 0.0, 0.9), guess(0, -60.0, 0.8), guess(0, 500.0, 0.7), guess(0, 900.0, 0.6)];
    let cases = [Case { objects: &objects, detections: &detections }];
    let counts = |slice| Scoreboard::of(&cases, 1, &within(slice, Protocol::Voc)).counts([0], 0.0);
    assert_eq!(counts("crowded"), Counts { true_positives: 1, false_positives: 1, false_negatives: 1 });
    assert_eq!(counts("lone"), Counts { true_positives: 1, false_positives: 1, false_negatives: 0 });
    let errors = |slice| ErrorBreakdown::of(&cases, 1, &within(slice, Protocol::Voc)).counts;
    assert_eq!([errors("crowded"), errors("lone")], [[0, 1, 0, 0, 0, 1], [0, 0, 0, 0, 1, 0]]);

    let rows = Slices::of(&cases, 1, &Settings::default(), false, &Progress::default()).unwrap().rows(0..1);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.slice.to_string())), ["crowded", "large", "squarish", "lone"]);
}

#[test]
fn a_slice_parses_from_what_it_prints_and_says_what_is_wrong_with_anything_else() {
    for text in ["small", "size=10..40.5", "crowding=0.5..1"] {
        assert_eq!(text.parse::<Slice>().unwrap().to_string(), text);
    }
    assert_eq!("size=96..".parse::<Slice>(), "large".parse());
    for text in ["", "tiny", "size=9..1", "size=-1..2", "size=nan..", "shape=1..inf", "weight=1..2", "size=3"] {
        assert!(text.parse::<Slice>().unwrap_err().contains("size=10..40"), "{text}");
    }
}
