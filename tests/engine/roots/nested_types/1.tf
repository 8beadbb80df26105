resource "fake_shapes" "empty" {}

resource "fake_shapes" "attributes" {
  single = { key = "a", secret = "single-secret" }
  list   = [{ key = "a" }, { key = "b", size = "2" }]
  set    = [{ key = "a" }, { key = "b", size = 2 }, { key = "a" }]
  map    = { one = { key = "a", secret = "map-secret" }, two = { key = "b" } }
}

resource "fake_shapes" "blocks" {
  single_block { key = "a" }
  group_block { key = "a" }
  list_block { key = "a" }
  list_block { key = fake_shapes.attributes.single.id }
  set_block { key = "a" }
  set_block {
    key  = "b"
    size = 2
  }
}

output "ids" {
  value = [fake_shapes.attributes.list[*].id, fake_shapes.blocks.map_block, fake_shapes.empty.group_block.key]
}
