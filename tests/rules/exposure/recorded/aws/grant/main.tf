variable "grant" {
  type = object({ on = list(string), actions = optional(list(string), ["s3:*"]) })
}

output "policy" {
  value = jsonencode({ Statement = [for arn in var.grant.on : { Effect = "Allow", Action = var.grant.actions, Resource = arn } if arn != ""] })
}
