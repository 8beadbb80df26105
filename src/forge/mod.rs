//! Pull-request APIs.
