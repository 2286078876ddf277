//! The command palette: every action, found by typing.

use egui::{Context, Ui};

use crate::ui::actions::shortcut_text;
use crate::ui::widgets::{self, Finder, FinderState, Found};
use crate::ui::{Action, Tab};

/// What is picked is a row of `actions`.
pub fn show<P: 'static>(finder: &mut Finder, ctx: &Context, actions: &[Action<P>], tab: Tab) -> FinderState<usize> {
    let row_ui = |ui: &mut Ui, found: &Found<usize>| row_ui(ui, &actions[found.value]);
    finder.show(ctx, "Type a command", "↑ ↓ to move, Enter to run", |typed| find(actions, tab, typed), row_ui)
}

/// The rows with every typed word in them: those that can be run first, the drastic ones last, and otherwise first those
/// that start with it.
fn find<P: 'static>(actions: &[Action<P>], tab: Tab, typed: &str) -> Vec<Found<usize>> {
    let typed = typed.to_lowercase();
    let rank = |(row, action): (usize, &Action<P>)| {
        let text = format!("{} {}", action.label, action.submenu.unwrap_or_default()).to_lowercase();
        let matches = action.is_offered_in(tab) && typed.split_whitespace().all(|word| text.contains(word));
        matches.then(|| (!action.enabled, action.is_drastic, !text.starts_with(&typed), row))
    };
    let mut ranked: Vec<_> = actions.iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    let found = |(disabled, is_drastic, _, row): (bool, bool, bool, usize)| Found {
        value: row,
        name: actions[row].label.clone(),
        is_obvious: !disabled && (!is_drastic || typed.len() >= 4),
    };
    ranked.into_iter().map(found).collect()
}

fn row_ui<P: 'static>(ui: &mut Ui, action: &Action<P>) {
    if !action.enabled {
        ui.disable();
    }
    let icon = action.shown_icon().map(|icon| icon.unicode().to_string());
    ui.add_sized([18.0, 18.0], egui::Label::new(icon.unwrap_or_default()));
    if let Some(submenu) = action.submenu {
        ui.weak(format!("{submenu}:"));
    }
    ui.label(&action.label);
    if let Some(shortcut) = action.keys.first() {
        widgets::from_right(ui, |ui| widgets::key_cap(ui, &shortcut_text(shortcut)));
    }
}
