description: For opencv
target: opencv
passes:
  - include: fit
  - CheckImporter
