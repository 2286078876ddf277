//! Drawing and editing polygons, masks and oriented boxes.

use std::fs;

use egui::Key;
use lookonce::dataset::{Geometry, Object};
use lookonce::geometry::{Point, Rect};
use serde_json::{Value, json};

use super::driver::{At, Folder, Window};

const TRIANGLE: [At; 3] = [(50, 50), (250, 50), (50, 200)];

/// A COCO set whose first image has one cat, with these members.
fn folder_with(members: Value) -> Folder {
    let folder = Folder::labelled([&[("cat", [50, 50, 250, 200])], &[]]);
    let mut document = saved(&folder);
    document["annotations"][0].as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    fs::write(folder.data().join("annotations.json"), document.to_string()).unwrap();
    folder
}

fn with_triangle() -> Folder {
    folder_with(json!({"segmentation": [[50, 50, 250, 50, 50, 200]], "area": 15000}))
}

fn saved(folder: &Folder) -> Value {
    serde_json::from_slice(&fs::read(folder.data().join("annotations.json")).unwrap()).unwrap()
}

fn pieces(object: &Object) -> Vec<Vec<At>> {
    let whole = |point: Point| (point.x.round() as i32, point.y.round() as i32);
    object.geometry().unwrap().to_polygons().into_iter().map(|piece| piece.into_iter().map(whole).collect()).collect()
}

fn click_each(window: &mut Window, points: &[At]) {
    for &point in points {
        window.click(point);
    }
}

#[test]
fn a_polygon_closes_on_its_first_vertex_on_its_last_or_by_enter() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.key(Key::L);
    click_each(&mut window, &[TRIANGLE[0], TRIANGLE[1], TRIANGLE[2], TRIANGLE[0]]);
    click_each(&mut window, &[(300, 20), (380, 20), (380, 90), (380, 90)]);
    click_each(&mut window, &[(300, 120), (380, 120), (10, 290)]);
    window.key(Key::Backspace).click((380, 190)).key(Key::Enter);
    let drawn: Vec<_> = window.objects().iter().flat_map(pieces).collect();
    assert_eq!(drawn, [TRIANGLE, [(300, 20), (380, 20), (380, 90)], [(300, 120), (380, 120), (380, 190)]]);
    assert_eq!((window.labels()[0], window.objects()[0].area), (("cat", [50, 50, 250, 200]), Some(15000.0)));
    window.close();
    assert_eq!(pieces(&folder.read().images[0].objects[0]), [TRIANGLE]);
}

#[test]
fn a_polygon_that_encloses_nothing_or_is_given_up_leaves_no_label() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.key(Key::L);
    click_each(&mut window, &[(10, 10), (60, 60), (110, 110)]);
    window.key(Key::Enter);
    assert!(window.objects().is_empty());
    window.click((10, 110)).key(Key::Escape).key(Key::Enter);
    assert!(window.objects().is_empty());
}

#[test]
fn vertices_are_moved_added_and_deleted_and_the_file_follows() {
    let folder = with_triangle();
    let mut window = folder.open();
    window.key(Key::V).click((80, 80)).drag((250, 50), (300, 40));
    assert_eq!(window.labels(), [("cat", [50, 40, 300, 200])]);
    window.drag((50, 120), (20, 120));
    assert_eq!(pieces(&window.objects()[0]), [[(50, 50), (300, 40), (50, 200), (20, 120)]]);
    window.click((50, 50)).key(Key::Delete);
    assert_eq!(pieces(&window.objects()[0]), [[(300, 40), (50, 200), (20, 120)]]);
    window.right_click((20, 120)).press("Delete vertex");
    assert!(window.messages().contains("three vertices"));
    window.close();
    let annotation = &saved(&folder)["annotations"][0];
    let numbers = |value: &Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
    assert_eq!(numbers(&annotation["segmentation"][0]), [300.0, 40.0, 50.0, 200.0, 20.0, 120.0]);
    assert_eq!(numbers(&annotation["bbox"]), [20.0, 40.0, 280.0, 160.0]);
    assert_eq!(annotation["area"].as_f64(), Some(12400.0));
}

#[test]
fn a_shape_is_picked_by_what_it_covers_and_goes_along_when_moved_or_copied() {
    let folder = with_triangle();
    let mut window = folder.open();
    window.key(Key::V).click((230, 180)).key(Key::Delete);
    assert_eq!(window.objects().len(), 1);
    window.drag((80, 80), (90, 100)).ctrl(Key::C).key(Key::D).ctrl(Key::V);
    window.close();
    for image in &folder.read().images[..2] {
        assert_eq!(pieces(&image.objects[0]), [[(60, 70), (260, 70), (60, 220)]]);
        assert_eq!(image.objects[0].area, Some(15000.0));
    }
}

