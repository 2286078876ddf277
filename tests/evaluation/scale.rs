//! The shortcuts for crowded images, many classes and sliders give what the plain way does.

use std::fs;

use lookonce::dataset::{Class, DetectedShape, Detection, Geometry, Object, Shape};
use lookonce::detect::nms::{self, Method, NmsSettings};
use lookonce::detect::pairing::Pairing;
use lookonce::eval::{Case, ConfusionMatrix, ImageScore, Protocol, Rules, Scoreboard};
use lookonce::formats::{self, OpenOptions};
use lookonce::geometry::{PixelSize, Rect};
use lookonce::report::Settings;
use lookonce::report::sweep::{self, Sweep};
use lookonce::support::Progress;
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::background::{load_predictions, settle};
use super::command_line::lookonce;
use super::crowd_of_guesses;
use super::street::write_street;

#[test]
fn one_crowded_image_scores_as_its_separate_parts_do() {
    let mut random = fastrand::Rng::with_seed(12);
    let mut crowd = |part: u32, count| {
        let moved = |own: Detection| Detection {
            rect: own.rect.translated(0.0, 200.0 * f64::from(part)),
            class: own.class % 2,
            ..own
        };
        Vec::from_iter(crowd_of_guesses(&mut random, count).into_iter().map(moved))
    };
    let boxed = |own: Detection| Object::boxed(own.class, own.rect);
    let parts: Vec<(Vec<_>, _)> =
        (0..200).map(|part| (crowd(part, 5).into_iter().map(boxed).collect(), crowd(part, 16))).collect();
    let objects: Vec<_> = parts.iter().flat_map(|(objects, _)| objects).cloned().collect();
    let detections: Vec<_> = parts.iter().flat_map(|(_, detections)| detections).cloned().collect();
    let cases: Vec<_> = parts.iter().map(|(objects, detections)| Case { objects, detections }).collect();
    for protocol in [Protocol::Voc, Protocol::Coco, Protocol::Obb] {
        let rules = Rules { cap: Some(usize::MAX), slice: "crowding=0.2..".parse().ok(), ..protocol.into() };
        let [whole, apart] = [&[Case { objects: &objects, detections: &detections }], &cases[..]]
            .map(|cases| Scoreboard::of(cases, 2, &rules));
        assert_eq!(whole.mean_average_precision(), apart.mean_average_precision());
        assert_eq!(ConfusionMatrix::new(&whole, 0.3), ConfusionMatrix::new(&apart, 0.3));
    }
    for method in [Method::Greedy, Method::SoftLinear] {
        let settings = NmsSettings { method, max_detections: usize::MAX, ..NmsSettings::default() };
        let scores = |candidates: &[Detection]| {
            Vec::from_iter(nms::suppress(candidates, &settings).fates.iter().map(|fate| (fate.status, fate.score)))
        };
        assert!(nms::survivors(&detections, &settings).len() > 1200);
        assert_eq!(scores(&detections), Vec::from_iter(parts.iter().flat_map(|(_, own)| scores(own))));
    }
    let classes = ["cat", "dog"].map(Class::named);
    let nms = NmsSettings { method: Method::SoftLinear, max_detections: usize::MAX, ..NmsSettings::default() };
    let (pairing, settings) = (Pairing::by_name(&classes, &classes), Settings { nms, ..Settings::default() });
    let [whole, apart] = [&[Case { objects: &objects, detections: &detections }], &cases[..]].map(|cases| {
        let sweep = Sweep::of(cases, &pairing, &settings, &Progress::default()).unwrap();
        Vec::from_iter((0..sweep::STEPS).map(|step| sweep.average_precision(None, step).unwrap()))
    });
    assert_eq!(whole, apart);
}

