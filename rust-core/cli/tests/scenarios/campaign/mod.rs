//! Campaigns: resuming, Slurm, replayed traffic and the report.

pub mod browser;
