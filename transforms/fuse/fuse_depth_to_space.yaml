# FuseDepthToSpace. Runtimes have the operator for few types.

- name: depth_to_space
  match: |
    blocks = Reshape <allowzero = @_> (x, _)
    y = Reshape <allowzero = @_> (Transpose <perm = [0, 3, 4, 1, 5, 2]> (blocks), _)
  when: |
    type(x, float), shape(blocks, [N, b, b, C, H, W]), between(@b, 1, inf)
    shape(x, [N, C*b*b, H, W]), shape(y, [N, C, H*b, W*b])
  replace: y = DepthToSpace <blocksize = @b> (x)
  changes: nothing

- name: pixel_shuffle
  match: |
    blocks = Reshape <allowzero = @_> (x, _)
    y = Reshape <allowzero = @_> (Transpose <perm = [0, 1, 4, 2, 5, 3]> (blocks), _)
  when: |
    type(x, float), shape(blocks, [N, C, b, b, H, W]), between(@b, 1, inf)
    shape(x, [N, C*b*b, H, W]), shape(y, [N, C, H*b, W*b])
  replace: y = DepthToSpace <blocksize = @b, mode = "CRD"> (x)
  changes: nothing
