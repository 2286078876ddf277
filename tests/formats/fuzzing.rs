//! Damaged files give errors or problems, never a panic, and whatever still opens can be edited and read back.
//!
//! `FUZZ_ROUNDS=20000 cargo test fuzzing` searches for longer.

use lookonce::dataset::editing::objects::{set_geometry, shift};
use lookonce::dataset::problems::label_problems;
use lookonce::dataset::{Edit, Landmark};
use lookonce::formats::{BoxLayout, Format, OpenOptions, Opened, read_predictions};
use lookonce::geometry::{Point, Rect};

use super::common::*;

const TOKENS: [&str; 30] = [
    "",
    " ",
    "\n",
    "\r",
    ",",
    ";",
    "\"",
    "'",
    "{",
    "}",
    "[",
    "]",
    "<",
    "/>",
    ":",
    "-",
    "#",
    "é",
    "\u{feff}",
    "0",
    "1",
    "2",
    "-1",
    "1e308",
    "9223372036854775807",
    "null",
    "NaN",
    "[]",
    "{}",
    "../",
];

fn seeds() -> Vec<(Format, Vec<(&'static str, String)>)> {
    let labelme = r#"{"shapes": [{"label": "a", "points": [[1, 1], [9, 9]], "shape_type": "rectangle", "group_id": 1, "flags": {}},
{"label": "p", "points": [[2, 2]], "shape_type": "point", "group_id": 1},
{"label": "q", "points": [[2, 2]], "shape_type": "point", "group_id": 2, "object_label": "a"},
{"label": "b", "points": [[1, 1], [8, 1], [4, 4]], "shape_type": "polygon", "group_id": 1},
{"label": "b", "points": [[11, 1], [18, 1], [14, 4]], "group_id": 1},
{"label": "a", "points": [[5, 1], [9, 5], [5, 9], [1, 5]], "shape_type": "rotation", "direction": 0.785},
{"label": "a", "points": [[3, 3], [3, 3]], "shape_type": "mask",
"mask": "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="},
{"label": "b", "points": [[1, 1], [4, 4]], "shape_type": "circle"}], "imagePath": "a.jpg", "imageWidth": 100, "imageHeight": 50}"#;
    let cvat = r##"<annotations><meta><task><labels><label><name>a</name><color>#102030</color></label></labels></task></meta>
