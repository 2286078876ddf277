//! Killing the process at random moments damages no file and loses no edit that was shown as saved.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use lookonce::dataset::{Dataset, Edit};
use lookonce::formats::{self, Format, OpenOptions};
use lookonce::workspace::saving::{SaveState, Saver};

use super::common::*;

const FOLDER: &str = "LOOKONCE_TEST_VICTIM";
const SEED: &str = "LOOKONCE_TEST_SEED";
const KILLS_PER_CASE: u64 = 34;

/// Draws, clears, renames a class everywhere, or swaps two classes' objects everywhere.
fn take_step(dataset: &mut Dataset, random: &mut fastrand::Rng) {
    let (image, number) = (random.usize(..dataset.images.len()), random.u32(..));
    let edit = match random.u8(..6) {
        0 => class_edit(dataset, |classes| {
            classes.iter_mut().min_by_key(|class| class.name.clone()).unwrap().name = format!("c{number}")
        }),
        1 => {
            let objects = dataset.images.iter_mut().flat_map(|image| &mut Arc::make_mut(image).objects);
            objects.for_each(|object| object.class = 1 - object.class);
            class_edit(dataset, |_| {})
        }
        2 => Edit::objects("Clear", dataset, image, Vec::clear),
        _ => Edit::objects("Draw", dataset, image, |objects| {
            objects.push(boxed(0, [1.0, 1.0, f64::from(2 + number % 90), 9.0]))
        }),
    };
    edit.apply(dataset);
}

#[test]
#[ignore = "is the process that the test below kills"]
fn victim() {
    let (Some(folder), Ok(seed)) = (std::env::var_os(FOLDER), std::env::var(SEED)) else { return };
    let opened = formats::open(folder.as_ref(), &OpenOptions::default(), &Default::default()).unwrap();
    let (wake, woken) = mpsc::channel();
    let saver = Saver::start(opened.store, move || wake.send(()).unwrap_or_default());
    let (mut dataset, mut random) = (opened.dataset, fastrand::Rng::with_seed(seed.parse().unwrap()));
    println!("\nready");
    for step in 0..10_000 {
        take_step(&mut dataset, &mut random);
        saver.save(&dataset);
        while saver.state() == SaveState::Saving {
            woken.recv().unwrap();
        }
        assert_eq!(saver.state(), SaveState::Saved);
        println!("saved");
        if step % 3 == 0 {
            saver.save_now();
        }
    }
}

fn kill_repeatedly(folder: &Folder) {
    let mut total_saved = 0;
    for seed in 0..KILLS_PER_CASE {
        let mut expected = folder.open().dataset;
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "formats::crashes::victim", "--ignored", "--nocapture"])
            .env(FOLDER, folder.path(""))
            .env(SEED, seed.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.find(|line| line == "ready").unwrap();
        let mut saved = lines.by_ref().take(seed as usize % 3).count();
        std::thread::sleep(Duration::from_micros(fastrand::Rng::with_seed(seed).u64(..20_000)));
        assert!(child.try_wait().unwrap().is_none(), "the victim failed by itself");
        child.kill().unwrap();
        child.wait().unwrap();
        saved += lines.filter(|line| line == "saved").count();
        total_saved += saved;

        let mut random = fastrand::Rng::with_seed(seed);
        (0..saved).for_each(|_| take_step(&mut expected, &mut random));
        let shown_as_saved = labels(&expected);
        take_step(&mut expected, &mut random);
        let reopened = folder.open();
        assert!(problems(&reopened).iter().all(|problem| problem.contains("interrupted save is pending")));
        assert!([shown_as_saved, labels(&expected)].contains(&labels(&reopened.dataset)), "kill {seed}");
        // Each file must also be whole for a tool that knows nothing of the journal.
        let bare = Folder::with(&[]);
        folder.files().iter().for_each(|(name, _)| bare.write(name, std::fs::read(folder.path(name)).unwrap()));
        assert_eq!(problems(&bare.open()), Vec::<String>::new());
    }
    assert!(total_saved > 0);
}

#[test]
fn files_per_image_survive() {
    [Format::Voc, Format::Yolo, Format::LabelMe].into_iter().for_each(|format| kill_repeatedly(&pets(format, 20)));
}

#[test]
fn single_files_survive() {
    [Format::Coco, Format::Cvat].into_iter().for_each(|format| kill_repeatedly(&pets(format, 5)));
    let large = pets(Format::Coco, 5);
    large.write("annotations.json", large.read("annotations.json") + &" ".repeat(4 << 20));
    kill_repeatedly(&large);
}
