//! The two ways in which a command fails, and their exit statuses.

#[derive(Debug)]
pub enum Failure {
    /// The user's file or flags are wrong. Exit status 2.
    BadInput(anyhow::Error),
    /// A run or a check failed. Exit status 1.
    Failed(anyhow::Error),
}

impl Failure {
    pub fn bad_input(error: impl Into<anyhow::Error>) -> Self {
        Self::BadInput(error.into())
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}
