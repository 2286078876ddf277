//! MOT: sequences of frames, whose objects have track ids.

use std::sync::Arc;

use lookonce::dataset::{Class, Dataset, Object};
use lookonce::formats::{self, Format, OpenOptions};

use super::command_line::run;
use super::common::*;
use super::public_sets::{assert_reads, images};

const ROWS: &str = "1,5,20,10,60,30,1,1,0.8\n1,6,1,2,8,6,0,7,1\n3,5,21.5,10,60,30,1,1,1\n";

fn tracks(dataset: &Dataset) -> Vec<Option<u32>> {
    dataset.images.iter().flat_map(|image| &image.objects).map(|object| object.track).collect()
}

fn challenge() -> Folder {
    let folder = Folder::with(&[
        ("train/A/gt/gt.txt", ROWS),
        ("train/A/seqinfo.ini", "[Sequence]\r\nimDir = img1\r\nseqLength=3\r\n"),
        ("train/A/det/det.txt", "2,-1,20,10,60,30,0.9\n"),
        ("train/B/gt/gt.txt", "1,5,5,5,9,9,1,-4.15,7.35,0\n"),
        ("train/B/img1/000001.jpg", ""),
        ("test/C/det/det.txt", "1,-1,20,10,60,30,1,-1,-1,-1\n"),
        ("test/C/img1/000001.jpg", ""),
    ]);
    for frame in 1..=4 {
        folder.write(&format!("train/A/img1/{frame:06}.jpg"), picture(100, 50));
    }
    folder
}

#[test]
fn sequences_are_read_without_their_detections() {
    let folder = challenge();
    let first = [
        "000001 pedestrian 20 10 80 40",
        "000001 static person 1 2 9 8 difficult",
        "000003 pedestrian 21.5 10 81.5 40",
    ];
    assert_reads(&folder, &["train/A", "train/A/img1", "train/A/gt", "train/A/gt/gt.txt"], Format::Mot, &first);
    let dataset = folder.open().dataset;
    assert_eq!(
        (tracks(&dataset), &*labels(&dataset)[1]),
        ([5, 6, 5, 5].map(Some).to_vec(), "000001 pedestrian 5 5 14 14")
    );
    let states = images(&dataset);
    assert_eq!(states[0], "test/C/img1/000001.jpg test Unlabelled");
    assert_eq!(states[2], "train/A/img1/000002.jpg train Labelled");
    assert_eq!(states[4], "train/A/img1/000004.jpg train Unlabelled");
    let error = folder.try_open("train/A/det/det.txt", &OpenOptions::default()).err().unwrap();
    assert!(error.to_string().contains("detections"), "{error}");
}

#[test]
fn frames_that_are_not_named_from_one_go_by_their_order() {
    for names in [["frame_9", "frame_10"], ["000000", "000001"]] {
        let folder = Folder::with(&[("gt/gt.txt", "2,1,20,10,60,30,1,2,1\n"), ("gt/labels.txt", "dog\ncat\n")]);
        for name in names {
            folder.write(&format!("img1/{name}.PNG"), picture(100, 50));
        }
        assert_reads(&folder, &[""], Format::Mot, &[&format!("{} cat 20 10 80 40", names[1])]);
    }
}

#[test]
fn visdrone_videos_have_its_classes() {
    let folder = Folder::with(&[("sequences/v/0000001.jpg", ""), ("annotations/v.txt", "1,0,20,10,60,30,1,4,1,0\n")]);
    assert_reads(&folder, &["", "annotations/v.txt"], Format::Mot, &["0000001 car 20 10 80 40 truncated"]);
    assert_eq!(tracks(&folder.open().dataset), [Some(0)]);
}

#[test]
fn a_copy_keeps_the_ids_and_the_numbers_of_the_classes() {
    let (source, out) = (challenge(), Folder::with(&[]));
    let (has_succeeded, text) = run(&source, &format!("convert . --to mot --out {}", out.path("").display()));
    assert!(has_succeeded, "{text}");
    assert_eq!(out.read("train/A/gt/gt.txt"), ROWS.replace("0.8", "1"));
    assert_eq!(
        out.read("train/A/seqinfo.ini"),
        "[Sequence]\nname=A\nimDir=img1\nseqLength=3\nimWidth=100\nimHeight=50\nimExt=.jpg\n"
    );
    assert_eq!(labels(&out.open().dataset), labels(&source.open().dataset));
    assert!(formats::write_in_place(&source.open().dataset, Format::Mot, &Default::default()).is_err());
}

#[test]
fn clips_become_sequences_in_which_no_id_repeats_in_a_frame() {
    let object = |class, track| Object { track, ..boxed(class, [1.0, 2.0, 9.0, 8.0]) };
    let objects = vec![vec![object(0, Some(0))], vec![object(0, Some(0)), object(1, None)], vec![object(1, None)]];
    let (source, mut dataset) = dataset_of(vec![Class::named("dog"), Class::named("cat")], objects);
    for (image, name) in dataset.images.iter_mut().zip(["walk_frame_20.png", "walk_frame_5.png", "still.png"]) {
        source.write(name, picture(100, 50));
        Arc::make_mut(image).path = name.into();
    }
    let out = Folder::with(&[]);
    out.export(&dataset, Format::Mot);
    assert_eq!(out.read("walk/gt/gt.txt"), "1,1,1,2,8,6,1,1,1\n1,2,1,2,8,6,1,2,1\n2,1,1,2,8,6,1,1,1\n");
    assert_eq!(out.read("photos/gt/gt.txt"), "1,1,1,2,8,6,1,2,1\n");
    assert_eq!(class_names(&out.open().dataset), ["dog", "cat"]);
}
