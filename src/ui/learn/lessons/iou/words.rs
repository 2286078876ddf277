use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "IoU",
    title: "Intersection over union",
    slides: &[RATIO, HALF, STRICTER, EXERCISES],
    question: Question {
        text: "Slide a box sideways by half its width. What is its IoU with where it was?",
        choices: &["1/4", "1/3", "1/2", "2/3"],
        answer: 1,
        reason: "Half a box is shared, and one and a half are covered.",
        clue: "Half a box is shared. How many boxes' worth do the two cover together?",
    },
    start: Start::OnePicture(super::start),
};

pub const RATIO: Slide = Slide {
    heading: "The ratio",
    text: "How good is a predicted box? Divide the area that it *shares* with the label by the area that the two \
           *cover together*.",
    notes: "Equal boxes give 1, and boxes that do not touch give 0. Being a ratio, IoU treats large and small objects \
            alike.",
    hint: "Drag either box, or its corners",
};

pub const HALF: Slide = Slide {
    heading: "One half",
    text: "By custom a prediction is right from an IoU of *0.5* up, which is looser than most people expect. Shifted, \
           half as wide or twice the area: all pass.",
    notes: "PASCAL VOC scores detectors at this threshold, and lessons 9 and 10 start from it.",
    hint: "Drag either box, or its corners",
};

pub const STRICTER: Slide = Slide {
    heading: "Stricter",
    text: "Where the exact place matters, ask for more: 0.75, or even 0.9, at which a few pixels decide.",
    notes: "COCO's main score is an average over ten thresholds, from 0.5 to 0.95, so it rewards boxes that fit \
            closely.",
    hint: "Drag either box, or its corners",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Drag a box until the IoU is 0.50, to within 0.01, and let go there.",
    "Drag either box, or its corners",
);
