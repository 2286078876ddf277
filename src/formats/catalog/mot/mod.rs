//! MOTChallenge: a folder per sequence, with its frames in `img1` and
//! `frame,id,left,top,width,height,counts,class,visibility` in `gt/gt.txt`.

mod create;
mod frames;

use rustc_hash::FxHashSet;

use super::toolkit::*;
use super::visdrone;
use crate::formats::reading::NameResolver;
use frames::{Frames, drone_frames};

const GROUND_TRUTH: &str = "gt.txt";
/// CVAT's list of the classes, which stands in for [`CLASSES`].
const CLASS_LIST: &str = "labels.txt";
/// From class 1.
const CLASSES: [&str; 13] = [
    "pedestrian",
    "person on vehicle",
    "car",
    "bicycle",
    "motorbike",
    "non motorized vehicle",
    "static person",
    "distractor",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "reflection",
    "crowd",
];

const CAPABILITIES: Capabilities = Capabilities {
    has_sequence_folders: true,
    lists_classes: true,
    states_image_size: false,
    flags: Flags { difficult: true, truncated: false, crowd: true },
    ..Capabilities::plain("MOT")
};

pub const FORMAT: Definition =
    Definition { create: create::create, ..Definition::new(CAPABILITIES, &["txt"], recognises, list).distinctive() };

/// Detections and trackers' results are recognised too, so that no other format takes them for its labels.
fn recognises(path: &Path, head: &str) -> bool {
    let least = if is_called(path, GROUND_TRUTH) || is_called(path, "det.txt") { 6 } else { 9 };
    let fits = |row: Row| {
        let numbers = row.numbers(&row.fields()).unwrap_or_default();
        row.text.contains(',')
            && (least..=10).contains(&numbers.len())
            && numbers[..2].iter().all(|number| number.fract() == 0.0)
            && !numbers[2..6].iter().all(|number| is_fraction(*number))
            && numbers[4..6].iter().all(|length| *length > 0.0)
    };
    let is_yolo = || rows(head).next().is_some_and(super::yolo::looks_like_row);
    rows(head).take(4).any(fits) || path.ends_with("gt/gt.txt") && !is_yolo()
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = Contents::default();
    let is_drone = |file: &PathBuf| drone_frames(input.root(), file).is_some();
    let files = input.documents()?;
    let (truths, others): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| is_called(file, GROUND_TRUTH) || is_drone(file));
    if let Some(first) = others.first() {
        let cause =
            format!("MOT's labels are in gt/{GROUND_TRUTH}, and other files hold detections or a tracker's results");
        if input.survey.named.is_some() {
            return Err(Error::file(input.root().join(first), format!("is not read: {cause}")));
        }
        let more = if others.len() > 1 { format!(" and {} more", others.len() - 1) } else { String::new() };
        contents.remarks.push(format!("left out {}{more}: {cause}", first.display()));
    }
    for file in &truths {
        read_sequence(input, file, &mut contents)?;
    }
    let listed: FxHashSet<_> = contents.images.iter().map(|image| image.path.clone()).collect();
    for image in input.survey.images.iter().filter(|image| !listed.contains(*image)) {
        contents.push(unlabelled(image), folder_of(folder_of(image)).join("gt").join(GROUND_TRUTH).into());
    }
    if truths.into_iter().any(is_drone) {
        visdrone::adapt(&mut contents);
    }
    Ok(contents)
}

/// What the numbers after a box mean in one file.
enum Columns {
    /// VisDrone's videos have its own.
    Drone,
    /// MOT15 has pedestrians alone, and a place in the world where later sets have the class.
    World,
    /// With the names of the classes, if the sequence lists its own.
    Classes(Option<Vec<String>>),
}

impl Columns {
    fn of(input: &ReaderInput, file: &Path, text: &str) -> Result<Self> {
        if drone_frames(input.root(), file).is_some() {
            return Ok(Self::Drone);
        }
        let list = input.files.read(&file.with_file_name(CLASS_LIST))?;
        let names = list.map(|list| rows::lines(&list).map(|row| row.text.to_owned()).collect());
        let is_place = |row: Row| matches!(row.fields()[..], [_, _, _, _, _, _, _, x, _, _] if number(x).is_ok_and(|x| x.fract() != 0.0));
        Ok(if names.is_none() && rows(text).any(is_place) { Self::World } else { Self::Classes(names) })
    }

