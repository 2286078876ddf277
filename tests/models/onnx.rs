use lookonce::dataset::{Detection, Origin, Visibility};
use lookonce::detect::model::{Detector, OutputLayout, Overrides};
use lookonce::detect::nms::Method;
use lookonce::detect::{ChannelOrder, Fit};
use lookonce::geometry::{PixelSize, Point};

use super::common::{Folder, assert_near, assert_refused, assert_same_candidates, class_names};
use super::common::{load, load_with, pattern, small_model};
use super::onnx_writer::{Table, node};

/// The cells of grids of 8, 4 and 2.
const CELLS: usize = 84;
const NAMES: (&str, &str) = ("names", "{0: 'cat', 1: \"Tom's dog\"}");

fn open(table: &Table) -> Detector {
    load(&Folder::new().write("model.onnx", table.to_bytes()))
}

/// On an image that is halved and, where it is centred, lies 16 pixels down.
fn detect(detector: &Detector) -> Vec<Detection> {
    detector.detect(&pattern(128, 64)).unwrap()
}

fn scores(candidates: &[Detection]) -> Vec<(usize, f64)> {
    candidates.iter().map(|candidate| (candidate.class, (candidate.score * 1e4).round() / 1e4)).collect()
}

pub fn pose() -> Table {
    let metadata =
        [("names", "{0: 'face'}"), ("task", "pose"), ("kpt_shape", "[2, 3]"), ("kpt_names", "{0: ['eye', 'ear']}")];
    Table::new([11, CELLS], &metadata).with_column(3, &[30.0, 30.0, 8.0, 8.0, 0.5, 28.0, 29.0, 0.9, 33.0, 31.0, 0.2])
}

#[test]
fn an_export_of_ours_gives_the_same_candidates() {
    let (folder, model) = (Folder::new(), small_model());
    model.export_onnx(&folder.path("small.onnx")).unwrap();
    let exported = load(&folder.path("small.onnx"));
    assert_eq!((&exported.info().classes, &exported.info().grids), (&model.info.classes, &model.info.grids));
    assert_same_candidates(&Detector::new(model).unwrap(), &exported, &pattern(47, 31));
}

#[test]
fn yolov8_has_a_column_for_each_cell() {
    let detector = open(&Table::new([6, CELLS], &[NAMES]).with_column(64 + 6, &[40.0, 24.0, 10.0, 6.0, 0.25, 0.75]));
    let candidates = detect(&detector);
    assert_eq!((class_names(&detector), scores(&candidates)), (vec!["cat", "Tom's dog"], vec![(0, 0.25), (1, 0.75)]));
    assert_near(candidates[0].rect, [70.0, 10.0, 90.0, 22.0]);
    assert_eq!(candidates[0].origin, Some(Origin { grid: 1, anchor: 0, column: 2, row: 1 }));
}

#[test]
fn a_transposed_yolov8_is_not_read_as_having_an_objectness() {
    for table in [Table::new([CELLS, 6], &[NAMES]), Table::new([CELLS, 84], &[])] {
        let detector = open(&table.with_row(CELLS - 1, &[40.0, 24.0, 10.0, 6.0, 0.25, 0.75]));
        assert_eq!(scores(&detect(&detector)), [(0, 0.25), (1, 0.75)]);
    }
}

#[test]
fn a_least_score_leaves_out_exactly_the_candidates_under_it() {
    let all = detect(&Detector::new(small_model()).unwrap());
    let least = all[all.len() / 2].score;
    let wanted: Vec<_> = all.iter().filter(|candidate| candidate.score >= least).cloned().collect();
    assert!(wanted.len() < all.len());
    assert_eq!(detect(&Detector::new(small_model()).unwrap().with_least_score(least)), wanted);
}

#[test]
fn a_folder_stands_for_the_only_model_in_it() {
    let folder = Folder::new();
    assert_refused(&folder.path(""), &["holds no"]);
    folder.write("pose.ONNX", pose().to_bytes());
    assert_eq!(class_names(&load(&folder.path(""))), ["face"]);
    folder.write("other.cfg", "");
    assert_refused(&folder.path(""), &["2 models"]);
}

#[test]
fn a_guess_that_the_user_corrected_is_no_longer_announced() {
    let folder = Folder::new();
    let path = folder.write("x.onnx", Table::new([CELLS, 7], &[]).to_bytes());
    let mentions_bgr = |channel_order| {
        let detector = load_with(&path, &Overrides { channel_order, ..Overrides::default() }).unwrap();
        detector.info().assumptions.concat().contains("BGR")
    };
    assert!(mentions_bgr(None) && !mentions_bgr(Some(ChannelOrder::Rgb)));
}

