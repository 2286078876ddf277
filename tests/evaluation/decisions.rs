//! What the user decides about a dataset stays with its classes through edits, and with the dataset through quitting.

use std::fs;
use std::path::Path;

use lookonce::dataset::editing::{classes, images};
use lookonce::dataset::{Edit, Geometry, Object};
use lookonce::detect::nms::Method;
use lookonce::eval::Protocol;
use lookonce::geometry::{Point, Rect};
use lookonce::workspace::analysis::{LoadRequest, Side};
use lookonce::workspace::{Jobs, Level, Workspace, WorkspaceCommand};
use tempfile::{TempDir, tempdir};

use super::background::{load_model, load_predictions, set_nms, settle};
use super::{write_model, write_pets};

const FILE: &str = ".lookonce/decisions.json";

fn pets() -> TempDir {
    let folder = tempdir().unwrap();
    write_pets(folder.path(), "dog");
    write_model(folder.path());
    folder
}

fn run(workspace: &mut Workspace, command: WorkspaceCommand) {
    workspace.execute(command);
    settle(workspace);
}

fn open(folder: &Path) -> Workspace {
    let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.join(".cache"));
    run(&mut workspace, WorkspaceCommand::Open(folder.to_owned(), Default::default(), None));
    workspace
}

/// The classes of what the model offers on an image, and the classes' own thresholds.
fn offered(workspace: &Workspace, image: usize) -> (Vec<&str>, Vec<(&str, f64)>) {
    let name = |class: usize| workspace.dataset().classes[class].name.as_str();
    let analysis = workspace.analysis();
    let thresholds = analysis.settings.nms.class_iou.iter().map(|(&class, &iou)| (name(class), iou));
    (analysis.kept(image).unwrap().iter().map(|kept| name(kept.class)).collect(), thresholds.collect())
}

#[test]
fn a_rename_a_merge_and_their_undoing_keep_thresholds_and_proposals() {
    let folder = pets();
    let mut workspace = open(folder.path());
    load_predictions(&mut workspace, folder.path().join("found.json"));
    settle(&mut workspace);
    set_nms(&mut workspace, |nms| nms.set_tolerance(Some(1), 0.3));
    type Change = fn(&Workspace) -> Edit;
    let steps: [(Change, _, _); 3] = [
        (|workspace| classes::rename(workspace.dataset(), 1, "hound"), "hound", vec![("hound", 0.3)]),
        (|workspace| classes::merge(workspace.dataset(), 1, 0), "cat", vec![]),
        (|workspace| classes::rename(workspace.dataset(), 0, "pet"), "pet", vec![]),
    ];
    for (edit, class, thresholds) in &steps {
        let edit = edit(&workspace);
        run(&mut workspace, WorkspaceCommand::Edit(edit));
        assert_eq!(offered(&workspace, 1), (vec![*class], thresholds.clone()));
    }
    for (class, thresholds) in [("cat", vec![]), ("hound", vec![("hound", 0.3)]), ("dog", vec![("dog", 0.3)])] {
        run(&mut workspace, WorkspaceCommand::Undo);
        assert_eq!(offered(&workspace, 1), (vec![class], thresholds));
        assert_eq!(workspace.proposals().on(0, &Default::default(), &Rect::new(0.0, 0.0, 400.0, 200.0)).len(), 2);
    }
}

#[test]
fn a_model_still_finds_a_merged_class_after_reopening() {
    let folder = pets();
    let mut workspace = open(folder.path());
    let merge = classes::merge(workspace.dataset(), 0, 1);
    run(&mut workspace, WorkspaceCommand::Edit(merge));
    drop(workspace);
    let mut workspace = open(folder.path());
    load_model(&mut workspace, Side::Main, folder.path().join("model.cfg"));
    settle(&mut workspace);
    assert_eq!(offered(&workspace, 0).0, ["dog"; 4]);
}

