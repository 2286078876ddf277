//! The command palette: every action, found by typing.

use egui::{Align2, Context, Id, Key, Layout, Modal, Modifiers, ScrollArea};

use crate::ui::actions::Action;
use crate::ui::part::Tab;
use crate::ui::widgets;

#[derive(Default)]
pub struct Palette {
    typed: String,
    highlighted: usize,
}

impl Palette {
    /// Returns whether it stays open, and the row of `actions` that was chosen.
    pub fn show<P: 'static>(&mut self, ctx: &Context, actions: &[Action<P>], tab: Tab) -> (bool, Option<usize>) {
        let id = Id::unique("palette");
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, [0.0, 90.0]);
        let mut chosen = None;
        let modal = Modal::new(id).area(area).show(ctx, |ui| {
            ui.set_width(480.0);
            let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            let (up, down, entered) = (pressed(Key::ArrowUp), pressed(Key::ArrowDown), pressed(Key::Enter));
            let field = widgets::search_field(ui, &mut self.typed, "Type a command");
            field.request_focus();
            let found = self.find(actions, tab);
            let moved = (self.highlighted + usize::from(down)).saturating_sub(up.into());
            self.highlighted = if field.changed() { 0 } else { moved.min(found.len().saturating_sub(1)) };
            if found.is_empty() {
                widgets::hint(ui, "No command has those words in it.");
            }
            ScrollArea::vertical().max_height(360.0).min_scrolled_height(360.0).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.with_layout(Layout::top_down_justified(egui::Align::LEFT), |ui| {
                    for (position, &row) in found.iter().enumerate() {
                        let (action, is_highlighted) = (&actions[row], position == self.highlighted);
                        let item =
                            super::top_bar::item(action).selected(is_highlighted).frame_when_inactive(is_highlighted);
                        let response = ui.add_enabled(action.enabled, item);
                        if is_highlighted && (up || down || field.changed()) {
                            response.scroll_to_me(None);
                        }
                        if response.clicked() || is_highlighted && entered && action.enabled {
                            chosen = Some(row);
                        }
                    }
                });
            });
        });
        (chosen.is_none() && !modal.should_close(), chosen)
    }

    /// The rows with every typed word in them: those that can be run first, and then those that start with it.
    fn find<P: 'static>(&self, actions: &[Action<P>], tab: Tab) -> Vec<usize> {
        let typed = self.typed.to_lowercase();
        let rank = |(row, action): (usize, &Action<P>)| {
            let label = action.label.to_lowercase();
            let text = format!("{label} {}", action.submenu.unwrap_or_default().to_lowercase());
            let matches = action.is_offered_in(tab) && typed.split_whitespace().all(|word| text.contains(word));
            matches.then(|| (!action.enabled, !label.starts_with(&typed), row))
        };
        let mut found: Vec<_> = actions.iter().enumerate().filter_map(rank).collect();
        found.sort_unstable();
        found.into_iter().map(|(.., row)| row).collect()
    }
}
