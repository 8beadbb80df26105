package old

import input

names[name] {
	name := ["a", "b"][_]
} {
	name := "c"
}

wrapped(x) = {"value": x} {
	x > 0
}

label(x) = y {
	is_string(x)
	y := x
} {
	is_number(x)
	y := "number"
}

test_a_set_rule {
	names == {"a", "b", "c"}
	wrapped(1) == {"value": 1}
}

test_each_body_gives_the_value {
	[label("a"), label(1)] == ["a", "number"]
}

test_the_built_ins_that_were_removed {
	re_match("^a", "ab")
	any([false, true])
	all(set())
	not all([true, false])
	set_diff({1, 2}, {1}) == {2}
	net.cidr_overlap("10.0.0.0/8", "10.0.0.1")
}

test_the_result_as_an_argument {
	sprintf("%d", [1], text)
	text == "1"
	copy = text
	not names[copy]
	plus(1, 2, 3)
}
