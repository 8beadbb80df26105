//! The sizes past which the engine refuses its input. `docs/engine.md` lists them for users.

use crate::os::files::MIB;

/// One `main.json`, variables file, managed file or file read by a function.
pub const FILE_BYTES: u64 = 64 * MIB;
/// A file that a function in a `.tf` file reads, which may be a package to take the checksum of.
pub const PACKAGE_BYTES: u64 = 1024 * MIB;
/// The state, its journal or a saved plan.
pub const STATE_BYTES: u64 = 2048 * MIB;
/// What `fileset()` looks through.
pub const LISTED_FILES: usize = 1_000_000;
pub const MODULE_DEPTH: usize = 16;
pub const MODULE_CALLS: usize = 100_000;
/// Blocks, with a module's counted once for every call of it.
pub const BLOCKS: usize = 1_000_000;
/// Instances of resources and modules together.
pub const INSTANCES: usize = 1_000_000;
/// Room for the deepest expression that the parser accepts, even in a debug build.
pub const STACK_BYTES: usize = 64 << 20;
