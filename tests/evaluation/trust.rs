//! Intervals, comparisons, recommendations and operating points.

use fastrand::Rng;
use lookonce::dataset::{Class, Detection, Object};
use lookonce::detect::pairing::Pairing;
use lookonce::eval::intervals::{Bands, Intervals};
use lookonce::eval::operating::{Aim, OperatingPoints};
use lookonce::eval::{Case, Protocol, Rules, Scoreboard};
use lookonce::report::Settings;
use lookonce::report::comparison::{Comparison, Judgement};
use lookonce::report::sweep::Sweep;
use lookonce::support::Progress;

use super::{guess, label};

type Image = (Vec<Object>, Vec<Detection>);

/// Its objects are all easy or all hard, so that resampling boxes instead of images would be too sure.
fn image(random: &mut Rng, skill: f64) -> Image {
    let (ease, mut image) = (skill * (0.3 + 0.7 * random.f64()), Image::default());
    for place in 0..random.u8(1..5) {
        let (class, x) = (random.usize(..2), 300.0 * f64::from(place));
        image.0.push(label(class, x));
        if random.f64() < ease + 0.2 {
            image.1.push(guess(class, x + 30.0 * random.f64(), 0.3 * ease + 0.7 * random.f64()));
        }
        if random.f64() > ease {
            image.1.push(guess(class, x + 150.0, 0.7 * random.f64()));
        }
    }
    image
}

fn cases<'a>(images: impl IntoIterator<Item = &'a Image>) -> Vec<Case<'a>> {
    images.into_iter().map(|(objects, detections)| Case { objects, detections }).collect()
}

fn board(images: &[Image], protocol: Protocol) -> Scoreboard {
    Scoreboard::of(&cases(images), 2, &protocol.into())
}

fn images(random: &mut Rng, count: usize) -> Vec<Image> {
    (0..count).map(|_| image(random, 0.8)).collect()
}

#[test]
fn intervals_agree_with_scoring_each_resample_afresh() {
    let mut random = Rng::with_seed(5);
    let images = images(&mut random, 30);
    for protocol in [Protocol::Voc, Protocol::Voc07, Protocol::Coco] {
        let resample = |_| {
            let drawn = cases((0..images.len()).map(|_| &images[random.usize(..images.len())]));
            Scoreboard::of(&drawn, 2, &Rules::from(protocol))
        };
        let resamples: Vec<_> = (0..1000).map(resample).collect();
        let intervals = Intervals::of(&board(&images, protocol), &Progress::default()).unwrap();
        for class in [None, Some(0), Some(1)] {
            let mut values: Vec<_> = resamples.iter().filter_map(|board| board.average_precision(class)).collect();
            values.sort_by(f64::total_cmp);
            let ([low, high], expected) = (intervals.get(class).unwrap(), [values[25], values[974]]);
            let error = (low - expected[0]).abs().max((high - expected[1]).abs());
            assert!(error < 0.09 * (high - low), "{protocol:?}, {class:?}: {low} to {high}, not {expected:?}");
        }
    }
}

#[test]
fn intervals_and_bands_cover_the_truth_about_19_times_in_20() {
    const TRIALS: usize = 200;
    let mut random = Rng::with_seed(6);
    let whole = board(&images(&mut random, 40_000), Protocol::Voc);
    let truth = whole.mean_average_precision().unwrap();
    let height = whole.curves()[0].steps().iter().find(|step| step.recall >= 0.55).unwrap().precision;
    let mut covered = [0, 0];
    for _ in 0..TRIALS {
        let board = board(&images(&mut random, 100), Protocol::Voc);
        let interval = Intervals::of(&board, &Progress::default()).unwrap().mean.unwrap();
        let (_, band) = Bands::of(&board).get(Some(0))[55];
        for (covered, ([low, high], truth)) in covered.iter_mut().zip([(interval, truth), (band, height)]) {
            *covered += usize::from(low <= truth && truth <= high);
        }
    }
    println!("covered {covered:?} of {TRIALS}");
    assert!(covered.iter().all(|covered| (180..=198).contains(covered)), "{covered:?} of {TRIALS}");
}

