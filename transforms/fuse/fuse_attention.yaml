# FuseAttention. One rule finds each operator, and those after it take in what stands around it.
#
# MatMul, Add and Mul broadcast where these operators do not, or not in onnxruntime. So an operand
# is stretched unless it is certain to have the full size.

- name: attention
  match: |
    product = MatMul(either(Mul(q, @of_q), q), either(Mul(turned_k, @of_k), turned_k))
    scores = either(Mul(product, @of_product), product)
    hidden = either(Expand(drop, Shape(scores)), drop)
    chosen = either(Where(keep, scores, @fill), Where(hidden, @fill, scores), scores)
    biased = either(Add(chosen, bias), chosen)
    masked = either(Add(biased, second_bias), biased)
    weights = Softmax <axis = -1> (masked)
    guarded = Where(IsNaN(weights), 0, weights)
    y = MatMul(either(guarded, weights), v)
  # In float16, runtimes differ on whether a score survives a finite mask such as -1e4.
  when: |
    opset(23), type(q, float, float16), type(bias, float), type(second_bias, float), rank(q, 3, 4)
    shape(q, [of_queries..., D]), shape(turned_k, [of_keys..., D, T]), shape(v, [of_values..., E])
    same_rank(q, turned_k), same_rank(q, v), same_rank(q, y)
    between(@D, 1, inf), between(@E, 1, inf), between(@fill, -inf, -1e30)
    between(@of_q, 1e-9, 1e9), between(@of_k, 1e-9, 1e9), between(@of_product, 1e-9, 1e9)
  # A row that is wholly masked needs care. For one of -inf Attention gives zeros, as the guard does,
  # but Softmax alone gives NaN: so does `step_or_nan`. For a row of the lowest number, which Softmax
  # weighs evenly, onnxruntime gives zeros too: `step` takes each number to its neighbour towards 0.
  replace: |
    zero = CastLike(0, q)
    fill = CastLike(@fill, q)
    choice = if(given(keep), Where(keep, zero, fill), if(given(drop), Where(drop, fill, zero), drop))
    sum = Add(Add(choice, bias), second_bias)

    step = CastLike(0.99999994, q)
    stepped = if(never(sum, -3.4028235e38), sum, Mul(sum, step))
    top = ReduceMax <axes = [-1]> (sum)
    step_or_nan = Add(Sub(top, top), step)
    safe = if(given(guarded), stepped, if(never(sum, -inf), stepped, Mul(sum, step_or_nan)))
    mask = stretch(stretch(safe, [-1], turned_k), [-2], q)

    k = if(rank(q, 4), Transpose <perm = [0, 1, 3, 2]> (turned_k),
                       Transpose <perm = [0, 2, 1]> (turned_k))
    long_k = if(shape(masked, [rows..., T]), k, stretch(k, [-2], v))
    queries = stretch(stretch(q, [0, -3, -2], sum), [0, -3], turned_k, v)
    keys = stretch(long_k, [0, -3], q, v, sum)
    values = stretch(v, [0, -3], q, turned_k, sum)
    scale = Mul(Mul(Mul(1.0, @of_q), @of_k), @of_product)
    y = if(rank(q, 4), Attention <scale = scale> (queries, keys, values, mask),
           Attention <scale = scale, q_num_heads = 1, kv_num_heads = 1>
               (queries, keys, values, if(rank(mask, 2), mask, Unsqueeze(mask, [1]))))
  changes: [last_bits, non_finite]

- name: scale_of_queries
  match: |
    y = Attention <scale = @scale, q_num_heads = @hq, kv_num_heads = @hk>
            (Mul(q, @factor), k, v, mask?)
  when: between(@scale, 1e-27, 1e27), between(@factor, 1e-9, 1e9)
  replace: |
    y = Attention <scale = Mul(@scale, @factor), q_num_heads = @hq, kv_num_heads = @hk> (q, k, v, mask)
  changes: last_bits

- name: scale_of_keys
  match: |
    y = Attention <scale = @scale, q_num_heads = @hq, kv_num_heads = @hk>
            (q, Mul(k, @factor), v, mask?)
  when: between(@scale, 1e-27, 1e27), between(@factor, 1e-9, 1e9)
  replace: |
    y = Attention <scale = Mul(@scale, @factor), q_num_heads = @hq, kv_num_heads = @hk> (q, k, v, mask)
  changes: last_bits

