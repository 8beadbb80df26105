//! The functions that stand in for CEL's operators, so that they know about unknown values, nulls and a plan's numbers.
//!
//! Their names start with `@`, which no policy can write. Their errors hold no values.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::common::ast::operators as op;
use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, CelMap, CelNull, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::number::Number;
use super::tally::{self, SCANNED_BYTES_PER_STEP, SEARCHED_BYTES_PER_STEP};
use super::values::{self, Boxed, Unknown};
use crate::value::Value;

pub const KNOWN: &str = "@known";
pub const AT: &str = "@at";
pub const HAS: &str = "@has";
pub const MEMBERS: &str = "@members";
pub const COPIED: &str = "@copied";
pub const SCANNED: &str = "@scanned";
pub const SEARCHED: &str = "@searched";
pub const MARK: &str = "@mark";
pub const SETTLED: &str = "@settled";
/// The function named in the errors made here.
pub const OWN_ERROR: &str = "@plangate";

type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

/// What the compiler inserts, each with its number of arguments.
const INSERTED: [(&str, usize, Function); 9] = [
    (KNOWN, 1, |args| exactly(args).and_then(|[value]| known(value))),
    (AT, 4, at),
    (HAS, 4, has),
    (MEMBERS, 1, members),
    (COPIED, 1, |args| exactly(args).and_then(|[value]| copied(value))),
    (SCANNED, 1, |args| exactly(args).and_then(|[value]| scan(&*value).map(|()| value))),
    (SEARCHED, 1, |args| exactly(args).and_then(|[value]| search(&*value).map(|()| value))),
    (MARK, 0, |_| Ok(count(tally::mark()))),
    (SETTLED, 2, settled),
];

/// What takes the place of one of CEL's operators or functions.
const REPLACED: [(&str, usize, Function); 17] = [
    (op::EQUALS, 2, |args| exactly(args).and_then(|[a, b]| equal(&*a, &*b)).map(flag)),
    (op::NOT_EQUALS, 2, |args| exactly(args).and_then(|[a, b]| equal(&*a, &*b)).map(|same| flag(!same))),
    (op::IN, 2, is_in),
    (op::LESS, 2, |args| ordered(args, "<", Ordering::is_lt)),
    (op::LESS_EQUALS, 2, |args| ordered(args, "<=", Ordering::is_le)),
    (op::GREATER, 2, |args| ordered(args, ">", Ordering::is_gt)),
    (op::GREATER_EQUALS, 2, |args| ordered(args, ">=", Ordering::is_ge)),
    (op::ADD, 2, add),
    (op::SUBSTRACT, 2, |args| arithmetic(args, "-", i128::checked_sub, |a, b| a - b)),
    (op::MULTIPLY, 2, |args| arithmetic(args, "*", i128::checked_mul, |a, b| a * b)),
    (op::DIVIDE, 2, |args| arithmetic(args, "/", i128::checked_div, |a, b| a / b)),
    (op::MODULO, 2, |args| arithmetic(args, "%", i128::checked_rem, |a, b| a % b)),
    ("size", 1, size),
    ("matches", 2, matches),
    ("split", 2, split),
    ("indexOf", 2, index_of),
    ("fromJson", 1, from_json),
];

/// The name of the function that takes the place of `name`, if one does.
pub fn replacement(name: &str) -> Option<String> {
    REPLACED.iter().any(|(replaced, ..)| *replaced == name).then(|| format!("@{name}"))
}

pub fn environment() -> Result<Arc<Env>, String> {
    static ENVIRONMENT: LazyLock<Result<Arc<Env>, String>> =
        LazyLock::new(|| declare().map(Arc::new).map_err(|error| error.to_string()));
    ENVIRONMENT.clone()
}

fn declare() -> Result<Env, DeclarationError> {
    // `a.?b` would swallow the error that carries an unknown value.
    let mut environment = Env::stdlib().with_optional_support(false);
    environment.add_extension(cel::extensions::strings)?;
    for (name, arguments, function) in INSERTED.into_iter().chain(REPLACED) {
        let name = replacement(name).unwrap_or_else(|| name.to_owned());
        environment.add_overload(&name, &name, (0..arguments).map(|_| DYN_TYPE).collect(), function)?;
    }
    Ok(environment)
}

