//! The frames between two labelled ones, and what is found in them.

use std::path::PathBuf;
use std::sync::Arc;

use super::passes::Reel;
use super::stretch::Stretch;
use super::{Link, Tracked, take_labelled};
use crate::dataset::{Dataset, Frame, ImageEntry, ImageIndex, Sequence};
use crate::support::{Error, Progress, Result};

/// A run of frames that are unlabelled or unfinished, with the labelled frame on each side where there is one.
///
/// Two are equal if tracking them would give the same.
#[derive(Clone, Debug)]
pub struct Span {
    root: PathBuf,
    frames: Vec<(Frame, Arc<ImageEntry>)>,
    is_clip: bool,
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |a: &Arc<ImageEntry>, b: &Arc<ImageEntry>| Arc::ptr_eq(a, b) || a == b;
        self.frames.len() == other.frames.len()
            && self.frames.iter().zip(&other.frames).all(|(a, b)| a.0 == b.0 && is_same(&a.1, &b.1))
    }
}

/// What tracking a [`Span`] has given.
#[derive(Clone, Debug, Default)]
pub struct SpanResults {
    /// Each of its [`images`](Span::images) with its objects, the surest first. An unfinished one's labels are among them.
    pub found: Vec<(ImageIndex, Vec<Tracked>)>,
    /// Which labels are of the same object.
    pub links: Vec<Link>,
    /// The frames that could not be used.
    pub left_out: Vec<Error>,
}

impl Span {
    /// Those of a sequence, in order. Before its first label and after its last, they stop after `reach` frames.
    pub fn all(dataset: &Dataset, sequence: &Sequence, reach: usize) -> Vec<Self> {
        let entry = |frame: &Frame| &dataset.images[frame.image];
        let is_labelled = |frame: &Frame| entry(frame).is_labelled();
        let all = &sequence.frames;
        let (Some(first), Some(last)) = (all.iter().position(is_labelled), all.iter().rposition(is_labelled)) else {
            return Vec::new();
        };
        let frames = &all[first.saturating_sub(reach)..=last.saturating_add(reach).min(all.len() - 1)];
        let mut ends: Vec<_> = (0..frames.len()).filter(|&at| entry(&frames[at]).is_complete()).collect();
        ends.insert(0, 0);
        ends.push(frames.len() - 1);
        ends.dedup();
        let span = |ends: &[usize]| Self {
            root: dataset.root.clone(),
            frames: frames[ends[0]..=ends[1]].iter().map(|frame| (*frame, entry(frame).clone())).collect(),
            is_clip: sequence.is_clip,
        };
        ends.windows(2).map(span).filter(|span| span.images().next().is_some()).collect()
    }

    /// The frames that it looks for objects in.
    pub fn images(&self) -> impl Iterator<Item = ImageIndex> {
        self.frames.iter().filter(|(_, entry)| !entry.is_complete()).map(|(frame, _)| frame.image)
    }

    /// Whether the image is one of its frames, labelled or not.
    pub fn depends_on(&self, image: ImageIndex) -> bool {
        self.frames.iter().any(|(frame, _)| frame.image == image)
    }

    /// Follows its labelled objects through it, from both sides where they are on both.
    pub fn track(&self, progress: &Progress) -> Result<SpanResults> {
        let rects = self.frames.iter().flat_map(|(_, entry)| &entry.objects).filter_map(|object| object.rect);
        let smallest = rects.map(|rect| rect.area()).fold(f64::INFINITY, f64::min);
        let paths = self.frames.iter().map(|(_, entry)| self.root.join(&entry.path)).collect();
        let reel = Reel::new(paths, self.is_clip, smallest, progress);
        let (last, entry) = (self.frames.len() - 1, |at: usize| &self.frames[at].1);
        let labels: Vec<_> = (0..=last).map(|at| self.labels(&reel, at)).collect();
        let (mut found, mut links) = self.between(&reel, [0, last], [&labels[0], &labels[last]])?;

        // An unfinished frame's labels are right, but may not be all. With what the whole span adds to them, the frame
        // cuts the span in two as a labelled one would.
        let stops: Vec<usize> = (0..=last).filter(|&at| at == 0 || at == last || !labels[at].is_empty()).collect();
        for &at in &stops {
            take_labelled(&mut found[at], &entry(at).objects);
            found[at].retain(|_| !entry(at).is_complete());
            found[at].extend(&labels[at]);
        }
        if stops.len() > 2 {
            let known = |at: usize| if labels[at].is_empty() { Vec::new() } else { found[at].clone() };
            let known: Vec<_> = stops.iter().map(|&at| known(at)).collect();
            for (ends, known) in stops.windows(2).zip(known.windows(2)) {
                let (part, part_links) = self.between(&reel, [ends[0], ends[1]], [&known[0], &known[1]])?;
                links.extend(part_links);
                for (at, objects) in (ends[0]..).zip(part).filter(|&(at, _)| labels[at].is_empty()) {
                    found[at] = objects;
                }
            }
        }

        let failures = reel.failures.into_inner();
        for (at, objects) in found.iter_mut().enumerate() {
            objects.retain(|_| !failures.contains_key(&at));
            objects.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        let open = found.into_iter().enumerate().filter(|&(at, _)| !entry(at).is_complete());
        let found = open.map(|(at, objects)| (self.frames[at].0.image, objects)).collect();
        Ok(SpanResults { found, links, left_out: failures.into_values().collect() })
    }

    /// A frame's labels, unless it cannot be read or they were made for another size.
    fn labels(&self, reel: &Reel, at: usize) -> Vec<Tracked> {
        let (Frame { image, .. }, entry) = &self.frames[at];
        let Some(frame) = entry.objects.first().and_then(|_| reel.frame(at)) else { return Vec::new() };
        if let Err(error) = entry.check_size(&self.root, frame.full_size) {
            reel.failures.lock().insert(at, error);
            return Vec::new();
        }
        let labels = entry.objects.iter().filter_map(|object| Tracked::of(*image, object));
        labels.filter(|label| label.rect.intersection_area(&frame.full_size.into()) > 0.0).collect()
    }

    /// The objects in each frame from `first` to `last`, given those that are `known` there, which are not repeated.
    fn between(
        &self,
        reel: &Reel,
        [first, last]: [usize; 2],
        known: [&[Tracked]; 2],
    ) -> Result<(Vec<Vec<Tracked>>, Vec<Link>)> {
        let ends = [first, last];
        let Some(frame) = (0..2).find_map(|end| known[end].first().and_then(|_| reel.frame(ends[end]))) else {
            return Ok((vec![Vec::new(); last - first + 1], Vec::new()));
        };
        // Frames may have been left out unevenly, and two may have one number.
        let gap =
            |at: usize| (self.frames[at].0.number - self.frames[at - 1].0.number).clamp(1, u32::MAX.into()) as f64;
        let mut times = vec![0.0];
        for at in first + 1..=last {
            times.push(times[at - first - 1] + gap(at));
        }
        let along = times.iter().map(|time| time / times[last - first]).collect();
        let is_complete = ends.map(|at| self.frames[at].1.is_complete());
        Stretch { reel, first, along, known, is_complete, bounds: frame.full_size.into() }.track()
    }
}
