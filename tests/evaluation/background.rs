use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use lookonce::dataset::{Change, Class, Edit};
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::detect::nms::NmsSettings;
use lookonce::formats::{self, BoxLayout, OpenOptions};
use lookonce::geometry::Rect;
use lookonce::support::Progress;
use lookonce::workspace::analysis::{CachedDetector, Exhibit, LoadRequest, MatchKind, Query, Results, Scope, Side};
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};
use tempfile::tempdir;

use super::command_line::lookonce;
use super::{guess, write_model, write_pets};

fn open_pets(workspace: &mut Workspace, folder: &Path) {
    let (truth, _) = write_pets(folder, "dog");
    workspace.set_dataset(formats::open(&truth, &OpenOptions::default(), &Progress::default()).unwrap().dataset);
}

pub fn set_nms(workspace: &mut Workspace, change: impl FnOnce(&mut NmsSettings)) {
    let mut nms = workspace.analysis().settings.nms.clone();
    change(&mut nms);
    workspace.execute(WorkspaceCommand::SetNms(nms));
}

pub fn load_predictions(workspace: &mut Workspace, file: PathBuf) {
    workspace.execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Predictions(file, BoxLayout::default())));
}

pub fn load_model(workspace: &mut Workspace, side: Side, file: PathBuf) {
    workspace.execute(WorkspaceCommand::Load(side, LoadRequest::Model(ModelSource::File(file), Default::default())));
}

fn with_pets(folder: &Path) -> Workspace {
    let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.join(".cache"));
    open_pets(&mut workspace, folder);
    workspace
}

pub fn settle(workspace: &mut Workspace) -> Option<Arc<Results>> {
    let (start, mut idle_polls) = (Instant::now(), 0);
    while idle_polls < 3 {
        workspace.poll();
        idle_polls = if workspace.jobs().is_idle() { idle_polls + 1 } else { 0 };
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(1));
    }
    workspace.analysis().main.results().cloned()
}

fn map(workspace: &mut Workspace) -> Option<f64> {
    settle(workspace)?.board.mean_average_precision()
}

#[test]
fn scores_follow_sliders_edits_and_undo() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    assert_eq!(map(&mut workspace), Some(0.75));
    set_nms(&mut workspace, |nms| nms.set_tolerance(None, 0.45));
    assert_eq!(map(&mut workspace), Some(0.5));

    let before = settle(&mut workspace).unwrap();
    workspace.execute(WorkspaceCommand::Edit(Edit::objects("Delete", workspace.dataset(), 0, |objects| {
        drop(objects.remove(1))
    })));
    let after = settle(&mut workspace).unwrap();
    assert_eq!(after.board.mean_average_precision(), Some(0.75));
    assert!(
        std::ptr::eq(before.board.image(1).unwrap(), after.board.image(1).unwrap()),
        "the other image is not matched again"
    );
    workspace.execute(WorkspaceCommand::Undo);
    assert_eq!(map(&mut workspace), Some(0.5));
}

#[test]
fn a_renamed_class_keeps_its_predictions() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    settle(&mut workspace);
    let classes = Arc::new(vec![Class::named("kitten"), Class::named("dog")]);
    workspace.execute(WorkspaceCommand::Edit(Edit {
        description: "Rename".into(),
        changes: vec![Change::Classes(classes)],
    }));
    assert_eq!(map(&mut workspace), Some(0.75));
    workspace.execute(WorkspaceCommand::Undo);
    assert_eq!(map(&mut workspace), Some(0.75));
}

#[test]
fn a_model_outlasts_the_dataset_and_a_failed_load_but_predictions_do_not() {
    let (folder, other) = (tempdir().unwrap(), tempdir().unwrap());
    let mut workspace = with_pets(folder.path());
    load_model(&mut workspace, Side::Main, write_model(folder.path()));
    workspace.execute(WorkspaceCommand::Load(
        Side::Compared,
        LoadRequest::Predictions(folder.path().join("found.json"), BoxLayout::default()),
    ));
    assert_eq!(settle(&mut workspace).unwrap().coverage.scored, 2);
    assert_eq!(workspace.analysis().baseline().unwrap().1.board.mean_average_precision(), Some(0.75));
    assert_eq!(workspace.analysis().kept(1).unwrap().iter().map(|kept| kept.class).collect::<Vec<_>>(), [0; 4]);

    load_model(&mut workspace, Side::Main, folder.path().join("absent.onnx"));
    open_pets(&mut workspace, other.path());
    assert_eq!(settle(&mut workspace).unwrap().dataset.root, workspace.dataset().root);
    assert!(workspace.messages().current().iter().any(|message| message.text.contains("absent.onnx")));
    assert!(workspace.analysis().detector().is_some() && workspace.analysis().compared.predictor().is_none());
}

