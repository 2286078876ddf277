//! The boxes that NMS has kept so far, in one list that is threaded into a chain for each class.

use crate::geometry::{Rect, RectIndex};

const END: u32 = u32::MAX;
/// A chain is slower to walk than a tree is to keep from this length on.
const LONGEST_WALK: u32 = 512;

/// A place in the list.
#[derive(Clone, Copy)]
pub(super) struct Link(u32);

/// Each box carries a `T`.
pub(super) struct Kept<T> {
    boxes: Vec<KeptBox<T>>,
    chains: Vec<Chain>,
}

struct Chain {
    first: u32,
    last: u32,
    length: u32,
    index: Option<Box<RectIndex>>,
}

struct KeptBox<T> {
    rect: Rect,
    next: u32,
    value: T,
}

impl<T: Copy> Kept<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { boxes: Vec::with_capacity(capacity), chains: Vec::new() }
    }

    pub fn push(&mut self, chain: usize, rect: Rect, value: T) {
        let link = self.boxes.len() as u32;
        self.boxes.push(KeptBox { rect, next: END, value });
        if self.chains.len() <= chain {
            self.chains.resize_with(chain + 1, || Chain { first: END, last: END, length: 0, index: None });
        }
        let chain = &mut self.chains[chain];
        match self.boxes.get_mut(chain.last as usize) {
            Some(previous) => previous.next = link,
            None => chain.first = link,
        }
        (chain.last, chain.length) = (link, chain.length + 1);
        if let Some(index) = &mut chain.index {
            index.insert(link, &rect);
        } else if chain.length == LONGEST_WALK {
            let all = walk(&self.boxes, chain.first).map(|(link, kept)| (link, kept.rect));
            chain.index = Some(Box::new(RectIndex::new(all)));
        }
    }

    pub fn last_of(&self, chain: usize) -> Option<Link> {
        self.chains.get(chain).map(|chain| chain.last).filter(|last| *last != END).map(Link)
    }

    /// Whether `test` holds for a box of the chain that overlaps `rect`. They are tried in the order they were kept,
    /// from the start or past `after`.
    #[inline]
    pub fn any_overlapping(
        &self,
        rect: Rect,
        chain: usize,
        after: Option<Link>,
        mut test: impl FnMut(T) -> bool,
    ) -> bool {
        let Some(chain) = self.chains.get(chain) else { return false };
        let first = after.map_or(chain.first, |Link(after)| self.boxes[after as usize].next);
        let mut holds = |kept: &KeptBox<T>| !rect.is_apart(&kept.rect) && test(kept.value);
        match &chain.index {
            Some(index) => {
                index.touching(&rect).iter().any(|link| *link >= first && holds(&self.boxes[*link as usize]))
            }
            None => walk(&self.boxes, first).any(|(_, kept)| holds(kept)),
        }
    }
}

#[inline]
fn walk<T>(boxes: &[KeptBox<T>], first: u32) -> impl Iterator<Item = (u32, &KeptBox<T>)> {
    let at = |link: u32| Some((link, boxes.get(link as usize)?));
    std::iter::successors(at(first), move |(_, kept)| at(kept.next))
}
