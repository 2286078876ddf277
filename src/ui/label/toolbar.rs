//! The strip above the canvas.

use egui::{Button, RichText, Ui};

use super::actions::{self, TOOLS};
use super::editor::Tool;
use super::{LabelTab, View};
use crate::ui::canvas::Canvas;
use crate::ui::command::Command;
use crate::ui::part::AppContext;
use crate::ui::{Icon, theme, widgets};

impl LabelTab {
    pub(super) fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        let problems = match app.workspace.checks.count() {
            0 => "Problems".to_owned(),
            count => format!("Problems ({})", widgets::count(count)),
        };
        let views = [
            (View::Image, "Image"),
            (View::Gallery, "Gallery"),
            (View::Statistics, "Statistics"),
            (View::Problems, &problems),
        ];
        widgets::segmented(ui, &mut self.view, &views);
        ui.add_space(8.0);
        match self.view {
            View::Image => {
                self.tools_ui(ui, app);
                canvas.controls_ui(ui);
            }
            View::Gallery => self.gallery.toolbar_ui(ui, app),
            View::Statistics | View::Problems => {}
        }
    }

    fn tools_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        for (tool, icon, name, key) in TOOLS {
            if widgets::icon_toggle(ui, icon, &format!("{name} ({})", key.name()), self.editor.tool == tool).clicked() {
                app.send(Command::Run(name));
            }
        }
        ui.add_space(8.0);
        if let Some((class, armed)) =
            self.classes.armed().and_then(|class| Some((class, app.dataset().classes.get(class)?)))
        {
            let swatch = RichText::new("■").color(theme::class_color(&app.dataset().classes, class));
            let button = ui.scope(|ui| {
                ui.set_max_width((ui.available_width() - 130.0).clamp(50.0, 200.0));
                ui.add(Button::new((swatch, armed.name.as_str())).truncate())
            });
            if button
                .inner
                .accessible_name("Class of the next box")
                .on_hover_text("Class of the next box (/)")
                .clicked()
            {
                app.send(Command::Run(actions::FIND_CLASS));
            }
        }
        let armed = self.classes.armed().and_then(|class| app.dataset().classes.get(class));
        if self.editor.tool == Tool::Landmarks && armed.is_some_and(|class| class.landmarks.names.is_empty()) {
            let advice = "Without a list of points, each click outside a box makes an object of its own";
            if widgets::primary_button(ui, "Name the points…").on_hover_text(advice).clicked() {
                app.send(Command::Run(actions::EDIT_TEMPLATE));
            }
        } else if self.editor.tool == Tool::Landmarks {
            for (icon, name) in
                [(Icon::SkipForward, actions::SKIP_LANDMARK), (Icon::ListOrdered, actions::EDIT_TEMPLATE)]
            {
                if widgets::icon_button(ui, icon, name).clicked() {
                    app.send(Command::Run(name));
                }
            }
        }
        if self.editor.hides_labels && widgets::icon_toggle(ui, Icon::EyeOff, "Show labels (Ctrl+H)", true).clicked() {
            self.editor.hides_labels = false;
        }
    }
}
