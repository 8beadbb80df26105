resource "fake_shapes" "empty" {
  list = []
  map  = {}
}

# Members keep what was computed for them: by position, by key or, in a set, by their arguments.
resource "fake_shapes" "attributes" {
  single = { key = "b" }
  list   = [{ key = "b" }, { key = "c" }, { key = "d" }]
  set    = [{ key = "b" }, { key = "c" }]
  map    = { two = { key = "c" }, three = { key = "d" } }
}

resource "fake_shapes" "blocks" {
  list_block { key = "b" }
  set_block { key = "b" }
  set_block { key = fake_shapes.attributes.list[2].id }
}
