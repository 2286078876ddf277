//! The list of keys.

use egui::{Context, ScrollArea, Sides};

use crate::ui::actions::{Action, Menu, shortcut_text};
use crate::ui::part::Tab;
use crate::ui::widgets;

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
                        widgets::section(ui, title, |ui| rows.iter().for_each(|action| row_ui(ui, action)));
                    }
                }
            });
        });
    })
}

fn row_ui<P>(ui: &mut egui::Ui, action: &Action<P>) {
    ui.spacing_mut().item_spacing = egui::vec2(3.0, 2.0);
    Sides::new().height(19.0).shrink_left().truncate().show(
        ui,
        |ui| ui.label(&action.label),
        |ui| action.keys.iter().take(2).rev().for_each(|shortcut| widgets::key_cap(ui, &shortcut_text(shortcut))),
    );
}
