//! The smallest parts in which two values differ, looking inside JSON strings and ignoring the order of sets.

use std::collections::{HashMap, VecDeque};

use super::{AttrPath, Kind, NULL, Order, Step, Value};

/// Keys that name a member of a list, so that an edited member is shown as one edit.
const MEMBER_NAMES: [&str; 6] = ["Sid", "name", "Name", "id", "key", "device_name"];

pub struct Difference<'a> {
    pub path: AttrPath,
    pub before: Value<'a>,
    pub after: Value<'a>,
}

/// Lists what differs. A value for which `is_opaque` holds is compared whole, so that nothing inside it reaches a path.
pub fn diff<'a>(
    before: &Value<'a>,
    after: &Value<'a>,
    is_opaque: &dyn Fn(&AttrPath, &Value<'_>) -> bool,
) -> Vec<Difference<'a>> {
    let mut walk = Walk { path: AttrPath::default(), found: Vec::new(), is_opaque, inside_string: false };
    walk.compare(before, after);
    walk.found
}

struct Walk<'w, 'a> {
    path: AttrPath,
    found: Vec<Difference<'a>>,
    is_opaque: &'w dyn Fn(&AttrPath, &Value<'_>) -> bool,
    inside_string: bool,
}

impl<'a> Walk<'_, 'a> {
    fn compare(&mut self, before: &Value<'a>, after: &Value<'a>) {
        if before == after || (before.is_empty() && after.is_empty()) {
            return;
        }
        if !(self.is_opaque)(&self.path, before) && !(self.is_opaque)(&self.path, after) {
            match (&before.kind, &after.kind) {
                (Kind::Map(_), Kind::Map(_) | Kind::Null) | (Kind::Null, Kind::Map(_))
                    if self.splits(before, after) =>
                {
                    return before.paired_entries(after).for_each(|(key, old, new)| {
                        if old != new {
                            self.descend(Step::Key(key.to_owned()), old, new);
                        }
                    });
                }
                (Kind::List(_), Kind::List(_) | Kind::Null) | (Kind::Null, Kind::List(_)) => {
                    return self.compare_lists(before.items(), after.items());
                }
                (Kind::String(_), Kind::String(_)) if !self.inside_string => {
                    if let (Some(old), Some(new)) = (before.embedded_json(), after.embedded_json()) {
                        self.inside_string = true;
                        self.compare(&old.into_owned(), &new.into_owned());
                        self.inside_string = false;
                        return;
                    }
                }
                _ => {}
            }
        }
        if !before.means_same(after, Order::Ignored) {
            self.found.push(Difference { path: self.path.clone(), before: before.clone(), after: after.clone() });
        }
    }

    /// A list member that is added or removed reads best as one value.
    fn splits(&self, before: &Value<'_>, after: &Value<'_>) -> bool {
        !(matches!(self.path.0.last(), Some(Step::Index(_))) && (before.is_null() || after.is_null()))
    }

    fn descend(&mut self, step: Step, before: &Value<'a>, after: &Value<'a>) {
        self.path.0.push(step);
        self.compare(before, after);
        self.path.0.pop();
    }

    fn compare_lists(&mut self, before: &[Value<'a>], after: &[Value<'a>]) {
        let mut gone: Vec<_> = before.iter().enumerate().collect();
        let mut new: Vec<_> = after.iter().enumerate().collect();
        take_pairs(&mut gone, &mut new, |member| Some(member.meaning(Order::Ignored)));
        let mut edited = take_pairs(&mut gone, &mut new, member_name);
        if gone.len() == new.len() {
            edited.extend(take_pairs(&mut gone, &mut new, |_| Some(0)));
        }
        edited.extend(gone.into_iter().map(|(index, old)| (index, old, &NULL)));
        edited.extend(new.into_iter().map(|(index, new)| (index, &NULL, new)));
        edited.sort_by_key(|(index, ..)| *index);
        edited.into_iter().for_each(|(index, old, new)| self.descend(Step::Index(index), old, new));
    }
}

fn member_name(member: &Value<'_>) -> Option<u64> {
    let name = MEMBER_NAMES.iter().map(|key| member.get(key)).find(|name| !name.is_empty() && !name.is_unknown())?;
    Some(name.meaning(Order::Matters))
}

type Members<'v, 'a> = Vec<(usize, &'v Value<'a>)>;

/// Removes the members that `identity` matches up, and returns each pair with its new position.
fn take_pairs<'v, 'a>(
    gone: &mut Members<'v, 'a>,
    new: &mut Members<'v, 'a>,
    identity: impl Fn(&Value<'_>) -> Option<u64>,
) -> Vec<(usize, &'v Value<'a>, &'v Value<'a>)> {
    let mut waiting: HashMap<u64, VecDeque<_>> = HashMap::new();
    gone.retain(|&member| identity(member.1).map(|id| waiting.entry(id).or_default().push_back(member)).is_none());
    let mut pairs = Vec::new();
    new.retain(|&(index, member)| {
        let partner = identity(member).and_then(|id| waiting.get_mut(&id)?.pop_front());
        partner.map(|(_, old)| pairs.push((index, old, member))).is_none()
    });
    gone.extend(waiting.into_values().flatten());
    gone.sort_by_key(|(index, _)| *index);
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(before: &str, after: &str) -> Vec<String> {
        let (before, after) = (Value::from_json(before).unwrap(), Value::from_json(after).unwrap());
        diff(&before, &after, &|_, _| false).iter().map(|found| found.path.to_string()).collect()
    }

    #[test]
    fn order_emptiness_and_formatting_are_no_change() {
        let before = r#"{"set":[{"a":[1,2]},{"a":[3]}],"tags":null,"json":"{\"a\": 1, \"b\": 2}"}"#;
        let after = r#"{"set":[{"a":[3]},{"a":[2,1]}],"tags":{},"json":"{\"b\":2,\"a\":1}"}"#;
        assert_eq!(paths(before, after), [""; 0]);
    }

    #[test]
    fn one_added_member_does_not_shift_the_others() {
        assert_eq!(paths(r#"{"s":["b","c"]}"#, r#"{"s":["a","b","c"]}"#), ["s[0]"]);
    }

    #[test]
    fn a_named_member_is_compared_with_its_namesake() {
        let before = r#"{"s":[{"Sid":"a","x":1},{"Sid":"b","x":1}]}"#;
        let after = r#"{"s":[{"Sid":"c","x":1},{"Sid":"b","x":2},{"Sid":"a","x":1}]}"#;
        assert_eq!(paths(before, after), ["s[0]", "s[1].x"]);
    }

    #[test]
    fn long_integers_and_dotted_keys_are_exact() {
        let found = paths(r#"{"t":{"a.b":12345678901234567890123}}"#, r#"{"t":{"a.b":12345678901234567890124}}"#);
        assert_eq!(found, [r#"t["a.b"]"#]);
    }
}
