use lookonce::dataset::{Detection, Flags, Landmark, Object};
use lookonce::eval::coco::Summary;
use lookonce::eval::errors::{ErrorBreakdown, ErrorKind};
use lookonce::eval::suspects::{self, Doubt};
use lookonce::eval::{Case, ConfusionMatrix, Counts, ImageScore, Presence, Protocol, Rules, Scoreboard, Verdict};
use lookonce::geometry::{Point, Rect};

use super::{crowd_of_guesses, guess, label};

fn board(objects: &[Object], detections: &[Detection], protocol: Protocol) -> Scoreboard {
    Scoreboard::of(&[Case { objects, detections }], 3, &protocol.into())
}

fn verdicts(objects: &[Object], detections: &[Detection], protocol: Protocol) -> Vec<Verdict> {
    ImageScore::new(Case { objects, detections }, &protocol.into()).detections.iter().map(|d| d.verdict).collect()
}

#[track_caller]
fn assert_close(actual: Option<f64>, expected: f64) {
    assert!(actual.is_some_and(|actual| (actual - expected).abs() < 1e-12), "{actual:?} is not {expected}");
}

#[test]
fn each_protocol_measures_the_same_envelope_its_own_way() {
    let objects = [label(0, 0.0), label(0, 200.0), label(0, 400.0), label(0, 600.0)];
    let detections = [guess(0, 0.0, 0.9), guess(0, 900.0, 0.8), guess(0, 200.0, 0.7), guess(0, 400.0, 1e-7)];
    let ap = |protocol| board(&objects, &detections, protocol).mean_average_precision();
    assert_close(ap(Protocol::Voc), (1.0 + 0.75 + 0.75) / 4.0);
    assert_close(ap(Protocol::Voc07), (3.0 + 5.0 * 0.75) / 11.0);
    assert_close(ap(Protocol::Coco), (26.0 + 50.0 * 0.75) / 101.0);

    let scores = board(&objects, &detections, Protocol::Voc);
    let curve = &scores.curves()[0];
    assert_eq!(
        curve.steps().iter().map(|step| (step.recall, step.precision)).collect::<Vec<_>>(),
        [(0.25, 1.0), (0.75, 0.75)]
    );
    assert_eq!(curve.counts(0.7), Counts { true_positives: 2, false_positives: 1, false_negatives: 2 });
}

#[test]
fn a_class_without_labels_has_no_ap_and_one_without_detections_has_zero() {
    let scores = board(&[label(0, 0.0), label(1, 200.0)], &[guess(0, 0.0, 0.9), guess(2, 0.0, 0.9)], Protocol::Voc);
    assert_eq!(scores.curves().iter().map(|c| c.average_precision()).collect::<Vec<_>>(), [Some(1.0), Some(0.0), None]);
    assert_eq!(scores.mean_average_precision(), Some(0.5));
}

#[test]
fn voc_gives_no_second_choice_and_coco_does() {
    let (objects, detections) = ([label(0, 0.0), label(0, 20.0)], [guess(0, 0.0, 0.9), guess(0, 5.0, 0.8)]);
    assert_eq!(verdicts(&objects, &detections, Protocol::Voc), [Verdict::Found(0), Verdict::Duplicate(0)]);
    assert_eq!(verdicts(&objects, &detections, Protocol::Coco), [Verdict::Found(0), Verdict::Found(1)]);
}

#[test]
fn only_voc_counts_whole_pixels() {
    let objects = [Object::boxed(0, Rect::new(0.0, 0.0, 3.0, 3.0))];
    let detections = [Detection { score: 1.0, rect: Rect::new(0.0, 0.0, 1.0, 3.0), ..Detection::default() }];
    assert_eq!(verdicts(&objects, &detections, Protocol::Voc), [Verdict::Found(0)]);
    assert_eq!(verdicts(&objects, &detections, Protocol::Coco), [Verdict::Wrong]);
}

