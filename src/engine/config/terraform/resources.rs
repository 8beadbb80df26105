//! The `resource`, `data` and `ephemeral` blocks, with their lifecycle and provisioners.

use super::fields::{Fields, attribute, check_labels, check_name, keyword, names, unsupported};
use super::module::Reader;
use crate::address::Mode;
use crate::config::{Argument, Block, implied_provider};
use crate::engine::config::{Body, Lifecycle, ProviderName, Provisioner, Resource};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::syntax::constant_path;
use crate::lang::value::PathStep;
use crate::lang::{Expr, Symbol};

const OF_LOCAL_EXEC: [&str; 5] = ["command", "interpreter", "working_dir", "environment", "quiet"];

impl Reader {
    pub fn resource(
        &mut self,
        mode: Mode,
        type_name: String,
        name: String,
        mut fields: Fields<'_>,
    ) -> Result<Resource> {
        check_name(&type_name, fields.span)?;
        self.in_check = self.scoped.get(&Symbol::Resource(mode, type_name.clone(), name.clone())).copied();
        let repetition = self.repetition(&mut fields)?;
        if self.in_check.is_some() && repetition.is_repeated() {
            fail!("{}: a data source in a `check` block takes neither `count` nor `for_each`", fields.span);
        }
        let provider = self.provider_of(&type_name, &mut fields)?;
        Ok(Resource {
            location: fields.location(),
            provider: Some(provider),
            depends_on: self.depends_on(&mut fields)?,
            lifecycle: self.lifecycle(mode, &mut fields)?,
            provisioners: if mode == Mode::Managed { self.provisioners(&mut fields)? } else { Vec::new() },
            body: self.body(fields)?,
            in_check: self.in_check.take(),
            mode,
            type_name,
            name,
            repetition,
        })
    }

    /// The block's `provider` argument, or else what its type implies.
    pub fn provider_of(&mut self, type_name: &str, fields: &mut Fields<'_>) -> Result<ProviderName> {
        match fields.optional("provider", |provider| self.requirements.named(provider))? {
            Some(provider) => Ok(provider),
            None => self.requirements.used(implied_provider(type_name), None).at(fields.span),
        }
    }

    /// All that is left of a block, which is for a schema to judge.
    pub fn body(&self, fields: Fields<'_>) -> Result<Body> {
        let mut body = Body::default();
        for (name, argument) in fields.rest() {
            self.check_argument(name, argument)?;
            body.arguments.push((name.to_owned(), argument.expr.clone()));
            body.written.insert(name.to_owned(), argument.clone());
        }
        Ok(body)
    }

    fn check_argument(&self, name: &str, argument: &Argument) -> Result<()> {
        if argument.blocks.is_empty() {
            return attribute(name, argument, |expr| self.expr(expr)).map(drop);
        }
        for block in &argument.blocks {
            let content = if block.kind == "dynamic" { self.dynamic_content(block)? } else { block };
            if !content.labels.is_empty() {
                return Err(unsupported(&block.span, &format!("a label on a nested block such as `{name}`")));
            }
            content.arguments.iter().try_for_each(|(name, inner)| self.check_argument(name, inner))?;
        }
        Ok(())
    }

