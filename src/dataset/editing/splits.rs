//! Dealing images out to train, val and test.
//!
//! What must stay together is dealt as one *bundle*. First every class gets into every split, as far as there are bundles
//! to go round. Then the rest are dealt, the rarest class first, each to the split that is furthest behind its share.

use std::cmp::Reverse;
use std::sync::Arc;

use super::images::SPLITS;
use crate::dataset::{Change, ClassIndex, Dataset, Edit, ImageEntry, ImageIndex, SplitRole};

/// A count for each of [`SPLITS`].
pub type BySplit = [usize; 3];

/// Of a class's bundles, this many are considered for a split that lacks it.
const MOST_CONSIDERED: usize = 200;

/// Where some images go. It is the same every time for the same input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deal {
    /// Each image with a position in [`SPLITS`].
    pub places: Vec<(ImageIndex, usize)>,
    /// For each class, how many images show it afterwards. Those that had a split already count too.
    pub by_class: Vec<BySplit>,
    /// How many images there are afterwards.
    pub totals: BySplit,
}

#[derive(Default)]
struct Bundle {
    /// Those that are to be dealt.
    images: Vec<ImageIndex>,
    /// Each class that they show, once for every image that does.
    classes: Vec<ClassIndex>,
    /// That of an image which it must stay with.
    tied_to: Option<usize>,
    split: Option<usize>,
}

struct Dealer {
    bundles: Vec<Bundle>,
    /// For each class, the bundles that have it and are not tied.
    holders: Vec<Vec<usize>>,
    shares: [f64; 3],
    deal: Deal,
}

impl Deal {
    /// Deals `images` by the percentages for val and test. The two images of each of the `ties` end up together.
    pub fn new(dataset: &Dataset, images: &[ImageIndex], percents: [usize; 2], ties: &[[ImageIndex; 2]]) -> Self {
        let [val, test] = percents.map(|percent| percent as f64 / 100.0);
        let mut dealer = Dealer {
            bundles: bundles(dataset, images, ties),
            holders: vec![Vec::new(); dataset.classes.len()],
            shares: [(1.0 - val - test).max(0.0), val, test],
            deal: Self { by_class: vec![[0; 3]; dataset.classes.len()], ..Self::default() },
        };
        let mut is_dealt = vec![false; dataset.images.len()];
        for &image in images {
            is_dealt[image] = true;
        }
        for (entry, _) in dataset.images.iter().zip(is_dealt).filter(|(entry, is_dealt)| !is_dealt && !entry.excluded) {
            if let Some(split) = place_of(entry) {
                dealer.deal.totals[split] += 1;
                for class in classes_of(entry) {
                    dealer.deal.by_class[class][split] += 1;
                }
            }
        }
        dealer.run();
        let Dealer { bundles, deal, .. } = dealer;
        let placed = |bundle: Bundle| bundle.images.into_iter().map(move |image| (image, bundle.split.unwrap_or(0)));
        Self { places: bundles.into_iter().flat_map(placed).collect(), ..deal }
    }

    /// The step that carries it out.
    pub fn edit(&self, dataset: &Dataset) -> Edit {
        // A dataset that has `valid` must not get a `val` beside it.
        let own_name = |split: usize| dataset.images.iter().find(|entry| place_of(entry) == Some(split))?.split.clone();
        let names: [Arc<str>; 3] = std::array::from_fn(|split| {
            own_name(split)
                .filter(|name| split > 0 || name.to_lowercase().contains("train"))
                .unwrap_or(SPLITS[split].into())
        });
        let change = |&(image, split): &(ImageIndex, usize)| {
            let entry = ImageEntry { split: Some(names[split].clone()), ..ImageEntry::clone(&dataset.images[image]) };
            Change::Image(image, Arc::new(entry))
        };
        Edit { description: "Assign splits".into(), changes: self.places.iter().map(change).collect() }
    }
}

impl Dealer {
    fn run(&mut self) {
        for at in 0..self.bundles.len() {
            match self.bundles[at].tied_to {
                Some(split) => self.put(at, split),
                None => {
                    for classes in self.bundles[at].classes.chunk_by(ClassIndex::eq) {
                        self.holders[classes[0]].push(at);
                    }
                }
            }
        }
        let mut rarest_first = Vec::from_iter(0..self.holders.len());
        rarest_first.sort_by_key(|&class| self.holders[class].len());
        self.cover_all(&rarest_first);
        for &class in &rarest_first {
            for at in self.holders[class].clone() {
                self.balance(at, Some(class));
            }
        }
        for at in 0..self.bundles.len() {
            self.balance(at, None);
        }
        // Now that all are dealt, a split may be able to spare a bundle that it needed before.
        self.cover_all(&rarest_first);
    }

    fn cover_all(&mut self, classes: &[ClassIndex]) {
        for &class in classes {
            for split in 0..SPLITS.len() {
                self.cover(class, split);
            }
        }
    }

