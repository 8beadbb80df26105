//! Spreads work over the cores, but only when there is enough of it to be worth starting threads for.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::thread;

use rayon::prelude::*;

/// Fewer objects than this are dealt with faster than threads are started.
const WORTH_THREADS: usize = 512;
/// That of the main thread, so that a plan within the limits fits on either.
const STACK_BYTES: usize = 8 << 20;

/// Maps `items` in order. `objects` is how many objects the work looks at in all.
pub fn map<I: Send, T: Send>(objects: usize, items: Vec<I>, work: impl Fn(I) -> T + Send + Sync) -> Vec<T> {
    if objects < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

/// As [`map`], but the caller's thread takes a share, and so reuses the memory that it has freed.
pub fn map_with_caller<I: Send, T: Send>(objects: usize, items: Vec<I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    let workers = (objects < WORTH_THREADS).then_some(NonZero::<usize>::MIN);
    map_on_workers(workers, items, work)
}

/// Does two things, at once if they look at enough objects.
pub fn join<A: Send, B: Send>(objects: usize, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if objects < WORTH_THREADS { (a(), b()) } else { rayon::join(a, b) }
}

/// Maps `items` in order, with at most `workers` of them in hand at once; by default one for each core.
///
/// These are plain threads, the caller's among them: a rayon worker that waits inside one large plan would start on
/// another, and hold both. A thread that cannot be started leaves its share to the others.
pub fn map_on_workers<I: Send, T: Send>(
    workers: Option<NonZero<usize>>,
    items: Vec<I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    if items.len() < 2 {
        return items.into_iter().map(work).collect();
    }
    let count = workers.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(items.len());
    let waiting = Mutex::new(items.into_iter().enumerate());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || std::iter::from_fn(next).map(|(position, item)| (position, work(item))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..count).filter_map(start).collect();
        let mut done = worker();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, result)| result).collect()
}
