resource "terraform_data" "keys" {
  input = ["x", "y"]
}

resource "fake_shapes" "attributes" {
  single = { key = "ignored", size = 5 }
  list   = [for key in terraform_data.keys.output : { key = key }]
  set    = [{ key = sensitive("set-secret") }]
  map    = { two = { key = "ignored" }, three = { key = "e" } }

  lifecycle {
    ignore_changes = [single.key, map["two"]]
  }
}

resource "fake_shapes" "blocks" {
  dynamic "set_block" {
    for_each = terraform_data.keys.output
    content { key = set_block.value }
  }
}
