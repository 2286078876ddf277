//! Outlines from clicks and for boxes, in the window.

use std::fs;

use egui::{Event, Key, Modifiers, PointerButton};
use lookonce::dataset::{Geometry, Object};
use lookonce::geometry::Rect;
use lookonce::outline::Form;
use lookonce::pretrained::Source;
use lookonce::ui::Launch;
use lookonce::workspace::WorkspaceCommand;

use super::driver::{At, Folder, Label, Window, labels_of};
use super::similar::networks;
use super::tiny_networks::{self, BLUE, GREEN, RED, Thing};
use super::tiny_sam;

/// A red L with a green block in its corner, and a blue block far from them.
const THINGS: [Thing; 5] = [(1, 1, RED), (1, 2, RED), (2, 2, RED), (2, 1, GREEN), (4, 4, BLUE)];
pub const RED_BOX: [i32; 4] = [40, 30, 200, 150];
pub const BLUE_BOX: [i32; 4] = [280, 210, 360, 270];
const BLOCK: f64 = 80.0 * 60.0;
const ON_RED: At = (80, 120);
const ON_GREEN: At = (160, 60);
const ON_BLUE: At = (320, 240);

pub fn folder_with(labels: [&[Label]; 2]) -> Folder {
    let folder = Folder::labelled(labels);
    for index in 0..3 {
        tiny_networks::photo(&THINGS).save(folder.data().join(format!("{index}.png"))).unwrap();
    }
    tiny_sam::write(&networks(&folder));
    folder
}

fn open(folder: &Folder) -> Window {
    Window::new(Launch { pretrained: Some(Source::Folder(networks(folder))), ..folder.launch() })
}

/// How many blocks each object's shape covers, or 0 for a plain box.
pub fn blocks(objects: &[Object]) -> Vec<f64> {
    let covered = |object: &Object| {
        let Some(geometry) = object.geometry() else { return 0.0 };
        // COCO's corner and size may not add up to the far corner's last bit.
        let (extent, rect) = (geometry.extent().unwrap().sides(), object.rect.unwrap().sides());
        assert!(extent.iter().zip(rect).all(|(a, b)| (a - b).abs() < 1e-9), "{extent:?} in {rect:?}");
        (geometry.area() / BLOCK * 10.0).round() / 10.0
    };
    objects.iter().map(covered).collect()
}

#[test]
fn one_click_makes_a_polygon_of_few_vertices_and_a_second_selects_it() {
    let folder = folder_with([&[], &[]]);
    let mut window = open(&folder);
    window.key(Key::I).click(ON_RED).click(ON_BLUE);
    assert_eq!(window.labels(), [("cat", RED_BOX), ("cat", BLUE_BOX)]);
    let Some(Geometry::Polygons(pieces)) = window.objects()[0].geometry() else { panic!("not a polygon") };
    assert!(pieces.len() == 1 && pieces[0].len() <= 12, "{pieces:?}");

    window.click(ON_RED);
    assert_eq!((window.objects().len(), window.app().workspace.selection().only()), (2, Some(0)));
    window.close();
    assert_eq!(blocks(&folder.read().images[0].objects), [3.0, 1.0]);
}

#[test]
fn keys_step_through_the_guesses_before_the_click_and_after_it() {
    let folder = folder_with([&[], &[]]);
    let mut window = open(&folder);
    window.key(Key::I);
    window.harness.hover_at(window.on_screen(ON_RED));
    window.settle();
    assert_eq!(blocks(window.key(Key::Period).objects()), [0.0; 0]);
    assert_eq!(blocks(window.click(ON_RED).objects()), [4.0]);
    assert_eq!(window.key(Key::Period).key(Key::Period).labels(), [("cat", [0, 0, 400, 300])]);
    assert_eq!(blocks(window.key(Key::Comma).key(Key::Comma).objects()), [3.0]);
    // A drag ends with the pointer beside its object.
    assert_eq!(blocks(window.key(Key::D).drag((30, 20), (210, 160)).key(Key::Period).objects()), [4.0]);
}

#[test]
fn shift_clicks_add_and_take_away_each_in_a_step_of_its_own() {
    let folder = folder_with([&[], &[]]);
    let mut window = open(&folder);
    assert!(window.key(Key::I).shift_click(ON_GREEN).messages().contains("Select an object first"));
    assert_eq!(blocks(window.click(ON_RED).shift_click(ON_GREEN).objects()), [4.0]);
    assert_eq!(blocks(window.ctrl(Key::Z).objects()), [3.0]);
    // It is no longer what the tool made last, and is corrected from its box.
    assert_eq!(blocks(window.shift_click(ON_GREEN).objects()), [4.0]);

    window.key(Key::D).click(ON_RED).key(Key::Period);
    assert_eq!(blocks(window.objects()), [4.0]);
    assert_eq!(blocks(window.shift_click(ON_GREEN).objects()), [3.0]);
}

#[test]
fn the_form_is_the_users_choice_and_is_remembered() {
    let folder = folder_with([&[], &[]]);
    let mut window = open(&folder);
    window.key(Key::I).press("Box").click(ON_RED).press("Oriented").drag((270, 200), (380, 290));
    assert_eq!(
        (window.labels(), blocks(window.objects())),
        (vec![("cat", RED_BOX), ("cat", BLUE_BOX)], vec![0.0, 1.0])
    );
    window.close();

    let mut window = open(&folder);
    window.key(Key::I).click(ON_RED);
    assert_eq!(window.objects().len(), 2, "the plain box takes the outline");
    assert!(matches!(window.objects()[0].geometry(), Some(Geometry::OrientedBox(_))));
}