#[test]
fn yolov5_multiplies_by_objectness_and_with_one_class_is_not_taken_for_end_to_end() {
    let table = Table::new([3 * CELLS, 6], &[("names", "['cat']")]).with_row(9, &[40.0, 24.0, 10.0, 6.0, 0.5, 0.8]);
    let detector = open(&table);
    let candidates = detect(&detector);
    assert_eq!((scores(&candidates), detector.info().already_suppressed), (vec![(0, 0.4)], false));
    assert_near(candidates[0].rect, [70.0, 10.0, 90.0, 22.0]);
}

#[test]
fn a_pose_model_has_named_landmarks() {
    let detector = open(&pose());
    assert_eq!(detector.info().classes[0].landmarks.names, ["eye", "ear"]);
    let landmarks = detect(&detector).remove(0).landmarks.unwrap();
    assert_eq!((landmarks[0].position, landmarks[0].visibility), (Point::new(56.0, 26.0), Visibility::Visible));
    assert_eq!((landmarks[1].position, landmarks[1].visibility), (Point::new(66.0, 30.0), Visibility::Hidden));
}

#[test]
fn end_to_end_rows_are_corners_and_need_no_nms() {
    let rows = |metadata| Table::new([300, 6], metadata).with_row(0, &[35.0, 21.0, 45.0, 27.0, 0.5, 1.0]);
    let detector = open(&rows(&[NAMES, ("end2end", "True")]));
    let candidates = detect(&detector);
    assert_eq!((scores(&candidates), detector.info().already_suppressed), (vec![(1, 0.5)], true));
    assert_near(candidates[0].rect, [70.0, 10.0, 90.0, 22.0]);

    let folder = Folder::new();
    folder.write("bare.names", "cat\ndog\nbird\n");
    assert_eq!(class_names(&load(&folder.write("bare.onnx", rows(&[]).to_bytes()))), ["cat", "dog", "bird"]);
}

#[test]
fn rt_detr_gives_fractions_of_a_stretched_image_with_any_number_of_classes() {
    let described = ("description", "Ultralytics rtdetr-l model trained on pets.yaml");
    let three = ("names", "['cat', 'dog', 'bird']");
    for (metadata, scored) in [
        (&[NAMES, described][..], &[0.0, 0.75][..]),
        (&[NAMES], &[0.0, 0.75]),
        (&[three, described], &[0.0, 0.75, 0.0]),
        (&[], &[0.0, 0.75, 0.0, 0.0, 0.0]),
        (&[NAMES, ("head", "RTDETRDecoder"), ("end2end", "True")], &[0.75, 1.0]),
        (&[three], &[0.75, 1.0]),
    ] {
        let row = [&[0.5, 0.25, 0.25, 0.125], scored].concat();
        let detector = open(&Table::new([300, row.len()], metadata).with_row(0, &row));
        let candidates = detect(&detector);
        assert_eq!((scores(&candidates), detector.info().already_suppressed), (vec![(1, 0.75)], true), "{metadata:?}");
        assert_near(candidates[0].rect, [48.0, 12.0, 80.0, 20.0]);
    }
    let one_class = Table::new([300, 5], &[("names", "['cat']")]).with_row(0, &[0.5, 0.5, 0.5, 0.5, 0.75]);
    assert_eq!(scores(&detect(&open(&one_class))), [(0, 0.75)]);
    let yolo = [NAMES, ("description", "Ultralytics YOLOv10n model trained on rtdetr/pets.yaml")];
    assert_eq!(open(&Table::new([300, 6], &yolo)).info().input.fit, Fit::LetterboxCentered);
}

#[test]
fn mask_coefficients_are_not_taken_for_classes() {
    let task = ("task", "segment");
    for (metadata, masks, second_output) in [
        (&[NAMES][..], 32, None),
        (&[NAMES, task], 16, None),
        (&[task], 32, None),
        (&[NAMES], 3, Some([1, 3, 64, 64])),
        (&[], 3, Some([0, 3, 0, 0])),
    ] {
        let with_masks = |scored: &[f32]| [&[40.0, 24.0, 10.0, 6.0], scored, &vec![0.9; masks]].concat();
        for table in [
            Table::new([3 * CELLS, 7 + masks], metadata).with_row(9, &with_masks(&[1.0, 0.0, 0.5])),
            Table::new([6 + masks, CELLS], metadata).with_column(9, &with_masks(&[0.0, 0.5])),
        ] {
            let detector = open(&Table { second_output, ..table });
            assert_eq!(
                (detector.info().classes.len(), scores(&detect(&detector))),
                (2, vec![(1, 0.5)]),
                "{metadata:?}"
            );
        }
    }
}

