output "engine" { value = "tofu" }
