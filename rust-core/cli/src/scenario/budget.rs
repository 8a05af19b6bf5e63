//! Limits on result columns.
