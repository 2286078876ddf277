//! What a part of the window can ask for. Commands are carried out in order once the frame is drawn.

use std::path::PathBuf;

use super::part::Tab;
use crate::dataset::{Edit, ImageIndex, Object};
use crate::geometry::Rect;
use crate::workspace::Workspace;

pub enum Command {
    /// One undoable step.
    Edit(Edit),
    /// A step that joins the last one if it repeats it.
    RepeatedEdit(Edit),
    /// A step that also turns down these proposals of the image on screen.
    RejectingEdit(Edit, Vec<Object>),
    GoTo(ImageIndex),
    /// Goes to an image, and leaves any view of the Label tab that would hide it.
    Show(ImageIndex),
    /// Goes to an image and zooms to a part of it.
    Reveal(ImageIndex, Rect),
    /// Opens an image in the Label tab with one of its objects selected, if it has that one.
    SelectObject(ImageIndex, usize),
    /// Narrows the image list to these images, in this order, under a title that says why.
    ListOnly(String, Vec<ImageIndex>),
    OpenTab(Tab),
    /// Opens the dataset at a path.
    Open(PathBuf),
    /// Loads the model that the command line would know by this name.
    LoadModel(String),
    /// Runs the row of the action table that has this label.
    Run(&'static str),
    /// Any other change to the workspace.
    Change(Box<dyn FnOnce(&mut Workspace)>),
}