    /// Gets a class into a split that lacks it, unless no bundle can go there without leaving a gap elsewhere.
    fn cover(&mut self, class: ClassIndex, split: usize) {
        let Self { bundles, deal, .. } = &*self;
        if deal.by_class[class][split] > 0 || self.shares[split] == 0.0 {
            return;
        }
        let classes = |at: usize| bundles[at].classes.chunk_by(ClassIndex::eq);
        let is_needed = |at: usize| {
            bundles[at].split.is_some_and(|own| classes(at).any(|same| deal.by_class[same[0]][own] == same.len()))
        };
        let worth = |&at: &usize| {
            let gaps_filled = classes(at).filter(|same| deal.by_class[same[0]][split] == 0).count();
            // A long clip belongs in train, and a small split is best served by few images.
            let size = bundles[at].images.len() as i64;
            (bundles[at].split.is_none(), if split == 0 { size } else { -size }, gaps_filled, Reverse(at))
        };
        let free = self.holders[class].iter().copied().filter(|&at| !is_needed(at));
        let (largest, smallest) = (free.clone().take(MOST_CONSIDERED), free.rev().take(MOST_CONSIDERED));
        let best = if split == 0 { largest.max_by_key(worth) } else { smallest.max_by_key(worth) };
        if let Some(best) = best {
            self.put(best, split);
        }
    }

    /// Deals a bundle, if that is still to be done, by how far each split is behind in the class and in all.
    fn balance(&mut self, at: usize, class: Option<ClassIndex>) {
        if self.bundles[at].split.is_some() {
            return;
        }
        let half = self.bundles[at].images.len() as f64 / 2.0;
        let fullness = |split: &usize| {
            let of = |counts: &BySplit| (counts[*split] as f64 + half) / self.shares[*split];
            // The classes' remainders must not all go to the same split.
            class.map_or(0.0, |class| of(&self.deal.by_class[class])) + of(&self.deal.totals)
        };
        self.put(at, (0..SPLITS.len()).min_by(|a, b| fullness(a).total_cmp(&fullness(b))).unwrap_or(0));
    }

    fn put(&mut self, at: usize, split: usize) {
        let (bundle, deal) = (&mut self.bundles[at], &mut self.deal);
        let old = bundle.split.replace(split);
        let shift = |counts: &mut BySplit, amount: usize| {
            counts[split] += amount;
            if let Some(old) = old {
                counts[old] -= amount;
            }
        };
        shift(&mut deal.totals, bundle.images.len());
        for &class in &bundle.classes {
            shift(&mut deal.by_class[class], 1);
        }
    }
}

/// The largest first, the labelled before the others, and otherwise shuffled.
fn bundles(dataset: &Dataset, images: &[ImageIndex], ties: &[[ImageIndex; 2]]) -> Vec<Bundle> {
    let mut leaders = Vec::from_iter(0..dataset.images.len());
    for tie in ties {
        let [first, second] = tie.map(|image| leader(&mut leaders, image));
        leaders[first.max(second)] = first.min(second);
    }
    let mut bundles = Vec::from_iter(dataset.images.iter().map(|_| Bundle::default()));
    let mut stays = vec![true; dataset.images.len()];
    for &image in images {
        let bundle = &mut bundles[leader(&mut leaders, image)];
        bundle.images.push(image);
        bundle.classes.extend(classes_of(&dataset.images[image]));
        stays[image] = false;
    }
    for (image, entry) in dataset.images.iter().enumerate().filter(|(image, entry)| stays[*image] && !entry.excluded) {
        let tied_to = &mut bundles[leader(&mut leaders, image)].tied_to;
        *tied_to = tied_to.iter().copied().chain(place_of(entry)).min();
    }
    bundles.retain(|bundle| !bundle.images.is_empty());
    for bundle in &mut bundles {
        bundle.classes.sort_unstable();
    }
    fastrand::Rng::with_seed(0).shuffle(&mut bundles);
    bundles.sort_by_key(|bundle| (Reverse(bundle.images.len()), !dataset.images[bundle.images[0]].is_labelled()));
    bundles
}

/// The first image of those that are tied to this one, however indirectly.
fn leader(leaders: &mut [ImageIndex], mut image: ImageIndex) -> ImageIndex {
    while leaders[image] != image {
        leaders[image] = leaders[leaders[image]];
        image = leaders[image];
    }
    image
}

fn place_of(entry: &ImageEntry) -> Option<usize> {
    let roles = [SplitRole::Training, SplitRole::Validation, SplitRole::Test];
    roles.iter().position(|role| *role == entry.split_role()).filter(|_| entry.split.is_some())
}

fn classes_of(entry: &ImageEntry) -> Vec<ClassIndex> {
    let mut classes = Vec::from_iter(entry.objects.iter().map(|object| object.class));
    classes.sort_unstable();
    classes.dedup();
    classes
}
