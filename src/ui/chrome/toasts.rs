//! Messages, floating over the bottom of the window.

use egui::{Align2, Area, Context, Frame, Id, Order, Sense};

use crate::platform::Instant;
use crate::ui::widgets;
use crate::workspace::{Level, Messages};

pub fn toasts_ui(ctx: &Context, messages: &Messages) {
    if ctx.input(|input| input.pointer.any_pressed() || !input.keys_down.is_empty()) {
        messages.notice_user();
    }
    let mut bottom = -40.0;
    for message in messages.current().into_iter().rev() {
        // A passing remark must not get in the way of a drag.
        let area = Area::new(Id::unique(("toast", &message.text))).interactable(message.level != Level::Info);
        let toast = area.order(Order::Foreground).anchor(Align2::CENTER_BOTTOM, [0.0, bottom]).show(ctx, |ui| {
            ui.set_max_width(560.0);
            let frame = Frame::popup(ui.style()).inner_margin(egui::Margin::symmetric(12, 8)).show(ui, |ui| {
                widgets::notice(ui, message.level, &message.text);
                if message.level == Level::Error {
                    widgets::hint(ui, "Click to dismiss");
                }
            });
            message.level != Level::Info && frame.response.interact(Sense::click()).accessible_name("Dismiss").clicked()
        });
        bottom -= toast.response.rect.height() + 6.0;
        if toast.inner {
            messages.dismiss(&message.text);
        }
        if let Some(expires) = message.expires {
            ctx.request_repaint_after(expires.saturating_duration_since(Instant::now()));
        }
    }
}
