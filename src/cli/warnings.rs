//! Saying on stderr what is wrong with a dataset, and which of its images a command leaves out.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, ImageEntry, ImageIndex, LabelState};
use crate::{Error, Result};

/// How many problems are printed as warnings before the rest are only counted.
const MOST_WARNINGS: usize = 10;

/// Problems with the same cause share a line. Files that were left out come first, and are always counted.
pub fn warn_of(problems: &[Problem]) {
    let (mut groups, mut places) = (Vec::<(&Problem, usize)>::new(), FxHashMap::default());
    for problem in problems {
        let place = *places.entry((problem.kind, &problem.message)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, count)) => *count += 1,
            None => groups.push((problem, 1)),
        }
    }
    groups.sort_by_key(|(first, _)| !first.kind.leaves_out());
    let mut hidden = BTreeMap::<_, usize>::new();
    for (place, (first, count)) in groups.into_iter().enumerate() {
        if place >= MOST_WARNINGS {
            *hidden.entry(first.kind).or_default() += count;
        } else if count == 1 {
            eprintln!("warning: {first}");
        } else {
            eprintln!("warning: {first} (and {} more like it)", count - 1);
        }
    }
    for (kind, count) in hidden {
        eprintln!("warning: {}: {count} more are not shown", kind.title());
    }
}

pub fn warn_of_left_out(images: &[&Error]) {
    for error in images.iter().take(MOST_WARNINGS) {
        eprintln!("warning: left out: {error}");
    }
    if images.len() > MOST_WARNINGS {
        eprintln!("warning: {} more images were left out", images.len() - MOST_WARNINGS);
    }
}

/// Says how many images may steer neither weights nor anchors, if any.
pub fn note_left_out(dataset: &Dataset, heading: &str) {
    let count = |is_one: fn(&ImageEntry) -> bool| dataset.images.iter().filter(|image| is_one(image)).count();
    let counts = [
        (count(ImageEntry::awaits_labels), "unlabelled"),
        (count(|image| image.excluded), "excluded"),
        (count(|image| image.state == LabelState::Unreadable), "with unreadable labels"),
        (count(ImageEntry::is_unfinished), "unfinished"),
        (count(|image| image.is_complete() && image.is_test()), "in the test split"),
    ];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if !parts.is_empty() {
        eprintln!("note: {heading}: {}.", parts.join(", "));
    }
}

/// Warns of each image whose labels state another size than it has, and returns their number. Fails if that is all.
pub fn leave_out_wrong_sizes(dataset: &Dataset, images: &mut Vec<ImageIndex>) -> Result<usize> {
    let problem = |&image: &ImageIndex| {
        let entry = &dataset.images[image];
        let problem = Problem::from_error(ProblemKind::WrongSize, &entry.path, entry.wrong_size(&dataset.root)?);
        Some(Problem { image: Some(image), message: problem.message + ", so it is left out", ..problem })
    };
    let problems: Vec<_> = images.par_iter().filter_map(problem).collect();
    warn_of(&problems);
    let wrong: FxHashSet<_> = problems.iter().filter_map(|problem| problem.image).collect();
    images.retain(|image| !wrong.contains(image));
    if images.is_empty() && !wrong.is_empty() {
        return Err(Error::invalid("every image has another size than its labels state"));
    }
    Ok(wrong.len())
}
