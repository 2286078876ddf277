use std::sync::Arc;

use crate::dataset::{ClassIndex, Dataset, ImageEntry, ImageIndex};

/// Which images to list. The default lets all through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Part of the image's path, in any case.
    pub name: String,
    pub class: Option<ClassIndex>,
    pub split: Option<Arc<str>>,
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Status {
    #[value(skip)]
    Unlabelled,
    Labelled,
    /// Labelled, but something may be missing.
    #[value(skip)]
    Unfinished,
    Empty,
    SeveralClasses,
    Reviewed,
    NotReviewed,
    #[value(skip)]
    Excluded,
    #[value(skip)]
    HasProblems,
}

impl Status {
    pub const ALL: [Self; 9] = [
        Self::Unlabelled,
        Self::Labelled,
        Self::Unfinished,
        Self::Empty,
        Self::SeveralClasses,
        Self::Reviewed,
        Self::NotReviewed,
        Self::Excluded,
        Self::HasProblems,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unlabelled => "Unlabelled",
            Self::Labelled => "Labelled",
            Self::Unfinished => "Unfinished",
            Self::Empty => "Empty",
            Self::SeveralClasses => "Several classes",
            Self::Reviewed => "Reviewed",
            Self::NotReviewed => "Not reviewed",
            Self::Excluded => "Excluded",
            Self::HasProblems => "Has problems",
        }
    }
}

impl Filter {
    /// Those of `images` that pass, in the order given.
    pub fn apply(
        &self,
        dataset: &Dataset,
        images: impl IntoIterator<Item = ImageIndex>,
        has_problems: impl Fn(ImageIndex) -> bool,
    ) -> Vec<ImageIndex> {
        let name = self.name.trim().to_lowercase().replace('/', std::path::MAIN_SEPARATOR_STR);
        let has_status = |image: ImageIndex, entry: &ImageEntry, status| match status {
            Status::Unlabelled => entry.awaits_labels(),
            Status::Labelled => entry.is_labelled(),
            Status::Unfinished => entry.is_unfinished(),
            Status::Empty => entry.is_empty(),
            Status::SeveralClasses => entry.objects.iter().any(|object| object.class != entry.objects[0].class),
            Status::Reviewed => entry.reviewed,
            Status::NotReviewed => !entry.reviewed,
            Status::Excluded => entry.excluded,
            Status::HasProblems => has_problems(image),
        };
        let passes = |&image: &ImageIndex| {
            let entry = &dataset.images[image];
            !entry.is_removed()
                && self.status.is_none_or(|status| has_status(image, entry, status))
                && (self.split.is_none() || entry.split == self.split)
                && self.class.is_none_or(|class| entry.objects.iter().any(|object| object.class == class))
                && (name.is_empty() || entry.path.to_string_lossy().to_lowercase().contains(&name))
        };
        images.into_iter().filter(passes).collect()
    }
}

/// The classes whose names contain `typed` in any case: exact matches first, then those that start with it.
pub fn find_classes(dataset: &Dataset, typed: &str) -> Vec<ClassIndex> {
    let typed = typed.trim().to_lowercase();
    let rank = |class: ClassIndex| {
        let name = dataset.classes[class].name.to_lowercase();
        Some((name != typed, name.find(&typed)? > 0, class))
    };
    let mut found: Vec<_> = dataset.live_classes().into_iter().filter_map(rank).collect();
    found.sort_unstable();
    found.into_iter().map(|(.., index)| index).collect()
}
