//! Puts what the sources give into the unknown parts of a planned value. What the plan knows always stands.

use crate::rules::exposure::known::has_pending_part;
use crate::rules::exposure::matching::text;
use crate::value::{Kind, Value};

/// Past this many pairs of a planned and a written block, none is filled in.
const MOST_PAIRS: usize = 250_000;

/// The dotted paths at which the sources give a value that may be anything.
#[derive(Default)]
pub struct Gaps(pub Vec<String>);

impl Gaps {
    /// `planned` with the parts of `written`. Both are at the path `dotted`.
    pub fn fill<'a>(&mut self, dotted: &str, planned: &Value<'a>, written: &Value<'static>) -> Value<'a> {
        let mut filled = match (planned.kind(), written.kind()) {
            // What is not set is the provider's to compute.
            _ if !planned.has_unknown() || written.is_empty() => return planned.clone(),
            (Kind::Unknown, _) => {
                self.note_unknowns(dotted, written);
                written.clone()
            }
            (Kind::Map(_), Kind::Map(_)) => self.entries(dotted, planned, written),
            (Kind::List(planned), Kind::List(written))
                if let Some(members) = self.members(dotted, planned, written) =>
            {
                Kind::List(members).into()
            }
            _ => {
                if has_pending_part(written) {
                    self.0.push(dotted.to_owned());
                }
                return planned.clone();
            }
        };
        if planned.is_sensitive() {
            filled.mark_sensitive();
        }
        filled
    }

    fn note_unknowns(&mut self, dotted: &str, written: &Value<'static>) {
        if written.is_unknown() {
            self.0.push(dotted.to_owned());
        }
        for member in written.items() {
            self.note_unknowns(dotted, member);
        }
        for (key, entry) in written.entries().filter(|(_, entry)| entry.has_unknown()) {
            self.note_unknowns(&inner(dotted, key), entry);
        }
    }

    fn entries<'a>(&mut self, dotted: &str, planned: &Value<'a>, written: &Value<'static>) -> Value<'a> {
        Value::object(planned.entries().map(|(key, entry)| {
            let filled = self.fill(&inner(dotted, key), entry, written.get(key));
            (key.to_owned(), filled)
        }))
    }

    /// A set is planned in another order than it is written, so a member becomes every written one that it may be.
    fn members<'a>(
        &mut self,
        dotted: &str,
        planned: &[Value<'a>],
        written: &[Value<'static>],
    ) -> Option<Vec<Value<'a>>> {
        if let ([planned], [written]) = (planned, written) {
            return Some(vec![self.fill(dotted, planned, written)]);
        }
        if planned.len().saturating_mul(written.len()) > MOST_PAIRS {
            return None;
        }
        let (known, open): (Vec<_>, Vec<_>) = planned.iter().partition(|member| !member.has_unknown());
        let mut members: Vec<_> = known.iter().copied().cloned().collect();
        let mut is_accounted_for = vec![false; open.len()];
        for one in written {
            let is_planned = known.iter().any(|member| may_be(member, one));
            if is_planned && !has_pending_part(one) {
                continue;
            }
            let mut versions = Vec::new();
            for (position, member) in open.iter().enumerate().filter(|(_, member)| may_be(member, one)) {
                is_accounted_for[position] = true;
                let filled = self.fill(dotted, member, one);
                if !versions.contains(&filled) {
                    versions.push(filled);
                }
            }
            // The provider has respelled it, and so may have others.
            if versions.is_empty() && !is_planned {
                return None;
            }
            members.extend(versions);
        }
        (!is_accounted_for.contains(&false)).then_some(members)
    }
}

fn inner(dotted: &str, key: &str) -> String {
    format!("{dotted}.{key}")
}

/// Whether nothing that both know tells them apart.
fn may_be(planned: &Value<'_>, written: &Value<'_>) -> bool {
    match (planned.kind(), written.kind()) {
        (Kind::Unknown, _) | (_, Kind::Unknown | Kind::Null) => true,
        (Kind::Map(_), Kind::Map(_)) => written.entries().all(|(key, entry)| may_be(planned.get(key), entry)),
        (Kind::List(planned), Kind::List(written)) => {
            planned.len().saturating_mul(written.len()) > MOST_PAIRS
                || written.iter().all(|one| planned.iter().any(|member| may_be(member, one)))
        }
        _ if written.is_empty() => planned.is_empty(),
        // A document is planned as a text.
        (Kind::String(_), Kind::Map(_) | Kind::List(_)) => true,
        _ => text(planned).zip(text(written)).is_some_and(|(planned, written)| planned.eq_ignore_ascii_case(written)),
    }
}
