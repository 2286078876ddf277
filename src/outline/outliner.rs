//! Runs SAM's encoder once for each view, the most urgent first.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rayon::ThreadPool;

use crate::Result;
use crate::geometry::{PixelSize, Rect, Transform};
use crate::imaging::{self, Resampling};
use crate::pretrained::{Features, Sam, SamFiles};
use crate::support::{AtPath, Progress, Turns, Urgency, yielding_pool};

/// Each takes 17 MB.
const HELD_VIEWS: usize = 5;

/// Turns clicks and boxes into outlines. Threads can share one.
pub struct Outliner {
    pub(super) sam: Sam,
    pub(super) pool: ThreadPool,
    turns: Turns,
    /// The last used comes last.
    recent: Mutex<VecDeque<(ViewKey, Arc<View>)>>,
}

/// What SAM has seen in an image, or in a part of it.
pub struct View {
    pub(super) region: Rect,
    pub(super) image_size: PixelSize,
    pub(super) features: Features,
}

#[derive(PartialEq)]
struct ViewKey {
    image: PathBuf,
    /// The file's length, and when it was written.
    version: (u64, Option<SystemTime>),
    region: Rect,
}

impl View {
    /// The part of the image that it shows.
    pub fn region(&self) -> Rect {
        self.region
    }
}

impl Outliner {
    /// An outliner that takes all the processor's time.
    pub fn new(files: &SamFiles) -> Result<Self> {
        Self::with_niceness(files, 0)
    }

    /// An outliner that gives way to drawing and to answering clicks, but less than the networks for proposals do.
    pub(crate) fn in_background(files: &SamFiles) -> Result<Self> {
        Self::with_niceness(files, 3)
    }

    fn with_niceness(files: &SamFiles, niceness: i32) -> Result<Self> {
        let pool = yielding_pool(niceness)?;
        Ok(Self { sam: pool.install(|| Sam::load(files))?, pool, turns: Turns::new(1), recent: Mutex::default() })
    }

    /// Looks at `region` of an image, or else at all of it, unless it has just done so.
    /// Must not be called from a thread of a rayon pool, since it may wait for its turn.
    pub fn view(&self, image: &Path, region: Option<Rect>, urgency: Urgency, progress: &Progress) -> Result<Arc<View>> {
        let (whole, file) = (Rect::from(imaging::upright_size(image)?), image.metadata().at(image)?);
        let region = region.map(|region| region.clipped(&whole)).filter(|region| region.area() >= 1.0).unwrap_or(whole);
        let key = ViewKey { image: image.to_owned(), version: (file.len(), file.modified().ok()), region };
        if let Some(view) = self.look_up(&key) {
            return Ok(view);
        }
        let _turn = self.turns.wait(urgency, progress)?;
        // The turn before this one may have been for the same view.
        if let Some(view) = self.look_up(&key) {
            return Ok(view);
        }
        let view = Arc::new(self.pool.install(|| self.look(image, region, progress))?);
        // Those of a long job would only push out the ones that the user is about to need.
        if urgency != Urgency::Later {
            let mut recent = self.recent.lock();
            recent.push_back((key, view.clone()));
            if recent.len() > HELD_VIEWS {
                recent.pop_front();
            }
        }
        Ok(view)
    }

    fn look_up(&self, key: &ViewKey) -> Option<Arc<View>> {
        let mut recent = self.recent.lock();
        let position = recent.iter().position(|(held, _)| held == key)?;
        recent.make_contiguous()[position..].rotate_left(1);
        recent.back().map(|(_, view)| view.clone())
    }

    fn look(&self, image: &Path, region: Rect, progress: &Progress) -> Result<View> {
        let input = self.sam.input_size();
        let needed = |side: u32, part: f64| (f64::from(side) * (f64::from(input.width) / part).min(1.0)).ceil() as u32;
        let picture = imaging::load_at_least(image, |full| {
            PixelSize::new(needed(full.width, region.width()), needed(full.height, region.height()))
        })?;
        let pixels_from_image =
            Transform::between(&picture.full_size.into(), &PixelSize::from(picture.pixels.dimensions()).into());
        let pixels =
            imaging::resize_region(&picture.pixels, &pixels_from_image.rect(&region), input, Resampling::Smooth);
        Ok(View { region, image_size: picture.full_size, features: self.sam.look(&pixels, progress)? })
    }
}
