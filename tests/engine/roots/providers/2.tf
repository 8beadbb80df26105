module "pair" {
  source     = "./pair"
  for_each   = toset(["a"])
  length     = 3
  providers  = { random = chance.right, random.second = chance.left }
  depends_on = [null_resource.aliased]
}

resource "null_resource" "aliased" {
  triggers = { year = provider::time::rfc3339_parse("2030-01-02T03:04:05Z").year }
}

output "pairs" { value = module.pair }
