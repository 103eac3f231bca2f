//! Runs Rust work off the interpreter, on our own threads, and stops it on Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sweepcore_haplotypes::Cancel;

const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// Lets Python stop work that runs on a thread which signals do not reach.
#[pyclass(name = "Cancel", module = "sweepcore._core", frozen)]
pub struct PyCancel(pub Cancel);

#[pymethods]
impl PyCancel {
    #[new]
    fn new() -> Self {
        Self(Cancel::default())
    }

    fn request(&self) {
        self.0.request();
    }

    #[getter]
    fn requested(&self) -> bool {
        self.0.check().is_err()
    }
}

/// Runs `work` in a rayon pool of `threads` threads while this thread watches for signals.
/// On a signal the flag is set, `work` is awaited, and the signal's exception is raised.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Cancel) -> T + Send,
) -> PyResult<T> {
    let pool = idle_pool(py, threads)?;
    let cancel = &Cancel::default();
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(cancel))));
            loop {
                match receiver.recv_timeout(SIGNAL_POLL) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => {
                        check_signals().inspect_err(|_| cancel.request())?;
                    }
                    // The scope goes on to raise the worker's panic in place of this error.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyOSError::new_err("a worker died"));
                    }
                }
            }
        })
    })
}

/// Like [`run`], but on this thread and outside any pool, which spares the waking of another.
pub fn run_here<T: Send>(py: Python<'_>, work: impl FnOnce(&Cancel) -> T + Send) -> PyResult<T> {
    // When signals were last looked for, or the exception that one raised.
    let watch = Arc::new(Mutex::new(PyResult::Ok(Instant::now())));
    let shared = watch.clone();
    let cancel = Cancel::asking(move || {
        let mut watch = shared.lock().unwrap_or_else(PoisonError::into_inner);
        if watch
            .as_ref()
            .is_ok_and(|last| last.elapsed() >= SIGNAL_POLL)
        {
            *watch = check_signals().map(|()| Instant::now());
        }
        watch.is_err()
    });
    let result = py.detach(|| work(&cancel));
    match &*watch.lock().unwrap_or_else(PoisonError::into_inner) {
        Ok(_) => Ok(result),
        Err(error) => Err(error.clone_ref(py)),
    }
}

#[expect(clippy::redundant_closure_for_method_calls, reason = "lifetimes")]
fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

/// Each caller gets a pool to itself, so that Python threads do not queue behind each other.
/// A forked child inherits pools without their threads, so pools are kept by process. Holding
/// the interpreter means that no other thread can fork while the list is locked.
fn idle_pool(_attached: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    static POOLS: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let process = std::process::id();
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let idle = pools.iter().find(|(owner, pool)| {
        *owner == process && pool.current_num_threads() == threads && Arc::strong_count(pool) == 1
    });
    if let Some((_, pool)) = idle {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?);
    pools.push((process, pool.clone()));
    Ok(pool)
}
