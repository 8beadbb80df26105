//! The sizes past which an expression is refused. `docs/engine.md` lists them for users.

use crate::os::files::MIB;

/// One string that holds `${` or `%{`.
pub const TEMPLATE_BYTES: usize = 1 << 20;
/// Lists and maps inside one another, in a file or in a computed value.
pub const NESTING: u8 = 64;
/// Roughly the bytes of one value written as JSON.
pub const VALUE_BYTES: u64 = 256 * MIB;
/// Turns of all the `for` loops in one expression.
pub const LOOP_TURNS: u64 = 5_000_000;
/// Templates that render one another.
pub const TEMPLATE_DEPTH: usize = 8;
/// The power of ten that a number may reach, either way.
pub const DECIMAL_EXPONENT: i64 = 4_000;
/// Of a string and of any other value that is only traced or compared. Past these it is not looked into.
pub const KEPT_STRING_BYTES: u64 = MIB;
pub const KEPT_VALUE_BYTES: u64 = 16 * MIB;