#[test]
fn predictions_that_are_still_loading_do_not_reach_the_next_dataset() {
    for has_started in [false, true] {
        let (folder, other) = (tempdir().unwrap(), tempdir().unwrap());
        let mut workspace = with_pets(folder.path());
        settle(&mut workspace);
        load_predictions(&mut workspace, folder.path().join("found.json"));
        if has_started {
            workspace.poll();
        }
        open_pets(&mut workspace, other.path());
        assert_eq!(map(&mut workspace), None);
        assert!(workspace.analysis().main.predictor().is_none() && !workspace.analysis().main.is_loading());
    }
}

#[test]
fn predictions_are_read_again_with_their_own_dataset() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    workspace.poll();
    for _ in ["while they load", "once they have loaded"] {
        open_pets(&mut workspace, folder.path());
        assert_eq!(map(&mut workspace), Some(0.75));
    }
}

#[test]
fn images_that_a_model_learned_from_are_held_out_unless_there_are_no_others() {
    let folder = tempdir().unwrap();
    let workspace = with_pets(folder.path());
    let (images, coverage) = Scope::default().select(workspace.dataset(), |image| image == 0);
    assert_eq!((images, coverage.trained_left_out, coverage.trained_scored), (vec![1], 1, 0));
    let (images, coverage) = Scope::default().select(workspace.dataset(), |_| true);
    assert_eq!((images, coverage.trained_scored), (vec![0, 1], 2));
}

#[test]
fn held_out_frames_of_a_video_that_was_learned_from_are_said_to_flatter() {
    let folder = tempdir().unwrap();
    let mut dataset = lookonce::dataset::Dataset::clone(with_pets(folder.path()).dataset());
    for (second, flattering) in [("walk_frame_2.jpg", 1), ("run_frame_2.jpg", 0)] {
        for (image, name) in ["walk_frame_1.jpg", second].into_iter().enumerate() {
            std::sync::Arc::make_mut(&mut dataset.images[image]).path = name.into();
        }
        let (_, coverage) = Scope::default().select(&dataset, |image| image == 0);
        assert_eq!(coverage.notes().iter().filter(|note| note.contains("flatter it: 1")).count(), flattering);
    }
}

#[test]
fn galleries_hold_what_their_figures_count() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    let results = settle(&mut workspace).unwrap();
    let labels = |query: Query| {
        query
            .answer(&results, &Default::default())
            .exhibits
            .iter()
            .map(|e| (e.image, e.label.map(|l| l.0)))
            .collect::<Vec<_>>()
    };
    assert_eq!(labels(Query::Confusion { labelled: vec![Some(1)], predicted: vec![Some(0)] }), [(0, Some(2))]);
    assert_eq!(labels(Query::Matches(Some(0), MatchKind::TruePositive)), [(0, Some(0)), (0, Some(1))]);
    assert_eq!(labels(Query::Matches(None, MatchKind::FalsePositive)), [(0, None)]);
    assert_eq!(labels(Query::FromScore(None, 0.7)), [(1, Some(0)), (0, None)]);
    assert_eq!(labels(Query::Presence { class: 0, labelled: false, detected: false }), [(1, None)]);
    assert_eq!(labels(Query::Suspects), [(0, Some(2))]);
}

