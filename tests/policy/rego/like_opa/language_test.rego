package language

import data.lib.tags.required as plan

# As with a plan, OPA cannot tell its types beforehand.
thing := json.unmarshal(`{"null": null, "text": "a", "list": [1, 2], "nested": [{"items": null}, {"items": [3]}]}`)

absent := thing.absent

test_an_import_belongs_to_its_file if plan == {"owner"}

test_null_has_no_members if [x | some x in thing["null"]] == []

test_a_string_has_no_members if [x | some x in thing.text] == []

test_members_of_each if [x | some x in thing.nested[_].items] == [3]

test_arithmetic_on_null_is_undefined if [x | x := thing["null"] + 1] == []

test_arithmetic_keeps_its_order if (thing.list[1] + 1) * thing.list[1] - count(thing.list) == 4

test_a_union_with_a_list_is_undefined if [x | x := {1} | thing.list] == []

test_a_difference_with_null_is_undefined if [x | x := ({1} - thing["null"])] == []

test_an_argument_is_looked_up_before_not if [1 | not startswith(thing.absent, "a")] == []

test_a_rule_is_looked_up_before_not if [1 | not startswith(absent, "a")] == []

test_a_call_is_made_before_not if [1 | not count(thing.absent) == 0] == []

test_membership_is_looked_up_before_not if [1 | not "a" in thing.absent] == []

test_inequality_is_looked_up_before_not if [1 | not thing.absent != "a"] == []

test_an_index_is_looked_up_before_not if [1 | not thing[thing.absent]] == []

test_equality_stays_under_not if not thing.absent == "a"

test_a_reference_stays_under_not if not thing.absent.deeper

test_a_negation_may_be_the_whole_body if not "b" in thing.list

test_a_negation_may_span_lines if {
	not startswith(
		concat("", [x | some x in ["a", "b"]; not x in {thing.text}]), # only b is left
		thing.text,
	)
}

fallback(x) := x.absent if {
	true
} else := "fallback"

test_an_undefined_value_falls_to_else if fallback(thing) == "fallback"

default kind(_) := "other"

kind(x) := "text" if is_string(x)

test_a_function_has_a_default if [kind("a"), kind(1)] == ["text", "other"]

test_every_needs_a_collection if [1 | every x in thing["null"] { x }] == []

test_walk_gives_paths if [path | walk(thing, [path, 3])] == [["nested", 1, "items", 0]]

by_text[name] contains item if {
	some name in ["a", "b"]
	some item in thing.list
}

test_a_head_may_be_a_reference if by_text == {"a": {1, 2}, "b": {1, 2}}

test_two_tests_may_share_a_name if true

test_two_tests_may_share_a_name if 1 == 1

test_cases[name] if some name in ["one", "two"]

# METADATA
# title: Tagged
# related_resources:
#   - https://example.com/tags
# custom:
#   id: 7
annotations := rego.metadata.rule()

test_a_rule_reads_its_metadata if annotations == {
	"title": "Tagged", "scope": "rule", "custom": {"id": 7},
	"related_resources": [{"ref": "https://example.com/tags"}],
}

test_print_holds if print(thing.absent)

sizes contains count(item.items) if some item in array.reverse(thing.nested)

test_an_undefined_result_spares_the_others if sizes == {1}

test_a_comprehension_may_loop_in_its_head if [item.items[_] | some item in thing.nested] == [3]

resource(all) := [resource | some resource in all]

test_a_variable_hides_a_rule if resource([1]) == [1]

test_walk_may_be_assigned if {
	[path, value] := walk(thing)
	value == 3
	path[0] == "nested"
}

test_a_template_takes_any_value if {
	$"{thing.text}, {thing.list} \{{thing.absent}} {concat("}", ["a", $`{1 + 1}`])}" == "a, [1, 2] {<undefined>} a}2"
}

test_a_template_is_plain_text_in_a_string if count(`$"{a}"`) == 6 # or in a comment: $"

test_a_copy_may_be_an_index if [key | thing[key]; copy := key; not {"null", "list", "nested"}[copy]] == ["text"]

test_what_walk_finds_may_be_an_index if {
	walk(thing.list, [_, number])
	next := number + 1
	{3}[next]
}

shape(x) := "list" if is_array(x)

test_a_function_may_span_files if [shape([]), shape({"a": 1}), shape("")] == ["list", "a", false]

test_an_empty_set_is_a_term_like_any_other if {
	nothing := set()
	some member in {1} | set()
	nothing == set() - {member}
}
