//! Damaged files are refused or run, and never panic. `FUZZ_ROUNDS` makes the search longer.

use std::fs;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::common::{Folder, load_with, pattern, small_model};
use super::darknet::{Net, weights_file};
use super::landmark_stage::staged_model;
use super::native::with_description;

const NUMBERS: [&str; 14] =
    ["0", "1", "2", "3", "5", "-1", "-7", "255", "257", "65535", "4294967296", "18446744073709551615", "1e308", "0.5"];
/// A damaged network may be valid but slow, and is then only loaded.
const MOST_MULTIPLICATIONS: usize = 2_000_000;

fn fuzz(folder: &Folder, name: &str, mutant: impl Fn(&mut Rng) -> Vec<u8>) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let (mut loaded, mut panics) = (0, Vec::new());
    for seed in 0..rounds {
        let path = folder.write(name, mutant(&mut Rng::with_seed(seed)));
        let attempt = || {
            let Ok(detector) = load_with(&path, &Default::default()) else { return };
            let (width, height) =
                (detector.info().input.size.width as usize, detector.info().input.size.height as usize);
            let work = detector.model().map_or(0, |model| model.graph.multiplications(height, width).unwrap());
            if work + 100 * width * height < MOST_MULTIPLICATIONS {
                drop(detector.detect(&pattern(20, 15)));
                drop(detector.inspect(&pattern(20, 15)));
            }
            loaded += 1;
        };
        panics.extend(catch_unwind(AssertUnwindSafe(attempt)).err().map(|_| seed));
    }
    assert!(panics.is_empty(), "{name} panics with the seeds {panics:?}");
    assert!(
        (rounds / 20..rounds).contains(&loaded),
        "{loaded} of {rounds} loaded, so the damage is too heavy or light"
    );
}

/// Replaces a few of the text's numbers.
fn with_other_numbers(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..3) {
        let mut numbers: Vec<Range<usize>> = Vec::new();
        for (at, _) in text.match_indices(|c: char| c.is_ascii_digit() || "-.".contains(c)) {
            match numbers.last_mut() {
                Some(last) if last.end == at => last.end += 1,
                _ => numbers.push(at..at + 1),
            }
        }
        text.replace_range(random.choice(numbers).unwrap(), random.choice(NUMBERS).unwrap());
    }
    text
}

fn with_other_bytes(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..20) {
            0 => bytes.truncate(at + 1),
            1..8 => bytes[at] = random.u8(..8),
            8..14 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = random.u8(..),
        }
    }
    bytes
}

#[test]
fn darknet() {
    for net in [Net::like_v2(), Net::like_v4()] {
        let folder = Folder::new();
        folder.write("net.weights", weights_file(&net.values));
        fuzz(&folder, "net.cfg", |random| {
            let mut lines: Vec<&str> = net.cfg.lines().collect();
            let (first, second) = (random.usize(..lines.len()), random.usize(..lines.len()));
            match random.u8(..6) {
                0 => return with_other_bytes(net.cfg.as_bytes(), random),
                1 => lines.swap(first, second),
                2 => lines.insert(first, lines[second]),
                3 => drop(lines.remove(first)),
                _ => return with_other_numbers(&net.cfg, random).into(),
            }
            lines.join("\n").into()
        });
    }
}

#[test]
fn native() {
    let folder = Folder::new();
    staged_model().save(&folder.path("a.safetensors")).unwrap();
    let bytes = fs::read(folder.path("a.safetensors")).unwrap();
    fuzz(&folder, "a.safetensors", |random| match random.u8(..4) {
        0 => with_other_bytes(&bytes, random),
        _ => with_description(&bytes, |text| Some(with_other_numbers(text, random))),
    });
}

#[test]
fn onnx() {
    let folder = Folder::new();
    small_model().export_onnx(&folder.path("a.onnx")).unwrap();
    for bytes in [fs::read(folder.path("a.onnx")).unwrap(), super::onnx::pose().to_bytes()] {
        fuzz(&folder, "a.onnx", |random| with_other_bytes(&bytes, random));
    }
}
