//! What the fuzz targets share.

mod bundle;
mod mutation;

use std::sync::{Arc, Mutex};

pub use bundle::Bundle;
pub use mutation::mutate;
use priori::script::{STACK_SIZE, Session, Settings};

/// Runs `work` on a stack as large as the binary's, in a session that prints nothing.
pub fn in_session<T: Send>(work: impl FnOnce(&mut Session) -> T + Send) -> T {
    /// A session takes long to make, but keeps the text of all that it has run.
    const USES: usize = 50;
    static KEPT: Mutex<Option<(Session, usize)>> = Mutex::new(None);
    let run = || {
        let mut kept = KEPT.lock().unwrap();
        kept.take_if(|(_, uses)| *uses == USES);
        let settings = Settings { seed: Some(1), print: Arc::new(|_| ()), ..Settings::default() };
        let (session, uses) = kept.get_or_insert_with(|| (Session::new(settings), 0));
        *uses += 1;
        session.monitor().resume();
        work(session)
    };
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
    std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join().unwrap())
}

/// The printed value of `code`, or its error.
pub fn eval(session: &mut Session, code: &str) -> Result<String, String> {
    let answer = session.eval("fuzz", code).map_err(|error| error.to_string())?;
    Ok(answer.text().unwrap_or_default())
}