# How dynamo transposes the keys.
- name: transpose_of_merged_heads
  match: |
    merged = Reshape <allowzero = @_> (x, _)
    y = Reshape <allowzero = @_> (Transpose <perm = [0, 2, 1]> (merged), _)
  when: |
    shape(x, [B, H, T, D]), between(@H, 1, inf), between(@D, 1, inf)
    target(merged, [_, T, D]), target(y, [B, H, D, T])
  replace: y = Transpose <perm = [0, 1, 3, 2]> (x)
  changes: nothing

# The same where its first Reshape has been merged with an earlier one.
- name: transpose_of_fixed_heads
  match: y = Reshape <allowzero = @_> (Transpose <perm = [0, 2, 1]> (merged), _)
  when: |
    opset(23), made_by(merged, Reshape), shape(y, [B, H, D, T]), shape(merged, [B*H, T, D])
    between(@B, 1, inf), between(@H, 1, inf), between(@D, 1, inf), between(@T, 1, inf)
  replace: y = Transpose <perm = [0, 1, 3, 2]> (Reshape(merged, [@B, @H, @T, @D]))
  changes: nothing

- name: grouped_heads
  match: |
    single_k = either(Unsqueeze(k, [2]), Reshape <allowzero = @_> (k, _))
    single_v = either(Unsqueeze(v, [2]), Reshape <allowzero = @_> (v, _))
    groups_k = either(Expand(single_k, _), Tile(single_k, _))
    groups_v = either(Expand(single_v, _), Tile(single_v, _))
    all_k = Reshape <allowzero = @_> (groups_k, _)
    all_v = Reshape <allowzero = @_> (groups_v, _)
    keys = either(Expand(all_k, sizes_k), all_k)
    values = either(Expand(all_v, sizes_v), all_v)
    y = Attention <scale = @scale, is_causal = @causal> (q, keys, values, mask?)
  when: |
    shape(k, [B, H, T, D]), shape(single_k, [B, H, 1, T, D]), shape(groups_k, [B, H, G, T, D])
    shape(v, [C, H, U, E]), shape(single_v, [C, H, 1, U, E]), shape(groups_v, [C, H, G, U, E])
    shape(all_k, [B, H*G, T, D]), shape(all_v, [C, H*G, U, E])
    between(@H, 1, inf), between(@G, 2, inf)
  replace: |
    y = Attention <scale = @scale, is_causal = @causal>
            (q, if(given(sizes_k), Expand(k, sizes_k), k),
                if(given(sizes_v), Expand(v, sizes_v), v), mask)
  changes: nothing

# The new Reshapes cancel those that split and join the heads.
- name: packed_heads
  match: |
    heads_q = Transpose <perm = [0, 2, 1, 3]> (q)
    heads_k = Transpose <perm = [0, 2, 1, 3]> (k)
    heads_v = Transpose <perm = [0, 2, 1, 3]> (v)
    queries = either(Expand(heads_q, sizes_q), heads_q)
    keys = either(Expand(heads_k, sizes_k), heads_k)
    values = either(Expand(heads_v, sizes_v), heads_v)
    heads = Attention <scale = @scale, is_causal = @causal> (queries, keys, values, mask?)
    y = Transpose <perm = [0, 2, 1, 3]> (heads)
  when: |
    shape(q, [_, _, H, D]), shape(k, [_, _, G, D]), shape(v, [_, _, G, E])
    shape(queries, [_, H, _, D]), shape(keys, [_, G, _, D]), shape(values, [_, G, _, E])
    shape(sizes_q, [4]), shape(sizes_k, [4]), shape(sizes_v, [4])
    between(@H, 1, inf), between(@G, 1, inf), between(@D, 1, inf), between(@E, 1, inf)
  replace: |
    flat_q = Reshape(q, Concat <axis = 0> ([0, 0], Mul([@H], [@D])))
    flat_k = Reshape(k, Concat <axis = 0> ([0, 0], Mul([@G], [@D])))
    flat_v = Reshape(v, Concat <axis = 0> ([0, 0], Mul([@G], [@E])))
    packed = Attention <scale = @scale, is_causal = @causal, q_num_heads = @H, kv_num_heads = @G> (
        if(given(sizes_q), Expand(flat_q, Concat <axis = 0> (Gather(sizes_q, [0, 2]), [1])), flat_q),
        if(given(sizes_k), Expand(flat_k, Concat <axis = 0> (Gather(sizes_k, [0, 2]), [1])), flat_k),
        if(given(sizes_v), Expand(flat_v, Concat <axis = 0> (Gather(sizes_v, [0, 2]), [1])), flat_v),
        mask)
    y = Reshape(packed, [0, 0, @H, @E])
  changes: nothing

