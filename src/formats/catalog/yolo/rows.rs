//! The rows of a YOLO label file: boxes, boxes with landmarks, and polygons, in fractions of the image.

use super::label_files::{label_file, mirrored_folder};
use super::outlines;
use super::pose::is_absent_mark;
use crate::formats::catalog::toolkit::*;

pub const MOST_CLASSES: usize = 100_000;
pub const MOST_LANDMARKS: usize = 1000;
/// Enough to bring back a hundredth of a pixel in any image.
pub const DECIMALS: i32 = 8;
/// The size that labels are shown at when their image cannot tell its own.
const STAND_IN_SIZE: PixelSize = PixelSize::new(1000, 1000);

#[derive(Clone, Copy)]
pub struct Pose {
    pub landmarks: usize,
    pub has_visibility: bool,
}

impl Pose {
    fn numbers_per_landmark(self) -> usize {
        2 + usize::from(self.has_visibility)
    }

    /// Without a `kpt_shape`, rows still give themselves away by a 0, 1 or 2 in every third place.
    pub fn guess(numbers: &[f64]) -> Option<Self> {
        let (triples, []) = numbers.as_chunks::<3>() else { return None };
        let states = triples.iter().map(|triple| triple[2]);
        let fits = states.clone().all(|state| [-1.0, 0.0, 1.0, 2.0].contains(&state));
        let is_no_polygon = triples.len() % 2 == 1 || states.clone().any(|state| state == 2.0) || triples.len() > 3;
        (fits && is_no_polygon).then_some(Self { landmarks: triples.len(), has_visibility: true })
    }
}

#[derive(Clone, Copy)]
pub struct Rows {
    pub pose: Option<Pose>,
    /// Whether a `kpt_shape` or the like states it.
    pub is_pose_declared: bool,
    pub named_classes: usize,
    /// Whether the dataset has polygons or oriented boxes, so that a plain box is written as its corners.
    pub has_shapes: bool,
}

pub fn looks_like_row(row: Row) -> bool {
    row.numbers(&row.fields()).is_ok_and(|numbers| {
        numbers.len() >= 5 && numbers[0].fract() == 0.0 && numbers[1..5].iter().all(|n| is_fraction(*n))
    })
}

pub fn class_number(row: Row, number: f64) -> Parse<ClassIndex> {
    let is_class = number.fract() == 0.0 && (0.0..MOST_CLASSES as f64).contains(&number);
    if is_class { Ok(number as usize) } else { Err(row.flaw(format!("{number} is not a class number"))) }
}

/// The box of `centre x, centre y, width, height`.
pub fn fractions_to_rect(row: Row, numbers: &[f64], size: Size) -> Parse<Rect> {
    check_fractions(row, &numbers[..4])?;
    let center = Point::new(numbers[0] * size.width, numbers[1] * size.height);
    Ok(Rect::from_center_size(center, Size::new(numbers[2] * size.width, numbers[3] * size.height)))
}

fn check_fractions(row: Row, numbers: &[f64]) -> Parse<()> {
    match numbers.iter().find(|number| !is_fraction(**number)) {
        Some(number) => Err(row.flaw(format!("{number} is not a fraction of the image, as YOLO's coordinates are"))),
        None => Ok(()),
    }
}

impl Rows {
    /// The layout of the landmarks among a row's numbers after its class, if it has any.
    fn pose_of(&self, numbers: &[f64]) -> Option<Pose> {
        let fits = |pose: &Pose| numbers.len() == 4 + pose.landmarks * pose.numbers_per_landmark();
        self.pose.or_else(|| Pose::guess(numbers.get(4..)?)).filter(fits)
    }

