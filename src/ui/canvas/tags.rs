//! Places the names of boxes so that they stay readable in a crowd.

use egui::{Align2, Color32, Painter, Pos2, Rect, vec2};

use crate::ui::theme;

/// More than this cannot be read anyway, and placing them takes time that grows with the square.
const MOST_TAGS: usize = 150;

pub struct Tag {
    pub owner: Rect,
    pub text: String,
    pub fill: Color32,
    pub text_color: Color32,
}

pub fn paint(painter: &Painter, mut tags: Vec<Tag>, type_size: f32, pointer: Option<Pos2>) {
    let canvas = painter.clip_rect();
    tags.retain(|tag| canvas.intersects(tag.owner));
    let is_pointed_at = |tag: &Tag| pointer.is_some_and(|pointer| tag.owner.expand(2.0).contains(pointer));
    let pointed_at = (0..tags.len())
        .filter(|&index| is_pointed_at(&tags[index]))
        .min_by(|&a, &b| tags[a].owner.area().total_cmp(&tags[b].owner.area()));
    let mut taken: Vec<Rect> = Vec::new();
    let mut forced = None;
    for (index, tag) in tags.iter().enumerate().filter(|(index, _)| *index < MOST_TAGS || Some(*index) == pointed_at) {
        let text = painter.layout_no_wrap(tag.text.clone(), theme::bold(type_size), tag.text_color);
        let (owner, size) = (tag.owner.intersect(canvas).expand(1.0), text.size() + vec2(8.0, 2.0));
        let places = [
            Align2::LEFT_BOTTOM.anchor_size(owner.left_top(), size),
            Align2::LEFT_TOP.anchor_size(owner.left_top(), size),
            Align2::LEFT_TOP.anchor_size(owner.left_bottom(), size),
            Align2::RIGHT_BOTTOM.anchor_size(owner.right_top(), size),
        ]
        .map(|place| place.translate(vec2((canvas.right() - place.right()).min(0.0), 0.0)));
        // A tag must not hide the small object that it names.
        let is_free = |place: &&Rect| {
            canvas.expand(1.0).contains_rect(**place)
                && place.intersect(owner).area().max(0.0) <= owner.area() / 3.0
                && !taken.iter().any(|other| other.intersects(place.shrink(0.5)))
        };
        match places.iter().find(is_free) {
            Some(&place) => {
                taken.push(place);
                paint_one(painter, tag, place, text);
            }
            None if Some(index) == pointed_at => forced = Some((tag, places[0], text)),
            None => {}
        }
    }
    if let Some((tag, place, text)) = forced {
        paint_one(painter, tag, place, text);
    }
}

fn paint_one(painter: &Painter, tag: &Tag, place: Rect, text: std::sync::Arc<egui::Galley>) {
    painter.rect_filled(place, 2, tag.fill);
    painter.galley(place.center() - text.size() / 2.0, text, tag.text_color);
}
