//! The lessons on a projector.

use egui::{Key, Shape};

use super::classroom::Classroom;

/// Of the screen's height: 21 pixels at 1280×720, and 32 at 1920×1080.
const LEAST_TYPE: f32 = 0.03;

/// What is wrong with the text on screen: too small, cut short, off the screen, or written over other text.
fn flaws(room: &Classroom) -> Vec<String> {
    let (screen, mut flaws, mut places) =
        (room.harness.ctx.content_rect(), Vec::new(), Vec::<(egui::Rect, &str)>::new());
    for clipped in &room.harness.output().shapes {
        let Shape::Text(text) = &clipped.shape else { continue };
        let (words, place) = (text.galley.text(), text.visual_bounding_rect());
        if words.is_empty() || !clipped.clip_rect.intersects(place) {
            continue;
        }
        // Subscripts may be smaller than the rest of their line.
        let size = text.galley.job.sections.iter().map(|section| section.format.font_id.size).fold(0.0, f32::max);
        if size < LEAST_TYPE * screen.height() {
            flaws.push(format!("{words:?} is set in {size} points"));
        }
        if text.galley.elided || !screen.contains_rect(place) {
            flaws.push(format!("{words:?} is cut short"));
        }
        if let Some((_, other)) = places.iter().find(|(other, _)| other.intersects(place.shrink(1.0))) {
            flaws.push(format!("{words:?} lies on {other:?}"));
        }
        places.push((place, words));
    }
    assert!(places.len() > 5, "the slide is blank");
    flaws
}

#[test]
fn every_step_of_every_lesson_reads_from_the_back_row() {
    let mut room = Classroom::open(1);
    room.key(Key::F5);
    let (mut found, mut lessons_ended) = (Vec::new(), 0);
    while lessons_ended < 10 {
        if room.shows("Train one from scratch") {
            // The next click starts a training, and the one after it leaves that behind.
            room.harness.key_press(Key::PageDown);
        }
        room.next(1);
        found.extend(flaws(&room));
        lessons_ended += usize::from(room.shows("Question solved"));
    }
    found.dedup();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn presenting_hides_the_rest_until_escape_and_its_answers_are_nobody_s_progress() {
    let mut room = Classroom::open(5);
    room.key(Key::F5);
    assert!(room.harness.ctx.zoom_factor() > 1.6 && !room.shows("Evaluate"));
    room.key(Key::End);
    for text in ["Question open", "Question solved"] {
        room.next(1);
        room.expect(text);
    }
    room.key(Key::Escape);
    assert!(room.harness.ctx.zoom_factor() == 1.0 && room.shows("Evaluate"));
    room.expect("Question open");
    room.expect("0 of 20");
}
