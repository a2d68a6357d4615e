description: For tract
target: tract
passes:
  - include: fit
  - CheckImporter