pub fn failure(message: impl ToString) -> ExecutionError {
    ExecutionError::function_error(OWN_ERROR, message)
}

pub fn wrong_types<'t>(operator: &str, types: impl IntoIterator<Item = &'t str>) -> String {
    let types = Vec::from_iter(types).join(" and ").replace("null_type", "null");
    let hint = if types.contains("null") { "; test the attribute with has() first" } else { "" };
    format!("`{operator}` cannot take {types}{hint}")
}

fn mismatch(operator: &str, operands: &[CowVal<'_, '_>]) -> ExecutionError {
    failure(wrong_types(operator, operands.iter().map(|operand| operand.get_type().name())))
}

fn exactly<'b, 'v, const N: usize>(args: Arguments<'b, 'v>) -> Result<[CowVal<'b, 'v>; N], ExecutionError> {
    args.try_into().map_err(|args: Vec<_>| ExecutionError::invalid_argument_count(N, args.len()))
}

fn flag<'b, 'v>(holds: bool) -> CowVal<'b, 'v> {
    CowVal::owned(CelBool::from(holds))
}

fn count<'b, 'v>(count: usize) -> CowVal<'b, 'v> {
    CowVal::owned(CelInt::from(i64::try_from(count).unwrap_or(i64::MAX)))
}

fn text<'b>(value: &'b (dyn Val + '_)) -> Option<&'b str> {
    value.downcast_ref::<CelString<'_>>().map(CelString::inner)
}

fn is_null(value: &dyn Val) -> bool {
    value.downcast_ref::<CelNull>().is_some()
}

fn require_known(value: &dyn Val) -> Result<(), ExecutionError> {
    tally::spend(1)?;
    value.downcast_ref::<Unknown>().map_or(Ok(()), |unknown| Err(tally::touch(&unknown.0)))
}

fn known<'b, 'v>(value: CowVal<'b, 'v>) -> Outcome<'b, 'v> {
    require_known(&*value).map(|()| value)
}

fn copied<'b, 'v>(value: CowVal<'b, 'v>) -> Outcome<'b, 'v> {
    tally::spend(values::weight(&*value)).map(|()| value)
}

/// Pays for going through a text, before that is done.
fn scan(value: &dyn Val) -> Result<(), ExecutionError> {
    tally::spend(values::length(value) / SCANNED_BYTES_PER_STEP)
}

/// Pays for comparing, hashing or searching a text, before that is done.
fn search(value: &dyn Val) -> Result<(), ExecutionError> {
    tally::spend(values::length(value) / SEARCHED_BYTES_PER_STEP)
}

/// Pays for comparing two texts, which ends with the shorter.
fn compare(left: &dyn Val, right: &dyn Val) -> Result<(), ExecutionError> {
    tally::spend(values::length(left).min(values::length(right)) / SEARCHED_BYTES_PER_STEP)
}

fn settled<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let [mark, answer] = exactly(args)?;
    let mark = mark.downcast_ref::<CelInt>().and_then(|mark| usize::try_from(*mark.inner()).ok());
    tally::forget_since(mark.unwrap_or(0));
    Ok(answer)
}

fn entry<'b, 'v>(holder: &'b (dyn Val + 'v), key: &dyn Val) -> Option<CowVal<'b, 'v>> {
    holder.as_indexer()?.get(key).ok()
}

fn at<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let [holder, key, holder_label, key_label] = exactly(args)?;
    search(&*key)?;
    let found = match &holder {
        CowVal::Borrowed(holder) => entry(*holder, &*key),
        CowVal::Owned(holder) => entry(holder.as_ref(), &*key).map(|found| CowVal::Owned(found.into_owned())),
    };
    known(found.ok_or_else(|| {
        let (name, key) = (text(&*holder_label).unwrap_or_default(), text(&*key_label).unwrap_or_default());
        failure(match (name, holder.get_type().name()) {
            ("before" | "after", "null_type") => format!("`{name}` is null for this action; narrow `actions`"),
            (_, "null_type") => format!("`{name}` is null, so it has no `{key}`; test with has() first"),
            (_, "list") => format!("`{name}` is a list with no member `{key}`; use exists(), or test its size()"),
            (_, "map") => format!("`{name}` has no `{key}`; check the spelling, or test with has() first"),
            (_, other) => format!("`{name}` is of type {other}, so it has no `{key}`"),
        })
    })?)
}

