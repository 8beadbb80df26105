package main

deny contains msg if {
	some change in input.resource_changes
	change.change.actions != ["no-op"]
	change.type in data.tagging.types
	some tag in data.tagging.required
	not change.change.after.tags[tag]
	msg := sprintf("%s has no %s tag.", [change.address, tag])
}