    fn read_row(&self, row: Row, size: Size) -> Parse<Object> {
        let numbers = row.numbers(&row.fields())?;
        let Some((&class, numbers)) = numbers.split_first().filter(|(_, rest)| rest.len() >= 4) else {
            return Err(row.flaw("expected `class x y width height`"));
        };
        let mut object =
            Object { class: class_number(row, class)?, record: Some(row.start as u32), ..Object::default() };
        let point = |xy: &[f64]| Point::new(xy[0] * size.width, xy[1] * size.height);
        if let Some(pose) = self.pose_of(numbers) {
            let landmark = |stated: &[f64]| {
                let is_absent = stated[0] < 0.0 || stated[1] < 0.0 || stated[..2] == [0.0, 0.0];
                let visibility =
                    Visibility::from_number(stated.get(2).copied().unwrap_or(if is_absent { 0.0 } else { 2.0 }));
                check_fractions(row, if visibility == Visibility::Absent { &[] } else { &stated[..2] })?;
                Ok(Landmark { position: point(stated), visibility })
            };
            object.landmarks = numbers[4..].chunks(pose.numbers_per_landmark()).map(landmark).collect::<Parse<_>>()?;
        } else if let Some(pose) = self.pose.filter(|_| numbers.len() > 5) {
            let expected = 5 + pose.landmarks * pose.numbers_per_landmark();
            let (count, landmarks) = (numbers.len() + 1, pose.landmarks);
            return Err(row.flaw(format!("has {count} numbers, where {landmarks} landmarks need {expected}")));
        } else if numbers.len() > 5 {
            check_fractions(row, numbers)?;
            if numbers[4..].chunks(2).any(is_absent_mark) {
                return Err(row.flaw("seems to have landmarks; give their number as kpt_shape in data.yaml"));
            }
            // A last number without a partner is a score.
            let Object { rect, shape, .. } = outlines::read(numbers.chunks_exact(2).map(point).collect());
            return Ok(Object { rect, shape, ..object });
        }
        Ok(Object { rect: Some(fractions_to_rect(row, numbers, size)?), ..object })
    }
}

impl SidecarReader for Rows {
    fn parse(&self, text: &str, image: &Path) -> Parse<Labels> {
        let mut labels = Labels::default();
        let Some(first) = rows::rows(text).next() else { return Ok(labels) };
        labels.size = upright_size(image).ok();
        if labels.size.is_none() && !image.as_os_str().is_empty() {
            labels.is_unusable = true;
            labels.doubts.push(first.flaw("cannot be put in pixels, because its image cannot be read"));
        }
        for row in rows::rows(text) {
            let object = self.read_row(row, labels.size.unwrap_or(STAND_IN_SIZE).into());
            if let Some(object) = object.as_ref().ok().filter(|object| (1..=object.class).contains(&self.named_classes))
            {
                labels
                    .doubts
                    .push(row.flaw(format!("class {} has no name; there are {}", object.class, self.named_classes)));
            }
            labels.take(object.map(|object| NamedObject { object, ..NamedObject::default() }));
        }
        let mut objects = labels.objects.iter().map(|found| &found.object);
        let first_shape = objects.next().map(|object| object.shape.is_box());
        if let Some(other) = objects.find(|object| Some(object.shape.is_box()) != first_shape) {
            let message = "mixes boxes and polygons, which trainers misread or skip";
            labels.doubts.push(Flaw::new(other.record.unwrap_or_default() as usize, message));
        }
        if let Some(row) =
            rows::rows(text).find(|row| row.text.contains([',', ';'])).filter(|_| labels.skipped.is_empty())
        {
            labels.doubts.push(row.flaw("has commas or semicolons, which lookonce reads but trainers do not"));
        }
        Ok(labels)
    }

    fn finish(&self, images: &mut [ImageEntry]) {
        outlines::orient(images);
    }
}

impl SidecarWriter for Rows {
    fn label_file(&self, image: &Path) -> PathBuf {
        label_file(mirrored_folder(folder_of(image)).as_deref().unwrap_or(folder_of(image)), image)
    }

    fn blank(&self, _: &LabelTarget) -> String {
        String::new()
    }