/// An attribute that is not set is null in a plan, so null counts as absent.
fn has<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let [holder, key, holder_label, _] = exactly(args)?;
    if !is_null(&*holder) && holder.downcast_ref::<CelMap<'_>>().is_none() {
        let name = text(&*holder_label).unwrap_or_default();
        return Err(failure(format!("has() needs a map, and `{name}` is of type {}", holder.get_type().name())));
    }
    let found = entry(&*holder, &*key).map(known).transpose()?;
    Ok(flag(found.is_some_and(|value| !is_null(&*value))))
}

/// What a loop runs over: nothing for null, and a map's keys in order so that every run gives the same answer.
fn members<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let [range] = exactly(args)?;
    if is_null(&*range) {
        return Ok(CowVal::Owned(values::list([])));
    }
    let keys = range.downcast_ref::<CelMap<'_>>().map(|entries| {
        let mut keys = Vec::from_iter(entries.inner().keys());
        keys.sort();
        values::list(keys.into_iter().map(|key| -> Boxed<'v> { key.inner().clone_as_boxed() }))
    });
    copied(keys.map_or(range, CowVal::Owned))
}

fn size<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operand: [_; 1] = exactly(args)?;
    search(&*operand[0])?;
    match operand[0].as_sizer() {
        Some(sized) => Ok(CowVal::owned(sized.size())),
        None if is_null(&*operand[0]) => Ok(count(0)),
        None => Err(mismatch("size", &operand)),
    }
}

/// Whether any answer is `wanted`. One that is makes the failures of the others irrelevant.
fn any_is(wanted: bool, answers: impl Iterator<Item = Result<bool, ExecutionError>>) -> Result<bool, ExecutionError> {
    let mark = tally::mark();
    let mut otherwise = Ok(false);
    for answer in answers {
        match answer {
            Ok(answer) if answer == wanted => {
                tally::forget_since(mark);
                return Ok(true);
            }
            Ok(_) => {}
            Err(error) => otherwise = Err(error),
        }
    }
    otherwise
}

fn equal(left: &dyn Val, right: &dyn Val) -> Result<bool, ExecutionError> {
    require_known(left).and(require_known(right))?;
    if let Some((a, b)) = left.downcast_ref::<CelList<'_>>().zip(right.downcast_ref::<CelList<'_>>()) {
        let answers = a.inner().iter().zip(b.inner()).map(|(a, b)| equal(a.as_ref(), b.as_ref()));
        return Ok(a.inner().len() == b.inner().len() && !any_is(false, answers)?);
    }
    if let Some((a, b)) = left.downcast_ref::<CelMap<'_>>().zip(right.downcast_ref::<CelMap<'_>>()) {
        let answers = a.inner().iter().map(|(key, a)| {
            search(key.inner())?;
            entry(right, key.inner()).map_or(Ok(false), |b| equal(a.as_ref(), &*b))
        });
        return Ok(a.inner().len() == b.inner().len() && !any_is(false, answers)?);
    }
    compare(left, right)?;
    Ok(match Number::pair(left, right) {
        Some((a, b)) => a.compare(b) == Some(Ordering::Equal),
        None => left.equals(right) || spells_flag(left, right) || spells_flag(right, left),
    })
}

/// Providers write some flags as strings.
fn spells_flag(word: &dyn Val, flag: &dyn Val) -> bool {
    let Some(flag) = flag.downcast_ref::<CelBool>() else { return false };
    text(word).and_then(|word| word.parse().ok()) == Some(*flag.inner())
}

