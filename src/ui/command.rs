//! What a part of the window can ask for. Commands are carried out in order once the frame is drawn.

use std::path::PathBuf;

use super::tab::Tab;
use crate::dataset::ImageIndex;
use crate::geometry::Rect;
use crate::platform::IS_BROWSER;
use crate::workspace::WorkspaceCommand;

pub enum Command {
    Workspace(Box<WorkspaceCommand>),
    /// Does what a row of the action table does.
    Run(ActionId),
    /// Goes to an image, and leaves any view of the Label tab that would hide it.
    Show(ImageIndex),
    /// Goes to an image and zooms to a part of it.
    Reveal(ImageIndex, Rect),
    /// Opens an image in the Label tab with one of its objects selected, if it has that one.
    SelectObject(ImageIndex, usize),
    /// Narrows the image list to these images, in this order, under a title that says why.
    ListOnly(String, Vec<ImageIndex>),
    OpenTab(Tab),
    /// Opens the dataset at a path, after asking about any edits that could not be saved.
    Open(PathBuf),
}

impl From<WorkspaceCommand> for Command {
    fn from(command: WorkspaceCommand) -> Self {
        Self::Workspace(command.into())
    }
}

impl From<ActionId> for Command {
    fn from(action: ActionId) -> Self {
        Self::Run(action)
    }
}

impl ActionId {
    /// Whether this platform can do it. Of the rows that buttons run, a browser has few.
    pub fn is_possible(self) -> bool {
        match self {
            Self::TryPhoto => IS_BROWSER,
            Self::Palette | Self::NextImage | Self::PreviousImage | Self::NextMistake | Self::Exclude => true,
            _ => !IS_BROWSER,
        }
    }
}

macro_rules! action_ids {
    ($($id:ident = $label:literal,)*) => {
        /// The rows of the action table that buttons run too.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ActionId { $($id,)* }

        impl ActionId {
            pub const ALL: &[Self] = &[$(Self::$id,)*];

            pub fn label(self) -> &'static str {
                match self { $(Self::$id => $label,)* }
            }
        }
    };
}

action_ids! {
    OpenFolder = "Open a folder…",
    InspectFolder = "Inspect a folder…",
    OpenSamples = "Open the sample scenes",
    TryPhoto = "Try a photo of your own…",
    Export = "Export a copy…",
    RestoreOriginals = "Restore original labels…",
    Quit = "Quit",
    Palette = "Command palette…",
    NextImage = "Next image",
    PreviousImage = "Previous image",
    NextMistake = "Explain the next mistake",
    OpenModel = "Open a model or predictions…",
    StarterModel = "Get the starter model",
    Compare = "Compare with another model…",
    ModelSettings = "Model settings and classes…",
    CopyCommand = "Copy the settings as a command",
    SaveReport = "Save a report…",
    SaveModel = "Save the trained model…",
    ExportModel = "Export the trained model as ONNX…",
    Delete = "Delete",
    Duplicate = "Duplicate",
    FindClass = "Find a class…",
    AddClasses = "Add classes…",
    EditTemplate = "Edit the class's landmarks…",
    SkipLandmark = "Skip the next landmark",
    DrawOutline = "Draw its outline",
    FindOutline = "Find its outline",
    AddPiece = "Draw another piece",
    MakePlainBox = "Make it a plain box",
    MakeOrientedBox = "Make it an oriented box",
    MakePolygon = "Make it a polygon",
    CarryLandmarks = "Landmarks move with their box",
    Exclude = "Exclude this image",
    RemoveImage = "Remove this image",
    Reviewed = "Reviewed",
    Empty = "Nothing in this image",
    Finish = "Nothing is missing",
    OneMoreProposal = "Show a less sure proposal",
    AssignSplits = "Assign splits…",
    AcceptAll = "Accept the proposals",
    RejectAll = "Reject the proposals",
    LeastSure = "Image the model is least sure of",
    AcceptAbove = "Accept proposals across the dataset…",
    NextGuess = "Next guess at the class",
    AutoClass = "Guess the class of each box",
    Matches = "Matches",
    Difficult = "Difficult",
    Truncated = "Truncated",
    Crowd = "Crowd",
    Gallery = "Gallery",
    Statistics = "Statistics",
    Problems = "Problems",
}
