//! The `moved`, `removed` and `import` blocks.

use std::fmt::Write;

use super::fields::{Fields, bare, flag};
use super::module::Reader;
use crate::address::{Address, Key, Mode};
use crate::config::{Block, Dialect};
use crate::engine::config::{Import, ImportBy, Module, Moved, Removed, Repetition};
use crate::engine::target::Target;
use crate::lang::error::{Result, error, fail};
use crate::lang::syntax::constant_path;
use crate::lang::{Access, Expr};

/// The module's resources have been read already.
pub fn read(reader: &mut Reader, block: &Block, module: &mut Module) -> Result<()> {
    let mut fields = Fields::of(block);
    match block.kind.as_str() {
        "moved" => module.moved.extend(moved(&mut fields)?),
        "removed" => module.removed.push(removed(reader, &mut fields)?),
        _ => module.imports.push(import(reader, &mut fields, module)?),
    }
    fields.finish()
}

fn target(written: &Expr) -> Result<Target> {
    bare(written)?.as_address().ok_or_else(|| error!("name a resource or a module, with nothing computed"))?.parse()
}

/// `None` for a data source, which is read anew under its new name.
fn moved(fields: &mut Fields<'_>) -> Result<Option<Moved>> {
    let (from, to) = (fields.required("from", target)?, fields.required("to", target)?);
    let mode = |end: &Target| if let Target::Resource(address) = end { Some(address.mode) } else { None };
    match (mode(&from), mode(&to)) {
        (None, None) | (Some(Mode::Managed), Some(Mode::Managed)) => Ok(Some(Moved { from, to })),
        (Some(Mode::Data), Some(Mode::Data)) => Ok(None),
        _ => fail!("{}: `from` and `to` are both managed resources or both modules", fields.span),
    }
}

fn removed(reader: &Reader, fields: &mut Fields<'_>) -> Result<Removed> {
    let from = fields.required("from", |from| match target(from)? {
        Target::Resource(address) if address.mode != Mode::Managed => fail!("name a managed resource or a module"),
        from if from != from.without_keys() => fail!("name a whole resource or module, without keys"),
        from => Ok(from),
    })?;
    // Where nothing is said, Terraform destroys and OpenTofu forgets.
    let mut destroy = reader.dialect == Dialect::Terraform;
    if let Some(lifecycle) = fields.single_block("lifecycle", 0)? {
        let mut lifecycle = Fields::of(lifecycle);
        destroy = lifecycle.optional("destroy", flag)?.unwrap_or(destroy);
        lifecycle.finish()?;
    }
    let provisioners = reader.provisioners(fields)?;
    if provisioners.iter().any(|provisioner| !provisioner.at_destroy || matches!(from, Target::Module(_))) {
        fail!("{}: a provisioner here needs `when = destroy`, and `from` must name a resource", fields.span);
    }
    Ok(Removed { from, destroy, provisioners })
}

fn import(reader: &mut Reader, fields: &mut Fields<'_>, module: &Module) -> Result<Import> {
    let (to, keys) = fields.required("to", |to| computed_address(&reader.expr(&bare(to)?)?))?;
    let for_each = fields.optional("for_each", |each| reader.expr(each))?;
    let id = fields.optional("id", |id| reader.expr(id))?;
    let by = match (id, fields.optional("identity", |identity| reader.expr(identity))?) {
        (Some(id), None) => ImportBy::Id(id),
        (None, Some(identity)) => ImportBy::Identity(identity),
        _ => fail!("{}: an `import` block takes either `id` or `identity`", fields.span),
    };
    fields.optional("provider", |written| {
        let provider = reader.requirements.named(written)?;
        let mut targets = module.resources.iter().filter(|it| it.address(Default::default(), None) == to.block());
        if targets.next().is_none_or(|resource| resource.provider != Some(provider)) {
            fail!("it must be that of a `resource` block in this module; leave it out");
        }
        Ok(())
    })?;
    let repetition = for_each.map_or(Repetition::Single, Repetition::ForEach);
    Ok(Import { location: fields.location(), to, keys, repetition, by })
}

/// The address with [`Key::Any`] for each computed key, and the expressions of those.
fn computed_address(written: &Expr) -> Result<(Address, Vec<Expr>)> {
    let not_an_address = || error!("name an instance of a managed resource");
    let reference = written.as_reference().ok_or_else(not_an_address)?;
    let (mut text, mut keys) = (reference.symbol.to_string(), Vec::new());
    for access in reference.accesses {
        let _ = match (access, constant_path(std::slice::from_ref(access)).pop()) {
            (Access::Name(name), _) => write!(text, ".{name}"),
            (_, Some(step)) => write!(text, "{}", Key::from(step)),
            (Access::Member(key), None) => {
                keys.push(key.clone());
                write!(text, "{}", Key::Any)
            }
            _ => return Err(not_an_address()),
        };
    }
    let address = text.parse().ok().filter(|address: &Address| address.mode == Mode::Managed);
    Ok((address.ok_or_else(not_an_address)?, keys))
}
