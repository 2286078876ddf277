//! The page to hand in: HTML that needs no other file, and prints well.

use super::{EXERCISES, Record};
use crate::support::text::escape;
use crate::ui::learn::exercises::Attempt;
use crate::ui::learn::lesson::LessonInfo;
use crate::ui::learn::lessons::ALL_LESSONS;
use crate::ui::learn::notation;

const STYLE: &str = "\
    body { font: 15px/1.45 system-ui, sans-serif; max-width: 820px; margin: 2rem auto; padding: 0 1rem }\
    h1 { overflow-wrap: anywhere } h2 { font-size: 1.1rem; margin: 1.4rem 0 .3rem } section { break-inside: avoid }\
    table { border-collapse: collapse; width: 100% }\
    td, th { padding: 5px 10px 5px 0; border-top: 1px solid #ccc; text-align: left; vertical-align: top }\
    th { width: 5em } td:last-child { width: 11em } p { margin: .2rem 0 0; color: #555; white-space: pre-wrap }\
    .solved { color: #0b7f5d } .wrong { color: #c53a22 } .open { color: #666 }";

pub fn html(record: &Record) -> String {
    let name = record.name.trim();
    let title = escape(format!("Object detection: {}", if name.is_empty() { "the lessons" } else { name }));
    let section = |(number, info): (usize, &LessonInfo)| {
        let (task, question) = (task_row(info, record.attempt(info)), question_row(info, record.attempt(info)));
        format!("<section><h2>{number}. {}</h2><table>{task}{question}</table></section>\n", escape(info.title))
    };
    let sections: String = (1..).zip(ALL_LESSONS).map(section).collect();
    let is_first_try = |info: &&LessonInfo| {
        let attempt = record.attempt(info);
        attempt.answers.len() == 1 && attempt.is_right(&info.question) == Some(true)
    };
    let (solved, first_tries) = (record.solved(), ALL_LESSONS.into_iter().filter(is_first_try).count());
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
         <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n\
         <div><b>{solved} of {EXERCISES}</b> exercises solved in lookonce {}. \
         Questions answered rightly at the first try: <b>{first_tries} of {}</b>.</div>\n{sections}</html>\n",
        env!("CARGO_PKG_VERSION"),
        ALL_LESSONS.len()
    )
}

fn task_row(info: &LessonInfo, attempt: &Attempt) -> String {
    match &attempt.working {
        Some(working) => row("Task", info.task(), &notation::html(&working.join("\n")), "solved", "✓ Done"),
        None => row("Task", info.task(), "", "open", "Not done"),
    }
}

/// It shows the student's answers and no other, so that it gives nothing away.
fn question_row(info: &LessonInfo, attempt: &Attempt) -> String {
    let (class, verdict) = match (attempt.is_right(&info.question), attempt.answers.len()) {
        (None, _) => return row("Question", info.question.text, "", "open", "Not answered"),
        (Some(false), _) => ("wrong", "✗ Wrong".to_owned()),
        (Some(true), 1) => ("solved", "✓ Right at the first try".to_owned()),
        (Some(true), tries) => ("solved", format!("✓ Right after {tries} tries")),
    };
    let answers = escape(format!("Answered: {}", attempt.answers.join(", then ")));
    row("Question", info.question.text, &answers, class, &verdict)
}

fn row(kind: &str, text: &str, work: &str, class: &str, verdict: &str) -> String {
    format!("<tr><th>{kind}<td>{}<p>{work}</p><td class={class}>{verdict}", notation::html(text))
}
