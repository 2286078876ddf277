//! FlickrLogos-32's masks, which are pictures that go with the rows of another file.

use std::fs;

use lookonce::dataset::editing::objects::{remove_geometry, set_geometry, shift};
use lookonce::dataset::{Edit, Geometry, LabelState, Object};
use lookonce::formats::{ExportPlan, Format, write_in_place};
use lookonce::geometry::Mask;

use super::common::*;

const BOXES: &str = "classes/masks/hp/1.jpg.bboxes.txt";

fn file(name: impl std::fmt::Display) -> String {
    format!("classes/masks/hp/1.jpg.mask.{name}.png")
}

/// A triangle in the square of ten pixels that begins at `left`.
fn wedge(left: u32) -> Mask {
    Mask::from_pixels(left..left + 10, 5..15, |x, y| x - left <= y - 5)
}

fn draw(folder: &Folder, name: &str, lefts: &[u32]) {
    let is_inside =
        |x: u32, y: u32| lefts.iter().any(|&left| wedge(left).spans().any(|span| span.0 == x && span.1.contains(&y)));
    let picture = image::GrayImage::from_fn(SIZE.width, SIZE.height, |x, y| [255 * u8::from(is_inside(x, y))].into());
    picture.save(folder.path(&file(name))).unwrap();
    // A mark after the end shows whether the file is ever written anew.
    folder.write(&file(name), [fs::read(folder.path(&file(name))).unwrap(), b"mine".to_vec()].concat());
}

fn logos() -> Folder {
    let rows = "x y width height\n10 5 10 10\n40 5 10 10\n70 5 10 10\n";
    let folder = Folder::with(&[("classes/jpg/HP/1.jpg", ""), (BOXES, rows)]);
    for (name, lefts) in [("0", &[10][..]), ("1", &[40]), ("2", &[70]), ("merged", &[10, 40, 70])] {
        draw(&folder, name, lefts);
    }
    folder
}

/// As any reader of pictures sees it.
fn mask_in(folder: &Folder, name: impl std::fmt::Display) -> Option<Mask> {
    let picture = image::open(folder.path(&file(name))).ok()?;
    assert_eq!((picture.color(), picture.width(), picture.height()), (image::ColorType::L8, SIZE.width, SIZE.height));
    let picture = picture.into_luma8();
    Some(Mask::from_pixels(0..SIZE.width, 0..SIZE.height, |x, y| picture[(x, y)][0] == 255))
}

fn masks(folder: &Folder) -> Vec<Option<Geometry>> {
    folder.open().dataset.images[0].objects.iter().map(Object::geometry).collect()
}

fn wedges(lefts: &[u32]) -> Vec<Option<Geometry>> {
    lefts.iter().map(|&left| Some(Geometry::Mask(wedge(left)))).collect()
}

#[test]
fn a_copy_counts_the_boxes_that_get_no_mask_unless_none_has_one() {
    let folder = logos();
    let mut dataset = folder.open().dataset;
    for (object, expected) in [Some(1), Some(2), None].into_iter().enumerate() {
        Edit::objects("Edit", &dataset, 0, |objects| remove_geometry(&mut objects[object])).apply(&mut dataset);
        let plan = ExportPlan::new(&dataset, Format::FlickrLogos32).unwrap();
        assert_eq!(plan.losses().find(|(loss, _)| loss.contains("no outline")).map(|(_, count)| count), expected);
    }
}

#[test]
fn deleting_a_box_renumbers_the_masks_after_it_and_restoring_brings_all_back() {
    let folder = logos();
    let (before, mut opened) = (folder.bytes(), folder.open());
    assert_eq!((opened.dataset.images.len(), masks(&folder)), (1, wedges(&[10, 40, 70])));
    change(&mut opened, 0, |objects| drop(objects.remove(0)));
    let after = folder.bytes();
    assert!(
        after[&file(0)] == before[&file(1)] && after[&file(1)] == before[&file(2)] && !after.contains_key(&file(2))
    );
    assert_eq!(mask_in(&folder, "merged"), Some(Mask::from_spans(wedge(40).spans().chain(wedge(70).spans()))));
    drop(opened);
    folder.open().store.restore_originals().unwrap();
    assert!(folder.bytes() == before);
}

