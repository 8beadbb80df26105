locals {
  ports = { api = 8080, web = 8081 }
}

import {
  for_each = local.ports
  to       = random_integer.port[each.key]
  id       = "${each.value},8000,9000"
}

resource "random_integer" "port" {
  for_each = local.ports
  min      = 8000
  max      = each.key == "api" ? 9000 : 9001
}

import {
  to = time_static.launch
  id = "2030-01-02T03:04:05Z"
}

resource "time_static" "launch" {}

removed {
  from = module.after
  lifecycle {
    destroy = false
  }
}

output "ran_at_destroy" { value = fileexists("destroyed.txt") }
