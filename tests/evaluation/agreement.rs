//! The window, its report and the command that it copies give the same figures.

use std::fs;

use clap::Parser;
use lookonce::eval::operating::Aim;
use lookonce::eval::{Protocol, Rules};
use lookonce::formats::{BoxLayout, OpenOptions};
use lookonce::support::Progress;
use lookonce::ui::Launch;
use lookonce::ui::tab::Tab;
use lookonce::workspace::WorkspaceCommand;
use lookonce::workspace::analysis::{LoadRequest, ScoringArguments, Side};
use serde_json::Value;

use super::command_line::lookonce;
use super::street::write_street;
use super::window::Window;

/// The words of the copied command, after the program's name.
fn copied(window: &Window) -> Vec<String> {
    let dataset = window.harness.state().workspace.dataset();
    let command =
        window.analysis().command_line(dataset, &dataset.root.join("annotations.json"), &OpenOptions::default());
    let command = command.unwrap();
    let words = command
        .split(if cfg!(windows) { '"' } else { '\'' })
        .enumerate()
        .flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
    words.skip(1).map(str::to_owned).collect()
}

/// Checks that the report has all that the copied command prints, and returns the report's figures and its page.
fn report_and_command_agree(window: &Window) -> (Value, String) {
    let folder = window.folder.path();
    let page = window.analysis().reporter().unwrap().write(folder, &Progress::default()).unwrap();
    let report: Value = serde_json::from_slice(&fs::read(page.with_extension("json")).unwrap()).unwrap();
    let words = copied(window);
    let extras = ["--json", "--sweep", "--errors", "--slices", "--by-image"];
    let output = lookonce(folder, &Vec::from_iter(words.iter().map(String::as_str).chain(extras)));
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    let mut printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    printed["compared"]["source"] = report["compared"]["source"].clone();
    for (key, value) in report.as_object().unwrap() {
        assert_eq!(printed[key], *value, "{key} of {words:?}");
    }
    (report, fs::read_to_string(page).unwrap())
}

fn tuned_window() -> Window {
    let mut window = Window::with_street();
    let mut settings = window.analysis().settings.clone();
    settings.nms.set_tolerance(None, 0.5);
    (settings.nms.class_iou, settings.class_confidence) = ([(1, 0.8), (2, 0.2)].into(), [(0, 0.1), (1, 0.5)].into());
    window.run(WorkspaceCommand::SetThresholds("Tune", settings));
    window.run(WorkspaceCommand::AimFor(Aim::Recall(0.3)));
    window.harness.state_mut().tab = Tab::Evaluate;
    window
}

fn compare(window: &mut Window) {
    let second = LoadRequest::Predictions(window.folder.path().join("second.json"), BoxLayout::default());
    window.run(WorkspaceCommand::Load(Side::Compared, second));
}

#[test]
fn window_report_and_copied_command_agree_under_every_protocol() {
    let mut window = tuned_window();
    compare(&mut window);
    let mut headlines = Vec::new();
    for protocol in Protocol::ALL {
        window.run(WorkspaceCommand::SetRules(Rules { sigmas: vec![0.1], ..protocol.into() }));
        let (report, page) = report_and_command_agree(&window);
        let number = |path: &str| report.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path}"));
        let name = if protocol.is_coco() { "mAP50–95" } else { "mAP50" };
        let texts = [
            name.to_owned(),
            report["measure"].as_str().unwrap().to_owned(),
            format!("{:.3}", number("/map")),
            format!("{:.3}–{:.3}", number("/interval/0"), number("/interval/1")),
            format!("{:.3}", number("/totals/precision")),
            format!("{:.3}", number("/classes/bus stop/ap")),
            format!("{:.3}", number("/compared/map")),
            format!(
                "{name} {:+.3}, with a 95% interval of {:+.3}",
                number("/difference/map"),
                number("/difference/interval/0")
            ),
        ];
        for text in texts {
            window.assert_shows(&text);
            assert!(page.contains(&text), "no {text} in the page for {protocol:?}");
        }
        window.assert_shows(&format!("Show the {} false positives", report["totals"]["fp"]));
        window.assert_shows(&format!("alone finds {} object", report["compared"]["only_found"]["first"]));
        assert!(page.contains("Class thresholds") && page.contains("<td>bus stop<td>0.8<td>0.5"));

        // The sweep is by the headline's measure, with the classes' thresholds, and the second has none of those.
        assert!((number("/sweep/curve/9/map") - number("/map")).abs() < 1e-12, "{protocol:?}");
        assert!(number("/sweep/best_ap/ap") >= number("/map") - 1e-12);
        assert_eq!(
            [&report["compared"]["class_nms_iou"], &report["compared"]["class_confidence"]],
            [&serde_json::json!({}); 2]
        );
        assert_eq!(
            report["misses"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum::<u64>(),
            report["totals"]["fn"]
        );
        if protocol.is_coco() {
            assert!((number("/summary/AP") - number("/map")).abs() < 1e-12);
        }
        assert!(number("/map") > 0.05 && number("/difference/map") < 0.0, "{protocol:?}");
        headlines.push(number("/map").to_bits());
    }
    headlines.sort_unstable();
    headlines.dedup();
    assert_eq!(headlines.len(), Protocol::ALL.len(), "each protocol measures something else");
}

