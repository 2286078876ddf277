use egui::Key;
use lookonce::dataset::Object;

use super::driver::{Folder, Window, labels_of};

/// Each slot's x, y and COCO visibility.
fn points(object: &Object) -> Vec<(i32, i32, u8)> {
    object
        .landmarks
        .iter()
        .map(|point| (point.position.x as i32, point.position.y as i32, point.visibility as u8))
        .collect()
}

fn with_corners(folder: &Folder) -> Window {
    let mut window = folder.open();
    window.class_menu("cat", "Landmarks…").press("Four corners").press("Apply").key(Key::P);
    window.actions = 0;
    window
}

#[test]
fn a_landmark_takes_one_action_also_from_one_box_to_the_next() {
    let folder = Folder::labelled([&[("cat", [10, 10, 110, 110]), ("cat", [200, 10, 300, 110])], &[]]);
    let mut window = with_corners(&folder);
    let corners = |left: i32| [(left, 20), (left + 80, 20), (left + 80, 100), (left, 100)];
    for at in corners(20).into_iter().chain(corners(210)) {
        window.click(at);
    }
    assert_eq!(window.actions, 8);
    window.close();
    let saved = folder.read();
    let placed: Vec<_> = saved.images[0].objects.iter().map(points).collect();
    assert_eq!(placed, [20, 210].map(|left| corners(left).map(|(x, y)| (x, y, 2))));
    assert_eq!(saved.classes[0].landmarks.names[2], "bottom_right");
}

#[test]
fn points_stand_on_their_own_and_can_be_skipped_hidden_moved_and_removed() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = with_corners(&folder);
    window.key(Key::S).click((50, 50)).key(Key::S).shift_click((90, 90)).drag((50, 50), (60, 40));
    assert_eq!((window.objects().len(), window.objects()[0].rect), (1, None));
    assert_eq!(points(&window.objects()[0]), [(0, 0, 0), (60, 40, 2), (0, 0, 0), (90, 90, 1)]);
    window.right_click((90, 90)).press("Remove point");
    assert_eq!(points(&window.objects()[0])[3], (0, 0, 0));
}

#[test]
fn points_move_with_their_box_and_follow_their_names_when_the_template_is_reordered() {
    let folder = Folder::labelled([&[("cat", [10, 10, 110, 110])], &[]]);
    let mut window = with_corners(&folder);
    window.click((20, 20)).click((100, 20)).key(Key::V).drag((60, 70), (70, 90));
    assert_eq!(points(&window.objects()[0]), [(30, 40, 2), (110, 40, 2)]);
    window.class_menu("cat", "Landmarks…").press("Move down point 1").press("Remove point 4").press("Apply");
    assert_eq!(points(&window.objects()[0]), [(110, 40, 2), (30, 40, 2), (0, 0, 0)]);
    let template = &window.dataset().classes[0].landmarks;
    assert_eq!(template.names, ["top_right", "top_left", "bottom_right"]);
    assert_eq!((&template.edges[..], &template.mirror_pairs[..]), (&[(1, 0), (0, 2)][..], &[(1, 0)][..]));
}

#[test]
fn a_box_drawn_round_loose_landmarks_of_its_class_joins_them() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = with_corners(&folder);
    window.click((50, 50)).click((90, 50)).key(Key::Escape).click((250, 50)).key(Key::Escape);
    window.close();
    let mut window = folder.open();
    assert_eq!(window.key(Key::Num2).drag((30, 30), (110, 110)).objects().len(), 3, "a dog takes no cat's points");
    window.ctrl(Key::Z).key(Key::Num1).drag((30, 30), (110, 110));
    assert_eq!(window.labels(), [("cat", [30, 30, 110, 110]), ("cat", [250, 50, 250, 50])]);
    assert_eq!(window.ctrl(Key::Z).objects()[0].rect, None);
    window.ctrl(Key::Y);
    window.close();
    let saved = folder.read();
    assert_eq!(labels_of(&saved, 0), [("cat", [30, 30, 110, 110]), ("cat", [250, 50, 250, 50])]);
    assert_eq!(points(&saved.images[0].objects[0])[..2], [(50, 50, 2), (90, 50, 2)]);
}

#[test]
fn a_box_gathers_single_points_but_never_two_of_one_name() {
    let folder = Folder::labelled([&[], &[]]);
    let mut window = folder.open();
    window.key(Key::P).click((50, 50)).click((90, 50)).key(Key::W).drag((30, 30), (110, 110));
    assert_eq!(window.objects().iter().map(points).collect::<Vec<_>>(), [[(50, 50, 2), (90, 50, 2)]]);
    window.close();
    let mut window = with_corners(&folder);
    window.key(Key::D).click((50, 50)).key(Key::Escape).click((90, 50)).key(Key::W).drag((30, 30), (110, 110));
    assert_eq!(window.labels(), [("cat", [30, 30, 110, 110]), ("cat", [90, 50, 90, 50])]);
}
