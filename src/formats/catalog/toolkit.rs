//! What formats are written with, so that each needs one import.

pub(super) use std::path::{Path, PathBuf};
pub(super) use std::sync::Arc;

pub(super) use super::{Definition, NewPictures, Placement};
pub(super) use crate::dataset::editing::objects::placed;
pub(super) use crate::dataset::problems::{Problem, ProblemKind};
pub(super) use crate::dataset::{
    Class, ClassIndex, Dataset, Flags, Geometry, ImageEntry, ImageIndex, LabelState, Landmark, LandmarkTemplate,
    Object, ParsedShape, Shape, ShapeFile, SplitRole, Visibility,
};
pub(super) use crate::formats::capabilities::{Capabilities, Landmarks, Shapes, Splits};
pub(super) use crate::formats::mask_forms;
pub(super) use crate::formats::paths::{
    embedded_folder, file_name, folder_of, is_called, is_embedded, is_kind_folder, is_part_folder, lowered,
    name_within, native_path, relative_to, split_in, split_of_document, split_of_folder, stated_path, stem, tidied,
    usual_split_name, with_slashes,
};
pub(super) use crate::formats::reading::{
    BoxLayout, Contents, Labels, ListedImage, Locator, NamedObject, ParsedDocument, ReaderInput, SidecarReader, Survey,
    add_unlisted, class_name, head, identify, list_documents, pair, pair_distinctive, placeholder_name, read_documents,
    rotate, texts_in_recognised_folders, unlabelled,
};
pub(super) use crate::formats::saving::{
    ChangedImages, Changes, DocumentFile, Documents, ImagePlace, Kept, LabelTarget, Limits, NewFile, PatchDocument,
    Picture, Revision, Rewrite, SidecarWriter, Sidecars, Writer, category_ids, create_all, image_ids, padded,
};
pub(super) use crate::formats::shapes::{self, ORIENTED, outlined};
pub(super) use crate::formats::storage::{Baselines, Files, read_bytes};
pub(super) use crate::formats::syntax::json::{self, Id, Number, Switch, Text, has_key, opens_with, quoted};
pub(super) use crate::formats::syntax::json_edit::{ObjectText, add_member, edit_list, list, object};
pub(super) use crate::formats::syntax::rows::{self, Row, is_number, rows};
pub(super) use crate::formats::syntax::table::{self, Table};
pub(super) use crate::formats::syntax::thousands::Grouping;
pub(super) use crate::formats::syntax::xml::{self, attribute, element, escaped, field, number_attribute};
pub(super) use crate::formats::syntax::{
    Flaw, Parse, Patch, PatchedText, content_start, coordinate, corner_and_size, corners, decimal, is_fraction, is_yes,
    line_end, number, pixels, stated_size,
};
pub(super) use crate::formats::track_ids::{TRACK_ID, track_in_json, track_in_text, track_text};
pub(super) use crate::geometry::{Mask, PixelSize, Point, Rect, Size, Transform};
pub(super) use crate::imaging::{is_image_name, upright_size};
pub(super) use crate::support::text::decode;
pub(super) use crate::support::{entries_of, has_extension, hexadecimal, write_atomically};
pub(super) use crate::{Error, Result};