#[test]
fn a_paired_interval_sees_a_small_steady_loss_and_not_a_mere_reshuffle() {
    let mut random = Rng::with_seed(7);
    let (first, settings) = (images(&mut random, 80), Settings::default());
    let mut judge = |change: &mut dyn FnMut(&mut Rng, &mut Vec<Detection>)| {
        let mut second = first.clone();
        for (_, detections) in &mut second {
            change(&mut random, detections);
        }
        let boards = [&first, &second].map(|images| board(images, Protocol::Voc));
        let comparison = Comparison::of([(&boards[0], &settings), (&boards[1], &settings)], 2);
        comparison.resample(&Progress::default()).unwrap()
    };
    let worse = judge(&mut |random, all| all.retain(|found| found.score < 0.6 || random.u8(..8) > 0));
    let [low, high] = Intervals::of(&worse.boards[0], &Progress::default()).unwrap().mean.unwrap();
    assert!(
        (low..high).contains(&worse.boards[1].mean_average_precision().unwrap()),
        "the two intervals would not tell"
    );
    assert_eq!(worse.judge(None).unwrap().1, Judgement::Worse);
    assert!(
        worse.only_found[1].is_empty()
            && worse.only_found[0].len() == worse.totals[0].true_positives - worse.totals[1].true_positives
    );

    let shuffled = judge(&mut |random, all| all.iter_mut().for_each(|found| found.score += 0.05 * random.f64()));
    assert_eq!(shuffled.judge(None).unwrap().1, Judgement::Unclear);
    assert_eq!(judge(&mut |_, _| {}).judge(None), Some(([0.0, 0.0], Judgement::Same)));
}

fn advice(images: &[Image], classes: usize) -> lookonce::report::advice::Advice {
    let classes: Vec<_> = (0..classes).map(|class| Class::named(class.to_string())).collect();
    let pairing = Pairing::by_name(&classes, &classes);
    Sweep::of(&cases(images), &pairing, &Settings::default(), &Progress::default()).unwrap().advice()
}

#[test]
fn a_threshold_is_recommended_for_the_class_that_needs_it() {
    // The first class stands in close pairs. The others are boxed twice over, and need a lower threshold than those do.
    let mut random = Rng::with_seed(8);
    let image = |_| {
        let objects = [(0, 0.0), (0, 25.0), (1, 300.0), (2, 600.0)];
        let found = objects.into_iter().chain([(1, 330.0), (2, 630.0)]).map(|(class, x)| guess(class, x, random.f64()));
        (Vec::from(objects.map(|(class, x)| label(class, x))), found.collect())
    };
    let advice = advice(&Vec::from_iter((0..40).map(image)), 3);
    let nms = advice.nms.unwrap();
    assert_eq!([0, 1, 2].map(|class| nms.threshold(class) > 0.55), [true, false, false], "{nms:?}");
    assert!((advice.gain.unwrap() - 0.5 / 3.0).abs() < 0.02, "{:?}", advice.gain);
}

#[test]
fn thresholds_that_fit_only_noise_are_not_recommended() {
    // A second box is a true neighbour as often as it is worth the risk, so each rare class has a best of its own.
    let mut recommended = 0;
    for seed in 0..10 {
        let mut random = Rng::with_seed(seed);
        let mut image = |_| {
            let (class, apart, score) = (random.usize(..20), 5.0 + 60.0 * random.f64(), random.f64());
            let neighbour = (apart > 38.0).then(|| label(class, apart));
            let found = vec![guess(class, 0.0, score), guess(class, apart, score * random.f64())];
            ([label(class, 0.0)].into_iter().chain(neighbour.filter(|_| random.u8(..10) == 0)).collect(), found)
        };
        recommended += advice(&Vec::from_iter((0..60).map(&mut image)), 20).nms.map_or(0, |nms| nms.class_iou.len());
    }
    assert_eq!(recommended, 0);
}

#[test]
fn an_operating_point_meets_its_aim_and_no_other_confidence_does_better() {
    let images = images(&mut Rng::with_seed(9), 200);
    let board = board(&images, Protocol::Voc);
    for aim in [Aim::Precision(0.9), Aim::Recall(0.5)] {
        let points = OperatingPoints::of(&board, 2, &board.tie_order(), aim);
        for class in [None, Some(0), Some(1)] {
            let (point, classes) = (points.get(class).unwrap(), class.map_or(0..2, |class| class..class + 1));
            assert_eq!(board.counts(classes.clone(), point.confidence), point.counts);
            let all =
                images.iter().flat_map(|(_, found)| found).map(|found| board.counts(classes.clone(), found.score));
            let best = match aim {
                Aim::Precision(least) => all
                    .filter(|at| at.precision() >= Some(least))
                    .min_by_key(|at| (at.false_negatives, at.false_positives)),
                Aim::Recall(least) => all.filter(|at| at.recall() >= Some(least)).min_by_key(|at| at.detections()),
            };
            assert_eq!(Some(point.counts), best);
            assert!((point.held_out.unwrap() - aim.value()).abs() < 0.05);
        }
    }
    assert_eq!(OperatingPoints::of(&board, 2, &board.tie_order(), Aim::Recall(1.0)).all, None);
}
