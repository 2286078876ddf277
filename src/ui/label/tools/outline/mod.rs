//! Outlines an object with one click: SAM's guess follows the pointer, and Shift+click corrects it afterwards.

mod question;

use std::collections::VecDeque;

use egui::Color32;

use super::oriented::is_held;
use super::select::Select;
use super::*;
use crate::outline::{Guesses, Prompt, View};
use crate::ui::canvas::Line;
use crate::ui::label::gesture::SAME_PLACE;
use crate::ui::{overlays, theme};
use crate::workspace::{Derived, Pool, Same};
use question::{Answer, Made, Question, Wish};

pub const KIND: ToolKind = ToolKind {
    name: "Outline tool",
    icon: Icon::LassoSelect,
    keys: &[Key::I],
    shows_handles: false,
    keeps_choice: false,
    needs: Need::Sam,
    wheel: Wheel::Steps,
    start: || Box::<Outlines>::default(),
};

/// How far, in screen points, a click may be from the point whose outline is on show, and still take that.
const SLIP: f32 = 4.0;

#[derive(Default)]
struct Outlines {
    guesses: Derived<(Question, Vec<Same<View>>), Guesses>,
    /// What the pointer asks.
    pointed: Option<Wish>,
    /// Whether the user has stepped through its guesses, which then stay until the pointer leaves the place.
    is_held: bool,
    /// Those that are yet to be taken.
    steps: isize,
    /// What a click would take.
    shown: Option<Answer>,
    /// Clicks and drags that wait for SAM.
    waiting: VecDeque<Wish>,
    made: Option<Made>,
    /// Where the pointer was when it was made. Nothing new is offered there, so that steps are for that outline.
    resting_at: Option<Pos2>,
    select: Select,
}

impl Outlines {
    /// What this tool last made, if that is selected and has not been changed since.
    fn made(&self, context: &ToolContext) -> Option<&Made> {
        let (_, selected) = context.editor.only_selected()?;
        self.made.as_ref().filter(|made| made.is(selected))
    }

    fn wish_at(&self, context: &ToolContext, point: Point) -> Option<Wish> {
        let is_on_made = self.made(context).is_some_and(|made| made.answer.outline().contains(point));
        let is_correction = context.modifiers().shift;
        (Rect::from(context.view.size).contains(point) && (is_correction || !is_on_made)).then_some(Wish {
            point,
            is_correction,
            rect: None,
            steps: 0,
        })
    }

    /// Asks SAM, and gives the guesses once they are those for this very question.
    fn ask(&mut self, context: &ToolContext, question: Question) -> Option<Guesses> {
        let (workspace, views) = (context.app.workspace, context.app.workspace.outlining().views());
        let outliner = workspace.sam().ready().filter(|_| !views.is_empty())?.clone();
        let (prompt, key): (Prompt, _) =
            (question.prompt.clone(), (question, views.iter().cloned().map(Same).collect()));
        self.guesses.follow(workspace.jobs(), Pool::OnScreen, key.clone(), || {
            move |_: &_| Ok(outliner.guesses(&views, &prompt))
        });
        (self.guesses.key() == Some(&key))
            .then(|| self.guesses.latest().map(|all| Guesses::clone(all)).unwrap_or_default())
    }

    /// While the pointer moves, the answer for where it has just been stands in.
    fn latest_answer(&self, question: &Question, steps: isize) -> Option<Answer> {
        let (asked, _) = self.guesses.key().filter(|(asked, _)| asked.is_like(question))?;
        Answer::new(asked.clone(), Guesses::clone(self.guesses.latest()?), steps)
    }

    fn wait_for(&mut self, context: &ToolContext, wish: Wish) {
        if context.app.workspace.sam().is_on() && context.app.workspace.sam().megabytes() == 0 {
            self.waiting.push_back(wish);
        } else {
            context.app.messages().info("The model for outlines is not here yet. L draws polygons by hand.");
        }
    }

