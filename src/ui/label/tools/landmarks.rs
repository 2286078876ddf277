//! Places an object's landmarks, one for each click, in the order of its class's template.

use super::select::Select;
use super::*;
use crate::dataset::editing::objects::{self, placed};
use crate::dataset::{Landmark, Visibility};
use crate::ui::{ActionId, widgets};
use crate::workspace::Selection;

pub const KIND: ToolKind = ToolKind {
    name: "Landmark tool",
    icon: Icon::Waypoints,
    keys: &[Key::P],
    shows_handles: false,
    keeps_choice: false,
    needs: Need::Nothing,
    wheel: Wheel::Zooms,
    start: || Box::<Landmarks>::default(),
};

#[derive(Default)]
struct Landmarks {
    /// Slots of the selected object or, without one, of the next new object.
    skipped: Vec<usize>,
    /// The object that `skipped` is for, and whether it was chosen.
    subject: (Option<usize>, bool),
}

impl Tool for Landmarks {
    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        context.landmark_at(pointer, Reach::Everything).or(context.proposed_landmark_at(pointer)).or(context
            .stack_at(pointer)
            .first()
            .copied()
            .map(Target::Object))
    }

    fn hint(&self, context: &ToolContext, target: Option<&Target>) -> (CursorIcon, &'static str) {
        let hint = "Click to place the point · Shift+click if it is hidden · S skips it · Esc ends the object";
        if is_point(target) { Select::default().hint(context, target) } else { (CursorIcon::Crosshair, hint) }
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        Some(self.place(context, press.origin, press))
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        match is_point(press.target.as_ref()) || matches!(press.target, Some(Target::ProposedLandmark { .. })) {
            true => Select::default().drag(context, press),
            false => Some(self.place(context, press.pointer, press)),
        }
    }

    fn paint(&self, context: &ToolContext, pointer: Point, target: Option<&Target>, draft: Option<&Draft>) {
        if draft.is_some() || is_point(target) {
            return;
        }
        if let Some((object, slot)) = self.destination(context, pointer) {
            context.note(pointer, format!("Next: {}", context.template_of(object).name(slot)));
        } else if let Some(Class { name, landmarks, .. }) = context.choice.armed_class(context.app.dataset()) {
            context.note(pointer, format!("New {name}: {}", landmarks.name(self.first_slot(context.editor))));
        }
    }

    fn toolbar_ui(&self, ui: &mut Ui, app: &AppContext, armed: Option<&Class>) {
        if armed.is_some_and(|class| class.landmarks.names.is_empty()) {
            let advice = "Without a list of points, each click outside a box makes an object of its own";
            app.on_click(widgets::primary_button(ui, "Name the points…").on_hover_text(advice), ActionId::EditTemplate);
        } else {
            for (icon, action) in
                [(Icon::SkipForward, ActionId::SkipLandmark), (Icon::ListOrdered, ActionId::EditTemplate)]
            {
                app.on_click(widgets::icon_button(ui, icon, action.label()), action);
            }
        }
    }

    fn actions(&self, tab: &LabelTab, app: &AppContext, is_in_use: bool) -> Vec<Action> {
        let (next, first) = (self.next(app, &tab.editor).map(|(_, slot)| slot), self.first_slot(&tab.editor));
        let skip = move |tab: &mut LabelTab, _: &AppContext| {
            if next.is_none() {
                tab.editor.select([]);
            }
            let Some(tool) = tab.gesture.tool_mut::<Self>() else { return };
            tool.follow(&tab.editor);
            tool.skipped.push(next.unwrap_or(first));
        };
        let can_skip = next.is_some()
            || tab.classes.armed_class(app.dataset()).is_some_and(|class| first + 1 < class.landmarks.names.len());
        vec![
            Action::of(ActionId::SkipLandmark, skip).icon(Icon::SkipForward).key(Key::S).enabled(is_in_use && can_skip),
        ]
    }

    fn follow(&mut self, editor: &Editor) {
        let subject = (editor.selection.only(), editor.selection.is_chosen());
        if std::mem::replace(&mut self.subject, subject) != subject {
            self.skipped.clear();
        }
    }
}

impl Landmarks {
    /// The slot that a new object's first click fills: slots can be skipped before anything is selected.
    fn first_slot(&self, editor: &Editor) -> usize {
        if editor.selection == Selection::Nothing { self.skipped.len() } else { 0 }
    }

    /// The selected object and its next slot, unless it has them all. Gaps are filled only once it is chosen.
    fn next(&self, app: &AppContext, editor: &Editor) -> Option<(usize, usize)> {
        let (position, object) = editor.only_selected()?;
        let passed = placed(object).last().filter(|_| !editor.selection.is_chosen()).map_or(0, |(slot, _)| slot);
        Some((position, open_slots(app, object).find(|slot| *slot >= passed && !self.skipped.contains(slot))?))
    }

    /// The object and slot that a click fills: the next of the selected object, or else the first of a box under the
    /// pointer that has no points yet.
    fn destination(&self, context: &ToolContext, point: Point) -> Option<(usize, usize)> {
        let (mut stack, all) = (context.stack_at(context.view.to_screen(point)), &context.editor.entry.objects);
        let has_template = |object: usize| !context.template_of(object).names.is_empty();
        let has_points = |object: usize| placed(&all[object]).next().is_some();
        // Joints may lie outside their box, so an object that is begun or chosen takes a click anywhere.
        let selected = self.next(context.app, context.editor).filter(|&(object, _)| {
            let is_begun = context.editor.is_chosen(object) || has_points(object) || stack.is_empty();
            stack.contains(&object) || has_template(object) && is_begun
        });
        stack.retain(|&object| !has_points(object) || !has_template(object));
        stack.sort_by_key(|&object| !has_template(object));
        selected.or(stack.into_iter().find_map(|object| Some((object, open_slots(context.app, &all[object]).next()?))))
    }

    fn place(&self, context: &mut ToolContext, point: Point, press: &Press) -> Draft {
        let visibility = if press.modifiers.shift { Visibility::Hidden } else { Visibility::Visible };
        let landmark = Landmark { position: context.inside(point).to_tenths(), visibility };
        let Some((object, slot)) = self.destination(context, point) else {
            let mut object = Object { class: context.armed(), ..Object::default() };
            objects::set_landmark(&mut object, self.first_slot(context.editor), landmark);
            return Draft::New(object, "Place landmark");
        };
        if context.editor.selection.only() != Some(object) {
            context.editor.selection = Selection::fresh([object]);
        }
        let objects = context.editor.with_selected(|object| objects::set_landmark(object, slot, landmark));
        Draft::Changed(objects, "Place landmark")
    }
}

fn is_point(target: Option<&Target>) -> bool {
    matches!(target, Some(Target::Landmark { .. }))
}

/// The slots of an object that are not placed. Without a template, a box takes any number.
fn open_slots(app: &AppContext, object: &Object) -> impl Iterator<Item = usize> {
    let slots = app.dataset().classes.get(object.class).map_or(0, |class| match class.landmarks.names.len() {
        0 if object.rect.is_some() => usize::MAX,
        slots => slots,
    });
    (0..slots).filter(|&slot| objects::is_open(object, slot))
}
