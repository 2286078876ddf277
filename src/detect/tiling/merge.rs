//! Turns the candidates of overlapping tiles into those of the image, so that each object has one tile's.
//!
//! A *sighting* is what one tile makes of one object: its best candidate, with those that NMS would drop for it. Sightings
//! of different tiles are of the same object if they agree where both tiles can see. Thresholds play no part in this.

use rayon::prelude::*;

use super::{Tile, join};
use crate::dataset::Detection;
use crate::detect::nms::{self, Method, NmsSettings};
use crate::geometry::Rect;

/// From this IoU on, within what both tiles see, two sightings are of one object.
const SAME_OBJECT: f64 = 0.5;
/// The same for a piece that lies in the other sighting. The end of a thing may be far slimmer than its middle.
const SAME_IF_NESTED: f64 = 0.15;
/// A piece is joined on if it has this share of the best sighting's score.
pub const LEAST_PIECE_SHARE: f64 = 0.25;
/// A sighting is believed over a better one, about where the object ends, if it has this share of its score.
const LEAST_RIVAL_SHARE: f64 = 0.5;
/// A tile did not see all of an object if this share of another sighting of it lies outside.
const SPILL: f64 = 0.15;

/// An image's candidates, and how they came about.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    pub candidates: Vec<Detection>,
    /// For each candidate, a position in `groups`.
    pub sources: Vec<u32>,
    pub groups: Vec<Group>,
}

/// The sightings of one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub way: Way,
    /// Those that were used come first. A candidate's cell and anchor are in the first one's tile.
    pub sightings: Vec<Sighting>,
}

/// How an object's candidates came from its sightings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// They are those of a tile that saw all of it.
    Whole,
    /// No tile saw all of it, so this many pieces were joined into one candidate.
    Joined(usize),
    /// It reaches a seam, but nothing like it was found beyond.
    Cut,
}

/// What one tile made of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// A position among the tiles.
    pub tile: usize,
    pub rect: Rect,
    pub score: f64,
    /// Whether it reaches a seam.
    pub is_cut: bool,
}

struct Seen {
    tile: usize,
    best: Detection,
    others: Vec<Detection>,
    is_cut: bool,
    /// Whether it is cut, and another tile sees all of it and what lies beyond.
    is_scrap: bool,
}

/// `found` has each tile's candidates, in pixels of the image. `nms` is the kind that they are meant for.
pub fn merge(tiles: &[Tile], found: Vec<Vec<Detection>>, nms: Method) -> Merged {
    let touching = |tile: &Tile| {
        let overlaps =
            |other: &usize| tiles[*other] != *tile && tiles[*other].region.intersection_area(&tile.region) > 0.0;
        Vec::from_iter((0..tiles.len()).filter(overlaps))
    };
    let neighbours: Vec<_> = tiles.iter().map(touching).collect();
    let sight = |(tile, candidates)| sightings(tiles, tile, &neighbours, candidates, nms);
    let by_tile: Vec<Vec<Seen>> = found.into_par_iter().enumerate().map(sight).collect();
    let mut order =
        Vec::from_iter(by_tile.iter().flat_map(|own| own.iter().enumerate()).filter(|(_, seen)| !seen.is_scrap));
    order.sort_by(|a, b| b.1.best.score.total_cmp(&a.1.best.score));
    let is_taken = by_tile.iter().map(|own| vec![false; own.len()]).collect();
    let (mut grouping, mut merged) = (Grouping { tiles, neighbours, by_tile: &by_tile, is_taken }, Merged::default());
    for (position, seen) in order {
        if !std::mem::replace(&mut grouping.is_taken[seen.tile][position], true) {
            merged.add(tiles, grouping.gather(seen));
        }
    }
    merged
}

fn sightings(
    tiles: &[Tile],
    tile: usize,
    neighbours: &[Vec<usize>],
    mut candidates: Vec<Detection>,
    nms: Method,
) -> Vec<Seen> {
    let own = &tiles[tile];
    candidates.retain(|candidate| own.suits(&candidate.rect));
    let method = if nms == Method::Off { nms } else { Method::Greedy };
    let outcome =
        nms::suppress(&candidates, &NmsSettings { method, max_detections: usize::MAX, ..NmsSettings::default() });
    let mut others = vec![Vec::new(); candidates.len()];
    for (candidate, fate) in candidates.iter().zip(&outcome.fates) {
        if let Some(rival) = fate.rival {
            others[rival.candidate].push(candidate.clone());
        }
    }
    let seen = |&kept: &usize| {
        let (best, others) = (candidates[kept].clone(), std::mem::take(&mut others[kept]));
        let cuts = own.cut_sides(&best.rect, 1.0);
        // Twice the margin, or two tiles that place a box a little differently could each leave it to the other.
        let sees_more = |&other: &usize| {
            let (other, shown) = (&tiles[other], best.rect.clipped(&own.region));
            let other_cuts = other.cut_sides(&shown, 2.0);
            let holds_it = shown.clipped(&other.region) == shown;
            other.level == own.level && holds_it && other_cuts != cuts && other_cuts & !cuts == 0
        };
        Seen { tile, is_cut: cuts != 0, is_scrap: cuts != 0 && neighbours[tile].iter().any(sees_more), best, others }
    };
    outcome.kept.iter().map(seen).collect()
}

