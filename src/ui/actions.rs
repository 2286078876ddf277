//! The one table that feeds keys, menus, the command palette and the key sheet.

use std::rc::Rc;

use egui::{Key, KeyboardShortcut, Modifiers};

use super::Icon;
use super::command::ActionId;
use super::context::AppContext;
use super::tab::Tab;
use crate::platform::IS_BROWSER;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    File,
    Edit,
    View,
    Go,
    Model,
    Help,
}

impl Menu {
    pub const ALL: [Self; 6] = [Self::File, Self::Edit, Self::View, Self::Go, Self::Model, Self::Help];

    pub fn name(self) -> &'static str {
        match self {
            Self::File => "File",
            Self::Edit => "Edit",
            Self::View => "View",
            Self::Go => "Go",
            Self::Model => "Model",
            Self::Help => "Help",
        }
    }
}

type Run<P> = Rc<dyn Fn(&mut P, &AppContext)>;

/// Something the user can do to a part `P`. Rows are built afresh when needed, so they can reflect the part's state.
pub struct Action<P> {
    pub id: Option<ActionId>,
    pub label: String,
    pub icon: Option<Icon>,
    pub keys: Vec<KeyboardShortcut>,
    pub menu: Option<Menu>,
    pub submenu: Option<&'static str>,
    /// Whether a line comes before it in its menu.
    pub starts_group: bool,
    /// The name under which the key sheet lists it together with its like.
    pub family: Option<&'static str>,
    pub enabled: bool,
    pub checked: Option<bool>,
    /// Whether it takes much away. The palette then lists it last, and Enter runs it only once it has been spelled out.
    pub is_drastic: bool,
    /// The only tab in which it is offered. Rows of different tabs may share a key.
    pub tab: Option<Tab>,
    /// Whether this platform can do it.
    pub is_possible: bool,
    pub(super) run: Run<P>,
}

impl<P: 'static> Action<P> {
    /// A row that is offered in every tab, in the palette only. Labels are in sentence case, with an ellipsis when a
    /// dialog follows.
    pub fn new(label: impl Into<String>, run: impl Fn(&mut P, &AppContext) + 'static) -> Self {
        Self {
            id: None,
            label: label.into(),
            icon: None,
            keys: Vec::new(),
            menu: None,
            submenu: None,
            starts_group: false,
            family: None,
            enabled: true,
            checked: None,
            is_drastic: false,
            tab: None,
            is_possible: true,
            run: Rc::new(run),
        }
    }

    /// A row that buttons can run too.
    pub fn of(id: ActionId, run: impl Fn(&mut P, &AppContext) + 'static) -> Self {
        Self { id: Some(id), is_possible: id.is_possible(), ..Self::new(id.label(), run) }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn key(self, key: Key) -> Self {
        self.shortcut(Modifiers::NONE, key)
    }

    /// The key with Ctrl, or Command on a Mac.
    pub fn ctrl(self, key: Key) -> Self {
        self.shortcut(Modifiers::COMMAND, key)
    }

    pub fn shortcut(mut self, modifiers: Modifiers, key: Key) -> Self {
        self.keys.push(KeyboardShortcut::new(modifiers, key));
        self
    }

    pub fn menu(self, menu: Menu) -> Self {
        Self { menu: Some(menu), ..self }
    }

    /// For a row that would only be in the way for the rest of the time. The palette always has it.
    pub fn menu_if(self, is_shown: bool, menu: Menu) -> Self {
        Self { menu: is_shown.then_some(menu), ..self }
    }

    pub fn submenu(self, menu: Menu, submenu: &'static str) -> Self {
        Self { submenu: Some(submenu), ..self.menu(menu) }
    }

    pub fn family(self, family: &'static str) -> Self {
        Self { family: Some(family), ..self }
    }

    pub fn starts_group(self) -> Self {
        Self { starts_group: true, ..self }
    }

    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    pub fn checked(self, checked: bool) -> Self {
        Self { checked: Some(checked), ..self }
    }

    pub fn drastic(self) -> Self {
        Self { is_drastic: true, ..self }
    }

    pub fn only_in(self, tab: Tab) -> Self {
        Self { tab: Some(tab), ..self }
    }

    pub fn only_on_desktop(self) -> Self {
        Self { is_possible: !IS_BROWSER, ..self }
    }

    /// Its icon, or for a switch a tick while it is on.
    pub(super) fn shown_icon(&self) -> Option<Icon> {
        self.checked.map_or(self.icon, |checked| checked.then_some(Icon::Check))
    }

    pub fn is_offered_in(&self, tab: Tab) -> bool {
        self.tab.is_none_or(|only| only == tab)
    }

    /// The same row for whatever owns the part.
    pub fn lift<Owner: 'static>(self, part: fn(&mut Owner) -> &mut P) -> Action<Owner> {
        let Self {
            id,
            label,
            icon,
            keys,
            menu,
            submenu,
            starts_group,
            family,
            enabled,
            checked,
            is_drastic,
            tab,
            is_possible,
            run,
        } = self;
        let run: Run<Owner> = Rc::new(move |owner, app| run(part(owner), app));
        Action {
            id,
            label,
            icon,
            keys,
            menu,
            submenu,
            starts_group,
            family,
            enabled,
            checked,
            is_drastic,
            tab,
            is_possible,
            run,
        }
    }

    /// Whether a key press is one of its shortcuts.
    pub(super) fn answers(&self, pressed: KeyboardShortcut) -> bool {
        self.keys.iter().filter(|shortcut| shortcut.logical_key == pressed.logical_key).any(|shortcut| {
            // Many keyboards need Shift for a digit or a sign.
            let name = shortcut.logical_key.symbol_or_name();
            if name.len() == 1 && !name.starts_with(char::is_alphabetic) {
                pressed.modifiers.matches_logically(shortcut.modifiers)
            } else {
                pressed.modifiers.matches_exact(shortcut.modifiers)
            }
        })
    }
}

/// A shortcut as the user reads it: "Ctrl+Shift+Z".
pub fn shortcut_text(shortcut: &KeyboardShortcut) -> String {
    let modifiers = egui::ModifierNames::NAMES.format(&shortcut.modifiers, cfg!(target_os = "macos"));
    let key = key_text(shortcut.logical_key);
    if modifiers.is_empty() { key.to_owned() } else { format!("{modifiers}+{key}") }
}

pub fn key_text(key: Key) -> &'static str {
    match key {
        Key::ArrowLeft => "←",
        Key::ArrowRight => "→",
        Key::ArrowUp => "↑",
        Key::ArrowDown => "↓",
        Key::Escape => "Esc",
        key => key.symbol_or_name(),
    }
}
