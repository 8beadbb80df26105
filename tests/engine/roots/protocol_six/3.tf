provider "fake" {
  alias  = "south"
  region = "south"
}

import {
  to = fake_object.by_id
  id = "d"
}

resource "fake_object" "by_id" {
  name  = "d"
  value = "changed"
}
