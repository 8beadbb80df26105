//! What is learnt from git and from the sources of a repository.

#[cfg(unix)]
mod reach;
