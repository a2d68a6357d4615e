# FuseGemm. Runtimes have Gemm for floats alone, and they fuse a product with the quantizers around
# it by its exact form.

- name: bias_into_matmul
  match: |
    product = MatMul(a, b)
    y = Add(product, c)
  when: |
    rank(a, 2), rank(b, 2), type(a, float, double, float16), fits(c, product)
    not made_by(a, DequantizeLinear), not made_by(b, DequantizeLinear)
  replace: y = Gemm(a, b, c)
  changes: last_bits

- name: bias_into_gemm
  match: |
    product = Gemm <alpha = @alpha, beta = @_, transA = @ta, transB = @tb> (a, b)
    y = Add(product, c)
  when: |
    rank(product, 2), type(a, float, double, float16), fits(c, product)
    not made_by(a, DequantizeLinear), not made_by(b, DequantizeLinear)
  replace: y = Gemm <alpha = @alpha, transA = @ta, transB = @tb> (a, b, c)
  changes: last_bits

- name: left_transpose_into_matmul
  match: y = MatMul(Transpose <perm = [1, 0]> (a), b)
  when: rank(b, 2), type(a, float, double, float16)
  replace: y = Gemm <transA = 1> (a, b)
  changes: last_bits

- name: right_transpose_into_matmul
  match: y = MatMul(a, Transpose <perm = [1, 0]> (b))
  when: rank(a, 2), type(a, float, double, float16)
  replace: y = Gemm <transB = 1> (a, b)
  changes: last_bits

- name: left_transpose_into_gemm
  match: |
    turned = Transpose <perm = [1, 0]> (a)
    y = Gemm <alpha = @alpha, beta = @beta, transA = @ta, transB = @tb> (turned, b, c?)
  when: rank(b, 2), type(a, float, double, float16), is(@ta, 0, 1)
  replace: y = Gemm <alpha = @alpha, beta = @beta, transA = Sub(1, @ta), transB = @tb> (a, b, c)
  changes: last_bits

- name: right_transpose_into_gemm
  match: |
    turned = Transpose <perm = [1, 0]> (b)
    y = Gemm <alpha = @alpha, beta = @beta, transA = @ta, transB = @tb> (a, turned, c?)
  when: rank(a, 2), type(a, float, double, float16), is(@tb, 0, 1)
  replace: y = Gemm <alpha = @alpha, beta = @beta, transA = @ta, transB = Sub(1, @tb)> (a, b, c)
  changes: last_bits

- name: gemm_between_reshapes
  match: y = Reshape <allowzero = @_> (Gemm(Reshape <allowzero = @_> (x, _), b, c?), _)
  when: |
    shape(b, [K, M]), shape(x, [N, T, more..., K]), shape(y, [N, T, more..., M])
    rank(c, 0, 1), type(x, float, double, float16), not made_by(b, DequantizeLinear)
  replace: y = Add(MatMul(x, b), c)
  changes: last_bits

- name: matmul_between_reshapes
  match: y = Reshape <allowzero = @_> (MatMul(Reshape <allowzero = @_> (x, _), b), _)
  when: |
    shape(b, [K, M]), shape(x, [N, more..., K]), shape(y, [N, more..., M])
    not made_by(b, DequantizeLinear)
  replace: y = MatMul(x, b)
  changes: last_bits

- name: stacks_between_reshapes
  match: |
    left = Reshape <allowzero = @_> (a, _)
    right = Reshape <allowzero = @_> (b, _)
    y = Reshape <allowzero = @_> (MatMul(left, right), _)
  when: |
    shape(a, [stack..., M, K]), shape(b, [stack..., K, N]), shape(y, [stack..., M, N])
    shape(left, [flat..., M, K]), shape(right, [flat..., K, N])
  replace: y = MatMul(a, b)
  changes: last_bits
