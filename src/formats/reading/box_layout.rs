use crate::formats::syntax::rows::Row;
use crate::formats::syntax::{Parse, corner_and_size, corners};
use crate::geometry::Rect;

/// What the numbers of a row in a text file are. The last two concern only predictions in fractions of the image,
/// whose order is otherwise judged from the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum BoxLayout {
    /// Left, top, right, bottom
    #[default]
    #[value(alias = "xyxy")]
    Corners,
    /// Left, top, width, height
    Xywh,
    /// Predictions in fractions: centre x, centre y, width, height, score
    Yolo,
    /// Predictions in fractions: score, centre x, centre y, width, height
    ScoreFirst,
}

impl BoxLayout {
    /// A name for menus.
    pub fn title(self) -> &'static str {
        match self {
            Self::Corners => "Corners, or detected",
            Self::Xywh => "Left, top, width, height",
            Self::Yolo => "Fractions, score last",
            Self::ScoreFirst => "Fractions, score first",
        }
    }

    pub(in crate::formats) fn description(self) -> &'static str {
        match self {
            Self::Xywh => "text boxes were read as left, top, width, height",
            _ => "text boxes were read as left, top, right, bottom (--box-layout xywh reads width and height)",
        }
    }

    pub(in crate::formats) fn fits(self, [x1, y1, x2, y2]: [f64; 4]) -> bool {
        self == Self::Xywh || x1 <= x2 && y1 <= y2
    }

    pub(in crate::formats) fn rect(self, row: Row, numbers: [f64; 4]) -> Parse<Rect> {
        if !self.fits(numbers) {
            let message = "these cannot be corners; if they are left, top, width, height, use --box-layout xywh";
            return Err(row.flaw(message));
        }
        (if self == Self::Xywh { corner_and_size(numbers) } else { corners(numbers) })
            .map_err(|message| row.flaw(message))
    }
}
