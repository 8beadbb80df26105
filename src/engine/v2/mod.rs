//! Version 2 of the saved plan, which is for folders of `.tf` files and needs no provider to be read.
//!
//! Users keep these files, so it has types of its own here. A field may be added if it is left out when empty. None may
//! be renamed, dropped or read in another way.

mod invocation;
pub mod saved_plan;
mod sources;
mod state;
mod tables;
mod value;

fn is_default<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}
