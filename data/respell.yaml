description: Declares shapes, and changes names and storage if the target needs that
passes:
  - InferShapes: {keep_interface: true}
  - try: [NormalizeStorage]
  - try: [InferShapes, RenameIdents, InferShapes]
  - try: [InferShapes, RenameIdents: {snake_case: true}, InferShapes]
