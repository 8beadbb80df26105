variable "services" {
  type = map(object({
    port   = optional(number, 80)
    tags   = optional(set(string), [])
    health = optional(object({ path = optional(string, "/") }), {})
    weight = optional(number)
  }))
  validation {
    condition     = alltrue([for service in var.services : service.port <= var.highest_port])
    error_message = "A port is above ${var.highest_port}."
  }
}

variable "highest_port" {
  default = 9000
}

variable "region" {
  type     = string
  default  = "north"
  nullable = false
}

variable "big" {
  type = number
}

variable "token" {
  type      = string
  sensitive = true
  default   = "correct-horse-battery"
}

variable "anything" {
  type    = list(any)
  default = [1, "two"]
}
