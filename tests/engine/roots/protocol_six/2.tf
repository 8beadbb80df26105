resource "fake_object" "a" {
  name  = "renamed"
  value = "second"
}

provider "fake" {
  alias  = "south"
  region = "south"
}

moved {
  from = fake_old.c
  to   = fake_object.c
}

resource "fake_object" "c" {
  name = "c"
}
