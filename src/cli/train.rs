//! `lookonce train`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::dataset_arguments::DatasetArguments;
use super::progress_bar::with_progress_bar;
use super::warnings::note_left_out;
use crate::detect::model::{Detector, ModelSource};
use crate::detect::tiling::Tiles;
use crate::geometry::Size;
use crate::report::some_names;
use crate::support::AtPath;
use crate::train::{Assignment, Backbone, Budget, Checkpoint, Event, Examples, Plan, Settings, train};
use crate::workspace::analysis::positive;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// Where to write the model
    #[arg(long, value_name = "FILE.safetensors")]
    out: PathBuf,
    /// How long the whole command takes, a download aside
    #[arg(long, default_value_t = 60.0, value_parser = positive)]
    seconds: f64,
    /// Train for this many updates instead, which is repeatable
    #[arg(long, conflicts_with = "seconds", value_parser = clap::value_parser!(u32).range(1..))]
    steps: Option<u32>,
    /// auto, mobilenet, mobilenet-large, resnet18, none (from scratch), or timm's .safetensors file of one
    #[arg(long, default_value_t, value_name = "NAME")]
    backbone: Backbone,
    /// The side of the network's input, a multiple of 32 [default: from the labels]
    #[arg(long, value_name = "N")]
    input_size: Option<u32>,
    /// Learn, and later run, in overlapping tiles of N pixels; auto does if the objects are too small otherwise
    #[arg(long, default_value_t, value_name = "N|auto|off")]
    tiles: Tiles,
    /// The share of its side that a tile has in common with the next [default: from the labels]
    #[arg(long, value_name = "SHARE")]
    tile_overlap: Option<f64>,
    /// The cells along one side of each grid [default: from the labels]
    #[arg(long, value_name = "S", num_args = 1..)]
    grid: Vec<u32>,
    /// Anchor shapes in pixels of the input [default: k-means]
    #[arg(long, value_name = "W,H", num_args = 1.., value_parser = parse_anchor)]
    anchors: Vec<Size>,
    /// Which cells and anchors learn an object
    #[arg(long, value_enum, default_value_t)]
    assignment: Assignment,
    /// Learn from mirror images too; wrong for text and logos
    #[arg(long)]
    mirror: bool,
    /// Go on from the weights of a model trained earlier
    #[arg(long, value_name = "MODEL")]
    start_from: Option<ModelSource>,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

fn parse_anchor(text: &str) -> Result<Size, &'static str> {
    let parse =
        |(width, height): (&str, &str)| Some(Size::new(width.trim().parse().ok()?, height.trim().parse().ok()?));
    text.split_once([',', 'x']).and_then(parse).ok_or("expected a width and a height, such as 30,60")
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments {
        out,
        backbone,
        input_size,
        tiles,
        tile_overlap,
        grid: grids,
        anchors,
        assignment,
        mirror,
        seed,
        ..
    } = arguments;
    super::require_extension(&out, "safetensors")?;
    // A folder that cannot be written to should not cost a whole run.
    let folder = std::path::absolute(&out).at(&out)?.with_file_name("");
    std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).at(&out)?;
    let opening = Instant::now();
    let dataset = arguments.dataset.open()?.dataset;
    note_left_out(&dataset, "Images left out");
    let budget =
        arguments.steps.map_or(Budget::Seconds(arguments.seconds - opening.elapsed().as_secs_f64()), Budget::Steps);
    let best = with_progress_bar(|progress| {
        let start_from =
            arguments.start_from.map(|source| Detector::load(&source, progress).map(Arc::new)).transpose()?;
        if start_from.as_ref().is_some_and(|detector| detector.model().is_none()) {
            return Err(Error::invalid("--start-from takes a model that lookonce trained, not ONNX"));
        }
        backbone
            .fetch(progress)
            .map_err(|error| error.with_advice("Without a network, train from scratch with --backbone none"))?;
        let settings = Settings {
            budget,
            backbone,
            input_size,
            tiles,
            tile_overlap,
            grids,
            anchors,
            assignment,
            mirror,
            seed,
            start_from,
        };
        let mut recent = Vec::new();
        train(&dataset, &settings, progress, |event| match event {
            Event::Started { examples, plan, backbone } => report_start(examples, plan, backbone),
            Event::Step { loss, .. } => recent.push(loss.total()),
            Event::Checkpoint(checkpoint) => {
                let loss = crate::eval::mean(recent.drain(..)).unwrap_or(f64::NAN);
                eprintln!("\r{:>5.0} s  loss {loss:.3}  {}", checkpoint.seconds, summary(checkpoint));
            }
        })
    })?;
    let mut model = best.model().clone();
    model.info.name = out.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    model.save(&out)?;
    super::print_result(format!("{}: {}", out.display(), summary(&best)))
}

fn report_start(examples: &Examples, plan: &Plan, backbone: &Backbone) {
    for error in &examples.unreadable {
        eprintln!("\rwarning: left out {error}");
    }
    let grids: Vec<String> =
        plan.grids.iter().map(|grid| format!("{0}×{0}×{1}", grid.columns, grid.anchors.len())).collect();
    let (training, held_out, grids) = (examples.training.len(), examples.held_out.len(), grids.join(" and "));
    let side = plan.input_size;
    eprintln!(
        "\rTraining on {training} images ({held_out} held out) at {side} px, with backbone {backbone} and cells×anchors of {grids}"
    );
    if let Some(tiling) = plan.tiling {
        eprintln!("The photos are learned in {tiling}, and the model will run in them");
    }
    if let names @ [_, ..] = &plan.hopeless_classes(examples)[..] {
        let (names, side) =
            (some_names(names.iter().copied()), plan.tiling.map_or(side, |tiling| tiling.side.min(side) / 2));
        eprintln!(
            "warning: these classes come out only a few pixels across, and will mostly be missed: {names}. Try --tiles {side}"
        );
    }
}

fn summary(checkpoint: &Checkpoint) -> String {
    let score = checkpoint.score.map_or("no held-out boxes to score".into(), |score| match score.is_telling() {
        true => format!("AP50 {:.3}, AP {:.3} on {} held-out images", score.ap50, score.ap, score.images),
        false => format!("too few held-out images for a score: {}", score.images),
    });
    format!("step {}, {score}", checkpoint.step)
}
