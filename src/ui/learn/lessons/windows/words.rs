use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Windows",
    title: "Sliding windows",
    slides: &[CROP, STRIDE, SHAPE, OUTCOMES, EXERCISES],
    question: Question {
        text: "You halve the stride. About how many crops are there then?",
        choices: &["Half", "Twice", "Four times"],
        answer: 2,
        reason: "There are twice as many across, and twice as many down.",
        clue: "The window slides down as well as across.",
    },
    start: Start::Sample(super::start),
};

pub const CROP: Slide = Slide {
    heading: "One window",
    text: "A classifier becomes a detector if you show it every part of the picture. Slide a *window* along by a \
           *stride*, squeeze each crop to 14×14, and ask what it is.",
    notes: "The classifier knows three classes and the background. It was taught to name an object only when the \
            window fits it.",
    hint: "Point at the picture to place the window",
};

pub const STRIDE: Slide = Slide {
    heading: "The stride",
    text: "The answers of all the windows make a *heat map*. A short stride costs dearly, and a long one steps over \
           objects.",
    notes: "Each window's answer is painted at its middle, in the colour of the class: the surer, the stronger.",
    hint: "Point at the picture to place the window",
};

pub const SHAPE: Slide = Slide {
    heading: "The shape",
    text: "One window fits one shape. A car's misses the pedestrians, and a pedestrian's misses the cars: every size \
           needs a scan of its own.",
    notes: "A window fits an object when they share at least half of the area that they cover together. Lesson 5 \
            calls that an IoU of 0.5.",
    hint: "Point at the picture to place the window",
};

pub const OUTCOMES: Slide = Slide {
    heading: "True and false",
    text: "Each window says *object* or *nothing*, rightly or wrongly: four outcomes. Nearly all are *true \
           negatives*, so accuracy flatters even a detector that finds nothing.",
    notes: "Positive and negative is what the classifier says; true and false is whether it is right. Lesson 9 has \
            measures that leave the true negatives out.",
    hint: "Point at the picture to place the window",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Find a window size and stride that fit a pedestrian.",
    "Point at the picture to place the window",
);