<image name="a.jpg" width="100" height="50">
<box label="a" xtl="1" ytl="1" xbr="9" ybr="9" group_id="1"/>
<skeleton label="a" group_id="1"><points label="p" points="1,2" outside="0"/></skeleton>
<points label="b" points="1,2;3,4"/>
<polygon label="b" points="1,1;8,1;4,4" group_id="2"/><polygon label="b" points="11,1;18,1;14,4" group_id="2"/>
<box label="a" xtl="1" ytl="1" xbr="9" ybr="5" rotation="30"/>
<mask label="a" rle="0, 2, 3, 1" left="4" top="6" width="3" height="2"/>
<ellipse label="b" cx="5" cy="5" rx="2" ry="1" rotation="30"/>
</image>
</annotations>"##;
    let annotations = r#"{"id": 1, "image_id": 7, "category_id": 1, "bbox": [1, 1, 5, 5], "keypoints": [1, 1, 2, 0, 0, 0]},
{"id": 3, "image_id": 7, "category_id": 1, "segmentation": {"size": [50, 100], "counts": [100, 20, 4880]}, "iscrowd": 1},
{"id": 4, "image_id": 7, "category_id": 1, "segmentation": {"size": [50, 100], "counts": "T3d0n0A_f4"}},
{"id": 5, "image_id": 7, "category_id": 1, "bbox": [9, 9, 5, 2], "attributes": {"rotation": 30}},
{"id": 2, "image_id": 7, "category_id": 1, "segmentation": [[1, 1, 5, 1, 3, 3]], "iscrowd": 0}"#;
    let label_studio = r#"[{"data": {"image": "a.jpg"}, "annotations": [{"result": [{"original_width": 100, "original_height": 50, "value": {"x": 1, "y": 2, "width": 3, "height": 4, "rotation": 5, "rectanglelabels": ["a"]}}]}]}]"#;
    let turned = "<object><type>robndbox</type><name>a</name><robndbox><cx>9</cx><cy>9</cy><w>8</w><h>2</h><angle>1</angle></robndbox></object>";
    let polygon = voc_object("b").replace(
        "<bndbox>",
        "<polygon><x1>10</x1><y1>10</y1><x2>30</x2><y2>10</y2><x3>10</x3><y3>20</y3></polygon><bndbox>",
    );
    let one = |format, name, text: &str| (format, vec![(name, text.to_owned())]);
    let two =
        |format, files: [(&'static str, &str); 2]| (format, files.map(|(name, text)| (name, text.to_owned())).to_vec());
    vec![
        one(Format::LabelMe, "a.json", labelme),
        one(Format::Cvat, "set.xml", cvat),
        one(Format::Voc, "a.xml", &voc(&(voc_object("a") + &voc_object("b")))),
        one(Format::Voc, "a.xml", &voc(&(polygon + turned))),
        one(Format::Dota, "a.txt", "gsd:0.2\n5 1 8 3 5 5 2 3 a 0\n"),
        one(
            Format::Coco,
            "set.json",
            &coco(r#"{"id": 1, "name": "a", "keypoints": ["p", "q"], "skeleton": [[1, 2]]}"#, annotations),
        ),
        two(Format::Yolo, [("a.txt", "0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.5 0.2 0.3 0.6\n"), ("classes.txt", "a\nb\n")]),
        two(
            Format::Yolo,
            [
                ("a.txt", "0 0.5 0.5 0.2 0.2 0.5 0.5 2\n1 0.5 0.5 0.2 0.2\n"),
                ("data.yaml", "train: .\nkpt_shape: [1, 3]\nflip_idx: [0]\nnames:\n  0: a\n  1: b\n"),
            ],
        ),
        one(Format::FlickrLogos32, "classes/masks/b/b.jpg.bboxes.txt", "x y width height\n1 2 3 4\n5 6 7 8\n"),
        one(Format::FlickrLogos27, "a_set_annotation.txt", "a.jpg a 1 1 2 3 4\na.jpg none\n"),
        two(Format::FlickrLogos47, [("a.gt_data.txt", "1 2 3 4 0 -1 m 0 0\n"), ("className2ClassID.txt", "a\t0\n")]),
        one(Format::Csv, "set.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,50,a,1,2,3,4\n"),
        one(
            Format::CreateMl,
            "set.json",
            r#"[{"image": "a.jpg", "annotations": [{"label": "a", "coordinates": {"x": 5, "y": 5, "width": 2, "height": 2}}]}]"#,
        ),
        one(Format::LabelStudio, "set.json", label_studio),
        one(
            Format::Dlib,
            "set.xml",
            "<dataset><images><image file='a.jpg'><box top='1' left='1' width='5' height='5'><part name='0' x='1' y='1'/></box></image></images></dataset>",
        ),
        one(Format::Kitti, "a.txt", "Car 0.5 0 -1 1 2 3 4 1 1 1 1 1 1 1\nDontCare -1 -1 -10 1 2 3 4 1 1 1 1 1 1 1\n"),
        one(Format::VisDrone, "a.txt", "10,20,30,4,1,4,0,0\n10,20,30,4,0,0,0,0\n"),
        two(
            Format::Mot,
            [("gt/gt.txt", "1,1,10,20,30,4,1,1,1\n2,1,10,20,30,4,0,2,1\n"), ("seqinfo.ini", "imDir=.\nseqLength=2\n")],
        ),
        one(Format::WiderFace, "set.txt", "a.jpg\n1\n1 2 3 4 0 0 0 1 0 0\nb.jpg\n0\n0 0 0 0 0 0 0 0 0 0\n"),
        one(
            Format::OpenImages,
            "set.csv",
            "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na,/m/1,0.1,0.2,0.3,0.4,1\n",
        ),
        one(Format::Makesense, "set.csv", "a,1,2,3,4,a.jpg,100,50\nb,1,2,3,4,a.jpg,100,50\n"),
        one(
            Format::Via,
            "set.json",
            r#"{"a": {"filename": "a.jpg", "regions": [{"shape_attributes": {"name": "polygon", "all_points_x": [1, 5, 3], "all_points_y": [1, 1, 4]}, "region_attributes": {"class": {"a": true}}}]}}"#,
        ),
        one(Format::Text, "a.txt", "a 1 2 3 4\nb c 1 2 3 4 difficult\n"),
    ]
}

fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let mut parts: Vec<_> =
        text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect();
    for _ in 0..random.usize(1..4) {
        let (at, token) = (random.usize(..parts.len()), TOKENS[random.usize(..TOKENS.len())].as_bytes());
        match random.u8(..8) {
            0 => parts.truncate(at + 1),
            1 => parts.insert(at, token),
            2 => parts[at] = parts[random.usize(..parts.len())],
            _ => {
                let word = (at..parts.len()).find(|&at| parts[at].first().is_some_and(u8::is_ascii_alphanumeric));
                parts[word.unwrap_or(at)] = token;
            }
        }
    }
    String::from_utf8(parts.concat()).unwrap()
}

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap())
}

