//! Spreads work over the cores, but only when there is enough of it to be worth starting threads for.

use std::cmp::Ordering;
use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use rayon::prelude::*;

/// Fewer objects than this are dealt with faster than threads are started.
const WORTH_THREADS: usize = 512;
/// That of the main thread, so that a plan within the limits fits on either.
const STACK_BYTES: usize = 8 << 20;
const ITEMS_AHEAD: usize = 4;

/// Makes the calling thread one of those that share its work, for good, so that it reuses the memory that it has freed.
///
/// This is only for a process that ends after one plan.
pub fn work_along() {
    // Even on one core there must be another, for what a thread shares out while the caller waits for it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores().max(2)).stack_size(STACK_BYTES);
    // If the pool has been set up already, it stays as it is.
    drop(pool.use_current_thread().build_global());
}

/// Maps `items` in order. `objects` is how many objects the work looks at in all.
pub fn map<I: Send, T: Send>(objects: usize, items: Vec<I>, work: impl Fn(I) -> T + Send + Sync) -> Vec<T> {
    if objects < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

/// Items that compare equal end up in any order.
pub fn sort_by<I: Send>(items: &mut [I], compare: impl Fn(&I, &I) -> Ordering + Sync) {
    if items.len() < WORTH_THREADS { items.sort_unstable_by(compare) } else { items.par_sort_unstable_by(compare) }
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
    let count = workers.map_or_else(cores, usize::from).min(items.len());
    let add = |done: &mut Vec<_>, (position, item)| done.push((position, work(item)));
    let queue = Queue::new(items.into_iter().enumerate(), add);
    let shares = thread::scope(|scope| {
        let others = (1..count).filter_map(|_| queue.start_worker(scope)).collect();
        queue.finish(others)
    });
    let mut done: Vec<_> = shares.into_iter().flatten().collect();
    done.sort_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Works on the items that `produce` hands on, each of which has that many `objects`. Each thread adds to a share of
/// its own, and which item goes into which share is chance.
///
/// The other cores start while `produce` runs, one more for each [`WORTH_THREADS`] objects. The caller then joins them.
pub fn fold_as_produced<I: Send, Share: Default + Send, R>(
    objects: usize,
    produce: impl FnOnce(&mut dyn FnMut(I)) -> R,
    add: impl Fn(&mut Share, I) + Sync,
) -> (R, Vec<Share>) {
    let (sender, receiver) = mpsc::channel();
    let queue = Queue::new(receiver.into_iter(), add);
    thread::scope(|scope| {
        let mut others = Vec::new();
        let mut since_last_start = 0;
        let produced = produce(&mut |item| {
            // This cannot fail, as the queue holds the receiver.
            drop(sender.send(item));
            since_last_start += objects;
            if since_last_start >= WORTH_THREADS && others.len() + 1 < cores() {
                since_last_start = 0;
                others.extend(queue.start_worker(scope));
            }
        });
        drop(sender);
        (produced, queue.finish(others))
    })
}

/// Gives `consume` the items in order, while another thread fetches the next few.
pub fn read_ahead<I: Send, R>(
    items: impl Iterator<Item = I> + Send,
    consume: impl FnOnce(&mut dyn Iterator<Item = I>) -> R,
) -> R {
    let items = Mutex::new(items.fuse());
    thread::scope(|scope| {
        let (sender, fetched) = mpsc::sync_channel(ITEMS_AHEAD);
        let mut rest = taken_from(&items);
        let fetch = move || rest.try_for_each(|item| sender.send(item));
        drop(thread::Builder::new().spawn_scoped(scope, fetch));
        // Any are left only if the thread could not be started.
        consume(&mut fetched.into_iter().chain(taken_from(&items)))
    })
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// The items that this thread gets of those that several take from.
fn taken_from<I>(items: &Mutex<impl Iterator<Item = I>>) -> impl Iterator<Item = I> {
    std::iter::from_fn(|| items.lock().unwrap_or_else(PoisonError::into_inner).next())
}

/// Items that several threads take from, and how a thread adds one to its share of the result.
struct Queue<Items, Add> {
    waiting: Mutex<Items>,
    add: Add,
}

impl<Items: Iterator + Send, Add: Sync> Queue<Items, Add> {
    fn new(items: Items, add: Add) -> Self {
        Self { waiting: Mutex::new(items), add }
    }

    fn work_until_empty<Share: Default>(&self) -> Share
    where
        Add: Fn(&mut Share, Items::Item),
    {
        let mut share = Share::default();
        for item in taken_from(&self.waiting) {
            (self.add)(&mut share, item);
        }
        share
    }

    fn start_worker<'s, Share>(&'s self, scope: &'s Scope<'s, '_>) -> Option<ScopedJoinHandle<'s, Share>>
    where
        Share: Default + Send + 's,
        Add: Fn(&mut Share, Items::Item),
    {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.work_until_empty()).ok()
    }

    /// Works beside the `others`, and gives their shares, then the caller's.
    fn finish<Share: Default>(&self, others: Vec<ScopedJoinHandle<'_, Share>>) -> Vec<Share>
    where
        Add: Fn(&mut Share, Items::Item),
    {
        let own = self.work_until_empty();
        let joined = others.into_iter().map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        joined.chain([own]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_that_is_produced_goes_into_one_share() {
        for count in [0, 3, 5000] {
            let produce = |hand_on: &mut dyn FnMut(usize)| (0..count).for_each(hand_on);
            let ((), shares) = fold_as_produced(32, produce, Vec::push);
            let mut all = shares.concat();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..count));
        }
    }

    #[test]
    fn items_that_are_read_ahead_keep_their_order() {
        for count in [0, 1, 1000] {
            assert_eq!(read_ahead(0..count, |items| items.collect::<Vec<_>>()), Vec::from_iter(0..count));
        }
    }

    #[test]
    fn reading_ahead_stops_when_its_items_are_no_longer_wanted() {
        assert_eq!(read_ahead(0.., |items| items.nth(20)), Some(20));
    }
}
