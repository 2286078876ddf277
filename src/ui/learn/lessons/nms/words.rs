use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "NMS",
    title: "Non-max suppression",
    slides: &[STEPS, LOW, HIGH, CLASSES, EXERCISES],
    question: Question {
        text: "Your objects stand in dense crowds. Which way should the threshold go?",
        choices: &["Down", "Up"],
        answer: 1,
        reason: "True neighbours overlap more there, and must be allowed to.",
        clue: "A box is dropped when its IoU is over the threshold, and neighbours in a crowd overlap a lot.",
    },
    start: Start::AnyPictures(super::start),
};

pub const STEPS: Slide = Slide {
    heading: "Keep and drop",
    text: "Several cells report the same object. NMS tidies up: *keep* the box with the highest score, *drop* those \
           whose IoU with it is over a threshold, and repeat.",
    notes: "NMS never sees the labels. It compares the network's boxes with each other, and stops when none is left \
            waiting.",
    hint: "Next keeps the best box that is waiting",
};

pub const LOW: Slide = Slide {
    heading: "Too low",
    text: "NMS cannot tell a duplicate from a neighbour: it sees only overlap. With a low threshold, a true neighbour \
           is dropped and its object *lost*.",
    notes: "This is why detectors miss people in a crowd, even when the network has found each of them.",
    hint: "Move the threshold, and watch each box's fate",
};

pub const HIGH: Slide = Slide {
    heading: "Too high",
    text: "With a high threshold neighbours are safe, but so are *duplicates*. The threshold trades one mistake for \
           the other.",
    notes: "Lesson 9 counts a lost object as a false negative, and a duplicate as a false positive.",
    hint: "Move the threshold, and watch each box's fate",
};

pub const CLASSES: Slide = Slide {
    heading: "Per class",
    text: "NMS runs *once for each class*, so a box drops only boxes of its own. Run across the classes, it would let \
           one object drop any other that it overlaps.",
    notes: "The price is that one object may keep two boxes of different classes. *Class-agnostic* NMS prevents that, \
            where classes never overlap.",
    hint: "Switch between NMS per class and across classes",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Move the threshold to make both mistakes: lose an object, and keep a duplicate.",
    "Move the threshold, and watch each box's fate",
);
