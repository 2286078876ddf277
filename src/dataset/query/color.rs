use crate::dataset::{Class, ClassIndex};

/// Light enough for dark text. The first seven follow Okabe and Ito's set, which stays distinct under colour blindness.
const PALETTE: [[u8; 3]; 12] = [
    [86, 180, 233],
    [240, 166, 20],
    [38, 196, 150],
    [224, 140, 190],
    [240, 228, 66],
    [244, 122, 62],
    [128, 146, 255],
    [176, 222, 110],
    [255, 176, 168],
    [140, 232, 226],
    [196, 160, 250],
    [204, 186, 150],
];

/// The sRGB colour of a class: the user's choice, or one from the palette.
pub fn class_color(classes: &[Class], class: ClassIndex) -> [u8; 3] {
    classes.get(class).and_then(|class| class.color).unwrap_or(PALETTE[class % PALETTE.len()])
}
