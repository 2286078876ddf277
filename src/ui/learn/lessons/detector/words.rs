use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "Detector",
    title: "The whole detector",
    slides: &[IMAGE, MAPS, OUTPUT, CANDIDATES, RESULT, LOSS, PROPOSALS, SSD, ANCHOR_FREE, EXERCISES],
    question: Question {
        text: "How many times does the network run to find ten objects?",
        choices: &["Once", "Ten times", "Once a cell"],
        answer: 0,
        reason: "All the cells answer in the same pass.",
        clue: "Remember lesson 3, and what the letters of YOLO stand for.",
    },
    start: Start::AnyPictures(super::start),
};

pub const IMAGE: Slide = Slide {
    heading: "One look",
    text: "Now all the parts together. This is *YOLO*, You Only Look Once: the whole picture goes through the network \
           a single time.",
    notes: "The picture is resized to the network's input. Everything after that is convolutions, as in lesson 3.",
    hint: "Click a stage on the left to go to it",
};

pub const MAPS: Slide = Slide {
    heading: "Maps",
    text: "Layer by layer the *maps* get coarser, and turn from edges and colours into objects. Each shows where one \
           filter responds.",
    notes: "Of each layer's maps, these are the ones that vary most over the picture.",
    hint: "Click a stage on the left to go to it",
};

pub const OUTPUT: Slide = Slide {
    heading: "Output",
    text: "The last maps are the grid's vectors, one for each cell and anchor. A box's *score* is its p_c times the \
           probability of its class.",
    notes: "A landmark takes two numbers, as in lesson 1. A network that allows for missing and hidden points adds \
            two more: whether the point exists, and whether it shows.",
    hint: "Point at a cell to see its box",
};

pub const CANDIDATES: Slide = Slide {
    heading: "Candidates",
    text: "Nearly all the vectors score next to nothing. A *score threshold* removes them, and those that are left \
           are the *candidates*.",
    notes: "Several cells and anchors answer for each object, so the candidates come in clusters.",
    hint: "Click a stage on the left to go to it",
};

pub const RESULT: Slide = Slide {
    heading: "After NMS",
    text: "Class by class, one box of each cluster is kept. The score threshold is the same as before, so every \
           box that went was dropped by NMS.",
    notes: "Neither threshold is part of the network, so they can be changed without running it again.",
    hint: "Click a stage on the left to go to it",
};

pub const LOSS: Slide = Slide {
    heading: "The loss",
    text: "Nobody writes the filters. They start random, and each step of training nudges them to lower the *loss*: a \
           sum of four measures of how wrong the output is.",
    notes: "As in lesson 1, a vector without an object is judged on p_c alone. Each part has a weight, which sets \
            how hard it pulls.",
    hint: "Next trains a small network from scratch",
};

pub const PROPOSALS: Slide = Slide {
    heading: "Faster R-CNN",
    text: "YOLO has relatives. *Two-stage* detectors first find *region proposals*, which may hold an object, and \
           then classify and refine each. That costs time.",
    notes: "R-CNN took its proposals from a segmentation of the picture. Faster R-CNN has a small network propose \
            them, from anchors, on maps that both stages share. The drawings are sketches of each idea, not the \
            output of those detectors.",
    hint: "",
};

pub const SSD: Slide = Slide {
    heading: "SSD",
    text: "The *Single Shot Detector*, like YOLO, has no proposals. Its anchors lie on several grids: fine ones for small \
           objects, and coarse ones for large.",
    notes: "SSD calls its anchors default boxes, and has a class for the background in place of p_c. Later YOLOs use \
            several grids too. The drawings are sketches of each idea, not the output of those detectors.",
    hint: "",
};

pub const ANCHOR_FREE: Slide = Slide {
    heading: "Anchor-free",
    text: "Many newer detectors keep the grid and *drop the anchors*. In FCOS and YOLOv8 a cell gives its distances \
           to the four sides of the box.",
    notes: "There are no shapes to choose by k-means: fine grids, and one for each size, keep objects apart. \
            CenterNet finds midpoints as peaks of a heat map. The drawings are sketches of each idea, not the output \
            of those detectors.",
    hint: "",
};

pub const EXERCISES: Slide = Slide::exercises(
    "Find a cell of the output whose p_c is over 0.5, and click it.",
    "Point at a cell to see its box",
);
