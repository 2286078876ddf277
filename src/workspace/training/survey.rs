//! What a run would make of the labels as they stand: its images, its geometry, and how well the anchors fit.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::dataset::{Dataset, ImageIndex, frames_of_learned_clips};
use crate::detect::InputSpec;
use crate::detect::anchors::{self, Anchors};
use crate::detect::grid::Layout;
use crate::detect::tiling::{Tile, Tiles, Tiling};
use crate::geometry::{PixelSize, Size};
use crate::support::Progress;
use crate::train::{Budget, Example, Examples, Plan, Settings, share_of_input};
use crate::workspace::{Derived, Pool, Workspace};
use crate::{Error, Result};

/// More shapes than this add nothing to a scatter, nor to the curve against k.
const MOST_SHAPES: usize = 3000;
const GREATEST_K: usize = 12;

/// The revision that the census is of, and the settings that a plan depends on.
type FitKey = (u64, Budget, Option<u32>, Tiles, Option<f64>, Vec<u32>, Vec<Size>, u64);

/// Works in the background, and only while it is told to [`follow`](Self::follow).
#[derive(Default)]
pub struct Survey {
    census: Derived<(u64, Option<Tiling>), Census>,
    fit: Derived<FitKey, Fit>,
}

/// What depends only on the labels and the tiles.
pub struct Census {
    examples: Examples,
    pub training: Vec<ImageIndex>,
    pub held_out: Vec<ImageIndex>,
    /// Whether any of those is a frame of a video that is trained on.
    pub shares_a_clip: bool,
    /// How many are neither, being the test split of a dataset that has a validation split too.
    pub untouched: usize,
    /// Training boxes as shares of the input's side; an even sample if there are many.
    pub shapes: Vec<Size>,
    /// The k-means of `shapes`, for k from 1 up.
    pub by_k: Vec<Anchors>,
}

/// How a plan suits the training boxes.
pub struct Fit {
    pub plan: Plan,
    pub boxes: usize,
    pub mean_iou: f64,
    /// How many boxes find their cell and anchor taken, and in which images.
    pub collisions: usize,
    pub crowded_images: Vec<ImageIndex>,
}

impl Survey {
    pub fn follow(&mut self, workspace: &Workspace) {
        if workspace.is_opening() {
            return;
        }
        let (jobs, tiling) = (workspace.jobs(), self.fit.latest().and_then(|fit| fit.plan.tiling));
        self.census.follow(jobs, Pool::Study, (workspace.revision(), tiling), || {
            let dataset = workspace.dataset().clone();
            move |progress| Census::of(&dataset, tiling, progress)
        });
        let Some((&(counted, _), census)) = self.census.key().zip(self.census.latest()) else { return };
        let settings = &workspace.training().settings;
        let Settings { budget, input_size, tiles, tile_overlap, grids, anchors, seed, .. } = settings.clone();
        self.fit.follow(
            jobs,
            Pool::Interactive,
            (counted, budget, input_size, tiles, tile_overlap, grids, anchors, seed),
            || {
                let (census, settings) = (census.clone(), settings.clone());
                move |_| Fit::of(&census, &settings)
            },
        );
    }

    pub fn census(&self) -> Option<&Arc<Census>> {
        self.census.latest()
    }

    pub fn fit(&self) -> Option<&Arc<Fit>> {
        self.census().and(self.fit.latest())
    }

    /// Why a run could not start.
    pub fn obstacle(&self) -> Option<&Error> {
        self.census.error().or(self.fit.error())
    }
}

impl Census {
    fn of(dataset: &Dataset, tiling: Option<Tiling>, progress: &Progress) -> Result<Self> {
        let examples = Examples::of(dataset, progress)?;
        let by_path: HashMap<PathBuf, ImageIndex> =
            dataset.labelled().map(|(image, _)| (dataset.image_path(image), image)).collect();
        let indices = |examples: &[Example]| Vec::from_iter(examples.iter().map(|example| by_path[&example.path]));
        let (training, held_out) = (indices(&examples.training), indices(&examples.held_out));
        let learned: HashSet<_> = training.iter().copied().collect();
        let all: Vec<Size> = examples
            .training
            .iter()
            .flat_map(|example| example.targets().map(move |(_, rect)| share_of_input(tiling, &rect, example.size)))
            .collect();
        let shapes: Vec<Size> = all.iter().copied().step_by(all.len().div_ceil(MOST_SHAPES).max(1)).collect();
        let by_k =
            (1..=GREATEST_K).map_while(|k| Some(anchors::find(&shapes, k, 0)).filter(|found| found.shapes.len() == k));
        let used = examples.training.len() + examples.held_out.len() + examples.unreadable.len();
        Ok(Self {
            untouched: dataset.images.len() - examples.unlabelled - used,
            shares_a_clip: frames_of_learned_clips(dataset, &held_out, |image| learned.contains(&image)) > 0,
            training,
            held_out,
            by_k: by_k.collect(),
            shapes,
            examples,
        })
    }

    /// Why each labelled image that is left out cannot be read.
    pub fn unreadable(&self) -> &[Error] {
        &self.examples.unreadable
    }
}

impl Fit {
    fn of(census: &Census, settings: &Settings) -> Result<Self> {
        let plan = Plan::new(&census.examples, settings)?;
        let input = InputSpec::letterboxed(PixelSize::new(plan.input_size, plan.input_size));
        let layout = Layout { input: input.size.into(), grids: &plan.grids };
        let (mut shapes, mut collisions, mut crowded_images) = (Vec::new(), 0, Vec::new());
        for (example, &image) in census.examples.training.iter().zip(&census.training) {
            let tiles = Tile::all(plan.tiling, example.size, input.size)?;
            let mut by_tile = vec![Vec::new(); tiles.len()];
            for (_, rect) in example.targets() {
                let tile = Tile::best_for(&tiles, &rect);
                by_tile[tile].push(tiles[tile].network_from_image(&input).rect(&rect));
                let Size { width, height } = share_of_input(plan.tiling, &rect, example.size);
                shapes.push(Size::new(width * layout.input.width, height * layout.input.height));
            }
            let lost: usize = by_tile.into_iter().map(|rects| layout.collisions(rects).len()).sum();
            collisions += lost;
            if lost > 0 {
                crowded_images.push(image);
            }
        }
        let mean_iou = anchors::mean_iou(&shapes, &anchors_of(&plan));
        Ok(Self { plan, boxes: shapes.len(), mean_iou, collisions, crowded_images })
    }

    /// The anchors of all the grids, the finest grid's first.
    pub fn anchors(&self) -> Vec<Size> {
        anchors_of(&self.plan)
    }
}

fn anchors_of(plan: &Plan) -> Vec<Size> {
    plan.grids.iter().flat_map(|grid| grid.anchors.iter().copied()).collect()
}
