//! From what the pointer does to a prompt, and from SAM's guesses to an edit.

use crate::dataset::{Object, ObjectId};
use crate::geometry::{Point, Rect};
use crate::outline::{Form, Guesses, Outline, Prompt};
use crate::ui::label::gesture::{Draft, ToolContext};
use crate::ui::label::tools::boxes::over_proposals;

/// From this IoU of their boxes on, an outline is of a label that is there already.
const SAME_LABEL: f64 = 0.7;

/// What a click or a drag asks for. What it corrects is known only once those before it have been carried out.
#[derive(Clone, Copy)]
pub struct Wish {
    pub point: Point,
    pub is_correction: bool,
    pub rect: Option<Rect>,
    /// From the likeliest guess.
    pub steps: isize,
}

#[derive(Clone, PartialEq)]
pub struct Question {
    pub point: Point,
    pub prompt: Prompt,
    /// The label that is being corrected.
    subject: Option<ObjectId>,
    /// Whether the result is to be a new label even where there is one.
    is_new: bool,
}

/// Guesses, of which there is one at least. Their position is that of the one meant.
#[derive(Clone)]
pub struct Answer {
    pub question: Question,
    pub guesses: Guesses,
}

/// An answer that was taken, and the box and shape that it gave.
pub struct Made {
    pub answer: Answer,
    object: Object,
}

impl Wish {
    /// `made` is the selected label, if the tool made that. `None` for a correction with nothing to correct.
    pub fn question(&self, context: &ToolContext, made: Option<&Made>) -> Option<Question> {
        let (point, is_new) = (self.point, context.modifiers().command);
        if !self.is_correction {
            return Some(Question {
                point,
                prompt: self.rect.map_or(Prompt::click(point), Prompt::boxed),
                subject: None,
                is_new,
            });
        }
        let (_, label) = context.editor.only_selected()?;
        let prompt = match made.map(|made| &made.answer) {
            Some(answer) => answer.question.prompt.corrected(
                Some(answer.outline().clone()),
                point,
                !answer.outline().contains(point),
            ),
            None => {
                Prompt::boxed(label.rect?).corrected(None, point, label.geometry().is_none_or(|it| !it.contains(point)))
            }
        };
        Some(Question { point, prompt, subject: Some(label.id), is_new: false })
    }
}

impl Question {
    /// Whether it differs only in where its last point is.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|Self { prompt, subject, .. }| {
            (subject, prompt.rect, prompt.inside.len(), prompt.outside.len(), &prompt.earlier)
        });
        own == others
    }
}

impl Answer {
    pub fn new(question: Question, mut guesses: Guesses, steps: isize) -> Option<Self> {
        guesses.position = guesses.stepped(steps);
        guesses.likeliest().is_some().then_some(Self { question, guesses })
    }

    pub fn outline(&self) -> &Outline {
        &self.guesses.outlines[self.guesses.position]
    }

    /// The position of the label that it is about, unless it is about a new one.
    pub fn label(&self, context: &ToolContext) -> Option<usize> {
        let (entry, extent) = (&context.editor.entry, self.outline().extent());
        if let Some(subject) = self.question.subject {
            return entry.position(subject);
        }
        let fit = |at: usize| entry.objects[at].rect.map_or(0.0, |rect| rect.iou(&extent));
        // Two things that cross each other can have one box.
        let is_at_point = |at: usize| {
            self.question.prompt.rect.is_some()
                || entry.objects[at].geometry().is_none_or(|geometry| geometry.contains(self.question.point))
        };
        let fitting =
            (0..entry.objects.len()).filter(|&at| !self.question.is_new && fit(at) >= SAME_LABEL && is_at_point(at));
        fitting.max_by(|&a, &b| fit(a).total_cmp(&fit(b)))
    }

    /// `None` if the object is labelled as well as this would label it.
    pub fn draft(&self, context: &ToolContext) -> Option<Draft> {
        let (outline, form) = (self.outline(), context.editor.preferences.outline_form);
        let Some(label) = self.label(context) else {
            let mut draft = over_proposals(context, outline.extent());
            if let Draft::New(_, description) = &mut draft {
                *description = "Outline object";
            }
            if let Draft::New(object, _) | Draft::Unsure(object) | Draft::Corrected(object, _) = &mut draft {
                outline.give_to(object, form);
            }
            return Some(draft);
        };
        let is_correction = self.question.subject.is_some();
        let gains = form != Form::Box && context.editor.entry.objects[label].shape.is_box();
        (is_correction || gains).then(|| {
            context.changed(label, |object| {
                outline.give_to(object, form);
                if is_correction { "Correct outline" } else { "Outline box" }
            })
        })
    }

    /// What a click would do, for the tag.
    pub fn deed(&self, class_name: &str, is_labelled: bool) -> String {
        match self.question.subject {
            Some(_) if self.question.prompt.outside.last() == Some(&self.question.point) => "− take away".into(),
            Some(_) => "+ add".into(),
            None if is_labelled => format!("outline {class_name}"),
            None => format!("+ {class_name}"),
        }
    }
}

impl Made {
    pub fn new(answer: Answer, form: Form) -> Self {
        let mut object = Object::default();
        answer.outline().give_to(&mut object, form);
        Self { answer, object }
    }

    pub fn is(&self, label: &Object) -> bool {
        (label.rect, &label.shape) == (self.object.rect, &self.object.shape)
    }

    /// Another of its guesses in its place, if the steps lead to one. It must be the selected label.
    pub fn stepped(&self, context: &ToolContext, steps: isize) -> Option<Answer> {
        let Answer { question, guesses } = &self.answer;
        let (_, label) = context.editor.only_selected().filter(|_| guesses.stepped(steps) != guesses.position)?;
        Answer::new(Question { subject: Some(label.id), ..question.clone() }, guesses.clone(), steps)
    }
}