#[test]
fn a_comparison_gives_the_second_the_kinds_of_error_that_it_has_alone() {
    let folder = tempfile::tempdir().unwrap();
    let dataset = write_street(folder.path());
    let printed = |flags: &str| {
        let words =
            ["eval", dataset.to_str().unwrap(), "--errors", "--predictions"].into_iter().chain(flags.split(' '));
        String::from_utf8(lookonce(folder.path(), &Vec::from_iter(words)).stdout).unwrap()
    };
    let [both, alone] = ["first.json --compare second.json --json", "second.json --json"]
        .map(|flags| serde_json::from_str::<Value>(&printed(flags)).unwrap());
    assert_eq!(both["compared"]["errors"], alone["errors"]);
    assert_ne!(both["errors"], alone["errors"]);
    assert!(printed("first.json --compare second.json").contains("compared mAP lost"));
}

#[derive(Parser)]
struct Flags {
    dataset: std::path::PathBuf,
    #[arg(long)]
    predictions: Option<std::path::PathBuf>,
    #[command(flatten)]
    scoring: ScoringArguments,
}

#[test]
fn a_slice_of_the_listed_images_is_copied_and_the_window_takes_what_it_copies() {
    let mut window = tuned_window();
    window.harness.state_mut().parts.dataset.browser.filter.name = "day".into();
    window.run(WorkspaceCommand::ScoreOnly(Some(Default::default())));
    window.run(WorkspaceCommand::SetRules(Rules { slice: "shape=0.5..3".parse().ok(), ..Protocol::Coco.into() }));
    let pinned =
        lookonce::detect::nms::NmsSettings { agnostic: true, class_iou: [(1, 0.9)].into(), ..Default::default() };
    window.run(WorkspaceCommand::PinNms(Some(pinned)));
    for with_second in [false, true] {
        if with_second {
            window.run(WorkspaceCommand::PinNms(None));
            compare(&mut window);
        }
        let (report, _) = report_and_command_agree(&window);
        assert_eq!((&report["images"], &report["slice"]), (&16.into(), &"shape=0.5..3".into()));
        assert_eq!(report["compared"]["agnostic"], !with_second);

        let words = copied(&window);
        let Flags { dataset, predictions, scoring } = Flags::parse_from(&words);
        let folder = tempfile::tempdir().unwrap();
        let again = Window::open(
            Launch { dataset: Some(dataset), predictions, scoring, ..Launch::contained_in(folder.path()) },
            folder,
        );
        assert_eq!(copied(&again), words);
        let maps = |of: &Window| {
            [of.analysis().main.results(), of.analysis().baseline().map(|(_, other)| other)]
                .map(|own| own.unwrap().board.mean_average_precision())
        };
        assert_eq!(maps(&again), maps(&window));
    }
}

#[test]
fn other_nms_settings_are_compared_under_the_same_limit_as_in_eval() {
    let folder = tempfile::tempdir().unwrap();
    let (dataset, predictions) = (Some(write_street(folder.path())), Some(folder.path().join("first.json")));
    let Flags { scoring, .. } = Flags::parse_from("eval . --max-detections 2 --compare-set nms-iou=0.7".split(' '));
    let window = Window::open(Launch { dataset, predictions, scoring, ..Launch::contained_in(folder.path()) }, folder);
    let pinned = window.analysis().pinned().unwrap();
    assert_eq!((pinned.iou, pinned.max_detections), (0.7, 2));
}
