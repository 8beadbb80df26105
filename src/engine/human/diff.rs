//! One attribute before and after, as indented lines. What is marked on either side is shown on neither.

use std::collections::BTreeSet;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use super::lists::are_blocks;
use crate::address::quote;
use crate::engine::target::is_name;
use crate::lang::value::{Data, Mark, NULL, PathStep, Value};
use crate::value::{Redactor, inert};

const INDENT: usize = 4;
/// Unchanged lines kept around a change in a text.
const CONTEXT: usize = 3;
/// Past this the comparison of two texts settles for a longer diff.
pub const DIFF_TIME: Duration = Duration::from_secs(1);

/// Text under construction. Each line has room for a sign just before its indented text.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    /// Finds the secrets that carry no mark.
    pub redactor: Option<Redactor>,
}

/// The name before a value, and the remark after its first line.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub before: &'a str,
    pub remark: &'a str,
}

/// What a set of entries belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder<'a> {
    /// With the paths that force its replacement.
    Resource(&'a [Vec<PathStep>]),
    Block,
    Map,
}

impl Holder<'_> {
    /// In a resource or a block, null stands for what is not set.
    fn member<'v>(self, value: &'v Value, name: &str) -> Option<&'v Value> {
        value.entries()?.get(name).filter(|member| self == Self::Map || !member.is_null())
    }

    fn is_known_by(self, name: &str) -> bool {
        matches!(self, Self::Resource(_)) && ["id", "name", "path"].contains(&name)
    }

    fn remark(self, name: &str) -> &'static str {
        let Self::Resource(forced_by) = self else { return "" };
        let forces = forced_by.iter().any(|path| path.first().and_then(PathStep::as_name) == Some(name));
        if forces { " # forces replacement" } else { "" }
    }
}

