module "pair" {
  source    = "./pair"
  for_each  = toset(["a", "b"])
  providers = { random = chance.left, random.second = chance.right }
}

module "inherits" {
  source = "./single"
}

resource "null_resource" "aliased" {
  provider = null.other
  triggers = { year = provider::time::rfc3339_parse("2030-01-02T03:04:05Z").year }
}

resource "tls_private_key" "configured" {
  algorithm = "ED25519"
}

output "pairs" { value = module.pair }
