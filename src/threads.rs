//! Spreads work over the cores, but only when there is enough of it to be worth starting threads for.

use rayon::prelude::*;

/// Fewer objects than this are dealt with faster than threads are started.
pub const WORTH_THREADS: usize = 512;

/// Maps `items` in order. `objects` is how many objects the work looks at in all.
pub fn map<I: Send, T: Send>(objects: usize, items: Vec<I>, work: impl Fn(I) -> T + Send + Sync) -> Vec<T> {
    if objects < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}