- name: rotary_embedding
  match: |
    left, right = Split <axis = -1, split = @_, num_outputs = @_> (x)
    first = either(left, Slice(x, [0], [@_], [-1]))
    second = either(right, Slice(x, [@middle], [@_], [-1]))
    y = Add(Mul(x, cos), Mul(Concat <axis = -1> (Neg(second), first), sin))
  when: |
    opset(23), type(x, float, float16), rank(y, 4), same_shape(cos, sin), broadcasts(cos, -3)
    shape(first, [_, _, _, P]), shape(x, [_, _, _, 2*P]), shape(cos, [tokens..., 2*P])
    same_shape(first, second), is(@middle, @P), equal_halves(cos), equal_halves(sin)
  replace: |
    half_cos = Squeeze(stretch(Slice(cos, [0], [@P], [-1]), [-4, -2], x), [1])
    half_sin = Squeeze(stretch(Slice(sin, [0], [@P], [-1]), [-4, -2], x), [1])
    y = RotaryEmbedding(stretch(x, [-4, -2], cos), half_cos, half_sin)
  changes: last_bits

- name: rotary_embedding_before_heads
  match: |
    left, right = Split <axis = -1, split = @_, num_outputs = @_> (x)
    first = either(left, Slice(x, [0], [@_], [-1]))
    second = either(right, Slice(x, [@middle], [@_], [-1]))
    y = Add(Mul(x, cos), Mul(Concat <axis = -1> (Neg(second), first), sin))
  when: |
    opset(23), type(x, float, float16), rank(y, 4), same_shape(cos, sin), broadcasts(cos, -2)
    shape(first, [_, _, _, P]), shape(x, [_, _, H, 2*P]), shape(cos, [tokens..., 2*P])
    same_shape(first, second), is(@middle, @P), equal_halves(cos), equal_halves(sin)
    between(@H, 1, inf)
  replace: |
    half_cos = Squeeze(stretch(Slice(cos, [0], [@P], [-1]), [-4, -3], x), [2])
    half_sin = Squeeze(stretch(Slice(sin, [0], [@P], [-1]), [-4, -3], x), [2])
    size = Mul([2], [@P])
    flat = Reshape(stretch(x, [-4, -3], cos), Concat <axis = 0> ([0, 0], Mul([@H], size)))
    turned = RotaryEmbedding <num_heads = @H> (flat, half_cos, half_sin)
    y = Reshape(turned, Concat <axis = 0> ([0, 0, @H], size))
  changes: last_bits

- name: rotary_embedding_by_halves
  match: |
    first, second = Split <axis = -1, split = @_, num_outputs = @_> (x)
    real = Sub(Mul(first, cos), Mul(second, sin))
    imaginary = Add(Mul(second, cos), Mul(first, sin))
    y = Concat <axis = -1> (real, imaginary)
  when: |
    opset(23), type(x, float, float16), rank(y, 4), same_shape(cos, sin), broadcasts(cos, -3)
    shape(first, [_, _, _, P]), shape(x, [_, _, _, 2*P]), shape(cos, [tokens..., P])
    between(@P, 1, inf)
  replace: |
    y = RotaryEmbedding(stretch(x, [-4, -2], cos), Squeeze(stretch(cos, [-4, -2], x), [1]),
                        Squeeze(stretch(sin, [-4, -2], x), [1]))
  changes: last_bits

- name: partial_rotation
  match: |
    part, rest = Split <axis = -1, split = @_, num_outputs = @_> (x)
    y = Concat <axis = -1> (RotaryEmbedding <interleaved = @interleaved> (part, cos, sin), rest)
  when: shape(part, [_, _, _, D]), between(@D, 2, inf)
  replace: y = RotaryEmbedding <interleaved = @interleaved, rotary_embedding_dim = @D> (x, cos, sin)
  changes: nothing

# The Transpose comes to stand before the Attention, and the Reshape before it cancels.
- name: packed_rotation
  match: |
    heads = Transpose <perm = [0, 2, 1, 3]> (x)
    y = RotaryEmbedding <interleaved = @interleaved, rotary_embedding_dim = @dim> (heads, cos, sin)
  when: made_by(x, Reshape), shape(x, [_, _, H, D]), between(@H, 1, inf), between(@D, 1, inf)
  replace: |
    flat = Reshape(x, Concat <axis = 0> ([0, 0], Mul([@H], [@D])))
    turned = RotaryEmbedding <interleaved = @interleaved, rotary_embedding_dim = @dim, num_heads = @H>
                 (flat, cos, sin)
    y = Transpose <perm = [0, 2, 1, 3]> (Reshape(turned, [0, 0, @H, @D]))
  changes: nothing