#[test]
fn clicks_before_the_image_has_been_looked_at_are_kept() {
    let folder = folder_with([&[], &[]]);
    let mut window = open(&folder);
    window.key(Key::I).key(Key::W).harness.key_press(Key::I);
    for (at, pressed) in [(ON_RED, true), (ON_RED, false), (ON_BLUE, true), (ON_BLUE, false)] {
        let (pos, button, modifiers) = (window.on_screen(at), PointerButton::Primary, Modifiers::NONE);
        window.harness.hover_at(pos);
        window.harness.event(Event::PointerButton { pos, button, pressed, modifiers });
    }
    window.settle();
    assert_eq!(blocks(window.objects()), [3.0, 1.0]);
}

#[test]
fn a_zoomed_view_is_looked_at_closely_but_never_cuts_an_object() {
    let folder = folder_with([&[], &[]]);
    let is_in = |[x1, y1, x2, y2]: [u32; 4], x, y| (x1..x2).contains(&x) && (y1..y2).contains(&y);
    // The blue speck is smaller than a cell of the whole image, and the red bar longer than the zoomed view.
    let colour = |x, y| {
        if is_in([200, 90, 1400, 180], x, y) {
            RED
        } else if is_in([330, 200, 350, 220], x, y) {
            BLUE
        } else {
            [0; 3]
        }
    };
    image::RgbImage::from_fn(1600, 1200, |x, y| image::Rgb(colour(x, y))).save(folder.data().join("2.png")).unwrap();
    let mut window = open(&folder);
    window.key(Key::End).drag((240, 120), (360, 230)).key(Key::F).ctrl(Key::Z).key(Key::I);
    window.click((340, 210)).click((250, 150));
    let [speck, bar] = [0, 1].map(|at| window.objects()[at].rect.unwrap());
    assert!(speck.iou(&Rect::new(330.0, 200.0, 350.0, 220.0)) > 0.5, "{speck:?}");
    assert!(bar.iou(&Rect::new(200.0, 90.0, 1400.0, 180.0)) > 0.9, "{bar:?}");
}

#[test]
fn all_boxes_get_outlines_in_one_step_and_tight_ones_stay_as_they_are() {
    let (tight, loose, empty) =
        (("cat", [38, 30, 203, 150]), ("dog", [270, 200, 370, 275]), ("bird", [220, 10, 390, 100]));
    let folder = folder_with([&[tight, loose], &[empty, ("dog", BLUE_BOX)]]);
    let mut window = open(&folder);
    let before = window.dataset().clone();
    assert!(window.command("outline all").shows("4 plain boxes"));
    window.press("Outline");
    assert_eq!(window.labels(), [tight, ("dog", BLUE_BOX)]);
    assert_eq!(blocks(window.objects()), [3.1, 1.0]);
    assert_eq!(labels_of(window.dataset(), 1), [empty, ("dog", BLUE_BOX)]);
    assert_eq!(window.ctrl(Key::Z).dataset().images, before.images);

    window.key(Key::CloseBracket).keys(Modifiers::SHIFT, Key::I);
    assert_eq!(blocks(window.objects()), [3.1, 0.0]);
}

#[test]
fn what_is_edited_while_boxes_are_being_outlined_is_kept() {
    let folder = folder_with([&[("bird", [0, 0, 9, 9]), ("cat", RED_BOX), ("dog", BLUE_BOX)], &[]]);
    let mut window = open(&folder);
    let edit = lookonce::dataset::Edit::objects("Edit", window.dataset(), 0, |objects| {
        objects.remove(0);
        (objects[0].rect, objects[1].class) = (Some(Rect::new(1.0, 2.0, 30.0, 40.0)), 2);
    });
    window.harness.state_mut().execute(WorkspaceCommand::OutlineBoxes([(0, 0), (0, 1), (0, 2)].into(), Form::Polygon));
    window.harness.state_mut().execute(WorkspaceCommand::Edit(edit));
    window.settle();
    assert_eq!(
        (window.labels(), blocks(window.objects())),
        (vec![("cat", [1, 2, 30, 40]), ("bird", BLUE_BOX)], vec![0.0, 1.0])
    );
}

#[test]
fn without_the_model_the_cause_is_shown_and_hand_tools_work() {
    let folder = folder_with([&[("cat", RED_BOX)], &[]]);
    fs::write(networks(&folder).join("sam2.1-hiera-tiny/model.safetensors"), "not weights").unwrap();
    let mut window = open(&folder);
    assert!(window.key(Key::I).click(ON_BLUE).shows("model.safetensors") && window.objects().len() == 1);
    assert!(window.key(Key::CloseBracket).keys(Modifiers::SHIFT, Key::I).messages().contains("Nothing was outlined"));
    assert_eq!(window.key(Key::W).drag((250, 20), (300, 60)).objects().len(), 2);

    tiny_sam::write(&networks(&folder));
    assert_eq!(blocks(window.key(Key::I).press("Try again").click(ON_BLUE).objects()), [0.0, 0.0, 1.0]);
}
