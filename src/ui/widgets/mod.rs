//! The pieces that panels are made of, so that all tabs look alike.

mod buttons;
mod finder;
mod layout;
mod page_saver;
mod path_browser;
mod path_picker;
mod rows;
mod table;
mod text;
mod texture;

pub use buttons::{
    chip, icon_button, icon_text, icon_toggle, list_row, paint_icon, primary_button, removable, segmented,
};
pub use finder::{Finder, FinderState, Found};
pub use layout::{button_row, card, central_panel, dialog, dialog_buttons, footer, panel_frame, property, section};
pub use layout::{drop_advice, section_with, side_panel, slider, tile_grid, toolbar};
pub use page_saver::PageSaver;
pub use path_browser::{Pick, typed_path};
pub use path_picker::PathPicker;
pub use rows::{drop_down, from_right, list, name_with, title_row};
pub use table::{Columns, cell};
pub use text::{
    count, counted, empty_state, hint, key_cap, meter, notice, search_field, stat, stat_link, swatch, waiting,
};
pub use texture::{WHOLE_TEXTURE, paint_texture, upload};
