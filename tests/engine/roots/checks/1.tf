resource "local_file" "note" {
  filename = "note.txt"
  content  = "first"
}

data "local_file" "postponed" {
  filename = local_file.note.filename
}

data "local_file" "at_once" {
  filename = "${path.module}/fixed.txt"
}

check "note" {
  data "local_file" "scoped" {
    filename = local_file.note.filename
  }
  assert {
    condition     = data.local_file.scoped.content == "first"
    error_message = "The note has changed."
  }
}

check "fixed" {
  assert {
    condition     = startswith(data.local_file.at_once.content, "first")
    error_message = "The fixed file starts otherwise."
  }
}

resource "local_sensitive_file" "copy" {
  filename = "copy.txt"
  content  = data.local_file.postponed.content
}

output "digest" { value = data.local_file.postponed.content_md5 }