#[test]
fn a_polygon_becomes_pixels_and_a_plain_box_beside_it_is_filled() {
    let folder = Folder::with(&[("classes/jpg/HP/1.jpg", ""), (BOXES, "x y width height\n1 2 3 4\n9 9 9 9\n")]);
    let (before, mut opened) = (folder.bytes(), folder.open());
    let polygon = polygons(&[&[[10.3, 10.2], [50.7, 10.2], [10.3, 30.9]]]);
    let undo = change(&mut opened, 0, |objects| set_geometry(&mut objects[1], polygon.clone()));
    let pixels = polygon.to_mask(SIZE);
    assert_eq!((mask_in(&folder, 0).unwrap().area(), mask_in(&folder, 1).as_ref()), (12.0, Some(&pixels)));
    assert_eq!(folder.open().dataset.images[0].objects[1].rect, pixels.extent());
    assert_eq!(masks(&folder)[1], Some(Geometry::Mask(pixels)));
    commit(&mut opened, undo);
    assert!(folder.bytes() == before);
    let turn = Edit::objects("Turn", &opened.dataset, 0, |objects| objects.push(outlined(0, turned([20.0; 4], 30.0))));
    assert!(opened.store.rules().check(&opened.dataset, &turn).unwrap_err().needs_other_format);
}

#[test]
fn masks_find_their_boxes_after_a_row_was_deleted_by_hand() {
    let folder = logos();
    folder.write(BOXES, "x y width height\n40 5 10 10\n70 5 10 10\n");
    assert_eq!(masks(&folder), wedges(&[40, 70]));
    assert!(problems(&folder.open())[0].starts_with(&format!("{}: belongs to no box", file(0))));
}

#[test]
fn a_picture_that_cannot_be_read_is_named_and_never_overwritten() {
    let folder = logos();
    folder.write(&file(1), "not a picture");
    let opened = folder.open();
    assert!(problems(&opened)[0].starts_with(&file(1)));
    assert_eq!(opened.dataset.images[0].state, LabelState::Unreadable);
}

#[test]
fn masks_are_no_photos_in_another_format_either() {
    let folder = logos();
    write_in_place(&folder.open().dataset, Format::Coco, &Default::default()).unwrap();
    let opened = folder.open();
    assert_eq!((opened.format, opened.dataset.images.len(), masks(&folder)), (Format::Coco, 1, wedges(&[10, 40, 70])));
}

#[test]
fn a_save_that_stops_at_any_step_is_finished_later() {
    let [one, other] = [1, 0].map(file);
    let merged = file("merged");
    let taken_away = [&*one, &other, &file(2), &merged].map(String::from);
    let done = logos();
    let edit = |objects: &mut Vec<Object>| {
        objects.remove(0);
        shift(&mut objects[0], 5.0, 0.0);
    };
    change(&mut done.open(), 0, edit);
    let steps: Vec<_> = (taken_away.iter().map(|name| (&**name, false)))
        .chain([BOXES, &one, &other, &merged].map(|name| (name, true)))
        .collect();
    for count in 0..=steps.len() {
        let folder = logos();
        let mut opened = folder.open();
        Edit::objects("Change", &opened.dataset, 0, edit).apply(&mut opened.dataset);
        opened.store.record(&opened.dataset).unwrap();
        drop(opened);
        for &(name, is_written) in &steps[..count] {
            match is_written {
                true => folder.write(name, fs::read(done.path(name)).unwrap()),
                false => fs::remove_file(folder.path(name)).unwrap(),
            }
        }
        assert_eq!(masks(&folder), wedges(&[45, 70]), "{count}");
        folder.open().store.prepare().unwrap();
        assert!(folder.bytes() == done.bytes() && problems(&folder.open()).is_empty(), "{count}");
    }
}

#[test]
fn another_program_never_finds_a_mask_with_the_wrong_box() {
    let folder = logos();
    let mut opened = folder.open();
    let stamp =
        || fs::metadata(folder.path(BOXES)).and_then(|found| Ok((found.modified()?, folder.read(BOXES)))).unwrap();
    let edit = || {
        for left in 0..40 {
            change(&mut opened, 0, |objects| {
                objects.remove(0);
                objects.push(outlined(0, Geometry::Mask(wedge(left))));
            });
        }
    };
    std::thread::scope(|scope| {
        let (editor, mut compared) = (scope.spawn(edit), 0);
        while !editor.is_finished() {
            // Wine replaces no file that is open.
            std::thread::sleep(std::time::Duration::from_millis(if cfg!(windows) { 50 } else { 0 }));
            let (rows, pictures, rows_after) = (stamp(), [0, 1, 2].map(|number| mask_in(&folder, number)), stamp());
            // Only while the rows stayed the same is this a view of one instant.
            for (number, mask) in pictures.iter().enumerate().filter(|_| rows == rows_after) {
                let Some(left) = mask.as_ref().and_then(Mask::extent).map(|extent| extent.x1) else { continue };
                assert_eq!(rows.1.lines().nth(1 + number), Some(&*format!("{left} 5 10 10")));
                compared += 1;
            }
        }
        assert!(compared > 0);
    });
}
