//! What an expression can see of the world around it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::lang::error::{Result, fail};
use crate::lang::{Edition, Expr, Hole, Reference, Value};
use crate::value::hash_of;

pub trait Scope {
    fn edition(&self) -> Edition;

    /// The value of the reference's symbol. Of a module, only the output that the reference reads need be there.
    fn lookup(&self, reference: Reference<'_>) -> Result<Value>;

    /// `None` when there is no such file.
    fn read_file(&self, _path: &str) -> Result<Option<Arc<[u8]>>> {
        fail!("files cannot be read here")
    }

    /// The files in a folder and all below it, by their paths from there with `/`.
    fn list_files(&self, _folder: &str) -> Result<Vec<String>> {
        fail!("files cannot be read here")
    }

    /// Without this, the functions that read the clock, chance or the working directory give unknown values.
    fn run(&self) -> Option<&RunFacts> {
        None
    }

    /// Answers a call in place of the built-in function, if there is one.
    fn call(&self, _name: &str, _arguments: &[Value]) -> Option<Result<Value>> {
        None
    }

    /// The value to use for an operation whose result is not known. A scope that gives its unknown values a
    /// [`Hole`](crate::lang::value::Hole) sees here all that is made from them.
    fn derive(&self, _operation: Operation<'_>, _operands: &[Value]) -> Option<Value> {
        None
    }

    /// Shared by scopes that differ only in `count`, `each` and `self`.
    fn memo(&self) -> Option<&Memo> {
        None
    }
}

/// The plan or apply that an expression is evaluated for.
#[derive(Clone)]
pub struct RunFacts {
    /// The root module's folder, as an absolute path.
    pub folder: String,
    pub home: Option<String>,
    pub planned_at: String,
    pub is_applying: bool,
}

/// What [`Scope::derive`] is asked about, and its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation<'a> {
    /// The collection and the key.
    Member,
    /// The collection; the result stands for any of its keys.
    AnyKey,
    /// The collection, and what the splat makes of any member.
    Splat,
    /// The parts that are joined as text.
    Template,
    /// The list whose items are joined as text.
    Joined,
    /// Keys and values in turn.
    Object,
    /// The collection, then for each turn a tuple of its key, value and filter. One turn stands for all of a loop
    /// over an unknown collection.
    For,
    /// The condition and both results. One that fails is null.
    Conditional,
    Operator(&'a str),
    /// The arguments. Those of `try` are the ones that do not fail.
    Call(&'a str),
    /// The arguments, of which the last is to be spread.
    SpreadCall(&'a str),
    /// The expression with this digest failed; the operands are what it refers to. See [`Expr::evaluate_leniently`].
    Failed(u64),
}

impl Operation<'_> {
    /// The same hole for the same operation on the same operands.
    pub fn hole(self, operands: &[Value]) -> Hole {
        Hole(hash_of((self, operands.iter().map(Value::digest).collect::<Vec<_>>())))
    }
}

/// The scope of expressions that refer to nothing.
pub struct Constants(pub Edition);

impl Scope for Constants {
    fn edition(&self) -> Edition {
        self.0
    }

    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        fail!("{} cannot be used here", reference.symbol)
    }
}

/// The results of the calls, conditionals, loops and splats that are the same for every instance of a block and every
/// turn of a loop. Without it, `element(a[*].id, count.index)` would build the whole list once for each instance.
#[derive(Default)]
pub struct Memo(Mutex<Results>);

/// By the address of the expression, which is kept so that no other can take that address.
type Results = HashMap<usize, (Expr, Value)>;

impl Memo {
    pub(super) fn get(&self, address: usize) -> Option<Value> {
        self.results().get(&address).map(|(_, value)| value.clone())
    }

    pub(super) fn keep(&self, address: usize, expr: &Expr, value: &Value) {
        self.results().insert(address, (expr.clone(), value.clone()));
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
