//! Every colour, font and measure of the window, dark and light.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style,
    TextStyle, Theme, vec2,
};

use crate::dataset::{Class, ClassIndex, query};

pub const ROW_HEIGHT: f32 = 24.0;
pub const RADIUS: u8 = 4;
pub const PANEL_MARGIN: i8 = 10;
pub const BODY_SIZE: f32 = 13.0;
pub const SMALL_SIZE: f32 = 11.0;

const BOLD: &str = "bold";

/// Colours by their role.
pub struct Colors {
    pub panel: Color32,
    /// Behind the image and plots.
    pub canvas: Color32,
    /// Cards, menus and dialogs.
    pub raised: Color32,
    pub control: Color32,
    pub hovered: Color32,
    pub selected: Color32,
    pub border: Color32,
    pub text: Color32,
    pub text_strong: Color32,
    pub text_weak: Color32,
    pub accent: Color32,
    /// A fill that white text can be read on.
    pub accent_fill: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub bad: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

/// Also the colours for whatever is drawn over an image, in either theme.
pub const DARK: Colors = Colors {
    panel: rgb(0x16181c),
    canvas: rgb(0x0c0d10),
    raised: rgb(0x1f2227),
    control: rgb(0x292d34),
    hovered: rgb(0x343942),
    selected: rgb(0x1f3556),
    border: rgb(0x2b2f36),
    text: rgb(0xc9ced6),
    text_strong: rgb(0xf5f7fa),
    text_weak: rgb(0x8b93a0),
    accent: rgb(0x6aa8ff),
    accent_fill: rgb(0x2a6be0),
    good: rgb(0x3ecfa0),
    warning: rgb(0xf0b440),
    bad: rgb(0xff7a66),
};

const LIGHT: Colors = Colors {
    panel: rgb(0xfafbfc),
    canvas: rgb(0xe9ebef),
    raised: rgb(0xffffff),
    control: rgb(0xe9ecf0),
    hovered: rgb(0xdce0e7),
    selected: rgb(0xd8e6fd),
    border: rgb(0xd9dde3),
    text: rgb(0x2f3540),
    text_strong: rgb(0x0d1117),
    text_weak: rgb(0x646d7a),
    accent: rgb(0x1a5ccf),
    accent_fill: rgb(0x2a6be0),
    good: rgb(0x0b7f5d),
    warning: rgb(0x9a6400),
    bad: rgb(0xc53a22),
};

/// The dark edge that keeps a line visible on any photo.
pub const HALO: Color32 = Color32::from_black_alpha(140);

/// The colours of the theme in use.
pub fn colors(ctx: &Context) -> &'static Colors {
    colors_of(ctx.theme())
}

fn colors_of(theme: Theme) -> &'static Colors {
    match theme {
        Theme::Dark => &DARK,
        Theme::Light => &LIGHT,
    }
}

pub fn class_color(classes: &[Class], class: ClassIndex) -> Color32 {
    let [red, green, blue] = query::class_color(classes, class);
    Color32::from_rgb(red, green, blue)
}

/// Black or white, whichever reads better on `fill`.
pub fn text_on(fill: Color32) -> Color32 {
    if fill.intensity() > 0.5 { LIGHT.text_strong } else { Color32::WHITE }
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

/// Sets the fonts and both styles. The fonts take effect on the next frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    for theme in [Theme::Dark, Theme::Light] {
        ctx.style_mut_of(theme, |style| {
            set_measures(style);
            set_colors(style, colors_of(theme));
        });
    }
}

/// Icons are letters of a fallback font, so they can stand in any text.
fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let files: [(&str, &[u8]); 3] = [
        ("regular", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        (BOLD, include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        ("icons", lucide_icons::LUCIDE_FONT_BYTES),
    ];
    fonts.font_data.extend(files.map(|(name, bytes)| (name.to_owned(), Arc::new(FontData::from_static(bytes)))));
    // The icons are drawn from the baseline up, which leaves them high beside lower-case text.
    fonts.font_data.entry("icons".into()).and_modify(|icons| Arc::make_mut(icons).tweak.y_offset_factor = 0.12);
    let fallbacks = fonts.families.remove(&FontFamily::Proportional).unwrap_or_default();
    for (family, first) in [(FontFamily::Proportional, "regular"), (FontFamily::Name(BOLD.into()), BOLD)] {
        fonts.families.insert(family, [&[first.to_owned(), "icons".to_owned()], &fallbacks[..]].concat());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push("regular".to_owned());
    fonts
}

fn set_measures(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(SMALL_SIZE)),
        (TextStyle::Body, FontId::proportional(BODY_SIZE)),
        (TextStyle::Button, FontId::proportional(BODY_SIZE)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
        (TextStyle::Heading, bold(16.0)),
    ]);
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(8.0, 3.0);
    spacing.interact_size = vec2(32.0, 22.0);
    spacing.window_margin = Margin::same(16);
    spacing.menu_margin = Margin::same(6);
    spacing.slider_rail_height = 4.0;
    spacing.tooltip_width = 340.0;
    spacing.combo_height = 320.0;
    spacing.scroll.bar_width = 7.0;
    spacing.scroll.floating_width = 3.0;
    spacing.scroll.dormant_handle_opacity = 0.25;
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    // Without a GPU every frame of an animation is felt.
    style.animation_time = 0.0;
    style.scroll_animation = egui::style::ScrollAnimation::none();
}

fn set_colors(style: &mut Style, colors: &Colors) {
    let visuals = &mut style.visuals;
    let border = Stroke::new(1.0, colors.border);
    let shadow = Color32::from_black_alpha(if visuals.dark_mode { 110 } else { 36 });
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.raised;
    visuals.window_stroke = border;
    visuals.window_corner_radius = CornerRadius::same(2 * RADIUS);
    visuals.menu_corner_radius = CornerRadius::same(2 * RADIUS);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: shadow };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.extreme_bg_color = if visuals.dark_mode { colors.canvas } else { colors.raised };
    visuals.text_edit_bg_color = Some(colors.canvas);
    visuals.faint_bg_color = colors.panel.lerp_to_gamma(colors.control, 0.4);
    visuals.weak_text_color = Some(colors.text_weak);
    visuals.hyperlink_color = colors.accent;
    visuals.warn_fg_color = colors.warning;
    visuals.error_fg_color = colors.bad;
    visuals.selection.bg_fill = colors.selected.lerp_to_gamma(colors.accent_fill, 0.3);
    visuals.selection.stroke = Stroke::new(1.0, colors.text_strong);
    visuals.text_cursor.stroke.color = colors.accent;
    visuals.text_cursor.blink = false;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Circle;
    let widgets = &mut visuals.widgets;
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, colors.panel, colors.text),
        (&mut widgets.inactive, colors.control, colors.text),
        (&mut widgets.hovered, colors.hovered, colors.text_strong),
        (&mut widgets.active, colors.hovered, colors.text_strong),
        (&mut widgets.open, colors.hovered, colors.text_strong),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::NONE;
        widget.fg_stroke = Stroke::new(1.2, text);
        widget.corner_radius = CornerRadius::same(RADIUS);
        widget.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = border;
    // Check boxes and slider rails must show on a menu as well as on a panel.
    widgets.inactive.bg_fill = colors.hovered.lerp_to_gamma(colors.text_weak, 0.15);
    widgets.hovered.bg_fill = colors.hovered.lerp_to_gamma(colors.text_weak, 0.35);
}
