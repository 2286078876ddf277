//! Flickr Logos 27: `photo class subset x1 y1 x2 y2` for the training set, and `photo class` for the queries.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::dataset::Object;
use crate::formats::contents::{Contents, Source};
use crate::formats::discovery::names::file_name;
use crate::formats::documents::{self, Listed, Sheet};
use crate::formats::gathering::Found;
use crate::formats::syntax::rows::{Row, is_number, rows};
use crate::formats::syntax::{Parse, corners};
use crate::formats::{Format, LabelFormat};
use crate::imaging::is_image_name;

pub struct Flickr27;

impl LabelFormat for Flickr27 {
    fn extensions(&self) -> &'static [&'static str] {
        &["txt"]
    }

    fn recognises(&self, path: &Path, head: &str) -> bool {
        let fits = |row: Row| matches!(&row.fields()[..], [photo, _, rest @ ..] if is_image_name(Path::new(photo)) && rest.len() == 5 && rest.iter().all(|field| is_number(field)));
        file_name(path).ends_with("_set_annotation.txt") || rows(head).take(8).any(fits)
    }

    fn stands_alone(&self, _: &Path) -> bool {
        true
    }

    fn list(&self, source: &Source) -> Result<Contents> {
        Ok(documents::read(source, Format::FlickrLogos27, |_, text| Ok(parse(text)))?.0)
    }
}

fn parse(text: &str) -> Sheet {
    let (mut sheet, mut seen) = (Sheet::default(), FxHashSet::default());
    for row in rows(text) {
        let fields = row.fields();
        match read_row(row, &fields) {
            // A box is listed once for each subset that it is in.
            Ok(_) if fields.len() > 2 && !seen.insert([&fields[..2], &fields[3..]].concat()) => {}
            Ok(listed) => sheet.images.push(listed),
            Err(flaw) => sheet.flaws.push(flaw),
        }
    }
    sheet
}

fn read_row(row: Row, fields: &[&str]) -> Parse<Listed> {
    let listed = |photo: &str| Listed { name: photo.to_owned(), ..Listed::default() };
    match *fields {
        // A query that shows a logo has no box for it, so only the others are fully labelled.
        [photo, class] if is_image_name(Path::new(photo)) => Ok(Listed {
            split: Some("query".into()),
            is_unlabelled: !class.eq_ignore_ascii_case("none"),
            ..listed(photo)
        }),
        [photo, class, _, x1, y1, x2, y2] => {
            let sides = row.numbers(&[x1, y1, x2, y2])?;
            let rect = corners([sides[0], sides[1], sides[2], sides[3]]).map_err(|message| row.flaw(message))?;
            Ok(Listed { objects: vec![Found::new(class, row.start, Object::boxed(0, rect))], ..listed(photo) })
        }
        _ => Err(row.flaw("expected `photo class subset x1 y1 x2 y2`")),
    }
}