impl Lines {
    pub fn plain(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    pub fn signed(&mut self, depth: usize, sign: &str, text: &str) {
        let colour = match sign {
            "+" => AnsiColor::Green.on_default(),
            "-" | "-/+" | "+/-" => AnsiColor::Red.on_default(),
            "~" => AnsiColor::Yellow.on_default(),
            _ => Style::new(),
        };
        let indent = " ".repeat((depth * INDENT).saturating_sub(sign.len() + usize::from(!sign.is_empty())));
        let gap = if sign.is_empty() { "" } else { " " };
        self.plain(format!("{indent}{colour}{sign}{colour:#}{gap}{}", inert(text)).trim_end());
    }

    /// The entries of two maps. Unchanged ones are only counted, except those by which a resource is recognised.
    pub fn entries(&mut self, depth: usize, before: &Value, after: &Value, holder: Holder<'_>) {
        let names: BTreeSet<&String> =
            [before, after].into_iter().filter_map(Value::entries).flat_map(|it| it.keys()).collect();
        let (mut rows, mut blocks, mut hidden) = (Vec::new(), Vec::new(), 0);
        for name in names {
            match (holder.member(before, name), holder.member(after, name)) {
                (None, None) => {}
                (old, new) if holder != Holder::Map && old.into_iter().chain(new).all(are_blocks) => {
                    blocks.push((name, old.unwrap_or(&NULL), new.unwrap_or(&NULL)));
                }
                (Some(old), Some(new)) if is_unchanged(old, new) && !holder.is_known_by(name) => hidden += 1,
                (old, new) => rows.push((name, key(name), old, new)),
            }
        }
        let width = rows.iter().map(|row| row.1.chars().count()).filter(|width| *width <= 60).max().unwrap_or(0);
        for (name, key, old, new) in rows {
            self.change(depth, Label { before: &format!("{key:width$} = "), remark: holder.remark(name) }, old, new);
        }
        self.hidden(depth, hidden, "unchanged attribute");
        let mut hidden_blocks = 0;
        for (name, old, new) in blocks {
            hidden_blocks += self.blocks(depth, Label { before: &key(name), remark: holder.remark(name) }, old, new);
        }
        self.hidden(depth, hidden_blocks, "unchanged block");
    }

    pub fn change(&mut self, depth: usize, label: Label<'_>, before: Option<&Value>, after: Option<&Value>) {
        let (old, new) = match (before, after) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) => {
                return self.whole(depth, "-", label, old, if label.before.is_empty() { "" } else { " -> null" });
            }
            (None, new) => return self.whole(depth, "+", label, new.unwrap_or(&NULL), ""),
        };
        let Label { before: name, remark } = label;
        let secret = old.mark.max(new.mark) != Mark::Plain;
        let hidden = |value: &Value| value.clone().marked(Mark::Derived);
        match (&old.data, &new.data) {
            _ if is_unchanged(old, new) => {
                self.whole(depth, "", label, &if secret { hidden(new) } else { new.clone() }, "")
            }
            (Data::Map(_) | Data::Object(_), Data::Map(_) | Data::Object(_)) if !secret => {
                self.signed(depth, "~", &format!("{name}{{{remark}"));
                self.entries(depth + 1, old, new, Holder::Map);
                self.signed(depth, "", "}");
            }
            (Data::List(_), Data::List(_)) if !secret => self.list(depth, label, old, new),
            (Data::Tuple(olds), Data::Tuple(news)) if !secret => {
                self.signed(depth, "~", &format!("{name}[{remark}"));
                // A secret may have moved along the list, so the old items show only when none is.
                let mark = old.deep_mark().max(new.deep_mark());
                for at in 0..olds.len().max(news.len()) {
                    let kept = olds.get(at).zip(news.get(at)).is_some_and(|(old, new)| old.same(new));
                    let old = olds.get(at).map(|it| it.clone().marked(if kept { Mark::Plain } else { mark }));
                    self.change(depth + 1, Label { before: "", remark: "" }, old.as_ref(), news.get(at));
                }
                self.signed(depth, "", "]");
            }
            (Data::String(old), Data::String(new)) if !secret && (is_multiline(old) || is_multiline(new)) => {
                self.text(depth, label, old, new)
            }
            _ if secret && !new.is_unknown() => self.signed(depth, "~", &format!("{name}(sensitive value){remark}")),
            _ => {
                let old = old.clone().marked(new.deep_mark());
                self.signed(depth, "~", &format!("{name}{} -> {}{remark}", inline(&old), inline(new)));
            }
        }
    }

    /// A value that has one sign all through.
    pub fn whole(
        &mut self,
        depth: usize,
        sign: &str,
        Label { before: name, remark }: Label<'_>,
        value: &Value,
        tail: &str,
    ) {
        let mut opened = |opening: &str, closing: &str, body: &dyn Fn(&mut Self)| {
            self.signed(depth, sign, &format!("{name}{opening}{remark}"));
            body(self);
            self.signed(depth, "", &format!("{closing}{tail}"));
        };
        let inner = |lines: &mut Self, before: &str, member| {
            lines.whole(depth + 1, sign, Label { before, remark: "" }, member, "")
        };
        match &value.data {
            Data::Map(entries) | Data::Object(entries) if value.mark == Mark::Plain && !entries.is_empty() => {
                opened("{", "}", &|lines| {
                    entries.iter().for_each(|(name, entry)| inner(lines, &format!("{} = ", key(name)), entry));
                })
            }
            Data::List(items) | Data::Set(items) | Data::Tuple(items)
                if value.mark == Mark::Plain && !items.is_empty() =>
            {
                opened("[", "]", &|lines| items.iter().for_each(|item| inner(lines, "", item)));
            }
            Data::String(text) if value.mark == Mark::Plain && is_multiline(text) => {
                opened("<<-EOT", "EOT", &|lines| {
                    text.split_terminator('\n').for_each(|line| lines.signed(depth + 1, sign, line))
                });
            }
            _ => self.signed(depth, sign, &format!("{name}{}{tail}{remark}", inline(value))),
        }
    }

    fn text(&mut self, depth: usize, label: Label<'_>, old: &str, new: &str) {
        self.signed(depth, "~", &format!("{}<<-EOT{}", label.before, label.remark));
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        for (position, group) in diff.grouped_ops(CONTEXT).iter().enumerate() {
            if position > 0 {
                self.signed(depth + 1, "", "# (unchanged lines hidden)");
            }
            for line in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let sign = match line.tag() {
                    ChangeTag::Equal => "",
                    ChangeTag::Delete => "-",
                    ChangeTag::Insert => "+",
                };
                let remark = if line.missing_newline() && !sign.is_empty() { " # (no newline at the end)" } else { "" };
                self.signed(depth + 1, sign, &format!("{}{remark}", line.value().trim_end_matches('\n')));
            }
        }
        self.signed(depth, "", "EOT");
    }
}

pub fn is_unchanged(old: &Value, new: &Value) -> bool {
    old.same(new) && old.is_as_sensitive_as(new)
}

fn is_multiline(text: &str) -> bool {
    text.trim_end_matches('\n').contains('\n')
}

fn key(name: &str) -> String {
    if is_name(name) { name.to_owned() } else { quote(name) }
}

/// A value on one line.
fn inline(value: &Value) -> String {
    match &value.data {
        _ if value.mark != Mark::Plain => value.to_string(),
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Data::Map(entries) | Data::Object(entries) => {
            let pairs: Vec<String> =
                entries.iter().map(|(name, entry)| format!("{} = {}", key(name), inline(entry))).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        _ => value.to_string(),
    }
}