#[test]
fn crowds_and_difficult_objects_count_neither_way() {
    let crowd = Object {
        flags: Flags { crowd: true, ..Flags::default() },
        ..Object::boxed(0, Rect::new(200.0, 0.0, 900.0, 100.0))
    };
    let difficult = Object { flags: Flags { difficult: true, ..Flags::default() }, ..label(0, 1000.0) };
    let detections = [guess(0, 300.0, 0.9), guess(0, 500.0, 0.9), guess(0, 1000.0, 0.9), guess(0, 0.0, 0.5)];
    for protocol in [Protocol::Voc, Protocol::Coco] {
        let scores = board(&[label(0, 0.0), crowd.clone(), difficult.clone()], &detections, protocol);
        assert_eq!(scores.mean_average_precision(), Some(1.0));
        assert_eq!(ConfusionMatrix::new(&scores, 0.25).rows().flatten().sum::<u32>(), 1);
    }
}

#[test]
fn the_coco_cap_is_reported_and_can_be_raised() {
    let objects: Vec<_> = (0..200).map(|i| label(0, f64::from(i) * 200.0)).collect();
    let detections: Vec<_> = (0..200).map(|i| guess(0, f64::from(i) * 200.0, 0.9)).collect();
    let summary = |cap| {
        Summary::of(&[Case { objects: &objects, detections: &detections }], 1, &Rules { cap, ..Protocol::Coco.into() })
    };
    assert_close(summary(None).average_precision(), 51.0 / 101.0);
    assert_eq!(summary(None).over_cap, 100);
    assert_eq!(summary(Some(300)).average_precision(), Some(1.0));
}

#[test]
fn a_box_of_exactly_32_pixels_is_small_and_medium_wherever_it_lies() {
    let objects = [Object::boxed(0, Rect::from_xywh(100.3, 7.7, 32.0, 32.0))];
    let summary = Summary::of(&[Case { objects: &objects, detections: &[] }], 1, &Protocol::Coco.into());
    assert_eq!(summary.figures[3..6].iter().map(|figure| figure.1).collect::<Vec<_>>(), [Some(0.0), Some(0.0), None]);
}

#[test]
fn keypoints_are_scored_by_their_distance_and_not_by_the_box() {
    let points = |shift: f64| {
        vec![Landmark::visible(Point::new(10.0 + shift, 10.0)), Landmark::visible(Point::new(50.0 + shift, 50.0))]
    };
    let objects = [Object { landmarks: points(0.0), ..label(0, 0.0) }];
    let rules = Rules { sigmas: vec![0.05], ..Protocol::CocoKeypoints.into() };
    let detection = Detection { landmarks: Some(points(10.0).into()), ..guess(0, 700.0, 0.9) };
    assert_close(Some(rules.overlap(&objects[0], &detection)), (-0.5_f64).exp());
    assert_close(
        Summary::of(&[Case { objects: &objects, detections: &[detection] }], 1, &rules).average_precision(),
        0.3,
    );
}

#[test]
fn matrix_rows_are_labels_and_same_class_pairs_come_first() {
    let objects = [label(0, 0.0), label(0, 200.0), label(0, 400.0)];
    let detections = [guess(1, 0.0, 0.9), guess(1, 400.0, 0.9), guess(0, 420.0, 0.3), guess(0, 200.0, 0.2)];
    let matrix = ConfusionMatrix::new(&board(&objects, &detections, Protocol::Voc), 0.25);
    assert_eq!(matrix.rows().collect::<Vec<_>>(), [[1, 1, 0, 1], [0; 4], [0; 4], [0, 1, 0, 0]]);
}

#[test]
fn confusions_rank_by_their_count_and_then_by_their_surest_detection() {
    let objects = [label(0, 0.0), label(1, 200.0), label(2, 400.0), label(2, 600.0), label(0, 800.0)];
    let detections =
        [guess(1, 0.0, 0.5), guess(0, 200.0, 0.9), guess(0, 400.0, 0.3), guess(0, 600.0, 0.4), guess(0, 800.0, 0.9)];
    let matrix = ConfusionMatrix::new(&board(&objects, &detections, Protocol::Voc), 0.25);
    let ranked: Vec<_> = matrix.confusions().iter().map(|c| (c.labelled, c.predicted, c.count, c.top_score)).collect();
    assert_eq!(ranked, [(2, 0, 2, 0.4), (1, 0, 1, 0.9), (0, 1, 1, 0.5)]);
}

