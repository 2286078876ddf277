//! The boxes that NMS has kept so far, in one list that is threaded into a chain for each class.

use crate::geometry::Rect;

const END: u32 = u32::MAX;

/// A place in the list.
#[derive(Clone, Copy)]
pub(super) struct Link(u32);

/// Each box carries a `T`.
pub(super) struct Kept<T> {
    boxes: Vec<KeptBox<T>>,
    /// The first and last box of each chain.
    chains: Vec<(u32, u32)>,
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
            self.chains.resize(chain + 1, (END, END));
        }
        let (first, last) = &mut self.chains[chain];
        match self.boxes.get_mut(*last as usize) {
            Some(previous) => previous.next = link,
            None => *first = link,
        }
        *last = link;
    }

    pub fn last_of(&self, chain: usize) -> Option<Link> {
        self.chains.get(chain).map(|(_, last)| *last).filter(|last| *last != END).map(Link)
    }

    /// The boxes of a chain that overlap `rect`, in the order they were kept, from the start or past `after`.
    #[inline]
    pub fn overlapping(&self, rect: Rect, chain: usize, after: Option<Link>) -> impl Iterator<Item = T> {
        let first = match after {
            Some(Link(after)) => self.boxes[after as usize].next,
            None => self.chains.get(chain).map_or(END, |(first, _)| *first),
        };
        let chain = std::iter::successors(self.boxes.get(first as usize), |kept| self.boxes.get(kept.next as usize));
        // One branch, not four: which side a box lies on cannot be predicted.
        let is_apart = move |o: &Rect| (o.x1 >= rect.x2) | (o.x2 <= rect.x1) | (o.y1 >= rect.y2) | (o.y2 <= rect.y1);
        chain.filter(move |kept| !is_apart(&kept.rect)).map(|kept| kept.value)
    }
}