#[test]
fn quitting_and_reopening_restores_a_tuned_comparison_of_two_models_even_in_a_moved_folder() {
    let (folder, elsewhere) = (pets(), tempdir().unwrap());
    let mut workspace = open(folder.path());
    load_model(&mut workspace, Side::Main, folder.path().join("model.cfg"));
    load_model(&mut workspace, Side::Compared, write_model(elsewhere.path()));
    settle(&mut workspace);
    set_nms(&mut workspace, |nms| (nms.method, nms.class_iou) = (Method::Off, [(1, 0.3)].into()));
    workspace.execute(WorkspaceCommand::PairClasses([("Cat".into(), Some("dog".into()))].into()));
    workspace.execute(WorkspaceCommand::SetConfidence(0.7));
    workspace.execute(WorkspaceCommand::SetRules(Protocol::Coco.into()));
    workspace.execute(WorkspaceCommand::SetLeastScore(Some(0.2)));
    run(&mut workspace, WorkspaceCommand::Reject(vec![Object::boxed(1, Rect::new(1.0, 2.0, 30.0, 40.0))]));
    let state = |workspace: &Workspace| {
        let (analysis, proposals) = (workspace.analysis(), workspace.proposals());
        let totals = [&analysis.main, &analysis.compared].map(|slot| slot.results().unwrap().totals);
        let pairing = analysis.main.predictor().unwrap().pairing().clone();
        (analysis.settings.clone(), totals, pairing, proposals.least_score(), proposals.rejected(0).to_vec())
    };
    let before = state(&workspace);
    drop(workspace);
    let moved = elsewhere.path().join("moved");
    fs::rename(folder.path(), &moved).unwrap();
    assert_eq!(state(&open(&moved)), before);
}

#[test]
fn browsing_with_a_model_from_the_command_line_writes_nothing() {
    let folder = pets();
    let mut workspace = open(folder.path());
    let request = LoadRequest::Predictions(folder.path().join("found.json"), Default::default());
    for command in
        [WorkspaceCommand::LoadAtLaunch(request), WorkspaceCommand::GoTo(1), WorkspaceCommand::FocusOn(Some(0))]
    {
        run(&mut workspace, command);
    }
    drop(workspace);
    assert!(!folder.path().join(".lookonce").exists());
}

fn with_file(text: &str) -> (TempDir, Workspace) {
    let folder = pets();
    fs::create_dir(folder.path().join(".lookonce")).unwrap();
    fs::write(folder.path().join(FILE), text).unwrap();
    let workspace = open(folder.path());
    (folder, workspace)
}

#[test]
fn version_1_opens_whole_though_the_classes_are_in_another_order() {
    let (_folder, workspace) = with_file(include_str!("decisions-1.json"));
    let (analysis, proposals) = (workspace.analysis(), workspace.proposals());
    let (nms, rules) = (&analysis.settings.nms, &analysis.settings.rules);
    assert_eq!(offered(&workspace, 0).1, [("cat", 0.3)]);
    assert_eq!((nms.method, nms.iou, nms.sigma, nms.agnostic, nms.max_detections), (Method::Diou, 0.6, 0.4, true, 50));
    assert_eq!((rules.protocol, rules.iou, rules.cap, &rules.sigmas[..]), (Protocol::Voc07, 0.4, Some(7), &[0.1][..]));
    assert_eq!(
        (analysis.settings.confidence, analysis.pinned().unwrap().iou, analysis.scope.with_trained),
        (0.35, 0.2, true)
    );
    assert_eq!(analysis.main.predictor().unwrap().pairing().dataset_class(1), Some(1));
    assert_eq!(analysis.baseline().unwrap().0, "found.json");
    assert_eq!(
        (proposals.least_score(), proposals.rejected(1)),
        (0.42, &[Object::boxed(0, Rect::new(1.0, 2.0, 30.0, 40.0))][..])
    );
}

#[test]
fn version_2_opens_whole() {
    let (_folder, workspace) = with_file(include_str!("decisions-2.json"));
    let analysis = workspace.analysis();
    assert_eq!(analysis.settings.class_confidence, [(0, 0.65)].into());
    assert_eq!(analysis.settings.rules.slice, "size=10..200".parse().ok());
    let dismissed = analysis.not_wrong[&0][0];
    assert_eq!((dismissed.is_missing, dismissed.class, dismissed.sides), (false, 1, [280.0, 50.0, 380.0, 150.0]));
}

#[test]
fn version_3_opens_whole_and_a_rejected_oriented_box_stays_turned() {
    let (folder, mut workspace) = with_file(include_str!("decisions-3.json"));
    run(&mut workspace, WorkspaceCommand::SetConfidence(0.9));
    drop(workspace);
    assert!(fs::read_to_string(folder.path().join(FILE)).unwrap().contains("0.9"));
    let workspace = open(folder.path());
    let [upright, turned] = workspace.proposals().rejected(1) else { panic!("two were rejected") };
    assert_eq!(*upright, Object::boxed(0, Rect::new(1.0, 2.0, 30.0, 40.0)));
    let corners = [(20.0, 0.0), (60.0, 40.0), (50.0, 50.0), (10.0, 10.0)].map(|(x, y)| Point::new(x, y));
    assert_eq!((turned.class, turned.geometry()), (1, Some(Geometry::OrientedBox(corners))));
}

