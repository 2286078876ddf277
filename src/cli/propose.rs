//! `lookonce propose`

use std::path::PathBuf;
use std::sync::Arc;

use super::dataset_arguments::DatasetArguments;
use super::detections::{Collector, confident, narrow_to_image, write_results};
use super::progress_bar::with_progress_bar;
use super::warnings::{note_left_out, warn_of_left_out};
use crate::dataset::{Class, Dataset};
use crate::detect::model::Detector;
use crate::detect::nms::Method;
use crate::detect::pairing::Pairing;
use crate::detect::tiling::Tiles;
use crate::eval::Rules;
use crate::pretrained::Source;
use crate::propose::{Encoder, Examples, Proposer, Urgency};
use crate::support::{Progress, cache_folder};
use crate::train::{Budget, Settings, train};
use crate::workspace::analysis::ThresholdArguments;
use crate::{Error, Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// Where to write the proposals, as COCO results
    #[arg(long, value_name = "FILE.json")]
    out: PathBuf,
    /// The dataset to learn from [default: DATASET's own labels, or else its class names]
    #[arg(long, value_name = "LABELLED")]
    examples: Option<PathBuf>,
    /// Go by DATASET's class names alone
    #[arg(long, conflicts_with = "examples")]
    by_name: bool,
    /// How long the small detector trains; 0 for none
    #[arg(long, value_name = "N", default_value_t = 20.0, value_parser = seconds)]
    seconds: f64,
    /// Look at overlapping tiles of N pixels; auto does if the labelled objects are too small otherwise
    #[arg(long, default_value_t, value_name = "N|auto|off")]
    tiles: Tiles,
    #[command(flatten)]
    thresholds: ThresholdArguments,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| *value >= 0.0 && value.is_finite()).ok_or("expected 0 or more")
}

pub fn run(arguments: Arguments) -> Result<()> {
    formats::check_results_path(&arguments.out)?;
    let mut dataset = arguments.dataset.open()?.dataset;
    let examples = examples(&arguments, &dataset)?;
    narrow_to_image(&mut dataset, &arguments.dataset.path)?;
    let pairing = arguments.thresholds.pairing(&examples.classes, &dataset.classes)?;
    let settings = arguments.thresholds.settings(&pairing, Method::Off, Rules::default())?;
    let encoder = encoder()?;
    let can_train =
        examples.images.iter().any(|image| image.is_complete() && !image.is_test() && !image.objects.is_empty());
    let detector = (can_train && arguments.seconds > 0.0).then(|| trained(&examples, &arguments)).transpose()?;
    super::forgo_huge_pages();

    let (heads, left_out) =
        with_progress_bar(|progress| Examples::of(&examples).in_tiles(arguments.tiles).learn(&encoder, progress))?;
    warn_of_left_out(&Vec::from_iter(&left_out));
    if !heads.has_examples() && arguments.examples.is_some() {
        return Err(Error::invalid("--examples has no box to learn from outside a test split"));
    } else if !heads.has_examples() && !arguments.by_name {
        eprintln!("note: there is no box to learn from outside a test split, so this goes by the class names");
    }
    if let Some(tiling) = heads.tiling {
        eprintln!("note: the photos are looked at in {tiling}. Each tile takes as long as a small photo");
    }
    let proposer = Proposer::new(heads, detector, &examples.classes);
    let images: Vec<_> = (0..dataset.images.len()).filter(|&image| !dataset.images[image].excluded).collect();
    if images.len() < dataset.images.len() {
        eprintln!("note: excluded images left out: {}", dataset.images.len() - images.len());
    }
    let paths: Vec<_> = images.iter().map(|&image| dataset.image_path(image)).collect();
    let collector = Collector::new(dataset.images.len());
    let requests: Vec<_> = paths.iter().map(|path| proposer.request(path)).collect();
    with_progress_bar(|progress| {
        progress.begin("Proposing", paths.len() as u64);
        encoder.scenes(&requests, Urgency::Later, progress, |image, scene| {
            let found = scene.and_then(|scene| proposer.find(&scene, &paths[image]));
            collector.put(images[image], found.map(|found| confident(&found.detections, &settings, &pairing)));
        })
    })?;
    write_results(&arguments.out, &dataset, &pairing, &collector.finish()?.0)
}

/// The labels to learn from, if any, with all the classes of both datasets.
fn examples(arguments: &Arguments, dataset: &Dataset) -> Result<Dataset> {
    let mut examples = match &arguments.examples {
        Some(path) => DatasetArguments::of(path).open()?.dataset,
        None if arguments.by_name => Dataset { images: Vec::new(), ..dataset.clone() },
        None => dataset.clone(),
    };
    note_left_out(&examples, "Images not learned from");
    if examples.images.iter().any(|image| image.is_unfinished()) {
        eprintln!("note: only the small detector leaves out the boxes of unfinished images");
    }
    let unseen = Pairing::by_name(&examples.classes, &dataset.classes).only_in_dataset();
    Arc::make_mut(&mut examples.classes)
        .extend(unseen.into_iter().map(|class| Class::named(&dataset.classes[class].name)));
    if examples.live_classes().is_empty() {
        return Err(Error::invalid(
            "there are no classes to look for: label a box, list the names in classes.txt, or pass --examples",
        ));
    }
    Ok(examples.compacted())
}

fn encoder() -> Result<Encoder> {
    let source = Source::from_environment();
    if let megabytes @ 1.. = source.missing_megabytes() {
        eprintln!("note: downloading OWL-ViT and DINOv2 from Hugging Face, once: {megabytes} MB");
    }
    let files = with_progress_bar(|progress| source.fetch(progress))
        .map_err(|error| error.with_advice("Without these models, use `lookonce train` and `lookonce detect`"))?;
    Encoder::new(files, &cache_folder().ok_or_else(|| Error::invalid("there is no home folder to keep a cache in"))?)
}

fn trained(examples: &Dataset, &Arguments { seconds, tiles, .. }: &Arguments) -> Result<Arc<Detector>> {
    let settings = Settings { budget: Budget::Seconds(seconds), tiles, ..Settings::default() };
    with_progress_bar(|progress: &Progress| {
        settings
            .backbone
            .fetch(progress)
            .map_err(|error| error.with_advice("To do without the small detector, pass --seconds 0"))?;
        Ok(train(examples, &settings, progress, |_| ())?.detector)
    })
}
