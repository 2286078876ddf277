//! Which image each frame of a sequence is.

use std::collections::BTreeMap;

use crate::formats::catalog::toolkit::*;
use crate::formats::paths::is_litter;

pub const SETTINGS: &str = "seqinfo.ini";
/// Where the frames are unless the settings tell, likeliest first.
const FOLDERS: [&str; 4] = ["img1", "img", "images", ""];
/// A number this large in a name is a time.
const LEAST_TIME: u64 = 100_000_000;

pub struct Frames {
    /// Every image of the sequence, and the missing ones that rows are about.
    pub paths: BTreeMap<u64, PathBuf>,
    /// The last frame that the rows can be trusted to cover, if not all.
    pub length: Option<u64>,
    pub remark: Option<String>,
}

/// VisDrone has the frames for `annotations/NAME.txt` in `sequences/NAME`.
pub fn drone_frames(root: &Path, file: &Path) -> Option<PathBuf> {
    let folder = tidied(&folder_of(file).join("../sequences").join(file.file_stem()?));
    (is_called(folder_of(&root.join(file)), "annotations") && root.join(&folder).is_dir()).then_some(folder)
}

impl Frames {
    /// `stated` are the frames that `file` has rows for, in order.
    pub fn of(input: &ReaderInput, file: &Path, stated: &[u64]) -> Result<Self> {
        let root = input.root();
        let is_in_own_folder = folder_of(&root.join(file)).file_name().is_some_and(is_kind_folder);
        let sequence = tidied(&folder_of(file).join(if is_in_own_folder { ".." } else { "" }));
        let settings = input.files.read(&sequence.join(SETTINGS))?.unwrap_or_default();
        let setting = |key: &str| {
            let mut pairs = rows(&settings).filter_map(|row| row.text.split_once('='));
            pairs.find(|(own, _)| own.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
        };
        let usual = setting("imDir").into_iter().chain(FOLDERS).map(|name| tidied(&sequence.join(stated_path(name))));
        let folders: Vec<_> = drone_frames(root, file).into_iter().chain(usual).collect();
        let filled = folders.iter().map(|folder| (folder, images_in(root, folder))).find(|(_, all)| !all.is_empty());
        let (folder, images) = filled.unwrap_or((&folders[0], Vec::new()));

        let (mut paths, remark) = match numbered(&images, stated) {
            Some(paths) => (paths, None),
            None => {
                let first = u64::from(stated.first() != Some(&0));
                let remark = format!("frame {first} of {} was taken to be {}", file.display(), images[0].display());
                ((first..).zip(images).collect(), Some(remark))
            }
        };
        // Rows that are about none of the images do not say that those are empty.
        let is_unrelated = !stated.is_empty() && !stated.iter().any(|frame| paths.contains_key(frame));
        let length = if is_unrelated { Some(0) } else { setting("seqLength").and_then(|length| length.parse().ok()) };
        let extension = setting("imExt").unwrap_or("jpg").trim_start_matches('.');
        for &frame in stated {
            // Where names are not frame numbers, the usual name could be that of another frame.
            let name = if remark.is_some() { format!("frame {frame}") } else { format!("{frame:06}") };
            paths.entry(frame).or_insert_with(|| folder.join(format!("{name}.{extension}")));
        }
        Ok(Self { paths, length, remark })
    }
}

fn images_in(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let names = entries_of(&root.join(folder)).map(|entry| entry.file_name()).filter(|name| !is_litter(name));
    let mut images: Vec<_> = names.map(|name| folder.join(name)).filter(|path| is_image_name(path)).collect();
    images.sort_by(|a, b| natord::compare(&file_name(a), &file_name(b)));
    images
}

/// The images by the frame that their names state, unless those are times, or count from 0 where the rows do not.
fn numbered(images: &[PathBuf], stated: &[u64]) -> Option<BTreeMap<u64, PathBuf>> {
    let mut paths = BTreeMap::new();
    for image in images {
        paths.entry(stem(image).parse::<u64>().ok()?).or_insert_with(|| image.clone());
    }
    let Some(&first) = paths.keys().next() else { return Some(paths) };
    let is_shifted = first == 0 && stated.first() != Some(&0);
    (!is_shifted && first < LEAST_TIME).then_some(paths)
}
