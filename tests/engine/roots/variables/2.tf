resource "terraform_data" "service" {
  for_each = var.services
  input    = merge(each.value, { region = sensitive(var.region) })
}

resource "terraform_data" "secret" {
  input = { open = "no", closed = var.token }
}

output "services" { value = [for name, service in var.services : "${name}:${service.port}"] }
output "becomes_sensitive" {
  value     = "plain"
  sensitive = true
}
output "becomes_null" { value = null }
