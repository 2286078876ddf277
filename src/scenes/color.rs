/// A colour as it looks in white light, from 0 to 1 in each channel.
#[derive(Clone, Copy)]
pub struct Color {
    pub rgb: [f32; 3],
    pub alpha: f32,
    /// Gives its own light, so night does not dim it.
    pub glows: bool,
}

pub const fn hex(code: u32) -> Color {
    let [_, red, green, blue] = code.to_be_bytes();
    Color { rgb: [red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0], alpha: 1.0, glows: false }
}

pub const WHITE: Color = hex(0xffffff);
/// Shade leans to violet, as painters have it.
pub const SHADE: Color = hex(0x1c1b38);
pub const RUBBER: Color = hex(0x23252f);
pub const IRON: Color = hex(0x39404f);
pub const CHROME: Color = hex(0xd3d9e0);
pub const LAMPLIGHT: Color = hex(0xffdf94).glowing();

impl Color {
    pub const fn glowing(self) -> Self {
        Self { glows: true, ..self }
    }

    pub const fn faded(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    pub fn mixed(self, other: Self, share: f32) -> Self {
        Self { rgb: [0, 1, 2].map(|c| self.rgb[c] + (other.rgb[c] - self.rgb[c]) * share), ..self }
    }

    pub fn darker(self, share: f32) -> Self {
        self.mixed(SHADE, share)
    }

    pub fn lighter(self, share: f32) -> Self {
        self.mixed(WHITE, share)
    }
}
