use egui::{Color32, ColorImage, Context, Painter, Rect, TextureHandle, TextureOptions, pos2};

/// All of a texture, in its own coordinates.
pub const WHOLE_TEXTURE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

/// Makes a texture of an image that is within the GPU's limit. Any thread may call it.
pub fn upload(ctx: &Context, pixels: &image::RgbImage, options: TextureOptions) -> TextureHandle {
    let size = [pixels.width() as usize, pixels.height() as usize];
    ctx.load_texture("picture", ColorImage::from_rgb(size, pixels), options)
}

pub fn paint_texture(painter: &Painter, texture: &TextureHandle, place: Rect) {
    painter.image(texture.id(), place, WHOLE_TEXTURE, Color32::WHITE);
}
