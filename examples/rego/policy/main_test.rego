package main

instance(tags) := {"resource_changes": [{
	"address": "aws_instance.web",
	"type": "aws_instance",
	"change": {"actions": ["create"], "after": {"tags": tags}},
}]}

test_an_owner_is_required if {
	deny == {"aws_instance.web has no Owner tag."} with input as instance({})
}

test_an_owner_is_enough if {
	count(deny) == 0 with input as instance({"Owner": "shop"})
}
