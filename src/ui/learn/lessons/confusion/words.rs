use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Precision",
    title: "Precision and recall",
    slides: &[VERDICTS, NEGATIVES, MATRIX, THRESHOLD, BALANCE, EXERCISES],
    question: Question {
        text: "You raise the threshold. Which of these can never go up?",
        choices: &["Precision", "Recall", "False negatives"],
        answer: 1,
        reason: "Detections only disappear, so no new object is found.",
        clue: "A higher threshold only takes detections away. Can that find an object?",
    },
    start: Start::AnyPictures(super::start),
};

pub const VERDICTS: Slide = Slide {
    heading: "TP, FP and FN",
    text: "A detection that fits a label of its class is a *true positive*. Any other is a *false positive*. A label \
           left without one is a *false negative*.",
    notes: "To fit is to reach the match IoU. A label can be found only once, so a second detection of the same \
            object is a false positive too.",
    hint: "Move the threshold, and watch the verdicts change",
};

pub const NEGATIVES: Slide = Slide {
    heading: "True negatives",
    text: "A *true negative* is nothing reported where nothing is. Empty boxes are countless, so detection does \
           without. Ask about whole pictures, and they can be counted.",
    notes: "Accuracy needs the true negatives, so there is none for boxes. Precision and recall do not need them. \
            Lesson 2 could count them because its windows were a fixed set.",
    hint: "Choose a class to ask about",
};

pub const MATRIX: Slide = Slide {
    heading: "The matrix",
    text: "The *confusion matrix* shows what was taken for what. The diagonal is TP. A wrong class is two mistakes: \
           an FP of one class, and an FN of the other.",
    notes: "The last column holds the labels that nothing was found on, and the last row the detections that lie on \
            no label of their own.",
    hint: "Raise the match IoU for more mistakes",
};

pub const THRESHOLD: Slide = Slide {
    heading: "The trade",
    text: "*Precision* is the share of detections that are right, and *recall* the share of objects that are found. \
           The score threshold buys one with the other.",
    notes: "Raising it removes false positives, but also turns true positives into false negatives.",
    hint: "Drag the line among the scores to move the threshold",
};

pub const BALANCE: Slide = Slide {
    heading: "The balance",
    text: "*F_1* joins the two in one number. It is their harmonic mean, which is high only when both are.",
    notes: "The best F_1 is a fair threshold when a miss and a false alarm cost the same. Lesson 10 scores a detector \
            without choosing a threshold at all.",
    hint: "Drag the line among the scores to move the threshold",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Find the threshold with the highest F_1, and let go there.",
    "Drag the line among the scores to move the threshold",
);
