//! Evaluates one expression. The parsers limit nesting, which bounds the recursion here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::symbols::Symbol;
use super::{Evaluator, Site};
use crate::address::{Address, Mode, ModulePath, ModuleStep};
use crate::source::block::BlockId;
use crate::source::expr::{Accessor, Binding, Expr, For};
use crate::source::term::{Read, Term, TermId, Terms};

/// The names that the loops around an expression have bound, innermost last.
type Bound<'e> = Vec<(&'e str, TermId)>;

impl Evaluator<'_> {
    pub(super) fn value_at(&mut self, site: Site<'_>, expr: &Expr) -> TermId {
        self.value(site, &mut Vec::new(), expr)
    }

    fn value<'e>(&mut self, site: Site<'_>, bound: &mut Bound<'e>, expr: &'e Expr) -> TermId {
        self.depth += 1;
        let term = match expr {
            Expr::Null => Terms::NULL,
            Expr::Scalar(scalar) => self.terms.add(Term::Scalar(scalar.clone())),
            Expr::Name(_) => self.access(site, bound, expr, &[]),
            Expr::Access(start, accessors) => self.access(site, bound, start, accessors),
            Expr::List(items) => {
                let items = items.iter().map(|item| self.value(site, bound, item)).collect();
                self.terms.add(Term::List(items))
            }
            Expr::Object(entries) => {
                let pair = |(key, value): &'e (Expr, Expr)| [key, value].map(|part| self.value(site, bound, part));
                let pairs: Vec<_> = entries.iter().map(pair).collect();
                self.object(&pairs)
            }
            Expr::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(site, bound, argument)).collect();
                let result = self.terms.apply(function, arguments.clone());
                self.with_files_of_call(function, &arguments, result)
            }
            Expr::For(each) if bound.is_empty() => self.shared_loop(site, expr, each),
            Expr::For(each) => self.repeat(site, bound, each),
        };
        self.depth -= 1;
        term
    }

    fn object(&mut self, pairs: &[[TermId; 2]]) -> TermId {
        let entry = |[key, value]: &[TermId; 2]| Some((self.terms.text(*key)?.to_owned(), *value));
        match pairs.iter().map(entry).collect::<Option<BTreeMap<_, _>>>() {
            Some(entries) => self.terms.add(Term::Map(entries)),
            None => self.terms.derived("{}", pairs.concat()),
        }
    }

    fn access<'e>(&mut self, site: Site<'_>, bound: &mut Bound<'e>, start: &'e Expr, all: &'e [Accessor]) -> TermId {
        let key = |accessor: &'e Accessor| match accessor {
            Accessor::Attribute(name) => Some(self.terms.string(name)),
            Accessor::Index(key) => Some(self.value(site, bound, key)),
            Accessor::Splat => None,
        };
        let keys: Vec<_> = all.iter().map(key).collect();
        let (term, used) = match start {
            Expr::Name(name) => match bound.iter().rfind(|(bound_name, _)| bound_name == name) {
                Some((_, term)) => (*term, 0),
                None => self.reference(site, name, all, &keys),
            },
            other => (self.value(site, bound, other), 0),
        };
        self.follow(term, keys.get(used..).unwrap_or_default())
    }

    /// Applies `keys`, where `None` is a splat. Only the first splat is taken apart.
    fn follow(&mut self, mut term: TermId, keys: &[Option<TermId>]) -> TermId {
        let any = self.terms.any_key();
        let index_all = |terms: &mut Terms, start, keys: &[Option<TermId>]| {
            keys.iter().fold(start, |term, key| terms.index(term, key.unwrap_or(any)))
        };
        let (head, tail) = keys.split_at(keys.iter().position(Option::is_none).unwrap_or(keys.len()));
        term = index_all(&mut self.terms, term, head);
        let Some((_, tail)) = tail.split_first() else { return term };
        let unevaluated = self.terms.derived("[*]", tail.iter().map(|key| key.unwrap_or(any)).chain([term]).collect());
        if let Some(result) = self.terms.results.get(&unevaluated) {
            return *result;
        }
        let splat = match &*self.terms.share(term) {
            Term::List(items) => Term::List(items.iter().map(|item| index_all(&mut self.terms, *item, tail)).collect()),
            Term::Read(_) | Term::Each { .. } => {
                let member = self.terms.index(term, any);
                Term::Each { keys: term, member: index_all(&mut self.terms, member, tail) }
            }
            _ => return unevaluated,
        };
        let result = self.terms.add(splat);
        self.terms.results.insert(unevaluated, result);
        result
    }

    /// The value that a reference starts at, and how many of its accessors name it.
    fn reference(&mut self, site: Site<'_>, start: &str, all: &[Accessor], keys: &[Option<TermId>]) -> (TermId, usize) {
        let name_at = |at: usize| match all.get(at) {
            Some(Accessor::Attribute(name)) => Some(name.clone()),
            Some(Accessor::Index(Expr::Scalar(name))) => Some(name.text.clone()),
            _ => None,
        };
        let Some(name) = name_at(0) else { return (self.terms.derived(start, Vec::new()), 0) };
        let module = site.module;
        let term = match (start, name.as_str()) {
            ("var", _) => self.need(Symbol::Variable(module.to_vec(), name)),
            ("local", _) => self.need(Symbol::Local(module.to_vec(), name)),
            ("count", _) | ("each", "key") => self.own_key(site),
            ("each", _) => {
                let (repetition, key) = (self.repetition(module, site.block), self.own_key(site));
                self.terms.index(repetition, key)
            }
            ("path", "module") => match self.tree.zip(self.tree.and_then(|tree| tree.module(module))) {
                Some((tree, local)) => self.terms.string(tree.path_to(local).to_string_lossy().replace('\\', "/")),
                None => self.terms.derived("path", Vec::new()),
            },
            ("path", _) => self.terms.string("."),
            ("terraform" | "tofu" | "self", _) => return (self.terms.derived(start, Vec::new()), 0),
            ("module", _) => {
                let is_indexed = matches!(all.get(1), Some(Accessor::Index(_)));
                return self.module_output(module, name, is_indexed, keys);
            }
            ("data" | "ephemeral", _) => {
                let mode = if start == "data" { Mode::Data } else { Mode::Ephemeral };
                let index = keys.get(2).copied().flatten().filter(|_| matches!(all.get(2), Some(Accessor::Index(_))));
                return (self.read(module, mode, name, name_at(1).unwrap_or_default(), index), 2);
            }
            _ => self.read(module, Mode::Managed, start.to_owned(), name, None),
        };
        (term, 1)
    }

    fn read(&mut self, module: &[ModuleStep], mode: Mode, kind: String, name: String, key: Option<TermId>) -> TermId {
        let resource = Address { module: ModulePath(module.to_vec()), mode, type_name: kind, name, key: None };
        let query = (mode != Mode::Managed).then(|| {
            let block = BlockId::from(&resource);
            let key = key.and_then(|key| self.key_of(module, &block, key));
            self.need(Symbol::Query(module.to_vec(), block, key))
        });
        let read = Read { resource: Arc::new(resource), steps: Vec::new(), computed_keys: Vec::new(), query };
        self.terms.add(Term::Read(read))
    }

    /// Goes straight to one output where the reference names one: two modules may read each other's other outputs.
    fn module_output(
        &mut self,
        module: &[ModuleStep],
        name: String,
        is_indexed: bool,
        keys: &[Option<TermId>],
    ) -> (TermId, usize) {
        let block = BlockId::Call(name.clone());
        let key_at = |at: usize| keys.get(at).copied().flatten();
        let (key, output_at) = if self.is_repeated(module, &block) || (is_indexed && !self.is_local(module)) {
            (key_at(1).and_then(|key| self.key_of(module, &block, key)).map(Some), 2)
        } else {
            (Some(None), 1)
        };
        let output = key_at(output_at).and_then(|output| self.terms.text(output)).map(str::to_owned);
        match key.zip(output) {
            Some((key, output)) => {
                let instance = [module, &[ModuleStep { name, key }]].concat();
                (self.need(Symbol::Output(instance, output)), output_at + 1)
            }
            None => (self.need(Symbol::Call(module.to_vec(), name)), 1),
        }
    }

    /// A loop that does not read `each` or `count` is run once for all the instances of its block.
    fn shared_loop(&mut self, site: Site<'_>, expr: &Expr, each: &For) -> TermId {
        let id = (site.module.to_vec(), expr.digest());
        if let Some(term) = self.loops.get(&id) {
            return *term;
        }
        let outer_read_key = std::mem::take(&mut self.read_key);
        let term = self.repeat(site, &mut Vec::new(), each);
        if !self.read_key && self.postponed.is_empty() {
            self.loops.insert(id, term);
        }
        self.read_key |= outer_read_key;
        term
    }

    fn repeat<'e>(&mut self, site: Site<'_>, bound: &mut Bound<'e>, each: &'e For) -> TermId {
        let collection = self.value(site, bound, &each.collection);
        let members = (self.budget > 0).then(|| self.terms.members(collection)).flatten();
        let Some(members) = members.filter(|members| members.len() <= self.budget) else {
            return self.repeat_unknown(site, bound, each, collection);
        };
        self.budget -= members.len();
        let mut turns: Vec<_> = members.into_iter().map(|member| self.turn(site, bound, each, member)).collect();
        turns.retain(|[.., condition]| self.terms.parsed(*condition) != Some(false));
        if each.groups || turns.iter().any(|[.., condition]| self.terms.parsed(*condition) != Some(true)) {
            self.terms.derived("for", turns.concat())
        } else if each.key.is_some() {
            self.object(&turns.iter().map(|[key, value, _]| [*key, *value]).collect::<Vec<_>>())
        } else {
            self.terms.add(Term::List(turns.iter().map(|[_, value, _]| *value).collect()))
        }
    }

    /// One turn stands for all of a loop over a collection whose members are not known.
    fn repeat_unknown<'e>(&mut self, site: Site<'_>, bound: &mut Bound<'e>, each: &'e For, over: TermId) -> TermId {
        let keys = self.terms.add(Term::Each { keys: over, member: Terms::NULL });
        let member = match self.terms.get(over) {
            Term::Read(_) | Term::Each { .. } => self.terms.index(over, keys),
            _ => self.terms.derived("[]", vec![over]),
        };
        let [key, value, condition] = self.turn(site, bound, each, (keys, member));
        // The keys of a resource are no attribute of it; those of any other collection are read like a value.
        let source = if matches!(self.terms.get(over), Term::Read(_)) { keys } else { member };
        self.terms.derived("for", vec![source, key, value, condition])
    }

    /// The key, the value and the condition of one turn of a loop.
    fn turn<'e>(
        &mut self,
        site: Site<'_>,
        bound: &mut Bound<'e>,
        each: &'e For,
        member: (TermId, TermId),
    ) -> [TermId; 3] {
        let outer = bound.len();
        match &each.binding {
            Binding::Names { key, value } => {
                bound.extend(key.as_deref().map(|name| (name, member.0)));
                bound.push((value, member.1));
            }
            Binding::Iterator(name) => {
                let fields = BTreeMap::from([("key".to_owned(), member.0), ("value".to_owned(), member.1)]);
                bound.push((name, self.terms.add(Term::Map(fields))));
            }
        }
        let key = each.key.as_ref().map_or(Terms::NULL, |key| self.value(site, bound, key));
        let value = self.value(site, bound, &each.value);
        let condition = match &each.condition {
            Some(condition) => self.value(site, bound, condition),
            None => self.terms.bare(true),
        };
        bound.truncate(outer);
        [key, value, condition]
    }
}
