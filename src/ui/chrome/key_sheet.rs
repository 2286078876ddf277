//! The list of keys.

use egui::{Context, ScrollArea, Sides};

use crate::ui::actions::{key_text, shortcut_text};
use crate::ui::{Action, Menu, Tab, widgets};

const COLUMNS: usize = 3;

/// Returns whether it stays open.
pub fn show<P: 'static>(ctx: &Context, actions: &[Action<P>], tab: Tab) -> bool {
    let screen = ctx.content_rect();
    let groups = Menu::ALL.map(Some).into_iter().chain([None]).map(|menu| {
        let belongs = |action: &&Action<P>| action.menu == menu && action.is_offered_in(tab) && !action.keys.is_empty();
        (menu.map_or(tab.name(), Menu::name), actions.iter().filter(belongs).collect::<Vec<_>>())
    });
    let mut groups: Vec<_> = groups.filter(|(_, rows)| !rows.is_empty()).collect();
    groups.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
    widgets::dialog(ctx, &format!("Keys in the {} tab", tab.name()), (screen.width() - 100.0).min(1060.0), |ui| {
        let height = screen.height() - 130.0;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 28.0;
            ui.columns(COLUMNS, |columns| {
                for (title, rows) in &groups {
                    if let Some(ui) = columns.iter_mut().min_by(|a, b| a.cursor().top().total_cmp(&b.cursor().top())) {
                        widgets::section(ui, title, |ui| rows_ui(ui, rows));
                    }
                }
            });
        });
    })
}

/// A family of actions, such as the four nudges, takes one line.
fn rows_ui<P>(ui: &mut egui::Ui, rows: &[&Action<P>]) {
    ui.spacing_mut().item_spacing = egui::vec2(3.0, 1.0);
    for family in rows.chunk_by(|a, b| a.family.is_some() && a.family == b.family) {
        let keys: Vec<_> = match family {
            [first, _, _, _] if first.keys[0].logical_key == egui::Key::ArrowLeft => {
                vec![shortcut_text(&first.keys[0]) + " → ↑ ↓"]
            }
            [first, .., last] => {
                vec![format!("{} … {}", shortcut_text(&first.keys[0]), key_text(last.keys[0].logical_key))]
            }
            _ => family[0].keys.iter().take(2).map(shortcut_text).collect(),
        };
        let name = |ui: &mut egui::Ui| ui.label(family[0].family.unwrap_or(&family[0].label));
        Sides::new().height(19.0).shrink_left().truncate().show(ui, name, |ui| {
            for key in keys.iter().rev() {
                widgets::key_cap(ui, key);
            }
        });
    }
}
