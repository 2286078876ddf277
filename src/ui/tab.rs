//! The five tabs.

use serde::{Deserialize, Serialize};

use super::Icon;
use crate::platform::IS_BROWSER;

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

    /// Those that this platform has. Labelling and training need a disk.
    pub const OFFERED: &[Self] = if IS_BROWSER { &[Self::Inspect, Self::Evaluate, Self::Learn] } else { &Self::ALL };
    /// Where a click on a crop leads.
    pub const FOR_CROPS: Self = if IS_BROWSER { Self::Inspect } else { Self::Label };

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
