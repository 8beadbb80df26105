//! What the names in an expression mean at one site, and the holes that operations on other holes give.

use std::cell::Cell;
use std::sync::Arc;

use super::symbols::Named;
use super::{Site, Tracer};
use crate::address::{Address, Key, Mode, ModulePath, ModuleStep};
use crate::config::BlockId;
use crate::lang::error::{Result, error};
use crate::lang::{Access, Data, Edition, Memo, Operation, Reference, Scope, Symbol, Type, Value, is_built_in};
use crate::source::term::{Read, Term};

pub struct SiteScope<'t, 's> {
    tracer: &'t Tracer<'s>,
    site: Site<'t>,
    memo: Option<Arc<Memo>>,
    /// A digest of the edited files that were read, for an expression that fails after that.
    files_read: Cell<u64>,
}

impl<'t, 's> SiteScope<'t, 's> {
    pub fn new(tracer: &'t Tracer<'s>, site: Site<'t>, memo: Option<Arc<Memo>>) -> Self {
        Self { tracer, site, memo, files_read: Cell::new(0) }
    }

    /// `count.index` or `each.key`.
    fn own_key(&self) -> Value {
        match self.site.key {
            Some(Key::Index(index)) => (*index as usize).into(),
            Some(Key::Name(name)) => name.as_str().into(),
            _ => self.tracer.call("key", vec![self.tracer.repetition(self.site.module, self.site.block)]),
        }
    }

    fn each_value(&self) -> Result<Value> {
        let repetition = self.tracer.repetition(self.site.module, self.site.block);
        let key = self.own_key();
        match (repetition.entries(), key.as_str()) {
            (Some(entries), Some(name)) => entries.get(name).cloned().ok_or_else(|| error!("there is no such key")),
            (None, _) if matches!(repetition.type_of(), Type::Set(_)) => Ok(key),
            // A plan does not say that a list of an object is a set, but `for_each` takes no list.
            (None, Some(_)) if self.tracer.objects.is_some() && repetition.items().is_some() => Ok(key),
            _ => Ok(self.member(&repetition, &key)),
        }
    }

    fn read(&self, mode: Mode, type_name: &str, name: &str) -> Value {
        let module = ModulePath(self.site.module.to_vec());
        let resource = Address { module, mode, type_name: type_name.into(), name: name.into(), key: None };
        if self.tracer.objects.is_some() {
            return self.tracer.need(Named::Resource(resource));
        }
        let query = self.tracer.query(&resource, None);
        let read = Read { resource: Arc::new(resource), steps: Vec::new(), computed_keys: Vec::new(), query };
        self.tracer.add(Term::Read(read))
    }

    /// Only the output that the reference names is evaluated: two modules may read each other's other outputs.
    fn called_module(&self, call: &str, reference: Reference<'_>) -> Value {
        let tracer = self.tracer;
        let caller = self.site.module;
        let is_indexed = matches!(reference.accesses.first(), Some(Access::Member(_)));
        // An outline leaves out a `for_each` that has no references.
        let may_be_repeated = !tracer.has_sources(caller);
        let is_repeated =
            tracer.is_repeated(caller, &BlockId::Call(call.to_owned())) || (is_indexed && may_be_repeated);
        match reference.member(is_repeated) {
            output if is_repeated => tracer.need(Named::Instances(caller.to_vec(), call.to_owned(), output)),
            None if may_be_repeated => tracer.outputs(caller, call, Some(Key::Any), None),
            output => tracer.outputs(caller, call, None, output.as_deref()),
        }
    }

    /// `collection[key]`, where one of them is a hole.
    fn member(&self, collection: &Value, key: &Value) -> Value {
        let tracer = self.tracer;
        match tracer.term(collection).as_deref() {
            Some(Term::Read(read)) => {
                let mut read = read.clone();
                if read.steps.is_empty() && read.resource.mode != Mode::Managed {
                    let key = self.instance_key(&read.resource.module.0, &BlockId::from(&*read.resource), key);
                    read.query = tracer.query(&read.resource, key);
                }
                read.steps.push(key.to_text().ok().map(String::from));
                if key.is_unknown() {
                    read.computed_keys.push(key.clone());
                }
                tracer.add(Term::Read(read))
            }
            Some(Term::Instances { caller, call, output, member, .. }) => {
                // Where the output is named already, a text can only be an instance's key.
                let as_name = || key.as_str().filter(|_| output.is_some()).map(|name| Key::Name(name.to_owned()));
                match self.instance_key(caller, &BlockId::Call(call.clone()), key).or_else(as_name) {
                    Some(key) => tracer.outputs(caller, call, Some(key), output.as_deref()),
                    None => member.clone(),
                }
            }
            Some(Term::Each { member, .. }) if tracer.objects.is_none() => member.clone(),
            _ => tracer.add(Term::of(Operation::Member, &[collection.clone(), key.clone()])),
        }
    }

