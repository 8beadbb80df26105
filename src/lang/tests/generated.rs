//! Generated expressions: mostly well typed, so that most have a value, with a stray operand now and then.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use regex::Regex;

use super::{ERROR, Sample, assert_same, console, outcome};
use crate::lang::{Data, Edition, Mark, Type, Value};

/// The ways to write each kind of value, in which `#` and a kind's letter stand for an operand. The first list of each
/// has no operands.
const GRAMMAR: [(char, &str, &str); 5] = [
    (
        'n',
        "0 ; 1 ; 2 ; 3 ; 10 ; -4 ; 0.5 ; 2.25 ; 4294967296 ; 18446744073709551617",
        "(#n + #n) ; (#n - #n) ; (#n * #n) ; (#n / 7) ; (#n % 3) ; abs(#n) ; ceil(#n) ; floor(#n) ; max(#n, #n) ; \
         min(#l...) ; length(#?) ; sum(#l) ; index(#l, #?) ; tonumber(#s) ; (#b ? #n : #n) ; parseint(#s, 16)",
    ),
    (
        's',
        r#""" ; "a" ; "B c" ; "1" ; "true" ; "a,b,a" ; "é x" ; " 10\n""#,
        r#""${#s}-${#n}" ; "%{ for v in #l }${v};%{ endfor }" ; upper(#s) ; title(#s) ; trimspace(#s) ; strrev(#s) ;
         substr(#s, 1, 2) ; replace(#s, #s, #s) ; join(#s, #l) ; format("%s|%v|%5.1f", #s, #?, #n) ; jsonencode(#?) ;
         yamlencode(#?) ; tostring(#?) ; coalesce(#s, #?) ; (#b ? #s : #n) ; urlencode(#s) ; md5(#s) ; indent(2, #s) ;
         element(#l, 1) ; lookup(#m, "a", #s) ; try(#m.b, #s) ; trim(#s, #s) ; one(#l) ; #l[0]"#,
    ),
    (
        'b',
        "true ; false",
        "(#? == #?) ; (#l == #l) ; (#m != #m) ; (#n < #n) ; (#n >= #n) ; !#b ; contains(#l, #?) ; can(#l[1]) ; \
         alltrue([#b, #b]) ; anytrue([#b, #b]) ; startswith(#s, #s) ; tobool(#s)",
    ),
    (
        'l',
        r#"[] ; ["a"] ; ["b", "a", "b"] ; [3, 1, 2] ; [1, "a"] ; range(2)"#,
        r#"[#?, #?] ; [#s, #s] ; [#m, #m] ; [#l, #l] ; tolist(#l) ; toset(#l) ; concat(#l, #l) ; flatten(#l) ; distinct(#l) ;
         compact(#l) ; reverse(#l) ; sort(#l) ; slice(#l, 0, 1) ; keys(#m) ; values(#m) ; split(",", #s) ; #l[*] ;
         setunion(#l, #l) ; setintersection(#l, #l) ; setsubtract(#l, #l) ; setproduct(#l, #l) ; chunklist(#l, 2) ;
         coalescelist(#l, #l) ; (#b ? #l : #l) ; [for k, v in #l : [k, v] if #b] ; formatlist("%s=%v", #s, #l) ;
         regexall("[a-z]", #s) ; jsondecode(jsonencode(#l))"#,
    ),
    (
        'm',
        r#"{} ; { a = 1 } ; { a = "x", b = "y" } ; { b = 2, c = "z" }"#,
        r#"{ a = #?, b = #? } ; { a = #l } ; { (#s) = #n } ; tomap(#m) ; merge(#m, #m) ; zipmap(["a"], #l) ;
         (#b ? #m : #m) ; { for k, v in #m : k => [v] } ; { for v in #l : v => #n... } ; yamldecode(yamlencode(#m))"#,
    ),
];

struct Generator(TestRng);

impl Generator {
    fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    fn expression(&mut self, wanted: char, depth: usize) -> String {
        let is_stray = self.below(25) == 0;
        let any = GRAMMAR[self.below(GRAMMAR.len())];
        let (_, leaves, others) = GRAMMAR.into_iter().find(|(kind, ..)| *kind == wanted && !is_stray).unwrap_or(any);
        let choices = if depth == 0 { leaves } else { others }.replace('\n', " ");
        let choices: Vec<&str> = choices.split(" ; ").map(str::trim).collect();
        let mut pieces = choices[self.below(choices.len())].split('#');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (kind, rest) = piece.split_at(1);
            let inner = self.below(depth);
            text += &format!("({}){rest}", self.expression(kind.parse().unwrap(), inner));
        }
        text
    }

    fn many(count: usize) -> Vec<String> {
        let mut generator = Self::new();
        (0..count).map(|_| generator.expression('?', 3)).collect()
    }
}

#[test]
#[ignore = "needs tofu"]
fn generated_expressions_agree_with_opentofu() {
    let expressions = Generator::many(4000);
    // Our numbers have no negative zero.
    let negative_zero = Regex::new(r#"(^|[\[,:"])-0([\],}"]|$)"#).unwrap();
    let read = |outcome: &String| negative_zero.replace_all(outcome, "${1}0$2").into_owned();
    let theirs: Vec<String> = console::outcomes(&expressions).iter().map(read).collect();
    assert!(theirs.iter().filter(|outcome| *outcome != ERROR).count() > expressions.len() / 2);
    assert_same(&expressions, &expressions.iter().map(|text| outcome(text)).collect::<Vec<_>>(), &theirs);
}

/// The generated expressions that have a value and hold the string `"a"`, with `var.x` in its place.
fn with_a_reference() -> Vec<(String, Value)> {
    let all = Generator::many(1500).into_iter().filter(|text| text.contains("\"a\""));
    let evaluated = |text: String| Some((Sample::default().evaluate(&text).ok()?, text.replace("\"a\"", "var.x")));
    let found: Vec<_> = all.filter_map(evaluated).map(|(value, text)| (text, value)).collect();
    assert!(found.len() > 200);
    found
}

/// As in Terraform, an unknown of no known type may yet turn the numbers beside it in a list into strings.
fn as_strings(value: &Value) -> Value {
    let members = || value.members().map(as_strings);
    match (&value.data, value.entries()) {
        (Data::Set(_), _) => Edition::Terraform.set(Type::Any, members().collect()),
        (Data::List(_) | Data::Tuple(_), _) => Value::tuple(members().collect()),
        (_, Some(entries)) => Value::object(entries.keys().cloned().zip(members()).collect()),
        _ => value.to_text().map_or_else(|_| value.clone(), |text| text.as_ref().into()),
    }
}

#[test]
fn an_unknown_operand_never_rules_out_the_real_result() {
    let sample = Sample::referring_to(Value::unknown_of(Type::String));
    let allows = |text: &str, real| sample.evaluate(text).is_ok_and(|it| as_strings(&it).allows(&as_strings(real)));
    let all = with_a_reference();
    let wrong: Vec<_> = all.iter().filter(|(text, real)| !allows(text, real)).map(|(text, _)| text).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_part_of_a_result_shows_a_sensitive_operand_unmarked() {
    fn shows(value: &Value, secret: &str) -> bool {
        let keys = value.entries().into_iter().flat_map(|entries| entries.keys().map(String::as_str));
        let is_in_text = keys.chain(value.as_str()).any(|text| text.to_lowercase().contains(secret));
        value.mark == Mark::Plain && (is_in_text || value.members().any(|member| shows(member, secret)))
    }
    let sample = Sample::referring_to(Value::from("hunter2").marked(Mark::Sensitive));
    for (text, _) in with_a_reference() {
        match sample.evaluate(&text) {
            Ok(value) => assert!(!shows(&value, "hunter2"), "{text}"),
            Err(error) => assert!(!error.0.contains("hunter2"), "{text}"),
        }
    }
}
