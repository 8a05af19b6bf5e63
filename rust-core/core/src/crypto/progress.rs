//! Progress of the operations that take seconds or minutes. The core prints nothing: its caller does.

use std::sync::{PoisonError, RwLock};

type Hook = fn(label: &str, done: u64, total: u64);

static HOOK: RwLock<Option<Hook>> = RwLock::new(None);

/// Installs the process-wide hook that the SP 800-230 sets call as they work, replacing any earlier one.
///
/// `label` names the scheme and the operation. `done` rises from 0 to `total`, and both ends are reported. The
/// calls of one operation never overlap, but may come from any thread.
pub fn on_progress(hook: fn(label: &str, done: u64, total: u64)) {
    *HOOK.write().unwrap_or_else(PoisonError::into_inner) = Some(hook);
}
