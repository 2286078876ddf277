use egui::Key;
use lookonce::geometry::PixelSize;

use super::driver::Folder;

#[test]
fn an_image_wider_than_any_texture_is_shown_zoomed_and_labelled() {
    let folder = Folder::labelled([&[], &[]]);
    image::GrayImage::new(20_000, 600).save(folder.data().join("2.png")).unwrap();
    let mut window = folder.open();
    window.key(Key::End).key(Key::Num0).drag((10_000, 290), (10_040, 320));
    assert_eq!(window.app().parts.canvas.image_size(), Some(PixelSize::new(20_000, 600)));
    assert_eq!(window.labels(), [("cat", [10_000, 290, 10_040, 320])]);
    let textures = window.harness.ctx.tex_manager();
    assert!(textures.read().allocated().all(|(_, texture)| texture.resolution[0] <= 2048));
}

#[test]
fn a_damaged_image_is_marked_and_keeps_its_labels() {
    let cat = ("cat", [10, 10, 90, 90]);
    let folder = Folder::labelled([&[cat], &[]]);
    std::fs::write(folder.data().join("0.png"), []).unwrap();
    let window = folder.open();
    assert!(window.shows("Its labels are kept") && window.labels() == [cat]);
}

#[test]
fn browsing_holds_only_the_neighbours_of_the_image_on_screen() {
    let folder = Folder::of_images(12);
    let mut window = folder.open();
    for _ in 0..11 {
        window.key(Key::D);
    }
    let textures = window.harness.ctx.tex_manager();
    assert_eq!(textures.read().allocated().filter(|(_, texture)| texture.resolution == [400, 300]).count(), 2);
}