#[test]
fn masks_in_a_crowd_match_wherever_their_boxes_are() {
    let square = |at: u32| {
        Geometry::of_polygons([Rect::from_xywh(f64::from(20 * at), 0.0, 9.0, 9.0).turned_corners(0.0).into()])
    };
    let elsewhere = |y: f64| Rect::from_xywh(0.0, y, 9.0, 9.0);
    let label = |at| Object { shape: Shape::new(square(at)), ..Object::boxed(0, elsewhere(100.0)) };
    let detection = |at| {
        let shape = Some(DetectedShape::new(square(at), PixelSize::new(4000, 300), true));
        Detection { score: 0.9, rect: elsewhere(200.0), shape, ..Detection::default() }
    };
    let (objects, detections) = (Vec::from_iter((0..200).map(label)), Vec::from_iter((0..200).map(detection)));
    let rules = Rules { cap: Some(200), ..Protocol::CocoMasks.into() };
    let board = Scoreboard::of(&[Case { objects: &objects, detections: &detections }], 1, &rules);
    assert_eq!(board.mean_average_precision(), Some(1.0));
}

#[test]
fn scores_that_follow_the_sliders_equal_scoring_afresh() {
    let (folder, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(13));
    let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.path().join(".cache"));
    workspace.set_dataset(
        formats::open(&write_street(folder.path()), &OpenOptions::default(), &Progress::default()).unwrap().dataset,
    );
    load_predictions(&mut workspace, folder.path().join("first.json"));
    settle(&mut workspace);
    for turn in 0..150 {
        let mut settings = workspace.analysis().settings.clone();
        // What is prepared holds until one of these changes.
        if turn % 5 == 0 {
            (settings.nms.method, settings.nms.agnostic) = (random.choice(Method::ALL).unwrap(), random.bool());
            settings.rules.protocol = random.choice(Protocol::ALL).unwrap();
        }
        let [general, own] = [(); 2].map(|()| f64::from(random.u8(..=100)) / 100.0);
        (settings.nms.iou, settings.nms.max_detections) = (general, [3, 300][random.usize(..2)]);
        settings.nms.class_iou = random.bool().then_some((1, own)).into_iter().collect();
        (settings.rules.iou, settings.rules.cap) =
            ([0.5, 0.5, 0.1, 0.3, 0.8][random.usize(..5)], random.bool().then_some(2));
        settings.rules.slice = ["medium", "touching", "", ""][random.usize(..4)].parse().ok();
        workspace.execute(WorkspaceCommand::SetThresholds("Try", settings.clone()));
        let results = settle(&mut workspace).unwrap();
        for (raw, image) in results.raw_cases().into_iter().zip(&results.images) {
            let (_, detections) = settings.survivors(raw.detections, &results.pairing);
            let afresh = ImageScore::new(Case { detections: &detections, ..raw }, &settings.rules);
            assert_eq!(results.board.image(*image), Some(&afresh), "{settings:?}");
        }
    }
}

#[test]
fn a_matrix_of_many_classes_is_given_by_its_cells() {
    let folder = tempdir().unwrap();
    let at = |class: u32| [20 * class, 0, 10, 10];
    let labels = (1..=600).map(|id| json!({ "id": id, "image_id": 1, "category_id": id, "bbox": at(id) }));
    let truth = json!({
        "images": [{ "id": 1, "file_name": "1.png", "width": 20_000, "height": 10 }],
        "categories": Value::from_iter((1..=600).map(|id| json!({ "id": id, "name": format!("c{id}") }))),
        "annotations": Value::from_iter(labels),
    });
    fs::write(folder.path().join("truth.json"), truth.to_string()).unwrap();
    fs::write(
        folder.path().join("found.json"),
        json!([{ "image_id": 1, "category_id": 2, "bbox": at(1), "score": 1 }]).to_string(),
    )
    .unwrap();
    let output = lookonce(folder.path(), &["eval", "truth.json", "--predictions", "found.json", "--json"]);
    let confusion = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["confusion"];
    assert_eq!([&confusion["cells"][0], &confusion["cells"][1]], [&json!([0, 1, 1]), &json!([1, 600, 1])]);
    assert!(confusion["matrix"].is_null() && confusion["classes"][600] == "background");
}
