//! Noticing when a closure looks at a traced value in a way that the graph cannot record.
//!
//! A comparison of traced values gives a mask. `if` refuses one, but `filter`, `in` and `catch`
//! swallow it and go on as if it were false. So each mask carries a ticket, which only the
//! operations of the graph redeem, and a trace with a ticket left over is thrown away.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rhai::Position;

#[derive(Default)]
struct Watch {
    tickets: Vec<(Ticket, Position)>,
    caught: Option<Position>,
    /// The doubt about a closure that this one called.
    inherited: Option<(&'static str, Position)>,
}

thread_local! {
    /// One for each stored closure that this thread is in the middle of.
    static WATCHES: RefCell<Vec<Watch>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Default)]
pub struct Ticket(Arc<AtomicBool>);

impl Ticket {
    pub fn issue(position: Position) -> Self {
        let ticket = Self::default();
        with_watch(|watch| watch.tickets.push((ticket.clone(), position)));
        ticket
    }

    pub fn redeem(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn with_watch(change: impl FnOnce(&mut Watch)) {
    WATCHES.with_borrow_mut(|watches| watches.last_mut().map(change));
}

/// The number of stored closures that this thread is in the middle of.
pub fn depth() -> usize {
    WATCHES.with_borrow(Vec::len)
}

pub fn is_inside() -> bool {
    depth() > 0
}

/// Notes that a `catch` block ran.
pub fn caught(position: Position) {
    with_watch(|watch| watch.caught = watch.caught.or(Some(position)));
}

/// Passes on a doubt about an interpreted closure, which may have captured symbols of this one.
pub fn inherit(doubt: (&'static str, Position)) {
    with_watch(|watch| watch.inherited = watch.inherited.or(Some(doubt)));
}

/// Runs `work`. If a trace made by it could be wrong, also says what it did, and where.
pub fn watching<T>(work: impl FnOnce() -> T) -> (T, Option<(&'static str, Position)>) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            WATCHES.with_borrow_mut(Vec::pop);
        }
    }
    WATCHES.with_borrow_mut(|watches| watches.push(Watch::default()));
    let _leave = Leave;
    let result = work();
    let mut doubt = None;
    with_watch(|watch| {
        let lost = watch.tickets.iter().find(|(ticket, _)| !ticket.0.load(Ordering::Relaxed));
        let lost = lost.map(|&(_, at)| ("a comparison of parameters never reaches `where`", at));
        doubt = watch.caught.map(|at| ("it catches an error", at)).or(lost).or(watch.inherited);
    });
    (result, doubt)
}
