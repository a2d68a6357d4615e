/* Recurrent layers, attention and the other operators over sequences. */
#include "support.h"

// clang-format off
#define LSTM(...) MODEL(14, g (float[S,N,3] x, float[1,8,3] w, float[1,8,2] r) => (y)) \
    "{ y, h = LSTM<" #__VA_ARGS__ ">(x, w, r) }"

START_TEST(recurrent_shapes_follow_the_layout) {
    assert_infers(LSTM(hidden_size = 2), "y", "float[S,1,N,2]");
    assert_infers(LSTM(layout = 1), "y", "float[S,N,1,2]");
    assert_infers(LSTM(layout = 1), "h", "float[S,1,2]");
    assert_inference_fails(LSTM(hidden_size = 3), "hidden_size");
    assert_inference_fails(LSTM(direction = "bidirectional"), "must have [2,8,3]");
    assert_inference_fails(LSTM(activations = ["Tanh"]), "must name 3");
    assert_inference_fails(LSTM(activations = ["Tanh", "Tanh", "Gelu"]), "'Gelu'");
}
END_TEST

START_TEST(a_reversed_sequence_starts_from_its_own_end) {
    assert_computes(MODEL(14, g () => (y, h)
        <float[3,1,1] x = {1, 2, 3}, float[1,1,1] w = {1}, float[1,1,1] r = {10}, int32[1] n = {2},
         float[3,1,1,1] want_y = {21, 2, 0}, float[1,1,1] want_h = {21}>
        { y, h = RNN<direction = "reverse", activations = ["Relu"]>(x, w, r, "", n) }));
    assert_run_fails(MODEL(14, g () => (y) <float[1,1,1] x = {1}, int32[1] n = {2}>
        { y = RNN(x, x, x, "", n) }), "not from 0 to 1");
}
END_TEST

START_TEST(the_first_gru_runs_forward_by_default) {
    assert_computes(MODEL(1, g () => (h)
        <float[1,1,1] x = {1}, float[1,3,1] w = {0, 0, 100}, float[1,1,1] want_h = {0.5}>
        { y, h = GRU<hidden_size = 1>(x, w, w) }));
}
END_TEST

START_TEST(attention_extends_its_cache) {
    assert_infers(MODEL(23, g (float[N,S,8] q, float[N,S,4] k, float[N,1,P,4] past) => (y)
        { y, keys, values = Attention<q_num_heads = 2, kv_num_heads = 1>(q, k, k, "", past, past) }),
        "keys", "float[N,1,P + S,4]");
    assert_inference_fails(MODEL(23, g (float[1,3,2,4] q, float[1,2,2,4] k) => (y)
        { y = Attention(q, k, k) }), "cannot share");
}
END_TEST

START_TEST(attention_masks_compose) {
    assert_computes(MODEL(25, g () => (windowed, cached, short)
        <float[1,1,3,1] q = {0, 0, 0}, float[1,1,3,1] v = {2, 4, 8}, int64[1] n = {2},
         bool[3,2] m = {1, 1, 0, 1, 0, 0}, float[1,1,3,1] want_windowed = {2, 3, 6},
         float[1,1,3,1] want_cached = {0, 2, 3}, float[1,1,3,1] want_short = {3, 4, 0}>
        { windowed = Attention<is_causal = 1, left_window_size = 1>(q, q, v)
          cached = Attention<is_causal = 1>(q, q, v, "", "", "", n)
          short = Attention(q, q, v, m) }));
}
END_TEST

START_TEST(rotary_embedding_checks_positions) {
    assert_run_fails(MODEL(23, g () => (y)
        <float[1,1,1,2] x = {1, 2}, float[1,1] c = {1}, int64[1,1] p = {1}>
        { y = RotaryEmbedding(x, c, c, p) }), "outside the 1 cached");
}
END_TEST

START_TEST(causal_conv_carries_its_history) {
    assert_computes(MODEL(29, g () => (y, state)
        <float[1,1,1] x = {3}, float[1,1,2] w = {10, 1}, float[1,1,2] past = {1, 2},
         float[1,1,1] want_y = {13}, float[1,1,2] want_state = {2, 3}>
        { y, state = CausalConvWithState<dilation = 2>(x, w, "", past) }));
}
END_TEST

START_TEST(linear_attention_corrects_its_state) {
    assert_computes(MODEL(29, g () => (y, state, states)
        <float[1,2,1] q = {1, 2}, float[1,2,1] k = {1, 1}, float[1,2,1] v = {4, 10},
         float[1,2,1] b = {0.5, 0.5}, float[1,2,1] want_y = {2, 12}, float[1,1,1,1] want_state = {6},
         float[1,2,1,1,1] want_states = {2, 6}>
        { y, state, states = LinearAttention<q_num_heads = 1, kv_num_heads = 1,
                                             update_rule = "delta">(q, k, v, "", "", b) }));
    assert_inference_fails(MODEL(27, g (float[1,2,1] q) => (y)
        { y, state = LinearAttention<q_num_heads = 1, kv_num_heads = 1>(q, q, q) }), "decay");
}
END_TEST
// clang-format on

SUITE(recurrent_shapes_follow_the_layout, a_reversed_sequence_starts_from_its_own_end,
      the_first_gru_runs_forward_by_default, attention_extends_its_cache, attention_masks_compose,
      rotary_embedding_checks_positions, causal_conv_carries_its_history,
      linear_attention_corrects_its_state)
