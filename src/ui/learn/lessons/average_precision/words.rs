use crate::ui::learn::lesson::{LessonInfo, Question, Slide, Start};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "AP",
    title: "AP and mAP",
    slides: &[RANKING, ENVELOPE, AREA, ELEVEN_POINTS, MEAN, EXERCISES],
    question: Question {
        text: "Two objects. The ranking is right, wrong, right. What is the AP?",
        choices: &["0.67", "0.75", "0.83", "1"],
        answer: 2,
        reason: "The two rectangles are 1/2 × 1 and 1/2 × 2/3.",
        clue: "On paper: each right one adds half the recall, and the precisions down the list are 1/1, 1/2 and 2/3.",
    },
    start: Start::AnyPictures(super::start),
};

pub const RANKING: Slide = Slide {
    heading: "The ranking",
    text: "Rank one class's detections by score and go down the list. Each right one steps the curve to the right; \
           each wrong one pulls it down.",
    notes: "Every row is a threshold that you could choose, and its point is the precision and recall that you would \
            get.",
    hint: "Click a row to count as far as there",
};

pub const ENVELOPE: Slide = Slide {
    heading: "The envelope",
    text: "Raise every precision to the highest at that recall or any greater. That is the *envelope*, a staircase \
           that never climbs.",
    notes: "Nobody would stop in a dip, since a lower threshold gives more recall and more precision too.",
    hint: "Click a row to find it on the curve",
};

pub const AREA: Slide = Slide {
    heading: "The area",
    text: "The area under the envelope is the *average precision*. It is a sum of rectangles: the recall that each \
           step adds, times its height.",
    notes: "Labels that are never found leave the curve short of recall 1, and that part adds nothing.",
    hint: "Click a row to find it on the curve",
};

pub const ELEVEN_POINTS: Slide = Slide {
    heading: "11 points",
    text: "Older benchmarks do not take the exact area. They read the envelope at 11 recalls, 0, 0.1 … 1, and take \
           the mean.",
    notes: "That is PASCAL VOC's rule of 2007. COCO reads it at 101 recalls, which comes very close to the area.",
    hint: "Click a row to find it on the curve",
};

pub const MEAN: Slide = Slide {
    heading: "mAP",
    text: "Each class has its own ranking and its own AP. Their mean is *mAP*, in which a rare class counts as much \
           as a common one.",
    notes: "An mAP means little without its match IoU. Move that, and see how much it changes.",
    hint: "Click a class to see its curve",
};

pub const EXERCISES: Slide =
    Slide::exercises("Click the last row of the list that adds to the AP.", "Click a row to find it on the curve");
