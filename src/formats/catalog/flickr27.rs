//! Flickr Logos 27: `photo class subset x1 y1 x2 y2` for the training set, and `photo class` for the queries.

use rustc_hash::FxHashSet;

use super::toolkit::*;

pub const FORMAT: Definition =
    Definition::new(Capabilities::plain("Flickr Logos 27"), &["txt"], recognises, |input| list_documents(input, parse));

fn recognises(path: &Path, head: &str) -> bool {
    let fits = |row: Row| matches!(&row.fields()[..], [photo, _, rest @ ..] if is_image_name(Path::new(photo)) && rest.len() == 5 && rest.iter().all(|field| is_number(field)));
    file_name(path).ends_with("_set_annotation.txt") || rows(head).take(8).any(fits)
}

fn parse(_: &Path, text: &str) -> Parse<ParsedDocument> {
    let (mut parsed, mut seen) = (ParsedDocument::default(), FxHashSet::default());
    for row in rows(text) {
        let fields = row.fields();
        match read_row(row, &fields) {
            // A box is listed once for each subset that it is in.
            Ok(_) if fields.len() > 2 && !seen.insert([&fields[..2], &fields[3..]].concat()) => {}
            Ok(listed) => parsed.images.push(listed),
            Err(flaw) => parsed.flaws.push(flaw),
        }
    }
    Ok(parsed)
}

fn read_row(row: Row, fields: &[&str]) -> Parse<ListedImage> {
    let listed = |photo: &str| ListedImage { name: photo.to_owned(), ..ListedImage::default() };
    match *fields {
        // A query that shows a logo has no box for it, so only the others are fully labelled.
        [photo, class] if is_image_name(Path::new(photo)) => Ok(ListedImage {
            split: Some("query".into()),
            is_unlabelled: !class.eq_ignore_ascii_case("none"),
            ..listed(photo)
        }),
        [photo, class, _, x1, y1, x2, y2] => {
            let sides = row.numbers(&[x1, y1, x2, y2])?;
            let rect = corners([sides[0], sides[1], sides[2], sides[3]]).map_err(|message| row.flaw(message))?;
            let objects = vec![NamedObject::new(class, row.start, Object::boxed(0, rect))];
            Ok(ListedImage { objects, ..listed(photo) })
        }
        _ => Err(row.flaw("expected `photo class subset x1 y1 x2 y2`")),
    }
}
