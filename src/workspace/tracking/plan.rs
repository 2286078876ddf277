//! The clips of a dataset, and the spans that its labels cut them into.

use std::sync::Arc;

use crate::dataset::{Dataset, ImageIndex, Sequence, sequences};
use crate::track::Span;

/// How many frames are tracked beyond a clip's first and last label. The next frame must not wait for a whole film.
const REACH: usize = 100;
/// Fewer numbered images than this are photos, however alike, unless their names say otherwise.
const SHORTEST_UNNAMED: usize = 20;

pub struct Plan {
    pub clips: Vec<Clip>,
    /// For each image, its clip and its place among the frames.
    places: Vec<Option<(usize, usize)>>,
    /// For each image, the span that looks for objects in it.
    spans: Vec<Option<Arc<Span>>>,
}

pub struct Clip {
    pub sequence: Arc<Sequence>,
    pub spans: Vec<Arc<Span>>,
}

impl Plan {
    pub fn of(dataset: &Dataset) -> Self {
        let count = dataset.images.len();
        let mut plan = Self { clips: Vec::new(), places: vec![None; count], spans: vec![None; count] };
        let may_be_video = |sequence: &Sequence| sequence.is_clip || sequence.frames.len() >= SHORTEST_UNNAMED;
        for sequence in sequences(dataset).into_iter().filter(may_be_video) {
            for (place, frame) in sequence.frames.iter().enumerate() {
                plan.places[frame.image] = Some((plan.clips.len(), place));
            }
            let spans: Vec<_> = Span::all(dataset, &sequence, REACH).into_iter().map(Arc::new).collect();
            for span in &spans {
                for image in span.images() {
                    plan.spans[image] = Some(span.clone());
                }
            }
            plan.clips.push(Clip { sequence: Arc::new(sequence), spans });
        }
        plan
    }

    pub fn clip(&self, image: ImageIndex) -> Option<(&Clip, usize)> {
        self.places.get(image)?.map(|(clip, place)| (&self.clips[clip], place))
    }

    pub fn span(&self, image: ImageIndex) -> Option<&Arc<Span>> {
        self.spans.get(image)?.as_ref()
    }
}
