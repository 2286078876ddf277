//! The views of one update, and which core takes which.

use super::Budget;
use super::view::View;

/// The views in one update, unless there is time for more.
pub const BATCH: usize = 12;
/// A view stays on one core, in its cache. Views differ in size, and it takes this many for the shares to come out even.
const VIEWS_PER_CORE: usize = 4;
/// The pixels of all the views that are learned from at once. Each takes some hundreds of bytes.
const MOST_PIXELS_AT_ONCE: usize = 8 << 20;

/// How many cores can each learn from a view with this side.
pub fn cores(view_side: u32) -> usize {
    rayon::current_num_threads().min(MOST_PIXELS_AT_ONCE / (view_side as usize).pow(2)).max(1)
}

/// A timed run gives every core its views. So many steps are the same work on any machine.
pub fn size(budget: Budget, cores: usize) -> usize {
    match budget {
        Budget::Seconds(_) => BATCH.max(VIEWS_PER_CORE * cores),
        Budget::Steps(_) => BATCH,
    }
}

/// A share for each core, alike in pixels. Fixed shares, unlike work stealing, add up in the same order every time.
pub fn even_shares(mut batch: Vec<View>, cores: usize) -> Vec<Vec<View>> {
    let pixels = |view: &View| view.size.width * view.size.height;
    let mut shares: Vec<Vec<View>> = (0..cores.min(batch.len())).map(|_| Vec::new()).collect();
    batch.sort_by_key(pixels);
    while let Some(view) = batch.pop() {
        let lightest = shares.iter_mut().min_by_key(|share| share.iter().map(pixels).sum::<u32>());
        lightest.expect("there is a core").push(view);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::PixelSize;

    /// The share of all cores' time that is spent on views, while a step waits for its slowest core.
    fn busy_share(budget: Budget, cores: usize) -> f64 {
        let (mut random, mut work, mut waited) = (fastrand::Rng::with_seed(1), 0, 0);
        for _ in 0..100 {
            let mut view = || {
                let [width, height] =
                    if random.f64() < 0.2 { [448, 352] } else { [(); 2].map(|()| 32 * random.u32(5..10)) };
                View { size: PixelSize::new(width, height), patches: Vec::new() }
            };
            let shares = even_shares((0..size(budget, cores)).map(|_| view()).collect(), cores);
            let loads =
                shares.iter().map(|share| share.iter().map(|view| view.size.width * view.size.height).sum::<u32>());
            work += loads.clone().sum::<u32>() as usize;
            waited += loads.max().unwrap() as usize * cores;
        }
        work as f64 / waited as f64
    }

    #[test]
    fn a_timed_run_keeps_any_number_of_cores_busy() {
        for cores in [2, 3, 6, 16, 32] {
            assert!(busy_share(Budget::default(), cores) > 0.92, "{cores} cores");
        }
        assert!(busy_share(Budget::Steps(1), 16) < 0.4);
    }
}
