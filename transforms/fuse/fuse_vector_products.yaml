# FuseVectorProducts. Runtimes disagree on a product with an empty vector, or an empty matrix.

# With the vector on the right, onnxruntime takes a product for each row, which is slow.
- name: matrix_times_vector
  match: y = Squeeze(MatMul(m, Unsqueeze(v, [1])), [1])
  when: |
    shape(m, [M, K]), rank(v, 1), between(@M, 1, inf), between(@K, 1, inf)
    type(v, float, double, float16), constant(m)
  replace: y = MatMul(v, Transpose <perm = [1, 0]> (m))
  changes: last_bits

- name: vector_times_matrix
  match: y = Squeeze(MatMul(Unsqueeze(v, [0]), m), [0])
  when: |
    shape(m, [K, N]), rank(v, 1), between(@N, 1, inf), between(@K, 1, inf)
    type(v, float, double, float16), not made_by(m, DequantizeLinear)
  replace: y = MatMul(v, m)
  changes: last_bits
