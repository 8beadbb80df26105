variable "name" {}

action "fake_note" "made" {
  config { text = "module made ${var.name}" }
}

resource "terraform_data" "inner" {
  input = var.name

  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.fake_note.made]
    }
  }
}