#[test]
fn a_mask_is_where_the_weighted_pictures_are_positive_within_its_box() {
    // The pictures are the image's own colours, and the weights take green from red.
    let row = [32.0, 32.0, 40.0, 20.0, 0.0, 0.5, 1.0, -1.0, 0.0];
    let table = Table { second_output: Some([1, 3, 64, 64]), ..Table::new([9, CELLS], &[NAMES]).with_column(9, &row) };
    let image = image::RgbImage::from_fn(128, 64, |x, _| image::Rgb(if x < 60 { [200, 0, 0] } else { [0, 200, 0] }));
    let candidates = open(&table).detect(&image).unwrap();
    let mask = candidates[0].shape.as_ref().unwrap().mask();
    assert_near(candidates[0].rect, [24.0, 12.0, 104.0, 52.0]);
    assert_eq!((mask.extent().unwrap().sides(), mask.area()), ([24.0, 12.0, 60.0, 52.0], 36.0 * 40.0));
}

#[test]
fn an_oriented_box_is_turned_by_its_last_number() {
    let (task, quarter) = (("task", "obb"), std::f32::consts::FRAC_PI_2);
    let raw = Table::new([7, CELLS], &[NAMES, task]).with_column(9, &[32.0, 32.0, 40.0, 10.0, 0.0, 0.5, quarter]);
    let end_to_end = Table::new([300, 7], &[NAMES, task, ("end2end", "True")]);
    for (table, method) in
        [(raw, Method::Probiou), (end_to_end.with_row(0, &[32.0, 32.0, 40.0, 10.0, 0.5, 1.0, quarter]), Method::Off)]
    {
        let detector = open(&table);
        let candidates = detector.detect(&image::RgbImage::new(128, 128)).unwrap();
        assert_eq!((scores(&candidates), detector.info().usual_nms()), (vec![(1, 0.5)], method));
        let corners = candidates[0].corners().unwrap().map(|corner| (corner.x.round(), corner.y.round()));
        assert_eq!(corners, [(74.0, 24.0), (74.0, 104.0), (54.0, 104.0), (54.0, 24.0)]);
    }
}

#[test]
fn yolox_is_decoded_by_cell_and_takes_bgr_at_the_top_left() {
    let detector = open(&Table::new([CELLS, 7], &[]).with_row(64 + 6, &[0.5, 0.25, 0.0, 0.5_f32.ln(), 0.5, 0.0, 0.5]));
    let (input, candidates) = (detector.info().input, detect(&detector));
    assert_eq!((input.fit, input.channel_order, input.scale), (Fit::LetterboxTopLeft, ChannelOrder::Bgr, 1.0));
    assert_eq!(scores(&candidates), [(1, 0.25)]);
    assert_near(candidates[0].rect, [64.0, 32.0, 96.0, 48.0]);
}

#[test]
fn an_unknown_layout_is_refused_until_the_user_names_it() {
    let folder = Folder::new();
    let path =
        folder.write("odd.onnx", Table::new([50, 9], &[]).with_row(0, &[9.0, 30.0, 4.0, 4.0, 0.5, 0.5]).to_bytes());
    assert_refused(&path, &["odd.onnx", "[1, 50, 9]", "--output-layout"]);
    let named = load_with(&path, &Overrides { layout: Some(OutputLayout::Yolov5), ..Overrides::default() }).unwrap();
    assert_eq!((named.info().classes.len(), scores(&detect(&named))), (4, vec![(0, 0.25)]));
}

#[test]
fn what_cannot_be_run_is_refused_with_the_cause() {
    let (folder, usual) = (Folder::new(), || Table::new([6, CELLS], &[NAMES]));
    for (table, cause) in [
        (Table { nodes: vec![node("Teleport", &["images"], "features")], ..usual() }, "Teleport"),
        (Table { input: [1, 64, 64, 3], ..usual() }, "[1, 64, 64, 3]"),
        (Table { input: [1, 3, 64, 50_000], ..usual() }, "4096"),
        (Table { metadata: vec![("task", "classify")], ..usual() }, "classify"),
        (Table::new([9, CELLS], &[NAMES]), "2 class names"),
        (Table::new([6, 0], &[NAMES]), "no known layout"),
    ] {
        assert_refused(&folder.write("bad.onnx", table.to_bytes()), &["bad.onnx", cause]);
    }
    assert_refused(&folder.write("bad.onnx", "<html>Not found</html>"), &["bad.onnx", "not ONNX"]);
}

#[test]
fn a_model_of_any_size_runs_at_the_one_in_its_metadata() {
    let table = Table { input: [0, 3, 0, 0], ..Table::new([6, 42], &[NAMES, ("imgsz", "[32, 64]")]) };
    assert_eq!(open(&table).info().input.size, PixelSize::new(64, 32));
}

#[test]
fn weights_may_lie_beside_the_model_but_not_outside_its_folder() {
    let folder = Folder::new();
    folder.write("table.data", pose().table_bytes());
    let beside = folder.write("a.onnx", Table { external: Some("table.data"), ..pose() }.to_bytes());
    assert_eq!(scores(&detect(&load(&beside))), [(0, 0.5)]);
    let below = folder.write("inner/a.onnx", Table { external: Some("../table.data"), ..pose() }.to_bytes());
    assert_refused(&below, &["outside its folder"]);
}
