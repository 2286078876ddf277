use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Grid",
    title: "The grid",
    slides: &[CELLS, FRACTIONS, TENSOR, COLLISION, EXERCISES],
    question: Question {
        text: "What shape is the output for a 19×19 grid and 3 classes?",
        choices: &["19×19×3", "19×19×7", "19×19×8"],
        answer: 2,
        reason: "Each cell has p_c, four for the box and three for the classes.",
        clue: "Count the entries of one cell's vector, from p_c on.",
    },
    start: Start::OnePicture(super::start),
};

pub const CELLS: Slide = Slide {
    heading: "Cells",
    text: "Lay an S×S grid over the picture, and give every cell the label vector of lesson 1. An object belongs to \
           the one cell that holds its *midpoint*.",
    notes: "It makes no difference how many other cells the object covers. Theirs have a p_c of 0, and the rest of \
            their vectors does not count.",
    hint: "Drag an object · Click a cell to read its vector",
};

pub const FRACTIONS: Slide = Slide {
    heading: "Fractions",
    text: "The numbers are now fractions of that cell. The midpoint stays between 0 and 1, but a size may pass 1, \
           since an object can be larger than its cell.",
    notes: "Drag an object over the edge of its cell: its midpoint starts again from 0 in the next.",
    hint: "Drag an object · Click a cell to read its vector",
};

pub const TENSOR: Slide = Slide {
    heading: "The tensor",
    text: "The vectors of all the cells make one *tensor*, which the network gives in one pass. Here it is in slices, \
           one for each entry of the vector.",
    notes: "This is the grid of answers of lesson 3, with a box in each. So a box is no longer tied to the shape of a \
            window.",
    hint: "Drag an object · Click a cell to read its vector",
};

pub const COLLISION: Slide = Slide {
    heading: "A collision",
    text: "A cell has room for one object. When two midpoints fall in the same cell, one object is *lost*. A finer \
           grid makes that rarer.",
    notes: "A finer grid cannot part two objects whose midpoints nearly coincide. Lesson 7 has a remedy for those.",
    hint: "Drag an object · Click a cell to read its vector",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Drag two objects into one cell, and see one of them lost.",
    "Drag an object · Click a cell to read its vector",
);
