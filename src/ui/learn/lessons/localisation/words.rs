use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Localisation",
    title: "Localisation and landmarks",
    slides: &[BOX, NOTHING, LOSS, LANDMARKS, ORDER, EXERCISES],
    question: Question {
        text: "How many outputs for one box, 3 classes and 64 landmarks?",
        choices: &["72", "128", "136", "200"],
        answer: 2,
        reason: "That is 1 for p_c, 4 for the box, 3 for the classes and 2 × 64.",
        clue: "Count p_c, the box and the classes, and then two for each landmark.",
    },
    start: Start::OnePicture(super::start),
};

pub const BOX: Slide = Slide {
    heading: "The box",
    text: "A classifier says what is in a picture. To have it say *where*, give it more outputs: a midpoint, a height \
           and a width, as fractions of the picture.",
    notes: "The *label* y is what we want the network to answer. Its first entry, p_c, says whether there is an \
            object at all, and the last ones say which class it is.",
    hint: "Drag the box or its corners",
};

pub const NOTHING: Slide = Slide {
    heading: "No object",
    text: "In an empty picture p_c is 0. There is no box and no class to be right about, so the other entries are \
           *don't care*.",
    notes: "The network still puts numbers there, since its output always has the same length. Nobody reads them.",
    hint: "",
};

pub const LOSS: Slide = Slide {
    heading: "The loss",
    text: "One number says how wrong a guess ŷ is. The simplest *loss* adds up the squared errors of the \
           entries that count. Training makes it smaller.",
    notes: "This guess is made up, for you to improve. *Confidence* is its p_c, which alone counts without an object. \
            Real detectors measure each part in a way that suits it, as lesson 8 shows.",
    hint: "Drag the dashed box or its corners to lower the loss",
};

pub const LANDMARKS: Slide = Slide {
    heading: "Landmarks",
    text: "A *landmark* is a named point on the object, such as a wheel or the corner of an eye. Each is two outputs \
           more: across and down.",
    notes: "Where a point can be hidden or missing, a network needs further outputs to say so. The one in lesson 8 \
            has them.",
    hint: "Drag the numbered points",
};

pub const ORDER: Slide = Slide {
    heading: "Their order",
    text: "The network knows a landmark only by its place in the vector. If labels disagree about the order, its best \
           answer is their average: the rings, on neither point.",
    notes: "*Reversed* is the share of training pictures whose points were placed in the opposite order.",
    hint: "Drag the numbered points",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Drag the box and its corners until it fits the object: an overlap of 0.90 or more.",
    "Drag the box or its corners",
);
