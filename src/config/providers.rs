//! How blocks name their providers.

use crate::lang::{Access, Expr};

/// The local name of the provider of a type, where the block names none.
pub fn implied_provider(type_name: &str) -> &str {
    type_name.split('_').next().unwrap_or(type_name)
}

/// What `aws` or `aws.east` spells, bare or as a string, without the instance key that OpenTofu allows after the alias.
pub fn provider_name(written: &Expr) -> Option<String> {
    let whole = written.as_str().map(str::to_owned).or_else(|| null_provider(written));
    let whole = whole.or_else(|| written.as_reference()?.spellings().pop())?;
    whole.split('[').next().map(str::to_owned)
}

/// The name of the `null` provider parses as the value.
fn null_provider(written: &Expr) -> Option<String> {
    match written {
        Expr::Literal(value) if value.is_null() => Some("null".to_owned()),
        Expr::Traverse(traversal) => match traversal.accesses.first()? {
            Access::Name(alias) => Some(format!("{}.{alias}", null_provider(&traversal.base)?)),
            _ => None,
        },
        _ => None,
    }
}
