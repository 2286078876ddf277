//! Keeps fast input in order, and picks the key presses that are meant for the action table.

use std::collections::VecDeque;

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers, Popup, RawInput};

/// Spreads events over frames so that each frame sees one click or one key.
///
/// A frame acts on its events in the order in which it draws, not the order in which they came. On a slow frame, the
/// end of a drag and the key for the next image would otherwise swap places.
#[derive(Default)]
pub struct Trickle(VecDeque<Event>);

impl Trickle {
    pub fn admit(&mut self, ctx: &Context, input: &mut RawInput) {
        self.0.extend(input.events.drain(..));
        let typing = ctx.text_edit_focused();
        let mut first_key = None;
        while let Some(event) = self.0.pop_front() {
            let ends_frame = matches!(event, Event::PointerButton { .. });
            // Repeats of a held key go together, or they would pile up.
            if let Some(pressed) = shortcut_of(&event).filter(|_| !typing)
                && *first_key.get_or_insert(pressed) != pressed
            {
                self.0.push_front(event);
                break;
            }
            input.events.push(event);
            if ends_frame {
                break;
            }
        }
        if !self.0.is_empty() {
            ctx.request_repaint();
        }
    }
}

fn shortcut_of(event: &Event) -> Option<KeyboardShortcut> {
    match event {
        Event::Key { key, pressed: true, modifiers, .. } => Some(KeyboardShortcut::new(*modifiers, *key)),
        Event::Copy => Some(KeyboardShortcut::new(Modifiers::COMMAND, Key::C)),
        Event::Cut => Some(KeyboardShortcut::new(Modifiers::COMMAND, Key::X)),
        Event::Paste(_) | Event::PasteImage(_) => Some(KeyboardShortcut::new(Modifiers::COMMAND, Key::V)),
        _ => None,
    }
}

/// Takes the first key press that `claim` has a use for out of the input, unless a field or dialog has the keys.
/// An open menu keeps the keys that work it, and is closed by a shortcut.
pub fn claim_key<T>(ctx: &Context, claim: impl Fn(KeyboardShortcut) -> Option<T>) -> Option<T> {
    if ctx.text_edit_focused() || ctx.memory(|memory| memory.top_modal_layer().is_some()) {
        return None;
    }
    let menu_is_open = Popup::is_any_open(ctx);
    let control_has_focus = menu_is_open || ctx.egui_wants_keyboard_input();
    let is_free = |pressed: &KeyboardShortcut| {
        use Key::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Enter, Escape, Space};
        match pressed.logical_key {
            Space | Enter | ArrowLeft | ArrowRight | ArrowUp | ArrowDown => !control_has_focus,
            Escape => !menu_is_open,
            _ => true,
        }
    };
    let presses: Vec<_> = ctx.input(|input| input.events.iter().map(shortcut_of).collect());
    let (position, claimed) = presses
        .into_iter()
        .enumerate()
        .find_map(|(position, pressed)| Some((position, claim(pressed.filter(is_free)?)?)))?;
    ctx.input_mut(|input| {
        input.events.remove(position);
        // The key's letter must not land in a field that its action opens.
        if matches!(input.events.get(position), Some(Event::Text(_))) {
            input.events.remove(position);
        }
    });
    Popup::close_all(ctx);
    Some(claimed)
}
