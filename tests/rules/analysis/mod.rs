//! The analyses that several rules share.

mod causes;
