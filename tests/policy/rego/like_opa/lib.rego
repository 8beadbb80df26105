package lib.tags

required := {"owner"}

missing(tags) := required - object.keys(tags)

# Importing the package must not evaluate this.
conflicting := value if some value in [1, 2]
