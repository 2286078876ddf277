use lookonce::dataset::{Class, Detection};
use lookonce::detect::nms::{self, Method, NmsSettings, Rival, Status};
use lookonce::detect::pairing::Pairing;
use lookonce::report::Settings;

use super::{crowd_of_guesses, guess};

fn with_method(method: Method) -> NmsSettings {
    NmsSettings { method, ..NmsSettings::default() }
}

#[test]
fn a_suppressed_box_names_its_suppressor_and_cannot_suppress_another() {
    let outcome =
        nms::suppress(&[guess(0, 50.0, 0.7), guess(0, 25.0, 0.8), guess(0, 0.0, 0.9)], &NmsSettings::default());
    assert_eq!(outcome.kept, [2, 0]);
    assert_eq!(outcome.fates[1].status, Status::Suppressed);
    assert_eq!(outcome.fates[1].rival, Some(Rival { candidate: 2, overlap: 0.6 }));
}

#[test]
fn an_overlap_equal_to_the_threshold_survives() {
    let settings = NmsSettings { iou: 0.6, ..NmsSettings::default() };
    assert_eq!(nms::survivors(&[guess(0, 0.0, 0.9), guess(0, 25.0, 0.8)], &settings).len(), 2);
}

#[test]
fn classes_compete_only_when_agnostic_or_merged() {
    let candidates = [guess(0, 0.0, 0.9), guess(1, 0.0, 0.8)];
    assert_eq!(nms::suppress(&candidates, &NmsSettings::default()).kept, [0, 1]);
    assert_eq!(nms::suppress(&candidates, &NmsSettings { agnostic: true, ..NmsSettings::default() }).kept, [0]);
    let classes = [Class::named("car"), Class::named("bus")];
    let merged = Pairing::with_map(&classes, &classes, &[("bus".to_owned(), Some("car".to_owned()))].into());
    assert_eq!(Settings::default().survivors(&candidates, &merged).0, [0]);
}

#[test]
fn a_class_can_have_its_own_threshold() {
    let candidates = [guess(0, 0.0, 0.9), guess(0, 25.0, 0.8), guess(1, 0.0, 0.7), guess(1, 25.0, 0.6)];
    let settings = NmsSettings { class_iou: [(1, 0.7)].into(), ..NmsSettings::default() };
    assert_eq!(nms::suppress(&candidates, &settings).kept, [0, 2, 3]);
}

#[test]
fn the_limit_is_a_fate_of_its_own_and_spares_finished_predictions() {
    let candidates = [guess(0, 0.0, 0.9), guess(0, 500.0, 0.8), guess(0, 5.0, 0.7)];
    let settings = NmsSettings { max_detections: 1, ..NmsSettings::default() };
    let statuses: Vec<_> = nms::suppress(&candidates, &settings).fates.iter().map(|fate| fate.status).collect();
    assert_eq!(statuses, [Status::Kept, Status::OverLimit, Status::Suppressed]);
    assert_eq!(nms::survivors(&candidates, &NmsSettings { method: Method::Off, ..settings }).len(), 3);
}

#[test]
fn diou_spares_a_neighbour_whose_centre_lies_apart() {
    let candidates = [guess(0, 0.0, 0.9), guess(0, 33.0, 0.8)];
    assert_eq!(nms::survivors(&candidates, &with_method(Method::Greedy)).len(), 1);
    assert_eq!(nms::survivors(&candidates, &with_method(Method::Diou)).len(), 2);
}

/// The loop as the papers give it.
fn textbook(candidates: &[Detection], settings: &NmsSettings) -> Vec<Detection> {
    let (mut remaining, mut kept) = (candidates.to_vec(), Vec::new());
    while let Some(best) = (0..remaining.len()).min_by(|a, b| remaining[*b].score.total_cmp(&remaining[*a].score)) {
        let winner = remaining.remove(best);
        for other in remaining.iter_mut().filter(|other| settings.agnostic || other.class == winner.class) {
            let overlap = settings.method.overlap(&winner, other);
            other.score *= match settings.method {
                Method::SoftGaussian => (-overlap * overlap / settings.sigma).exp(),
                Method::SoftLinear if overlap > settings.iou => 1.0 - overlap,
                Method::Greedy | Method::Diou if overlap > settings.iou => 0.0,
                _ => 1.0,
            };
        }
        remaining.retain(|other| other.score > NmsSettings::SOFT_FLOOR);
        kept.push(winner);
    }
    kept
}

#[test]
fn every_method_agrees_with_the_textbook_loop() {
    let mut random = fastrand::Rng::with_seed(1);
    for method in Method::ALL.into_iter().filter(|method| *method != Method::Probiou).cycle().take(200) {
        let settings = NmsSettings { iou: random.f64(), agnostic: random.bool(), ..with_method(method) };
        let candidates = crowd_of_guesses(&mut random, 60);
        assert_eq!(nms::survivors(&candidates, &settings), textbook(&candidates, &settings), "{settings:?}");
    }
}
