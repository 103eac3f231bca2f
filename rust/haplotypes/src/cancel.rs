use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that asks long work to stop. Clones share it.
#[derive(Clone, Default)]
pub struct Cancel {
    requested: Arc<AtomicBool>,
    should_stop: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

impl Cancel {
    /// Also asks `should_stop` at each check, for work that no other thread watches.
    pub fn asking(should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self {
            requested: Arc::default(),
            should_stop: Some(Arc::new(should_stop)),
        }
    }

    pub fn request(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.should_stop.as_ref().is_some_and(|ask| ask()) {
            self.request();
        }
        if self.requested.load(Ordering::Relaxed) {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Cancel")
            .field(&self.requested)
            .finish()
    }
}