#[test]
fn an_object_gains_and_loses_pieces() {
    let folder = with_triangle();
    let mut window = folder.open();
    window.click((80, 80)).key(Key::L).shift_click((300, 200));
    click_each(&mut window, &[(380, 200), (380, 280), (300, 200)]);
    assert_eq!(pieces(&window.objects()[0]), [TRIANGLE, [(300, 200), (380, 200), (380, 280)]]);
    assert_eq!((window.labels(), window.objects()[0].area), (vec![("cat", [50, 50, 380, 280])], Some(18200.0)));
    window.right_click((250, 50)).press("Delete piece");
    assert_eq!(window.labels(), [("cat", [300, 200, 380, 280])]);
}

#[test]
fn a_piece_does_not_take_the_place_of_a_plain_box() {
    let folder = folder_with(json!({}));
    let mut window = folder.open();
    window.click((80, 80)).key(Key::L).shift_click((300, 200));
    click_each(&mut window, &[(380, 200), (380, 280), (300, 200)]);
    assert_eq!(window.labels(), [("cat", [50, 50, 250, 200]), ("cat", [300, 200, 380, 280])]);
}

#[test]
fn a_mask_moves_with_its_object_and_can_be_replaced() {
    // Rows 50 to 200 of columns 50 to 250, in an image 300 high.
    let runs: Vec<_> = [50 * 300 + 50].into_iter().chain([150; 399]).chain([100 + 150 * 300]).collect();
    let folder = folder_with(json!({"segmentation": {"size": [300, 400], "counts": runs}, "area": 30000}));
    let mut window = folder.open();
    window.key(Key::V).drag((100, 100), (110, 90));
    window.close();
    let moved = folder.read().images[0].objects[0].clone();
    let Some(Geometry::Mask(mask)) = moved.geometry() else { panic!("{moved:?}") };
    assert_eq!((mask.extent(), moved.rect), (Some(Rect::new(60.0, 40.0, 260.0, 190.0)), mask.extent()));

    let mut window = folder.open();
    window.click((100, 100)).command("Draw its outline");
    click_each(&mut window, &TRIANGLE);
    window.key(Key::Enter);
    assert_eq!(window.objects().iter().map(pieces).collect::<Vec<_>>(), [[TRIANGLE]]);
    window.ctrl(Key::Z);
    assert_eq!(window.objects()[0].geometry(), moved.geometry());
}

#[test]
fn an_oriented_box_is_drawn_resized_and_turned() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.key(Key::O).drag((100, 50), (220, 140)).click((130, 135));
    assert_eq!(pieces(&window.objects()[0]), [[(100, 50), (220, 140), (190, 180), (70, 90)]]);
    window.drag((205, 160), (245, 190));
    assert_eq!(pieces(&window.objects()[0]), [[(100, 50), (260, 170), (230, 210), (70, 90)]]);
    for _ in 0..6 {
        window.keys(egui::Modifiers::SHIFT, Key::K);
    }
    assert_eq!(pieces(&window.objects()[0]), [[(245, 65), (125, 225), (85, 195), (205, 35)]]);
    assert!((window.objects()[0].area.unwrap() - 10_000.0).abs() < 0.1);
    window.command("Make it a plain box");
    assert_eq!((window.labels(), window.objects()[0].geometry()), (vec![("cat", [85, 35, 245, 225])], None));
}

#[test]
fn the_knob_turns_a_box_to_face_the_pointer() {
    let folder = Folder::labelled([&[("cat", [100, 120, 300, 180])], &[]]);
    let mut window = folder.open();
    window.click((200, 150)).command("Make it an oriented box");
    let scale = window.on_screen((1, 0)).x - window.on_screen((0, 0)).x;
    window.drag((200, 120 - (22.0 / scale) as i32), (390, 150));
    assert_eq!(pieces(&window.objects()[0]), [[(230, 50), (230, 250), (170, 250), (170, 50)]]);
}

#[test]
fn landmarks_go_with_their_box_or_stay_as_the_user_prefers() {
    let folder = folder_with(json!({"keypoints": [60, 60, 2], "num_keypoints": 1}));
    let mut window = folder.open();
    window.key(Key::V).drag((150, 150), (160, 150)).command("Landmarks move with").drag((150, 150), (150, 170));
    assert_eq!(window.labels(), [("cat", [60, 70, 260, 220])]);
    assert_eq!(window.objects()[0].landmarks[0].position, Point::new(70.0, 60.0));
}