    fn patch(&self, text: &str, changes: &Changes, target: &LabelTarget) -> Parse<Patch> {
        let size = std::cell::LazyCell::new(|| target.size());
        let size =
            || size.map(Size::from).ok_or_else(|| Flaw::new(0, "cannot be written, because its image cannot be read"));
        let (mut patch, pose) = (Patch::default(), self.pose.or_else(|| undeclared_pose(text, changes)));
        for &start in &changes.removed {
            Row::at(text, start).remove(&mut patch, text);
        }
        // Trainers skip a file that mixes corners and boxes. One that came so has only its edited rows rewritten.
        let was_box = |kept: &Kept| kept.before.shape.is_box();
        let mut objects = changes.kept.iter().map(|kept| kept.after).chain(changes.added.iter().copied());
        let in_corners =
            objects.any(|object| !object.shape.is_box()) || self.has_shapes && !changes.kept.iter().any(was_box);
        let boxes_become_corners = in_corners && changes.kept.iter().all(was_box);
        let is_mixed = changes.kept.iter().any(was_box) && !changes.kept.iter().all(was_box);
        for kept in &changes.kept {
            let row = Row::at(text, kept.start);
            let fields = row.fields();
            if kept.before.class != kept.after.class {
                patch.replace(row.span_of(fields[0]), kept.after.class.to_string());
            }
            let stays_box = was_box(kept) && kept.after.shape.is_box() && !boxes_become_corners;
            let is_changed = kept.is_moved() || kept.has_other_landmarks() || kept.is_reshaped();
            if !is_changed && !boxes_become_corners {
                continue;
            }
            let [old_size, size] = [changes.old_size.map_or(size()?, Size::from), size()?];
            if stays_box {
                self.change_box(&mut patch, row, kept, pose, [old_size, size]);
            } else if !in_corners {
                outlines::rewrite(&mut patch, row, &self.box_and_landmark_numbers(kept.after, None, size));
            } else {
                let (old, new) = (outlines::numbers(kept.before, old_size), outlines::numbers(kept.after, size));
                let is_same = old.len() == new.len() && old.iter().zip(&new).all(|(a, b)| outlines::is_same(*a, *b));
                if was_box(kept) || !is_same {
                    outlines::rewrite(&mut patch, row, &new);
                }
            }
        }
        let row = |object: &&Object| {
            let numbers = match in_corners && !(is_mixed && object.shape.is_box()) {
                true => outlines::numbers(object, size()?),
                false => self.box_and_landmark_numbers(object, pose, size()?),
            };
            let numbers = numbers.into_iter();
            Ok(numbers.fold(object.class.to_string(), |row, number| row + " " + &decimal(number, DECIMALS)))
        };
        rows::append(&mut patch, text, changes.added.iter().map(row).collect::<Parse<Vec<_>>>()?);
        Ok(patch)
    }
}

impl Rows {
    /// Rewrites those of a row's numbers after its class that have changed. `sizes` are the image's then and now.
    fn change_box(&self, patch: &mut Patch, row: Row, kept: &Kept, pose: Option<Pose>, sizes: [Size; 2]) {
        let [old_size, new_size] = sizes;
        let fields = &row.fields()[1..];
        let pose = pose_in_row(row, kept.before).or(pose);
        let numbers_of = |object: &Object, size: Size| self.box_and_landmark_numbers(object, pose, size);
        let (old, new) = (numbers_of(kept.before, old_size), numbers_of(kept.after, new_size));
        for (index, number) in new.iter().enumerate() {
            let text = decimal(*number, DECIMALS);
            let has_changed = old.get(index).is_none_or(|old| !outlines::is_same(*old, *number));
            match fields.get(index) {
                Some(field) if has_changed || index >= 4 && fields.len() < new.len() => {
                    patch.replace(row.span_of(field), text)
                }
                Some(_) => {}
                None => patch.insert(row.span().end, format!(" {text}")),
            }
        }
    }

    fn box_and_landmark_numbers(&self, object: &Object, pose: Option<Pose>, size: Size) -> Vec<f64> {
        let rect = object.bounds().unwrap_or_default();
        let mut numbers = fractions([rect.center(), Point::new(rect.width(), rect.height())], size);
        let Some(pose) = pose else { return numbers };
        // Ultralytics rejects -1, and the trainers that need no `kpt_shape` take 0 for a place.
        let absent = if !self.is_pose_declared && !pose.has_visibility { -1.0 } else { 0.0 };
        for landmark in padded(object, pose.landmarks).take(pose.landmarks) {
            let (position, visibility) = (landmark.position, f64::from(landmark.visibility as u8));
            let stated = [position.x / size.width, position.y / size.height, visibility];
            numbers.extend(&(if landmark.is_placed() { stated } else { [absent; 3] })[..pose.numbers_per_landmark()]);
        }
        numbers
    }
}

/// The layout of the landmarks that were read from a row.
fn pose_in_row(row: Row, read: &Object) -> Option<Pose> {
    let landmarks = read.landmarks.len();
    (landmarks > 0).then(|| Pose { landmarks, has_visibility: row.fields().len() == 5 + 3 * landmarks })
}

/// The layout that new rows need to match the others in a dataset without a `kpt_shape`.
fn undeclared_pose(text: &str, changes: &Changes) -> Option<Pose> {
    changes.kept.iter().find_map(|kept| pose_in_row(Row::at(text, kept.start), kept.before)).or_else(|| {
        let mut objects = changes.added.iter().copied().chain(changes.kept.iter().map(|kept| kept.after));
        let object = objects.find(|object| placed(object).next().is_some())?;
        let landmarks = changes.classes[object.class].landmarks.names.len().max(object.landmarks.len());
        Some(Pose { landmarks, has_visibility: false })
    })
}

pub fn fractions(points: impl IntoIterator<Item = Point>, size: Size) -> Vec<f64> {
    points.into_iter().flat_map(|point| [point.x / size.width, point.y / size.height]).collect()
}
