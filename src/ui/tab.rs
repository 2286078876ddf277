//! The five tabs.

use serde::{Deserialize, Serialize};

use super::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tab {
    Label,
    Inspect,
    Evaluate,
    Train,
    Learn,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Label, Self::Inspect, Self::Evaluate, Self::Train, Self::Learn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "Label",
            Self::Inspect => "Inspect",
            Self::Evaluate => "Evaluate",
            Self::Train => "Train",
            Self::Learn => "Learn",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Label => Icon::SquareDashedMousePointer,
            Self::Inspect => Icon::ScanSearch,
            Self::Evaluate => Icon::ChartLine,
            Self::Train => Icon::Brain,
            Self::Learn => Icon::GraduationCap,
        }
    }
}
