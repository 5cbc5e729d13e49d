summary: |-
  Two turns
