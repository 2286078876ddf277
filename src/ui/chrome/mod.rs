//! What surrounds the tabs: the menu bar, the status line, messages, the palette and the key sheet.

mod key_sheet;
mod logo;
mod palette;
mod status_line;
mod toasts;
mod top_bar;

pub use logo::window_icon;
pub use status_line::status_line_ui;
pub use toasts::toasts_ui;
pub use top_bar::top_bar_ui;

use egui::{Context, Key, Modifiers, ThemePreference};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::widgets::{Finder, FinderState};
use super::{Action, ActionId, AppContext, Command, Icon, Menu, Part, Tab};
use crate::platform::IS_BROWSER;
use crate::workspace::WorkspaceCommand;

/// The state of the surroundings, and the actions that belong to no tab.
#[derive(Default)]
pub struct Chrome {
    palette: Option<Finder>,
    shows_keys: bool,
    look: Look,
    /// The look that the context was last given.
    applied: Option<Look>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Look {
    light: bool,
    /// The size of the whole interface.
    zoom: f32,
}

impl Default for Look {
    fn default() -> Self {
        Self { light: false, zoom: 1.0 }
    }
}

impl Chrome {
    /// Shows the palette or the key sheet, if open. Returns the row that the user chose.
    pub fn dialogs_ui<P: 'static>(&mut self, ctx: &Context, actions: &[Action<P>], tab: Tab) -> Option<usize> {
        self.shows_keys = self.shows_keys && key_sheet::show(ctx, actions, tab);
        match palette::show(self.palette.as_mut()?, ctx, actions, tab) {
            FinderState::Picked(row) if actions[row].enabled => return self.palette.take().map(|_| row),
            FinderState::Closed => self.palette = None,
            _ => {}
        }
        None
    }

    fn history_actions(app: &AppContext) -> [Action<Self>; 2] {
        let history = app.workspace.history();
        let label = |verb: &str, edit: Option<&crate::dataset::Edit>| match edit {
            Some(edit) => format!("{verb} “{}”", edit.description),
            None => verb.to_owned(),
        };
        [
            Action::new(label("Undo", history.next_undo()), |_, app| app.send(WorkspaceCommand::Undo))
                .family("Undo")
                .icon(Icon::Undo2)
                .ctrl(Key::Z)
                .enabled(history.next_undo().is_some()),
            Action::new(label("Redo", history.next_redo()), |_, app| app.send(WorkspaceCommand::Redo))
                .family("Redo")
                .icon(Icon::Redo2)
                .shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)
                .ctrl(Key::Y)
                .enabled(history.next_redo().is_some()),
        ]
        .map(|action| action.menu(Menu::Edit))
    }
}

impl Part for Chrome {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let tabs =
            Tab::OFFERED.iter().zip([Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5]).map(|(&tab, key)| {
                let open = move |_: &mut Self, app: &AppContext| app.send(Command::OpenTab(tab));
                let action =
                    Action::new(format!("{} tab", tab.name()), open).icon(tab.icon()).submenu(Menu::View, "Tabs");
                // A browser keeps those keys for its own tabs.
                if IS_BROWSER { action } else { action.ctrl(key) }
            });
        let zoom = |label, zoom: f32| {
            Action::new(label, move |chrome: &mut Self, _| chrome.look.zoom = zoom)
                .submenu(Menu::View, "Interface size")
        };
        let others = [
            Action::new("Light theme", |chrome: &mut Self, _| chrome.look.light ^= true)
                .checked(self.look.light)
                .menu(Menu::View)
                .starts_group(),
            zoom("Larger interface", self.look.zoom + 0.1).ctrl(Key::Plus).ctrl(Key::Equals),
            zoom("Smaller interface", self.look.zoom - 0.1).ctrl(Key::Minus),
            zoom("Normal interface", 1.0).ctrl(Key::Num0),
            Action::of(ActionId::Palette, |chrome: &mut Self, _| chrome.palette = Some(Finder::default()))
                .icon(Icon::Search)
                .ctrl(Key::K)
                .menu(Menu::Help),
            Action::new("Keys…", |chrome: &mut Self, _| chrome.shows_keys = true)
                .icon(Icon::Keyboard)
                .key(Key::Questionmark)
                .key(Key::F1)
                .menu(Menu::Help),
        ];
        Self::history_actions(app).into_iter().chain(tabs).chain(others).collect()
    }

    fn update(&mut self, ctx: &Context, _app: &AppContext) {
        self.look.zoom = self.look.zoom.clamp(0.6, 2.5);
        if self.applied.replace(self.look) != Some(self.look) {
            ctx.set_theme(if self.look.light { ThemePreference::Light } else { ThemePreference::Dark });
            ctx.set_zoom_factor(self.look.zoom);
            ctx.request_repaint();
        }
    }

    fn settings(&self) -> Value {
        serde_json::to_value(self.look).unwrap_or_default()
    }

    fn restore(&mut self, settings: Value, _app: &AppContext) {
        self.look = serde_json::from_value(settings).unwrap_or_default();
    }
}