    /// The answer to the first wish that is waiting, once there is one.
    fn awaited(&mut self, context: &ToolContext) -> Option<Answer> {
        let answer = match self.waiting.front()?.question(context, self.made(context)) {
            _ if context.app.workspace.outlining().failure().is_some() => Err("This image cannot be outlined."),
            None => Err("Select an object first, for Shift+click to correct."),
            Some(question) => {
                let guesses = self.ask(context, question.clone())?;
                Answer::new(question, guesses, 0).ok_or("No outline was found there.")
            }
        };
        self.waiting.pop_front();
        context.view.response.ctx.request_repaint();
        answer.inspect_err(|reason| context.app.messages().info(reason)).ok()
    }

    fn take(&mut self, context: &mut ToolContext, answer: Answer) -> Option<Draft> {
        self.resting_at = context.view.response.hover_pos();
        context.view.response.ctx.request_repaint();
        let Some(draft) = answer.draft(context) else {
            context.editor.select(answer.label(context));
            return None;
        };
        if let Some(label) = answer.label(context).filter(|&label| !context.editor.is_selected(label)) {
            context.editor.select([label]);
            context.editor.release();
        }
        self.made = Some(Made::new(answer, context.editor.preferences.outline_form));
        Some(draft)
    }
}

impl Tool for Outlines {
    fn hover(&mut self, context: &ToolContext) {
        // What the press began on must be what it takes.
        if context.is_pressing() {
            return;
        }
        let (view, pointer) = (context.view, context.view.response.hover_pos());
        self.resting_at.take_if(|place| pointer.is_none_or(|pointer| pointer.distance(*place) > SAME_PLACE));
        let is_resting = self.resting_at.is_some() && self.made(context).is_some();
        let wish = pointer.filter(|_| !is_resting).and_then(|pointer| self.wish_at(context, view.to_image(pointer)));
        let is_near = |(old, new): (Wish, Wish)| {
            old.is_correction == new.is_correction
                && view.to_screen(old.point).distance(view.to_screen(new.point)) <= SAME_PLACE
        };
        self.is_held &= self.pointed.zip(wish).is_some_and(is_near);
        if !self.is_held {
            self.pointed = wish;
        }
        self.shown = None;
        let Some(mut wish) = self.pointed.filter(|_| self.waiting.is_empty()) else { return };
        let Some(question) = wish.question(context, self.made(context)) else { return };
        if let Some(guesses) = self.ask(context, question.clone()).filter(|_| self.steps != 0) {
            wish.steps =
                guesses.stepped(wish.steps + std::mem::take(&mut self.steps)) as isize - guesses.position as isize;
            (self.pointed, self.is_held) = (Some(wish), true);
        }
        self.shown = self.latest_answer(&question, wish.steps);
    }

    fn target(&self, context: &ToolContext, pointer: Pos2) -> Option<Target> {
        let is_whole = |target: &Target| matches!(target, Target::Object(_) | Target::Proposal(_));
        context.target_at(pointer, Reach::Selection).filter(is_whole)
    }

    fn hint(&self, context: &ToolContext, _: Option<&Target>) -> (CursorIcon, &'static str) {
        let (sam, outlining) = (context.app.workspace.sam(), context.app.workspace.outlining());
        let hint = match &self.shown {
            _ if !sam.is_on() || outlining.failure().is_some() => {
                return (CursorIcon::Default, "See Outlines, on the right");
            }
            _ if outlining.views().is_empty() => {
                return (CursorIcon::Progress, "Looking at the image… · clicks are kept until then");
            }
            _ if outlining.is_looking_closer() => return (CursorIcon::Progress, "Looking closer…"),
            Some(answer) if answer.draft(context).is_none() => {
                "Click to select · Ctrl+click outlines another object here"
            }
            Some(_) => {
                "Click to take it · wheel or , and . for a smaller or larger one · drag a box around it · Ctrl+wheel zooms"
            }
            None if self.made(context).is_some() => {
                "Shift+click adds or takes away · wheel or , and . for another guess · Esc lets go"
            }
            None => "Point at an object, or drag a box around it · Ctrl+wheel zooms",
        };
        (CursorIcon::Crosshair, hint)
    }