#[test]
fn a_drag_is_one_step_that_leaves_edits_to_be_redone() {
    let folder = pets();
    let mut workspace = open(folder.path());
    let edit = lookonce::dataset::Edit::objects("Clear", workspace.dataset(), 0, Vec::clear);
    for command in [WorkspaceCommand::Edit(edit), WorkspaceCommand::Undo] {
        workspace.execute(command);
    }
    for confidence in [0.3, 0.4, 0.5] {
        workspace.execute(WorkspaceCommand::SetConfidence(confidence));
    }
    let mut after = |command| {
        workspace.execute(command);
        (workspace.analysis().settings.confidence, workspace.dataset().images[0].objects.len())
    };
    use WorkspaceCommand::{Redo, Undo};
    assert_eq!([Undo, Redo, Redo].map(&mut after), [(0.25, 3), (0.5, 3), (0.5, 0)]);
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_kept_and_downloads_nothing() {
    for text in [r#"{"version": 4}"#, "{", r#"{"thresholds": {"confidence": "high"}}"#] {
        let (folder, mut workspace) = with_file(text);
        assert!(workspace.messages().current().iter().any(|message| message.text.contains("decisions.json")));
        run(&mut workspace, WorkspaceCommand::SetConfidence(0.9));
        drop(workspace);
        assert_eq!(fs::read_to_string(folder.path().join(FILE)).unwrap(), text);
    }
    let (_folder, workspace) = with_file(r#"{"main": {"model": "hf:nobody/nothing/model.onnx"}}"#);
    assert!(workspace.analysis().main.request().is_none());
    assert!(workspace.messages().current().iter().all(|message| message.level == Level::Info));
}

#[test]
fn absurd_numbers_in_the_file_bring_nothing_down() {
    for number in ["0", "-7", "1e300"] {
        let text = r#"{"classes": ["cat"], "main": {"model": "./model.cfg"}, "least_score": N,
            "thresholds": {"confidence": N, "nms": {"iou": N, "sigma": N, "max_detections": 0, "class_iou": {"0": N, "9": N}},
                "rules": {"iou": N, "cap": 0, "sigmas": [N]}},
            "rejected": {"1.png": [[99, [N, N, N, N]]], "gone.png": [[0, [0, 0, 1, 1]]]}}"#;
        let (_folder, workspace) = with_file(&text.replace('N', number));
        assert_eq!(workspace.analysis().main.results().unwrap().coverage.scored, 2);
        assert!(workspace.messages().current().iter().all(|message| message.level == Level::Info));
    }
}

#[test]
fn scores_follow_images_that_are_removed_and_come_back() {
    let folder = pets();
    let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.path().join(".cache"));
    workspace.set_dataset(open(folder.path()).dataset().clone());
    load_model(&mut workspace, Side::Main, folder.path().join("model.cfg"));
    let scored = |workspace: &mut Workspace, command| {
        workspace.execute(command);
        (settle(workspace).unwrap().images.clone(), workspace.current(), workspace.summary().images)
    };
    let remove = images::remove(workspace.dataset(), &[0]);
    assert_eq!(scored(&mut workspace, WorkspaceCommand::Edit(remove)), (vec![1], Some(1), 1));
    assert_eq!(scored(&mut workspace, WorkspaceCommand::Undo).0.len(), 2);
}

#[test]
fn the_least_score_is_not_learnt_from_test_images() {
    for (split, is_learnt) in [("train", true), ("test", false)] {
        let folder = pets();
        let mut dataset = open(folder.path()).dataset().clone();
        images::set_empty(&dataset, 0, false).apply(&mut dataset);
        images::set_split(&dataset, &[0], split).apply(&mut dataset);
        let first = std::sync::Arc::make_mut(&mut dataset.images[0]);
        (first.objects, first.unfinished) = (Vec::new(), false);
        let rects: Vec<_> = (0..24).map(|place| Rect::from_xywh(15.0 * f64::from(place), 0.0, 10.0, 10.0)).collect();
        let guess = |rect: &Rect| serde_json::json!({"image_id": 1, "category_id": 7, "bbox": [rect.x1, 0, 10, 10], "score": 0.3});
        fs::write(folder.path().join("found.json"), serde_json::Value::from_iter(rects.iter().map(guess)).to_string())
            .unwrap();
        let mut workspace = Workspace::new(Jobs::new(|_| {}), folder.path().join(".cache"));
        workspace.set_dataset(dataset);
        load_predictions(&mut workspace, folder.path().join("found.json"));
        settle(&mut workspace);
        let edit = Edit::objects("Draw", workspace.dataset(), 0, |all| {
            all.extend(rects.iter().map(|&rect| Object::boxed(0, rect)))
        });
        run(&mut workspace, WorkspaceCommand::Edit(edit));
        run(&mut workspace, WorkspaceCommand::GoTo(1));
        assert_eq!(workspace.proposals().least_score() < 0.3, is_learnt, "{split}");
    }
}