    /// The instance of a block that `key` selects, if it does select one.
    fn instance_key(&self, module: &[ModuleStep], block: &BlockId, key: &Value) -> Option<Key> {
        if self.tracer.expression(module, block, "for_each").is_some() {
            return Some(Key::Name(key.to_text().ok()?.into_owned()));
        }
        Some(Key::Index(key.to_index().ok()? as u64))
    }

    fn any_key(&self, collection: &Value) -> Value {
        self.tracer.add(Term::Digest(collection.digest()))
    }

    fn any_member(&self, collection: &Value) -> Value {
        self.member(collection, &self.any_key(collection))
    }
}

impl Scope for SiteScope<'_, '_> {
    fn edition(&self) -> Edition {
        Edition::Terraform
    }

    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        let tracer = self.tracer;
        let module = self.site.module;
        let unknown = || tracer.call(&reference.symbol.to_string(), Vec::new());
        Ok(match reference.symbol {
            Symbol::Variable(name) => tracer.need(Named::Variable(module.to_vec(), name.clone())),
            Symbol::Local(name) => tracer.need(Named::Local(module.to_vec(), name.clone())),
            Symbol::Resource(mode, type_name, name) => self.read(*mode, type_name, name),
            Symbol::Module(call) => self.called_module(call, reference),
            Symbol::CountIndex | Symbol::EachKey => self.own_key(),
            Symbol::EachValue => self.each_value()?,
            Symbol::ModuleFolder => tracer.tree.and_then(|tree| tree.path_to(module)).map_or_else(unknown, Value::from),
            Symbol::RootFolder => ".".into(),
            Symbol::Other(name) if name == "path.cwd" => ".".into(),
            Symbol::SelfObject | Symbol::Workspace | Symbol::Other(_) => unknown(),
        })
    }

    fn read_file(&self, path: &str) -> Result<Option<Arc<[u8]>>> {
        Ok(self.tracer.file_on_disk(path))
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let is_on_disk = |path: &Value| path.as_str().is_some_and(|path| self.tracer.file_on_disk(path).is_some());
        if matches!(name, "file" | "templatefile") && arguments.first().is_some_and(is_on_disk) {
            return None;
        }
        let unevaluated = || self.tracer.call(name, arguments.to_vec());
        if name.starts_with("file") || name == "templatefile" {
            let edited = self.tracer.result_from_edited_file(name, arguments);
            if let Some(result) = &edited {
                self.files_read.set(self.files_read.get().wrapping_add(result.digest()));
            }
            let mut result = edited.unwrap_or_else(unevaluated);
            if name == "fileset"
                && let Data::Unknown(unknown) = &mut result.data
            {
                unknown.kind = Type::set(Type::String);
            }
            return Some(Ok(result));
        }
        (!is_built_in(name)).then(|| Ok(unevaluated()))
    }

    fn derive(&self, operation: Operation<'_>, operands: &[Value]) -> Option<Value> {
        let tracer = self.tracer;
        if tracer.objects.is_some() && !matches!(operation, Operation::Member | Operation::AnyKey | Operation::Splat) {
            return tracer.decide(operation, operands).or_else(|| Some(tracer.add(Term::of(operation, operands))));
        }
        let first = operands.first().and_then(|first| tracer.term(first));
        let each = |keys: &Value, member| tracer.add(Term::Each { keys: keys.clone(), member });
        let with_operands = |first: Value, rest: &[Value]| tracer.add(Term::of(operation, &[&[first], rest].concat()));
        Some(match (operation, operands, first.as_deref()) {
            (Operation::Member, [collection, key], _) => self.member(collection, key),
            (Operation::AnyKey, [collection], _) => self.any_key(collection),
            (Operation::Splat, [collection, member], _) => each(collection, member.clone()),
            (Operation::Call("one"), [list], Some(Term::Each { .. })) => self.any_member(list),
            (Operation::Call("values"), [map], Some(Term::Read(_))) => each(map, self.any_member(map)),
            // A collection with holes in it is there whatever they turn out to be.
            (Operation::Call("try"), [first, ..], _) if !first.is_unknown() => first.clone(),
            // The turns hold all that is read of a known collection.
            (Operation::For, [collection, turns @ ..], _) if !collection.is_unknown() => {
                with_operands(Value::default(), turns)
            }
            (Operation::For, [resource, turns @ ..], Some(Term::Read(_))) => {
                with_operands(self.any_key(resource), turns)
            }
            (Operation::Failed(_), ..) => with_operands(tracer.add(Term::Digest(self.files_read.get())), operands),
            _ => tracer.add(Term::of(operation, operands)),
        })
    }

    fn memo(&self) -> Option<&Memo> {
        self.memo.as_deref()
    }
}