    fn dynamic_content<'a>(&self, block: &'a Block) -> Result<&'a Block> {
        check_labels(block, 1)?;
        let mut fields = Fields::of(block);
        fields.refuse("labels", "`labels` in a `dynamic` block")?;
        fields.required("for_each", |each| self.expr(each))?;
        fields.optional("iterator", |iterator| match iterator {
            Expr::Symbol(Symbol::Other(_)) | Expr::Bound(_) => Ok(()),
            _ if iterator.as_str().is_some() => Ok(()),
            _ => fail!("one name is needed"),
        })?;
        let content = fields.single_block("content", 0)?;
        fields.finish()?;
        content.ok_or_else(|| error!("{}: a `dynamic` block needs a `content` block", block.span))
    }

    fn lifecycle(&self, mode: Mode, of_resource: &mut Fields<'_>) -> Result<Lifecycle> {
        let Some((first, overrides)) = of_resource.blocks("lifecycle", 0)?.split_first() else {
            return Ok(Lifecycle::default());
        };
        let mut fields = Fields::of(first);
        for block in overrides {
            if !block.span.is_override() {
                fail!("{}: only one `lifecycle` block is allowed here", block.span);
            }
            let mut newer = Fields::of(block);
            // The engines take an empty list for none that is written.
            if matches!(block.argument("ignore_changes"), Some(Expr::List(paths)) if paths.is_empty()) {
                newer.take("ignore_changes");
            }
            fields.overridden_by(newer);
        }
        fields.refuse("enabled", "`enabled`")?;
        fields.refuse("destroy", "`destroy` in the `lifecycle` of a resource")?;
        fields.refuse_overriding(&["precondition", "postcondition", "replace_triggered_by", "action_trigger"])?;
        let mut lifecycle = Lifecycle {
            preconditions: self.conditions(&mut fields, "precondition")?,
            postconditions: self.conditions(&mut fields, "postcondition")?,
            ..Lifecycle::default()
        };
        if mode == Mode::Managed {
            lifecycle.prevent_destroy = fields.flag("prevent_destroy")?;
            lifecycle.create_before_destroy = fields.flag("create_before_destroy")?;
            lifecycle.ignore_changes = fields.optional("ignore_changes", ignored_paths)?.unwrap_or_default();
            lifecycle.replace_triggered_by = fields.names("replace_triggered_by", |it| self.trigger(&it))?;
            lifecycle.action_triggers = self.action_triggers(&mut fields)?;
        }
        fields.finish().map(|()| lifecycle)
    }

    fn trigger(&self, trigger: &Expr) -> Result<Expr> {
        let references = trigger.references();
        let is_resource = |symbol: &Symbol| matches!(symbol, Symbol::Resource(Mode::Managed, ..));
        let is_own_key = |symbol: &Symbol| matches!(symbol, Symbol::CountIndex | Symbol::EachKey | Symbol::EachValue);
        if !trigger.as_reference().is_some_and(|reference| is_resource(reference.symbol)) {
            fail!("name a managed resource, an instance of one, or an attribute of an instance");
        }
        if !references.iter().skip(1).all(|reference| is_own_key(reference.symbol)) {
            fail!("a key here can be computed only from `count` and `each`");
        }
        self.expr(trigger)
    }

    pub fn provisioners(&self, fields: &mut Fields<'_>) -> Result<Vec<Provisioner>> {
        let provisioners =
            fields.blocks("provisioner", 1)?.iter().map(|it| self.provisioner(it)).collect::<Result<_>>()?;
        fields.refuse("connection", "`connection` blocks")?;
        Ok(provisioners)
    }

    fn provisioner(&self, block: &Block) -> Result<Provisioner> {
        let kind = block.labels.concat();
        check_name(&kind, &block.span)?;
        if kind != "local-exec" {
            return Err(unsupported(&block.span, &format!("the `{kind}` provisioner, only `local-exec`")));
        }
        let mut fields = Fields::of(block);
        fields.refuse("connection", "`connection` blocks")?;
        let at_destroy = fields.optional("when", |when| is_second(when, ["create", "destroy"]))?.unwrap_or(false);
        let may_fail = fields.optional("on_failure", |then| is_second(then, ["fail", "continue"]))?.unwrap_or(false);
        let (location, mut body) = (fields.location(), Body::default());
        for name in OF_LOCAL_EXEC {
            let Some(argument) = fields.take(name) else { continue };
            let expr = attribute(name, argument, |expr| {
                expr.references().iter().filter(|_| at_destroy).try_for_each(|it| check_at_destroy(it.symbol))?;
                self.expr(expr)
            })?;
            body.arguments.push((name.to_owned(), expr));
            body.written.insert(name.to_owned(), argument.clone());
        }
        fields.finish()?;
        if body.argument("command").is_none() {
            fail!("{}: `command` is required", block.span);
        }
        Ok(Provisioner { at_destroy, may_fail, body, location })
    }
}

fn is_second(written: &Expr, [first, second]: [&str; 2]) -> Result<bool> {
    match keyword(written) {
        Some(word) if word == first || word == second => Ok(word == second),
        _ => fail!("write {first} or {second}"),
    }
}

/// Whatever else a provisioner could read may be gone by the time that its object is destroyed.
fn check_at_destroy(symbol: &Symbol) -> Result<()> {
    match symbol {
        Symbol::Variable(_) | Symbol::Local(_) | Symbol::Resource(..) | Symbol::Module(_) | Symbol::EachValue => {
            fail!("with `when = destroy` it cannot use {symbol}, only `self`, `count.index` and `each.key`")
        }
        _ => Ok(()),
    }
}

fn ignored_paths(written: &Expr) -> Result<Vec<Vec<PathStep>>> {
    if keyword(written).is_some_and(|word| word == "all") {
        return Ok(vec![Vec::new()]);
    }
    names(written, |path| {
        let reference = path.as_reference().filter(|_| path.as_address().is_some());
        let reference = reference.ok_or_else(|| error!("name an argument or a part of one, such as tags[\"key\"]"))?;
        Ok([names_in(reference.symbol), constant_path(reference.accesses)].concat())
    })
}

/// The parser took the first steps of a path for a symbol. Its last one may be a key, with dots of its own.
fn names_in(symbol: &Symbol) -> Vec<PathStep> {
    let step_count = if matches!(symbol, Symbol::Resource(Mode::Data | Mode::Ephemeral, ..)) { 3 } else { 2 };
    symbol.to_string().splitn(step_count, '.').map(|name| PathStep::Name(name.to_owned())).collect()
}
