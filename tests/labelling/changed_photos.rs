//! Photos that another program replaces while the window is open.

use egui::{Event, Key};
use lookonce::geometry::PixelSize;
use lookonce::ui::Launch;

use crate::driver::{Folder, Window};

fn replace(folder: &Folder, name: &str, width: u32, height: u32) {
    image::RgbImage::from_pixel(width, height, image::Rgb([200, 40, 40])).save(folder.data().join(name)).unwrap();
}

fn return_to(window: &mut Window) {
    window.harness.event(Event::WindowFocused(true));
    window.settle();
}

#[test]
fn a_replaced_photo_is_shown_on_going_to_it_and_on_returning_to_the_window() {
    let folder = Folder::of_images(2);
    let mut window = folder.open();
    window.key(Key::D).key(Key::A);
    replace(&folder, "1.png", 200, 100);
    assert_eq!(window.key(Key::D).app().parts.canvas.image_size(), Some(PixelSize::new(200, 100)));
    replace(&folder, "1.png", 100, 300);
    return_to(&mut window);
    assert_eq!(window.app().parts.canvas.image_size(), Some(PixelSize::new(100, 300)));
}

#[test]
fn the_thumbnail_and_candidates_of_a_replaced_photo_are_made_again() {
    let folder = Folder::of_images(6);
    let mut window = Window::new(Launch { model: Some("builtin".into()), ..folder.launch() });
    let candidates = |window: &Window, image| {
        window.app().workspace.analysis.main.source().unwrap().candidates(image).unwrap().clone()
    };
    let has_tall_texture = |window: &Window| {
        let textures = window.harness.ctx.tex_manager();
        textures.read().allocated().any(|(_, texture)| texture.resolution[1] == 4 * texture.resolution[0])
    };
    let before = [4, 5].map(|image| candidates(&window, image));
    assert!(!has_tall_texture(&window));
    replace(&folder, "5.png", 100, 400);
    return_to(&mut window);
    assert!(has_tall_texture(&window));
    assert_eq!(
        [4, 5].map(|image| std::sync::Arc::ptr_eq(&candidates(&window, image), &before[image - 4])),
        [true, false]
    );
}