struct Grouping<'a> {
    tiles: &'a [Tile],
    /// For each tile, those that overlap it.
    neighbours: Vec<Vec<usize>>,
    by_tile: &'a [Vec<Seen>],
    is_taken: Vec<Vec<bool>>,
}

impl<'a> Grouping<'a> {
    /// The `best` sighting of an object and at most one from each other tile, followed from seam to seam.
    fn gather(&mut self, best: &'a Seen) -> Vec<&'a Seen> {
        let (mut members, mut next) = (vec![best], 0);
        while let Some(&member) = members.get(next) {
            next += 1;
            if !counts(self.tiles, member, best) {
                continue;
            }
            for &tile in &self.neighbours[member.tile] {
                let is_beside = self.tiles[tile].region.intersection_area(&member.best.rect) > 0.0;
                if is_beside
                    && members.iter().all(|member| member.tile != tile)
                    && let Some(position) = self.partner(member, tile)
                {
                    self.is_taken[tile][position] = true;
                    members.push(&self.by_tile[tile][position]);
                }
            }
        }
        members
    }

    fn partner(&self, own: &Seen, tile: usize) -> Option<usize> {
        let is_near = |(position, other): &(usize, &Seen)| {
            other.best.class == own.best.class
                && other.best.rect.intersection_area(&own.best.rect) > 0.0
                && !self.is_taken[tile][*position]
        };
        let merit =
            |(position, other): (usize, &Seen)| Some((position, self.agreement(own, other)? * other.best.score));
        let merits = self.by_tile[tile].iter().enumerate().filter(is_near).filter_map(merit);
        merits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
    }

    /// Their IoU within what both tiles see, if they may be of one object.
    fn agreement(&self, a: &Seen, b: &Seen) -> Option<f64> {
        let region = |seen: &Seen| self.tiles[seen.tile].region;
        let ([area_a, area_b], shared) = join::areas_within(&a.best, &b.best, &region(a).clipped(&region(b)));
        let iou = shared / (area_a + area_b - shared);
        let (smaller, larger) = if area_a < area_b { (a, b) } else { (b, a) };
        let goes_on = smaller.is_cut && larger.best.rect.clipped(&region(smaller)) != larger.best.rect;
        let is_nested = goes_on && shared > Rect::NESTED * area_a.min(area_b);
        (iou >= if is_nested { SAME_IF_NESTED } else { SAME_OBJECT }).then_some(iou)
    }
}

/// Whether a sighting has a say in what becomes of the object whose best sighting is `best`.
fn counts(tiles: &[Tile], seen: &Seen, best: &Seen) -> bool {
    let least = if tiles[seen.tile].level == tiles[best.tile].level { LEAST_PIECE_SHARE } else { LEAST_RIVAL_SHARE };
    !seen.is_scrap && seen.best.score >= least * best.best.score || std::ptr::eq(seen, best)
}

impl Merged {
    /// Adds the candidates of one object. Its best sighting comes first.
    fn add(&mut self, tiles: &[Tile], mut members: Vec<&Seen>) {
        let best = members[0];
        members.sort_by(|a, b| b.best.score.total_cmp(&a.best.score));
        let (mut used, mut unused): (Vec<_>, Vec<_>) = members.into_iter().partition(|seen| counts(tiles, seen, best));
        let rivals = || used.iter().filter(|seen| seen.best.score >= LEAST_RIVAL_SHARE * used[0].best.score);
        let is_whole = |seen: &&Seen| {
            let outside = |rect: Rect| rect.area() - rect.intersection_area(&tiles[seen.tile].region);
            let spills = |rect: Rect| outside(rect) > SPILL * rect.area();
            !seen.is_cut && !rivals().any(|other| spills(other.best.rect.clipped(&tiles[other.tile].region)))
        };
        let way = match rivals().position(is_whole) {
            Some(position) => {
                let whole = used.remove(position);
                unused.splice(..0, std::mem::replace(&mut used, vec![whole]));
                Way::Whole
            }
            None if used.len() == 1 => Way::Cut,
            None => Way::Joined(used.len()),
        };
        if let [only] = used[..] {
            self.candidates.push(Detection { score: best.best.score, ..only.best.clone() });
            self.candidates.extend_from_slice(&only.others);
        } else {
            self.candidates
                .push(join::joined(&Vec::from_iter(used.iter().map(|seen| (&tiles[seen.tile], &seen.best)))));
        }
        self.sources.resize(self.candidates.len(), self.groups.len() as u32);
        let sighting = |seen: &Seen| Sighting {
            tile: seen.tile,
            rect: seen.best.rect,
            score: seen.best.score,
            is_cut: seen.is_cut,
        };
        self.groups.push(Group { way, sightings: used.into_iter().chain(unused).map(sighting).collect() });
    }
}
