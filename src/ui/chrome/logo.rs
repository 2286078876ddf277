//! The program's icon.

use egui::{IconData, Id, TextureHandle, TextureOptions, Ui};

const SIDE: f32 = 20.0;

pub fn window_icon() -> IconData {
    let pixels =
        image::load_from_memory(include_bytes!("../../../assets/lookonce.png")).unwrap_or_default().into_rgba8();
    IconData { width: pixels.width(), height: pixels.height(), rgba: pixels.into_raw() }
}

pub fn logo_ui(ui: &mut Ui) {
    let id = Id::unique("logo");
    let texture = ui.data(|data| data.get_temp::<TextureHandle>(id)).unwrap_or_else(|| {
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        let texture = ui.load_texture("logo", egui::ColorImage::from(window_icon()), options);
        ui.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    ui.add(egui::Image::new((texture.id(), egui::Vec2::splat(SIDE))).alt_text("lookonce"));
}
