//! What the sources say of a plan: what each argument reads, what an edit touched, and the line to point at.
//!
//! A [`Tracer`] evaluates an argument with a hole for each thing that only the plan knows, and its [`Terms`] say what
//! each hole stands for. The same argument of two trees gives the same value unless it was edited, which is what
//! [`Edits`] reports.

mod changed;
mod edited_lines;
mod edits;
mod line_diff;
mod places;
mod providers;
mod term;
mod trace;
mod variables;

pub use changed::{ChangedFiles, is_values_file};
pub use edited_lines::EditedLines;
pub use edits::{Base, Edits, Sides};
pub use places::{SourceLine, locate};
pub use term::{Read, Term, Terms};
pub use trace::{OPAQUE, Objects, Outline, Tracer};