fn is_in<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [member, holder] = &operands;
    if let Some(items) = holder.downcast_ref::<CelList<'_>>() {
        any_is(true, items.inner().iter().map(|item| equal(&**member, item.as_ref()))).map(flag)
    } else if is_null(&**holder) || holder.downcast_ref::<CelMap<'_>>().is_some() {
        search(&**member)?;
        Ok(flag(entry(&**holder, &**member).is_some()))
    } else {
        Err(mismatch("in", &operands))
    }
}

fn ordered<'b, 'v>(args: Arguments<'b, 'v>, operator: &str, holds: fn(Ordering) -> bool) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [left, right] = &operands;
    compare(&**left, &**right)?;
    let spelt = Number::spelt(&**left).zip(Number::spelt(&**right));
    let whole_numbers = spelt.filter(|pair| matches!(pair, (Number::Whole(_), Number::Whole(_))));
    let order = match Number::pair(&**left, &**right).or(whole_numbers) {
        Some((a, b)) => a.compare(b),
        None => left.as_comparer().and_then(|left| left.compare(&**right).ok()),
    };
    order.map(|order| flag(holds(order))).ok_or_else(|| mismatch(operator, &operands))
}

fn add<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [left, right] = &operands;
    if Number::pair(&**left, &**right).is_some() {
        return arithmetic(operands.into(), "+", i128::checked_add, |a, b| a + b);
    }
    tally::spend(values::weight(&**left) + values::weight(&**right))?;
    let joined = left.as_adder().and_then(|left| left.add(&**right).ok()).map(CowVal::into_owned);
    Ok(CowVal::Owned(joined.ok_or_else(|| mismatch("+", &operands))?))
}

fn arithmetic<'b, 'v>(
    args: Arguments<'b, 'v>,
    operator: &str,
    whole: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> f64,
) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [left, right] = &operands;
    let numbers = Number::pair(&**left, &**right).or_else(|| Number::spelt(&**left).zip(Number::spelt(&**right)));
    let (a, b) = numbers.ok_or_else(|| mismatch(operator, &operands))?;
    let result = a.combine(b, whole, real).ok_or_else(|| failure(format!("`{operator}` overflows or divides by zero")));
    Ok(CowVal::Owned(result?))
}

fn matches<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [subject, pattern] = &operands;
    let (subject, pattern) = text(&**subject).zip(text(&**pattern)).ok_or_else(|| mismatch("matches", &operands))?;
    tally::is_match(subject, pattern).map(flag)
}

/// Each piece is paid for before any is made.
fn split<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [subject, separator] = &operands;
    scan(&**subject)?;
    let (subject, separator) = text(&**subject).zip(text(&**separator)).ok_or_else(|| mismatch("split", &operands))?;
    // An empty separator splits between characters, and leaves nothing before the first or after the last.
    let pieces = || subject.split(separator).filter(|piece| !separator.is_empty() || !piece.is_empty());
    tally::spend(pieces().count())?;
    Ok(CowVal::Owned(values::list(pieces().map(|piece| -> Boxed<'v> { Box::new(CelString::from(piece.to_owned())) }))))
}

/// Counts in characters, as `cel`'s own does, whose time is the product of the two lengths.
fn index_of<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operands = exactly(args)?;
    let [subject, part] = &operands;
    search(&**subject).and(search(&**part))?;
    let (subject, part) = text(&**subject).zip(text(&**part)).ok_or_else(|| mismatch("indexOf", &operands))?;
    Ok(match subject.find(part) {
        Some(start) => count(subject[..start].chars().count()),
        None => CowVal::owned(CelInt::from(-1)),
    })
}

fn from_json<'b, 'v>(args: Arguments<'b, 'v>) -> Outcome<'b, 'v> {
    let operand: [_; 1] = exactly(args)?;
    let json = text(&*operand[0]).ok_or_else(|| mismatch("fromJson", &operand))?;
    scan(&*operand[0])?;
    let value = Value::from_json(json).map_err(|_| failure("`fromJson` was given text that is not JSON"))?;
    copied(CowVal::Owned(values::object(&value, &|_| true)))
}
