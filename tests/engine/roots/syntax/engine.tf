output "engine" { value = "terraform" }
