use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Anchors",
    title: "Anchor boxes",
    slides: &[PROBLEM, SHAPES, K_MEANS, COLLISIONS, EXERCISES],
    question: Question {
        text: "What shape is the output for a 19×19 grid, 5 anchors and 3 classes?",
        choices: &["19×19×13", "19×19×28", "19×19×40"],
        answer: 2,
        reason: "Each cell has five whole vectors of eight.",
        clue: "Every anchor has a vector of its own, with its own p_c, box and classes.",
    },
    start: Start::AnyPictures(super::start),
};

pub const PROBLEM: Slide = Slide {
    heading: "No room",
    text: "A pedestrian stands before a car, and both midpoints are in one cell. Its one vector holds one object, so \
           the other is lost.",
    notes: "The midpoints are so close that a finer grid would hardly help. But the two differ in shape.",
    hint: "Drag the objects",
};

pub const SHAPES: Slide = Slide {
    heading: "Anchors",
    text: "So give each cell a vector for each of a few *anchor* shapes, dashed here. An object goes to the anchor \
           that it has the highest IoU with.",
    notes: "Only the shapes are compared, as if they had the same midpoint. Each anchor's outputs come to specialise: \
            one in tall objects, one in wide ones.",
    hint: "Drag the objects, or the corner of an anchor",
};

pub const K_MEANS: Slide = Slide {
    heading: "k-means",
    text: "Good shapes come from the labels. Give each box to its *nearest* anchor, move each anchor to the \
           *middle* of its boxes, and repeat.",
    notes: "Nearest means the highest IoU. Sizes are shares of each box's own picture, so that pictures of any size \
            can be compared.",
    hint: "Next takes a round of k-means",
};

pub const COLLISIONS: Slide = Slide {
    heading: "What is still lost",
    text: "Two objects in one cell still collide if they want the same anchor. More anchors make that rarer, and so \
           does a finer grid.",
    notes: "The bars count the labelled boxes that find their cell and anchor taken, for each size of grid.",
    hint: "Drag the objects, or the corner of an anchor",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Add anchors until the car and the pedestrian both have room in the same cell.",
    "Drag the objects, or the corner of an anchor",
);
