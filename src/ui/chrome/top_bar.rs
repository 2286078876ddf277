//! The menus and the tabs.

use egui::{Atom, AtomExt, Button, Frame, Margin, MenuBar, Panel, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use crate::ui::actions::shortcut_text;
use crate::ui::{Action, ActionId, AppContext, Command, Icon, Menu, Tab, theme, widgets};

const HEIGHT: f32 = 40.0;
const TAB_WIDTH: f32 = 98.0;

/// Returns the row of `actions` that the user chose from a menu.
pub fn top_bar_ui<P: 'static>(ui: &mut Ui, app: &AppContext, actions: &[Action<P>], title: &str) -> Option<usize> {
    let mut chosen = None;
    let frame = Frame::new().inner_margin(Margin::symmetric(10, 0));
    Panel::top("top bar").frame(frame).exact_size(HEIGHT).show(ui, |ui| {
        let bar = ui.max_rect();
        ui.spacing_mut().interact_size.y = bar.height();
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().interact_size.y = theme::ROW_HEIGHT;
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing.x = 2.0;
            super::logo::logo_ui(ui);
            ui.add_space(6.0);
            for menu in Menu::ALL {
                let in_menu =
                    |(_, action): &(usize, &Action<P>)| action.menu == Some(menu) && action.is_offered_in(app.tab);
                let rows: Vec<_> = actions.iter().enumerate().filter(in_menu).collect();
                if !rows.is_empty() {
                    ui.menu_button(menu.name(), |ui| menu_ui(ui, &rows, &mut chosen));
                }
            }
            ui.add_space((bar.center().x - Tab::OFFERED.len() as f32 * TAB_WIDTH / 2.0 - ui.cursor().left()).max(8.0));
            for &tab in Tab::OFFERED {
                tab_ui(ui, app, tab, bar.height());
            }
            widgets::from_right(ui, |ui| {
                app.on_click(widgets::icon_button(ui, Icon::Search, "Find a command (Ctrl+K)"), ActionId::Palette);
                ui.add_space(6.0);
                if ActionId::TryPhoto.is_possible() {
                    let button = ui.button(widgets::icon_text(Icon::ImagePlus, "Try your photo…"));
                    app.on_click(
                        button.on_hover_text("Or drop it here. It never leaves this device"),
                        ActionId::TryPhoto,
                    );
                }
                ui.add(egui::Label::new(RichText::new(title).weak()).truncate());
            });
        });
    });
    chosen
}

fn tab_ui(ui: &mut Ui, app: &AppContext, tab: Tab, height: f32) {
    let (colors, is_open) = (theme::colors(ui), app.tab == tab);
    let (rect, response) = ui.allocate_exact_size(vec2(TAB_WIDTH, height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_open, tab.name()));
    let color =
        if is_open || response.hovered() || response.has_focus() { colors.text_strong } else { colors.text_weak };
    let text = widgets::icon_text(tab.icon(), tab.name());
    ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, text, theme::bold(theme::BODY_SIZE), color);
    if is_open {
        ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0).shrink2(vec2(6.0, 0.0)), 1, colors.accent);
    }
    app.on_click(response, Command::OpenTab(tab));
}

fn menu_ui<P: 'static>(ui: &mut Ui, rows: &[(usize, &Action<P>)], chosen: &mut Option<usize>) {
    ui.set_min_width(250.0);
    ui.spacing_mut().item_spacing.y = 2.0;
    let groups = rows.chunk_by(|(_, a), (_, b)| a.submenu.is_some() && a.submenu == b.submenu);
    for (position, group) in groups.enumerate() {
        if position > 0 && group[0].1.starts_group {
            ui.separator();
        }
        let mut items_ui = |ui: &mut Ui| {
            for &(row, action) in group {
                if ui.add_enabled(action.enabled, item(action)).accessible_name(&action.label).clicked() {
                    *chosen = Some(row);
                }
            }
        };
        match group[0].1.submenu {
            Some(submenu) => drop(ui.menu_button((icon_atom(None), submenu), items_ui)),
            None => items_ui(ui),
        }
    }
}

/// An action as a row of a menu.
fn item<P: 'static>(action: &Action<P>) -> Button<'_> {
    let icon = action.shown_icon();
    let keys = action.keys.first().map(shortcut_text).unwrap_or_default();
    Button::new((icon_atom(icon), action.label.as_str())).shortcut_text(keys).wrap_mode(egui::TextWrapMode::Extend)
}

/// A row's icon, or a gap as wide as one.
fn icon_atom(icon: Option<Icon>) -> Atom<'static> {
    icon.map_or(Atom::default(), |icon| icon.unicode().to_string().into()).atom_size(vec2(22.0, 16.0))
}
