package builtins

test_sprintf_of_collections if {
	sprintf("%v %s %v %v", [["a", 1.5, null], {"b", "a"}, {"k": [true]}, set()]) == `["a", 1.5, null] {"a", "b"} {"k": [true]} set()`
}

test_sprintf_of_the_wrong_type if {
	sprintf("%d %s %t %.1f %d", ["a", 1, true, 2, 1.5]) == "%!d(string=a) %!s(int=1) %!t(string=true) %!f(int=2) %!d(float64=1.5)"
}

test_sprintf_with_too_few if sprintf("%s %s 100%", ["a"]) == "a %!s(MISSING) 100%!(NOVERB)"

test_sprintf_with_too_many if sprintf("%s", ["a", "b", 1]) == "a%!(EXTRA string=b, int=1)"

test_sprintf_with_layout if {
	sprintf("%-3s|%3s|%03d|%+d|%6.2f|%.2s|%x|%%", ["a", "b", -7, 7, 3.14159, "abc", 255]) == "a  |  b|-07|+7|  3.14|ab|ff|%"
}

test_sprintf_quotes if sprintf("%q %[1]s %[2]v", ["a\"b", 0.00001]) == `"a\"b" a"b 1e-05`

test_ranges if [numbers.range(3, 1), numbers.range_step(0, 5, 2)] == [[3, 2, 1], [0, 2, 4]]

test_networks if {
	net.cidr_intersects("10.0.0.0/8", "10.1.0.0/16")
	not net.cidr_intersects("10.0.0.0/8", "::/0")
	net.cidr_contains("10.0.0.0/8", "10.1.2.3")
	net.cidr_expand("10.0.0.1/31") == {"10.0.0.0", "10.0.0.1"}
	net.cidr_contains_matches(["10.0.0.0/8", "11.0.0.0/8"], {"x": "11.0.0.1"}) == {[1, "x"]}
}

test_hashes if {
	crypto.md5("a") == "0cc175b9c0f1b6a831c399e269772661"
	startswith(crypto.sha1("a"), "86f7e437")
	startswith(crypto.sha256("a"), "ca978112")
}

test_flatten if array.flatten([[1, [2]], 3]) == [1, [2], 3]

test_a_wrong_argument_is_undefined if {
	[x | x := count(json.unmarshal("null"))] == []
	[x | x := json.unmarshal("{")] == []
}

test_conversions if {
	to_number("22") == 22
	to_number("007") == 7
	json.marshal("<") == `"\u003c"`
	to_number(null) == 0
	to_number(true) == 1
	object.get({"a": [{"b": 1}]}, ["a", 0, "b"], 0) == 1
	json.marshal({"b": [1], "a": null}) == `{"a":null,"b":[1]}`
}

test_a_config_is_parsed if parse_config("yaml", "a: [b]") == {"a": ["b"]}

test_a_config_file_is_read if parse_config_file("fixture.json").name == "fixture"

test_patterns_are_gos if {
	regex.match(`^{.+}$`, "{a}")
	regex.match(`^[\w-.[]{2,}$`, "a-.[")
	regex.match(`^[^[:alpha:]&&]\<\"$`, `1<"`)
	regex.match(`\Q.*\E\b`, ".*a")
	regex.match(`^.{1,1000}$`, "a")
	not regex.match(`\w`, "é")
	not regex.is_valid(`(`)
}

test_patterns_find_and_replace if {
	regex.replace("a1", `(\d)`, "<$1>") == "a<1>"
	regex.split(`\s+`, "a  b") == ["a", "b"]
	regex.find_n(`\d`, "1 2 3", 2) == ["1", "2"]
	regex.find_all_string_submatch_n(`(a)|b`, "ab", -1) == [["a", "a"], ["b", ""]]
}

test_operators_have_names if {
	[plus(1, 2), minus(1, 2), mul(2, 3), div(1, 2), rem(5, 3)] == [3, -1, 6, 0.5, 2]
	[minus({1, 2}, {1}), and({1}, {2}), or({1}, {2})] == [{2}, set(), {1, 2}]
	[equal(1, 1), neq(1, 1), lt(1, 1), lte(1, 1), gt(2, 1), gte(1, 2)] == [true, false, false, true, true, false]
	[x | x := div(1, 0)] == []
}
