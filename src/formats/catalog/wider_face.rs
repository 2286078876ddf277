//! WIDER FACE: a photo's name, the number of its faces, and `left top width height` with six attributes for each.
//! RetinaFace has `# name`, no number, and five landmarks in place of the attributes.

use super::toolkit::*;

const FACE: &str = "face";
/// Left and right are those of the image.
const LANDMARKS: [&str; 5] = ["left_eye", "right_eye", "nose", "left_mouth", "right_mouth"];
/// The box, then `blur expression illumination invalid occlusion pose`.
const WITH_ATTRIBUTES: usize = 10;
const INVALID: usize = 7;
/// The box, then `x y hidden` for each landmark.
const WITH_LANDMARKS: usize = 19;

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("WIDER FACE"), &["txt"], recognises, list).distinctive();

fn photo_in(row: Row<'_>) -> Option<&str> {
    Some(row.text.trim_start_matches('#').trim_start()).filter(|name| is_image_name(Path::new(name)))
}

fn count_in(row: &Row) -> Option<usize> {
    row.text.parse().ok()
}

fn recognises(_: &Path, head: &str) -> bool {
    let mut lines = rows::lines(head);
    let Some(first) = lines.next().filter(|row| photo_in(*row).is_some()) else { return false };
    if first.text.starts_with('#') {
        let is_in_pixels = |row: Row| read_face(row).is_ok() && !super::yolo::looks_like_row(row);
        return lines.find(|row| photo_in(*row).is_none()).is_some_and(is_in_pixels);
    }
    let count = lines.next().as_ref().and_then(count_in);
    count.is_some_and(|count| count == 0 || lines.take(4).any(|row| read_face(row).is_ok()))
}

fn list(input: &ReaderInput) -> Result<Contents> {
    let mut contents = list_documents(input, parse)?;
    let has_landmarks = contents.images.iter().flat_map(|image| &image.objects).any(|face| !face.landmarks.is_empty());
    if let Some(face) = contents.classes.find(FACE).filter(|_| has_landmarks) {
        let names = LANDMARKS.map(str::to_owned).to_vec();
        contents.classes.list[face].landmarks = LandmarkTemplate::with_sides(names, Vec::new());
    }
    Ok(contents)
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let mut parsed = ParsedDocument::default();
    let is_comment = |row: &Row| row.text.starts_with('#') && photo_in(*row).is_none();
    let lines: Vec<_> = rows::lines(text).filter(|row| !is_comment(row)).collect();
    // Whatever stands before a count is meant as a name, so the faces after it are not those of the photo above.
    let starts_photo = |at: usize| photo_in(lines[at]).is_some() || lines.get(at + 1).and_then(count_in).is_some();
    let mut starts: Vec<_> = (0..lines.len()).filter(|&at| at == 0 || starts_photo(at)).collect();
    starts.push(lines.len());
    for bounds in starts.windows(2) {
        let (first, mut faces) = (lines[bounds[0]], &lines[bounds[0] + 1..bounds[1]]);
        let Some(name) = photo_in(first) else {
            parsed.flaws.push(first.flaw("expected the name of a photo"));
            continue;
        };
        let mut image = ListedImage { name: name.to_owned(), ..ListedImage::default() };
        let count = faces.first().and_then(count_in);
        faces = &faces[usize::from(count.is_some())..];
        // A photo without faces has one row of zeros.
        if count == Some(0) && matches!(faces, [only] if only.fields().iter().all(|field| number(field) == Ok(0.0))) {
            faces = &[];
        }
        if count.map_or(!first.text.starts_with('#'), |count| count != faces.len()) {
            let message = format!("its number of faces should be {}, as many as there are rows", faces.len());
            image.take(Err(first.flaw(message)), &mut parsed.flaws);
        }
        for &row in faces {
            image.take(read_face(row), &mut parsed.flaws);
        }
        parsed.images.push(image);
    }
    Ok(parsed)
}

fn read_face(row: Row) -> Parse<NamedObject> {
    let mut fields = row.fields();
    // CVAT puts the class last.
    let class = if matches!(fields.len(), 5 | 11) { fields.pop_if(|last| !is_number(last)) } else { None };
    let numbers = row.numbers(&fields)?;
    if !matches!(numbers.len(), 4 | WITH_ATTRIBUTES | WITH_LANDMARKS..) {
        return Err(row.flaw("expected `left top width height`, alone or with six attributes or five landmarks"));
    }
    let flaw = |message| row.flaw(message);
    let mut object = Object::boxed(0, corner_and_size([0, 1, 2, 3].map(|at| numbers[at])).map_err(flaw)?);
    object.flags.difficult = numbers.len() == WITH_ATTRIBUTES && numbers[INVALID] != 0.0;
    for &[x, y, hidden] in numbers.get(4..WITH_LANDMARKS).unwrap_or_default().as_chunks().0 {
        let position = Point::new(coordinate(x).map_err(flaw)?, coordinate(y).map_err(flaw)?);
        let visibility = if hidden == 0.0 { Visibility::Visible } else { Visibility::Hidden };
        let is_absent = hidden < 0.0 || x == -1.0 && y == -1.0;
        object.landmarks.push(if is_absent { Landmark::default() } else { Landmark { position, visibility } });
    }
    if !object.landmarks.iter().any(Landmark::is_placed) {
        object.landmarks.clear();
    }
    Ok(NamedObject::new(class.unwrap_or(FACE), row.start, object))
}