    fn read(&self, row: Row) -> Parse<NamedObject> {
        let numbers = row.numbers(&row.fields())?;
        let &[_, id, left, top, width, height, ref rest @ ..] = &numbers[..] else {
            return Err(row.flaw("expected `frame,id,left,top,width,height,counts,class,visibility`"));
        };
        if id.fract() != 0.0 || id > f64::from(u32::MAX) {
            return Err(row.flaw(format!("{id} is not a track id")));
        }
        let mut found = match self {
            Self::Drone => visdrone::read_object(row, &numbers[2..])?,
            _ => {
                let rect = corner_and_size([left, top, width, height]).map_err(|message| row.flaw(message))?;
                let class = self.class(row, rest.get(1).copied().filter(|class| *class != -1.0))?;
                let crowd = class == "crowd";
                let flags = Flags { crowd, difficult: !crowd && rest.first() == Some(&0.0), truncated: false };
                NamedObject::new(class, row.start, Object { flags, ..Object::boxed(0, rect) })
            }
        };
        found.object.track = (id >= 0.0).then_some(id as u32);
        Ok(found)
    }

    fn class(&self, row: Row, stated: Option<f64>) -> Parse<String> {
        let Self::Classes(names) = self else { return Ok(CLASSES[0].to_owned()) };
        let class = match (stated, names) {
            (Some(stated), _) => super::yolo::class_number(row, stated)?,
            (None, Some(names)) if names.len() > 1 => return Ok(String::new()),
            (None, _) => 1,
        };
        let name = class.checked_sub(1).and_then(|index| match names {
            Some(names) => names.get(index).map(String::as_str),
            None => CLASSES.get(index).copied(),
        });
        Ok(name.map_or_else(|| placeholder_name(class), str::to_owned))
    }
}

fn frame_of(row: Row) -> Parse<u64> {
    let frame = row.numbers(&Vec::from_iter(row.fields().into_iter().take(1)))?.pop().unwrap_or(-1.0);
    let is_frame = frame >= 0.0 && frame.fract() == 0.0;
    if is_frame { Ok(frame as u64) } else { Err(row.flaw(format!("{frame} is not the number of a frame"))) }
}

fn read_sequence(input: &ReaderInput, file: &Path, contents: &mut Contents) -> Result<()> {
    let (text, mut flaws) = (input.read(file)?, Vec::new());
    let columns = Columns::of(input, file, &text)?;
    if let Columns::Classes(Some(names)) = &columns {
        for name in names {
            contents.classes.declare_if_new(Class::named(name));
        }
    }
    let mut listed = std::collections::BTreeMap::<_, ListedImage>::new();
    for row in rows(&text) {
        match frame_of(row) {
            Ok(frame) => listed.entry(frame).or_default().take(columns.read(row), &mut flaws),
            Err(flaw) => flaws.push(flaw),
        }
    }
    let is_lost = !flaws.is_empty() && listed.values().all(|image| image.objects.is_empty());
    let frames = Frames::of(input, file, &Vec::from_iter(listed.keys().copied()))?;
    contents.remarks.extend(frames.remark);
    let (label_file, mut resolver) = (Arc::<Path>::from(file), NameResolver::default());
    for (frame, path) in frames.paths {
        let state = match listed.get(&frame) {
            Some(image) => image.state(),
            None if is_lost => LabelState::Unreadable,
            None if frames.length.is_some_and(|length| frame > length) => LabelState::Unlabelled,
            None => LabelState::Labelled,
        };
        let image = contents.push(ImageEntry { state, ..unlabelled(&path) }, label_file.clone());
        for found in listed.remove(&frame).unwrap_or_default().objects {
            resolver.add(contents, image, found);
        }
    }
    contents.report(file, &text, flaws);
    Ok(())
}