#[test]
fn the_copied_command_gives_the_windows_score() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    settle(&mut workspace);
    set_nms(&mut workspace, |nms| nms.set_tolerance(Some(0), 0.3));
    workspace.execute(WorkspaceCommand::SetRules(lookonce::eval::Protocol::Voc07.into()));
    let expected = map(&mut workspace);
    let command = workspace
        .analysis()
        .command_line(workspace.dataset(), Path::new("annotations.json"), &OpenOptions::default())
        .unwrap();
    let arguments: Vec<_> = command.split(' ').skip(1).chain(["--json"]).collect();
    let printed: serde_json::Value = serde_json::from_slice(&lookonce(folder.path(), &arguments).stdout).unwrap();
    assert_eq!((printed["map"].as_f64(), expected), (Some(6.0 / 11.0), Some(6.0 / 11.0)));
}

#[test]
fn the_cache_is_used_until_the_image_changes_and_stays_within_its_bound() {
    let folder = tempdir().unwrap();
    write_pets(folder.path(), "dog");
    let detector =
        Arc::new(Detector::load(&ModelSource::File(write_model(folder.path())), &Progress::default()).unwrap());
    let cached = || CachedDetector::new(detector.clone(), Some(folder.path()));
    let entries = || {
        fs::read_dir(folder.path().join("candidates")).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    };
    let image = folder.path().join("1.png");
    let candidates = cached().detect_file(&image).unwrap();

    let entry = fs::read(&entries()[0]).unwrap();
    fs::write(&entries()[0], &entry[..entry.len() - 88]).unwrap();
    assert_eq!(cached().detect_file(&image).unwrap(), candidates, "an entry that was cut short is made again");

    let file = fs::metadata(&image).unwrap();
    fs::write(&image, vec![0; file.len() as usize]).unwrap();
    let set_time = |time| fs::File::options().append(true).open(&image).unwrap().set_modified(time).unwrap();
    set_time(file.modified().unwrap());
    assert_eq!(cached().detect_file(&image).unwrap(), candidates, "the image is not decoded");
    set_time(SystemTime::UNIX_EPOCH);
    assert!(cached().detect_file(&image).is_err());

    let small = cached().with_bound(entry.len() as u64 + 1);
    small
        .detect_files(&[folder.path().join("2.png")], &Progress::default(), |_, found| assert!(found.is_ok()))
        .unwrap();
    assert_eq!(entries().len(), 1);
}

#[test]
fn the_windows_report_tells_the_nms_settings_the_best_ones_and_the_confusions() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    settle(&mut workspace);
    set_nms(&mut workspace, |nms| nms.set_tolerance(None, 0.4));
    settle(&mut workspace);
    let path = workspace.analysis().reporter().unwrap().write(folder.path(), &Progress::default()).unwrap();
    let page = fs::read_to_string(&path).unwrap();
    for told in [
        "Greedy, IoU 0.40",
        "the best mAP is 0.750 (VOC all-point, IoU 0.50), at NMS IoU 0.60",
        "<td>dog → cat<td>1",
        "a second look",
    ] {
        assert!(page.contains(told), "{told}");
    }
    let figures: serde_json::Value = serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
    assert_eq!(figures["nms_iou"], 0.4);
}

#[test]
fn a_correction_is_offered_once_and_only_for_the_label_that_it_was_made_for() {
    let folder = tempdir().unwrap();
    let mut workspace = with_pets(folder.path());
    let dog = workspace.dataset().images[1].objects[0].rect.unwrap();
    let exhibit = |label| Exhibit {
        image: 1,
        label,
        detection: Some(guess(1, 350.0, 0.9)),
        remark: String::new(),
        suspicion: None,
    };
    let clipped = Some(Rect::new(350.0, 0.0, 400.0, 100.0));
    for (exhibit, rects) in [(exhibit(None), vec![Some(dog), clipped]), (exhibit(Some((0, 1, dog))), vec![clipped])] {
        workspace.execute(WorkspaceCommand::Edit(exhibit.correction(workspace.dataset()).unwrap().edit));
        assert_eq!(Vec::from_iter(workspace.dataset().images[1].objects.iter().map(|object| object.rect)), rects);
        assert!(exhibit.correction(workspace.dataset()).is_none());
        workspace.execute(WorkspaceCommand::Undo);
    }
    assert!(exhibit(Some((0, 1, dog.translated(1.0, 0.0)))).correction(workspace.dataset()).is_none());
}