fn edit_and_read_back(folder: &Folder, mut opened: Opened, random: &mut fastrand::Rng) {
    let Some(image) = opened.dataset.images.iter().position(|image| !image.objects.is_empty()) else { return };
    let edit = Edit::objects("Change", &opened.dataset, image, |objects| {
        let index = random.usize(..objects.len());
        match random.u8(..7) {
            0 => drop(objects.remove(index)),
            1 => objects.push(boxed(objects[index].class, [2.0, 2.0, 6.0, 6.0])),
            2 => objects[index].landmarks = vec![Landmark::visible(Point::new(4.0, 4.0))],
            4 => shift(&mut objects[index], 1.0, 0.0),
            5 => set_geometry(
                &mut objects[index],
                polygons(&[&[[2.0, 2.0], [42.0, 2.0], [42.0, 22.0], [22.0, 22.0], [2.0, 21.0]]]),
            ),
            6 => set_geometry(&mut objects[index], turned([20.0, 20.0, 16.0, 8.0], 30.0)),
            _ => objects[index].rect = Some(Rect::new(2.0, 2.0, 7.0, 7.0)),
        }
    });
    if opened.store.rules().check(&opened.dataset, &edit).is_ok() {
        let before = folder.files();
        commit(&mut opened, edit);
        let reopened =
            folder.try_open("", &OpenOptions { format: Some(opened.format), ..OpenOptions::default() }).unwrap();
        // A record that was read with doubt may rightly read otherwise once its neighbours have changed.
        if opened.problems.is_empty() {
            let texts = |files: std::collections::BTreeMap<String, String>| {
                files.into_iter().filter(|(name, _)| !name.ends_with(".jpg")).collect::<Vec<_>>()
            };
            assert_eq!(
                labels(&reopened.dataset),
                labels(&opened.dataset),
                "{:#?} became {:#?}",
                texts(before),
                texts(folder.files())
            );
        }
    }
}

#[test]
fn damaged_label_files() {
    for (format, files) in seeds() {
        let folder = Folder::with(&[("a.jpg", ""), ("classes/jpg/b/b.jpg", "")]);
        for seed in 0..rounds() {
            let mut random = fastrand::Rng::with_seed(seed);
            let damaged = random.usize(..files.len());
            files.iter().enumerate().for_each(|(index, (name, text))| {
                folder.write(name, if index == damaged { mutate(text, &mut random) } else { text.clone() })
            });
            let options = OpenOptions { format: Some(format).filter(|_| seed % 4 > 0), ..OpenOptions::default() };
            if let Ok(opened) = folder.try_open("", &options) {
                assert!(label_problems(&opened.dataset).iter().all(|problem| problem.image.is_some()));
                let rects = opened.dataset.images.iter().flat_map(|image| &image.objects).map(|object| object.bounds());
                assert!(
                    rects.into_iter().all(|rect| rect.is_some_and(|rect| rect.area().is_finite())),
                    "{format} {seed}"
                );
                edit_and_read_back(&folder, opened, &mut random);
            }
            let _ = std::fs::remove_dir_all(folder.path(".lookonce"));
        }
    }
}

#[test]
fn damaged_predictions() {
    let (source, folder) = (pets(Format::Coco, 1), Folder::with(&[]));
    let dataset = source.open().dataset;
    let results = r#"[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}, {"image_id": 1, "category_id": 2, "keypoints": [1, 2, 1], "score": 1}]"#;
    for (name, text) in [
        ("r.json", results),
        ("0.txt", "0 0.5 0.5 0.1 0.1 0.9\n1 0.1 0.1 0.5 0.2 0.3 0.6 0.5\n"),
        ("0.txt", "cat 0.9 1 2 3 4\n"),
    ] {
        for seed in 0..rounds() {
            folder.write(name, mutate(text, &mut fastrand::Rng::with_seed(seed)));
            if let Ok(read) = read_predictions(&folder.path(name), &dataset, BoxLayout::Corners) {
                assert!(
                    read.detections[0]
                        .iter()
                        .all(|found| found.class < read.classes.len() && (found.score + found.rect.area()).is_finite())
                );
            }
        }
    }
}
