//! Splits from lists such as `ImageSets/val.txt`, which name an image on each row.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::toolkit::*;

pub fn assign_splits(input: &ReaderInput, contents: &mut Contents) -> Result<()> {
    let mut lists = BTreeMap::new();
    for list in input.survey.with_extension(&["txt"]).filter(|file| is_called(folder_of(file), "ImageSets")) {
        let Some(split) = split_in(&stem(list)).filter(|split| *split != "trainval") else { continue };
        if lists.insert(split, list).is_some() {
            contents.remarks.push(format!("ImageSets has several {split} lists, so none of its lists was used"));
            return Ok(());
        }
    }
    // KITTI numbers the images of its `training` and `testing` folders alike.
    let has_test_folder = contents.images.iter().any(|image| image.split.as_deref() == Some("test"));
    for (split, list) in lists {
        let text = input.read(list)?;
        let names: FxHashSet<_> = rows(&text).map(|row| row.text).collect();
        for image in &mut contents.images {
            let is_meant = match split_of_folder(&image.path) {
                Some("test") => false,
                folder => split != "test" || folder.is_none() && !has_test_folder,
            };
            if is_meant && (names.contains(&*stem(&image.path)) || names.contains(&*file_name(&image.path))) {
                image.split = Some(split.into());
            }
        }
    }
    Ok(())
}
