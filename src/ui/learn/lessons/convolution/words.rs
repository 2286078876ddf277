use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Convolution",
    title: "Windows as one convolution",
    slides: &[DENSE, SAME, SHARED, LARGER, EXERCISES],
    question: Question {
        text: "Which layer sets the stride of 2 between the windows?",
        choices: &["5×5 filters", "Pooling", "Dense layers"],
        answer: 1,
        reason: "It halves the map, so one step after it is two before.",
        clue: "Look for the layer that halves the size of the map.",
    },
    start: Start::Sample(super::start),
};

pub const DENSE: Slide = Slide {
    heading: "The classifier",
    text: "Here is the classifier of lesson 2: filters, pooling, and then *dense* layers, in which every number is \
           joined to every number before it.",
    notes: "A dense layer has a weight for each of its inputs, so it takes one size only. That is why each window had \
            to be cut out and run by itself.",
    hint: "",
};

pub const SAME: Slide = Slide {
    heading: "The same weights",
    text: "A dense layer that reads 5×5×16 numbers *is* a convolution with 5×5 filters, and the next ones are 1×1 \
           convolutions. The weights and the answers stay the same.",
    notes: "A filter as large as its input fits in one place only, and there it computes just what one unit of the \
            dense layer does.",
    hint: "",
};

pub const SHARED: Slide = Slide {
    heading: "One pass",
    text: "But a convolution takes any size. Give it 16×16 and out come 2×2 answers: the four windows of 14×14, two \
           pixels apart, from *one pass*.",
    notes: "The lit part of each layer is what the chosen window accounts for. Neighbouring windows overlap, and \
            share that work.",
    hint: "Point at an output to light its window",
};

pub const LARGER: Slide = Slide {
    heading: "Any size",
    text: "A larger input gives a larger *grid* of answers, one for each window. This is how a detector looks at a \
           whole picture once.",
    notes: "Here the dense layers do most of the arithmetic, and windows cannot share that. The rest of the gain \
            comes from reading the weights once, and not once a window.",
    hint: "Point at an output to light its window",
};

pub const EXERCISES: Slide =
    Slide::exercises("Make the output 8×8×4, and point at its last cell.", "Point at an output to light its window");
