//! Finding and opening plans.

mod directories;
mod reading;