#[test]
fn presence_has_true_negatives() {
    let (logo, hit, weak) =
        ([label(0, 0.0), label(0, 200.0)], [guess(0, 700.0, 0.9), guess(0, 0.0, 0.8)], [guess(0, 0.0, 0.1)]);
    let case = |objects, detections| Case { objects, detections };
    let cases = [case(&logo, &hit), case(&logo, &weak), case(&[], &hit), case(&[], &weak), case(&[], &[])];
    let presence = Presence::of_classes(&Scoreboard::of(&cases, 1, &Rules::default()), 0.25);
    assert_eq!(serde_json::json!(presence), serde_json::json!([{ "tp": 1, "fp": 1, "fn": 1, "tn": 2 }]));
}

#[test]
fn updating_images_in_any_order_equals_scoring_afresh() {
    let mut random = fastrand::Rng::with_seed(2);
    let rules = Rules::default();
    let mut images = vec![(Vec::new(), Vec::new()); 8];
    let mut live = Scoreboard::empty(&Vec::from_iter(0..images.len()), 3, &rules);
    for _ in 0..100 {
        let image = random.usize(..images.len());
        images[image].0 = crowd_of_guesses(&mut random, 4).iter().map(|d| Object::boxed(d.class, d.rect)).collect();
        if random.bool() {
            images[image].1 = crowd_of_guesses(&mut random, 12);
        }
        let cases: Vec<_> = images.iter().map(|(objects, detections)| Case { objects, detections }).collect();
        live.update(vec![(image, Some(ImageScore::new(cases[image], &rules)))]);
        let fresh = Scoreboard::of(&cases, 3, &rules);
        assert!(
            live.curves().iter().zip(fresh.curves()).all(|(a, b)| a.ranked() == b.ranked() && a.labels() == b.labels())
        );
        assert_eq!(live.mean_average_precision(), fresh.mean_average_precision());
    }
}

#[test]
fn each_kind_of_error_is_told_apart_and_costed() {
    let objects = [label(0, 0.0), label(0, 200.0), label(1, 400.0), label(0, 600.0)];
    let detections = [
        guess(0, 2000.0, 0.95),
        guess(0, 0.0, 0.9),
        guess(0, 5.0, 0.8),
        guess(0, 250.0, 0.7),
        guess(0, 400.0, 0.6),
        guess(1, 50.0, 0.5),
    ];
    let errors = ErrorBreakdown::of(&[Case { objects: &objects, detections: &detections }], 2, &Rules::default());
    use ErrorKind::*;
    assert_eq!(
        errors.mistakes.iter().map(|m| m.kind).collect::<Vec<_>>(),
        [Background, Duplicate, Location, Class, Both, Missed]
    );
    assert_close(Some(errors.costs[Class as usize]), 0.5);
    assert_close(Some(errors.costs[Background as usize]), 34.0 / 101.0 / 4.0);
    assert_eq!(errors.costs[Duplicate as usize], 0.0);
}

#[test]
fn confident_disagreements_head_the_queue_of_suspects() {
    let objects = [label(0, 0.0), label(1, 200.0), label(0, 400.0)];
    let detections =
        [guess(0, 0.0, 0.9), guess(1, 0.0, 0.5), guess(0, 200.0, 0.8), guess(0, 450.0, 0.6), guess(0, 900.0, 0.95)];
    let cases = [Case { objects: &objects, detections: &detections }];
    let queue = suspects::rank(&cases, &Scoreboard::of(&cases, 2, &Rules::default()), 2);
    let doubts: Vec<_> = queue.iter().map(|suspect| (suspect.doubt, suspect.label)).collect();
    assert_eq!(doubts, [(Doubt::Unlabelled, None), (Doubt::WrongClass, Some(1)), (Doubt::LooseBox, Some(2))]);
}
