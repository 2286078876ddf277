//! The one order in which detections are ranked: by falling score, the earlier first among equals.

use crate::dataset::Detection;

/// An integer that rises as the score falls. Integers sort about twice as fast as floats.
#[inline]
pub fn key(score: f64) -> u64 {
    // Adding zero makes −0 equal to 0.
    let bits = (score + 0.0).to_bits();
    if bits >> 63 == 0 { !bits ^ (1 << 63) } else { bits }
}

/// Each detection's [`key`] and position, best first.
pub fn by_score(detections: &[Detection]) -> Vec<(u64, u32)> {
    let mut order: Vec<_> = detections.iter().map(|detection| key(detection.score)).zip(0..).collect();
    order.sort_by_key(|(key, _)| *key);
    order
}

/// Puts the best first, and leaves equals in their order. A radix sort of the keys' leading bits does nearly all of it.
pub fn sort<T: Copy>(entries: &mut Vec<T>, score: impl Fn(&T) -> f64) {
    const BITS: u32 = 11;
    let key_of = |entry: &T| key(score(entry));
    if entries.len() < 256 {
        return entries.sort_by_key(key_of);
    }
    let (least, most) =
        entries.iter().map(key_of).fold((u64::MAX, 0), |(least, most), key| (key.min(least), key.max(most)));
    let shift = (u64::BITS - (most - least).leading_zeros()).saturating_sub(2 * BITS);
    let mut order: Vec<_> =
        entries.iter().map(|entry| ((key_of(entry) - least) >> shift) as u32).zip(0_u32..).collect();
    let mut spare = order.clone();
    for pass in 0..2 {
        let (digit, mut starts) =
            (|lead: u32| (lead >> (pass * BITS)) as usize % (1 << BITS), [0_u32; (1 << BITS) + 1]);
        for (lead, _) in &order {
            starts[digit(*lead) + 1] += 1;
        }
        for digit in 1..starts.len() {
            starts[digit] += starts[digit - 1];
        }
        for &(lead, position) in &order {
            spare[starts[digit(lead)] as usize] = (lead, position);
            starts[digit(lead)] += 1;
        }
        std::mem::swap(&mut order, &mut spare);
    }
    for alike in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        alike.sort_by_key(|(_, position)| key_of(&entries[*position as usize]));
    }
    *entries = order.iter().map(|(_, position)| entries[*position as usize]).collect();
}
