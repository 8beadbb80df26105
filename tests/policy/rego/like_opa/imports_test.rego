package language

import data.lib.tags
import input as plan

test_an_import_evaluates_only_what_is_used if tags.missing({"team": "a"}) == {"owner"}

test_a_variable_hides_an_import if {
	tags := {"required": 1}
	tags.required == 1
}

size(tags) := count(tags)

test_a_parameter_hides_an_import if size([1, 2]) == 2

version := plan.version

test_input_has_another_name if version == 3 with input as {"version": 3}

test_an_imported_rule_can_be_replaced if tags.missing({}) == {"x"} with tags.required as {"x"}

shape(x) := key if {
	is_object(x)
	some key, _ in x
}

shape("") := false