    fn click(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        let (view, is_held) = (context.view, std::mem::take(&mut self.is_held));
        let is_here = |shown: &Answer| {
            is_held || view.to_screen(shown.question.point).distance(view.to_screen(press.origin)) <= SLIP
        };
        if let Some(shown) = self.shown.take().filter(is_here) {
            return self.take(context, shown);
        }
        match self.wish_at(context, press.origin) {
            Some(wish) => self.wait_for(context, wish),
            None => return self.select.click(context, press),
        }
        None
    }

    fn drag(&mut self, context: &mut ToolContext, press: &Press) -> Option<Draft> {
        self.shown = None;
        if press.modifiers.shift || is_held(context, press.target.as_ref()) {
            return self.select.drag(context, press).filter(|draft| !matches!(draft, Draft::Marquee(_)));
        }
        let (from, to) = (context.inside(press.origin), context.inside(press.pointer));
        let rect = Rect::new(from.x, from.y, to.x, to.y);
        if press.is_released && rect.area() > 0.0 {
            self.wait_for(context, Wish { point: rect.center(), is_correction: false, rect: Some(rect), steps: 0 });
        }
        (!press.is_released).then_some(Draft::Marquee(rect))
    }

    fn step(&mut self, steps: isize) {
        self.steps += steps;
    }

    fn ended(&mut self, context: &mut ToolContext) -> Option<Draft> {
        for wish in &self.waiting {
            paint_waiting(context, wish);
        }
        // An edit would cut a press short, and the class of the last outline may be yet to be named.
        let ctx = &context.view.response.ctx;
        if context.is_pressing()
            || ctx.input(|input| input.pointer.primary_down())
            || ctx.memory(|memory| memory.top_modal_layer().is_some())
        {
            return None;
        }
        let answer = if self.waiting.is_empty() {
            let steps = if self.shown.is_none() { std::mem::take(&mut self.steps) } else { 0 };
            self.made(context)?.stepped(context, steps)?
        } else {
            self.awaited(context)?
        };
        self.take(context, answer)
    }

    fn paint(&self, context: &ToolContext, _: Point, _: Option<&Target>, draft: Option<&Draft>) {
        let Some(answer) = self.shown.as_ref().filter(|_| draft.is_none()) else { return };
        let Some(offered) = answer.draft(context) else { return };
        let (view, classes, outline) = (context.view, context.classes(), answer.outline());
        let labelled = answer.label(context).map(|label| &context.editor.entry.objects[label]);
        let (name, color) = match labelled.or(offered.new_object()).map(|object| object.class) {
            Some(class) if !matches!(offered, Draft::Unsure(_)) && class < classes.len() => {
                (overlays::class_name(classes, class), theme::class_color(classes, class))
            }
            _ => ("?", Color32::WHITE),
        };
        let form = context.editor.preferences.outline_form;
        view.fill_polygons(outline.polygons(), color.gamma_multiply(0.3));
        overlays::region(view, &outline.extent(), outline.geometry(form).as_ref(), (2.0, color), Line::Dotted);
        let (position, count) = (answer.guesses.position + 1, answer.guesses.outlines.len());
        view.dark_tag(
            &outline.extent(),
            format!("{} · {position} of {count}", answer.deed(name, labelled.is_some())),
            color,
        );
    }

    fn take_up(&self, editor: &mut Editor) {
        editor.release();
    }
}

fn paint_waiting(context: &ToolContext, wish: &Wish) {
    match wish.rect {
        Some(rect) => context.view.outline(&rect, (1.5, Color32::WHITE), Line::Dotted),
        None => drop(context.view.painter.circle(
            context.view.to_screen(wish.point),
            4.0,
            Color32::WHITE,
            (1.0, theme::HALO),
        )),
    }
}
