variable "password" {
  default   = "action-password"
  ephemeral = true
}

action "fake_note" "before" {
  config {
    text     = "before"
    password = var.password
  }
}

action "fake_note" "after" {
  config { text = "after ${fake_object.a.id}" }
}

action "fake_note" "numbered" {
  count = 2
  config { text = "number ${count.index} of ${fake_object.a.id}" }
}

action "fake_note" "named" {
  for_each = toset(["x", "y"])
  config { text = sensitive("named ${each.key}") }
}

action "fake_note" "unused" {
  config { text = "unused" }
}

resource "fake_object" "a" {
  name  = "a"
  value = "second"

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.fake_note.before]
    }
    action_trigger {
      events  = [after_create, after_update]
      actions = [action.fake_note.after, action.fake_note.named["y"]]
    }
  }
}

resource "fake_object" "b" {
  count = 2
  name  = "b${count.index}"

  lifecycle {
    action_trigger {
      events  = [before_create, after_create]
      actions = [action.fake_note.numbered[count.index]]
    }
    action_trigger {
      events    = [after_create]
      condition = count.index == 1
      actions   = [action.fake_note.named["x"]]
    }
  }
}

module "notes" {
  source   = "./notes"
  for_each = toset(["m"])
  name     = each.key
}
