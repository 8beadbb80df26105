tagging:
  types: [aws_instance]
  required: [Owner]
