//! Copied objects, which can be pasted on any image and into any dataset that has their classes.

use super::editor::Editor;
use crate::dataset::Object;
use crate::dataset::editing::classes;
use crate::geometry::Rect;
use crate::ui::AppContext;
use crate::ui::widgets::counted;

#[derive(Default)]
pub struct Clipboard {
    /// Each object with the name of its class.
    objects: Vec<(String, Object)>,
    is_shared: bool,
}

impl Clipboard {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Copies the selection or, without one, everything on the image.
    pub fn copy(&mut self, app: &AppContext, editor: &Editor) {
        let named = |object: &Object| (app.dataset().classes[object.class].name.clone(), object.clone());
        self.objects = match editor.has_selection() {
            true => editor.selected().map(named).collect(),
            false => editor.entry.objects.iter().map(named).collect(),
        };
        self.is_shared = false;
        app.messages().info(format!("Copied {}", counted(self.objects.len(), "object")));
    }

    /// Puts copied objects on the system's clipboard as text. While that is empty, Ctrl+V does not reach the window.
    pub fn share(&mut self, ctx: &egui::Context) {
        if !std::mem::replace(&mut self.is_shared, true) && !self.is_empty() {
            let line = |(name, object): &(String, Object)| {
                let Rect { x1, y1, x2, y2 } = object.bounds().unwrap_or_default();
                format!("{name} {x1} {y1} {x2} {y2}\n")
            };
            ctx.copy_text(self.objects.iter().map(line).collect());
        }
    }

    pub fn paste(&self, app: &AppContext, editor: &mut Editor) {
        let in_class = |(name, object): &(String, Object)| {
            Some(Object { class: classes::find(&app.dataset().classes, name)?, ..object.clone() })
        };
        editor.add_copies(app, "Paste", self.objects.iter().filter_map(in_class).collect());
    }
}
